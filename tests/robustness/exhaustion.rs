//! An image that runs out of stack or memory, or loses its output, ends as the language says and never by a signal.

use std::process::Stdio;

use crate::support::finish;
use crate::workspace::{BUILDS, Workspace, finish_after};

fn for_each_build(source: &str, check: impl Fn(&Workspace)) {
    let workspace = Workspace::new(&[("main.ce", source)]);
    for build in BUILDS {
        workspace.link(build);
        check(&workspace);
    }
}

#[test]
fn an_unhandled_stack_overflow_is_a_panic() {
    // Its frame is far larger than a guard page. It must seem able to return, or nothing would be kept in it.
    let locals: String = (0..3000).map(|i| format!("var v{i} = (n + {i}) % (n + 7)\n")).collect();
    let uses: String = (0..3000).map(|i| format!("total = total * v{i} % 7\n")).collect();
    let recursions = [
        "function f(n) { return f(n + 1) + 1 }".into(),
        "function f(n) { return [g, f][n % 2](n + 1) + 1 }\nfunction g(n) { return [f(n)] }".into(),
        "function f(n) { return reduce([1, 2], (a, b) => f(a + b)) }".into(),
        format!("function f(n) {{\n{locals}var total = args[0] ? 0 : f(n + 1)\n{uses}return total\n}}"),
    ];
    for recursion in recursions {
        for_each_build(&format!("{recursion}\nprint(f(0))"), |workspace| {
            let expected = ["panic: stack overflow\nerror: unhandled disruption\n  at "];
            finish(&mut workspace.image()).refuses(1, &expected);
            finish_after("ulimit -s 256", &workspace.image()).refuses(1, &expected);
        });
    }
}

#[test]
fn the_promised_depth_does_not_need_a_large_system_stack() {
    for_each_build("function f(n) { return n == 0 ? 0 : f(n - 1) + 1 }\nprint(f(100000))", |workspace| {
        assert_eq!(finish_after("ulimit -s 256", &workspace.image()).quiet_success(), "100000\n");
    });
}

/// The collector, `stone` and the display form must walk these without recursion.
#[test]
fn deep_data_does_not_use_up_the_stack() {
    let source = "var list = null, i = 0
        for (i = 0; i < 1000000; i++) list = i % 2 == 0 ? [list] : {list}
        print(is_stone(stone(list)), length(`${list}`) > 1000)";
    for_each_build(source, |workspace| {
        assert_eq!(finish_after("ulimit -s 256", &workspace.image()).quiet_success(), "true true\n");
    });
}

/// macOS does not enforce a cap on address space.
#[cfg(target_os = "linux")]
#[test]
fn exhausted_memory_is_an_error_that_no_handler_sees() {
    let growths = [
        "kept = array(2000000000, kept)",
        "kept = {kept, half: i / 2}",
        "kept[] = i / 2",
        "kept = (rest => () => rest)(kept)",
        "table[text(i)] = i",
        "words = `${words}€${words}`",
    ];
    for growth in growths {
        let source = format!(
            "function grow() {{
                var kept = [], table = {{}}, words = 'ab', i = 0
                for (i = 0; !args[0]; i++) {growth}
                print(kept, table, words)
            }} disruption {{ print('handled') }}
            print('start')
            grow()"
        );
        for_each_build(&source, |workspace| {
            let outcome = finish_after("ulimit -v 100000", &workspace.image());
            let expected = (Some(1), "start\n", "error: out of memory\n");
            assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), expected, "{growth}");
        });
    }
}

/// Each has a table of 5 KB, so together they would take 150 MB.
#[cfg(target_os = "linux")]
#[test]
fn compiled_regexes_are_freed() {
    let source = r"def regex = use('regex'), first = regex.compile('(\\d)x')
        var found = 0, i = 0
        for (; i < 30000; i++) found += search(` é${i}`, regex.compile(`^ \\p{L}${i}`)) + 1
        print(found, extract('a1x', first))";
    for_each_build(source, |workspace| {
        let outcome = finish_after("ulimit -v 100000", &workspace.image());
        assert_eq!(outcome.quiet_success(), "30000 [\"1x\",\"1\"]\n");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn pit_itself_reports_exhausted_memory() {
    let workspace = Workspace::new(&[("main.ce", &"print(args, 1)\n".repeat(1_000_000))]);
    finish_after("ulimit -v 300000", &workspace.linker("-j 1")).refuses(1, &["out of memory"]);
}

#[test]
fn a_pipe_that_was_never_open_ends_an_image_quietly() {
    for source in ["print('only line')", "def fd = use('fd')\nwhile (true) fd.write(1, 'more')"] {
        for_each_build(source, |workspace| {
            let (_, writer) = std::io::pipe().unwrap();
            let output = workspace.image().stdout(writer).stderr(Stdio::piped()).output().unwrap();
            assert_eq!((output.status.code(), &*output.stderr), (Some(1), &[][..]), "{source}");
        });
    }
}

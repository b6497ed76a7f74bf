//! Declaring libraries, and trusting the packages that do.

use std::fs;
use std::process::Command;

use crate::MODES;
use crate::project::Project;
use crate::support::finish;

const LIBC: &str = "[c.libc.functions]\nabs = 'int abs(int n)'\n";
const USER: &str = "def libc = use('c:libc')\nreturn {abs: libc.abs}";

#[test]
fn a_dependency_uses_c_only_where_the_root_allows_it() {
    let project = Project::new(&[
        ("app/main.ce", "def outer = use('outer')\nprint(outer.abs(-3))"),
        ("outer/cell.toml", "allow_c = ['deep']\ndependencies.deep = '../inner'"),
        ("outer/main.cm", "def deep = use('deep')\nreturn deep"),
        // Taking the name of a package that is allowed gains it nothing.
        ("inner/cell.toml", &format!("package = 'outer'\nallow_c = ['']\n{LIBC}")),
        ("inner/main.cm", USER),
    ]);
    let allow =
        |list: &str| project.write("app/cell.toml", format!("allow_c = {list}\ndependencies.outer = '../outer'"));
    let tree = |mark| format!("app\n└── outer (../outer)\n    └── deep = outer (../inner) {mark}\n");
    for list in ["[]", "['outer']", "['deep']"] {
        allow(list);
        project.pit("run -q app").refuses(1, &["[untrusted]", "main.cm:1:16", "allow_c = [\"outer/deep\"]"]);
        assert_eq!(project.pit("tree app").stdout, tree("[C, not allowed]"));
    }
    allow("['outer/deep']");
    assert_eq!(project.pit("run -q app").quiet_success(), "3\n");
    assert_eq!(project.pit("tree app").quiet_success(), tree("[C]"));
}

#[test]
fn a_package_sees_only_its_own_libraries() {
    let project = Project::new(&[
        ("cell.toml", &format!("dependencies.other = './other'\n{LIBC}")),
        ("main.ce", "def other = use('other')\nprint(other)"),
        ("typo.ce", "def libc = use('c:lib_c')\nprint(libc)"),
        ("other/cell.toml", ""),
        ("other/main.cm", USER),
    ]);
    project.pit("run -q").refuses(1, &["there is no C library `libc`"]);
    project.pit("run -q typo.ce").refuses(1, &["did you mean `c:libc`?"]);
}

#[test]
fn two_libraries_share_a_name_only_if_they_may_be_one() {
    let project = Project::new(&[("main.ce", "def a = use('c:a'), b = use('c:b')\nprint(a.f(-1), b.f(-2))")]);
    let declare = |a: &str, b: &str| {
        let table = |(name, files)| format!("[c.{name}]\n{files}\nfunctions.f = 'int abs(int)'\n");
        project.write("cell.toml", [("a", a), ("b", b)].map(table).concat());
    };
    let archives = ["static.x86_64-apple-darwin = ['one.a']", "static.x86_64-apple-darwin = ['two.a']"];
    for [a, b] in [["linux = 'one.so'", "linux = 'two.so'"], ["", "macos = 'two.dylib'"], archives] {
        declare(a, b);
        project.pit("link -q").refuses(1, &["c:b.cm", "`abs` is also declared by c:a.cm", "[namesake]"]);
    }
    declare("", "");
    assert_eq!(project.pit("run -q").quiet_success(), "1 2\n");
}

#[test]
fn a_mistake_in_a_manifest_is_pointed_at() {
    let project = Project::new(&[("main.ce", "")]);
    for (manifest, place, cause) in [
        ("c.x.functions.f = 'void f(int (*visit)(int))'", "1:27", "callbacks are not supported [unsupported]"),
        ("c.x.functions.f = '''int f(text,\n  ...)'''", "2:3", "open-ended variadic functions are not supported"),
        ("c.x.functions.f = \"int\\tf(struct tm t)\"", "1:19", "structs and unions by value are not supported"),
        ("c.x.functions.'a\"b' = 'int f()'", "1:23", "cannot name a function"),
        ("c.x.functions.f = 3", "1:19", "`f` is not a text"),
        ("c.x.function.f = ''", "1:5", "did you mean `functions`?"),
        ("c.x.handles.text = ''", "1:20", "cannot name a type of handles"),
        ("c.x.handles.db = 'a\"b'", "1:18", "is not the name of a C function"),
        ("c.x.linux = './libx.so'", "1:13", "cannot name a shared library"),
        ("c.x.static.x86_64-linux-musl = []", "1:32", "x86_64-unknown-linux-musl"),
        ("c.x.static.x86_64-apple-darwin = 'x.a'", "1:34", "is not an array of texts"),
        ("allow_c = true", "1:11", "`allow_c` is not an array of texts"),
    ] {
        project.write("cell.toml", manifest);
        project.pit("check").refuses(1, &[&format!("cell.toml:{place}: "), cause]);
    }
}

#[test]
fn a_library_is_needed_only_to_run_what_calls_it() {
    let manifest = |file| format!("c.x = {{linux = '{file}', macos = '{file}', functions.f = 'int abs(int)'}}");
    let project = Project::new(&[("main.ce", "def x = use('c:x')\nprint(x.f(-1))"), ("idle.ce", "def _ = use('c:x')")]);
    // The second shows that the cached image of the first is not taken for it.
    for file in ["libfirst-absent.so", "libsecond-absent.so"] {
        project.write("cell.toml", manifest(file));
        project.pit("link -q -o built").quiet_success();
        for mode in MODES {
            let outcome = project.pit(&format!("run -q {mode}"));
            assert!(outcome.status != Some(0) && outcome.stderr.contains(file), "{mode}: {outcome:?}");
        }
        project.pit("run -q --release idle.ce").quiet_success();
    }
}

#[test]
fn a_unit_list_carries_the_declarations() {
    let project = Project::new(&[("app/cell.toml", LIBC), ("app/main.ce", "def c = use('c:libc')\nprint(c.abs(-3))")]);
    project.pit("ninja -q app -o build").quiet_success();
    fs::create_dir_all(project.path("build/units/app")).unwrap();
    project.pit("compile app/main.ce -o build/units/app/main.ce.pitu").quiet_success();
    fs::remove_dir_all(project.path("app")).unwrap();
    project.pit("link -q --release build/app.pitl -o built").quiet_success();
    assert_eq!(finish(&mut Command::new(project.path("built"))).quiet_success(), "3\n");

    let list = String::from_utf8(project.read("build/app.pitl")).unwrap();
    project.write("build/app.pitl", list.replace("int n", "integer n"));
    project.pit("link -q build/app.pitl").refuses(1, &["at `functions.abs`: there is no type `integer`"]);
}

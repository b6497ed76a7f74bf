//! Packages with several programs, and what executables are called.

use std::fs;
use std::process::Command;

use crate::Project;
use crate::support::finish;

fn names_in(project: &Project, directory: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(directory)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn link_all_writes_each_program_and_no_underling() {
    let start = |path: &str| format!("if (args[0]) $start(print, '{path}')\nprint('starts {path}')");
    let project = Project::new(&[
        ("cell.toml", "package = 'suite'"),
        ("main.ce", &format!("def shared = use('shared')\n{}\nshared()", start("worker"))),
        ("worker.ce", "print('worker')"),
        ("shared.cm", "var spare = 1\nreturn () => 1"),
        ("tools/report.ce", "def shared = use('shared')\nprint(shared())"),
        ("tools/serve/main.ce", &start("tools/serve/main")),
        ("ping.ce", &start("pong")),
        ("pong.ce", &start("ping")),
        ("tests/broken.ce", "1 +"),
        ("internal/helper.ce", "print(1)"),
        ("vendor/cell.toml", ""),
        ("vendor/main.ce", "print(1)"),
    ]);
    let outcome = project.pit("link --all -o out/bin");
    assert_eq!((outcome.status, outcome.stderr.matches("[unused]").count()), (Some(0), 1), "{}", outcome.stderr);
    assert_eq!(names_in(&project, "out/bin"), ["ping", "pong", "report", "serve", "suite"]);
    for (name, printed) in [("suite", "starts worker\n"), ("report", "1\n"), ("pong", "starts ping\n")] {
        assert_eq!(finish(&mut Command::new(project.path("out/bin").join(name))).quiet_success(), printed);
    }

    project.pit("link -q --all tools -o some").quiet_success();
    assert_eq!(names_in(&project, "some"), ["report", "serve"]);
    project.pit("link -q tools/serve").quiet_success();
    assert!(project.read("serve") == project.read("out/bin/serve"));
}

#[test]
fn link_all_writes_nothing_unless_every_program_is_sound() {
    let project = Project::new(&[("a.ce", "print(1)"), ("z.ce", "1 +"), ("library/only.cm", "return 1")]);
    project.pit("link --all -o out").refuses(1, &["z.ce:1:", "[syntax]"]);
    project.write("z.ce", "print(2)");
    project.write("A/main.ce", "print(3)");
    project.pit("link --all -o out").refuses(1, &["A/main.ce", "a.ce", "[namesake]"]);
    project.pit("link --all library -o out").refuses(1, &["there is no program here"]);
    project.pit("link --all --report r.json").refuses(2, &["--report"]);
    assert_eq!(names_in(&project, "."), ["A", "a.ce", "library", "z.ce"]);
}

/// The root package is named by its directory here, and the two dependencies share a name.
#[test]
fn an_image_does_not_depend_on_where_its_packages_are() {
    let image = |flag: &str, [root, left, right]: [&str; 3]| {
        let project = Project::new(&[]);
        project.write(&format!("{root}/cell.toml"), format!("dependencies = {{l = '../{left}', r = '../{right}'}}"));
        project.write(&format!("{root}/main.ce"), "def l = use('l')\ndef r = use('r')\nprint(l(args), r(args))");
        for (directory, body) in [(left, "x => x[0] + 1"), (right, "x => [x[1] * 2]")] {
            project.write(&format!("{directory}/cell.toml"), "package = 'middle'");
            project.write(&format!("{directory}/main.cm"), format!("return {body}"));
        }
        let mut link = project.command(&format!("link -q {flag} {root} -o app"));
        finish(link.env("PIT_SHOP", project.path("shop"))).quiet_success();
        project.read("app")
    };
    for flag in ["", "--release"] {
        assert!(image(flag, ["a", "b", "c"]) == image(flag, ["zebra", "yak", "wolf"]), "{flag}");
    }
}

//! The files that `pit` is told to write.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::{Project, json};

/// Each command takes its output's path last.
const WRITERS: [&str; 4] = ["link -q -o", "link -q -o app --report", "compile main.ce -o", "size --html"];

#[test]
fn an_output_is_written_through_a_link_and_keeps_its_mode() {
    let project = Project::new(&[("main.ce", "print(1)")]);
    symlink("real", project.path("link")).unwrap();
    for writer in WRITERS {
        project.write("real", "old");
        fs::set_permissions(project.path("real"), Permissions::from_mode(0o710)).unwrap();
        project.pit(&format!("{writer} link")).quiet_success();
        assert!(project.path("link").is_symlink() && project.read("real").len() > 100, "{writer}");
        assert_eq!(project.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o710, "{writer}");
    }
}

#[test]
fn a_link_to_stdout_adds_to_the_file_that_stdout_is() {
    let project = Project::new(&[("main.ce", "print(1)"), ("log", "earlier\n")]);
    symlink("/dev/fd/1", project.path("stdout")).unwrap();
    let log = File::options().append(true).open(project.path("log")).unwrap();
    assert!(project.command("link -q -o app --report stdout").stdout(log).status().unwrap().success());
    let log = String::from_utf8(project.read("log")).unwrap();
    assert_eq!(json(log.strip_prefix("earlier\n").unwrap())["file_bytes"], project.read("app").len());
    assert!(project.path("stdout").is_symlink());
}

#[test]
fn no_output_replaces_a_source_or_another_output() {
    let files = [("main.ce", "print(1)"), ("unused.cm", "return 1"), ("cell.toml", "# Mine"), ("lock.toml", "# Mine")];
    let project = Project::new(&files);
    for (index, (name, text)) in files.into_iter().enumerate() {
        symlink(name, project.path(&format!("link{index}"))).unwrap();
        for writer in WRITERS {
            project.pit(&format!("{writer} link{index}")).refuses(1, &["cannot write", "source"]);
        }
        assert_eq!(project.read(name), text.as_bytes());
    }
    project.pit("link -o app --report ./app").refuses(1, &["would be one file"]);
}

#[test]
fn a_denied_warning_fails_the_command_and_nothing_is_written() {
    for (source, code) in [("var spare = 1", "[unused]"), ("def f = x => x - 1\nprint(f('a'))", "[always-panics]")] {
        let project = Project::new(&[("main.ce", source)]);
        // The second round finds the executables in the cache.
        for _ in 0..2 {
            for line in ["check", "check -q", "link -o app", "link -q --release -o app", "link --all -o .", "ninja"] {
                project.pit(&format!("{line} --deny-warnings")).refuses(1, &[code, "`--deny-warnings`"]);
            }
            assert!(!project.path("app").exists() && !project.path("build").exists());
            for line in ["link -q -o allowed", "link -q --release -o allowed"] {
                project.pit(line).quiet_success();
            }
        }
    }
    let project = Project::new(&[("main.ce", "print(1)"), ("spare.cm", "var spare = 1")]);
    project.pit("link -q --deny-warnings -o app").quiet_success();
    project.pit("compile spare.cm --deny-warnings").refuses(1, &["[unused]"]);
    project.pit("run --deny-warnings").refuses(2, &["`check`"]);
}

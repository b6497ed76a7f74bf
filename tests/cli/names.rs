//! Paths that are not UTF-8. A Mac's disks have none.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use crate::Project;
use crate::support::finish;

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn project(files: &[(&[u8], &str)]) -> Project {
    let project = Project::new(&[]);
    for (name, text) in files {
        let file = project.path("").join(path(name));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    project
}

#[test]
fn such_a_path_names_its_file() {
    let project = project(&[
        (b"caf\xE9/cell.toml", ""),
        (b"caf\xE9/main.ce", "print('main')"),
        (b"caf\xE9/d\xE9/\xE9.ce", "def word = use('./word')\nprint(word)"),
        (b"caf\xE9/d\xE9/\xE8.ce", "print('other')"),
        (b"caf\xE9/d\xE9/word.cm", "return 'beside'"),
    ]);
    let pit = |line, argument: &[u8]| finish(project.command(line).arg(path(argument))).quiet_success();
    let run = |name: &[u8]| finish(&mut Command::new(project.path("").join(path(name)))).quiet_success();
    assert_eq!(pit("", b"caf\xE9/d\xE9/\xE9.ce"), "beside\n");
    pit("link -q --all -o bin", b"caf\xE9");
    assert_eq!([run(b"bin/caf\xE9"), run(b"bin/\xE9"), run(b"bin/\xE8")], ["main\n", "beside\n", "other\n"]);
}

#[test]
fn such_a_file_is_checked_and_tested() {
    let project = project(&[
        (b"tests/\xE9.cm", "return {test_it: () => false}"),
        (b"tests/\xE8.cm", "return {test_it: () => true}"),
        (b"tests/\xE9.ce", "print(1)"),
        (b"\xE9.cm", "return missing"),
    ]);
    let expected = "ok   tests/\\xe8.cm test_it\nok   tests/\\xe9.ce\nFAIL tests/\\xe9.cm test_it: returned false\n";
    assert_eq!(project.pit("test --vm").stdout, format!("{expected}2 passed, 1 failed\n"));
    project.pit("check").refuses(1, &["\\xe9.cm:1:8", "[unbound]"]);
}

#[test]
fn a_manifest_cannot_hold_such_a_path() {
    let project = project(&[(b"app/cell.toml", ""), (b"\xE9/cell.toml", "")]);
    std::os::unix::fs::symlink(path(b"\xE9"), project.path("lib")).unwrap();
    finish(project.command("add ../lib").current_dir(project.path("app"))).refuses(1, &["not UTF-8"]);
    assert_eq!(project.read("app/cell.toml"), b"");
}

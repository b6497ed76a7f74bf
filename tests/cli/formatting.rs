//! `pit fmt`. The style itself is tested with the formatter's crate.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::Project;
use crate::support::finish;

const UNTIDY: &str = "print( 'a' ,1+2 );";
const TIDY: &str = "print(\"a\", 1 + 2)\n";

#[test]
fn a_directory_is_searched_for_sources() {
    let names = ["main.ce", "lib/a.cm", "notes.txt", ".hidden/b.cm", "script"];
    let (project, elsewhere) = (Project::new(&names.map(|name| (name, UNTIDY))), Project::new(&[("c.cm", UNTIDY)]));
    symlink(elsewhere.path("c.cm"), project.path("c.cm")).unwrap();
    assert_eq!(project.pit("fmt").quiet_success(), "");
    let is_tidy = |name| project.read(name) == TIDY.as_bytes();
    assert_eq!((names.map(is_tidy), is_tidy("c.cm")), ([true, true, false, false, false], false));

    fs::set_permissions(project.path("script"), fs::Permissions::from_mode(0o750)).unwrap();
    project.pit("fmt script c.cm").quiet_success();
    assert!(is_tidy("script") && is_tidy("c.cm") && project.path("c.cm").is_symlink());
    assert_eq!(fs::metadata(project.path("script")).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn check_lists_and_changes_nothing() {
    let project = Project::new(&[("a.ce", UNTIDY), ("b.ce", TIDY), ("lib/c.cm", UNTIDY)]);
    let outcome = project.pit("fmt --check");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), "a.ce\nlib/c.cm\n"));
    assert_eq!(project.read("a.ce"), UNTIDY.as_bytes());
    assert_eq!(project.pit("fmt --check b.ce").quiet_success(), "");
}

#[test]
fn a_file_that_fails_is_left_and_hides_no_other() {
    let project = Project::new(&[("a.ce", "print( 1"), ("b.ce", UNTIDY)]);
    project.pit("fmt absent.ce .").refuses(1, &["absent.ce", "a.ce:1:9: error:"]);
    assert_eq!([project.read("a.ce"), project.read("b.ce")], ["print( 1".as_bytes(), TIDY.as_bytes()]);
}

#[test]
fn stdin_goes_to_stdout() {
    let project = Project::new(&[("untidy", UNTIDY), ("tidy", TIDY), ("wrong", "print(")]);
    let pit = |line, input| finish(project.command(line).stdin(File::open(project.path(input)).unwrap()));
    assert_eq!(pit("fmt -", "untidy").quiet_success(), TIDY);
    assert_eq!([pit("fmt --check -", "tidy").status, pit("fmt --check -", "untidy").status], [Some(0), Some(1)]);
    pit("fmt -", "wrong").refuses(1, &["<stdin>:1:7: error:"]);
    pit("fmt - tidy", "untidy").refuses(1, &["no other path"]);
}

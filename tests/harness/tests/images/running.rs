//! Every target's image passes the checks and prints the same.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::RwLock;

use pit_harness::{Runner, unless_skipped};
use pit_image::{Image, Target};

use crate::program::{expected_output, fixtures, program, write};

/// A process forked while another thread writes an executable keeps that file open, and so unrunnable, for a moment.
static FORKING: RwLock<()> = RwLock::new(());

/// Checks and runs the image in an empty directory, and gives its output.
fn run(target: Target, image: Image<'_>, arguments: &[&str]) -> Option<String> {
    let (directory, working_directory) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let path = directory.path().join("program");
    let bytes = write(image).unwrap().bytes;
    {
        let _no_forks = FORKING.write().unwrap();
        fs::write(&path, bytes).unwrap();
    }
    let _forks = FORKING.read().unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    pit_harness::check(target, &path);

    let runner = unless_skipped(Runner::for_target(target))?;
    let output = runner.command(&path).args(arguments).current_dir(&working_directory).output().unwrap();
    assert_eq!(output.status.code(), Some(7), "{target}: {output:?}");
    Some(String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_c_library_behaves_alike_everywhere() {
    let expected = expected_output(3)
        + "file: 100600 5\nentry: \"made\"\nerror: true \"File name too long\"\ntimed out: true\nthread ran: true\n";
    for (target, archive) in fixtures() {
        if let Some(output) = run(target, program(target, archive, 3), &["."]) {
            assert_eq!(output, expected, "{target}");
        }
    }
}

#[test]
fn pointers_are_fixed_up_across_pages() {
    for (target, archive) in fixtures() {
        for count in [0, 512, 2048, 20_000] {
            if let Some(output) = run(target, program(target, archive, count), &[]) {
                assert_eq!(output, expected_output(count), "{target}");
            }
        }
    }
}

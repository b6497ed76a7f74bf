//! `pit-fuzz` against a shell script that stands in for `pit`.

use std::{env, fs, process::Command};

use tempfile::TempDir;

/// Prints the length of `main.ce`, as do the images that it links. `FAULT` is shell code that runs first.
const MOCK: &str = r#"#!/bin/sh
echo "$1 $PIT_THREADS$PIT_CHECK_PASSES" >> "$(dirname "$0")/calls"
FAULT
if [ "$1" = link ]; then
    for image; do :; done
    printf '#!/bin/sh\nexec %s image\n' "$0" > "$image"
    chmod +x "$image"
else
    wc -c < main.ce
fi
"#;

struct Run {
    directory: TempDir,
    status: Option<i32>,
    stdout: String,
}

fn fuzz(fault: &str, arguments: &str) -> Run {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("pit.sh"), MOCK.replace("FAULT", fault)).unwrap();
    // Another process makes the executable: a fork by a parallel test could hold our own descriptor for it open.
    assert!(Command::new("install").args(["pit.sh", "pit"]).current_dir(&directory).status().unwrap().success());
    let output = Command::new(env::var_os("CARGO_BIN_EXE_pit-fuzz").unwrap())
        .args(arguments.split(' '))
        .args(["--pit", "./pit"])
        .current_dir(&directory)
        .output()
        .unwrap();
    Run { directory, status: output.status.code(), stdout: String::from_utf8(output.stdout).unwrap() }
}

#[test]
fn agreeing_modes_pass_with_one_release_link_each() {
    let run = fuzz("", "run --count 3 --jobs 2");
    assert_eq!((run.status, run.stdout.lines().last()), (Some(0), Some("3 ran: 3 passed, 0 failed")));
    let calls = fs::read_to_string(run.directory.path().join("calls")).unwrap();
    assert_eq!(["run 1", "link", "link 11", "image 1"].map(|call| calls.matches(call).count()), [12, 3, 3, 6]);
}

#[test]
fn passes_are_checked_only_in_their_mode() {
    let run = fuzz(r#"[ -n "$PIT_CHECK_PASSES" ] && exit 101"#, "run --count 1 --modes vm,release,gc-stress");
    assert_eq!(run.status, Some(0), "{}", run.stdout);
}

#[test]
fn a_run_ends_when_its_time_is_up() {
    // The first program outlasts the time, so a second never starts.
    let run = fuzz("sleep 3", "run --seconds 3 --jobs 1 --modes vm");
    assert_eq!((run.status, run.stdout.lines().last()), (Some(0), Some("1 ran: 1 passed, 0 failed")));
}

#[test]
fn endless_output_is_no_finding_if_the_modes_share_it() {
    let run = fuzz(r#"[ "$1" != link ] && exec yes "$(printf %999s)""#, "run --count 1 --modes vm,release");
    assert_eq!(run.status, Some(0), "{}", run.stdout);
}

#[test]
fn each_kind_of_fault_is_found_and_the_run_goes_on() {
    for (fault, flags, report) in [
        (r#"[ -n "$PIT_GC_STRESS" ] && kill -TERM $$"#, "", "gc-stress crashed"),
        (r#"[ "$3" = --check-facts ] && exit 1"#, "", "check-facts stopped with an error"),
        (r#"[ "$1" = link ] && exit 101"#, "", "release crashed"),
        (r#"[ -n "$PIT_CHECK_PASSES" ] && exit 101"#, "", "check-passes crashed"),
        (r#"[ "$1" = image ] && exec yes "$(printf %999s)""#, "", "vm and release differ on stdout"),
        (r#"[ "$2" = --vm ] && exec sleep 60"#, " --timeout 1", "vm did not finish"),
        (r#"[ "$*" = "run -j1 main.ce" ] && echo extra"#, "", "vm and quick differ on stdout"),
        (r#"[ "$2" = main.ce ] && echo extra >&2"#, " --modes vm --oracle ./pit", "vm and oracle differ on stderr"),
        ("", " --target other --runner true", "vm and cross differ on stdout"),
    ] {
        let run = fuzz(fault, &format!("run --seed 5 --count 2 --jobs 2 --keep kept{flags}"));
        assert_eq!((run.status, run.stdout.lines().last()), (Some(1), Some("2 ran: 0 passed, 2 failed")), "{fault}");
        assert!(run.stdout.contains(&format!("seed 6: {report}")), "{}", run.stdout);
        assert!(run.directory.path().join("kept/6/main.ce").exists());
    }
}

#[test]
fn a_missing_tool_is_an_error_and_no_finding() {
    let run = fuzz("", "run --count 1 --oracle ./absent");
    assert_eq!((run.status, run.stdout.as_str()), (Some(2), ""));
}

#[test]
fn reduce_prints_the_small_program_and_the_difference() {
    let run = fuzz(r#"[ "$1" = image ] && grep -q '" *,' main.ce && echo wrong"#, "reduce --seed 1");
    assert_eq!(run.status, Some(1));
    assert!(
        run.stdout.contains("vm and release differ on stdout") && run.stdout.lines().count() < 16,
        "{}",
        run.stdout
    );
}

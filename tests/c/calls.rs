//! The programs in `programs/`, against libraries of every kind of parameter.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use pit_harness::{Runner, Skipped, find, unless_skipped};
use pit_image::Target;

use crate::MODES;
use crate::project::{Project, json};
use crate::support::{finish, repository};

const C_FLAGS: [&str; 5] = ["-fPIC", "-O2", "-Wall", "-Wextra", "-Werror"];

fn path_of(name: &str) -> PathBuf {
    repository().join("tests/c").join(name)
}

/// Empty if there is no such file.
fn source(name: &str) -> String {
    fs::read_to_string(path_of(name)).unwrap_or_default()
}

fn project_with(programs: &[&str]) -> Project {
    let project = Project::new(&[]);
    programs.iter().for_each(|name| project.write(name, source(&format!("programs/{name}"))));
    let declare = |name: &str| {
        let (code, library) = (path_of(&format!("{name}.c")), project.path(name));
        finish(Command::new("cc").args(C_FLAGS).arg(code).args(["-shared", "-o"]).arg(&library)).quiet_success();
        format!("[c.{name}]\nlinux = {library:?}\nmacos = {library:?}\n{}", source(&format!("{name}.toml")))
    };
    project.write("cell.toml", ["numbers", "pointers"].map(declare).concat());
    project
}

/// It also runs with each fact and pass checked, and with a collection at every allocation.
fn check(name: &str, underlings: &[&str]) {
    let project = project_with(&[&[&*format!("{name}.ce")], underlings].concat());
    let [stdout, stderr] = ["out", "err"].map(|extension| source(&format!("programs/{name}.{extension}")));
    for mode in MODES.into_iter().chain(["--release --check-facts"]) {
        for stress in [None, Some(("PIT_GC_STRESS", "1"))] {
            let mut command = project.command(&format!("run -q {mode} {name}.ce"));
            let outcome = finish(command.envs(stress).env("PIT_CHECK_PASSES", "1"));
            assert_eq!(
                (outcome.status, &outcome.stdout, &outcome.stderr),
                (Some(0), &stdout, &stderr),
                "{mode} {stress:?}"
            );
        }
    }
}

#[test]
fn a_profile_gives_the_time_in_c_to_its_caller() {
    let project = project_with(&[]);
    project
        .write("main.ce", "def c = use('c:pointers')\nfunction work() {\n  return c.spin(200000000)\n}\nprint(work())");
    let report = json(&project.pit("profile --json --folded stacks main.ce").stdout);
    assert_eq!(report["lines"][0]["line"], 3, "{report:#}");
    let stacks = String::from_utf8(project.read("stacks")).unwrap();
    assert!(stacks.contains(";work main.ce:2;c:pointers.spin "), "{stacks}");
}

#[test]
fn what_c_has_printed_is_written_however_the_program_ends() {
    let project = Project::new(&[
        ("cell.toml", "c.libc.functions.puts = 'int puts(text)'"),
        ("main.ce", "def c = use('c:libc'), os = use('os')\nc.puts('from C')\nif (args[0] == 'exit') os.exit(0)"),
    ]);
    for (mode, ending) in MODES.into_iter().flat_map(|mode| [(mode, "exit"), (mode, "return")]) {
        assert_eq!(project.pit(&format!("run -q {mode} main.ce {ending}")).quiet_success(), "from C\n");
    }
}

#[test]
fn numbers_of_every_width_go_in_and_come_out() {
    check("numbers", &[]);
}

#[test]
fn texts_and_blobs_go_in_and_come_out() {
    check("bytes", &[]);
}

#[test]
fn a_handle_is_freed_with_its_owner() {
    check("handles", &["holder.ce"]);
}

#[test]
fn what_c_still_points_to_is_not_freed() {
    check("lifetimes", &[]);
}

#[test]
fn a_bad_argument_panics_before_the_call() {
    check("refusals", &[]);
}

/// Each system has its own rules for narrow integers, for the stack and for `...`, and clang knows them.
#[test]
fn numbers_are_passed_as_each_target_expects() {
    let Some(clang) = unless_skipped(find("clang")) else { return };
    let project = Project::new(&[("main.ce", &source("programs/numbers.ce"))]);
    for target in Target::ALL {
        let runtime =
            pit_linker::archives::runtime(target).map_err(|_| Skipped::Missing(format!("the runtime for {target}")));
        let Some(runner) = unless_skipped(runtime.and_then(|_| Runner::for_target(target))) else { continue };
        let mut compile = Command::new(&clang);
        compile
            .args(C_FLAGS)
            .args(["-c", "-ffreestanding", "-nostdlibinc", "-target", target.triple()])
            .arg(path_of("numbers.c"));
        finish(compile.arg("-o").arg(project.path("numbers.o"))).quiet_success();
        project.write("cell.toml", format!("[c.numbers]\nstatic.{target} = ['numbers.o']\n{}", source("numbers.toml")));
        for mode in ["", "--release"] {
            project.pit(&format!("link -q {mode} --target {target} -o built")).quiet_success();
            let printed = finish(&mut runner.command(&project.path("built"))).quiet_success();
            assert_eq!(printed, source("programs/numbers.out"), "{target} {mode}");
        }
    }
}

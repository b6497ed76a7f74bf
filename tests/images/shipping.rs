//! One command makes a whole release, and its executables start on machines that have little.

use std::fs;
use std::path::Path;
use std::process::Command;

use pit_harness::{Runner, Skipped, find, unless_skipped};
use pit_image::{Arch, Libc, Os, Target};

use crate::project::{Project, json};
use crate::support::finish;
use crate::{runtime, runtimes};

const MACS: [Target; 2] = [Target::X86_64_DARWIN, Target::AARCH64_DARWIN];

fn hello() -> Project {
    Project::new(&[("hi.ce", "print(`Hello, ${args[0]}!`)")])
}

fn greets(target: Target, image: &Path) {
    if let Some(runner) = unless_skipped(Runner::for_target(target)) {
        assert_eq!(finish(runner.command(image).arg("Ann")).quiet_success(), "Hello, Ann!\n", "{target}");
    }
}

#[test]
fn repeated_targets_give_the_images_that_each_would() {
    let (project, targets) = (hello(), Vec::from_iter(runtimes().map(|(target, _)| target)));
    let [first, _, ..] = targets[..] else { return };
    let flags: String = targets.iter().chain([&first]).map(|target| format!(" --target {target}")).collect();
    project.pit(&format!("link hi.ce -q -o dist/new{flags}")).quiet_success();
    assert_eq!(fs::read_dir(project.path("dist/new")).unwrap().count(), targets.len());
    for target in targets {
        project.pit(&format!("link hi.ce -q -o hi-{target} --target {target}")).quiet_success();
        assert!(project.read(&format!("dist/new/hi-{target}")) == project.read(&format!("hi-{target}")), "{target}");
    }
    project.pit(&format!("link hi.ce --report r.json{flags}")).refuses(1, &["--report describes one image"]);

    project.write("slip.ce", "def point = {x: 1}\nprint(point.x, length(point.x, 1, 2), point.y + 1)");
    let [one, all] = ["", &flags].map(|flags| project.pit(&format!("link slip.ce -o slips{}{flags}", flags.len())));
    assert!(one.stderr.contains("warning"), "{}", one.stderr);
    assert_eq!(all.stderr.matches("warning").count(), one.stderr.matches("warning").count());
}

#[test]
fn a_universal_file_holds_both_signed_images() {
    if MACS.iter().any(|&target| runtime(target).is_none()) {
        return;
    }
    let project = hello();
    let images = MACS.map(|target| {
        project.pit(&format!("link hi.ce -q --release -g --target {target}")).quiet_success();
        project.read("hi")
    });
    project.pit("link hi.ce -q --release -g --target universal-apple-darwin").quiet_success();
    pit_harness::check_universal(&project.path("hi"), &[(MACS[0], &images[0]), (MACS[1], &images[1])]);
    MACS.into_iter().for_each(|target| greets(target, &project.path("hi")));
    if let Some(dwarfdump) = unless_skipped(find("llvm-dwarfdump")) {
        let [of_image, of_bundle] = ["hi", "hi.dSYM"].map(|file| {
            let lines = finish(Command::new(&dwarfdump).arg("--uuid").arg(project.path(file))).quiet_success();
            Vec::from_iter(lines.lines().map(|line| line.split(')').next().unwrap().to_owned()))
        });
        assert_eq!((of_image.len(), &of_image), (2, &of_bundle));
    }

    let size = json(&project.pit("size hi --json --target aarch64-apple-darwin").quiet_success());
    assert_eq!(size["file_bytes"], images[1].len());
    assert!(project.pit("inspect hi --target x86_64-apple-darwin").quiet_success().contains("signature: verifies"));
    project.pit("size hi").refuses(1, &["choose one with --target"]);
    project.pit("size hi.ce --target universal-apple-darwin").refuses(2, &["a report is about one image"]);
}

#[test]
fn gdb_stops_in_a_static_image() {
    let target = Target { libc: Libc::Musl, ..Target::host() };
    let Some(gdb) = runtime(target).filter(|_| target.is_static()).and_then(|_| unless_skipped(find("gdb"))) else {
        return;
    };
    let project = hello();
    project.pit(&format!("link hi.ce -q -g --target {target}")).quiet_success();
    let steps = ["break write", "run Ann", "backtrace", "continue"].into_iter().flat_map(|step| ["-ex", step]);
    let said = finish(Command::new(gdb).args(["-nx", "-batch"]).args(steps).arg(project.path("hi"))).stdout;
    assert!(said.contains(" in write ()") && said.contains("Hello, Ann!"), "{said}");
}

/// `unshare`, for a user who is root in a namespace of their own, and the static target that this machine runs.
fn in_namespace() -> Option<(Command, Target)> {
    let target = Target { libc: Libc::Musl, ..Target::host() };
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount"]);
        command
    };
    let is_allowed = unshare().arg("true").output().is_ok_and(|output| output.status.success());
    unless_skipped(
        is_allowed.then_some(()).ok_or(Skipped::Impossible("making a namespace, which is not allowed".into())),
    )?;
    runtime(target).map(|_| (unshare(), target))
}

#[test]
fn a_static_image_runs_in_an_empty_root() {
    let Some((mut unshare, target)) = in_namespace() else { return };
    let project = Project::new(&[
        ("main.ce", "def file = use(\"file\")\nfile.write(\"/note\", \"kept\")\n$start(event => null, \"child\")"),
        ("child.ce", "def file = use(\"file\")\nprint(file.read_text(\"/note\"))"),
    ]);
    fs::create_dir(project.path("root")).unwrap();
    project.pit(&format!("link -q --release -o root/app --target {target}")).quiet_success();
    unshare.arg("--root").arg(project.path("root")).arg("/app").env_clear().env("PATH", "/usr/bin:/bin");
    assert_eq!(finish(&mut unshare).quiet_success(), "kept\n");
}

/// The loader is covered, as on NixOS, by a program that only fails. `pit` itself starts through a copy of it.
#[test]
fn pit_runs_programs_where_glibcs_loader_is_missing() {
    let Some((mut unshare, target)) = in_namespace().filter(|_| !Target::host().is_static()) else { return };
    let project = hello();
    project.write("stub.ce", "def os = use(\"os\")\nos.exit(127)");
    project.pit(&format!("link stub.ce -q --target {target}")).quiet_success();
    let script =
        r#"cp "$1" loader && mount --bind stub "$1" && ./loader "$2" run hi.ce Ann && ./loader "$2" link hi.ce"#;
    unshare.args(["sh", "-c", script, "sh", pit_elf::interpreter(target.arch), env!("CARGO_BIN_EXE_pit")]);
    let outcome = finish(unshare.current_dir(project.path("")).env("PIT_SHOP", project.path("shop")));
    assert_eq!((outcome.status, &*outcome.stdout), (Some(0), "Hello, Ann!\n"), "{}", outcome.stderr);
    assert!(outcome.stderr.contains(target.triple()), "{}", outcome.stderr);
}

#[test]
fn an_old_processor_gets_a_message() {
    let project = hello();
    let is_x86_linux = |target: &Target| (target.arch, target.os) == (Arch::X86_64, Os::Linux);
    for target in runtimes().map(|(target, _)| target).filter(|it| is_x86_linux(it) && is_x86_linux(&Target::host())) {
        let Some(qemu) = unless_skipped(find("qemu-x86_64")) else { return };
        project.pit(&format!("link hi.ce -q --release --target {target}")).quiet_success();
        let on = |processor| finish(Command::new(&qemu).args(["-cpu", processor]).arg(project.path("hi")).arg("Ann"));
        // The first has only what every x86-64 has, and the second lacks only SSE4.2 and POPCNT.
        for processor in ["Opteron_G1", "Penryn"] {
            on(processor).refuses(1, &["error: this program needs an x86-64-v2 processor"]);
        }
        assert_eq!(on("Nehalem").stdout, "Hello, Ann!\n", "{target}");
    }
}

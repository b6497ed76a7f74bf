//! Links the examples for every target, checks each image, and runs it.

mod archives;
#[allow(dead_code)]
#[path = "../support/project.rs"]
mod project;
mod shipping;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pit_harness::{Runner, Skipped, unless_skipped};
use pit_image::{Arch, Atom, Image, Os, Section, Target};

use crate::support::{Outcome, finish, isolate, pit, repository};

const BUILDS: [&[&str]; 2] = [&[], &["--release"]];

#[test]
fn aarch64_apple_darwin() {
    examples_run_on(Target::AARCH64_DARWIN);
}

#[test]
fn x86_64_apple_darwin() {
    examples_run_on(Target::X86_64_DARWIN);
}

#[test]
fn aarch64_unknown_linux_gnu() {
    examples_run_on(Target::AARCH64_LINUX);
}

#[test]
fn x86_64_unknown_linux_gnu() {
    examples_run_on(Target::X86_64_LINUX);
}

#[test]
fn aarch64_unknown_linux_musl() {
    examples_run_on(Target::AARCH64_MUSL);
}

#[test]
fn x86_64_unknown_linux_musl() {
    examples_run_on(Target::X86_64_MUSL);
}

#[test]
fn hello_is_at_most_100_kib_on_every_target() {
    let scratch = tempfile::tempdir().unwrap();
    for (target, _) in runtimes() {
        let mut link = pit(scratch.path());
        link.args(["link", "--release", "--target", target.triple(), "-o", "hello"]);
        assert_eq!(finish(link.arg(repository().join("examples/hello"))).status, Some(0));
        let size = scratch.path().join("hello").metadata().unwrap().len();
        assert!(size <= 100 << 10, "{target}: {size} bytes");
    }
}

/// No example reaches all of the runtime, yet every part must link, and every import must be there at start-up.
#[test]
fn the_whole_runtime_links_and_loads() {
    for (target, archive) in runtimes() {
        let mut image = Image::new(target, archive).unwrap();
        image.add_support(pit_linker::archives::support(target)).unwrap();
        let program = image.add(Atom::zeroed("program", 8, 4096));
        image.export("pit_program", program);
        image.export("pit_expected_shapes", program);
        let enter = image.add(Atom::new("enter", Section::Code, 4, vec![0; 4]));
        image.export("pit_enter", enter);
        let names = image.offered_symbols();
        assert!(names.contains(&"pit_add"), "{target}: {names:?}");
        for name in names {
            let id = image.symbol(name).unwrap();
            image.keep(id);
        }
        let return_42 = match target.arch {
            Arch::Aarch64 => [0x5280_0540_u32, 0xd65f_03c0].map(u32::to_le_bytes).concat(),
            Arch::X86_64 => vec![0xb8, 42, 0, 0, 0, 0xc3],
        };
        image.start_with(Atom::new("return_42", Section::Code, 4, return_42));
        let linked = match target.os {
            Os::Darwin => pit_macho::write(image, "image"),
            Os::Linux => pit_elf::write(image),
        };

        let scratch = tempfile::tempdir().unwrap();
        let [written, path] = ["written", "image"].map(|name| scratch.path().join(name));
        pit_linker::publish::publish(&written, &linked.unwrap().bytes).unwrap();
        // A process that another test forks meanwhile holds our file open for writing, which keeps it from running.
        assert_eq!(finish(Command::new("cp").arg(&written).arg(&path)).status, Some(0));
        pit_harness::check(target, &path);
        if let Some(runner) = unless_skipped(Runner::for_target(target)) {
            let outcome = finish(&mut runner.command(&path));
            assert_eq!(outcome.status, Some(42), "{target}: {}", outcome.stderr);
        }
    }
}

/// The runtime's source paths are in its panic locations, and must not be this machine's.
#[test]
fn runtimes_name_no_directory_of_this_machine() {
    let cargo_home = std::env::var("CARGO_HOME").expect("cargo runs the tests");
    for (target, archive) in runtimes() {
        let text = String::from_utf8_lossy(archive);
        for directory in [repository().join("runtime"), Path::new(&cargo_home).join("registry")] {
            assert!(!text.contains(directory.to_str().unwrap()), "{target} names {}", directory.display());
        }
    }
}

fn runtimes() -> impl Iterator<Item = (Target, &'static [u8])> {
    Target::ALL.into_iter().filter_map(|target| Some((target, runtime(target)?)))
}

fn runtime(target: Target) -> Option<&'static [u8]> {
    let missing = |_| Skipped::Missing(format!("the runtime for {target}"));
    unless_skipped(pit_linker::archives::runtime(target).map_err(missing))
}

fn examples() -> Vec<PathBuf> {
    let directories = fs::read_dir(repository().join("examples")).unwrap().map(|entry| entry.unwrap().path());
    let examples: Vec<_> = directories.filter(|directory| directory.join("main.out").exists()).collect();
    assert!(examples.iter().any(|example| example.ends_with("ledger")));
    examples
}

fn examples_run_on(target: Target) {
    if runtime(target).is_none() {
        return;
    }
    let runner = unless_skipped(Runner::for_target(target));
    let scratch = tempfile::tempdir().unwrap();
    let image = scratch.path().join("image");
    for example in examples() {
        for flags in BUILDS {
            let context = format!("{} for {target} with {flags:?}", example.display());
            let linked =
                finish(pit(&example).args(["link", "--target", target.triple(), "-o"]).arg(&image).args(flags));
            assert_eq!(linked.status, Some(0), "{context}: {}", linked.stderr);
            pit_harness::check(target, &image);

            if let Some(runner) = &runner {
                let Outcome { status, stdout, stderr } = run(runner, &image, &example);
                assert_eq!(status, Some(0), "{context}: {stderr}");
                assert_eq!(stdout, fs::read_to_string(example.join("main.out")).unwrap(), "{context}");
            }
        }
    }
}

/// Runs an example's image with the words on the `// args:` line of its `main.ce`.
fn run(runner: &Runner, image: &Path, example: &Path) -> Outcome {
    let source = fs::read_to_string(example.join("main.ce")).unwrap();
    let words = source.lines().find_map(|line| line.strip_prefix("// args:")).unwrap_or_default();
    let mut command = runner.command(image);
    isolate(command.args(words.split_whitespace()), example);
    finish(&mut command)
}

//! The ways to run a case.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Completion;
use pit_harness::{Runner, Skipped, unless_skipped};
use pit_image::Target;

use crate::case::{Case, compare};
use crate::support::{Outcome, finish, isolate, pit};

#[derive(Clone, Copy)]
pub struct Mode {
    flags: &'static [&'static str],
    /// The target to link for, if it is not the host.
    target: Option<Target>,
    /// Whether the collector runs far more often than it needs to.
    stress: bool,
    /// The number of threads on which to run the case again and again.
    threads: Option<u32>,
    /// Whether the link interprets each function before and after each pass.
    checks_passes: bool,
    profile: Option<Profile>,
}

/// What guides the link, after a run for training.
#[derive(Clone, Copy, PartialEq)]
enum Profile {
    True,
    False,
}

const REPEATS: usize = 100;

const VM: Mode =
    Mode { flags: &["--vm"], target: None, stress: false, threads: None, checks_passes: false, profile: None };
const QUICK: Mode = Mode { flags: &[], ..VM };
const RELEASE: Mode = Mode { flags: &["--release"], ..VM };
const GUIDED: Mode = Mode { profile: Some(Profile::True), ..RELEASE };
const CHECKED: Mode = Mode { flags: &["--release", "--check-facts"], checks_passes: true, ..VM };

pub fn all() -> Vec<(String, Mode)> {
    let mut modes = Vec::new();
    for (name, mode) in [("vm", VM), ("quick", QUICK), ("release", RELEASE)] {
        modes.push((name.to_owned(), mode));
        modes.push((format!("{name}-gc-stress"), Mode { stress: true, ..mode }));
        modes.extend([1, 2, 8].map(|count| (format!("{name}-threads-{count}"), Mode { threads: Some(count), ..mode })));
    }
    modes.push(("check-facts".to_owned(), CHECKED));
    modes.push(("guided".to_owned(), GUIDED));
    modes.push(("misguided".to_owned(), Mode { profile: Some(Profile::False), checks_passes: false, ..CHECKED }));
    for target in Target::ALL.into_iter().filter(|&target| target != Target::host()) {
        modes.push((format!("{target}-quick"), Mode { target: Some(target), ..QUICK }));
        modes.push((format!("{target}-release"), Mode { target: Some(target), ..RELEASE }));
        modes.push((format!("{target}-guided"), Mode { target: Some(target), ..GUIDED }));
    }
    modes
}

impl Mode {
    pub fn suits(&self, case: &Case) -> bool {
        if self.threads.is_some() {
            return case.area() == "threads";
        }
        if let Some(profile) = self.profile {
            // It takes two links, so each sort of profile gets the cases that have most to say about it.
            let area = if profile == Profile::True { "benchmarks" } else { "optimizer" };
            return case.area() == "profiles" || case.area() == area && self.target.is_none();
        }
        // A rejection never gets as far as a collector or a target.
        !case.is_rejected || !self.stress && self.target.is_none()
    }

    pub fn check(&self, case: &Case) -> Result<Completion, String> {
        for _ in 0..if self.threads.is_some() { REPEATS } else { 1 } {
            match self.run(case) {
                Ok(outcome) => self.judge(case, &outcome)?,
                Err(skipped) => {
                    unless_skipped::<()>(Err(skipped.clone()));
                    return Ok(Completion::ignored_with(skipped));
                }
            }
        }
        Ok(Completion::Completed)
    }

    fn judge(&self, case: &Case, outcome: &Outcome) -> Result<(), String> {
        case.judge(outcome)?;
        let is_reference = self.flags == VM.flags && !self.stress;
        let reference = case.reference_stderr.get_or_init(|| match is_reference {
            true => outcome.stderr.clone(),
            false => VM.run(case).expect("the VM needs no tool").stderr,
        });
        compare("stderr, against the VM's,", reference, &outcome.stderr)
    }

    fn run(&self, case: &Case) -> Result<Outcome, Skipped> {
        let scratch = tempfile::tempdir().unwrap();
        let program = case.program.file_name().unwrap();
        let mut command = pit(case.directory());
        command.arg(if self.target.is_some() { "link" } else { "run" }).args(self.flags);
        if let Some(profile) = self.profile {
            command.arg("--profile").arg(self.train(profile, case, scratch.path()));
        }
        let Some(target) = self.target else {
            return Ok(self.execute(command.arg(program), case, scratch.path()));
        };

        pit_linker::archives::runtime(target).map_err(|_| Skipped::Missing(format!("the runtime for {target}")))?;
        let runner = Runner::for_target(target)?;
        let image = scratch.path().join("image");
        command.args(["--target", target.triple(), "-o"]).arg(&image).arg(program);
        let linked = finish(&mut command);
        if linked.status != Some(0) {
            return Ok(linked);
        }
        let mut command = runner.command(&image);
        isolate(&mut command, case.directory());
        Ok(self.execute(&mut command, case, scratch.path()))
    }

    /// Gives the profile's file.
    fn train(&self, profile: Profile, case: &Case, scratch: &Path) -> PathBuf {
        let (file, mut command) = (scratch.join("profile"), pit(case.directory()));
        command.args(["profile", "--save"]).arg(&file).arg(case.program.file_name().unwrap());
        assert_eq!(Some(self.execute(&mut command, case, scratch).stdout), case.stdout, "in training");
        if profile == Profile::False {
            let seed = case.name.bytes().map(u64::from).sum();
            fs::write(&file, pit_generator::falsify(&fs::read(&file).unwrap(), seed).unwrap()).unwrap();
        }
        file
    }

    fn execute(&self, command: &mut Command, case: &Case, scratch: &Path) -> Outcome {
        command.args(&case.arguments).env("TMPDIR", scratch);
        if let Ok(stdin) = File::open(case.program.with_extension("in")) {
            command.stdin(stdin);
        }
        command.envs(self.threads.map(|count| ("PIT_THREADS", count.to_string())));
        command.envs(self.checks_passes.then_some(("PIT_CHECK_PASSES", "1")));
        if self.stress {
            command.env("PIT_GC_STRESS", stress_interval(case).to_string());
        }
        finish(command)
    }
}

/// Allocations between collections: one, but for the areas that allocate by the million.
fn stress_interval(case: &Case) -> u32 {
    match case.area() {
        "stress" | "benchmarks" => 997,
        "optimizer" | "examples" => 7,
        _ => 1,
    }
}

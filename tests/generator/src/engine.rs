//! The ways of running a program, and the scratch space to do it in.

use std::{
    collections::HashMap,
    ffi::OsStr,
    fmt, fs, io,
    path::{self, Path, PathBuf},
    process::Command,
    time::Duration,
};

use clap::ValueEnum;
use tempfile::TempDir;

use crate::{
    falsify::falsify,
    generate::stress_interval,
    process::{self, Outcome},
    tree::Program,
};

/// One way of running a program. The earlier of two is the one more trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Mode {
    /// `pit run --vm`
    Vm,
    /// Another implementation of the language
    Oracle,
    /// `pit run`
    Quick,
    /// The image from `pit link --release`
    Release,
    /// The same, linked under `PIT_CHECK_PASSES`
    CheckPasses,
    /// `pit run --release --check-facts`
    CheckFacts,
    /// The release image under `PIT_GC_STRESS`
    GcStress,
    /// `pit profile --save`
    Training,
    /// `pit run --release --profile`, with the profile of that run
    Guided,
    /// The same with a false profile, under `--check-facts` and `PIT_GC_STRESS`
    Misguided,
    /// The image from `pit link --release --target`
    Cross,
    /// `pit run` under `PIT_GC_STRESS`
    QuickGcStress,
    /// The image from `pit link --target`
    QuickCross,
}

impl Mode {
    /// The modes that need nothing but `pit`.
    pub const HOST: [Mode; 10] = [
        Mode::Vm,
        Mode::Quick,
        Mode::Release,
        Mode::CheckPasses,
        Mode::CheckFacts,
        Mode::GcStress,
        Mode::QuickGcStress,
        Mode::Training,
        Mode::Guided,
        Mode::Misguided,
    ];
    /// The modes that need a target.
    pub const CROSS: [Mode; 2] = [Mode::Cross, Mode::QuickCross];
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("every mode has a name").get_name())
    }
}

/// The programs that do the running.
#[derive(Clone, Debug)]
pub struct Tools {
    pub pit: PathBuf,
    /// Called as `ORACLE run FILE`.
    pub oracle: Option<PathBuf>,
    /// The target of [`Mode::CROSS`].
    pub target: Option<String>,
    /// The words that go before a cross-linked image to run it. It does not run in the current directory.
    pub runner: Vec<String>,
    /// For each link and each run.
    pub time_limit: Duration,
}

impl Tools {
    pub fn new(pit: &Path) -> Tools {
        Tools { pit: pit.into(), oracle: None, target: None, runner: Vec::new(), time_limit: Duration::from_secs(20) }
    }
}

/// Programs share a shop, as a user's do, but not so many that it fills the disk.
const PROGRAMS_PER_SHOP: u32 = 200;
const RELEASE_IMAGE: &str = "release";
/// These two are beside the sources, and so go when those do.
const TRUE_PROFILE: &str = "true.profile";
const FALSE_PROFILE: &str = "false.profile";

/// Runs one program at a time.
pub(crate) struct Engine<'a> {
    tools: &'a Tools,
    scratch: TempDir,
    programs: u32,
    seed: u64,
    /// Whether [`Mode::CheckPasses`] is among the modes, so that its image can serve the others.
    checks_passes: bool,
    /// How the commands that several modes share went for the current program, once a mode has needed them.
    done: HashMap<Shared, Outcome>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shared {
    CheckedLink,
    ReleaseLink,
    ReleaseRun,
    Training,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(tools: &'a Tools) -> io::Result<Engine<'a>> {
        let scratch = TempDir::with_prefix("pit-fuzz-")?;
        Ok(Engine { tools, scratch, programs: 0, seed: 0, checks_passes: false, done: HashMap::new() })
    }

    /// Makes `program` the current one, to be run in `modes`. The seed settles how hard the collector is stressed, and
    /// how its profile is falsified.
    pub(crate) fn load(&mut self, program: &Program, seed: u64, modes: &[Mode]) -> io::Result<()> {
        self.programs += 1;
        if self.programs.is_multiple_of(PROGRAMS_PER_SHOP) {
            self.scratch = TempDir::with_prefix("pit-fuzz-")?;
        }
        self.seed = seed;
        self.checks_passes = modes.contains(&Mode::CheckPasses);
        self.done.clear();
        let sources = self.path("program");
        if sources.exists() {
            fs::remove_dir_all(&sources)?;
        }
        program.write(&sources)
    }

    /// The outcome of running the current program, or of linking it if that fails.
    pub(crate) fn run(&mut self, mode: Mode) -> io::Result<Outcome> {
        let missing = |what| io::Error::new(io::ErrorKind::InvalidInput, format!("the mode `{mode}` needs {what}"));
        let tools = self.tools;
        let link = match mode {
            Mode::Vm | Mode::Oracle | Mode::Quick | Mode::QuickGcStress | Mode::CheckFacts | Mode::Training => None,
            Mode::Guided | Mode::Misguided => {
                // A program that is stopped for printing too much leaves no profile.
                let training = self.once(Shared::Training)?;
                if !self.path("program").join(TRUE_PROFILE).exists() {
                    return Ok(training);
                }
                None
            }
            Mode::Release | Mode::GcStress => Some(self.once(Shared::ReleaseLink)?),
            Mode::CheckPasses => Some(self.once(Shared::CheckedLink)?),
            Mode::Cross | Mode::QuickCross => {
                let flags = ["--release", "--target", tools.target.as_ref().ok_or_else(|| missing("--target"))?];
                Some(self.finish(&mut self.link("cross", if mode == Mode::Cross { &flags } else { &flags[1..] })?)?)
            }
        };
        if let Some(failure) = link.filter(|link| !link.is_success()) {
            return Ok(failure);
        }
        let mut command = match mode {
            Mode::Release | Mode::CheckPasses => return self.once(Shared::ReleaseRun),
            Mode::GcStress => self.command(&self.path(RELEASE_IMAGE))?,
            Mode::Vm => self.pit("run", &["--vm"])?,
            Mode::Quick | Mode::QuickGcStress => self.pit("run", &[])?,
            Mode::CheckFacts => self.pit("run", &["--release", "--check-facts"])?,
            Mode::Training => return self.once(Shared::Training),
            Mode::Guided => self.pit("run", &["--release", "--profile", TRUE_PROFILE])?,
            Mode::Misguided => {
                let [truth, lie] = [TRUE_PROFILE, FALSE_PROFILE].map(|name| self.path("program").join(name));
                fs::write(lie, falsify(&fs::read(truth)?, self.seed)?)?;
                self.pit("run", &["--release", "--check-facts", "--profile", FALSE_PROFILE])?
            }
            Mode::Oracle => {
                let mut command = self.command(tools.oracle.as_ref().ok_or_else(|| missing("--oracle"))?)?;
                command.args(["run", Program::ROOT]);
                command
            }
            Mode::Cross | Mode::QuickCross => {
                let image = self.path("cross");
                let words: Vec<&OsStr> = tools.runner.iter().map(OsStr::new).chain([image.as_os_str()]).collect();
                let mut command = self.command(words[0].as_ref())?;
                command.args(&words[1..]);
                command
            }
        };
        if matches!(mode, Mode::GcStress | Mode::QuickGcStress | Mode::Misguided) {
            command.env("PIT_GC_STRESS", stress_interval(self.seed).to_string());
        }
        if mode == Mode::Guided && self.checks_passes {
            command.env("PIT_CHECK_PASSES", "1");
        }
        self.finish(&mut command)
    }

    fn once(&mut self, step: Shared) -> io::Result<Outcome> {
        if let Some(outcome) = self.done.get(&step) {
            return Ok(outcome.clone());
        }
        let outcome = match step {
            Shared::CheckedLink => {
                self.finish(self.link(RELEASE_IMAGE, &["--release"])?.env("PIT_CHECK_PASSES", "1"))?
            }
            // If the checked link fails, a plain one tells whether the check was the cause.
            Shared::ReleaseLink => match self.checks_passes.then(|| self.once(Shared::CheckedLink)).transpose()? {
                Some(link) if link.is_success() => link,
                _ => self.finish(&mut self.link(RELEASE_IMAGE, &["--release"])?)?,
            },
            Shared::Training => {
                let mut outcome = self.finish(&mut self.pit("profile", &["--quiet", "--save", TRUE_PROFILE])?)?;
                let own = outcome.stderr.strip_suffix(b"error: the program ended with exit status: 1\n");
                outcome.stderr.truncate(own.unwrap_or(&outcome.stderr).len());
                outcome
            }
            Shared::ReleaseRun => self.finish(&mut self.command(&self.path(RELEASE_IMAGE))?)?,
        };
        self.done.insert(step, outcome.clone());
        Ok(outcome)
    }

    fn link(&self, image: &str, flags: &[&str]) -> io::Result<Command> {
        let mut command = self.pit("link", flags)?;
        // Warnings would crowd an error out of a report.
        command.args(["--quiet", "-o"]).arg(self.path(image));
        Ok(command)
    }

    fn pit(&self, subcommand: &str, flags: &[&str]) -> io::Result<Command> {
        let mut command = self.command(&self.tools.pit)?;
        // Each core has a program of its own, so more threads would only add work.
        command.arg(subcommand).args(flags).args(["-j1", Program::ROOT]);
        Ok(command)
    }

    fn command(&self, program: &Path) -> io::Result<Command> {
        // A bare name is looked up on the PATH. Any other must survive the change of directory.
        let mut command =
            Command::new(if program.components().count() > 1 { path::absolute(program)? } else { program.into() });
        command.current_dir(self.path("program")).env("PIT_SHOP", self.path("shop"));
        command.env("PIT_THREADS", "1").env_remove("PIT_GC_STRESS").env_remove("PIT_CHECK_PASSES");
        Ok(command)
    }

    fn finish(&self, command: &mut Command) -> io::Result<Outcome> {
        process::run(command, self.tools.time_limit)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}

//! The ways of running a program, and the scratch space to do it in.

use std::{
    ffi::OsStr,
    fmt, fs, io,
    path::{self, Path, PathBuf},
    process::Command,
    time::Duration,
};

use clap::ValueEnum;
use tempfile::TempDir;

use crate::{
    process::{self, Ending, Outcome},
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
    /// `pit run --release --check-facts`
    CheckFacts,
    /// The release image under `PIT_GC_STRESS`
    GcStress,
    /// The image from `pit link --release --target`
    Cross,
    /// `pit run` under `PIT_GC_STRESS`
    QuickGcStress,
    /// The image from `pit link --target`
    QuickCross,
}

impl Mode {
    /// The modes that need nothing but `pit`.
    pub const HOST: [Mode; 6] =
        [Mode::Vm, Mode::Quick, Mode::Release, Mode::CheckFacts, Mode::GcStress, Mode::QuickGcStress];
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

/// Allocations between collections under stress. Short ones find stale pointers; longer ones let objects age first.
const STRESS_INTERVALS: [u32; 5] = [1, 3, 7, 19, 61];
/// Programs share a shop, as a user's do, but not so many that it fills the disk.
const PROGRAMS_PER_SHOP: u32 = 200;

/// Runs one program at a time.
pub(crate) struct Engine<'a> {
    tools: &'a Tools,
    scratch: TempDir,
    programs: u32,
    stress_interval: u32,
    /// How linking the current program for the host went, once a mode has needed it.
    release_link: Option<Outcome>,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(tools: &'a Tools) -> io::Result<Engine<'a>> {
        let scratch = TempDir::with_prefix("pit-fuzz-")?;
        Ok(Engine { tools, scratch, programs: 0, stress_interval: 1, release_link: None })
    }

    /// Makes `program` the current one. The seed settles how hard the collector is stressed.
    pub(crate) fn load(&mut self, program: &Program, seed: u64) -> io::Result<()> {
        self.programs += 1;
        if self.programs.is_multiple_of(PROGRAMS_PER_SHOP) {
            self.scratch = TempDir::with_prefix("pit-fuzz-")?;
        }
        self.stress_interval = STRESS_INTERVALS[(seed % STRESS_INTERVALS.len() as u64) as usize];
        self.release_link = None;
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
        match mode {
            Mode::Vm => self.run_source(&tools.pit, &["--vm"]),
            Mode::Quick => self.run_source(&tools.pit, &[]),
            Mode::QuickGcStress => {
                let mut command = self.command(&tools.pit)?;
                command.args(["run", Program::ROOT]).env("PIT_GC_STRESS", self.stress_interval.to_string());
                process::run(&mut command, tools.time_limit)
            }
            Mode::CheckFacts => self.run_source(&tools.pit, &["--release", "--check-facts"]),
            Mode::Oracle => self.run_source(tools.oracle.as_ref().ok_or_else(|| missing("--oracle"))?, &[]),
            Mode::Release | Mode::GcStress => {
                let image = self.path("release");
                let link = self.release_link.take().map_or_else(|| self.link(&image, &["--release"]), Ok)?;
                self.release_link = Some(link.clone());
                let mut command = self.command(&image)?;
                if mode == Mode::GcStress {
                    command.env("PIT_GC_STRESS", self.stress_interval.to_string());
                }
                self.run_linked(link, &mut command)
            }
            Mode::Cross | Mode::QuickCross => {
                let image = self.path("cross");
                let flags = ["--release", "--target", tools.target.as_ref().ok_or_else(|| missing("--target"))?];
                let link = self.link(&image, if mode == Mode::Cross { &flags } else { &flags[1..] })?;
                let words: Vec<&OsStr> = tools.runner.iter().map(OsStr::new).chain([image.as_os_str()]).collect();
                self.run_linked(link, self.command(words[0].as_ref())?.args(&words[1..]))
            }
        }
    }

    fn run_source(&self, tool: &Path, flags: &[&str]) -> io::Result<Outcome> {
        process::run(self.command(tool)?.arg("run").args(flags).arg(Program::ROOT), self.tools.time_limit)
    }

    fn link(&self, image: &Path, flags: &[&str]) -> io::Result<Outcome> {
        let mut command = self.command(&self.tools.pit)?;
        command.args(["link", Program::ROOT]).args(flags).arg("-o").arg(image);
        process::run(&mut command, self.tools.time_limit)
    }

    fn run_linked(&self, link: Outcome, command: &mut Command) -> io::Result<Outcome> {
        if link.ending == Ending::Exited(0) { process::run(command, self.tools.time_limit) } else { Ok(link) }
    }

    fn command(&self, program: &Path) -> io::Result<Command> {
        // A bare name is looked up on the PATH. Any other must survive the change of directory.
        let mut command =
            Command::new(if program.components().count() > 1 { path::absolute(program)? } else { program.into() });
        command.current_dir(self.path("program")).env("PIT_SHOP", self.path("shop"));
        command.env("PIT_THREADS", "1").env_remove("PIT_GC_STRESS");
        Ok(command)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}

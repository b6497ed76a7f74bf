//! One source, and each way to run it.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::{fs, thread};

use pit_harness::{Runner, Skipped, unless_skipped};
use pit_image::{Os, Target};
use wait_timeout::ChildExt;

use crate::project::Project;
use crate::support::{Outcome, TIME_LIMIT, finish};

pub struct Program {
    pub project: Project,
    /// The command that runs it.
    words: Vec<OsString>,
}

impl Program {
    /// `pit run` with each back end, and on Linux the image for macOS too. Each has a directory of its own.
    pub fn each(files: &[(&str, &str)]) -> impl Iterator<Item = Self> {
        let run = ["--vm", "", "--release"].into_iter().map(|flag| {
            let project = Project::new(files);
            let command = project.command(&format!("run {flag} main.ce"));
            Self::new(project, &command)
        });
        let darwin = Target { os: Os::Darwin, ..Target::host() };
        run.chain((darwin != Target::host()).then(|| unless_skipped(Self::linked(files, darwin, ""))).flatten())
    }

    pub fn linked(files: &[(&str, &str)], target: Target, flags: &str) -> Result<Self, Skipped> {
        pit_linker::archives::runtime(target).map_err(|_| Skipped::Missing(format!("the runtime for {target}")))?;
        let project = Project::new(files);
        project.pit(&format!("link -q {flags} main.ce -o app --target {target}")).quiet_success();
        let command = Runner::for_target(target)?.command(&project.path("app"));
        Ok(Self::new(project, &command))
    }

    fn new(project: Project, command: &Command) -> Self {
        Self { project, words: [command.get_program()].into_iter().chain(command.get_args()).map(Into::into).collect() }
    }

    /// A line of shell in which `"$@"` is the program.
    pub fn command(&self, line: &str) -> Command {
        let (mut shell, pit) = (Command::new("sh"), self.project.command(""));
        crate::support::isolate(&mut shell, &self.project.path(""));
        shell.envs(pit.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.args(["-ec", line, "sh"]).args(&self.words);
        shell
    }

    pub fn run(&self, line: &str) -> Outcome {
        finish(&mut self.command(line))
    }

    /// Starts it with a pipe for stdout. The line must `exec` it.
    pub fn start(&self, line: &str) -> Running {
        let mut command = self.command(line);
        let heed_signals = || {
            for signal in [libc::SIGHUP, libc::SIGINT] {
                // SAFETY: restoring a default installs no code.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            Ok(())
        };
        // SAFETY: `signal` may be called after a fork. Tests that run in the background inherit these as ignored.
        unsafe { command.pre_exec(heed_signals) };
        Running(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.project.path(name)).unwrap()
    }
}

/// A process that is killed when the test ends, however it does.
pub struct Running(pub Child);

impl Running {
    /// The first lines of stdout, which must come while the process runs.
    pub fn lines(&mut self, count: usize) -> (Vec<String>, BufReader<ChildStdout>) {
        let (mut stdout, (sender, receiver)) = (BufReader::new(self.0.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || sender.send(((&mut stdout).lines().take(count).map(Result::unwrap).collect(), stdout)));
        receiver.recv_timeout(TIME_LIMIT).expect("the lines appear")
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the process is a child that has not been waited for, so the number is still its own.
        assert_eq!(unsafe { libc::kill(self.0.id() as i32, signal) }, 0);
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.0.wait_timeout(TIME_LIMIT).unwrap().expect("it ends")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

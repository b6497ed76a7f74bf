//! A signal to `pit` leaves no child behind.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::Project;
use crate::support::{TIME_LIMIT, finish};

/// Reads the pipe `alive`, which never ends.
const PROGRAM: &str = "def file = use('file')\nfile.each_line('alive', _line => null)";

/// A `pit`, and a pipe that its descendant reads. Whatever is left of them is killed when this is dropped.
struct Family {
    pit: Child,
    /// Told when the descendant has opened the pipe, and when it has gone.
    events: mpsc::Receiver<()>,
}

impl Family {
    fn start(project: &Project, command: &mut Command) -> Self {
        let (pipe, (sender, events)) = (project.path("alive"), mpsc::channel());
        finish(Command::new("mkfifo").arg(&pipe)).quiet_success();
        std::thread::spawn(move || {
            let mut pipe = File::options().write(true).open(pipe).unwrap();
            sender.send(()).unwrap();
            while pipe.write_all(b"line\n").is_ok() {
                std::thread::sleep(Duration::from_millis(5));
            }
            sender.send(()).unwrap();
        });
        let pit = command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().unwrap();
        let family = Self { pit, events };
        family.events.recv_timeout(TIME_LIMIT).expect("the descendant starts");
        family
    }

    fn send(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.pit), signal).unwrap();
    }

    #[track_caller]
    fn end_by(mut self, signal: Signal) {
        self.send(signal);
        self.events.recv_timeout(TIME_LIMIT).expect("the descendant ends");
        assert_eq!(self.pit.wait().unwrap().signal(), Some(signal.as_raw()));
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        if std::thread::panicking() {
            _ = kill_process_group(Pid::from_child(&self.pit), Signal::KILL);
        }
    }
}

#[test]
fn a_program_ends_with_the_pit_that_started_it() {
    let signals = [Some(Signal::TERM), cfg!(target_os = "linux").then_some(Signal::KILL)];
    for line in ["run --watch --vm", "run --watch", "test --vm --timeout 999", "profile"] {
        for signal in signals.into_iter().flatten() {
            let project = Project::new(&[("main.ce", PROGRAM), ("tests/a.ce", PROGRAM), ("temporary/kept", "")]);
            Family::start(&project, project.command(line).env("TMPDIR", project.path("temporary"))).end_by(signal);
            assert!(signal == Signal::KILL || fs::read_dir(project.path("temporary")).unwrap().count() == 1);
        }
    }
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let project = Project::new(&[("main.ce", PROGRAM)]);
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' HUP; exec \"$0\" run --watch --vm", env!("CARGO_BIN_EXE_pit")]);
    let family = Family::start(&project, shell.current_dir(project.path("")).env("PIT_SHOP", project.path("shop")));
    family.send(Signal::HUP);
    family.end_by(Signal::TERM);
}

/// The slow part of a fetch is a child of git's, such as ssh.
#[test]
fn a_fetch_that_is_stopped_leaves_the_manifest_and_no_process() {
    let git = "#!/bin/sh\ncat alive > /dev/null\nexit 1\n";
    let project = Project::new(&[("cell.toml", "# Mine\n"), ("bin/git", git)]);
    fs::set_permissions(project.path("bin/git"), Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let mut add = project.command(&format!("add file://{}", project.path("words").display()));
    Family::start(&project, add.env("PATH", path).env("PIT_SHOP", project.path("shop"))).end_by(Signal::TERM);
    assert_eq!((project.read("cell.toml"), project.path("lock.toml").exists()), (b"# Mine\n".into(), false));
}

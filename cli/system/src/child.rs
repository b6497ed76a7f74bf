//! Child processes that do not outlive `pit`.

use std::io;
use std::marker::PhantomData;
use std::process::{self, ChildStderr, ChildStdout, Command, ExitStatus};
use std::time::Duration;

use rustix::process::Pid;
use wait_timeout::ChildExt;

use crate::family;
use crate::signals::{Claim, Litter, halt_if_signalled};

/// A process that is ended when this is dropped, or when a signal ends `pit`.
pub struct Child {
    process: process::Child,
    _claim: Claim,
    /// Linux kills the child when the thread that started it ends, so it must stay with that thread.
    _is_not_send: PhantomData<*const ()>,
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        die_with_parent(command);
        let (process, claim) = Claim::on(|| {
            let process = command.spawn()?;
            let litter = Litter::Child(Pid::from_child(&process));
            Ok((process, litter))
        })?;
        Ok(Self { process, _claim: claim, _is_not_send: PhantomData })
    }

    pub fn take_stdout(&mut self) -> ChildStdout {
        self.process.stdout.take().expect("it is piped, and taken once")
    }

    pub fn take_stderr(&mut self) -> ChildStderr {
        self.process.stderr.take().expect("it is piped, and taken once")
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process.wait().inspect(|_| halt_if_signalled())
    }

    /// Nothing if it is still running after that long.
    pub fn wait_for(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        self.process.wait_timeout(limit).inspect(|_| halt_if_signalled())
    }

    /// Ends it, and the processes that it started. It has a moment to write what it has printed.
    pub fn end(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            family::end(&[Pid::from_child(&self.process)]);
            _ = self.process.wait();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// Covers the ends that `pit` has no say in, such as `SIGKILL`.
#[cfg(target_os = "linux")]
fn die_with_parent(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    let parent = getpid();
    let arrange = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // The parent may have gone already.
        if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
    };
    // SAFETY: the closure only makes system calls. It neither allocates nor takes a lock.
    unsafe { command.pre_exec(arrange) };
}

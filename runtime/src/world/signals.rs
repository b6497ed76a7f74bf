//! Signals that a program has asked to hear of, in place of what they would do.

use core::ffi::c_int;

use super::poller::{self, SIGNAL_COUNT, SIGNALS};
use super::{Attempt, Setback};
use crate::system::Mutex;
use crate::system::descriptors::Answer;
use crate::system::signals::{self, Action};

const NAMES: [(&str, c_int); 20] = [
    ("HUP", libc::SIGHUP),
    ("INT", libc::SIGINT),
    ("QUIT", libc::SIGQUIT),
    ("ILL", libc::SIGILL),
    ("TRAP", libc::SIGTRAP),
    ("ABRT", libc::SIGABRT),
    ("BUS", libc::SIGBUS),
    ("FPE", libc::SIGFPE),
    ("KILL", libc::SIGKILL),
    ("USR1", libc::SIGUSR1),
    ("SEGV", libc::SIGSEGV),
    ("USR2", libc::SIGUSR2),
    ("PIPE", libc::SIGPIPE),
    ("ALRM", libc::SIGALRM),
    ("TERM", libc::SIGTERM),
    ("CONT", libc::SIGCONT),
    ("STOP", libc::SIGSTOP),
    ("XCPU", libc::SIGXCPU),
    ("XFSZ", libc::SIGXFSZ),
    ("WINCH", libc::SIGWINCH),
];

pub fn named(name: &[u8]) -> Option<c_int> {
    NAMES.iter().find(|entry| entry.0.as_bytes() == name).map(|entry| entry.1)
}

pub fn name_of(signal: c_int) -> Option<&'static str> {
    NAMES.iter().find(|entry| entry.1 == signal).map(|entry| entry.0)
}

/// For each signal that is heeded, by how many, and what it did before.
static HEEDED: Mutex<[Option<(usize, libc::sigaction)>; SIGNAL_COUNT]> = Mutex::new([None; SIGNAL_COUNT]);

/// While there is one of these, its signal is only counted.
pub struct Heed {
    signal: c_int,
    seen: u32,
}

impl Heed {
    pub fn new(signal: c_int) -> Answer<Self> {
        poller::prepare()?;
        // Otherwise the first line that is printed would install its handlers over ours.
        signals::watch();
        let (seen, entry) = (SIGNALS[signal as usize].events(), &mut HEEDED.lock()[signal as usize]);
        entry.get_or_insert_with(|| (0, signals::current(signal))).0 += 1;
        signals::set_action(signal, Action::Call(poller::on_signal));
        Ok(Self { signal, seen })
    }

    /// Succeeds if the signal has come since it last did.
    pub fn next(&mut self) -> Attempt<()> {
        let source = &SIGNALS[self.signal as usize];
        if core::mem::replace(&mut self.seen, source.events()) == self.seen {
            return Err(Setback::Blocked(poller::interest(source, self.seen).in_background()));
        }
        Ok(())
    }
}

impl Drop for Heed {
    fn drop(&mut self) {
        let entry = &mut HEEDED.lock()[self.signal as usize];
        entry.iter_mut().for_each(|(count, _)| *count -= 1);
        if let Some((_, before)) = entry.take_if(|(count, _)| *count == 0) {
            signals::restore(self.signal, &before);
        }
    }
}

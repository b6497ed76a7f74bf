//! Other programs. Starting one copies no heap, and involves no shell.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "darwin.rs")]
mod spawning;

use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};
use core::ptr::null_mut;

use super::poller::{self, Direction, SIGNALS};
use super::stream::Stream;
use super::{Attempt, Setback, orphans};
use crate::library::files::File;
use crate::output;
use crate::system::descriptors::{Answer, checked};
use crate::system::signals::{self, Action};

/// Where one of a child's standard streams leads.
#[derive(Clone, Copy)]
pub enum Plumbing {
    Pipe,
    Inherit,
    Null,
    /// For stderr: wherever stdout does.
    Output,
}

pub struct Command {
    pub path: CString,
    pub words: Vec<CString>,
    pub environment: Vec<CString>,
    pub directory: Option<CString>,
    pub plumbing: [Plumbing; 3],
}

#[derive(Clone, Copy)]
pub enum Ending {
    Status(c_int),
    Signal(c_int),
}

/// Dropping one that is still running kills it.
pub struct Child {
    pub id: libc::pid_t,
    /// Once there is one, the id may be another process's.
    ending: Option<Ending>,
}

impl Child {
    /// Gives our ends of its pipes too.
    pub fn start(command: &Command) -> Answer<(Self, [Option<Stream>; 3])> {
        poller::prepare()?;
        signals::set_action(libc::SIGCHLD, Action::Call(poller::on_signal));
        let (mut ours, mut theirs) = ([None, None, None], Vec::new());
        let mut sources = [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO];
        for (stream, plumbing) in command.plumbing.into_iter().enumerate() {
            let file = match plumbing {
                Plumbing::Inherit => continue,
                Plumbing::Output => {
                    sources[stream] = libc::STDOUT_FILENO;
                    continue;
                }
                Plumbing::Null => File::open_with(c"/dev/null", libc::O_RDWR, 0)?,
                Plumbing::Pipe => {
                    let (our_end, file) = Stream::pipe(if stream == 0 { Direction::Write } else { Direction::Read })?;
                    ours[stream] = Some(our_end);
                    file
                }
            };
            sources[stream] = file.descriptor();
            theirs.push(file);
        }
        // What we have printed comes before what the child prints.
        output::flush();
        Ok((Self { id: spawning::spawn(&Launch::of(command, sources))?, ending: None }, ours))
    }

    pub fn ending(&mut self) -> Attempt<Ending> {
        if let Some(ending) = self.ending {
            return Ok(ending);
        }
        let source = &SIGNALS[libc::SIGCHLD as usize];
        let (seen, mut status) = (source.events(), 0);
        // SAFETY: the call writes one integer.
        if checked(|| unsafe { libc::waitpid(self.id, &mut status, libc::WNOHANG) })? == 0 {
            return Err(Setback::Blocked(poller::interest(source, seen)));
        }
        Ok(*self.ending.insert(match libc::WIFEXITED(status) {
            true => Ending::Status(libc::WEXITSTATUS(status)),
            false => Ending::Signal(libc::WTERMSIG(status)),
        }))
    }

    pub fn signal(&self, signal: c_int) -> Answer<()> {
        // SAFETY: the child has not been waited for, so the id is still its own.
        if self.ending.is_none() { checked(|| unsafe { libc::kill(self.id, signal) }).map(drop) } else { Ok(()) }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.ending.is_none() {
            _ = self.signal(libc::SIGKILL);
            orphans::adopt(self.id);
        }
    }
}

/// What the system needs to start a program. Each list of C strings ends with null.
struct Launch<'a> {
    path: &'a CStr,
    words: Vec<*mut c_char>,
    environment: Vec<*mut c_char>,
    directory: Option<&'a CStr>,
    /// The descriptors that become the child's first three, in this order.
    sources: [c_int; 3],
}

/// The runtime ignores these for its own sake, and a child would inherit that.
const IGNORED_SIGNALS: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];

impl<'a> Launch<'a> {
    fn of(command: &'a Command, sources: [c_int; 3]) -> Self {
        let [words, environment] = [&command.words, &command.environment]
            .map(|list| list.iter().map(|word| word.as_ptr().cast_mut()).chain([null_mut()]).collect());
        Self { path: &command.path, words, environment, directory: command.directory.as_deref(), sources }
    }
}

/// Each of this process's variables, as `NAME=value`.
pub fn environment() -> impl Iterator<Item = &'static [u8]> {
    #[cfg(target_os = "linux")]
    unsafe extern "C" {
        static environ: *const *mut c_char;
    }
    // SAFETY: it is a list of C strings that ends with null, and nothing in the process changes it.
    unsafe {
        let list = cfg_select! {
            target_os = "macos" => { *libc::_NSGetEnviron() }
            _ => { environ }
        };
        let entries = (0..).map(move |index| *list.add(index));
        entries.take_while(|entry| !entry.is_null()).map(|entry| CStr::from_ptr(entry).to_bytes())
    }
}

pub fn may_execute(path: &CStr) -> Answer<()> {
    // SAFETY: the path is a C string.
    checked(|| unsafe { libc::access(path.as_ptr(), libc::X_OK) }).map(drop)
}

//! Starting a program from a child that shares our memory, while this thread waits for it to exec. glibc 2.28's
//! `posix_spawn` works so too, but cannot give the child a directory.

use core::ffi::{c_int, c_void};
use core::mem::{MaybeUninit, zeroed};
use core::ptr::null_mut;

use super::{IGNORED_SIGNALS, Launch};
use crate::system::descriptors::{Answer, Refusal, checked};
use crate::system::exit_at_once;
use crate::system::signals::{self, Action};
use crate::world::orphans;
use crate::world::poller::SIGNAL_COUNT;

struct Shared<'a> {
    launch: &'a Launch<'a>,
    /// The signals that this thread had blocked.
    mask: libc::sigset_t,
    failure: Option<Refusal>,
}

pub fn spawn(launch: &Launch<'_>) -> Answer<libc::pid_t> {
    let mut stack = [MaybeUninit::<u128>::uninit(); 4096];
    // SAFETY: sets of zeros are valid. The child has the stack and the shared state to itself, since the call returns
    // only when it is done with them. Signals are blocked so that no handler of ours runs in it.
    let (id, failure) = unsafe {
        let (mut shared, mut all) = (Shared { launch, mask: zeroed(), failure: None }, zeroed());
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, &mut shared.mask);
        let (top, flags) = (stack.as_mut_ptr_range().end.cast(), libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD);
        let id = checked(|| libc::clone(enter, top, flags, (&raw mut shared).cast()));
        libc::sigprocmask(libc::SIG_SETMASK, &shared.mask, null_mut());
        (id?, shared.failure)
    };
    failure.map_or(Ok(id), |refusal| {
        orphans::adopt(id);
        Err(refusal)
    })
}

/// Other threads go on in the same memory, so this must take no lock and allocate nothing.
extern "C" fn enter(shared: *mut c_void) -> c_int {
    // SAFETY: the parent is suspended, and has lent this.
    let shared = unsafe { &mut *shared.cast::<Shared<'_>>() };
    for signal in 1..SIGNAL_COUNT as c_int {
        if signals::current(signal).sa_sigaction != libc::SIG_IGN || IGNORED_SIGNALS.contains(&signal) {
            signals::set_action(signal, Action::Default);
        }
    }
    shared.failure = become_program(shared.launch, &shared.mask).err();
    exit_at_once(127)
}

fn become_program(launch: &Launch<'_>, mask: &libc::sigset_t) -> Answer<c_int> {
    // SAFETY: the launch holds C strings, and the calls change only this process's own descriptors, directory and mask.
    unsafe {
        for (stream, source) in (0..).zip(launch.sources).filter(|(stream, source)| stream != source) {
            checked(|| libc::dup2(source, stream))?;
        }
        if let Some(directory) = launch.directory {
            checked(|| libc::chdir(directory.as_ptr()))?;
        }
        libc::sigprocmask(libc::SIG_SETMASK, mask, null_mut());
        checked(|| libc::execve(launch.path.as_ptr(), launch.words.as_ptr().cast(), launch.environment.as_ptr().cast()))
    }
}

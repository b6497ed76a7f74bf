//! Starting a program by `posix_spawn`.

use core::ffi::{CStr, c_int};
use core::ptr::null_mut;

use super::{IGNORED_SIGNALS, Launch};
use crate::system::descriptors::{Answer, Refusal};

/// Darwin cannot make a pipe or a socket that closes on exec from the start, so a child keeps only what it is given.
const FLAGS: c_int = libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_CLOEXEC_DEFAULT;

/// These calls give an error's number, and do not set `errno`.
fn succeeded(error: c_int) -> Answer<()> {
    if error == 0 { Ok(()) } else { Err(Refusal(error)) }
}

pub fn spawn(launch: &Launch<'_>) -> Answer<libc::pid_t> {
    let (mut actions, mut attributes, mut id) = (null_mut(), null_mut(), 0);
    let (actions, attributes) = (&raw mut actions, &raw mut attributes);
    let ignored: libc::sigset_t = IGNORED_SIGNALS.iter().map(|signal| 1 << (signal - 1)).sum();
    // SAFETY: each object is initialised before its use and destroyed after, and the launch holds C strings.
    unsafe {
        succeeded(libc::posix_spawn_file_actions_init(actions))?;
        let answer = succeeded(libc::posix_spawnattr_init(attributes)).and_then(|()| {
            libc::posix_spawnattr_setsigdefault(attributes, &ignored);
            libc::posix_spawnattr_setflags(attributes, FLAGS as _);
            let redirect =
                |(stream, source)| succeeded(libc::posix_spawn_file_actions_adddup2(actions, source, stream));
            let enter = |path: &CStr| succeeded(libc::posix_spawn_file_actions_addchdir_np(actions, path.as_ptr()));
            let answer = (0..).zip(launch.sources).try_for_each(redirect).and_then(|()| {
                launch.directory.into_iter().try_for_each(enter)?;
                let (words, environment) = (launch.words.as_ptr(), launch.environment.as_ptr());
                succeeded(libc::posix_spawn(&mut id, launch.path.as_ptr(), actions, attributes, words, environment))
            });
            libc::posix_spawnattr_destroy(attributes);
            answer
        });
        libc::posix_spawn_file_actions_destroy(actions);
        answer.map(|()| id)
    }
}

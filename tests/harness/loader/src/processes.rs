//! Starting and awaiting children. Darwin's actions and attributes are pointers, so glibc's live behind them.

use core::ffi::{c_char, c_int, c_short};

use crate::errno::{reported, to_darwin};
use crate::signals;

type Actions = *mut libc::posix_spawn_file_actions_t;
type Attributes = *mut libc::posix_spawnattr_t;

/// Defines the shims that make and free one of the two.
macro_rules! behind_pointer {
    ($($init:ident $destroy:ident $type:ty),*) => {$(
        pub unsafe extern "C" fn $init(object: &mut *mut $type) -> c_int {
            // SAFETY: the memory is of the object's size.
            unsafe {
                *object = libc::malloc(size_of::<$type>()).cast();
                libc::$init(*object)
            }
        }

        pub unsafe extern "C" fn $destroy(object: &mut *mut $type) -> c_int {
            // SAFETY: the other shim made it, and it is not used again.
            unsafe {
                libc::$destroy(*object);
                libc::free(object.cast());
            }
            0
        }
    )*};
}

behind_pointer!(
    posix_spawn_file_actions_init posix_spawn_file_actions_destroy libc::posix_spawn_file_actions_t,
    posix_spawnattr_init posix_spawnattr_destroy libc::posix_spawnattr_t
);

pub unsafe extern "C" fn posix_spawn_file_actions_adddup2(actions: &Actions, from: c_int, to: c_int) -> c_int {
    // SAFETY: the image's promise.
    to_darwin(unsafe { libc::posix_spawn_file_actions_adddup2(*actions, from, to) })
}

pub unsafe extern "C" fn posix_spawn_file_actions_addchdir_np(actions: &Actions, path: *const c_char) -> c_int {
    // SAFETY: the image's promise.
    to_darwin(unsafe { libc::posix_spawn_file_actions_addchdir_np(*actions, path) })
}

/// The shims make every descriptor close on exec, which is right only for an image that asks for that.
pub unsafe extern "C" fn posix_spawnattr_setflags(attributes: &Attributes, flags: c_short) -> c_int {
    const SET_DEFAULTS_AND_CLOSE_THE_REST: c_short = 0x4004;
    assert_eq!(flags, SET_DEFAULTS_AND_CLOSE_THE_REST, "these flags for a child have no translation");
    // SAFETY: the image's promise.
    unsafe { libc::posix_spawnattr_setflags(*attributes, libc::POSIX_SPAWN_SETSIGDEF as c_short) }
}

pub unsafe extern "C" fn posix_spawnattr_setsigdefault(attributes: &Attributes, set: &u32) -> c_int {
    // SAFETY: a set of zeros is empty, and the image vouches for the attributes.
    unsafe {
        let mut translated = core::mem::zeroed();
        for signal in (1..32).filter(|signal| set & 1 << (signal - 1) != 0) {
            libc::sigaddset(&mut translated, signals::to_linux(signal));
        }
        libc::posix_spawnattr_setsigdefault(*attributes, &translated)
    }
}

pub unsafe extern "C" fn posix_spawn(
    id: *mut c_int,
    path: *const c_char,
    actions: &Actions,
    attributes: &Attributes,
    words: *const *mut c_char,
    environment: *const *mut c_char,
) -> c_int {
    // SAFETY: the image's promise.
    to_darwin(unsafe { libc::posix_spawn(id, path, *actions, *attributes, words, environment) })
}

pub extern "C" fn waitpid(id: c_int, status: Option<&mut c_int>, options: c_int) -> c_int {
    assert_eq!(options, libc::WNOHANG, "these options of waitpid have no translation");
    let mut found = 0;
    // SAFETY: the call writes one integer.
    let result = reported(unsafe { libc::waitpid(id, &mut found, options) });
    if let Some(status) = status {
        *status = if libc::WIFSIGNALED(found) { signals::to_darwin(libc::WTERMSIG(found)) } else { found };
    }
    result
}

pub extern "C" fn get_environment() -> *const *const *const c_char {
    unsafe extern "C" {
        static environ: *const *const c_char;
    }
    &raw const environ
}

const DARWIN_RLIMIT_NOFILE: c_int = 8;

pub extern "C" fn getrlimit(resource: c_int, limit: &mut libc::rlimit) -> c_int {
    assert_eq!(resource, DARWIN_RLIMIT_NOFILE, "this limit has no translation");
    // SAFETY: both systems have the same `rlimit`.
    reported(unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, limit) })
}

pub extern "C" fn setrlimit(resource: c_int, limit: &libc::rlimit) -> c_int {
    assert_eq!(resource, DARWIN_RLIMIT_NOFILE, "this limit has no translation");
    // SAFETY: as above.
    reported(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, limit) })
}

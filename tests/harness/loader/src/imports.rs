//! The part of libSystem that images use. A name is accepted only as this processor's libSystem spells it.

use core::ffi::{CStr, c_char, c_int, c_long, c_void};

use crate::errno::{self, reported, reported_if};
use crate::libraries::Library;
use crate::{events, files, processes, signals, sockets, threads};

/// A shim for a function that differs from glibc's only in its error numbers.
macro_rules! reporting {
    ($name:ident($($parameter:ident: $type:ty),*) -> $result:ty) => {{
        unsafe extern "C" fn shim($($parameter: $type),*) -> $result {
            // SAFETY: the image's promise.
            reported(unsafe { libc::$name($($parameter as _),*) })
        }
        shim as *const ()
    }};
}

const IS_X86_64: bool = cfg!(target_arch = "x86_64");

/// What only C libraries and declarations ask for, and glibc has in the same form.
const ALIKE: &str = "__memcpy_chk __memmove_chk __memset_chk __stack_chk_fail abort abs atof atoi cbrt cos exp fabs fflush frexp \
    getpid hypot labs ldexp log modf pow qsort sin sqrt sqrtf strchr strcmp strcpy strdup strncmp strtod strtol toupper";

static STACK_GUARD: usize = 0x5a3c_96e1_78d2_4b00;

pub fn address(symbol: &CStr) -> Option<usize> {
    let function = match (symbol.to_bytes().strip_prefix(b"_")?, IS_X86_64) {
        (b"__error", _) => libc::__errno_location as *const (),
        (b"_exit", _) => libc::_exit as _,
        (b"alarm", _) => libc::alarm as _,
        (b"calloc", _) => libc::calloc as _,
        (b"free", _) => libc::free as _,
        (b"getenv", _) => libc::getenv as _,
        (b"isatty", _) => libc::isatty as _,
        (b"malloc", _) => libc::malloc as _,
        (b"memchr", _) => libc::memchr as _,
        (b"memcmp", _) => libc::memcmp as _,
        (b"memcpy", _) => libc::memcpy as _,
        (b"memmove", _) => libc::memmove as _,
        (b"memset", _) => libc::memset as _,
        (b"posix_memalign", _) => libc::posix_memalign as _,
        (b"realloc", _) => libc::realloc as _,
        (b"strlen", _) => libc::strlen as _,

        (b"close", false) | (b"close$NOCANCEL", true) => reporting!(close(descriptor: c_int) -> c_int),
        (b"access", _) => reporting!(access(path: *const c_char, mode: c_int) -> c_int),
        (b"chdir", _) => reporting!(chdir(path: *const c_char) -> c_int),
        (b"chmod", _) => reporting!(chmod(path: *const c_char, mode: u16) -> c_int),
        (b"fsync", _) => reporting!(fsync(descriptor: c_int) -> c_int),
        (b"listen", _) => reporting!(listen(socket: c_int, backlog: c_int) -> c_int),
        (b"mkstemp", _) => reporting!(mkstemp(template: *mut c_char) -> c_int),
        (b"shutdown", _) => reporting!(shutdown(socket: c_int, direction: c_int) -> c_int),
        (b"symlink", _) => reporting!(symlink(target: *const c_char, path: *const c_char) -> c_int),
        (b"fchmod", _) => reporting!(fchmod(descriptor: c_int, mode: u16) -> c_int),
        (b"fchown", _) => reporting!(fchown(descriptor: c_int, user: u32, group: u32) -> c_int),
        (b"ftruncate", _) => reporting!(ftruncate(descriptor: c_int, size: i64) -> c_int),
        (b"lseek", _) => reporting!(lseek(descriptor: c_int, offset: i64, base: c_int) -> i64),
        (b"getentropy", _) => reporting!(getentropy(buffer: *mut c_void, size: usize) -> c_int),
        (b"mkdir", _) => reporting!(mkdir(path: *const c_char, mode: u16) -> c_int),
        (b"mprotect", _) => reporting!(mprotect(start: *mut c_void, size: usize, protection: c_int) -> c_int),
        (b"munmap", _) => reporting!(munmap(start: *mut c_void, size: usize) -> c_int),
        (b"poll", _) => reporting!(poll(descriptors: *mut libc::pollfd, count: u32, timeout: c_int) -> c_int),
        (b"read", _) => reporting!(read(descriptor: c_int, buffer: *mut c_void, size: usize) -> isize),
        (b"readlink", _) => reporting!(readlink(path: *const c_char, buffer: *mut c_char, size: usize) -> isize),
        (b"recv", _) => reporting!(recv(socket: c_int, buffer: *mut c_void, size: usize, flags: c_int) -> isize),
        (b"send", _) => reporting!(send(socket: c_int, buffer: *const c_void, size: usize, flags: c_int) -> isize),
        (b"rename", _) => reporting!(rename(from: *const c_char, to: *const c_char) -> c_int),
        (b"rmdir", _) => reporting!(rmdir(path: *const c_char) -> c_int),
        (b"unlink", _) => reporting!(unlink(path: *const c_char) -> c_int),
        (b"usleep", _) => reporting!(usleep(microseconds: u32) -> c_int),
        (b"write", _) => reporting!(write(descriptor: c_int, buffer: *const c_void, size: usize) -> isize),

        (b"bzero", _) | (b"__bzero", true) => bzero as _,
        (b"clock_gettime", _) => clock_gettime as _,
        (b"fmod", _) => fmod as _,
        (b"memset_pattern16", _) => memset_pattern16 as _,
        (b"mmap", _) => mmap as _,
        (b"strerror", _) => errno::strerror as _,
        (b"sysconf", _) => sysconf as _,

        (b"kevent", _) => events::kevent as _,
        (b"kqueue", _) => events::kqueue as _,

        (b"accept", _) => sockets::accept as _,
        (b"bind", _) => sockets::bind as _,
        (b"connect", _) => sockets::connect as _,
        (b"freeaddrinfo", _) => sockets::freeaddrinfo as _,
        (b"gai_strerror", _) => sockets::gai_strerror as _,
        (b"getaddrinfo", _) => sockets::getaddrinfo as _,
        (b"getpeername", _) => sockets::getpeername as _,
        (b"getsockname", _) => sockets::getsockname as _,
        (b"getsockopt", _) => sockets::getsockopt as _,
        (b"setsockopt", _) => sockets::setsockopt as _,
        (b"socket", _) => sockets::socket as _,

        (b"_NSGetEnviron", _) => processes::get_environment as _,
        (b"getrlimit", _) => processes::getrlimit as _,
        (b"posix_spawn", _) => processes::posix_spawn as _,
        (b"posix_spawn_file_actions_addchdir_np", _) => processes::posix_spawn_file_actions_addchdir_np as _,
        (b"posix_spawn_file_actions_adddup2", _) => processes::posix_spawn_file_actions_adddup2 as _,
        (b"posix_spawn_file_actions_destroy", _) => processes::posix_spawn_file_actions_destroy as _,
        (b"posix_spawn_file_actions_init", _) => processes::posix_spawn_file_actions_init as _,
        (b"posix_spawnattr_destroy", _) => processes::posix_spawnattr_destroy as _,
        (b"posix_spawnattr_init", _) => processes::posix_spawnattr_init as _,
        (b"posix_spawnattr_setflags", _) => processes::posix_spawnattr_setflags as _,
        (b"posix_spawnattr_setsigdefault", _) => processes::posix_spawnattr_setsigdefault as _,
        (b"setrlimit", _) => processes::setrlimit as _,
        (b"waitpid", _) => processes::waitpid as _,

        (b"kill", _) => signals::kill as _,
        (b"pthread_kill", _) => signals::pthread_kill as _,
        (b"raise", _) => signals::raise as _,
        (b"setitimer", _) => signals::setitimer as _,
        (b"sigaction", _) => signals::sigaction as _,

        (b"closedir", _) => files::closedir as _,
        (b"fcntl", _) => files::fcntl as _,
        (b"getcwd", _) => files::getcwd as _,
        (b"mkdtemp", _) => files::mkdtemp as _,
        (b"pipe", _) => files::pipe as _,
        (b"lstat", false) | (b"lstat$INODE64", true) => files::lstat as _,
        (b"flistxattr", _) => files::flistxattr as _,
        (b"fstat", false) | (b"fstat$INODE64", true) => files::fstat as _,
        (b"open", _) => files::open as _,
        (b"opendir", false) | (b"opendir$INODE64", true) => files::opendir as _,
        (b"readdir", false) | (b"readdir$INODE64", true) => files::readdir as _,
        (b"stat", false) | (b"stat$INODE64", true) => files::stat as _,

        (b"pthread_cond_broadcast", _) => threads::pthread_cond_broadcast as _,
        (b"pthread_cond_signal", _) => threads::pthread_cond_signal as _,
        (b"pthread_cond_timedwait_relative_np", _) => threads::pthread_cond_timedwait_relative_np as _,
        (b"pthread_create", _) => threads::pthread_create as _,
        (b"pthread_detach", _) => libc::pthread_detach as _,
        (b"pthread_mutex_lock", _) => threads::pthread_mutex_lock as _,
        (b"pthread_mutex_trylock", _) => threads::pthread_mutex_trylock as _,
        (b"pthread_mutex_unlock", _) => threads::pthread_mutex_unlock as _,
        (b"pthread_mach_thread_np", _) => threads::pthread_mach_thread_np as _,
        (b"pthread_self", _) => threads::pthread_self as _,
        (b"thread_info", _) => threads::thread_info as _,

        (b"__stack_chk_guard", _) => &raw const STACK_GUARD as _,
        (name, _) if ALIKE.split(' ').any(|it| it.as_bytes() == name) => {
            return Library::open(c"libm.so.6")?.address(symbol);
        }
        _ => return None,
    };
    Some(function as usize)
}

/// Turns Darwin's flags into Linux's by a table of pairs, and refuses any that the table lacks.
pub fn translate_flags(function: &str, flags: c_int, table: &[(c_int, c_int)]) -> c_int {
    let present = table.iter().filter(|(darwin, _)| flags & darwin != 0);
    let (known, translated) = present.fold((0, 0), |(known, all), (darwin, linux)| (known | darwin, all | linux));
    assert_eq!(known, flags, "{function} was given flags that have no translation");
    translated
}

unsafe extern "C" fn bzero(start: *mut u8, size: usize) {
    // SAFETY: the image's promise.
    unsafe { start.write_bytes(0, size) }
}

unsafe extern "C" fn memset_pattern16(start: *mut u8, pattern: &[u8; 16], size: usize) {
    for (index, &byte) in pattern.iter().cycle().take(size).enumerate() {
        // SAFETY: the image's promise.
        unsafe { start.add(index).write(byte) }
    }
}

extern "C" fn fmod(dividend: f64, divisor: f64) -> f64 {
    libm::fmod(dividend, divisor)
}

extern "C" fn clock_gettime(clock: u32, time: &mut libc::timespec) -> c_int {
    let clock = match clock {
        0 => libc::CLOCK_REALTIME,
        8 => libc::CLOCK_MONOTONIC,
        12 => libc::CLOCK_PROCESS_CPUTIME_ID,
        _ => panic!("clock {clock} has no translation"),
    };
    // SAFETY: both systems have the same `timespec`.
    reported(unsafe { libc::clock_gettime(clock, time) })
}

unsafe extern "C" fn mmap(
    at: *mut c_void,
    size: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: i64,
) -> *mut c_void {
    const FLAGS: [(c_int, c_int); 4] =
        [(0x2, libc::MAP_PRIVATE), (0x10, libc::MAP_FIXED), (0x40, libc::MAP_NORESERVE), (0x1000, libc::MAP_ANON)];
    // SAFETY: the image's promise.
    let start = unsafe { libc::mmap(at, size, access, translate_flags("mmap", flags, &FLAGS), file, offset) };
    reported_if(start, |start| start == libc::MAP_FAILED)
}

extern "C" fn sysconf(name: c_int) -> c_long {
    const DARWIN_SC_NPROCESSORS_ONLN: c_int = 58;
    assert_eq!(name, DARWIN_SC_NPROCESSORS_ONLN, "this name for sysconf has no translation");
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }
}

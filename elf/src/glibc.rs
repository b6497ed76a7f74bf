//! Where glibc 2.28 keeps the symbols that the runtime may use.
//!
//! Linking reads no C library, so this table stands in for one. A name that is missing from it is refused at link time,
//! since a guess would only fail when the program starts. Later releases keep every version listed here, and still
//! ship a `libpthread.so.0`.

use std::fmt;

use pit_image::{Arch, Error};

/// The library and the version that an import asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Need {
    pub library: &'static str,
    pub version: Version,
}

/// The numbers that follow `GLIBC_2.`; a last number of 0 is not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(u8, u8);

const LIBC: &str = "libc.so.6";
const LIBPTHREAD: &str = "libpthread.so.0";

/// glibc came to aarch64 with this release, so older symbols have its version there.
const FIRST_ON_AARCH64: Version = Version(17, 0);

/// Each symbol's default version on x86_64.
const EXPORTS: &[(&str, Version, &str)] = &[
    (
        LIBC,
        Version(2, 5),
        "__errno_location __libc_start_main _exit abort access bcmp calloc chdir chmod close closedir dup dup2 environ \
         exit fcntl free fsync ftruncate getcwd getenv gethostname getpid getrlimit getrusage gettimeofday gmtime_r \
         ioctl isatty kill localtime_r lseek madvise malloc memchr memcmp memmove memset mkdir mmap mprotect mremap \
         munmap nanosleep open opendir pipe poll posix_memalign pread pwrite raise read readdir readlink realloc \
         rename rmdir sched_yield setenv sigaction sigaltstack signal strerror strlen symlink syscall sysconf time \
         tzset uname unlink usleep write writev",
    ),
    (LIBC, Version(2, 5), "alarm fchmod fchown malloc_trim mallopt setitimer"),
    (
        LIBC,
        Version(2, 5),
        "bind connect freeaddrinfo gai_strerror getaddrinfo getpeername getsockname getsockopt listen mkdtemp mkstemp \
         posix_spawn_file_actions_adddup2 posix_spawn_file_actions_destroy posix_spawn_file_actions_init \
         posix_spawnattr_destroy posix_spawnattr_init posix_spawnattr_setflags posix_spawnattr_setsigdefault setrlimit \
         recv send setsockopt shutdown sigaddset socket waitpid",
    ),
    (LIBC, Version(2, 5), "clone execve sigfillset sigprocmask"),
    (LIBC, Version(3, 2), "epoll_ctl epoll_wait"),
    (LIBC, Version(9, 0), "epoll_create1 pipe2"),
    (LIBC, Version(10, 0), "accept4"),
    (LIBC, Version(15, 0), "posix_spawn"),
    // Only the Mach-O test loader uses this. The checker refuses an image that does.
    (LIBC, Version(29, 0), "posix_spawn_file_actions_addchdir_np"),
    (LIBC, Version(3, 0), "flistxattr realpath"),
    (LIBC, Version(3, 4), "__xpg_strerror_r sched_getaffinity"),
    (LIBC, Version(4, 0), "fdopendir mkdirat openat unlinkat"),
    (LIBC, Version(14, 0), "memcpy"),
    (LIBC, Version(16, 0), "getauxval"),
    (LIBC, Version(17, 0), "clock_gettime clock_nanosleep"),
    (LIBC, Version(25, 0), "getentropy getrandom"),
    (LIBC, Version(28, 0), "statx"),
    (
        LIBC,
        Version(2, 5),
        "pthread_attr_destroy pthread_attr_init pthread_attr_setdetachstate pthread_condattr_destroy \
         pthread_condattr_init pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock pthread_mutex_unlock \
         pthread_self",
    ),
    (
        LIBPTHREAD,
        Version(2, 5),
        "pthread_attr_getstack pthread_attr_setguardsize pthread_attr_setstack pthread_attr_setstacksize pthread_create \
         pthread_detach pthread_getattr_np pthread_getspecific pthread_join pthread_key_create pthread_mutex_trylock \
         pthread_once pthread_setspecific",
    ),
    (
        LIBPTHREAD,
        Version(3, 2),
        "pthread_cond_broadcast pthread_cond_destroy pthread_cond_init pthread_cond_signal pthread_cond_timedwait \
         pthread_cond_wait",
    ),
    (LIBPTHREAD, Version(3, 3), "pthread_condattr_setclock"),
];

pub(crate) fn need(arch: Arch, name: &str) -> Result<Need, Error> {
    let &(library, version, _) = EXPORTS
        .iter()
        .find(|(_, _, names)| names.split(' ').any(|export| export == name))
        .ok_or_else(|| Error::UnknownImport { name: name.to_owned(), table: file!() })?;
    let version = match arch {
        Arch::Aarch64 => version.max(FIRST_ON_AARCH64),
        Arch::X86_64 => version,
    };
    Ok(Need { library, version })
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(minor, 0) => write!(formatter, "GLIBC_2.{minor}"),
            Self(minor, patch) => write!(formatter, "GLIBC_2.{minor}.{patch}"),
        }
    }
}

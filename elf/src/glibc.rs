//! Where glibc keeps each name that [`c_library`] lists, and at which version.
//!
//! Linking reads no C library, so this table stands in for one. It gives what glibc 2.28 would, and for a newer name its
//! first version, so an image needs a newer glibc only if its C code does. Later releases keep every version and every
//! file that is listed here.

use std::fmt;

use pit_image::{Arch, Os, c_library};

/// The library and the version that an import asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Need {
    pub library: &'static str,
    pub version: Version,
}

/// The numbers that follow `GLIBC_2.`; a last number of 0 is not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(u8, u8);

const LIBC: &str = c_library::GLIBC[0];
const LIBM: &str = c_library::GLIBC[1];
const LIBPTHREAD: &str = c_library::GLIBC[2];
const LIBDL: &str = c_library::GLIBC[3];
const LIBRT: &str = c_library::GLIBC[4];
const AARCH64_LOADER: &str = "ld-linux-aarch64.so.1";

const FIRST_ON_X86_64: Version = Version(2, 5);
/// glibc came to aarch64 with this release, so older symbols have its version there.
const FIRST_ON_AARCH64: Version = Version(17, 0);

/// The names that on x86_64 are not in `libc` or `libm` at the first version.
const EXCEPTIONS: &[(&str, Version, &str)] = &[
    (
        LIBC,
        Version(3, 0),
        "__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc flistxattr freeifaddrs freelocale futimes getifaddrs \
         newlocale realpath strtod_l uselocale",
    ),
    (LIBC, Version(3, 2), "__register_atfork epoll_create epoll_ctl epoll_wait"),
    (LIBC, Version(3, 3), "nftw"),
    (
        LIBC,
        Version(3, 4),
        "__fprintf_chk __memcpy_chk __memmove_chk __memset_chk __printf_chk __snprintf_chk __sprintf_chk \
         __stpcpy_chk __strcat_chk __strcpy_chk __strncat_chk __strncpy_chk __vfprintf_chk __vprintf_chk \
         __vsnprintf_chk __vsprintf_chk __xpg_strerror_r regexec sched_getaffinity",
    ),
    (
        LIBC,
        Version(4, 0),
        "__fgets_chk __fxstatat __fxstatat64 __getcwd_chk __pread64_chk __read_chk __readlink_chk __realpath_chk \
         __recv_chk __stack_chk_fail __stpncpy_chk __syslog_chk faccessat fchmodat fchownat fdopendir \
         inotify_add_watch inotify_rm_watch linkat mkdirat openat openat64 ppoll readlinkat renameat symlinkat \
         unlinkat",
    ),
    (LIBC, Version(6, 0), "__sched_cpucount futimens sched_getcpu utimensat"),
    (
        LIBC,
        Version(7, 0),
        "__fread_chk __isoc99_fscanf __isoc99_scanf __isoc99_sscanf __isoc99_vsscanf __open64_2 __open_2 eventfd \
         mkostemp mkostemp64",
    ),
    (LIBC, Version(8, 0), "__asprintf_chk __vasprintf_chk qsort_r timerfd_create timerfd_settime"),
    (LIBC, Version(9, 0), "dup3 epoll_create1 inotify_init1 pipe2"),
    (LIBC, Version(10, 0), "accept4 fallocate fallocate64 preadv pwritev"),
    (LIBC, Version(11, 0), "__longjmp_chk mkstemps"),
    (LIBC, Version(12, 0), "recvmmsg"),
    (LIBC, Version(14, 0), "memcpy sendmmsg"),
    (LIBC, Version(15, 0), "__fdelt_chk posix_spawn posix_spawnp"),
    (LIBC, Version(16, 0), "__poll_chk aligned_alloc getauxval timespec_get"),
    (LIBC, Version(17, 0), "clock_getres clock_gettime clock_nanosleep secure_getenv"),
    (LIBC, Version(22, 0), "fmemopen"),
    (LIBC, Version(25, 0), "__explicit_bzero_chk explicit_bzero getentropy getrandom"),
    (LIBC, Version(26, 0), "reallocarray"),
    (LIBC, Version(27, 0), "copy_file_range glob memfd_create"),
    (LIBC, Version(28, 0), "fcntl64 statx"),
    (LIBC, Version(29, 0), "posix_spawn_file_actions_addchdir_np"),
    (LIBC, Version(30, 0), "gettid"),
    (LIBC, Version(33, 0), "fstat fstat64 fstatat fstatat64 lstat lstat64 stat stat64"),
    (LIBC, Version(36, 0), "arc4random arc4random_buf arc4random_uniform"),
    (
        LIBC,
        Version(38, 0),
        "__isoc23_fscanf __isoc23_scanf __isoc23_sscanf __isoc23_strtoimax __isoc23_strtol __isoc23_strtoll \
         __isoc23_strtoul __isoc23_strtoull __isoc23_strtoumax __isoc23_vsscanf __strlcat_chk __strlcpy_chk strlcat \
         strlcpy",
    ),
    // x86 keeps it in each thread's own block.
    (AARCH64_LOADER, FIRST_ON_AARCH64, "__stack_chk_guard"),
    (LIBDL, Version(2, 5), "dladdr dlclose dlerror dlopen dlsym"),
    (LIBM, Version(23, 0), "lgamma lgammaf"),
    (LIBM, Version(27, 0), "exp2f expf log2f logf powf"),
    (
        LIBPTHREAD,
        Version(2, 5),
        "pthread_attr_getstack pthread_attr_getstacksize pthread_attr_setguardsize pthread_attr_setstack \
         pthread_attr_setstacksize pthread_barrier_destroy pthread_barrier_init pthread_barrier_wait pthread_cancel \
         pthread_create pthread_detach pthread_getattr_np pthread_getspecific pthread_join pthread_key_create \
         pthread_key_delete pthread_kill pthread_mutex_timedlock pthread_mutex_trylock pthread_mutexattr_destroy \
         pthread_mutexattr_init pthread_mutexattr_settype pthread_once pthread_rwlock_destroy pthread_rwlock_init \
         pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_rwlock_unlock \
         pthread_rwlock_wrlock pthread_setspecific pthread_sigmask pthread_spin_init pthread_spin_lock \
         pthread_spin_unlock sem_close sem_destroy sem_init sem_open sem_post sem_timedwait sem_trywait sem_unlink \
         sem_wait",
    ),
    (
        LIBPTHREAD,
        Version(3, 2),
        "pthread_cond_broadcast pthread_cond_destroy pthread_cond_init pthread_cond_signal pthread_cond_timedwait \
         pthread_cond_wait",
    ),
    (LIBPTHREAD, Version(3, 3), "pthread_condattr_setclock"),
    (LIBPTHREAD, Version(3, 4), "pthread_setaffinity_np"),
    (LIBPTHREAD, Version(12, 0), "pthread_setname_np"),
    (LIBRT, Version(2, 5), "shm_open shm_unlink"),
];

/// `None` for a name that is not listed.
pub(crate) fn need(arch: Arch, name: &str) -> Option<Need> {
    let (library, version) = match EXCEPTIONS.iter().find(|(_, _, names)| names.split(' ').any(|it| it == name)) {
        Some(&(library, version, _)) => (library, version),
        None if !c_library::has(Os::Linux, name) => return None,
        None => (if c_library::is_math(name) { LIBM } else { LIBC }, FIRST_ON_X86_64),
    };
    let version = match arch {
        Arch::Aarch64 => version.max(FIRST_ON_AARCH64),
        Arch::X86_64 => version,
    };
    Some(Need { library, version })
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(minor, 0) => write!(formatter, "GLIBC_2.{minor}"),
            Self(minor, patch) => write!(formatter, "GLIBC_2.{minor}.{patch}"),
        }
    }
}

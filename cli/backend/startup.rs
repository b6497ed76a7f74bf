//! What must happen before `main`, so that a program under `pit run` meets the process as its image would.

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static BEFORE_MAIN: extern "C" fn() = before_main;

extern "C" fn before_main() {
    keep_closed_streams_failing();
    #[cfg(target_os = "linux")]
    reserve_little_under_a_cap();
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    look_names_up_without_plugins();
}

/// A static glibc would load the plugins that `nsswitch.conf` lists, which were built for another glibc.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
fn look_names_up_without_plugins() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const libc::c_char, services: *const libc::c_char) -> libc::c_int;
    }
    for (database, built_in) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings, and no other thread has started.
        unsafe { __nss_configure_lookup(database.as_ptr(), built_in.as_ptr()) };
    }
}

/// Rust would put `/dev/null` in place of a closed stream, and so let a program print to nowhere with success. Opened
/// the wrong way round, it fails as a closed one does.
fn keep_closed_streams_failing() {
    for (stream, wrong_way) in [(libc::STDIN_FILENO, libc::O_WRONLY), (libc::STDOUT_FILENO, libc::O_RDONLY)] {
        // SAFETY: the path is a C string. A new descriptor has the lowest free number, which is the stream's.
        unsafe {
            if libc::fcntl(stream, libc::F_GETFD) < 0 {
                libc::open(c"/dev/null".as_ptr(), wrong_way);
            }
        }
    }
}

/// mimalloc would reserve a gibibyte at its first use, and glibc 64 MiB for each thread, which an interpreted program's
/// heap could then not have.
#[cfg(target_os = "linux")]
fn reserve_little_under_a_cap() {
    const ARENA_KIB: libc::c_long = 32 << 10;
    if pit_runtime::system::find_cap() != usize::MAX {
        mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, ARENA_KIB);
        // SAFETY: `mallopt` takes any value.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}

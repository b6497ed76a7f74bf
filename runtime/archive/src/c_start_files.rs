//! What a C compiler's driver adds to every executable, and so what object files expect no shared library to have.

/// Stands for the executable when C code registers a handler.
#[unsafe(no_mangle)]
static __dso_handle: usize = 0;

#[cfg(target_env = "gnu")]
mod glibc {
    use core::ffi::c_int;

    type Handler = Option<unsafe extern "C" fn()>;

    unsafe extern "C" {
        fn __cxa_atexit(handler: Handler, argument: usize, owner: usize) -> c_int;
        fn __register_atfork(prepare: Handler, parent: Handler, child: Handler, owner: usize) -> c_int;
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn atexit(handler: Handler) -> c_int {
        // SAFETY: the caller's promise. The handler ignores the argument.
        unsafe { __cxa_atexit(handler, 0, 0) }
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> c_int {
        // SAFETY: the caller's promise.
        unsafe { __register_atfork(prepare, parent, child, 0) }
    }
}

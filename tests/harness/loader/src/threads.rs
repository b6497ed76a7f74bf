//! POSIX threads. Darwin's locks start with a signature that its static initializers set, so glibc's live beside them.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering};

use crate::errno::to_darwin;

const MUTEX_SIGNATURE: u64 = 0x32aa_aba7;
const CONDITION_SIGNATURE: u64 = 0x3cb0_b1bb;

/// The start of Darwin's `pthread_mutex_t` or `pthread_cond_t`.
#[repr(C)]
pub struct Lock<T, const SIGNATURE: u64> {
    signature: u64,
    twin: AtomicPtr<T>,
}

type Mutex = Lock<libc::pthread_mutex_t, MUTEX_SIGNATURE>;
type Condition = Lock<libc::pthread_cond_t, CONDITION_SIGNATURE>;

impl<T, const SIGNATURE: u64> Lock<T, SIGNATURE> {
    /// glibc's object, which is ready for use when zeroed.
    fn twin(&self) -> *mut T {
        assert_eq!(self.signature, SIGNATURE, "a lock was not initialized as Darwin requires");
        if self.twin.load(Ordering::Acquire).is_null() {
            // SAFETY: `calloc` has no preconditions.
            let new = unsafe { libc::calloc(1, size_of::<T>()) };
            // A thread that loses this race leaks a few bytes, once.
            let _ = self.twin.compare_exchange(null_mut(), new.cast(), Ordering::AcqRel, Ordering::Acquire);
        }
        self.twin.load(Ordering::Acquire)
    }
}

/// Defines shims that take one lock and pass its twin to the function of the same name.
macro_rules! on_twin {
    ($($name:ident($lock:ty)),*) => {$(
        pub unsafe extern "C" fn $name(lock: &$lock) -> c_int {
            // SAFETY: the twin is initialized and never moves, and the image vouches for the order of its calls.
            to_darwin(unsafe { libc::$name(lock.twin()) })
        }
    )*};
}

on_twin!(
    pthread_mutex_lock(Mutex),
    pthread_mutex_trylock(Mutex),
    pthread_mutex_unlock(Mutex),
    pthread_cond_signal(Condition),
    pthread_cond_broadcast(Condition)
);

pub unsafe extern "C" fn pthread_cond_timedwait_relative_np(
    condition: &Condition,
    mutex: &Mutex,
    delay: &libc::timespec,
) -> c_int {
    const SECOND: i64 = 1_000_000_000;
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local of the right type.
    unsafe { libc::clock_gettime(libc::CLOCK_REALTIME, &mut now) };
    let nanoseconds = now.tv_nsec + delay.tv_nsec;
    let end =
        &libc::timespec { tv_sec: now.tv_sec + delay.tv_sec + nanoseconds / SECOND, tv_nsec: nanoseconds % SECOND };
    // SAFETY: the twins are initialized and never move, and the image vouches that it holds the mutex.
    to_darwin(unsafe { libc::pthread_cond_timedwait(condition.twin(), mutex.twin(), end) })
}

pub unsafe extern "C" fn pthread_create(
    thread: *mut libc::pthread_t,
    attributes: *const libc::pthread_attr_t,
    start: extern "C" fn(*mut c_void) -> *mut c_void,
    argument: *mut c_void,
) -> c_int {
    assert!(attributes.is_null(), "thread attributes have no shims");
    // SAFETY: the image's promise; a thread's handle is one word on both systems.
    to_darwin(unsafe { libc::pthread_create(thread, attributes, start, argument) })
}

/// Linux's id stands for both a thread's handle and its port.
pub extern "C" fn pthread_self() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as usize }
}

pub extern "C" fn pthread_mach_thread_np(thread: usize) -> u32 {
    thread as u32
}

/// It fills in only whether the thread is running.
pub extern "C" fn thread_info(port: u32, flavor: u32, info: &mut [c_int; 10], count: &mut u32) -> c_int {
    const RUN_STATE: usize = 6;
    assert_eq!((flavor, *count), (3, 10), "only the basic information has a translation");
    let mut path = *b"/proc/self/task/0000000000/stat\0";
    let digits = port.ilog10() as usize + 1;
    (0..digits).for_each(|place| path[15 + digits - place] += (port / 10u32.pow(place as u32) % 10) as u8);
    path.copy_within(26.., 16 + digits);
    let mut status = [0u8; 64];
    // SAFETY: the path ends with a zero, and the buffer is as long as the call is told.
    unsafe {
        let file = libc::open(path.as_ptr().cast(), libc::O_RDONLY);
        libc::read(file, status.as_mut_ptr().cast(), status.len());
        libc::close(file);
    }
    info[RUN_STATE] = if status.windows(3).any(|bytes| bytes == b") R") { 1 } else { 3 };
    0
}

//! How many threads a program may use, and starting one.

use alloc::boxed::Box;
use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr::null_mut;

use crate::system;
use crate::system::stack::{self, LargeStack, Stack};

const THREAD_LIMIT: usize = 1024;

/// The most threads that may run turns.
pub fn limit() -> usize {
    let wanted = system::setting(c"PIT_THREADS").filter(|&count| count > 0).unwrap_or_else(processors);
    wanted.min(THREAD_LIMIT).min(stack::most_stacks())
}

/// How many processors the process can keep busy.
fn processors() -> usize {
    #[cfg(target_os = "linux")]
    {
        // SAFETY: a set of zeros is valid, and the call is told its size.
        let allowed = unsafe {
            let mut set: libc::cpu_set_t = core::mem::zeroed();
            libc::sched_getaffinity(0, size_of_val(&set), &mut set);
            libc::CPU_COUNT(&set) as usize
        };
        // The set is too small for a machine of more than 1,024.
        let allowed = if allowed == 0 { THREAD_LIMIT } else { allowed };
        allowed.min(super::cgroups::processor_quota().unwrap_or(allowed))
    }
    #[cfg(not(target_os = "linux"))]
    {
        // SAFETY: `sysconf` takes any name.
        unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize
    }
}

type Start = (LargeStack, fn(Stack));

/// Runs `work` on a new thread and a large stack, unless the system has no room for them.
pub fn start(work: fn(Stack)) -> bool {
    extern "C" fn enter(start: *mut c_void) -> *mut c_void {
        // SAFETY: this thread was given the box.
        let (stack, mut work) = *unsafe { Box::from_raw(start.cast::<Start>()) };
        stack.run(&mut work);
        null_mut()
    }

    let Some(stack) = LargeStack::new() else { return false };
    let start: *mut Start = Box::into_raw(Box::new((stack, work)));
    let mut handle = MaybeUninit::uninit();
    // SAFETY: the handle is only written, the attributes are valid, and the box is the thread's only if it starts.
    with_attributes(|attributes| unsafe {
        let has_started = libc::pthread_create(handle.as_mut_ptr(), attributes, enter, start.cast()) == 0;
        if !has_started {
            drop(Box::from_raw(start));
        }
        has_started
    })
}

/// Left to itself, glibc would reserve for each thread a stack that it leaves at once, and 64 MiB for `malloc`.
#[cfg(target_os = "linux")]
fn with_attributes(create: impl FnOnce(*const libc::pthread_attr_t) -> bool) -> bool {
    const OWN_STACK: usize = 256 << 10;
    let mut attributes = MaybeUninit::uninit();
    // SAFETY: `mallopt` takes any value, and the attributes are initialised first. These hold no memory.
    unsafe {
        #[cfg(target_env = "gnu")]
        if let cap @ ..usize::MAX = system::memory::cap() {
            const SPACE_FOR_AN_ARENA: usize = 1 << 30;
            libc::mallopt(libc::M_ARENA_MAX, (cap / SPACE_FOR_AN_ARENA).clamp(1, THREAD_LIMIT) as i32);
        }
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), OWN_STACK);
    }
    create(attributes.as_ptr())
}

#[cfg(not(target_os = "linux"))]
fn with_attributes(create: impl FnOnce(*const libc::pthread_attr_t) -> bool) -> bool {
    create(core::ptr::null())
}

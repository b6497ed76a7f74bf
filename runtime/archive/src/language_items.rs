//! The allocator and the end of a panic.

use core::panic::{Location, PanicInfo};

/// The status with which a Rust program ends after a panic, and which no Pit error uses.
const PANIC_STATUS: i32 = 101;

#[global_allocator]
static ALLOCATOR: pit_runtime::Allocator = pit_runtime::Allocator;

/// Reports only the place: the message would bring all of `core::fmt` into every image.
#[panic_handler]
#[allow(unused_attributes, reason = "link-time optimization heeds it, though the function is exported")]
#[inline(always)]
fn panic(info: &PanicInfo<'_>) -> ! {
    fail_at(info.location())
}

/// With this apart, the compiler sees that nothing reads a message, and drops the code that would make one.
#[inline(never)]
fn fail_at(location: Option<&Location<'_>>) -> ! {
    report("error: the runtime failed");
    if let Some(location) = location {
        for part in [" at ", location.file(), ":", itoa::Buffer::new().format(location.line())] {
            report(part);
        }
    }
    report("\nThis is a bug in pit, not in your program. Please report it, with the program if you can.\n");
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(PANIC_STATUS) }
}

/// Goes around the runtime's own output, whose lock the failing thread may hold.
fn report(text: &str) {
    // SAFETY: the call reads only within the text.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}

// The prebuilt `core` and `alloc` were compiled for unwinding and name these two, though a panic never unwinds here.

#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() -> ! {
    unreachable!()
}

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() -> ! {
    unreachable!()
}

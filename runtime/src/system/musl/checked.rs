//! The checked functions that glibc's headers turn plain ones into, so that an archive compiled with those still links.
//!
//! In each, `room` is what the compiler knew to be left in the destination.

use core::arch::naked_asm;
use core::ffi::{c_char, c_int, c_void};

use libc::FILE;

/// A `va_list`, which both processors pass by its address.
type Arguments = *mut c_void;

unsafe extern "C" {
    fn vsnprintf(to: *mut c_char, size: usize, format: *const c_char, arguments: Arguments) -> c_int;
    fn vfprintf(stream: *mut FILE, format: *const c_char, arguments: Arguments) -> c_int;
    fn vprintf(format: *const c_char, arguments: Arguments) -> c_int;
}

fn check(size: usize, room: usize) {
    if size > room {
        crate::system::fail(&[b"C code overflowed a buffer"]);
    }
}

macro_rules! checked {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            // SAFETY: the caller promises what the plain function asks.
            unsafe { $body }
        }
    )*};
}

checked! {
    __memcpy_chk(to: *mut c_void, from: *const c_void, size: usize, room: usize) -> *mut c_void {
        check(size, room);
        libc::memcpy(to, from, size)
    }
    __memmove_chk(to: *mut c_void, from: *const c_void, size: usize, room: usize) -> *mut c_void {
        check(size, room);
        libc::memmove(to, from, size)
    }
    __memset_chk(to: *mut c_void, byte: c_int, size: usize, room: usize) -> *mut c_void {
        check(size, room);
        libc::memset(to, byte, size)
    }
    __strcpy_chk(to: *mut c_char, from: *const c_char, room: usize) -> *mut c_char {
        check(libc::strlen(from) + 1, room);
        libc::strcpy(to, from)
    }
    __strncpy_chk(to: *mut c_char, from: *const c_char, size: usize, room: usize) -> *mut c_char {
        check(size, room);
        libc::strncpy(to, from, size)
    }
    __strcat_chk(to: *mut c_char, from: *const c_char, room: usize) -> *mut c_char {
        check(libc::strlen(to) + libc::strlen(from) + 1, room);
        libc::strcat(to, from)
    }
    __vsnprintf_chk(to: *mut c_char, size: usize, _level: c_int, room: usize, format: *const c_char, rest: Arguments) -> c_int {
        check(size, room);
        vsnprintf(to, size, format, rest)
    }
    __vsprintf_chk(to: *mut c_char, _level: c_int, room: usize, format: *const c_char, rest: Arguments) -> c_int {
        let length = vsnprintf(to, room.min(c_int::MAX as usize), format, rest);
        check(length.max(0) as usize + 1, room);
        length
    }
    __vfprintf_chk(stream: *mut FILE, _level: c_int, format: *const c_char, rest: Arguments) -> c_int {
        vfprintf(stream, format, rest)
    }
    __vprintf_chk(_level: c_int, format: *const c_char, rest: Arguments) -> c_int {
        vprintf(format, rest)
    }
}

/// Rust cannot define a variadic function. This one saves the registers as `va_start` would, and passes the list on
/// after its `$fixed` arguments, which on x86 puts it in `$next`.
macro_rules! variadic {
    ($name:ident, $with_list:ident, $fixed:literal, $next:literal) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            naked_asm!(
                "push rbp; mov rbp, rsp; sub rsp, 208",
                "mov [rsp + 16], rdx; mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
                "movaps [rsp + 48], xmm0; movaps [rsp + 64], xmm1; movaps [rsp + 80], xmm2; movaps [rsp + 96], xmm3",
                "movaps [rsp + 112], xmm4; movaps [rsp + 128], xmm5; movaps [rsp + 144], xmm6; movaps [rsp + 160], xmm7",
                // The offsets of the next integer and the next float, the stack's arguments, and the saved registers.
                "mov dword ptr [rsp + 176], 8 * {fixed}; mov dword ptr [rsp + 180], 48",
                "lea rax, [rbp + 16]; mov [rsp + 184], rax; mov [rsp + 192], rsp",
                concat!("lea ", $next, ", [rsp + 176]; call {with_list}; leave; ret"),
                fixed = const $fixed,
                with_list = sym $with_list,
            );
            #[cfg(target_arch = "aarch64")]
            naked_asm!(
                "stp x29, x30, [sp, #-240]!; mov x29, sp",
                "stp x2, x3, [sp, #64]; stp x4, x5, [sp, #80]; stp x6, x7, [sp, #96]",
                "stp q0, q1, [sp, #112]; stp q2, q3, [sp, #144]; stp q4, q5, [sp, #176]; stp q6, q7, [sp, #208]",
                // The stack's arguments, the ends of the saved integers and floats, and the offset of the next of each.
                "add x9, sp, #240; add x10, sp, #112; stp x9, x10, [sp, #16]; str x9, [sp, #32]",
                "mov w9, #(8 * {fixed} - 64); mov w10, #-128; stp w9, w10, [sp, #40]",
                "add x{fixed}, sp, #16; bl {with_list}; ldp x29, x30, [sp], #240; ret",
                fixed = const $fixed,
                with_list = sym $with_list,
            );
        }
    };
}

variadic!(__printf_chk, __vprintf_chk, 2, "rdx");
variadic!(__fprintf_chk, __vfprintf_chk, 3, "rcx");
variadic!(__sprintf_chk, __vsprintf_chk, 4, "r8");
variadic!(__snprintf_chk, __vsnprintf_chk, 5, "r9");

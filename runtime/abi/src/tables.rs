//! The read-only tables in which an image describes its generated code to its runtime.
//!
//! They map a return address to what the collector, the unwinder and a trace need there. Source positions live only
//! here, so editing a comment changes no machine code.

use core::ffi::{c_char, c_int};

use crate::Value;
use crate::context::Context;

/// The symbol of the [`Program`].
pub const PROGRAM_SYMBOL: &str = "pit_program";

/// Calls a function of at most two arguments, and gives its result or `Value::DISRUPTED`.
pub type Enter = unsafe extern "C" fn(context: *mut Context, function: Value, Value, Value, count: u64) -> Value;

#[repr(C)]
pub struct Program {
    pub enter: Enter,
    /// The address of the root actor's program, a static function.
    pub root: usize,
    pub variables: usize,
    /// The most stack that one level of a recursion can take.
    pub largest_frame: usize,
    pub tables: *const Tables,
    /// The long texts that code looks for in shapes by their address, in the order of their hashes.
    pub keys: *const Value,
    pub key_count: usize,
    /// A list that ends with one of no size.
    pub initial_values: *const InitialValue,
    /// A list that ends with none.
    pub constructors: *const Option<Constructor>,
}

/// A function of C that must run before the program. It takes what C's `main` would.
pub type Constructor = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

/// Bytes that `main` must copy to one of the runtime's variables, since an image has no writable data in its file.
#[repr(C)]
pub struct InitialValue {
    /// These two are distances from the start of this record.
    pub variable: i32,
    pub constant: i32,
    pub size: u32,
}

/// The head of one block of data. Each field is where a table starts, in bytes from the head.
#[repr(C)]
pub struct Tables {
    /// [`Code`] rows, by address.
    pub code: u32,
    /// [`Site`] rows, by function and then by offset.
    pub sites: u32,
    /// 32-bit words. A *map* there is a [`MapHead`], then each root's distance below the frame pointer.
    pub maps: u32,
    /// [`Frame`] rows.
    pub frames: u32,
    /// UTF-8 names, each ended by [`NAME_END`].
    pub names: u32,
}

#[repr(C)]
pub struct Code {
    /// The function's address, less the address of this field.
    pub start: i32,
    /// Where its sites end. They start where those of the row before end.
    pub sites_end: u32,
}

/// A call that can collect, panic or catch.
#[repr(C)]
pub struct Site {
    /// The return address, from the start of the function.
    pub offset: u32,
    /// The index of its map's first word.
    pub map: u32,
    /// The innermost frame that a trace shows for it, or [`NO_FRAME`].
    pub frame: u32,
}

#[repr(C)]
pub struct MapHead {
    /// How far past the return address a disruption resumes, or [`NO_LANDING`] if it goes on to the caller.
    pub landing: i32,
    /// With a landing, the distance from the frame pointer down to the stack pointer there.
    pub frame_size: u32,
    /// A run of words that are all roots, besides those listed: its distance below the frame pointer, and its length.
    pub run: [u32; 2],
    pub root_count: u32,
}

/// The largest frame of generated code. It is allocated before the stack check, so the runtime keeps more in reserve.
pub const FRAME_LIMIT: usize = 6 << 20;
/// No UTF-8 holds this byte.
pub const NAME_END: u8 = 0xFF;
/// A dot call has no names for its operands. In place of the first it has this mark and the member's name.
pub const MEMBER_MARK: char = '.';
pub const NO_LANDING: i32 = i32::MIN;
pub const NO_FRAME: u32 = u32::MAX;

/// A line of a trace. Names are offsets among the names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Frame {
    /// The function's name, which the file's path and the bare names of the two operands follow.
    pub names: u32,
    pub line: u32,
    pub column: u32,
    /// The frame that this one is inlined in, or [`NO_FRAME`].
    pub caller: u32,
}

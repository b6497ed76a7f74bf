//! The part of an actor that generated code reaches through the pinned register.

use crate::object::WORD;

/// An actor's state starts with this. The program's module variables, each a value that starts as null, lie directly
/// below it.
#[derive(Default)]
#[repr(C)]
pub struct Context {
    /// Where the next young object goes. The memory there is not cleared.
    pub top: usize,
    /// An allocation that would end above this goes to the runtime, which may collect.
    pub limit: usize,
    /// A call that finds the stack pointer below this panics. The runtime has room to work below it.
    pub stack_limit: usize,
    /// The arguments of a call that preserves every register, and then in the first word its result. Passing them in
    /// registers would tie the hot path's values to those registers.
    pub transfer: [u64; 3],
    /// In an image that is profiled, the frame that is calling C, or 0. C need not keep the chain of frames.
    pub frame_above_c: usize,
    pub foreseen: ForeseenStores,
}

/// Elements of one array that the collector will scan in any case, since the barrier expects stores to them in order. A
/// store to the `next` need not be reported, if that is before the `end`; it only adds one to `next`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ForeseenStores {
    /// The array's address, or 0.
    pub array: usize,
    pub next: usize,
    pub end: usize,
}

/// The offset from the context to a module variable.
pub const fn variable_offset(index: u32) -> isize {
    -((index as isize + 1) * WORD as isize)
}

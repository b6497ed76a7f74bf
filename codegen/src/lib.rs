//! Turns an optimized function into relocatable machine code: through Cranelift for a release build, and in one pass
//! of its own for the quick build.
//!
//! Generated code keeps the actor in the pinned register and calls itself by Cranelift's `tail` convention.

mod baseline;
mod code;
mod cranelift;
mod kinds;
mod liveness;
mod uses;

use std::fmt;

use pit_abi::c::Signature;
use pit_abi::tables::FRAME_LIMIT;
use pit_image::{Arch, Target};
use pit_optimize::ir::{Function, SymbolRef};

pub use code::{Code, Reference, Relocation, Site, Stub};
use cranelift::Cranelift;

/// The most instructions in a function. A line of source makes about five.
const SIZE_LIMIT: usize = 3_000_000;

/// A function that calls nothing skips the stack check, unless its frame could outgrow the room below the limit.
const UNCHECKED_SIZE_LIMIT: usize = 2000;

/// The limit that a function is beyond.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TooLarge {
    Instructions,
    Frame,
    Reach,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instructions => write!(formatter, "it comes to more than {SIZE_LIMIT} instructions"),
            Self::Frame => write!(formatter, "its stack frame is larger than {} MiB", FRAME_LIMIT >> 20),
            Self::Reach => formatter.write_str("its code is longer than the processor's branches reach"),
        }
    }
}

/// The settings for one target. Threads share it.
pub struct Backend {
    cranelift: Cranelift,
    arch: Arch,
    optimize: bool,
    /// Whether to fill in [`Code::instructions`]. The machine code is the same either way.
    pub tracks_instructions: bool,
    /// Whether a quick build keeps in each frame what a debugger needs to show variables.
    pub is_debugged: bool,
    /// Whether every C function is in a shared library. A release build then calls through their slots, not their stubs.
    pub is_c_shared: bool,
}

impl Backend {
    /// Without `optimize`, it takes only functions that were lowered without it.
    pub fn new(target: Target, optimize: bool, verify: bool) -> Self {
        Self {
            cranelift: Cranelift::new(target, verify),
            arch: target.arch,
            optimize,
            tracks_instructions: false,
            is_debugged: false,
            is_c_shared: false,
        }
    }

    pub fn compile(&self, function: &Function) -> Result<Code<'static>, TooLarge> {
        if function.insts.len() > SIZE_LIMIT {
            Err(TooLarge::Instructions)
        } else if self.optimize {
            self.cranelift.compile(function, self)
        } else {
            baseline::compile(self, function)
        }
    }

    /// The offset from the frame pointer of the actor's address, if the frame has it. The watched variables follow it.
    pub fn actor_in_frame(&self, function: &Function) -> Option<i32> {
        (self.is_debugged && !self.optimize).then(|| baseline::actor_in_frame(function))
    }

    /// The code that a call of C with these types passes through, each piece with what to call it. The first leads to
    /// the function and any other to the one before, by the only symbol that it has.
    pub fn approach_to_c(&self, signature: Signature, is_profiled: bool) -> Vec<(&'static str, Code<'static>)> {
        let next = Reference::Symbol(SymbolRef::from_u32(0));
        let counts_vectors = self.arch == Arch::X86_64 && signature.fixed().is_some();
        let pieces = [
            counts_vectors.then(|| ("variadic", baseline::variadic_entry(next))),
            is_profiled.then(|| ("marker", self.cranelift.marker_for_c(next, signature))),
            (!self.optimize).then(|| ("bridge", self.cranelift.bridge_to_c(next, signature))),
        ];
        pieces.into_iter().flatten().collect()
    }

    pub fn stub(&self, stub: Stub) -> Code<'static> {
        self.cranelift.stub(stub)
    }
}

fn needs_stack_check(function: &Function) -> bool {
    function.insts.len() > UNCHECKED_SIZE_LIMIT || function.insts.values().any(|inst| inst.op.is_call())
}

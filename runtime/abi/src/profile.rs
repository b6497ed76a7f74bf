//! The samples that an image linked for profiling writes.
//!
//! The file is a run of samples in the machine's byte order, each a [`Sample`] and then its words. Those of a stack go
//! from the innermost frame out, and each is an address within the instruction that the frame is at. All addresses are
//! relative to the [`Program`](crate::tables::Program), and wrap.

use core::ffi::CStr;

/// The environment variable that names the file, which must exist.
pub const FILE_VARIABLE: &CStr = c"PIT_PROFILE";
/// The environment variable that names the counters of `pit test --coverage` or of [training](crate::training): a file of
/// words, which is changed in place.
pub const COUNTERS_VARIABLE: &CStr = c"PIT_COUNTERS";
/// If this one is set, every allocation is a sample.
pub const EVERY_ALLOCATION_VARIABLE: &CStr = c"PIT_PROFILE_EVERY_ALLOCATION";
/// The runtime's function that stands in for `Program::enter`.
pub const SAMPLED_ENTER_SYMBOL: &str = "pit_sampled_enter";
/// What that function knows the real one as.
pub const ENTER_SYMBOL: &str = "pit_enter";
/// The outer frames of a deeper stack are left out.
pub const FRAME_LIMIT: usize = 250;

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub kind: u64,
    /// How many words follow.
    pub words: u64,
    /// The creation number of the actor whose turn it is.
    pub actor: u64,
    /// The address of that actor's program, a static function; or 0 outside any turn.
    pub program: u64,
    /// For an allocation, the bytes that it stands for. Otherwise the process's nanoseconds of processor time so far.
    pub amount: u64,
    /// For an allocation, a number that no other of its actor's has. For a tick, the address that the innermost function
    /// would return to if it had no frame, as at its first instruction.
    pub detail: u64,
}

impl Sample {
    /// A stack at which a thread was running.
    pub const TICK: u64 = 0;
    /// A stack that allocated.
    pub const ALLOCATION: u64 = 1;
    /// The numbers of all the actor's sampled allocations that are live, after a full collection or when it has stopped.
    pub const CENSUS: u64 = 2;

    pub const WORDS: usize = 6;

    pub fn to_words(self) -> [u64; Self::WORDS] {
        [self.kind, self.words, self.actor, self.program, self.amount, self.detail]
    }

    pub fn from_words([kind, words, actor, program, amount, detail]: [u64; Self::WORDS]) -> Self {
        Self { kind, words, actor, program, amount, detail }
    }
}

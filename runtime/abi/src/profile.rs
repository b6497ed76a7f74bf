//! The samples that an image linked for profiling writes.
//!
//! The file is a run of samples in the machine's byte order. Each is a [`Sample`], then one word for each frame, from
//! the innermost out: an address within the instruction that the frame is at. All addresses are relative to the
//! [`Program`](crate::tables::Program), and wrap.

use core::ffi::CStr;

/// The environment variable that names the file, which must exist.
pub const FILE_VARIABLE: &CStr = c"PIT_PROFILE";
/// The environment variable that names the counters of `pit test --coverage`: a file of words, which is changed in place.
pub const COUNTERS_VARIABLE: &CStr = c"PIT_COUNTERS";
/// The runtime's function that stands in for `Program::enter`.
pub const SAMPLED_ENTER_SYMBOL: &str = "pit_sampled_enter";
/// What that function knows the real one as.
pub const ENTER_SYMBOL: &str = "pit_enter";
/// The outer frames of a deeper stack are left out.
pub const FRAME_LIMIT: usize = 250;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Sample {
    pub frames: u64,
    /// The bytes of allocation that it stands for, or 0 if it is a sample of time.
    pub bytes: u64,
    /// For a sample of time, the processor time that the process has used so far.
    pub nanoseconds: u64,
    /// The creation number of the actor whose turn it is.
    pub actor: u64,
    /// The address of that actor's program, a static function; or 0 outside any turn.
    pub program: u64,
}

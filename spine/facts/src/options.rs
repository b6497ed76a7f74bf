//! How much the analysis may use.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Options {
    /// Follow values between functions and through the heap. Without it, no unit's facts depend on another unit.
    pub whole_program: bool,
    /// Give small callees a context for each call, to be inlined there.
    pub inline: bool,
    /// Give a function a context for each kind of arguments that it gets.
    pub clone: bool,
    /// Hold numbers and logicals in narrow or raw form in arrays, records, closures and cells; let closures share an
    /// environment; and put methods in shapes.
    pub unbox: bool,
    /// Store even the module variables that are constant, and the exports that are unused.
    pub keep_variables: bool,
}

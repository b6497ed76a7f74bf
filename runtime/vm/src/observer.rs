//! Lets a caller see a run's values, so that what is inferred of a program can be held against what it does.

use pit_abi::Value;
use pit_unit_format::Module;

/// Is asked about each moment of a function once, when that is decoded.
pub type Observer = Box<dyn Fn(Moment) -> Option<Probe> + Send + Sync>;

/// Is shown each value, and if that is a function, its module and its index there.
pub type Probe = Box<dyn Fn(Value, Option<(&'static Module<'static>, u32)>) + Send + Sync>;

#[derive(Clone, Copy)]
pub struct Moment {
    pub module: &'static Module<'static>,
    pub function: u32,
    pub pc: u32,
    pub sight: Sight,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    /// The function has been called. The value is its closure.
    Entry,
    /// The first operand of the operation, which is about to run.
    Operand,
    /// What it gave. A comparison that only a branch reads gives nothing.
    Result,
}

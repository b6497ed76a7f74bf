//! Writes random Pit programs, compares the ways of running them, and shrinks those on which the ways disagree.
//!
//! The crate drives a `pit` executable and shares no code with it.

mod campaign;
mod compare;
mod engine;
mod falsify;
mod generate;
mod process;
mod reduce;
mod rules;
mod tree;
mod types;

pub use campaign::{Campaign, Finding, Summary, quick_run, reduce_seed};
pub use compare::Difference;
pub use engine::{Mode, Tools};
pub use falsify::falsify;
pub use generate::generate;
pub use reduce::reduce;
pub use tree::Program;

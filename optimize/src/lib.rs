//! Rewrites one function at a time in a short-lived SSA form.
//!
//! [`prepare`] lowers a context, with all that is inlined in it, and does what needs no other function. Once every
//! reachable function is prepared, [`Summaries`] finds what each call can do, and [`finish`] uses that.
//!
//! Start at [`ir`], which states what every instruction means. The passes rest on that alone, the verifier holds them to
//! it, and the interpreter compares a function before and after each.

pub mod cfg;
mod instrument;
mod interpret;
pub mod ir;
mod knowledge;
mod lower;
mod options;
mod passes;
mod pipeline;
mod renumber;
mod summary;
mod variables;
mod verify;

pub use options::{Options, Pass};
pub use pipeline::{finish, prepare};
pub use summary::{Footprint, Summaries, Summary};

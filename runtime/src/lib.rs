//! The heap, intrinsics, core modules and actors.
//!
//! The interpreter and every image run on this same code. It has one rule that the type system does not check: a
//! [`Value`] that refers to a heap, and any view made from it, may be used only with its own actor, and only until that
//! actor next collects. Allocation never collects, so a native needs no handles; its engine collects after it returns.

#![no_std]

extern crate alloc;

mod actor;
mod actors;
mod array;
mod blob;
mod c;
#[cfg(feature = "compiled")]
mod compiled;
mod display;
mod engine;
mod epilogue;
mod fault;
mod function;
mod gzip;
mod heap;
pub mod json;
mod library;
pub mod natives;
pub mod output;
mod record;
mod regex;
pub mod shapes;
mod stone;
pub mod system;
mod table;
pub mod text;
mod toml;
mod trace;
mod tuple;
mod unheard;
mod world;

pub use pit_abi::Value;

pub use self::actor::{Actor, OwnedActor};
pub use self::array::Array;
pub use self::blob::Blob;
pub use self::c::argument_bits;
pub use self::display::{display, template};
pub use self::engine::{Disrupted, Engine, RootVisitor, elapsed_nanoseconds, run};
pub use self::fault::{Fault, Operator, Unfit};
pub use self::function::{Cell, Function};
pub use self::record::{Field, Record};
pub use self::regex::Regex;
pub use self::stone::{is_stone, stone};
pub use self::system::{Allocator, granted, out_of_memory};
pub use self::trace::{Frame, TRACE_LIMIT};

/// What a native gives.
pub type Outcome = Result<Value, Fault>;

/// The greatest length of an array or a text. Growing past it is running out of memory.
pub const LONGEST: usize = pit_abi::natives::rows::LONGEST as usize;
/// How deeply JSON and messages may nest.
pub const NESTING_LIMIT: usize = 1000;

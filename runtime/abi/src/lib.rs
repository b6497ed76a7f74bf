//! What the compiler and the runtime must agree on: the value encoding, object layouts, number rules and natives.

#![no_std]

extern crate alloc;

pub mod c;
pub mod context;
pub mod helpers;
mod kinds;
pub mod natives;
pub mod number;
pub mod object;
pub mod profile;
pub mod regex;
pub mod shape;
pub mod tables;
pub mod text;
pub mod training;
pub mod value;

pub use kinds::Kinds;
pub use natives::Native;
pub use value::Value;

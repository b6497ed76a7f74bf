//! What an executable holds, and what a linked program is made of.

mod disassembly;
pub mod image;
pub mod program;
mod signature;

//! The IR's text form, so that a dump, a test and a bug report are the same thing.
//!
//! ```text
//! function -> word
//! block0(v0: reference is array, v1: word is number in 0..9):
//!     v2: proof = reached
//!     v3: view = view v0 @view1 given v2
//!     v4: word is number|null in 0..255 total = element.byte.gives_null v3, v1 @element1 given v2
//!     v5: flag = is.number.number|null v4    ; a comment
//!     v6: proof = guard.subtract v5, v4, 1 at 0
//!     return v4
//! ```
//!
//! A result has a type and then its claims. An operation has its immediates after dots, and then its arguments, its
//! regions, its proof and its frame. What symbols and frames stand for is the linker's business, and is left out.

mod parse;
mod print;
mod syntax;

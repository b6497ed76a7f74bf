//! What training runs have counted, and the hints that a link takes from it.
//!
//! ```text
//! training image -> Counters -> Profile -> file -> Profile -> Guide -> guided image
//! ```
//!
//! A [`Profile`] names functions so that it outlives a link, and most edits. A [`Guide`] is the part of it that fits one
//! program. Nothing in either is taken for the truth: each hint only chooses among ways of compiling that are all right.

mod counters;
mod file;
mod guide;
mod names;

pub use counters::{Counters, Made, Probe};
pub use file::{Damage, Maker, Profile, Shape};
pub use guide::{Guide, Hints, Numbers, ShapeHint};

//! The runtime as the static library that every image is linked with.
//!
//! This adds what `std` would otherwise supply. `linker/build.rs` builds it, with the `runtime` profile.

#![no_std]

#[cfg(feature = "archive")]
mod c_start_files;
#[cfg(feature = "archive")]
mod language_items;

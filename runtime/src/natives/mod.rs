//! The functions in the table of [`pit_abi::natives`]. None of them collects or calls Pit code.

pub mod access;
pub mod actors;
pub mod containers;
pub mod operators;
pub mod printing;

//! The functions in the table of [`pit_abi::natives`]. None of them collects or calls Pit code.

pub mod access;
pub mod actors;
pub mod blobs;
pub mod bytes;
pub mod c;
pub mod characters;
pub mod containers;
pub mod coverage;
pub mod csv;
pub mod files;
pub mod fit;
pub mod http;
pub mod json;
pub mod math;
pub mod moments;
pub mod numbers;
pub mod open_files;
pub mod operators;
pub mod patterns;
pub mod printing;
pub mod processes;
pub mod sockets;
pub mod streams;
pub mod texts;
pub mod toml;

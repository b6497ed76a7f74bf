//! A running program and its surroundings: streams, signals, files and limits, on every back end.

mod files;
#[cfg(target_os = "linux")]
mod limits;
mod program;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/project.rs"]
mod project;
mod signals;
mod streams;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/mod.rs"]
mod support;
mod world;

//! The `pit` command, driven as a user would.

mod commands;
mod embedding;
mod linking;
mod ninja;
mod outputs;
mod packages;
mod prebuilt;
mod programs;
#[path = "../support/project.rs"]
mod project;
mod running;
#[path = "../support/mod.rs"]
mod support;
mod testing;
mod watching;

use crate::project::{Project, json};

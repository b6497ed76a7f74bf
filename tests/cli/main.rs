//! The `pit` command, driven as a user would.

mod commands;
mod coverage;
mod embedding;
mod formatting;
mod linking;
mod logging;
#[cfg(target_os = "linux")]
mod names;
mod ninja;
mod outputs;
mod packages;
mod prebuilt;
mod profiles;
mod programs;
#[path = "../support/project.rs"]
mod project;
mod released;
mod running;
mod signals;
#[path = "../support/mod.rs"]
mod support;
mod testing;
mod watching;

use crate::project::{Project, json};

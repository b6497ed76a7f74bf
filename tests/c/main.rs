//! Programs that call C, on every back end.

mod calls;
mod examples;
mod manifests;
#[path = "../support/project.rs"]
mod project;
#[path = "../support/mod.rs"]
mod support;

const MODES: [&str; 3] = ["--vm", "", "--release"];

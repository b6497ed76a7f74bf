//! What `pit` promises under strain: huge programs, interruptions, damaged caches, and edits in any order.

mod cache;
mod determinism;
mod exhaustion;
mod growth;
mod interruptions;
#[path = "../support/project.rs"]
mod project;
mod saved_files;
mod scaling;
mod shapes;
mod sizes;
#[path = "../support/mod.rs"]
mod support;
mod switches;
mod workspace;

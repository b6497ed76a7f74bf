//! `pit size`, `why`, `explain`, `profile`, `inspect` of executables and programs, and the whole-program warnings.

mod advice;
mod debugging;
mod explaining;
mod inspecting;
#[path = "../support/markdown.rs"]
mod markdown;
mod page;
mod profiling;
#[path = "../support/project.rs"]
mod project;
mod sizes;
#[path = "../support/mod.rs"]
mod support;
mod truth;
mod walk_through;
mod warnings;

use pit_harness::{Skipped, unless_skipped};
use pit_image::Target;
use serde_json::Value;

use crate::project::{Project, json};

impl Project {
    /// The versioned document that a command prints with `--json`.
    #[track_caller]
    fn report(&self, line: &str) -> Value {
        let report = json(&self.pit(&format!("{line} --json")).quiet_success());
        assert_eq!(report["version"], 1);
        report
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}

/// The one member of a list that has this under the key.
#[track_caller]
fn only<'list>(members: &'list Value, key: &str, wanted: impl Into<Value>) -> &'list Value {
    let wanted = wanted.into();
    let found: Vec<&Value> = list(members).iter().filter(|member| member[key] == wanted).collect();
    assert_eq!(found.len(), 1, "{key} is {wanted} in {members:#}");
    found[0]
}

fn targets() -> impl Iterator<Item = Target> {
    Target::ALL.into_iter().filter(|&target| {
        let missing = |_| Skipped::Missing(format!("the runtime for {target}"));
        unless_skipped(pit_linker::archives::runtime(target).map_err(missing)).is_some()
    })
}

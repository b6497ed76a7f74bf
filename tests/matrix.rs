//! Each kernel of `benches/matrix`, in each style, does the same with `--release` as in the VM, and its facts are true.

#[path = "support/project.rs"]
#[expect(dead_code, reason = "other tests use the rest")]
mod project;
mod support;

use std::process::Command;

use pit_harness::{Skipped, unless_skipped};
use project::Project;
use rayon::prelude::*;

#[test]
fn every_cell_agrees_with_the_vm() {
    let (project, mut python) = (Project::new(&[]), Command::new("python3"));
    python.arg(support::repository().join("benches/matrix/generate.py")).arg(project.path(""));
    let Some(listed) = unless_skipped(python.output().map_err(|_| Skipped::Missing("python3".into()))) else { return };
    let cells = String::from_utf8(listed.stdout).unwrap();
    assert!(listed.status.success() && !cells.is_empty(), "{}", String::from_utf8_lossy(&listed.stderr));
    cells.par_lines().for_each(|cell| {
        let run = |flags| project.pit(&format!("run --quiet {flags} {cell} 2")).quiet_success();
        assert_eq!(run("--release --check-facts"), run("--vm"), "{cell}");
    });
}

//! Everyday loops take time in proportion to their work.

use crate::support::finish;
use crate::workspace::Workspace;

#[test]
fn nothing_is_quadratic_by_accident() {
    let workspace = Workspace::new(&[("main.ce", include_str!("growth.ce"))]);
    workspace.link("--release");
    assert_eq!(finish(&mut workspace.image()).quiet_success(), "");
}

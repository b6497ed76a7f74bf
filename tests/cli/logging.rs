//! `--log`.

use crate::Project;

const MAIN: &str = "def other = use('other')\nlog.debug(print('a'), 1)\nlog.noise(2)\nother()";

#[test]
fn a_channel_is_on_only_in_the_build_that_asks() {
    let project = Project::new(&[("main.ce", MAIN), ("other.cm", "return () => log.trace(3)")]);
    for back_end in ["--vm", "", "--release"] {
        let outcome = project.pit(&format!("run {back_end} --log debug,trace"));
        assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(0), "a\n", "debug: null 1\ntrace: 3\n"));
        assert_eq!(project.pit(&format!("run {back_end}")).quiet_success(), "");
    }
    project.pit("run --log a.b").refuses(2, &["must be a name"]);
}

#[test]
fn a_unit_has_the_channels_that_it_was_compiled_with() {
    let list = r#"{"version": 1, "root": "main.pitu", "units": [{"file": "main.pitu", "path": "main.ce"}]}"#;
    let project = Project::new(&[("main.ce", "log.debug(1)"), ("app.pitl", list)]);
    project.pit("compile main.ce --log debug").quiet_success();
    project.pit("run --vm app.pitl").refuses(0, &["debug: 1"]);
    project.pit("run --vm --log other app.pitl").refuses(1, &["`pit compile`", "[prebuilt]"]);
}

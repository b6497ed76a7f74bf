//! `pit link --debug-info`.

use std::process::Command;

use pit_harness::{find, unless_skipped};
use pit_image::{Os, Target};

use crate::project::Project;
use crate::support::{finish, isolate};
use crate::targets;

fn project() -> Project {
    Project::new(&[
        (
            "main.ce",
            "def shapes = use(\"shapes\")\nvar side = 1\nwhile (side < 9) side = shapes.grow(side + length(args))\n",
        ),
        ("shapes.cm", "function grow(side) {\n  print(side)\n  return side * 2\n}\nreturn {grow}\n"),
    ])
}

#[test]
fn gdb_stops_at_a_line_and_shows_the_calls_that_led_there() {
    let Some(gdb) = (Target::host().os == Os::Linux).then(|| unless_skipped(find("gdb"))).flatten() else { return };
    let project = project();
    for build in ["", "--release"] {
        project.pit(&format!("link -q -g {build} main.ce -o app")).quiet_success();
        let mut command = Command::new(&gdb);
        isolate(&mut command, &project.path(""));
        let outcome =
            finish(command.args(["-nx", "-batch", "-ex", "break shapes.cm:2", "-ex", "run", "-ex", "bt", "app"]));
        let frame = |number| outcome.stdout.lines().find(|line| line.starts_with(number)).unwrap_or_default();
        assert!(frame("#0").contains("grow") && frame("#0").ends_with("shapes.cm:2"), "{outcome:?}");
        assert!(frame("#1").contains("<top>") && frame("#1").ends_with("main.ce:3"), "{outcome:?}");
    }
}

#[test]
fn it_changes_nothing_that_is_loaded() {
    let project = project();
    for target in targets().filter(|target| target.os == Os::Linux) {
        let [plain, described] = ["", "-g"].map(|flag| {
            project.pit(&format!("link -q --release {flag} --target {target} main.ce -o app")).quiet_success();
            pit_harness::check(target, &project.path("app"));
            project.read("app")
        });
        // Only the file's header, and the names and headers of the sections at its end, may differ.
        let body = 64..plain.len() - 2048;
        assert!(plain[body.clone()] == described[body] && described.len() > plain.len(), "{target}");
    }
    project.pit("link -g --target aarch64-apple-darwin main.ce -o app").refuses(1, &["only for Linux"]);
}

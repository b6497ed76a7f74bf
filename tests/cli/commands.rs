//! The command line itself, and the commands that run nothing.

use std::os::unix::fs::PermissionsExt;

use pit_image::Target;

use crate::support::finish;
use crate::{Project, json};

const SHAPES: &str = "def math = use(\"math\")\nreturn {\n  area: r => math.pi * r * r\n}\n";
const WRONG: &str = "def limit = 1\nlimit = 2\n";

#[test]
fn a_wrong_command_line_has_status_2() {
    let project = Project::new(&[]);
    let lines = ["", "frobnicate", "run --fast", "run --vm --release", "compile", "check -j 0", "test --timeout 0"];
    lines.iter().for_each(|line| project.pit(line).refuses(2, &["--help"]));
}

#[test]
fn help_has_examples_and_version_has_targets() {
    let project = Project::new(&[]);
    let commands = "link run check test fmt lsp compile inspect ninja new add remove update tree completions";
    for command in commands.split(' ').chain([""]) {
        assert!(project.pit(&format!("{command} --help")).quiet_success().contains("\nExample"), "{command}");
    }
    let version = project.pit("--version").quiet_success();
    assert!(version.starts_with(concat!("pit ", env!("CARGO_PKG_VERSION"))), "{version}");
    assert!(version.contains(Target::host().triple()), "{version}");
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Project::new(&[]).pit(&format!("completions {shell}")).quiet_success().contains("message-format"));
    }
}

#[test]
fn bad_source_is_located() {
    let project = Project::new(&[("main.ce", WRONG)]);
    for line in ["check", "run --vm", "compile main.ce -o main.pitu", "inspect main.ce"] {
        project.pit(line).refuses(1, &["main.ce:2:1: error:", "[assign-const]", "limit = 2"]);
    }
}

#[test]
fn a_missing_file_is_named() {
    let project = Project::new(&[]);
    for command in ["check", "run --vm", "test --vm", "compile", "inspect"] {
        project.pit(&format!("{command} absent.ce")).refuses(1, &["error", "absent.ce"]);
    }
    project.pit("run --vm").refuses(1, &["no main.ce"]);
}

#[test]
fn only_check_warns_and_quiet_stops_it() {
    let project = Project::new(&[("main.ce", "var spare = 1\n")]);
    project.pit("check").refuses(0, &["main.ce:1:5: warning:", "spare"]);
    assert_eq!(project.pit("check -q").quiet_success(), "");
    assert_eq!(project.pit("run --vm").quiet_success(), "");
    project.pit("-v run --vm").refuses(0, &["Interpreting"]);
}

#[test]
fn messages_can_be_json() {
    let project = Project::new(&[("main.ce", WRONG)]);
    let diagnostic = json(&project.pit("check -q --message-format json").stderr);
    assert_eq!((&diagnostic["code"], &diagnostic["span"]["line"]), (&"assign-const".into(), &2.into()));
    assert_eq!(json(&project.pit("--message-format json inspect absent.pitu").stderr)["severity"], "error");
}

#[test]
fn colour_is_for_terminals_or_on_request() {
    let project = Project::new(&[("main.ce", WRONG)]);
    for command in ["check", "inspect absent.pitu"] {
        let colours = ["", "--color never", "--color always"].map(|flag| project.pit(&format!("{command} {flag}")));
        assert_eq!(colours.map(|outcome| outcome.stderr.contains('\x1B')), [false, false, true]);
    }
}

#[test]
fn a_unit_shows_beside_its_source_only_while_they_match() {
    let project = Project::new(&[("shapes.cm", SHAPES)]);
    project.pit("compile shapes.cm").quiet_success();
    assert_eq!(project.path("shapes.pitu").metadata().unwrap().permissions().mode() & 0o111, 0);
    let listing = project.pit("inspect shapes.pitu").quiet_success();
    for part in ["hash ", "sections:", "use \"math\"", "function f1 area", "// 3: area: r =>", "multiply"] {
        assert!(listing.contains(part), "no {part:?} in:\n{listing}");
    }
    assert_eq!(project.pit("inspect shapes.cm").quiet_success(), listing);

    project.write("shapes.cm", format!("\n{SHAPES}"));
    let bare: String = listing.split_inclusive('\n').filter(|line| !line.starts_with("    //")).collect();
    assert_eq!(project.pit("inspect shapes.pitu").quiet_success(), bare);
}

#[test]
fn a_unit_shows_as_json() {
    let project = Project::new(&[("shapes.cm", SHAPES)]);
    project.pit("compile shapes.cm -o out.pitu").quiet_success();
    let unit = json(&project.pit("inspect out.pitu --json").quiet_success());
    assert_eq!((&unit["version"], &unit["file_bytes"]), (&1.into(), &project.read("out.pitu").len().into()));
    assert_eq!((&unit["imports"][0]["path"], &unit["functions"][1]["name"]), (&"math".into(), &"area".into()));
    assert_eq!(unit["functions"][1]["blocks"][0]["operations"][0]["opcode"], "parameter");
}

#[test]
fn a_damaged_unit_is_refused() {
    let project = Project::new(&[("shapes.cm", SHAPES)]);
    project.pit("compile shapes.cm").quiet_success();
    let unit = project.read("shapes.pitu");
    let mut flipped = unit.clone();
    flipped[unit.len() / 2] ^= 1;
    for (bytes, reason) in [(&flipped[..], "damaged"), (&unit[..unit.len() - 8], "damaged"), (b"", "not a")] {
        project.write("bad.pitu", bytes);
        project.pit("inspect bad.pitu").refuses(1, &["bad.pitu", reason]);
    }
}

#[test]
fn a_failed_compile_spoils_nothing() {
    let project = Project::new(&[("shapes.cm", SHAPES), ("wrong.cm", WRONG), ("out.pitu", "earlier")]);
    project.pit("compile wrong.cm -o out.pitu").refuses(1, &["[assign-const]"]);
    project.pit("compile shapes.cm -o absent/out.pitu").refuses(1, &["cannot write absent/out.pitu"]);
    project.pit("compile shapes.cm -o shapes.cm").refuses(1, &["cannot write shapes.cm"]);
    project.pit("compile out.pitu").refuses(1, &[".cm or .ce"]);
    assert_eq!((project.read("out.pitu"), project.read("shapes.cm")), (b"earlier".into(), SHAPES.into()));
}

#[test]
fn clean_empties_the_cache_and_nothing_else() {
    let project = Project::new(&[("shop/cache/units/entry", "cached"), ("shop/packages/kept", "fetched")]);
    for _ in 0..2 {
        finish(project.command("clean").env("PIT_SHOP", project.path("shop"))).refuses(0, &["Removed"]);
    }
    assert!(!project.path("shop/cache/units/entry").exists() && project.path("shop/packages/kept").exists());
}

#[test]
fn a_limit_on_the_cache_that_is_no_number_is_refused() {
    finish(Project::new(&[]).command("clean").env("PIT_CACHE_MIB", "2G")).refuses(1, &["PIT_CACHE_MIB", "2G"]);
}

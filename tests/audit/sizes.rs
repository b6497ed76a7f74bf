//! `pit size`, budgets and `pit why`.

use serde_json::Value;

use crate::project::{Project, json};
use crate::support::finish;
use crate::{list, number, only, targets};

fn project() -> Project {
    Project::new(&[
        ("cell.toml", "package = \"app\"\n[dependencies]\nwords = \"./words\"\n"),
        ("main.ce", "def scan = use(\"words/scan\")\nprint(scan.count(args[0], 3), scan.count(args, 2))\n"),
        ("words/cell.toml", "package = \"words\"\n"),
        (
            "words/scan.cm",
            "function digits(value, depth) {
  if (depth > 0) return digits(value, depth - 1) + 1
  return search(`${value} is long enough to be data`, /[0-9]+/) | 0
}
function twice(value) { return value + value }
function count(value, depth) { return depth > 9 ? count(value, depth - 1) : twice(digits(value, depth)) }
function idle() { return 1 }
return {count, idle}
",
        ),
    ])
}

fn bytes_of(report: &Value, is_counted: impl Fn(&Value) -> bool) -> u64 {
    list(&report["rows"]).iter().filter(|row| is_counted(row)).map(|row| number(&row["bytes"])).sum()
}

#[test]
fn the_rows_add_up_to_the_file_that_link_writes() {
    let project = project();
    for target in targets() {
        for build in ["", "--release"] {
            let report = project.report(&format!("size {build} --target {target}"));
            project.pit(&format!("link -q {build} --target {target}")).quiet_success();
            let file_bytes = project.read("app").len() as u64;
            assert_eq!(
                [number(&report["file_bytes"]), bytes_of(&report, |_| true)],
                [file_bytes; 2],
                "{target} {build}"
            );
            let retains_itself =
                |row: &Value| (number(&row["bytes"])..file_bytes).contains(&number(&row["retained_bytes"]));
            assert!(list(&report["rows"]).iter().all(retains_itself));
        }
    }
}

#[test]
fn each_byte_has_its_owner() {
    let report = project().report("size --release --by module,function --top 1000");
    let of_digits = |kind: &str| bytes_of(&report, |row| row["function"] == "digits" && row["kind"] == kind);
    assert!(of_digits("clone") > 0 && of_digits("data") > 0);
    let clones: Vec<&Value> = list(&report["rows"]).iter().filter(|row| row["function"] == "digits").collect();
    assert!(clones.iter().all(|row| row["package"] == "words" && row["module"] == "words/scan.cm" && row["line"] == 1));
    assert_eq!(bytes_of(&report, |row| row["function"] == "idle" && row["kind"] != "data"), 0);

    // Only that function has a regex, so it retains all of the engine; but no one clone of it need.
    let engine = bytes_of(&report, |row| row["module"] == "regex" && row["kind"] == "runtime_code");
    let digits = only(&report["tables"][1]["entries"], "name", "digits words/scan.cm:1");
    assert!(
        engine > 10_000 && number(&digits["retained_bytes"]) > engine && number(&digits["bytes"]) < 10_000,
        "{digits}"
    );
}

#[test]
fn a_comparison_shows_what_went() {
    let project = project();
    let before = project.report("size --release");
    project.write("before.json", before.to_string());
    assert!(project.pit("size --release --baseline before.json").quiet_success().contains("\n+0 bytes since"));
    assert!(project.pit("size --baseline before.json").quiet_success().contains(", which is a release build for "));
    project.write("main.ce", "print(1)\n");
    let after = project.report("size --release --baseline before.json");
    let comparison = &after["comparison"];
    assert_eq!(
        [&comparison["bytes_before"], &comparison["bytes_after"]],
        [&before["file_bytes"], &after["file_bytes"]]
    );
    assert_eq!(only(&comparison["modules"], "name", "(runtime) regex")["bytes_after"], 0);

    project.write("old.json", r#"{"version": 0, "rows": []}"#);
    project.pit("size --baseline old.json").refuses(1, &["old.json", "version 0"]);
    project.pit("size --baseline main.ce").refuses(1, &["main.ce", "pit size --json"]);
}

#[test]
fn a_budget_fails_the_build_at_one_byte_over() {
    let project = project();
    let bytes = number(&project.report("size --release")["file_bytes"]);
    project.pit(&format!("link -q --release --budget {}", bytes - 1)).refuses(1, &["`total`", " 1 over its budget"]);
    assert!(!project.path("app").exists());
    project.pit(&format!("link -q --release --budget {bytes} --budget words=1MiB --budget actors=0")).quiet_success();
    // The image is now in the cache, which must not get it past a budget.
    project.pit("link -q --release --budget regex=0").refuses(1, &["`regex` takes"]);
    let outcome = project.pit("size --release --budget scan:digits=1");
    assert!(outcome.status == Some(1) && outcome.stdout.contains("over its budget of 1\n"), "{outcome:?}");
    project.pit("size --budget wrods=1kB").refuses(1, &["did you mean `words`"]);
    project.pit("size --budget lots").refuses(2, &["`lots` is not a size"]);
}

#[test]
fn the_manifests_budgets_hold_for_release_builds_unless_a_flag_overrides_them() {
    let project = project();
    let manifest = String::from_utf8(project.read("cell.toml")).unwrap();
    project.write("cell.toml", format!("{manifest}[budget]\ntotal = \"1.5 KiB\"\nwords = 1000000\n"));
    project.pit("link -q --release").refuses(1, &["over its budget of 1,536"]);
    project.pit("link -q").quiet_success();
    project.pit("link -q --release --budget 10MB").quiet_success();
    project.write("cell.toml", format!("{manifest}[budget]\ntotal = -1\n"));
    project.pit("check").refuses(1, &["cell.toml:5:9", "[manifest]", "not a size"]);
}

#[test]
fn why_gives_the_chain_from_the_top_level() {
    let project = project();
    for build in ["", "--release"] {
        let report = project.report(&format!("why regex {build}"));
        let chain = list(&report["chain"]);
        assert_eq!([&chain[0]["module"], &chain[chain.len() - 1]["module"]], ["main.ce", "regex"]);
        assert!(chain.iter().any(|step| step["function"] == "digits"), "{report:#}");
        assert!(
            list(&report["referrers"]).iter().any(|it| it["at"]["file"] == "words/scan.cm" && it["at"]["line"] == 3)
        );
    }
    let inlined = project.pit("why twice --release").quiet_success();
    assert!(inlined.contains("inlines twice (words/scan.cm) at words/scan.cm:6:"), "{inlined}");
    assert!(project.pit("why words").quiet_success().contains("at main.ce:1:12"));
    assert!(project.pit("why actors --release").quiet_success().contains("is not in the image"));
    assert!(project.pit("why runtime:main --release").quiet_success().contains("The runtime itself needs it"));
    let called = project.report("why scan:digits --release");
    assert_eq!(list(&called["chain"]).last().unwrap()["at"]["line"], 6, "{called:#}");
    project.pit("why digit").refuses(1, &["did you mean `digits`"]);
}

#[test]
fn why_claims_for_every_program_only_what_the_least_one_has() {
    let (project, least) = (project(), Project::new(&[("main.ce", "")]));
    for part in ["rust", "heap", "routines"] {
        let [report, in_least] = [&project, &least].map(|project| project.report(&format!("why {part} --release")));
        let basic = number(&report["bytes_in_every_program"]);
        assert!(basic < number(&report["bytes"]) && basic <= number(&in_least["bytes"]), "{part}: {basic}");
        let said = project.pit(&format!("why {part} --release")).quiet_success();
        assert!(said.contains("starts in <top>") && !said.contains("in any program"), "{said}");
    }
}

#[test]
fn a_name_that_the_source_and_the_runtime_share_is_refused() {
    let main = "def regex = use(\"regex\")\ndef own = use(\"heap/own\")\nprint(search(own, regex.compile(args[0])))\n";
    let project = Project::new(&[
        ("cell.toml", "[dependencies]\nheap = \"./heap\"\n"),
        ("main.ce", main),
        ("heap/cell.toml", ""),
        ("heap/own.cm", "return args[1] | \"\"\n"),
    ]);
    for command in ["why regex", "link -q --budget regex=1kB"] {
        project.pit(command).refuses(1, &["`regex` is ambiguous", "`runtime:regex`", "`core/regex.cm`"]);
    }
    project.pit("why heap").refuses(1, &["`runtime:heap` or `package:heap`"]);
    let bytes = |name| number(&project.report(&format!("why {name}"))["bytes"]);
    assert!(bytes("runtime:regex") > 10_000 && bytes("core/regex.cm") < 10_000 && bytes("package:heap") < 1000);
}

#[test]
fn each_name_that_size_prints_means_the_bytes_beside_it() {
    let project = project();
    let report = project.report("size --release --by package,module,function,item --top 100000");
    let mut entries: Vec<&Value> = list(&report["tables"]).iter().flat_map(|table| list(&table["entries"])).collect();
    // A name in several tables means the entry that holds the others.
    let mut seen = std::collections::HashSet::new();
    entries.retain(|entry| seen.insert(entry["name"].as_str()));
    let mut size = project.command("size --release --json");
    size.args(entries.iter().map(|entry| format!("--budget={}=99MB", entry["name"].as_str().unwrap())));
    let budgets = json(&finish(&mut size).quiet_success())["budgets"].take();
    assert_eq!(list(&budgets).len(), entries.len());
    for (budget, entry) in list(&budgets).iter().zip(entries) {
        assert_eq!(budget["bytes"], entry["bytes"], "{entry}");
    }
    for name in ["(runtime) regex", "(format) padding", "digits words/scan.cm:1"] {
        let said = finish(project.command("why --release").arg(name)).quiet_success();
        assert!(said.starts_with(&format!("`{name}` takes ")), "{said}");
    }
}

#[test]
fn an_executable_has_the_same_code_as_its_sources_say() {
    let project = project();
    for target in targets() {
        project.pit(&format!("link -q --release --target {target}")).quiet_success();
        let (linked, read) = (project.report(&format!("size --release --target {target}")), project.report("size app"));
        assert_eq!((bytes_of(&read, |_| true), &read["target"]), (project.read("app").len() as u64, &linked["target"]));
        for module in ["words/scan.cm", "main.ce", "core/prelude.cm", "heap", "regex", "text"] {
            let is_code = |row: &Value| {
                row["module"] == module && ["code", "clone", "runtime_code"].iter().any(|it| row["kind"] == *it)
            };
            let (count, known, found) = (
                list(&linked["rows"]).iter().filter(|it| is_code(it)).count(),
                bytes_of(&linked, is_code),
                bytes_of(&read, is_code),
            );
            // Mach-O gives no sizes, so there a function has the padding after it.
            let slack = if target.os == pit_image::Os::Linux { 0 } else { 32 * count as u64 };
            assert!((known..=known + slack).contains(&found), "{module} for {target}: {found}, and not {known}");
        }
    }
    assert!(project.pit("size app --budget regex=0").stderr.contains("over its budget"));
    project.pit("size app --release").refuses(1, &["linked already"]);
    project.pit("size app --html app").refuses(1, &["would replace"]);
    project.write("cut", &project.read("app")[..200]);
    project.pit("size cut").refuses(1, &["not a sound executable"]);
}

#[test]
fn a_change_is_written_as_markdown() {
    let project = project();
    project.pit("link -q --release -o old").quiet_success();
    project.write("old.json", project.report("size --release").to_string());
    project.write("main.ce", "print(args)\n");
    project.pit("link -q --release -o new").quiet_success();
    let change = project.read("new").len() as i64 - project.read("old").len() as i64;
    for line in ["new --baseline old", "--release --baseline old", "--release --baseline old.json"] {
        let text = project.pit(&format!("size {line} --markdown --budget 1MiB")).quiet_success();
        assert!(text.replace(',', "").contains(&format!("**{change} bytes (-")), "{text}");
        assert!(text.contains("\n| `(runtime) regex` | -") && text.contains("\n| `total` | "), "{text}");
    }
    project.pit("size new --baseline old.json").refuses(1, &["compared only with another"]);
}

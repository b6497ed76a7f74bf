//! The page that `--html` writes. `visit.cjs` uses it in a browser.

use std::process::Command;

use pit_harness::{find, unless_skipped};
use serde_json::Value;

use crate::project::{Project, json};
use crate::support::{finish, repository};

const MAIN: &str = r#"def odd = use("<img src=x>")
function label(n) { return `the label of item ${n} of ${n * 3}` }
def kept = array(400000, null)
var i = 0
for (i = 0; i < 20000000; i++) kept[i % 400000] = label(i)
print(kept[odd.n]) // </script><!--<img src=x onerror="document.title='taken'">
"#;

/// A directory of pages, and of the JSON that the same commands printed.
fn pages() -> Project {
    let project = Project::new(&[
        ("main.ce", MAIN),
        ("<img src=x>.cm", "return {n: 1}\n"),
        ("small.ce", "print(1)\n"),
        ("crash.ce", "print(args[0] * 2)\n"),
    ]);
    let save = |line: &str, status, name: &str| {
        let outcome = project.pit(line);
        assert_eq!(outcome.status, Some(status), "{outcome:?}");
        project.write(name, outcome.stdout);
    };
    save("profile --json --html profile.html main.ce", 0, "profile.json");
    save("size --release --json small.ce", 0, "before.json");
    let tables = "--by package,module,function,item --top 100000";
    save(
        &format!("size --release --json {tables} --baseline before.json --budget 1000 --html size.html"),
        1,
        "size.json",
    );
    save("explain main.ce:2 --html line.html", 0, "line.txt");
    save("profile --html crash.html crash.ce", 1, "crash.txt");
    save("link -q small.ce -o app", 0, "link.txt");
    save("size app --html executable.html", 0, "executable.txt");
    project
}

fn visit(kind: &str, browser: &str) {
    let Some((browser, node)) = unless_skipped(find(browser)).zip(unless_skipped(find("node-with-puppeteer"))) else {
        return;
    };
    let project = pages();
    let mut command = Command::new(node);
    let outcome =
        finish(command.arg(repository().join("tests/audit/visit.cjs")).arg(kind).arg(browser).arg(project.path("")));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
}

#[test]
fn in_chromium() {
    visit("chrome", "chromium");
}

#[test]
fn in_firefox() {
    visit("firefox", "firefox");
}

#[test]
fn it_never_replaces_a_source() {
    Project::new(&[("main.ce", "print(1)\n")]).pit("size --html main.ce").refuses(1, &["would replace a source file"]);
}

pub fn data_in(page: &[u8]) -> Value {
    let page = str::from_utf8(page).unwrap();
    json(page.split_once("application/json\">").and_then(|(_, rest)| rest.split_once("</script>")).unwrap().0)
}

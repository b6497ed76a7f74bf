//! The page that `--html` writes, in a browser.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use pit_harness::{find, unless_skipped};

use crate::profiling::BUSY;
use crate::project::{Project, json};
use crate::support::finish;
use crate::{list, number};

const MARKUP: &str = "</script><!--<img src=x onerror=\"document.title='taken'\">";

/// Acts as a user would, and leaves what it saw in the document.
const VISIT: &str = r##"<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const named = (selector, name) => all(selector).find((it) => it.textContent.startsWith(name));
const area = (it) => it.offsetWidth * it.offsetHeight;
const seen = {};
seen.filled = Math.round(100 * all("#treemap .group").reduce((sum, it) => sum + area(it), 0) / area(all("#treemap")[0]));
named("#treemap .group", "(runtime)").click();
named("#treemap .group", "heap").click();
seen.zoomed = all("#size-path button").map((it) => it.textContent);
named("#size-path button", "image").click();
seen.restored = Boolean(named("#treemap .group", "(format)"));
named("#flame .box", "mix").click();
seen.widened = named("#flame .box", "mix").offsetWidth == all("#flame")[0].clientWidth;
seen.hot = all("#source tr").filter((row) => row.style.background).map((row) => row.cells[2].textContent)[0];
seen.source = all("#source .text").at(-1).textContent;
seen.remarks = all("#source .remark.inlined").length > 0;
seen.files = all("option").map((it) => it.textContent);
seen.images = all("img").length;
document.body.replaceChildren("SEEN " + JSON.stringify(seen) + " END");
</script>"##;

#[test]
fn it_draws_and_zooms_and_text_stays_text() {
    let Some(chromium) = unless_skipped(find("chromium")) else { return };
    let last_line = format!("print(use_it.n) // {MARKUP}");
    let main = format!("{BUSY}def use_it = use(\"<img src=x>\")\n{last_line}\n");
    let project = Project::new(&[("main.ce", &main), ("<img src=x>.cm", "return {n: 1}\n")]);
    assert_eq!(project.pit("profile --html page.html main.ce").status, Some(0));
    let page = String::from_utf8(project.read("page.html")).unwrap();
    project.write("visit.html", page + VISIT);

    let mut browser = Command::new(chromium);
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--window-size=1200,900"]);
    // Chromium's sandbox does not start as root.
    browser.args((project.path("").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    browser.arg(format!("--user-data-dir={}", project.path("profile").display())).arg(project.path("visit.html"));
    let document = finish(&mut browser).stdout;
    let seen = document.split_once("<body>SEEN ").and_then(|(_, rest)| rest.split_once(" END")).expect(&document).0;
    let seen = seen.replace("&lt;", "<").replace("&gt;", ">");
    let mut seen = json(&seen);
    assert!((98..=102).contains(&number(&seen["filled"].take())));
    let expected = serde_json::json!({
        "filled": null, "zoomed": ["image", "(runtime)", "heap"], "restored": true, "widened": true, "hot": "2",
        "source": last_line, "remarks": true, "files": ["<img src=x>.cm", "main.ce"], "images": 0,
    });
    assert_eq!(seen, expected);
}

#[test]
fn it_never_replaces_a_source() {
    Project::new(&[("main.ce", "print(1)\n")]).pit("size --html main.ce").refuses(1, &["would replace a source file"]);
}

#[test]
fn its_sizes_are_those_of_the_release_build() {
    let project =
        Project::new(&[("main.ce", "print(search(args[0], /a+/), {a: args}, \"a long text\", \"another one\")\n")]);
    assert_eq!(project.pit("profile --html page.html main.ce").status, Some(0));
    let page = String::from_utf8(project.read("page.html")).unwrap();
    let data = page.split_once("application/json\">").and_then(|(_, rest)| rest.split_once("</script>")).unwrap().0;
    let (shown, report) = (json(data)["size"].take(), project.report("size --release --by item --top 100000"));
    assert_eq!(shown["file_bytes"], report["file_bytes"]);
    let figures = |rows| {
        let mut all: Vec<_> =
            list(rows).iter().map(|it| [number(&it["bytes"]), number(&it["retained_bytes"])]).collect();
        all.sort_unstable();
        all
    };
    let boxes = figures(&shown["rows"]);
    assert!(boxes.len() < list(&report["rows"]).len() && boxes.iter().all(|[bytes, retained]| bytes <= retained));
    assert_eq!(boxes, figures(&report["tables"][0]["entries"]));
}

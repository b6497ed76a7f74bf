//! Linking a list of units that `pit compile` made.

use std::fs;
use std::process::Command;

use crate::Project;
use crate::support::finish;

const SOURCES: [(&str, &str); 3] = [
    ("main.ce", "def show = use('show')\n$start(null, 'child')\nprint(show({a: 1}))"),
    ("show.cm", "def json = use('json')\nreturn value => json.encode(value)"),
    ("child.ce", "print('child')"),
];
const LIST: &str = r#"{"version": 1, "root": "main.pitu", "units": [
    {"file": "child.pitu", "path": "child.ce"},
    {"file": "main.pitu", "path": "main.ce", "uses": {"show": "show.pitu"}, "starts": {"child": "child.pitu"}},
    {"file": "show.pitu", "path": "show.cm"}
]}"#;

fn compiled() -> Project {
    let project = Project::new(&SOURCES);
    SOURCES.iter().for_each(|(name, _)| drop(project.pit(&format!("compile {name}")).quiet_success()));
    project.write("app.pitl", LIST);
    project
}

#[test]
fn units_link_and_run_with_no_sources() {
    let project = compiled();
    project.pit("link -q --release -o app").quiet_success();
    let (direct, printed) = (project.read("app"), project.pit("run --vm").quiet_success());
    SOURCES.iter().map(|(name, _)| *name).chain(["app"]).for_each(|name| fs::remove_file(project.path(name)).unwrap());

    project.pit("link -q --release app.pitl").quiet_success();
    assert!(project.read("app") == direct);
    assert_eq!(finish(&mut Command::new(project.path("app"))).quiet_success(), printed);
    assert_eq!(project.pit("run --vm app.pitl").quiet_success(), printed);
    assert_eq!(project.pit("check app.pitl").quiet_success(), "");
}

#[test]
fn a_faulty_list_is_refused() {
    let project = compiled();
    project.write("ring.cm", "def again = use('again')\nreturn again");
    project.pit("compile ring.cm").quiet_success();
    let faults = [
        ("{\"version\"", "{version", "not a unit list"),
        ("\"uses\"", "\"use\"", "unknown field `use`"),
        ("\"version\": 1", "\"version\": 2", "has version 2"),
        ("\"root\": \"main", "\"root\": \"other", "`other.pitu` is not among"),
        ("\"root\": \"main", "\"root\": \"show", "`show.pitu` is started"),
        ("\"show\": \"show", "\"show\": \"child", "`child.pitu` is used"),
        ("\"file\": \"child", "\"file\": \"show", "`show.pitu` is listed twice"),
        ("\"show\":", "\"shown\":", "main.ce uses `show`, for which the list names no unit"),
        ("show.pitu", "absent.pitu", "absent.pitu: error: there is no such file"),
        ("show.pitu", "show.cm", "show.cm: error:"),
        ("show.pitu", "/dev/null", "not a regular file"),
    ];
    for (from, to, message) in faults {
        project.write("app.pitl", LIST.replace(from, to));
        project.pit("link app.pitl").refuses(1, &[message]);
    }
    let ring = LIST.replace("show.pitu", "ring.pitu").replace(r#"cm""#, r#"cm", "uses": {"again": "ring.pitu"}"#);
    project.write("app.pitl", ring);
    project.pit("link app.pitl").refuses(1, &["show.cm -> show.cm", "[import-cycle]"]);
    project.pit("link main.pitu").refuses(1, &["one unit", ".pitl"]);
    assert!(!project.path("app").exists());
}

#[test]
fn a_link_does_not_replace_its_own_inputs() {
    let project = compiled();
    for input in ["app.pitl", "show.pitu"] {
        project.pit(&format!("link app.pitl -o {input}")).refuses(1, &["would replace"]);
    }
}

#[test]
fn a_list_may_be_saved_with_a_byte_order_mark() {
    let project = compiled();
    project.write("app.pitl", format!("\u{FEFF}{}", LIST.replace('\n', "\r\n")));
    assert_eq!(project.pit("run --vm app.pitl").quiet_success(), project.pit("run --vm").quiet_success());
}

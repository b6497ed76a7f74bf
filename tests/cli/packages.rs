//! `pit new`, `add`, `tree`, `update` and `remove`, with a git repository of the test's own.

use std::process::Command;

use crate::Project;
use crate::support::{Outcome, finish};

pub fn commit_words(project: &Project, word: &str) {
    project.write("words/main.cm", format!("return '{word}'"));
    for line in ["init --quiet", "add --all", "-c user.name=Ann -c user.email=ann@example.org commit --quiet -m Change"]
    {
        let mut git = Command::new("git");
        git.current_dir(project.path("words")).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_DIR", ".git");
        finish(git.args(line.split(' '))).quiet_success();
    }
}

#[test]
fn a_package_goes_from_new_through_a_git_dependency() {
    let project = Project::new(&[("words/cell.toml", "version = '1.0'")]);
    let in_app = |line: &str| -> Outcome {
        finish(project.command(line).current_dir(project.path("app")).env("PIT_SHOP", project.path("shop")))
    };
    assert_eq!(project.pit("new app").stderr, "Created app\n");
    project.pit("new app").refuses(1, &["cell.toml: error: this file already exists"]);
    project.pit("add ./app").refuses(1, &["there is no cell.toml", "pit new"]);
    assert_eq!(in_app("run --vm . Ann").quiet_success(), "Hello, Ann!\n");
    assert_eq!(in_app("check").quiet_success(), "");
    assert!(
        matches!(in_app("test --vm"), Outcome { status: Some(0), stdout, stderr } if format!("{stdout}{stderr}").contains("1 passed"))
    );

    commit_words(&project, "first");
    let url = format!("file://{}", project.path("words").display());
    in_app(&format!("add {url} --offline")).refuses(1, &["`--offline`", "[manifest]"]);
    assert_eq!(in_app(&format!("add {url} --as w")).stderr, format!("Fetching {url}\nAdded w\n"));
    assert!(in_app("tree").quiet_success().starts_with(&format!("app 0.1.0\n└── w = words 1.0 ({url} at ")));

    project.write("app/main.ce", "def word = use('w')\nprint(word)");
    commit_words(&project, "second");
    assert_eq!(in_app("run --vm --locked --offline").quiet_success(), "first\n");
    in_app("update --locked").refuses(1, &["`--locked`"]);
    assert!(in_app("update").stderr.contains(&format!("Updated {url} from ")));
    assert_eq!(in_app("run --vm").quiet_success(), "second\n");

    assert_eq!(in_app("remove w -q").quiet_success(), "");
    in_app("run --vm").refuses(1, &["main.ce:1:16: error:", "[not-found]"]);
}

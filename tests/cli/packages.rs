//! `pit new`, `add`, `tree`, `update` and `remove`, with a git repository of the test's own.

use std::process::Command;

use crate::Project;
use crate::support::{Outcome, finish};

/// Runs git in `words`. The same files and history always make the same commit.
pub fn git(project: &Project, line: &str) {
    let mut git = Command::new("git");
    git.current_dir(project.path("words")).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_DIR", ".git");
    for role in ["AUTHOR", "COMMITTER"] {
        let identity = [("NAME", "Ann"), ("EMAIL", "ann@example.org"), ("DATE", "1700000000 +0000")];
        git.envs(identity.map(|(part, value)| (format!("GIT_{role}_{part}"), value)));
    }
    finish(git.args(line.split(' '))).quiet_success();
}

pub fn commit_words(project: &Project, word: &str) {
    project.write("words/main.cm", format!("return '{word}'"));
    ["init --quiet", "add --all", "commit --quiet -m Change"].iter().for_each(|line| git(project, line));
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

#[test]
fn the_users_settings_of_git_do_not_matter() {
    let settings = "[protocol]\nversion = 0\n[fetch]\nprune = true\npruneTags = true\n[init]\ndefaultBranch = other\n";
    let main = "def word = use('words')\nprint(word)";
    let project = Project::new(&[("words/cell.toml", ""), ("gitconfig", settings), ("app/main.ce", main)]);
    commit_words(&project, "released");
    git(&project, "checkout --quiet --detach");
    commit_words(&project, "proposed");
    let commit = String::from_utf8(project.read("words/.git/HEAD")).unwrap();
    commit_words(&project, "amended");
    git(&project, "update-ref refs/pull/7/head HEAD");
    git(&project, "checkout --quiet -");
    let locator = format!("file://{}#{}", project.path("words").display(), commit.trim());
    project.write("app/cell.toml", format!("dependencies.words = '{locator}'"));

    let mut run = project.command("run -q --vm app");
    run.env("GIT_CONFIG_GLOBAL", project.path("gitconfig")).env("GIT_DEFAULT_HASH", "sha256");
    assert_eq!(finish(run.env("PIT_SHOP", "shop").env("GIT_NAMESPACE", "hook")).quiet_success(), "proposed\n");
}

#[test]
fn an_unknown_key_is_a_warning_wherever_warnings_are_shown() {
    let project = Project::new(&[("cell.toml", "licence = 'MIT'"), ("main.ce", ""), ("tests/a.ce", "")]);
    for line in ["check", "link -o app", "link --all -o bin", "ninja", "test --vm", "tree", "update"] {
        let outcome = project.pit(line);
        assert_eq!((outcome.status, outcome.stderr.matches("[unknown-key]").count()), (Some(0), 1), "{line}");
    }
    project.pit("run --vm").quiet_success();
    for line in ["check", "link -o app"] {
        project.pit(&format!("{line} -q --deny-warnings")).refuses(1, &["cell.toml:1:1: warning"]);
    }
}

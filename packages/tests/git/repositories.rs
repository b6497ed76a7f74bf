//! The many forms that a repository and the name of a commit can take.

use std::fs;

use pit_packages::{Fetching, commands};

use crate::World;

#[test]
fn a_repository_may_name_its_objects_by_sha_256() {
    let world = World::new();
    world.write("words/cell.toml", "");
    world.git("words", &["init", "--quiet", "--object-format=sha256"]);
    let first = world.commit("words", "", "first");
    world.commit("words", "", "latest");
    assert_eq!(first.len(), 64);
    for (revision, text) in [(&*format!("#{first}"), "first"), (&format!("#{first:.40}"), "first"), ("", "latest")] {
        world.depend(&format!("words{revision}"));
        assert_eq!(world.words(&world.fetching).unwrap(), text);
    }
    world.empty_shop();
    assert_eq!(world.words(&Fetching { locked: true, ..world.fetching.clone() }).unwrap(), "latest");

    // The same address comes to hold a repository of the other kind.
    fs::remove_dir_all(world.root.join("words")).unwrap();
    world.commit("words", "", "other");
    commands::update(&world.app, &[], &world.fetching).unwrap();
    assert_eq!(world.words(&world.fetching).unwrap(), "other");
}

#[test]
fn a_commit_need_not_be_on_a_branch() {
    let world = World::new();
    world.commit("words", "", "released");
    world.git("words", &["checkout", "--quiet", "--detach"]);
    let [earlier, proposed] = ["earlier", "proposed"].map(|text| world.commit("words", "", text));
    world.git("words", &["update-ref", "refs/pull/7/head", &proposed]);
    world.git("words", &["checkout", "--quiet", "trunk"]);
    for (revision, text) in [(&*proposed, "proposed"), (&earlier[..8], "earlier"), ("refs/pull/7/head", "proposed")] {
        world.depend(&format!("words#{revision}"));
        assert_eq!(world.words(&world.fetching).unwrap(), text);
        world.empty_shop();
    }
}

#[test]
fn a_pin_outlasts_a_rewritten_branch() {
    let world = World::new();
    world.commit("words", "", "base");
    world.commit("words", "", "pinned");
    world.depend("words");
    world.words(&world.fetching).unwrap();
    world.git("words", &["reset", "--quiet", "--hard", "HEAD~"]);
    world.empty_shop();
    assert_eq!(world.words(&world.fetching).unwrap(), "pinned");
}

#[test]
fn a_repository_may_be_shallow() {
    let world = World::new();
    let [first, _] = ["first", "second"].map(|text| world.commit("whole", "", text));
    world.git("whole", &["clone", "--quiet", "--depth=1", &world.url("whole"), "../words"]);
    world.depend("words");
    assert_eq!(world.words(&world.fetching).unwrap(), "second");
    world.commit("words", "", "third");
    commands::update(&world.app, &[], &world.fetching).unwrap();
    assert_eq!(world.words(&world.fetching).unwrap(), "third");

    world.depend(&format!("words#{first}"));
    world.assert_refused(&world.fetching, "has no tag, branch or commit");
    world.git("words", &["fetch", "--quiet", "--unshallow"]);
    assert_eq!(world.words(&world.fetching).unwrap(), "first");
}

#[test]
fn a_name_is_taken_exactly_as_it_is_written() {
    let world = World::new();
    let names = ["words@1.2.0", "_dev", "v1+build,2", "version=é", "V1", "v1", "fix/typo", "abcdef0"];
    let mut packed = String::new();
    for name in names {
        packed += &format!("{} refs/tags/{name}\n", world.commit("words", "", name));
    }
    // Written so, the two that differ in case stay two on any disk.
    world.write("words/.git/packed-refs", &packed);
    for name in names {
        world.depend(&format!("words#{name}"));
        assert_eq!(world.words(&world.fetching).unwrap(), name);
    }
    let commit = world.git("words", &["rev-parse", "HEAD"]);
    for missing in [&format!("v9-1-g{commit:.9}"), &format!("bug-g{commit}"), &commit[..4], "typo", "_DEV", "Trunk"] {
        world.depend(&format!("words#{missing}"));
        world.assert_refused(&world.fetching, &format!("has no tag, branch or commit `{missing}`"));
    }
}

#[test]
fn a_name_that_has_gone_is_not_found() {
    let world = World::new();
    world.commit("words", "", "first");
    world.git("words", &["branch", "draft"]);
    world.depend("words#draft");
    world.words(&world.fetching).unwrap();
    world.git("words", &["branch", "--move", "draft", "draft/two"]);
    let message = commands::update(&world.app, &[], &world.fetching).unwrap_err().to_string();
    assert!(message.contains("has no tag, branch or commit `draft`"), "{message}");
}

#[test]
fn all_that_git_says_is_shown() {
    let world = World::new();
    world.depend("absent");
    world.assert_refused(&world.fetching, "does not appear to be a git repository fatal: Could not read");
}

#[test]
fn a_new_pin_is_never_that_of_an_edited_checkout() {
    let world = World::new();
    // Git sorts these otherwise than the hash does.
    ["a.b", "a/b", "a-b", "a/.DS_Store"].iter().for_each(|path| world.write(&format!("words/{path}"), path));
    let commit = world.commit("words", "", "first");
    world.depend("words");
    world.words(&world.fetching).unwrap();
    let lock = world.read("app/lock.toml");
    fs::remove_file(world.app.join("lock.toml")).unwrap();
    world.write(&format!("shop/packages/{commit}/words/main.cm"), "edited");
    world.assert_refused(&world.fetching, "was edited; delete it");
    assert!(!world.app.join("lock.toml").exists());

    fs::remove_dir_all(world.root.join("shop/packages")).unwrap();
    assert_eq!(world.words(&Fetching { offline: true, ..world.fetching.clone() }).unwrap(), "first");
    assert_eq!(world.read("app/lock.toml"), lock);
}

#[test]
fn the_keys_of_a_fetched_manifest_are_not_the_users_to_fix() {
    let world = World::new();
    world.commit("words", "authors = []\nverison = '1'", "first");
    world.depend("words");
    assert!(pit_packages::Packages::open(&world.app, &world.fetching).unwrap().warnings().is_empty());
}

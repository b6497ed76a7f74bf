//! A change to the manifest or the lock file loses nothing.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::Arc;

use pit_packages::{Fetching, commands};

use crate::World;

#[test]
fn links_and_modes_are_kept() {
    let world = World::new();
    let commit = world.commit("words", "", "first");
    fs::remove_file(world.app.join("cell.toml")).unwrap();
    for name in ["cell.toml", "lock.toml"] {
        world.write(name, "");
        fs::set_permissions(world.root.join(name), Permissions::from_mode(0o600)).unwrap();
        symlink(world.root.join(name), world.app.join(name)).unwrap();
    }
    commands::add(&world.app, &world.url("words"), None, &world.fetching).unwrap();
    assert!(world.read("cell.toml").contains("words = ") && world.read("lock.toml").contains(&commit));
    for path in ["cell.toml", "lock.toml"].map(|name| world.app.join(name)) {
        assert!(path.is_symlink() && path.metadata().unwrap().permissions().mode() & 0o777 == 0o600);
    }
}

#[test]
fn additions_at_one_time_all_take_effect() {
    let world = &World::new();
    world.commit("words", "", "first");
    let tags = ["a", "b", "c", "d", "e", "f"];
    tags.iter().for_each(|tag| drop(world.git("words", &["tag", tag])));
    std::thread::scope(|scope| {
        for tag in tags {
            let locator = world.url(&format!("words#{tag}"));
            scope.spawn(move || commands::add(&world.app, &locator, Some(tag), &world.fetching).unwrap());
        }
    });
    assert_eq!(["app/cell.toml", "app/lock.toml"].map(|file| world.read(file).matches("words#").count()), [6, 6]);
}

#[test]
fn a_build_keeps_what_another_pinned_while_it_fetched() {
    let world = Arc::new(World::new());
    world.commit("words", "", "first");
    world.depend("words");
    let other = Arc::clone(&world);
    let pin = format!("[[repository]]\nlocator = 'other'\ncommit = '{:040}'\nhash = '{:064}'", 1, 2);
    let announce = Arc::new(move |_: &str| other.write("app/lock.toml", &pin));
    world.words(&Fetching { announce, ..world.fetching.clone() }).unwrap();
    assert_eq!(world.read("app/lock.toml").matches("[[repository]]").count(), 2);
}

#[test]
fn the_manifest_is_untouched_during_a_fetch_and_an_edit_made_then_stays() {
    let world = Arc::new(World::new());
    world.commit("words", "", "first");
    let editor = Arc::clone(&world);
    let announce = Arc::new(move |_: &str| {
        assert_eq!(editor.read("app/cell.toml"), "");
        editor.write("app/cell.toml", "version = '2'");
    });
    let added = commands::add(&world.app, &world.url("words"), None, &Fetching { announce, ..world.fetching.clone() });
    assert!(added.unwrap_err().to_string().contains("changed in the meantime"));
    assert_eq!(world.read("app/cell.toml"), "version = '2'");
}

//! Git dependencies, the lock file and the commands, against repositories that each test makes.

mod editing;
mod repositories;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use expect_test::expect;
use pit_diagnostics::Diagnostics;
use pit_packages::commands::{self, Added, Change};
use pit_packages::{Extension, Fetching, Packages};
use tempfile::TempDir;

/// A shop, an `app` package, and room for repositories.
struct World {
    root: PathBuf,
    app: PathBuf,
    fetching: Fetching,
    _directory: TempDir,
}

impl World {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let fetching = Fetching { shop: Some(root.join("shop")), ..Fetching::default() };
        let world = Self { app: root.join("app"), root, fetching, _directory: directory };
        world.write("app/cell.toml", "");
        world
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    fn git(&self, repository: &str, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.root.join(repository)).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_DIR", ".git");
        let output =
            git.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits a package whose `main.cm` has this text, and gives the commit.
    fn commit(&self, repository: &str, manifest: &str, main: &str) -> String {
        self.write(&format!("{repository}/cell.toml"), manifest);
        self.write(&format!("{repository}/main.cm"), main);
        self.git(repository, &["init", "--quiet", "--initial-branch=trunk"]);
        self.git(repository, &["add", "--all"]);
        self.git(repository, &["commit", "--quiet", "--message=Change"]);
        self.git(repository, &["rev-parse", "HEAD"])
    }

    fn url(&self, repository: &str) -> String {
        format!("file://{}/{repository}", self.root.display())
    }

    fn depend(&self, repository: &str) {
        self.write("app/cell.toml", &format!("[dependencies]\nwords = '{}'\n", self.url(repository)));
    }

    /// The text of `use("words")`.
    fn words(&self, fetching: &Fetching) -> Result<String, Diagnostics> {
        let packages = Packages::open(&self.app, fetching)?;
        let found = packages.resolve(&packages.root_source(self.app.join("main.ce")), "words", Extension::Module);
        Ok(fs::read_to_string(found.unwrap().file).unwrap())
    }

    #[track_caller]
    fn assert_refused(&self, fetching: &Fetching, reason: &str) {
        let message = self.words(fetching).unwrap_err().to_string();
        assert!(message.contains(reason) && message.contains("[manifest]"), "{message}");
    }

    fn empty_shop(&self) {
        fs::remove_dir_all(self.root.join("shop")).unwrap();
    }
}

#[test]
fn the_lock_decides_until_an_update() {
    let world = World::new();
    let first = world.commit("words", "", "first");
    world.depend("words");
    assert_eq!(world.words(&world.fetching).unwrap(), "first");
    let lock = world.read("app/lock.toml");
    expect![[r##"
        # Written by pit. Keep it in version control, and change it with `pit update`.
        version = 1

        [[repository]]
        locator = "URL"
        commit = "COMMIT"
        hash = "414a1c2a6c4f3874d3ac0f595f9b549766fefe4fc732cdee475fdb9bc130598b"
    "##]]
    .assert_eq(&lock.replace(&first, "COMMIT").replace(&world.url("words"), "URL"));

    let second = world.commit("words", "", "second");
    world.empty_shop();
    assert_eq!(world.words(&Fetching { locked: true, ..world.fetching.clone() }).unwrap(), "first");
    assert_eq!(world.read("app/lock.toml"), lock);

    let change = Change { locator: world.url("words"), from: Some(first), to: Some(second) };
    assert_eq!(commands::update(&world.app, &["words".into()], &world.fetching).unwrap(), [change]);
    assert_eq!(commands::update(&world.app, &[], &world.fetching).unwrap(), []);
    assert_eq!(world.words(&world.fetching).unwrap(), "second");
}

#[test]
fn a_locator_can_name_a_tag_a_branch_or_a_commit() {
    let world = World::new();
    let first = world.commit("words", "", "first");
    world.commit("words", "", "tagged");
    world.git("words", &["tag", "--annotate", "--message=Release", "v1"]);
    world.commit("words", "", "branched");
    world.git("words", &["branch", "fix/typo"]);
    world.commit("words", "", "latest");
    for (revision, text) in
        [("#v1", "tagged"), ("#fix/typo", "branched"), (&format!("#{}", &first[..9]), "first"), ("", "latest")]
    {
        world.depend(&format!("words{revision}"));
        assert_eq!(world.words(&world.fetching).unwrap(), text);
    }
    world.depend("words#v2");
    world.assert_refused(&world.fetching, "has no tag, branch or commit `v2`");
    world.depend("absent");
    world.assert_refused(&world.fetching, "cannot be fetched");
}

#[test]
fn a_full_shop_needs_no_network_and_the_flags_forbid_what_they_say() {
    let world = World::new();
    world.commit("words", "", "first");
    world.depend("words");
    let offline = Fetching { offline: true, ..world.fetching.clone() };
    world.assert_refused(&offline, "`--offline`");
    world.assert_refused(&Fetching { locked: true, ..world.fetching.clone() }, "`--locked`");
    assert!(!world.app.join("lock.toml").exists());

    world.words(&world.fetching).unwrap();
    let silent = Fetching { announce: Arc::new(|url| panic!("{url} was fetched")), ..world.fetching.clone() };
    assert_eq!(world.words(&silent).unwrap(), "first");
    fs::remove_file(world.app.join("lock.toml")).unwrap();
    assert_eq!([world.words(&silent).unwrap(), world.words(&offline).unwrap()], ["first"; 2]);
}

#[test]
fn an_edited_checkout_or_lock_stops_the_build() {
    let world = World::new();
    let commit = world.commit("words", "", "first");
    world.depend("words");
    world.words(&world.fetching).unwrap();
    world.write(&format!("shop/packages/{commit}/words/.DS_Store"), "");
    world.words(&world.fetching).unwrap();
    world.write(&format!("shop/packages/{commit}/words/embedded.txt"), "added");
    world.assert_refused(&world.fetching, "the dependency `words` does not have the hash");
    std::fs::remove_file(world.root.join(format!("shop/packages/{commit}/words/embedded.txt"))).unwrap();
    world.write(&format!("shop/packages/{commit}/words/main.cm"), "edited");
    world.assert_refused(&world.fetching, "the dependency `words` does not have the hash");
    assert!(commands::update(&world.app, &[], &world.fetching).is_err(), "an update must not bless the edit");

    world.empty_shop();
    let lock = world.read("app/lock.toml");
    for (damaged, reason) in [
        (lock.replace(&commit, "../../app"), "a full `commit`"),
        (lock.replace(&commit, &"0".repeat(40)), "has no tag, branch or commit"),
        (lock.replace("version = 1", "version = 2"), "does not know that version"),
        (lock.replace("[[repository]]", "[[repository"), "not valid TOML"),
        (lock.replace("[[repository]]", "[[repositories]]"), "has no such key"),
        (lock.clone() + &lock.replace("version = 1", "").replace(&commit, &"0".repeat(40)), "pinned twice"),
        (lock.replace("hash = \"4", "hash = \"5"), "that is not the commit's hash"),
    ] {
        world.write("app/lock.toml", &damaged);
        world.assert_refused(&world.fetching, reason);
    }
}

#[test]
fn a_fetched_package_stays_inside_itself() {
    let world = World::new();
    world.write("words/inner/cell.toml", "");
    world.write("words/.gitattributes", "*.cm text eol=crlf");
    std::os::unix::fs::symlink(world.app.join("cell.toml"), world.root.join("words/linked.cm")).unwrap();
    let commit = world.commit("words", "[dependencies]\ninner = './inner'", "a\nb");
    world.depend("words");
    assert_eq!(world.words(&world.fetching).unwrap(), "a\nb");
    assert!(world.root.join(format!("shop/packages/{commit}/words/linked.cm")).symlink_metadata().is_err());

    for path in ["../../../../app", world.app.to_str().unwrap()] {
        world.commit("words", &format!("[dependencies]\napp = '{path}'"), "");
        let message = commands::update(&world.app, &[], &world.fetching).unwrap_err().to_string();
        assert!(message.contains("the dependency `app` is not in its repository"), "{message}");
    }
}

#[test]
fn a_fetch_that_was_killed_does_not_stop_the_next() {
    let world = World::new();
    world.commit("words", "", "first");
    world.depend("words");
    world.words(&world.fetching).unwrap();
    let mirror = fs::read_dir(world.root.join("shop/git")).unwrap().next().unwrap().unwrap().path().with_extension("");
    fs::write(mirror.with_extension("lock"), "in use").unwrap();
    let second = world.commit("words", "", "second");
    fs::write(mirror.join(format!("refs/kept/{second}.lock")), "").unwrap();
    commands::update(&world.app, &[], &world.fetching).unwrap();
    assert_eq!(world.words(&world.fetching).unwrap(), "second");
}

#[test]
fn many_builds_can_fill_one_shop_at_once() {
    let world = World::new();
    world.commit("words", "", "first");
    world.depend("words");
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(world.words(&world.fetching).unwrap(), "first"));
        }
    });
}

#[test]
fn add_and_remove_keep_comments_and_the_lock_in_step() {
    let world = World::new();
    world.commit("letters", "version = '2.0'", "");
    let commit = world.commit("words", &format!("[dependencies]\nabc = '{}'", world.url("letters")), "");
    world.write("chart/cell.toml", "[dependencies]\napp = '../app'");
    let original =
        "# The app.\r\npackage = 'app' # its name\r\n\r\n[dependencies]\r\n# Drawing.\r\nchart = '../app' # soon\r\n";
    world.write("app/cell.toml", original);
    fs::create_dir(world.app.join("src")).unwrap();

    let chart = Added { alias: "chart".into(), replaced: Some("../app".into()) };
    assert_eq!(commands::add(&world.app.join("src"), "../../chart", None, &world.fetching).unwrap(), chart);
    assert_eq!(commands::add(&world.app, &world.url("words"), None, &world.fetching).unwrap().alias, "words");
    let added = format!("{}words = \"{}\"\r\n", original.replace("'../app'", "\"../chart\""), world.url("words"));
    assert_eq!(world.read("app/cell.toml"), added);
    assert_eq!(world.read("app/lock.toml").matches("[[repository]]").count(), 2);

    let tree = commands::tree(&world.app, &world.fetching)
        .unwrap()
        .replace(&world.url(""), "")
        .replace(&commit[..10], "COMMIT");
    expect![[r#"
        app
        ├── chart (../chart)
        │   └── app (../app) (*)
        └── words (words at COMMIT)
            └── abc = letters 2.0 (letters at COMMIT)
    "#]]
    .assert_eq(&tree.replace(&world.git("letters", &["rev-parse", "HEAD"])[..10], "COMMIT"));

    for (locator, alias) in
        [(world.url("absent").as_str(), None), ("--option", None), ("../chart", Some("a/b")), ("./src", None)]
    {
        assert!(commands::add(&world.app, locator, alias, &world.fetching).is_err());
        assert_eq!(world.read("app/cell.toml"), added);
    }
    assert!(
        commands::remove(&world.app, "word", &world.fetching)
            .unwrap_err()
            .to_string()
            .contains("did you mean `words`?")
    );
    ["words", "chart"].into_iter().for_each(|alias| commands::remove(&world.app, alias, &world.fetching).unwrap());
    assert_eq!(world.read("app/cell.toml"), original.replace("chart = '../app' # soon\r\n", ""));
    assert!(!world.read("app/lock.toml").contains("[[repository]]"));
}

#[test]
fn broken_dependencies_can_be_removed_one_by_one() {
    let world = World::new();
    world.write("chart/cell.toml", "");
    world.write("app/cell.toml", "dependencies = { a = './absent', b = './absent' } # inline\n");
    ["a", "b"].into_iter().for_each(|alias| commands::remove(&world.app, alias, &world.fetching).unwrap());
    commands::add(&world.app, "../chart", None, &world.fetching).unwrap();
    assert_eq!(world.read("app/cell.toml"), "dependencies = { chart = \"../chart\" } # inline\n");
}

#[test]
fn a_new_package_overwrites_nothing() {
    let world = World::new();
    let directory = world.root.join("a \"b\"");
    assert_eq!(commands::new(&directory).unwrap(), "a \"b\"");
    let packages = Packages::open(&directory, &world.fetching).unwrap();
    assert_eq!((packages.root().name.as_str(), packages.sources(packages.root(), &directory).len()), ("a \"b\"", 3));
    assert!(commands::new(&world.app).is_err() && !Path::exists(&world.app.join("main.ce")));
}

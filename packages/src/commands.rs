//! What `pit new`, `add`, `remove`, `update` and `tree` do. An edit to a manifest keeps its comments and layout.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use pit_diagnostics::{Diagnostics, closest};
use pit_system::{FileKind, write_file};
use rustc_hash::FxHashSet;
use toml_edit::{DocumentMut, Item, Value};

use crate::loader::{Loader, Refresh};
use crate::locator::Locator;
use crate::lock::Pins;
use crate::manifest::{self, Manifest, fault};
use crate::{Fetching, Packages, file_error, find_root, unreadable, unwritable};

const MAIN: &str = "def greeting = use(\"greeting\")\n\nprint(greeting.to(args[0] | \"world\"))\n";
const GREETING: &str = "return {\n  to: name => `Hello, ${name}!`\n}\n";
const TEST: &str = "def greeting = use(\"greeting\")\n\nreturn {\n  test_names_the_guest() {\n    \
    if (greeting.to(\"Ann\") != \"Hello, Ann!\") return \"wrong greeting\"\n  }\n}\n";

/// A change to the lock file. Either commit is absent if the repository was added or dropped.
#[derive(PartialEq, Eq, Debug)]
pub struct Change {
    pub locator: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// Makes a package with a program, a module and a test. It overwrites nothing. Gives the package's name.
pub fn new(directory: &Path) -> Result<String, Diagnostics> {
    let files = [("main.ce", MAIN), ("greeting.cm", GREETING), ("tests/greeting_test.cm", TEST)];
    let mut paths = manifest::NAMES.into_iter().chain(files.map(|(path, _)| path)).map(|path| directory.join(path));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        return Err(file_error(&taken, fault(None, "this file already exists").help("choose another directory")));
    }
    fs::create_dir_all(directory.join("tests")).map_err(|error| unwritable(directory, &error))?;
    let root = directory.canonicalize().map_err(|error| unreadable(directory, &error))?;
    let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let manifest = format!("package = {}\nversion = \"0.1.0\"\n\n[dependencies]\n", Value::from(&name));
    [(manifest::NAMES[0], manifest.as_str())]
        .into_iter()
        .chain(files)
        .try_for_each(|(path, text)| write(&root.join(path), text))?;
    Ok(name)
}

/// Adds a dependency, or gives an alias a new locator. A path is taken from `directory`. Gives the alias, which by
/// default is the last part of the locator.
pub fn add(directory: &Path, locator: &str, alias: Option<&str>, fetching: &Fetching) -> Result<String, Diagnostics> {
    let (root, manifest) = read_manifest(directory)?;
    let refuse = |message| manifest.file.report(vec![fault(None, message)]);
    let (written, name) = match Locator::parse(locator).map_err(refuse)? {
        Locator::Repository(repository) => (locator.to_owned(), repository.name()),
        Locator::Path(path) => {
            let target = directory.join(&path).canonicalize().map_err(|error| unreadable(&path, &error))?;
            let written = if path.is_absolute() { locator.to_owned() } else { path_between(&root, &target) };
            (written, target.file_name().unwrap_or_default().to_string_lossy().into_owned())
        }
    };
    let alias = alias.map_or(name, str::to_owned);
    manifest::check_alias(&alias).map_err(refuse)?;
    let text = edited(&manifest, |document| {
        let slot = &mut document.entry("dependencies").or_insert(toml_edit::table())[&alias];
        let mut value = Value::from(&written);
        if let Some(old) = slot.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *slot = Item::Value(value);
    });
    commit(&root, &manifest, fetching, Refresh::Locators(vec![written]), &text).map(|()| alias)
}

/// Removes a dependency. The comment on its line goes with it, and those above it stay.
pub fn remove(directory: &Path, alias: &str, fetching: &Fetching) -> Result<(), Diagnostics> {
    let (root, manifest) = read_manifest(directory)?;
    let requirement = &manifest.requirements[index_of(&manifest, alias)?];
    let source = manifest.file.document.raw();
    let table = &manifest.file.document["dependencies"];
    let text = match requirement.span.clone().filter(|_| table.is_table()) {
        Some(span) => {
            let start = source[..span.start].rfind('\n').map_or(0, |end| end + 1);
            let end = source[span.end..].find('\n').map_or(source.len(), |length| span.end + length + 1);
            [&source[..start], &source[end..]].concat()
        }
        None => edited(&manifest, |document| {
            document["dependencies"].as_table_like_mut().map(|table| table.remove(alias));
        }),
    };
    match commit(&root, &manifest, fetching, Refresh::Nothing, &text) {
        // Another dependency may be broken, and be the next to go. A pin that is left over does no harm.
        Err(_) if !fetching.locked => write(&manifest.file.path, &text),
        outcome => outcome,
    }
}

/// Moves the pins of these dependencies, or with none named, of every repository, to what their locators now name.
pub fn update(directory: &Path, aliases: &[String], fetching: &Fetching) -> Result<Vec<Change>, Diagnostics> {
    let (root, manifest) = read_manifest(directory)?;
    let locator = |alias: &String| Ok(manifest.requirements[index_of(&manifest, alias)?].written.clone());
    let locators = aliases.iter().map(locator).collect::<Result<Vec<_>, Diagnostics>>()?;
    relock(&root, fetching, if aliases.is_empty() { Refresh::Everything } else { Refresh::Locators(locators) })
}

/// The package and its dependencies, one to a line. `(*)` marks one whose own are shown further up.
pub fn tree(directory: &Path, fetching: &Fetching) -> Result<String, Diagnostics> {
    let packages = Packages::open(&read_manifest(directory)?.0, fetching)?;
    let (mut text, mut seen) = (String::new(), FxHashSet::default());
    let mut waiting = vec![(packages.root.clone(), String::new(), String::new(), String::new())];
    while let Some((package, lead, locator, indent)) = waiting.pop() {
        let is_repeat = !seen.insert(package.root.clone()) && !package.dependencies.is_empty();
        let version = package.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let line = format!("{lead}{}{version}{locator}{}", package.name, if is_repeat { " (*)" } else { "" });
        writeln!(text, "{}", line.replace(char::is_control, "\u{FFFD}")).expect("a string takes any write");
        for (index, dependency) in package.dependencies.iter().rev().enumerate().filter(|_| !is_repeat) {
            let (branch, below) = if index == 0 { ("└── ", "    ") } else { ("├── ", "│   ") };
            let child = packages.loader().get(&dependency.root);
            let alias = if dependency.alias == child.name { String::new() } else { format!("{} = ", dependency.alias) };
            let commit = child.checkout.as_ref().map(|checkout| format!(" at {}", &checkout.commit[..10]));
            let locator = format!(" ({}{})", dependency.locator, commit.unwrap_or_default());
            waiting.push((child, format!("{indent}{branch}{alias}"), locator, format!("{indent}{below}")));
        }
    }
    Ok(text)
}

fn read_manifest(directory: &Path) -> Result<(PathBuf, Manifest), Diagnostics> {
    let root = find_root(directory)?;
    let absent =
        || file_error(&root, fault(None, "there is no cell.toml here or above").help("make a package with `pit new`"));
    let manifest = Manifest::read(&manifest::find(&root).ok_or_else(absent)?)?;
    Ok((root, manifest))
}

fn index_of(manifest: &Manifest, alias: &str) -> Result<usize, Diagnostics> {
    let aliases = || manifest.requirements.iter().map(|requirement| requirement.alias.as_str());
    aliases().position(|known| known == alias).ok_or_else(|| {
        let help = closest(alias, aliases()).map(|near| format!("did you mean `{near}`?"));
        manifest.file.report(vec![fault(None, format!("there is no dependency `{alias}`")).help_if_any(help)])
    })
}

fn path_between(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().count() - shared;
    let mut path: PathBuf = if up == 0 { ".".into() } else { std::iter::repeat_n("..", up).collect() };
    path.extend(to.components().skip(shared));
    path.to_string_lossy().into_owned()
}

fn write(path: &Path, text: &str) -> Result<(), Diagnostics> {
    write_file(path, FileKind::Source, &[text.as_bytes()]).map_err(|error| unwritable(path, &error))
}

fn edited(manifest: &Manifest, change: impl FnOnce(&mut DocumentMut)) -> String {
    let mut document = manifest.file.document.clone().into_mut();
    change(&mut document);
    let text = document.to_string();
    if manifest.file.document.raw().contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

/// Gives the manifest this text and brings the lock file into line, or if that fails, puts the old text back.
fn commit(
    root: &Path,
    manifest: &Manifest,
    fetching: &Fetching,
    refresh: Refresh,
    text: &str,
) -> Result<(), Diagnostics> {
    write(&manifest.file.path, text)?;
    relock(root, fetching, refresh)
        .map(drop)
        .or_else(|errors| write(&manifest.file.path, manifest.file.document.raw()).and(Err(errors)))
}

/// Makes the lock file hold just what the manifests call for.
fn relock(root: &Path, fetching: &Fetching, refresh: Refresh) -> Result<Vec<Change>, Diagnostics> {
    let mut loader = Loader::new(root, fetching, refresh)?;
    loader.load(root, None)?;
    let (old, new) = (&loader.lock.pins, &loader.pins);
    let locators = old.keys().chain(new.keys().filter(|&locator| !old.contains_key(locator)));
    let change = |locator: &String| {
        let commit = |pins: &Pins| pins.get(locator).map(|pin| pin.commit.clone());
        Change { locator: locator.clone(), from: commit(old), to: commit(new) }
    };
    let changes: Vec<_> = locators.map(change).filter(|change| change.from != change.to).collect();
    if fetching.locked && !changes.is_empty() {
        return Err(file_error(root, fault(None, "this needs a change to lock.toml, which `--locked` forbids")));
    }
    loader.lock.save(loader.pins)?;
    Ok(changes)
}

//! What `pit new`, `add`, `remove`, `update` and `tree` do. An edit to a manifest keeps its comments and layout.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use pit_diagnostics::{Diagnostics, closest};
use rustc_hash::FxHashSet;
use toml_edit::{DocumentMut, Item, Value};

pub use crate::editor::Change;
use crate::editor::{Editor, changes, read_manifest, write};
use crate::loader::Refresh;
use crate::locator::Locator;
use crate::manifest::{self, Manifest, Requirement, fault};
use crate::{Fetching, Packages, file_error, find_root, unreadable, unwritable};

const MAIN: &str = "def greeting = use(\"greeting\")\n\nprint(greeting.to(args[0] | \"world\"))\n";
const GREETING: &str = "return {\n  to: name => `Hello, ${name}!`\n}\n";
const TEST: &str = "def greeting = use(\"greeting\")\n\nreturn {\n  test_names_the_guest() {\n    \
    if (greeting.to(\"Ann\") != \"Hello, Ann!\") return \"wrong greeting\"\n  }\n}\n";

/// A dependency that has been added.
#[derive(PartialEq, Eq, Debug)]
pub struct Added {
    pub alias: String,
    /// The locator that the alias had, if that was another.
    pub replaced: Option<String>,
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

/// Adds a dependency, or gives an alias a new locator. A path is taken from `directory`. By default the
/// alias is the last part of the locator.
pub fn add(directory: &Path, locator: &str, alias: Option<&str>, fetching: &Fetching) -> Result<Added, Diagnostics> {
    let editor = Editor::open(directory, fetching)?;
    let manifest = &editor.manifest;
    let refuse = |message| manifest.file.report(vec![fault(None, message)]);
    let (written, name) = match Locator::parse(locator).map_err(refuse)? {
        Locator::Repository(repository) => (locator.to_owned(), repository.name()),
        Locator::Path(path) => {
            let target = directory.join(&path).canonicalize().map_err(|error| unreadable(&path, &error))?;
            let written = if path.is_absolute() { path } else { path_between(&editor.root, &target) };
            let not_text = |path| refuse(format!("a manifest cannot hold the path {path:?}, which is not UTF-8"));
            let written = written.into_os_string().into_string().map_err(not_text)?;
            (written, target.file_name().unwrap_or_default().to_string_lossy().into_owned())
        }
    };
    let alias = alias.map_or(name, str::to_owned);
    manifest::check_alias(&alias).map_err(refuse)?;
    let text = edited(manifest, |document| {
        let slot = &mut document.entry("dependencies").or_insert(toml_edit::table())[&alias];
        let mut value = Value::from(&written);
        if let Some(old) = slot.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *slot = Item::Value(value);
    });
    let earlier = manifest.requirements.iter().find(|earlier| earlier.alias == alias && earlier.written != written);
    editor.save(&text, Some(editor.resolve(Some(&text), Refresh::Locators(vec![written]))?))?;
    Ok(Added { alias, replaced: earlier.map(|earlier| earlier.written.clone()) })
}

/// Removes a dependency. The comment on its line goes with it, and those above it stay.
pub fn remove(directory: &Path, alias: &str, fetching: &Fetching) -> Result<(), Diagnostics> {
    let editor = Editor::open(directory, fetching)?;
    let manifest = &editor.manifest;
    let requirement = requirement_of(manifest, alias)?;
    let source = manifest.file.document.raw();
    let table = &manifest.file.document["dependencies"];
    let text = match requirement.span.clone().filter(|_| table.is_table()) {
        Some(span) => {
            let start = source[..span.start].rfind('\n').map_or(0, |end| end + 1);
            let end = source[span.end..].find('\n').map_or(source.len(), |length| span.end + length + 1);
            [&source[..start], &source[end..]].concat()
        }
        None => edited(manifest, |document| {
            document["dependencies"].as_table_like_mut().map(|table| table.remove(alias));
        }),
    };
    match editor.resolve(Some(&text), Refresh::Nothing) {
        // Another dependency may be broken, and be the next to go. A pin that is left over does no harm.
        Err(_) if !fetching.locked => editor.save(&text, None),
        resolved => editor.save(&text, Some(resolved?)),
    }
}

/// Moves the pins of these dependencies, or with none named, of every repository, to what their locators now name.
pub fn update(directory: &Path, aliases: &[String], fetching: &Fetching) -> Result<Vec<Change>, Diagnostics> {
    let editor = Editor::open(directory, fetching)?;
    let locator = |alias: &String| Ok(requirement_of(&editor.manifest, alias)?.written.clone());
    let locators = aliases.iter().map(locator).collect::<Result<Vec<_>, Diagnostics>>()?;
    let refresh = if aliases.is_empty() { Refresh::Everything } else { Refresh::Locators(locators) };
    let mut loader = editor.resolve(None, refresh)?;
    let changes = changes(&loader.lock.pins, &loader.pins);
    loader.lock.save(loader.pins).map(|()| changes)
}

/// The package and its dependencies, one to a line. `(*)` marks one whose own are shown further up, and
/// `[C]` one that declares a C library.
pub fn tree(directory: &Path, fetching: &Fetching) -> Result<String, Diagnostics> {
    read_manifest(&find_root(directory)?)?;
    let packages = Packages::open(directory, fetching)?;
    let (mut text, mut seen) = (String::new(), FxHashSet::default());
    let mut waiting = vec![(packages.root.clone(), String::new(), String::new(), String::new())];
    while let Some((package, lead, locator, indent)) = waiting.pop() {
        let is_repeat = !seen.insert(package.root.clone()) && !package.dependencies.is_empty();
        let version = package.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let c = match (package.libraries.is_empty(), packages.allows_c_in(&package)) {
            (true, _) => "",
            (false, true) => " [C]",
            (false, false) => " [C, not allowed]",
        };
        let line = format!("{lead}{}{version}{locator}{c}{}", package.name, if is_repeat { " (*)" } else { "" });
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

/// Those of the manifest of the package that `directory` is in.
pub fn warnings(directory: &Path) -> Diagnostics {
    find_root(directory).and_then(|root| read_manifest(&root)).map(|manifest| manifest.warnings).unwrap_or_default()
}

fn requirement_of<'manifest>(
    manifest: &'manifest Manifest,
    alias: &str,
) -> Result<&'manifest Requirement, Diagnostics> {
    manifest.requirements.iter().find(|requirement| requirement.alias == alias).ok_or_else(|| {
        let aliases = manifest.requirements.iter().map(|requirement| requirement.alias.as_str());
        let help = closest(alias, aliases).map(|near| format!("did you mean `{near}`?"));
        manifest.file.report(vec![fault(None, format!("there is no dependency `{alias}`")).help_if_any(help)])
    })
}

fn path_between(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().count() - shared;
    let mut path: PathBuf = if up == 0 { ".".into() } else { std::iter::repeat_n("..", up).collect() };
    path.extend(to.components().skip(shared));
    path
}

fn edited(manifest: &Manifest, change: impl FnOnce(&mut DocumentMut)) -> String {
    let mut document = manifest.file.document.clone().into_mut();
    change(&mut document);
    let text = document.to_string();
    if manifest.file.document.raw().contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

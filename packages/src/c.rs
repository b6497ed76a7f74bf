//! The `[c]` tables of a manifest, and which packages may use theirs.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

use pit_c::{Fault, Library, Table};
use pit_diagnostics::{Diagnostic, Span, closest};
use rustc_hash::FxHashSet;
use toml_edit::Item;

use crate::manifest::{TomlFile, fault};
use crate::{Package, Packages};

/// The key under which a root manifest lists the dependencies that may use C.
pub const ALLOW_KEY: &str = "allow_c";

const KEYS: [&str; 5] = ["linux", "macos", "static", "handles", "functions"];

/// Reads the values of a manifest, and notes each that has the wrong form.
struct Reader<'errors>(&'errors mut Vec<Diagnostic>);

/// The libraries of a manifest, by name.
pub(crate) fn libraries(file: &TomlFile, errors: &mut Vec<Diagnostic>) -> BTreeMap<String, Arc<Library>> {
    let (mut reader, mut libraries) = (Reader(errors), BTreeMap::new());
    let directory = file.path.parent().expect("a manifest is in a directory");
    for (name, item) in file.document.get("c").map(|item| reader.entries(item, "c")).unwrap_or_default() {
        match Library::new(reader.table(name, item, directory)) {
            Ok(library) => _ = libraries.insert(name.to_owned(), Arc::new(library)),
            Err(faults) => reader.0.extend(faults.into_iter().map(|fault| locate(fault, item, file.document.raw()))),
        }
    }
    libraries
}

/// The entries of [`ALLOW_KEY`].
pub(crate) fn allowed(file: &TomlFile, errors: &mut Vec<Diagnostic>) -> Vec<String> {
    file.document.get(ALLOW_KEY).map(|item| Reader(errors).texts(item, ALLOW_KEY)).unwrap_or_default()
}

/// Points at the part of the value that is at fault, or at all of it if it is written with escapes.
fn locate(Fault { keys, diagnostic }: Fault, table: &Item, manifest: &str) -> Diagnostic {
    let item = keys.iter().fold(table, |item, key| item.get(key).unwrap_or(item));
    let within = || {
        let (whole, part) = (item.span()?, diagnostic.span?);
        let start = (whole.start + 1 + manifest[whole.clone()][1..].find(item.as_str()?)?) as u32;
        Some(Span { start: start + part.start, end: start + part.end })
    };
    Diagnostic { span: within().or(item.span().map(Span::from)), ..diagnostic }
}

impl Reader<'_> {
    fn table(&mut self, name: &str, item: &Item, directory: &Path) -> Table {
        let mut table = Table { name: name.to_owned(), ..Table::default() };
        for (key, value) in self.entries(item, name) {
            match key {
                "linux" => table.linux = self.text(value, key),
                "macos" => table.macos = self.text(value, key),
                "handles" => table.handles = self.texts_by_key(value, key),
                "functions" => table.functions = self.texts_by_key(value, key),
                "static" => {
                    for (triple, paths) in self.entries(value, key) {
                        let paths = self.texts(paths, triple).into_iter().map(|path| directory.join(path));
                        table.archives.insert(triple.to_owned(), paths.collect());
                    }
                }
                _ => {
                    let help = closest(key, KEYS).map(|near| format!("did you mean `{near}`?"));
                    let help = help.unwrap_or_else(|| format!("the keys are `{}`", KEYS.join("`, `")));
                    self.0.push(fault(value.span(), format!("a C library has no key `{key}`")).help(help));
                }
            }
        }
        table
    }

    fn expect<T>(&mut self, found: Option<T>, item: &Item, key: &str, form: &str) -> Option<T> {
        self.0.extend(found.is_none().then(|| fault(item.span(), format!("`{key}` is not {form}"))));
        found
    }

    fn entries<'item>(&mut self, item: &'item Item, key: &str) -> Vec<(&'item str, &'item Item)> {
        self.expect(item.as_table_like().map(|table| table.iter().collect()), item, key, "a table").unwrap_or_default()
    }

    fn text(&mut self, item: &Item, key: &str) -> Option<String> {
        self.expect(item.as_str().map(str::to_owned), item, key, "a text")
    }

    fn texts(&mut self, item: &Item, key: &str) -> Vec<String> {
        let texts = item.as_array().and_then(|array| array.iter().map(|it| it.as_str().map(str::to_owned)).collect());
        self.expect(texts, item, key, "an array of texts").unwrap_or_default()
    }

    fn texts_by_key(&mut self, item: &Item, key: &str) -> BTreeMap<String, String> {
        let entries = self.entries(item, key).into_iter();
        entries.filter_map(|(key, value)| Some((key.to_owned(), self.text(value, key)?))).collect()
    }
}

impl Packages {
    /// Whether it is the root, or the root's manifest lists it. The list goes by aliases and not by names, which any
    /// package can choose for itself.
    pub fn allows_c_in(&self, package: &Package) -> bool {
        let follow =
            |route: &String| route.split('/').try_fold(self.root.clone(), |it, alias| self.dependency(&it, alias));
        let mut allowed = self.root.allowed_c.iter().filter_map(follow).chain([self.root.clone()]);
        allowed.any(|allowed| allowed.root == package.root)
    }

    /// The fewest aliases that lead from the root to a package, as [`ALLOW_KEY`] would list them.
    pub fn route_to(&self, package: &Package) -> Option<String> {
        let (mut waiting, mut seen) = (VecDeque::from([(self.root.clone(), Vec::new())]), FxHashSet::default());
        while let Some((reached, route)) = waiting.pop_front() {
            if reached.root == package.root {
                return Some(route.join("/"));
            }
            for dependency in reached.dependencies.iter().filter(|it| seen.insert(it.root.clone())) {
                let route = [&route[..], std::slice::from_ref(&dependency.alias)].concat();
                waiting.push_back((self.loader().get(&dependency.root), route));
            }
        }
        None
    }
}

//! Unit lists: a program as prebuilt units and what their imports name, so that a link needs no source or manifest.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_diagnostics::{Code, Diagnostic, Diagnostics};
use pit_frontend::Kind;
use pit_packages::{Budget, Extension, file_error, unreadable};
use pit_unit_format::{Import, Opcode, OwnedUnit, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::disk::directory_of;

pub const EXTENSION: &str = "pitl";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: u32,
    root: String,
    /// The manifest's, in bytes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    budget: BTreeMap<String, u64>,
    units: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// From the list's directory. It is also how the list refers to the unit.
    pub file: String,
    #[serde(default)]
    pub package: String,
    /// As traces show it.
    pub path: String,
    /// By the path as it is written. The core modules need no entry.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub uses: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub starts: BTreeMap<String, String>,
    /// The declarations of a C library. Its module is written from them at each link, so `file` is only a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub c: Option<pit_c::Table>,
}

impl Entry {
    fn kind(&self) -> Kind {
        if self.path.ends_with(Extension::Module.suffix()) { Kind::Module } else { Kind::Program }
    }
}

/// A list in which every reference names a unit of the right kind.
struct List {
    directory: PathBuf,
    budget: BTreeMap<String, u64>,
    entries: Vec<Entry>,
    places: FxHashMap<String, usize>,
    /// For each entry.
    libraries: Vec<Option<pit_c::Library>>,
}

/// One unit of a list.
#[derive(Clone)]
pub struct Listed {
    list: Arc<List>,
    pub place: usize,
}

pub fn is_list(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

pub fn write(root: String, units: Vec<Entry>, budgets: &[Budget]) -> String {
    let budget = budgets.iter().map(|budget| (budget.part.clone(), budget.bytes)).collect();
    let document = Document { version: VERSION, root, budget, units };
    serde_json::to_string_pretty(&document).expect("its keys are texts") + "\n"
}

/// Reads the list at `path`, and gives its root.
pub fn read(path: &Path) -> Result<Listed, Diagnostics> {
    let bytes = read_file(path)?;
    parse(&bytes, directory_of(path)).map_err(|message| file_error(path, fault(message)))
}

fn parse(bytes: &[u8], directory: &Path) -> Result<Listed, String> {
    let text = str::from_utf8(bytes).map_err(|_| "this is not valid UTF-8, as a unit list must be")?;
    let Document { version, root, budget, units: entries } = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .map_err(|error| format!("this is not a unit list: {error}"))?;
    if version != VERSION {
        return Err(format!("this unit list has version {version}, and this pit reads only version {VERSION}"));
    }
    let mut places = FxHashMap::default();
    for (place, entry) in entries.iter().enumerate() {
        if places.insert(entry.file.clone(), place).is_some() {
            return Err(format!("`{}` is listed twice", entry.file));
        }
    }
    let find = |file: &str, kind| match places.get(file) {
        Some(&place) if entries[place].kind() == kind => Ok(place),
        Some(_) if kind == Kind::Module => Err(format!("`{file}` is used, so its `path` must end in .cm")),
        Some(_) => Err(format!("`{file}` is started, so its `path` cannot end in .cm")),
        None => Err(format!("`{file}` is not among the `units`")),
    };
    for entry in &entries {
        entry.uses.values().try_for_each(|file| find(file, Kind::Module).map(drop))?;
        entry.starts.values().try_for_each(|file| find(file, Kind::Program).map(drop))?;
    }
    let place = find(&root, Kind::Program)?;
    let libraries = entries.iter().map(|entry| library(entry, directory)).collect::<Result<_, _>>()?;
    Ok(Listed { list: Arc::new(List { directory: directory.to_owned(), budget, entries, places, libraries }), place })
}

fn library(entry: &Entry, directory: &Path) -> Result<Option<pit_c::Library>, String> {
    let Some(mut table) = entry.c.clone() else { return Ok(None) };
    if entry.kind() != Kind::Module {
        return Err(format!("`{}` is a C library, so its `path` must end in .cm", entry.file));
    }
    table.archives.values_mut().flatten().for_each(|archive| *archive = directory.join(&*archive));
    let refuse = |faults: Vec<pit_c::Fault>| {
        format!("in `{}`, at `{}`: {}", entry.file, faults[0].keys.join("."), faults[0].diagnostic.message)
    };
    pit_c::Library::new(table).map(Some).map_err(refuse)
}

fn fault(message: String) -> Diagnostic {
    Diagnostic::new(Code::Prebuilt, None, message)
}

/// Refuses a device or a pipe, which might never end.
fn read_file(path: &Path) -> Result<Vec<u8>, Diagnostics> {
    if path.exists() && !path.is_file() {
        return Err(file_error(path, fault("this is not a regular file".to_owned())));
    }
    fs::read(path).map_err(|error| unreadable(path, &error))
}

/// A unit from another version of `pit` may ask for a name that this prelude lacks.
fn unknown_intrinsic<'unit>(unit: &Unit<'unit>) -> Option<&'unit str> {
    let known: FxHashSet<_> = pit_frontend::prelude_names().collect();
    let ops = (0..unit.function_count()).flat_map(|index| unit.function(index).ops);
    ops.filter(|op| op.opcode() == Opcode::Builtin).map(|op| unit.text(op.immediate)).find(|name| !known.contains(name))
}

impl Listed {
    fn entry(&self) -> &Entry {
        &self.list.entries[self.place]
    }

    pub fn kind(&self) -> Kind {
        if self.library().is_some() { Kind::CoreModule } else { self.entry().kind() }
    }

    pub fn library(&self) -> Option<&pit_c::Library> {
        self.list.libraries[self.place].as_ref()
    }

    pub fn package(&self) -> &str {
        &self.entry().package
    }

    /// Those of the whole list.
    pub fn budgets(&self) -> Vec<Budget> {
        self.list.budget.iter().map(|(part, &bytes)| Budget { part: part.clone(), bytes }).collect()
    }

    pub fn path(&self) -> &str {
        &self.entry().path
    }

    pub fn file(&self) -> PathBuf {
        self.list.directory.join(&self.entry().file)
    }

    pub fn open(&self) -> Result<OwnedUnit, Diagnostics> {
        let file = self.file();
        let refuse = |message| file_error(&file, fault(message).help("compile it again with this pit"));
        let unit = OwnedUnit::from_bytes(&read_file(&file)?).map_err(|error| refuse(error.to_string()))?;
        match unknown_intrinsic(&unit.view()) {
            Some(name) => Err(refuse(format!("this unit needs `{name}`, which this version of pit lacks"))),
            None => Ok(unit),
        }
    }

    pub fn resolve(&self, import: Import<'_>) -> Option<Self> {
        let file = if import.starts { &self.entry().starts } else { &self.entry().uses }.get(import.path)?;
        Some(Self { list: Arc::clone(&self.list), place: self.list.places[file] })
    }

    /// The error for an import that names nothing.
    pub fn explain(&self, import: Import<'_>) -> Diagnostic {
        let key = if import.starts { "starts" } else { "uses" };
        fault(format!("{} {key} `{}`, for which the list names no unit", self.path(), import.path))
            .help(format!("add it to this unit's `{key}`, or write the list again with `pit ninja`"))
    }
}

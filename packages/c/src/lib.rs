//! A manifest's declarations of C functions, and the Pit module that stands for them.
//!
//! `parse` reads one declaration, `check` refuses those that make no sense, and `module` writes the source of a
//! built-in module. So the rest of `pit` meets only that module's calls, and a [`Library`]'s files and symbols.

mod check;
mod declaration;
mod module;
mod parse;
#[cfg(test)]
mod tests;
mod wrapper;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use pit_diagnostics::{Code, Diagnostic, closest};
use serde::{Deserialize, Serialize};

use self::declaration::Function;

/// What a `use` path starts with to name a library.
pub const PREFIX: &str = "c:";

/// The targets that a library may have archives for.
pub const TRIPLES: [&str; 6] = [
    "aarch64-apple-darwin",
    "aarch64-unknown-linux-gnu",
    "aarch64-unknown-linux-musl",
    "x86_64-apple-darwin",
    "x86_64-unknown-linux-gnu",
    "x86_64-unknown-linux-musl",
];

/// The function of the system's that any library may name to free what it gives.
const SYSTEM_FREE: &str = "free";

/// What a manifest says under `[c.NAME]`, unchecked.
#[derive(Clone, Default, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    pub name: String,
    pub linux: Option<String>,
    pub macos: Option<String>,
    #[serde(rename = "static")]
    pub archives: BTreeMap<String, Vec<PathBuf>>,
    /// Each type's destructor, which is empty if it has none.
    pub handles: BTreeMap<String, String>,
    /// Each declaration, by the name that the module gives it.
    pub functions: BTreeMap<String, String>,
}

/// A table that has been checked.
#[derive(Debug)]
pub struct Library {
    table: Table,
    functions: BTreeMap<String, Function>,
}

/// What is wrong with one value of a table.
#[derive(Debug)]
pub struct Fault {
    /// The keys that lead to the value.
    pub keys: Vec<String>,
    /// Its span, if it has one, is within the value's text.
    pub diagnostic: Diagnostic,
}

impl Library {
    pub fn new(table: Table) -> Result<Self, Vec<Fault>> {
        let (mut faults, mut functions) = (Vec::new(), BTreeMap::new());
        let mut note = |keys: &[&str], checked: Result<(), Diagnostic>| {
            let keys = keys.iter().map(|&key| key.to_owned()).collect();
            faults.extend(checked.err().map(|diagnostic| Fault { keys, diagnostic }));
        };
        note(&[], check_key(&table.name, "a library", "_-"));
        for (system, file) in [("linux", &table.linux), ("macos", &table.macos)] {
            note(&[system], file.as_deref().map_or(Ok(()), check_shared));
        }
        table.archives.keys().for_each(|triple| note(&["static", triple], check_triple(triple)));
        table.handles.iter().for_each(|(ty, destructor)| note(&["handles", ty], check_handle(ty, destructor)));
        for (key, text) in &table.functions {
            let parsed = check_key(key, "a function", "_?!").and_then(|()| parse::declaration(text, &table.handles));
            note(&["functions", key], parsed.map(|function| _ = functions.insert(key.clone(), function)));
        }
        // A function that did not parse would seem to be missing.
        if functions.len() == table.functions.len() {
            functions.iter().for_each(|(key, it)| note(&["functions", key], check::function(it, &functions)));
        }
        if faults.is_empty() { Ok(Self { table, functions }) } else { Err(faults) }
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The C functions that its module may ask it for, sorted.
    pub fn symbols(&self) -> Vec<String> {
        let slots = self.functions.values().flat_map(Function::slots);
        let destructors = self.table.handles.values().chain(slots.filter_map(|slot| slot.freed_by.as_ref()));
        let own = destructors.filter(|name| !name.is_empty() && *name != SYSTEM_FREE);
        let symbols: BTreeSet<_> = self.functions.values().map(|function| &function.symbol).chain(own).collect();
        symbols.into_iter().cloned().collect()
    }
}

fn fault(message: String) -> Diagnostic {
    Diagnostic::new(Code::Manifest, None, message)
}

fn check_key(key: &str, noun: &str, marks: &str) -> Result<(), Diagnostic> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || marks.contains(character);
    if key.is_empty() || !key.chars().all(is_plain) {
        return Err(fault(format!("{key:?} cannot name {noun}")).help(format!("use letters, digits and `{marks}`")));
    }
    Ok(())
}

/// The loader takes any other path from the working directory, where anyone may have left a library.
fn check_shared(file: &str) -> Result<(), Diagnostic> {
    let is_anchored = !file.contains('/') || ["/", "$ORIGIN/", "@"].iter().any(|start| file.starts_with(start));
    if file.is_empty() || file.contains(char::is_control) || !is_anchored {
        return Err(fault(format!("{file:?} cannot name a shared library"))
            .help("give a file's name, an absolute path, or one that starts `$ORIGIN/` or `@executable_path/`"));
    }
    Ok(())
}

fn check_triple(triple: &str) -> Result<(), Diagnostic> {
    let help = match closest(triple, TRIPLES) {
        _ if TRIPLES.contains(&triple) => return Ok(()),
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the targets are {}", TRIPLES.join(", ")),
    };
    Err(fault(format!("there is no target {triple:?} for archives")).help(help))
}

fn check_handle(ty: &str, destructor: &str) -> Result<(), Diagnostic> {
    if !parse::is_name(ty) || parse::is_reserved(ty) {
        return Err(fault(format!("{ty:?} cannot name a type of handles")));
    }
    if !destructor.is_empty() && !parse::is_name(destructor) {
        let help = "name the C function that frees one, or write `\"\"` if none does";
        return Err(fault(format!("{destructor:?} is not the name of a C function")).help(help));
    }
    Ok(())
}

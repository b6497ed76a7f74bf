//! Reading a manifest, and the TOML that it and the lock file share.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pit_diagnostics::{Code, Diagnostic, Diagnostics, Span, closest};
use toml_edit::{Document, Item};

use crate::locator::Locator;
use crate::{Budget, c, shown, unreadable};

/// The first that a directory has is its manifest.
pub const NAMES: [&str; 2] = ["cell.toml", "pit.toml"];

const KEYS: [&str; 7] = ["package", "version", "dependencies", "budget", "profile", "c", c::ALLOW_KEY];

pub fn find(directory: &Path) -> Option<PathBuf> {
    NAMES.into_iter().map(|name| directory.join(name)).find(|path| path.is_file())
}

pub fn fault(span: Option<Range<usize>>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Manifest, span.map(Span::from), message)
}

/// A space that TOML does not allow looks like one that it does, so the parser's own words would not explain it.
fn syntax_fault(text: &str, error: &toml_edit::TomlError) -> Diagnostic {
    let fault = fault(error.span(), format!("this is not valid TOML: {}", error.message()));
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = text[before.rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
    match line.chars().find(|character| character.is_whitespace() && !character.is_ascii()) {
        Some(space) => {
            fault.help(format!("this line has a `{}`: replace it with a plain space", space.escape_unicode()))
        }
        None => fault,
    }
}

pub struct TomlFile {
    pub path: PathBuf,
    pub document: Document<String>,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        Self::parse(path, &fs::read(path).map_err(|error| unreadable(path, &error))?)
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Diagnostics> {
        let report = |error| Diagnostics::of_file(shown(path), bytes, vec![error]);
        let text = str::from_utf8(bytes).map_err(|error| {
            report(fault(Some(error.valid_up_to()..error.valid_up_to()), "this is not valid UTF-8"))
        })?;
        let document = Document::parse(text.to_owned()).map_err(|error| report(syntax_fault(text, &error)))?;
        Ok(Self { path: path.to_owned(), document })
    }

    pub fn key_span(&self, key: &str) -> Option<Range<usize>> {
        self.document.key(key)?.span()
    }

    pub fn report(&self, errors: Vec<Diagnostic>) -> Diagnostics {
        Diagnostics::of_file(shown(&self.path), self.document.raw().as_bytes(), errors)
    }
}

pub struct Manifest {
    pub file: TomlFile,
    pub name: Option<String>,
    pub version: Option<String>,
    /// Sorted by alias.
    pub requirements: Vec<Requirement>,
    pub budgets: Vec<Budget>,
    /// From the manifest's directory.
    pub profiles: Vec<PathBuf>,
    pub libraries: BTreeMap<String, Arc<pit_c::Library>>,
    pub allowed_c: Vec<String>,
    pub warnings: Diagnostics,
}

/// A line of `[dependencies]`.
pub struct Requirement {
    pub alias: String,
    pub written: String,
    pub locator: Locator,
    pub span: Option<Range<usize>>,
}

pub fn check_alias(alias: &str) -> Result<(), String> {
    match alias {
        "" | "." | ".." => Err(format!("`{alias}` cannot be an alias")),
        _ if alias.contains('/') => Err(format!("the alias `{alias}` has a `/` in it")),
        _ => Ok(()),
    }
}

fn requirement(alias: &str, item: &Item) -> Result<Requirement, Diagnostic> {
    const EXAMPLE: &str = "write `alias = \"../path\"` or `alias = \"host/owner/repo#tag\"`";
    check_alias(alias).map_err(|message| fault(item.span(), message))?;
    let not_text = || fault(item.span(), format!("the locator of `{alias}` is not a text")).help(EXAMPLE);
    let written = item.as_str().ok_or_else(not_text)?;
    let locator = Locator::parse(written).map_err(|message| fault(item.span(), message).help(EXAMPLE))?;
    Ok(Requirement { alias: alias.to_owned(), written: written.to_owned(), locator, span: item.span() })
}

fn budgets(table: &Item, errors: &mut Vec<Diagnostic>) -> Vec<Budget> {
    const EXAMPLE: &str = "write `[budget]`, and under it `total = \"500 KiB\"`";
    let Some(entries) = table.as_table_like() else {
        errors.push(fault(table.span(), "`budget` is not a table").help(EXAMPLE));
        return Vec::new();
    };
    let budget = |(part, item): (&str, &Item)| {
        let size = item.as_str().map(str::to_owned).or_else(|| Some(item.as_integer()?.to_string()));
        let budget = size.ok_or_else(|| "this is not a size".to_owned()).and_then(|size| Budget::new(part, &size));
        budget.map_err(|message| errors.push(fault(item.span(), message).help(EXAMPLE))).ok()
    };
    entries.iter().filter_map(budget).collect()
}

fn profiles(item: &Item, errors: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let paths = match item.as_array() {
        Some(list) => list.iter().map(|path| path.as_str().map(PathBuf::from)).collect(),
        None => item.as_str().map(|path| vec![path.into()]),
    };
    paths.unwrap_or_else(|| {
        let help = "write `profile = \"app.profile\"`, with a file from `pit profile --save`";
        errors.push(fault(item.span(), "`profile` is not a path, or a list of paths").help(help));
        Vec::new()
    })
}

/// An error for a near miss, which would switch off what its author meant to set, and a warning for any other.
fn unknown_key(file: &TomlFile, key: &str) -> Diagnostic {
    let (span, message) = (file.key_span(key), format!("a manifest has no key `{key}`"));
    // A longer name, such as `dev-dependencies`, is meant to be another.
    match closest(key, KEYS).filter(|near| key.len() <= near.len() + 2) {
        Some(near) => fault(span, message).help(format!("did you mean `{near}`?")),
        None => Diagnostic::new(Code::UnknownKey, span.map(Span::from), message)
            .help(format!("it has no effect; the keys are `{}`", KEYS.join("`, `"))),
    }
}

impl Manifest {
    /// One that the user can change, and so hears of each unknown key.
    pub fn own(file: TomlFile) -> Result<Self, Diagnostics> {
        let unknown = file.document.iter().filter(|(key, _)| !KEYS.contains(key));
        let (errors, warnings) = unknown.map(|(key, _)| unknown_key(&file, key)).partition(|it| it.code.is_error());
        let warnings = file.report(warnings);
        Ok(Self { warnings, ..Self::read(file, errors)? })
    }

    pub fn fetched(file: TomlFile) -> Result<Self, Diagnostics> {
        Self::read(file, Vec::new())
    }

    fn read(file: TomlFile, mut errors: Vec<Diagnostic>) -> Result<Self, Diagnostics> {
        let [name, version] = ["package", "version"].map(|key| {
            let item = file.document.get(key)?;
            if !item.is_str() {
                errors.push(
                    fault(item.span(), format!("`{key}` is not a text")).help(format!("write `{key} = \"...\"`")),
                );
            }
            item.as_str().map(str::to_owned)
        });
        let mut requirements = Vec::new();
        if let Some(item) = file.document.get("dependencies") {
            if !item.is_table_like() {
                errors.push(fault(item.span(), "`dependencies` is not a table").help("write `[dependencies]`"));
            }
            for (alias, item) in item.as_table_like().into_iter().flat_map(|table| table.iter()) {
                match requirement(alias, item) {
                    Ok(requirement) => requirements.push(requirement),
                    Err(error) => errors.push(error),
                }
            }
        }
        requirements.sort_by(|a, b| a.alias.cmp(&b.alias));
        let budgets = file.document.get("budget").map_or_else(Vec::new, |table| budgets(table, &mut errors));
        let profiles = file.document.get("profile").map_or_else(Vec::new, |item| profiles(item, &mut errors));
        let (libraries, allowed_c) = (c::libraries(&file, &mut errors), c::allowed(&file, &mut errors));
        if !errors.is_empty() {
            return Err(file.report(errors));
        }
        Ok(Self {
            file,
            name,
            version,
            requirements,
            budgets,
            profiles,
            libraries,
            allowed_c,
            warnings: Diagnostics::default(),
        })
    }
}

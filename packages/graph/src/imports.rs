//! Resolving a unit's imports, and the errors for those that name nothing.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pit_diagnostics::{Code, Diagnostic, Diagnostics, Location, SourceFile, Span, closest};
use pit_frontend::{Kind, REPORT_LIMIT};
use pit_packages::{Embedding, Extension, Miss, Package, Packages, Source};
use pit_unit_format::Import;
use rustc_hash::FxHashMap;

use crate::c::{self, Declared};
use crate::file::File;
use crate::origin::Origin;

/// Modules that the language names but this version lacks.
const UNSUPPORTED: [&str; 2] = ["nota", "wota"];

/// Before a core module's name, it keeps a package's file from hiding that module from a program that `pit` writes.
/// No file's name can hold it.
pub const CORE_PREFIX: char = '\0';

type Paths = Arc<[String]>;

pub struct Resolver<'load> {
    packages: &'load Packages,
    /// What each package's files could have written, kept because one missing module can be asked for by thousands.
    known_paths: Mutex<FxHashMap<(PathBuf, Extension), Paths>>,
}

fn extension_of(starts: bool) -> Extension {
    if starts { Extension::Program } else { Extension::Module }
}

/// The package whose C library an import asks for, if it asks for one, and the library's name.
fn library_named<'a>(from: &'a Origin, import: Import<'a>) -> Option<(&'a Arc<Package>, &'a str)> {
    Some((&from.source()?.package, import.path.strip_prefix(pit_c::PREFIX).filter(|_| !import.starts)?))
}

/// The quoted path of an import, which starts at its position.
pub fn span_of(source: &SourceFile, import: Import<'_>) -> Span {
    let start =
        source.offset(Location { line: import.position.line as usize, column: import.position.column as usize });
    let literal = &source.text.as_bytes()[start..];
    let length = literal.iter().skip(1).position(|&byte| byte == literal[0]).map_or(0, |inside| inside + 2);
    (start..start + length).into()
}

impl<'load> Resolver<'load> {
    pub fn new(packages: &'load Packages) -> Self {
        Self { packages, known_paths: Mutex::default() }
    }

    /// What each of the file's imports names, and the errors.
    pub fn resolve_all(&self, file: &File) -> (Vec<Option<Origin>>, Diagnostics) {
        let (mut errors, mut foreign_errors, mut source) = (Vec::new(), Diagnostics::default(), None);
        let resolve = |import| {
            match self.resolve(&file.origin, import) {
                Ok(origin) => return Some(origin),
                Err(Miss::Manifest(more)) => foreign_errors.append(more),
                Err(miss) if errors.len() < REPORT_LIMIT => {
                    let span =
                        span_of(source.get_or_insert_with(|| SourceFile::new(String::new(), &file.text)), import);
                    errors.push(self.explain(&file.origin, import, &miss, span));
                }
                Err(_) => {}
            }
            None
        };
        let targets = file.requests().map(resolve).collect();
        (targets, [file.report(errors), foreign_errors].into_iter().collect())
    }

    fn resolve(&self, from: &Origin, import: Import<'_>) -> Result<Origin, Miss> {
        if let Origin::Prebuilt(listed) = from
            && let Some(target) = listed.resolve(import)
        {
            return Ok(Origin::Prebuilt(target));
        }
        let found = from.source().filter(|from| from.embedding.is_none());
        let found = found.map(|from| self.packages.resolve(from, import.path, extension_of(import.starts)));
        match found.unwrap_or(Err(Miss::Absent)) {
            Err(Miss::Absent) if let Some((package, name)) = library_named(from, import) => {
                Declared::find(self.packages, package, name).map(Origin::Library).ok_or(Miss::Absent)
            }
            Err(Miss::Absent) if !import.starts => {
                let name = import.path.trim_start_matches(CORE_PREFIX);
                let (name, text) = pit_library::core_module(name).ok_or(Miss::Absent)?;
                Ok(Origin::Builtin { name, text, kind: Kind::CoreModule })
            }
            found => found.map(Origin::File),
        }
    }

    fn explain(&self, from: &Origin, import: Import<'_>, miss: &Miss, span: Span) -> Diagnostic {
        if let Origin::Prebuilt(listed) = from {
            return listed.explain(import);
        }
        if let Some((package, name)) = library_named(from, import) {
            return c::explain(self.packages, package, name, span);
        }
        let embedded = Embedding::split(import.path).filter(|_| !import.starts).map(|(_, path)| (path, "file"));
        let (path, noun) = embedded.unwrap_or((import.path, if import.starts { "program" } else { "module" }));
        let absent = Diagnostic::new(Code::NotFound, span, format!("there is no {noun} `{path}`"));
        match miss {
            Miss::Private(package) => {
                let message = format!("`{path}` is internal to the package `{}`", package.name);
                Diagnostic::new(Code::Private, span, message)
                    .help("only a package's own files may reach its `internal/`")
            }
            Miss::Absolute => absent.help("a path is never absolute: it is taken from the root of the package"),
            Miss::LeavesPackage => {
                absent.help("a path cannot leave its package; make the other a dependency with `pit add`")
            }
            _ if embedded.is_some() => {
                absent.help("give its whole name, from the root of the package or, after `./`, from this file")
            }
            _ if !import.starts && UNSUPPORTED.contains(&path.strip_suffix(".cm").unwrap_or(path)) => Diagnostic::new(
                Code::Unsupported,
                span,
                format!("the module `{path}` is not supported in this version"),
            ),
            _ => from.source().into_iter().fold(absent, |absent, from| self.advise(from, import, absent, span)),
        }
    }

    fn advise(&self, from: &Source, import: Import<'_>, absent: Diagnostic, literal: Span) -> Diagnostic {
        let (extension, other) = (extension_of(import.starts), extension_of(!import.starts));
        let stem =
            [extension, other].iter().find_map(|known| import.path.strip_suffix(known.suffix())).unwrap_or(import.path);
        if self.packages.resolve(from, stem, other).is_ok() {
            let (is, verb) = if import.starts { ("a module", "`use`") } else { ("a program", "`$start`") };
            return absent.help(format!("`{stem}{}` is {is}, which is for {verb}", other.suffix()));
        }
        let own = from.path.strip_suffix(extension.suffix());
        let known = self.known_paths(from, extension);
        let core = pit_library::CORE_MODULES
            .iter()
            .map(|&(name, _)| name)
            .chain(["math"])
            .filter(|_| !import.starts && !stem.starts_with('.'));
        let candidates = known.iter().map(String::as_str).filter(|&path| Some(path) != own).chain(core);
        let file_name = |path: &str| path.rsplit('/').next().map(str::to_owned);
        let elsewhere = || candidates.clone().find(|path| file_name(path) == file_name(stem));
        let help = match closest(stem.trim_start_matches("./"), candidates.clone()).or_else(elsewhere) {
            Some(near) => {
                return absent
                    .suggest(Span { start: literal.start + 1, end: literal.end.max(literal.start + 2) - 1 }, near);
            }
            None if stem.starts_with('.') => {
                format!("there is no `{stem}{}` from this file's directory", extension.suffix())
            }
            None => format!(
                "neither the package `{}` nor its dependencies have `{stem}{}`",
                from.package.name,
                extension.suffix()
            ),
        };
        absent.help(help)
    }

    fn known_paths(&self, from: &Source, extension: Extension) -> Paths {
        let mut known = self.known_paths.lock().expect("no task panicked");
        let entry = known.entry((from.package.root.clone(), extension));
        Arc::clone(entry.or_insert_with(|| self.packages.known_paths(&from.package, extension).into()))
    }
}

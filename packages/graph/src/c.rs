//! The C libraries that `use` names. Each stands as a built-in module, which is written from its declarations.

use std::sync::Arc;

use pit_c::{Library, PREFIX};
use pit_diagnostics::{Code, Diagnostic, Diagnostics, Span, closest};
use pit_packages::{ALLOW_C_KEY, Package, Packages};
use rustc_hash::FxHashMap;

use crate::file::File;

#[derive(Clone)]
pub struct Declared {
    pub package: Arc<Package>,
    pub library: Arc<Library>,
    /// That of its module, as traces would show it.
    pub path: String,
}

impl Declared {
    /// The library of this name, if the package declares it and may use it.
    pub fn find(packages: &Packages, package: &Arc<Package>, name: &str) -> Option<Self> {
        let library = Arc::clone(package.libraries.get(name).filter(|_| packages.allows_c_in(package))?);
        let directory = if package.root == packages.root().root { String::new() } else { format!("{}/", package.name) };
        Some(Self { package: Arc::clone(package), library, path: format!("{directory}{PREFIX}{name}.cm") })
    }
}

/// Why [`Declared::find`] gave nothing.
pub fn explain(packages: &Packages, package: &Package, name: &str, span: Span) -> Diagnostic {
    if !package.libraries.contains_key(name) {
        let near = closest(name, package.libraries.keys().map(String::as_str));
        let declare = || format!("declare it in the package's own manifest, under `[c.{name}]`");
        let help = near.map_or_else(declare, |near| format!("did you mean `{PREFIX}{near}`?"));
        return Diagnostic::new(Code::NotFound, span, format!("there is no C library `{name}`")).help(help);
    }
    let message = format!("the package `{}` uses C, which the root manifest does not allow it to", package.name);
    Diagnostic::new(Code::Untrusted, span, message).help(match packages.route_to(package) {
        Some(route) => format!("if you trust it, put `{ALLOW_C_KEY} = [{route:?}]` at the top of the root manifest"),
        None => format!("if you trust it, make it a dependency, and list its alias in `{ALLOW_C_KEY}`"),
    })
}

/// An error for each library that declares a function which an earlier one has from somewhere else. A program has one
/// function of each name, so one of the two would call the other's.
pub fn namesakes(files: &[File]) -> Diagnostics {
    let mut providers = FxHashMap::default();
    let libraries = files.iter().filter_map(|file| Some((file, file.library.as_ref()?)));
    let errors = libraries.filter_map(|(file, library)| {
        let mut firsts = library.symbols.iter().map(|name| (name, *providers.entry(name).or_insert((file, library))));
        let (name, (other, _)) = firsts.find(|(_, (_, first))| !library.may_be(first))?;
        let message = format!("`{name}` is also declared by {}, which names another library", other.path);
        let error = Diagnostic::new(Code::Namesake, None, message);
        let help = "a program has one C function of each name: declare it once, or name the same files in both";
        Some(Diagnostics::of_file(&file.path, b"", vec![error.help(help)]))
    });
    errors.collect()
}

/// The source of the module that has this path, and what the linker needs to know of its library.
pub fn load(library: &Library, path: &str) -> (String, pit_unit_format::Library) {
    let pit_c::Table { name, linux, macos, archives, .. } = library.table().clone();
    let package = path.rsplit_once(PREFIX).map_or(path, |(package, _)| package);
    (library.module(package), pit_unit_format::Library { name, linux, macos, archives, symbols: library.symbols() })
}

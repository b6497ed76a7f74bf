//! The C libraries that `use` names. Each stands as a built-in module, which is written from its declarations.

use std::sync::Arc;

use pit_c::{Library, PREFIX};
use pit_diagnostics::{Code, Diagnostic, Span, closest};
use pit_packages::{ALLOW_C_KEY, Package, Packages};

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

/// The source of the module that has this path, and what the linker needs to know of its library.
pub fn load(library: &Library, path: &str) -> (String, pit_unit_format::Library) {
    let pit_c::Table { name, linux, macos, archives, .. } = library.table().clone();
    let package = path.rsplit_once(PREFIX).map_or(path, |(package, _)| package);
    (library.module(package), pit_unit_format::Library { name, linux, macos, archives, symbols: library.symbols() })
}

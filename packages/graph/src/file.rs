//! One module of a program, and what compiling it gave.

use std::borrow::Cow;

use pit_cache::Key;
use pit_diagnostics::{Diagnostic, Diagnostics};
use pit_frontend::Extras;
use pit_unit_format::{Import, Library, OwnedUnit};
use rayon::prelude::*;

use crate::origin::Origin;

/// Stands among a file's imports for one that did not resolve.
pub const UNRESOLVED: u32 = u32::MAX;

pub struct File {
    pub origin: Origin,
    /// As traces show it.
    pub path: String,
    pub text: Cow<'static, [u8]>,
    /// A hash of its text, its kind, its extras and the front end; or of its unit, if that is prebuilt.
    pub key: Key,
    pub unit: Option<OwnedUnit>,
    /// Stands in for the unit of a file with errors, to say what it imports.
    pub outline: Option<OwnedUnit>,
    /// The C library that it stands for.
    pub library: Option<Library>,
    pub was_cached: bool,
    /// Absent if it has some that the cache did not keep.
    pub warnings: Option<Vec<Diagnostic>>,
    pub errors: Diagnostics,
    /// The file that each of the unit's imports names.
    pub imports: Vec<u32>,
}

impl File {
    pub fn new(origin: Origin) -> Self {
        Self {
            origin,
            path: String::new(),
            text: Cow::default(),
            key: Key::default(),
            unit: None,
            outline: None,
            library: None,
            was_cached: false,
            warnings: Some(Vec::new()),
            errors: Diagnostics::default(),
            imports: Vec::new(),
        }
    }

    /// Gives it the unit of its text.
    pub fn compile(&mut self, extras: Extras<'_>) -> Result<(), Diagnostics> {
        let kind = self.origin.kind();
        let compiled = pit_frontend::compile_with(&self.text, kind, extras).map_err(|errors| {
            self.outline = pit_frontend::outline(&self.text, kind);
            self.report(errors)
        })?;
        (self.unit, self.warnings) = (Some(compiled.unit), Some(compiled.warnings));
        Ok(())
    }

    pub fn requests(&self) -> impl Iterator<Item = Import<'_>> {
        let unit = self.unit.as_ref().or(self.outline.as_ref());
        unit.into_iter().flat_map(|unit| unit.view().imports())
    }

    pub fn report(&self, mut diagnostics: Vec<Diagnostic>) -> Diagnostics {
        if let Origin::Prebuilt(_) = self.origin {
            // There is no source to point into.
            diagnostics.iter_mut().for_each(|diagnostic| diagnostic.span = None);
        }
        if diagnostics.is_empty() {
            Diagnostics::default()
        } else {
            Diagnostics::of_file(self.origin.shown(), &self.text, diagnostics)
        }
    }

    pub fn has_warnings(&self) -> bool {
        self.warnings.as_ref().is_none_or(|warnings| !warnings.is_empty())
    }

    pub fn warnings(&self) -> Diagnostics {
        let compile_again = || Some(pit_frontend::compile(&self.text, self.origin.kind()).ok()?.warnings);
        self.report(self.warnings.clone().or_else(compile_again).unwrap_or_default())
    }
}

/// Fetched and built-in files are not the user's to fix, so they have none.
pub fn warnings<'graph>(files: impl IntoIterator<Item = &'graph File>) -> Diagnostics {
    let is_own = |file: &&File| file.origin.source().is_some_and(|source| source.package.checkout.is_none());
    let own: Vec<_> = files.into_iter().filter(is_own).collect();
    own.into_par_iter().map(File::warnings).collect::<Vec<_>>().into_iter().collect()
}

//! What a C name stands for, which depends on who uses it.

use crate::archive::Piece;
use crate::image::Body;
use crate::{AtomId, Error, Image, c_library};

/// Symbols that start with this belong to the program or the runtime, and are never looked for in the C library.
const OWN_PREFIX: &str = "pit_";

/// A function or datum that the loader finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Import<'a> {
    pub name: &'a str,
    /// A shared library, as the loader is to be asked for it, or `None` for the system's C library.
    pub library: Option<&'a str>,
}

/// An atom, and an offset from its start.
pub(crate) type Address = (AtomId, i64);

impl<'a> Image<'a> {
    /// Finds a function or datum of the runtime by its C name.
    pub fn symbol(&mut self, name: &str) -> Result<AtomId, Error> {
        let found = self.archives.find_own(name)?.ok_or_else(|| Error::MissingSymbol(name.to_owned()))?;
        self.starting_with(name, found)
    }

    /// Finds a function of the files that were [added](Self::add_file), which must all have been by now.
    pub fn foreign_symbol(&mut self, name: &str) -> Result<Option<AtomId>, Error> {
        self.archives.find_foreign(name)?.map(|found| self.starting_with(name, found)).transpose()
    }

    /// The names of all that the runtime offers to programs, sorted.
    pub fn offered_symbols(&self) -> Vec<&'a str> {
        let mut names: Vec<_> = self.archives.own_names().filter(|name| name.starts_with(OWN_PREFIX)).collect();
        names.sort_unstable();
        names
    }

    /// Lets the runtime refer to `id` by a C name. This must come before [`strip`](Self::strip).
    pub fn export(&mut self, name: &'a str, id: AtomId) {
        self.exports.insert(name, id);
    }

    /// Refers to a function or datum of a shared library, which is never opened. A static image has its own C library.
    pub fn import(&mut self, import: Import<'a>) -> Result<AtomId, Error> {
        let library = import.library.filter(|library| !c_library::is_named(self.target.os, library));
        let Import { name, .. } = import;
        match (self.target.is_static(), library) {
            (false, _) => Ok(self.bind(Import { name, library })),
            (true, None) => self.symbol(c_library::musl_spelling(name)),
            (true, Some(library)) => Err(Error::SharedLibrary { name: name.to_owned(), library: library.to_owned() }),
        }
    }

    /// Says where the user's files can find a name that none of them defines.
    pub fn declare(&mut self, import: Import<'a>) {
        self.declared.entry(import.name).or_insert(import);
    }

    /// The runtime looks in the program and in itself, and leaves the rest to the system's C library.
    pub(crate) fn resolve_own(&mut self, name: &'a str) -> Result<Option<Address>, Error> {
        if let Some(&id) = self.exports.get(name) {
            return Ok(Some((id, 0)));
        }
        Ok(match self.archives.find_own(name)? {
            Some((piece, offset)) => Some((self.piece(piece), offset)),
            None if name.starts_with(OWN_PREFIX) || self.target.is_static() => None,
            None => Some((self.bind(Import { name, library: None }), 0)),
        })
    }

    /// The user's files look in one another, the C library and what comes with the runtime, and last in declarations.
    pub(crate) fn resolve_foreign(&mut self, name: &'a str) -> Result<Option<Address>, Error> {
        if let Some((piece, offset)) = self.archives.find_foreign(name)? {
            return Ok(Some((self.piece(piece), offset)));
        }
        if !self.target.is_static() && c_library::has(self.target.os, name) {
            return Ok(Some((self.bind(Import { name, library: None }), 0)));
        }
        let own_name = if self.target.is_static() { c_library::musl_spelling(name) } else { name };
        if let Some((piece, offset)) = self.archives.find_own(own_name)? {
            return Ok(Some((self.piece(piece), offset)));
        }
        self.declared.get(name).copied().map(|import| Ok((self.import(import)?, 0))).transpose()
    }

    fn bind(&mut self, import: Import<'a>) -> AtomId {
        if let Some(&id) = self.imports.get(&import) {
            return id;
        }
        let id = self.push(Body::Import(import));
        self.imports.insert(import, id);
        id
    }

    fn starting_with(&mut self, name: &str, (piece, offset): (Piece, i64)) -> Result<AtomId, Error> {
        match offset {
            0 => Ok(self.piece(piece)),
            _ => Err(self.archives.source(piece.member).error(format!("`{name}` is not the start of a function"))),
        }
    }
}

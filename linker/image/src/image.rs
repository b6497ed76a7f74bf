//! The table of atoms, and the names by which the program and the runtime find each other.

use rustc_hash::FxHashMap;

use crate::archive::{Archive, Piece, Referent};
use crate::{Atom, AtomId, Error, Origin, Relocation, RelocationKind, Target};

/// Symbols that start with this belong to the program or the runtime, and are never looked for in the C library.
const OWN_PREFIX: &str = "pit_";

/// A program being gathered.
pub struct Image<'a> {
    pub(crate) target: Target,
    archive: Archive<'a>,
    pub(crate) nodes: Vec<Node<'a>>,
    /// The defined atoms, in the order of their definition.
    pub(crate) order: Vec<AtomId>,
    pub(crate) entry: AtomId,
    /// Live atoms whose references have not been followed yet.
    pub(crate) pending: Vec<AtomId>,
    exports: FxHashMap<&'a str, AtomId>,
    imports: FxHashMap<&'a str, AtomId>,
    pieces: FxHashMap<Piece, AtomId>,
    pub(crate) slots: FxHashMap<(AtomId, i64), AtomId>,
    pub(crate) stubs: FxHashMap<AtomId, AtomId>,
}

pub(crate) struct Node<'a> {
    pub body: Body<'a>,
    /// Set once the atom is live. A root is reached by itself.
    pub reached_by: Option<AtomId>,
}

pub(crate) enum Body<'a> {
    Reserved,
    /// A piece of the runtime, which is read only if something reaches it.
    Unread(Piece),
    Import(&'a str),
    Defined(Atom<'a>, Origin),
}

impl Node<'_> {
    pub fn name(&self) -> &str {
        match &self.body {
            Body::Reserved | Body::Unread(_) => "",
            Body::Import(name) => name,
            Body::Defined(atom, _) => &atom.name,
        }
    }

    pub fn relocations(&self) -> &[Relocation] {
        match &self.body {
            Body::Defined(atom, _) => &atom.relocations,
            Body::Reserved | Body::Unread(_) | Body::Import(_) => &[],
        }
    }
}

impl<'a> Image<'a> {
    /// Starts an image from the runtime's static library, whose C function `main` is the entry.
    pub fn new(target: Target, runtime: &'a [u8]) -> Result<Self, Error> {
        let mut image = Self {
            target,
            archive: Archive::parse(target, runtime)?,
            nodes: Vec::new(),
            order: Vec::new(),
            entry: AtomId(0),
            pending: Vec::new(),
            exports: FxHashMap::default(),
            imports: FxHashMap::default(),
            pieces: FxHashMap::default(),
            slots: FxHashMap::default(),
            stubs: FxHashMap::default(),
        };
        image.entry = image.symbol("main")?;
        image.keep(image.entry);
        Ok(image)
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// The atom where execution starts.
    pub fn entry(&self) -> AtomId {
        self.entry
    }

    /// Gives an id to an atom that [`define`](Self::define) supplies later, or never if nothing live refers to it.
    pub fn reserve(&mut self) -> AtomId {
        self.push(Body::Reserved)
    }

    /// Supplies a reserved atom. Within a section the program's atoms come first, in the order of their definition.
    pub fn define(&mut self, id: AtomId, atom: Atom<'a>) {
        assert!(matches!(self.nodes[id.index()].body, Body::Reserved), "`{}` is defined twice", atom.name);
        self.store(id, atom, Origin::Program);
    }

    /// Reserves and defines an atom.
    pub fn add(&mut self, atom: Atom<'a>) -> AtomId {
        self.add_from(Origin::Program, atom)
    }

    /// Finds a function or datum of the runtime by its C name.
    pub fn symbol(&mut self, name: &str) -> Result<AtomId, Error> {
        match self.archive.find(name)? {
            Some((piece, 0)) => Ok(self.piece(piece)),
            Some(_) => Err(Error::Archive(format!("`{name}` is in the middle of another symbol's section"))),
            None => Err(Error::MissingSymbol(name.to_owned())),
        }
    }

    /// The names of all that the runtime offers to programs, sorted.
    pub fn offered_symbols(&self) -> Vec<&'a str> {
        let mut names: Vec<_> = self.archive.names().filter(|name| name.starts_with(OWN_PREFIX)).collect();
        names.sort_unstable();
        names
    }

    /// Lets the runtime refer to `id` by a C name. This must come before [`strip`](Self::strip).
    pub fn export(&mut self, name: &'a str, id: AtomId) {
        self.exports.insert(name, id);
    }

    /// Refers to a function or datum of the C library.
    pub fn import(&mut self, name: &'a str) -> AtomId {
        if let Some(&id) = self.imports.get(name) {
            return id;
        }
        let id = self.push(Body::Import(name));
        self.imports.insert(name, id);
        id
    }

    /// Makes `start_up` the entry, for systems where code has to run before `main`.
    pub fn start_with(&mut self, start_up: Atom<'a>) {
        self.entry = self.add_from(Origin::Linker, start_up);
        self.keep(self.entry);
    }

    pub(crate) fn add_from(&mut self, origin: Origin, atom: Atom<'a>) -> AtomId {
        let id = self.reserve();
        self.store(id, atom, origin);
        id
    }

    fn push(&mut self, body: Body<'a>) -> AtomId {
        let id = AtomId(u32::try_from(self.nodes.len()).expect("atoms outnumber ids only after memory runs out"));
        self.nodes.push(Node { body, reached_by: None });
        id
    }

    fn store(&mut self, id: AtomId, atom: Atom<'a>, origin: Origin) {
        self.nodes[id.index()].body = Body::Defined(atom, origin);
        self.order.push(id);
    }

    fn piece(&mut self, piece: Piece) -> AtomId {
        if let Some(&id) = self.pieces.get(&piece) {
            return id;
        }
        let id = self.push(Body::Unread(piece));
        self.pieces.insert(piece, id);
        id
    }

    /// Turns a piece of the runtime into an atom, giving ids to all that it refers to.
    pub(crate) fn read(&mut self, id: AtomId, piece: Piece) -> Result<(), Error> {
        let (atom, references) = self.archive.read(piece)?;
        let mut relocations = Vec::with_capacity(references.len());
        for reference in references {
            let (mut target, mut offset) = match reference.referent {
                Referent::Place(place) => {
                    let (piece, offset) = self.archive.locate(piece.member, place)?;
                    (self.piece(piece), offset)
                }
                Referent::Name(name) => self.resolve(name)?,
            };
            if reference.through_slot {
                // On x86 the addend only allows for the instruction's length; on arm64 it is part of the address.
                if reference.kind != RelocationKind::Relative32 {
                    (target, offset) = (self.slot(target, offset + reference.addend), -reference.addend);
                } else {
                    (target, offset) = (self.slot(target, offset), 0);
                }
            }
            let addend = offset + reference.addend;
            relocations.push(Relocation { offset: reference.offset, kind: reference.kind, target, addend });
        }
        self.store(id, atom.with_relocations(relocations), Origin::Runtime);
        Ok(())
    }

    /// Looks for a name in the program, then the runtime, and else leaves it to the C library.
    fn resolve(&mut self, name: &'a str) -> Result<(AtomId, i64), Error> {
        if let Some(&id) = self.exports.get(name) {
            return Ok((id, 0));
        }
        match self.archive.find(name)? {
            Some((piece, offset)) => Ok((self.piece(piece), offset)),
            None if name.starts_with(OWN_PREFIX) => Err(Error::MissingSymbol(name.to_owned())),
            None => Ok((self.import(name), 0)),
        }
    }
}

//! The table of atoms, and what goes into it.

use rustc_hash::FxHashMap;

use crate::archive::{Archives, Piece, Reference};
use crate::{Atom, AtomId, Error, Import, MemberId, Origin, Relocation, Target};

/// A program being gathered.
pub struct Image<'a> {
    pub(crate) target: Target,
    pub(crate) archives: Archives<'a>,
    pub(crate) nodes: Vec<Node<'a>>,
    /// The defined atoms, in the order of their definition.
    pub(crate) order: Vec<AtomId>,
    pub(crate) entry: AtomId,
    /// Live atoms whose references have not been followed yet.
    pub(crate) pending: Vec<AtomId>,
    pub(crate) exports: FxHashMap<&'a str, AtomId>,
    pub(crate) imports: FxHashMap<Import<'a>, AtomId>,
    /// What object files may import besides the C library's usual names.
    pub(crate) declared: FxHashMap<&'a str, Import<'a>>,
    /// What must run before `main`: each function's priority, any file that asks for it, and a pointer to it.
    pub(crate) constructors: Vec<(u32, Option<MemberId>, Relocation)>,
    /// The atoms of musl that have a weak default for now, each with the index of its relocation and what that was for.
    pub(crate) defaults: Vec<(AtomId, usize, MemberId, Reference<'a>)>,
    pieces: FxHashMap<Piece, AtomId>,
    pub(crate) slots: FxHashMap<(AtomId, i64), AtomId>,
    pub(crate) stubs: FxHashMap<AtomId, AtomId>,
    pub(crate) copies: FxHashMap<AtomId, AtomId>,
}

pub(crate) struct Node<'a> {
    pub body: Body<'a>,
    /// Set once the atom is live. A root is reached by itself.
    pub reached_by: Option<AtomId>,
}

pub(crate) enum Body<'a> {
    Reserved,
    /// A piece of an object file, which is read only if something reaches it.
    Unread(Piece),
    Import(Import<'a>),
    Defined(Atom<'a>, Origin),
}

impl Node<'_> {
    pub fn name(&self) -> &str {
        match &self.body {
            Body::Reserved | Body::Unread(_) => "",
            Body::Import(import) => import.name,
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
            archives: Archives::new(target),
            nodes: Vec::new(),
            order: Vec::new(),
            entry: AtomId(0),
            pending: Vec::new(),
            exports: FxHashMap::default(),
            imports: FxHashMap::default(),
            declared: FxHashMap::default(),
            constructors: Vec::new(),
            defaults: Vec::new(),
            pieces: FxHashMap::default(),
            slots: FxHashMap::default(),
            stubs: FxHashMap::default(),
            copies: FxHashMap::default(),
        };
        image.archives.add_own("the runtime", runtime, Origin::Runtime)?;
        image.entry = image.symbol("main")?;
        image.keep(image.entry);
        Ok(image)
    }

    /// Adds an archive of what the runtime leaves undefined, or of what the user's files may.
    pub fn add_support(&mut self, archive: &'a [u8]) -> Result<(), Error> {
        self.archives.add_own("the runtime's library", archive, Origin::Support)
    }

    /// Adds a static library or an object file of the user's. Only what is reached goes into the image.
    pub fn add_file(&mut self, name: &'a str, bytes: &'a [u8]) -> Result<(), Error> {
        self.archives.add_foreign(name, bytes)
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

    pub(crate) fn push(&mut self, body: Body<'a>) -> AtomId {
        let id = AtomId(u32::try_from(self.nodes.len()).expect("atoms outnumber ids only after memory runs out"));
        self.nodes.push(Node { body, reached_by: None });
        id
    }

    pub(crate) fn store(&mut self, id: AtomId, atom: Atom<'a>, origin: Origin) {
        self.nodes[id.index()].body = Body::Defined(atom, origin);
        self.order.push(id);
    }

    pub(crate) fn piece(&mut self, piece: Piece) -> AtomId {
        if let Some(&id) = self.pieces.get(&piece) {
            return id;
        }
        let id = self.push(Body::Unread(piece));
        self.pieces.insert(piece, id);
        id
    }
}

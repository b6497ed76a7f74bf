//! Reads static libraries and object files, one piece at a time.
//!
//! Opening a file only indexes its global symbols. A piece (a function, a datum or one literal) is decoded when
//! stripping reaches it, so unwind tables, debug information and unused code are never looked at.
//!
//! The runtime's names and those of the user's files are kept apart, so neither can clash with the other or replace it.

mod container;
mod elf;
mod macho;
mod object_file;

use std::collections::hash_map::Entry;
use std::fmt;

use rustc_hash::FxHashMap;

pub use self::container::universal_slice;
use self::object_file::{Fault, Global, ObjectFile, Strength};
pub(crate) use self::object_file::{Reference, Referent, SectionOffset};
use crate::{Atom, Error, Origin, Target};

/// Every object file of a link.
pub(crate) struct Archives<'a> {
    target: Target,
    members: Vec<Member<'a>>,
    /// What the runtime defines, and the libraries that come with it.
    own: FxHashMap<&'a str, Definition>,
    foreign: FxHashMap<&'a str, Definition>,
    foreign_files: Vec<&'a [u8]>,
    /// The strong names of the foreign members that the image uses.
    claimed: FxHashMap<&'a str, MemberId>,
}

/// Names an object file within one [`Image`](crate::Image).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemberId(u32);

impl MemberId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where an object file came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    pub file: &'a str,
    /// Its name within the file, if that is an archive.
    pub member: Option<&'a str>,
}

struct Member<'a> {
    source: Source<'a>,
    origin: Origin,
    object: Box<dyn ObjectFile<'a> + Send + Sync + 'a>,
    is_used: bool,
}

#[derive(Clone, Copy)]
struct Definition {
    member: MemberId,
    place: SectionOffset,
    strength: Strength,
    /// A member of another file that has as good a claim to the name.
    rival: Option<MemberId>,
}

/// The part of a member's section that becomes one atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Piece {
    pub member: MemberId,
    start: SectionOffset,
    end: u64,
}

impl<'a> Archives<'a> {
    pub fn new(target: Target) -> Self {
        let (members, own, foreign, foreign_files, claimed) = Default::default();
        Self { target, members, own, foreign, foreign_files, claimed }
    }

    /// A name that an earlier library defines stays its own.
    pub fn add_own(&mut self, file: &'a str, bytes: &'a [u8], origin: Origin) -> Result<(), Error> {
        let first = self.members.len();
        for (member, Global { name, place, strength }) in self.open(file, bytes, |_| origin)? {
            match self.own.entry(name) {
                Entry::Occupied(it) if it.get().member.index() < first || it.get().strength >= strength => {}
                entry => drop(entry.insert_entry(Definition { member, place, strength, rival: None })),
            }
        }
        Ok(())
    }

    /// Within an archive the first of two equal definitions wins, as it does with any linker.
    pub fn add_foreign(&mut self, file: &'a str, bytes: &'a [u8]) -> Result<(), Error> {
        // Two packages may well bring the same library.
        if self.foreign_files.contains(&bytes) {
            return Ok(());
        }
        self.foreign_files.push(bytes);
        let first = self.members.len();
        for (member, Global { name, place, strength }) in self.open(file, bytes, Origin::Foreign)? {
            match self.foreign.entry(name) {
                Entry::Occupied(mut earlier) if earlier.get().strength >= strength => {
                    if strength == Strength::Strong && earlier.get().member.index() < first {
                        earlier.get_mut().rival.get_or_insert(member);
                    }
                }
                entry => drop(entry.insert_entry(Definition { member, place, strength, rival: None })),
            }
        }
        Ok(())
    }

    /// Adds a file's members, and gives what they define.
    fn open(
        &mut self,
        file: &'a str,
        bytes: &'a [u8],
        origin: impl Fn(MemberId) -> Origin,
    ) -> Result<Vec<(MemberId, Global<'a>)>, Error> {
        let whole = Source { file, member: None };
        let mut globals = Vec::new();
        for (member, bytes) in container::members(self.target, bytes).map_err(|fault| whole.blame(fault))? {
            let (id, source) = (MemberId(self.members.len() as u32), Source { file, member });
            let object = container::parse(self.target, bytes).map_err(|fault| source.blame(fault))?;
            globals.extend(object.globals().map_err(|fault| source.blame(fault))?.into_iter().map(|it| (id, it)));
            self.members.push(Member { source, origin: origin(id), object, is_used: false });
        }
        Ok(globals)
    }

    pub fn own_names(&self) -> impl Iterator<Item = &'a str> {
        self.own.keys().copied()
    }

    pub fn origin(&self, member: MemberId) -> Origin {
        self.members[member.index()].origin
    }

    pub fn source(&self, member: MemberId) -> Source<'a> {
        self.members[member.index()].source
    }

    /// By member.
    pub fn sources(&self) -> Vec<Source<'a>> {
        self.members.iter().map(|member| member.source).collect()
    }

    /// The piece that holds one of the runtime's symbols, and the symbol's offset in it.
    pub fn find_own(&self, name: &str) -> Result<Option<(Piece, i64)>, Error> {
        self.own.get(name).map(|it| self.locate(it.member, it.place)).transpose()
    }

    /// The same, for a symbol of the user's files.
    pub fn find_foreign(&self, name: &str) -> Result<Option<(Piece, i64)>, Error> {
        let locate = |definition: &Definition| match definition.rival {
            Some(rival) => Err(self.duplicate(name, [definition.member, rival])),
            None => self.locate(definition.member, definition.place),
        };
        self.foreign.get(name).map(locate).transpose()
    }

    /// The piece that holds `place`, and the offset of `place` in it.
    pub fn locate(&self, member: MemberId, place: SectionOffset) -> Result<(Piece, i64), Error> {
        let Member { object, source, .. } = &self.members[member.index()];
        let range = object.piece_around(place).map_err(|fault| source.blame(fault))?;
        let piece = Piece { member, start: SectionOffset { offset: range.start, ..place }, end: range.end };
        Ok((piece, (place.offset - range.start) as i64))
    }

    /// Decodes `piece`, and any others that cannot be parted from it. They must stay in this order, with no gaps.
    pub fn read(&self, piece: Piece) -> Result<Vec<(Piece, Atom<'a>, Vec<Reference<'a>>)>, Error> {
        let Member { object, source, .. } = &self.members[piece.member.index()];
        let parts = object.read(piece.start, piece.end).map_err(|fault| source.blame(fault))?;
        let piece_at =
            |offset, size| Piece { start: SectionOffset { offset, ..piece.start }, end: offset + size, ..piece };
        Ok(parts
            .into_iter()
            .map(|(offset, atom, references)| (piece_at(offset, atom.size), atom, references))
            .collect())
    }

    /// Notes that the image uses a foreign member. The first time, this gives its constructors, with their priorities.
    pub fn start_using(&mut self, id: MemberId) -> Result<Vec<(u32, Reference<'a>)>, Error> {
        if std::mem::replace(&mut self.members[id.index()].is_used, true) {
            return Ok(Vec::new());
        }
        let Member { object, source, .. } = &self.members[id.index()];
        for global in object.globals().map_err(|fault| source.blame(fault))? {
            if global.strength == Strength::Strong
                && let Some(other) = self.claimed.insert(global.name, id)
            {
                return Err(self.duplicate(global.name, [other.min(id), other.max(id)]));
            }
        }
        object.constructors().map_err(|fault| source.blame(fault))
    }

    /// Notes that the image uses a member of the support library, and so, as other linkers see it, all that this needs.
    pub fn start_using_support(&mut self, id: MemberId) -> Result<(), Error> {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let Member { object, source, origin, is_used } = &mut self.members[id.index()];
            if *origin == Origin::Support && !std::mem::replace(is_used, true) {
                let needs = object.needs().map_err(|fault| source.blame(fault))?;
                pending.extend(needs.into_iter().filter_map(|name| Some(self.own.get(name)?.member)));
            }
        }
        Ok(())
    }

    /// Whether the best definition of a name is in a member of the support library that the image does not use.
    pub fn is_dormant(&self, name: &str) -> bool {
        let member = self.own.get(name).map(|definition| &self.members[definition.member.index()]);
        member.is_some_and(|member| member.origin == Origin::Support && !member.is_used)
    }

    fn duplicate(&self, name: &str, members: [MemberId; 2]) -> Error {
        Error::DuplicateSymbol { name: name.to_owned(), files: members.map(|it| self.source(it).to_string()) }
    }
}

impl Source<'_> {
    pub(crate) fn error(self, reason: String) -> Error {
        Error::BadFile { file: self.to_string(), reason }
    }

    fn blame(self, fault: Fault) -> Error {
        self.error(fault.0)
    }
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.file)?;
        self.member.map_or(Ok(()), |member| write!(formatter, "({member})"))
    }
}

//! Reads the runtime's static library, one piece at a time.
//!
//! Opening the archive only indexes its global symbols. A piece (a function, a datum or one literal) is decoded when
//! stripping reaches it, so unwind tables, debug information and unused code are never looked at.

mod elf;
mod macho;

use std::collections::hash_map::Entry;
use std::ops::Range;

use object::read::archive::ArchiveFile;
use rustc_hash::FxHashMap;

use crate::{Atom, Error, Os, RelocationKind, Section, Target};

pub(crate) struct Archive<'a> {
    members: Vec<Box<dyn Member<'a> + Send + Sync + 'a>>,
    globals: FxHashMap<&'a str, (u32, Global<'a>)>,
}

/// The part of a member's section that becomes one atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Piece {
    pub member: u32,
    section: u32,
    start: u64,
    end: u64,
}

/// A byte in one of a member's sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SectionOffset {
    section: u32,
    offset: u64,
}

/// A relocation whose target has no atom yet.
pub(crate) struct Reference<'a> {
    pub offset: u32,
    pub kind: RelocationKind,
    /// The instruction wants the address of a slot that points at the referent.
    pub through_slot: bool,
    pub referent: Referent<'a>,
    pub addend: i64,
}

pub(crate) enum Referent<'a> {
    Place(SectionOffset),
    /// The C name of a symbol that is undefined or weak in this member.
    Name(&'a str),
}

/// An object file, whatever its format.
trait Member<'a> {
    fn globals(&self) -> Result<Vec<Global<'a>>, Error>;
    fn section(&self, index: u32) -> Result<InputSection<'a>, Error>;
    /// The range around `place` that symbols mark off, or `None` if the section cannot be divided.
    fn subsection(&self, place: SectionOffset) -> Option<Range<u64>>;
    fn name(&self, place: SectionOffset) -> Option<&'a str>;
    fn references(&self, section: u32, range: Range<u64>) -> Result<Vec<Reference<'a>>, Error>;
}

#[derive(Clone, Copy)]
struct Global<'a> {
    name: &'a str,
    place: SectionOffset,
    is_weak: bool,
}

struct InputSection<'a> {
    name: &'a str,
    /// `None` for thread-local data, constructors and the like, which the runtime must not use.
    kind: Option<Section>,
    alignment: u64,
    size: u64,
    bytes: &'a [u8],
    literals: Option<Literals>,
}

/// How a section that pools the literals of many functions is divided.
#[derive(Clone, Copy)]
enum Literals {
    Fixed(u64),
    Strings,
}

impl<'a> Archive<'a> {
    pub fn parse(target: Target, bytes: &'a [u8]) -> Result<Self, Error> {
        let mut archive = Self { members: Vec::new(), globals: FxHashMap::default() };
        for (index, member) in (0..).zip(ArchiveFile::parse(bytes)?.members()) {
            let data = member?.data(bytes)?;
            let member: Box<dyn Member<'a> + Send + Sync> = match target.os {
                Os::Darwin => Box::new(macho::Object::parse(target.arch, data)?),
                Os::Linux => Box::new(elf::Object::parse(target.arch, data)?),
            };
            for global in member.globals()? {
                match archive.globals.entry(global.name) {
                    Entry::Occupied(earlier) if global.is_weak || !earlier.get().1.is_weak => {}
                    entry => drop(entry.insert_entry((index, global))),
                }
            }
            archive.members.push(member);
        }
        Ok(archive)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.globals.keys().copied()
    }

    /// The piece that holds a global symbol, and the symbol's offset in it.
    pub fn find(&self, name: &str) -> Result<Option<(Piece, i64)>, Error> {
        self.globals.get(name).map(|&(member, global)| self.locate(member, global.place)).transpose()
    }

    /// The piece that holds `place`, and the offset of `place` in it.
    pub fn locate(&self, member: u32, place: SectionOffset) -> Result<(Piece, i64), Error> {
        let object = &self.members[member as usize];
        let section = object.section(place.section)?;
        if place.offset > section.size {
            return Err(damaged(format_args!("a symbol is outside section {}", section.name)));
        }
        let Range { start, end } = match section.literals {
            Some(Literals::Fixed(size)) => {
                let start = place.offset - place.offset % size;
                start..start + size
            }
            Some(Literals::Strings) => {
                let (before, after) = section.bytes.split_at(section.bytes.len().min(place.offset as usize));
                let head = before.iter().rev().take_while(|&&byte| byte != 0).count() as u64;
                let tail = after.iter().take_while(|&&byte| byte != 0).count() as u64;
                place.offset - head..place.offset + tail + 1
            }
            None => object.subsection(place).unwrap_or(0..section.size),
        };
        let piece = Piece { member, section: place.section, start, end: end.min(section.size) };
        Ok((piece, (place.offset - start) as i64))
    }

    pub fn read(&self, piece: Piece) -> Result<(Atom<'a>, Vec<Reference<'a>>), Error> {
        let Piece { member, section: index, start, end } = piece;
        let object = &self.members[member as usize];
        let section = object.section(index)?;
        let unsupported = || damaged(format_args!("section {} is of a kind that cannot be linked", section.name));
        let name = object.name(SectionOffset { section: index, offset: start }).unwrap_or(section.name);
        // A piece keeps whatever alignment it had within its section.
        let alignment = 1_u64 << (section.alignment.max(1) | start).trailing_zeros();
        let alignment =
            u32::try_from(alignment).ok().filter(|&it| it <= Atom::MAX_ALIGNMENT).ok_or_else(unsupported)?;
        let atom = match section.kind.ok_or_else(unsupported)? {
            Section::ZeroFill => Atom::zeroed(name, alignment, end - start),
            kind => {
                let bytes = section.bytes.get(start as usize..end as usize).ok_or_else(unsupported)?;
                Atom::new(name, kind, alignment, bytes)
            }
        };
        Ok((atom, object.references(index, start..end)?))
    }
}

fn damaged(reason: impl ToString) -> Error {
    Error::Archive(reason.to_string())
}

fn text(name: &[u8]) -> Result<&str, Error> {
    str::from_utf8(name).map_err(damaged)
}

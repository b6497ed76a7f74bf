//! Orders the live atoms within sections and, once a writer has placed those, copies and relocates them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::{Body, Node};
use crate::relocate::{Failure, patch};
use crate::{Arch, Atom, AtomId, Error, Image, Import, Origin, Relocation, RelocationKind, Section, Source, Target};

/// The most that all sections together may take: half of what a 32-bit distance spans, which leaves room for tables.
pub(crate) const MAX_BYTES: u64 = 1 << 30;
/// `int3`, so that running off the end of an x86 function stops at once. Zeros already do that on arm64.
const X86_64_TRAP: u8 = 0xcc;

/// A stripped image, as a writer sees it.
pub struct Layout<'a> {
    target: Target,
    entry: AtomId,
    pub(crate) nodes: Vec<Node<'a>>,
    /// Each live atom's offset within its section.
    offsets: Vec<u32>,
    sections: [Contents; Section::ALL.len()],
    /// The live imports, sorted by name.
    imports: Vec<Import<'a>>,
    import_indexes: FxHashMap<AtomId, u32>,
    pointer_count: usize,
    /// By member.
    sources: Vec<Source<'a>>,
}

#[derive(Default)]
struct Contents {
    atoms: Vec<AtomId>,
    extent: Extent,
    position: Position,
}

/// The room that a section needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub size: u64,
    pub alignment: u64,
}

impl Default for Extent {
    fn default() -> Self {
        Self { size: 0, alignment: 1 }
    }
}

/// Where a section starts, in memory (before the loader slides it) and in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub address: u64,
    pub file_offset: u64,
}

/// A pointer that the loader has to fill in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub position: Position,
    pub target: FixupTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupTarget {
    /// An address in the image, perhaps with a tag in its top byte.
    Address(u64),
    /// An index into [`Layout::imports`].
    Import(u32),
    /// The same, for a variable whose first word is wanted and not its address.
    Copy(u32),
}

/// An atom of code, for a symbol table.
#[derive(Clone, Copy, Debug)]
pub struct Function<'l> {
    pub id: AtomId,
    pub name: &'l str,
    pub origin: Origin,
    pub address: u64,
    pub size: u64,
    /// Before relocation.
    pub code: &'l [u8],
}

impl Function<'_> {
    /// A Rust name as a profiler would show it, less the runtime's crate. That is half the size, which matters to a small
    /// image, and local symbols need not be unique.
    pub fn symbol(&self) -> Cow<'_, str> {
        let readable = |path| format!("{path:#}").replace("pit_runtime::", "").replace("pit_regex::matching", "regex");
        rustc_demangle::try_demangle(self.name).map_or(self.name.into(), |path| readable(path).into())
    }
}

impl<'a> Layout<'a> {
    pub fn new(mut image: Image<'a>) -> Result<Self, Error> {
        image.strip()?;
        let Image { target, entry, nodes, order, pending, archives, .. } = image;
        if let Some(&undefined) = pending.first() {
            let referrer = nodes[undefined.index()].reached_by.unwrap_or(undefined);
            return Err(Error::UndefinedAtom { referrer: nodes[referrer.index()].name().to_owned() });
        }

        let mut imports: Vec<_> = (0..)
            .zip(&nodes)
            .filter_map(|(index, node)| match node.body {
                Body::Import(import) if node.reached_by.is_some() => Some((import, AtomId(index))),
                _ => None,
            })
            .collect();
        imports.sort_unstable();

        let mut layout = Self {
            target,
            entry,
            offsets: vec![0; nodes.len()],
            nodes,
            sections: Default::default(),
            import_indexes: imports.iter().map(|&(_, id)| id).zip(0..).collect(),
            imports: imports.into_iter().map(|(import, _)| import).collect(),
            pointer_count: 0,
            sources: archives.sources(),
        };
        layout.append(&order, |origin| origin == Origin::Program);
        layout.append(&order, |origin| origin != Origin::Program && origin.links_frames());
        layout.append(&order, |origin| !origin.links_frames());
        match layout.sections.iter().fold(0, |sum: u64, section| sum.saturating_add(section.extent.size)) {
            bytes if bytes > MAX_BYTES => Err(Error::TooLarge { bytes, limit: MAX_BYTES }),
            _ => Ok(layout),
        }
    }

    fn append(&mut self, order: &[AtomId], wanted: impl Fn(Origin) -> bool) {
        for &id in order {
            let Node { body: Body::Defined(atom, origin), reached_by: Some(_) } = &self.nodes[id.index()] else {
                continue;
            };
            if !wanted(*origin) {
                continue;
            }
            let Contents { atoms, extent, .. } = &mut self.sections[atom.section as usize];
            let offset = extent.size.checked_next_multiple_of(atom.alignment.into()).unwrap_or(u64::MAX);
            // An offset that does not fit is never used, since the total is checked.
            self.offsets[id.index()] = offset as u32;
            extent.size = offset.saturating_add(atom.size);
            extent.alignment = extent.alignment.max(atom.alignment.into());
            atoms.push(id);
            self.pointer_count += atom.relocations.iter().filter(|it| it.kind.is_fixup()).count();
        }
    }

    /// Moves the constants that have no pointers in with those that have, before either section is placed.
    pub fn join_constants(&mut self) {
        // A pointer among them is a mistake, which `write` must still find.
        let mut relocations = self.atoms(Section::ReadOnly).iter().flat_map(|&id| &self.atom(id).0.relocations);
        if relocations.any(|relocation| relocation.kind == RelocationKind::Absolute64) {
            return;
        }
        let constants = std::mem::take(&mut self.sections[Section::ReadOnly as usize]).atoms;
        for id in &constants {
            if let Body::Defined(atom, _) = &mut self.nodes[id.index()].body {
                atom.section = Section::ReadOnlyPointers;
            }
        }
        self.append(&constants, |_| true);
    }

    pub fn target(&self) -> Target {
        self.target
    }

    pub fn entry(&self) -> AtomId {
        self.entry
    }

    /// Sorted by name.
    pub fn imports(&self) -> &[Import<'a>] {
        &self.imports
    }

    /// The shared libraries that the imports name, sorted.
    pub fn libraries(&self) -> Vec<&'a str> {
        Vec::from_iter(BTreeSet::from_iter(self.imports.iter().filter_map(|import| import.library)))
    }

    /// The file that an atom is from, if it is one of the user's.
    pub fn source(&self, origin: Origin) -> Option<Source<'a>> {
        if let Origin::Foreign(member) = origin { Some(self.sources[member.index()]) } else { None }
    }

    /// The addresses of a section's fixups, in order.
    pub fn pointers(&self, section: Section) -> Vec<u64> {
        let of_atom = |&id| {
            let fixups = self.atom(id).0.relocations.iter().filter(|it| it.kind.is_fixup());
            fixups.map(move |it| self.address(id) + u64::from(it.offset))
        };
        let atoms = if section.may_hold_pointers() { self.atoms(section) } else { &[] };
        let mut addresses: Vec<_> = atoms.iter().flat_map(of_atom).collect();
        addresses.sort_unstable();
        addresses
    }

    /// How many fixups [`write`](Self::write) will return.
    pub fn pointer_count(&self) -> usize {
        self.pointer_count
    }

    pub fn extent(&self, section: Section) -> Extent {
        self.sections[section as usize].extent
    }

    pub fn position(&self, section: Section) -> Position {
        self.sections[section as usize].position
    }

    /// Puts `section` at the first suitably aligned position from `start`, and returns the position after it.
    pub fn place(&mut self, section: Section, start: Position) -> Position {
        let Contents { extent, position, .. } = &mut self.sections[section as usize];
        let address = start.address.next_multiple_of(extent.alignment);
        *position = Position { address, file_offset: start.file_offset + (address - start.address) };
        let file_offset = match section {
            Section::ZeroFill => start.file_offset,
            _ => position.file_offset + extent.size,
        };
        Position { address: address + extent.size, file_offset }
    }

    /// The address of a live atom whose section has been placed.
    pub fn address(&self, id: AtomId) -> u64 {
        self.position_of(id).address
    }

    /// The atoms of [`Section::Code`] or [`Section::Stubs`], in address order.
    pub fn functions(&self, section: Section) -> impl ExactSizeIterator<Item = Function<'_>> + Clone {
        self.atoms(section).iter().map(|&id| {
            let (atom, origin) = self.atom(id);
            Function { id, name: &atom.name, origin, address: self.address(id), size: atom.size, code: &atom.bytes }
        })
    }

    /// The atoms whose addresses the runtime's arm64 code takes, as it must for the C library to call them.
    pub fn callbacks(&self) -> FxHashSet<AtomId> {
        let code = self.atoms(Section::Code).iter().map(|&id| self.atom(id));
        let relocations = code.filter(|&(_, origin)| origin != Origin::Program).flat_map(|(atom, _)| &atom.relocations);
        relocations.filter(|it| it.kind == RelocationKind::Arm64Page21).map(|it| it.target).collect()
    }

    /// For each atom of [`Section::Stubs`] or [`Section::Slots`], the import that it leads to, if any.
    pub fn indirections(&self, section: Section) -> impl ExactSizeIterator<Item = Option<u32>> {
        let referent = |id: AtomId| self.nodes[id.index()].relocations()[0].target;
        self.atoms(section).iter().map(move |&id| {
            let slot = if section == Section::Stubs { referent(id) } else { id };
            self.import_indexes.get(&referent(slot)).copied()
        })
    }

    /// Copies every atom into `file`, which is zeroed, and resolves the references between them.
    ///
    /// Pointers are left to the writer, and come back in address order.
    pub fn write(&self, file: &mut [u8]) -> Result<Vec<Fixup>, Error> {
        if self.target.arch == Arch::X86_64 {
            let start = self.position(Section::Code).file_offset as usize;
            file[start..][..self.extent(Section::Code).size as usize].fill(X86_64_TRAP);
        }
        let mut fixups = Vec::with_capacity(self.pointer_count);
        for id in Section::ALL.into_iter().flat_map(|section| self.atoms(section)).copied() {
            let (atom, _) = self.atom(id);
            let position = self.position_of(id);
            let bytes = match atom.section {
                Section::ZeroFill => &mut [],
                _ => &mut file[position.file_offset as usize..][..atom.bytes.len()],
            };
            bytes.copy_from_slice(&atom.bytes);
            for relocation in atom.relocations.iter().filter(|it| it.kind != RelocationKind::Keep) {
                fixups.extend(self.relocate(atom, position, bytes, relocation).map_err(|error| self.blame(id, error))?);
            }
        }
        fixups.sort_unstable_by_key(|fixup| fixup.position.address);
        Ok(fixups)
    }

    /// Names the user's file that an atom is from, or that it is a slot for.
    fn blame(&self, id: AtomId, error: Error) -> Error {
        let referrer = self.nodes[id.index()].reached_by.filter(|_| self.atom(id).0.section == Section::Slots);
        match self.source(self.atom(referrer.unwrap_or(id)).1) {
            Some(source) => source.error(error.to_string()),
            None => error,
        }
    }

    fn relocate(
        &self,
        atom: &Atom<'_>,
        start: Position,
        bytes: &mut [u8],
        relocation: &Relocation,
    ) -> Result<Option<Fixup>, Error> {
        let &Relocation { offset, kind, target, addend } = relocation;
        let bad = |reason| Error::BadRelocation { atom: atom.name.to_string(), offset, reason };
        let position = start.advanced(offset.into());
        let field = bytes.get_mut(offset as usize..offset as usize + kind.width());
        let field = field.ok_or_else(|| bad("is outside the atom"))?;

        if let Ok(word) = <&mut [u8; 4]>::try_from(field) {
            let address = self.address(target).wrapping_add_signed(addend);
            return match patch(kind, u32::from_le_bytes(*word), position.address, address) {
                Ok(patched) => {
                    *word = patched.to_le_bytes();
                    Ok(None)
                }
                Err(Failure::Misaligned) => Err(bad("has a target that is misaligned for its instruction")),
                Err(Failure::OutOfRange { reach }) => {
                    let target = self.nodes[target.index()].name().to_owned();
                    Err(Error::OutOfRange { atom: atom.name.to_string(), target, reach })
                }
            };
        }

        if !atom.section.may_hold_pointers() {
            return Err(bad("is a pointer in a section that the loader cannot write"));
        }
        if !position.address.is_multiple_of(8) {
            return Err(bad("is a pointer that is not aligned to 8 bytes"));
        }
        let target = match self.nodes[target.index()].body {
            Body::Import(_) if addend != 0 => return Err(bad("adds to the address of an import")),
            Body::Import(_) if kind == RelocationKind::Copy64 => FixupTarget::Copy(self.import_indexes[&target]),
            Body::Import(_) => FixupTarget::Import(self.import_indexes[&target]),
            _ if self.address(target).checked_add_signed(addend << 8 >> 8).is_none_or(|it| !self.spans(it)) => {
                return Err(bad("points outside the image, or has a tag below its top byte"));
            }
            _ => FixupTarget::Address(self.address(target).wrapping_add_signed(addend)),
        };
        Ok(Some(Fixup { position, target }))
    }

    /// Whether `address` is between the start of the file's mapping and the furthest that an image may extend.
    fn spans(&self, address: u64) -> bool {
        let code = self.position(Section::Code);
        address.checked_sub(code.address - code.file_offset).is_some_and(|offset| offset < 2 * MAX_BYTES)
    }

    pub(crate) fn atoms(&self, section: Section) -> &[AtomId] {
        &self.sections[section as usize].atoms
    }

    pub(crate) fn atom(&self, id: AtomId) -> (&Atom<'a>, Origin) {
        match &self.nodes[id.index()].body {
            Body::Defined(atom, origin) => (atom, *origin),
            _ => unreachable!("only defined atoms are laid out"),
        }
    }

    pub(crate) fn position_of(&self, id: AtomId) -> Position {
        self.position(self.atom(id).0.section).advanced(self.offsets[id.index()].into())
    }
}

impl Position {
    #[must_use]
    pub fn advanced(self, bytes: u64) -> Self {
        Self { address: self.address + bytes, file_offset: self.file_offset + bytes }
    }
}

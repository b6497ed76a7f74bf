//! Turns the pieces of object files into atoms, as stripping reaches them.

use crate::archive::{Piece, Reference, Referent, SectionOffset};
use crate::image::{Body, Node};
use crate::names::Address;
use crate::{Arch, Atom, AtomId, Error, Image, MemberId, Origin, Relocation, RelocationKind, Section, c_library};

/// What stops a program at once: `int3`, and `udf`.
const X86_64_TRAP: &[u8] = &[0xcc];
const AARCH64_TRAP: &[u8] = &[0; 4];

impl<'a> Image<'a> {
    /// Has a function run before the program, and before the constructors of its files.
    pub fn add_constructor(&mut self, function: AtomId) {
        self.keep(function);
        let pointer = Relocation { offset: 0, kind: RelocationKind::Absolute64, target: function, addend: 0 };
        self.constructors.push((0, None, pointer));
    }

    /// A list of the functions that must run before `main`, which ends with null. This comes after
    /// [`strip`](Self::strip), which finds them.
    pub fn take_constructors(&mut self) -> Atom<'a> {
        let mut constructors = std::mem::take(&mut self.constructors);
        constructors.sort_by_key(|&(priority, member, _)| (priority, member));
        let pointers = (0..).step_by(8).zip(&constructors).map(|(offset, it)| Relocation { offset, ..it.2 }).collect();
        let list = Atom::new("constructors", Section::ReadOnlyPointers, 8, vec![0; 8 * (constructors.len() + 1)]);
        list.with_relocations(pointers)
    }

    /// Defines the atom of `piece`, and gives ids to all that it refers to.
    pub(crate) fn read(&mut self, piece: Piece) -> Result<(), Error> {
        let (member, origin) = (piece.member, self.archives.origin(piece.member));
        self.archives.start_using_support(member)?;
        let mut atoms = Vec::new();
        for (piece, atom, references) in self.archives.read(piece)? {
            let (id, mut relocations) = (self.piece(piece), Vec::with_capacity(references.len()));
            for mut reference in references {
                if let Some(place) = self.default_for(member, reference.referent) {
                    self.defaults.push((id, relocations.len(), member, reference));
                    reference.referent = Referent::Place(place);
                }
                relocations.extend(self.relocation(member, &atom.name, &reference)?);
            }
            atoms.push((id, atom.with_relocations(relocations)));
        }

        // The functions of one section may call each other with no relocation, so the first and the rest keep each other.
        let keep = |target| Relocation { offset: 0, kind: RelocationKind::Keep, target, addend: 0 };
        let ((first_id, first), rest) = atoms.split_first_mut().expect("a piece is among what is read with it");
        for (id, atom) in rest {
            first.relocations.push(keep(*id));
            atom.relocations.push(keep(*first_id));
        }
        if let Origin::Foreign(_) = origin {
            for (priority, reference) in self.archives.start_using(member)? {
                let pointer = self.relocation(member, "a constructor", &reference)?;
                first.relocations.extend(pointer.map(|pointer| keep(pointer.target)));
                self.constructors.extend(pointer.map(|pointer| (priority, Some(member), pointer)));
            }
        }
        atoms.into_iter().for_each(|(id, atom)| self.store(id, atom, origin));
        Ok(())
    }

    /// musl's `exit` calls a weak function that does nothing, which flushes streams instead if the image has any. So
    /// does much else in it: a member replaces a default only if it is used for another reason.
    fn default_for(&self, member: MemberId, referent: Referent<'a>) -> Option<SectionOffset> {
        let Referent::Name { name, default: Some(place), .. } = referent else { return None };
        (self.archives.origin(member) == Origin::Support && self.archives.is_dormant(name)).then_some(place)
    }

    /// Replaces the defaults that have since been outdone, and has their users followed again.
    pub(crate) fn revisit_defaults(&mut self) -> Result<(), Error> {
        for default @ (id, index, member, reference) in std::mem::take(&mut self.defaults) {
            if self.default_for(member, reference.referent).is_some() {
                self.defaults.push(default);
            } else if let Some(relocation) = self.relocation(member, "", &reference)?
                && let Node { body: Body::Defined(atom, _), reached_by } = &mut self.nodes[id.index()]
            {
                atom.relocations[index] = relocation;
                self.pending.extend(reached_by.and(Some(id)));
            }
        }
        Ok(())
    }

    /// `None` for a pointer that stays null.
    fn relocation(
        &mut self,
        member: MemberId,
        referrer: &str,
        reference: &Reference<'a>,
    ) -> Result<Option<Relocation>, Error> {
        let &Reference { offset, kind, through_slot, addend, .. } = reference;
        let (target, addend) = match self.address(member, referrer, reference.referent)? {
            None if kind == RelocationKind::Absolute64 => return Ok(None),
            None => (self.stand_in(through_slot), addend),
            // On x86 the addend only allows for the instruction's length; on arm64 it is part of the address.
            Some((target, within)) if through_slot && kind == RelocationKind::Relative32 => {
                (self.slot(target, within), addend)
            }
            Some((target, within)) if through_slot => (self.slot(target, within.wrapping_add(addend)), 0),
            Some((target, within)) if kind == RelocationKind::Absolute64 => (target, within.wrapping_add(addend)),
            Some((target, within)) => (self.nearby(member, target)?, within.wrapping_add(addend)),
        };
        Ok(Some(Relocation { offset, kind, target, addend }))
    }

    /// `None` for an optional name that nothing defines.
    fn address(&mut self, member: MemberId, referrer: &str, referent: Referent<'a>) -> Result<Option<Address>, Error> {
        let (name, is_optional) = match referent {
            Referent::Name { name, is_optional, .. } => (name, is_optional),
            Referent::Place(place) => {
                let (piece, offset) = self.archives.locate(member, place)?;
                return Ok(Some((self.piece(piece), offset)));
            }
        };
        let is_foreign = matches!(self.archives.origin(member), Origin::Foreign(_));
        match if is_foreign { self.resolve_foreign(name)? } else { self.resolve_own(name)? } {
            None if is_foreign && !is_optional => Err(Error::UndefinedSymbol {
                name: name.to_owned(),
                file: self.archives.source(member).to_string(),
                referrer: referrer.to_owned(),
            }),
            None if !is_optional => Err(Error::MissingSymbol(name.to_owned())),
            address => Ok(address),
        }
    }

    /// What code gets that expects `target` to be in the image. For an imported function a stub will serve.
    fn nearby(&mut self, member: MemberId, target: AtomId) -> Result<AtomId, Error> {
        match self.nodes[target.index()].body {
            Body::Import(import) if c_library::is_stream(self.target.os, import.name) => Ok(self.copy(target)),
            Body::Import(import) if c_library::is_variable(import.name) => {
                Err(self.archives.source(member).error(format!(
                    "it expects the C library's variable `{}` to be in the executable; compile it with -fPIC",
                    import.name
                )))
            }
            _ => Ok(target),
        }
    }

    /// For an optional name that nothing defines: the null that code tests, or the function that it then never calls.
    fn stand_in(&mut self, is_slot: bool) -> AtomId {
        let (section, bytes) = match (is_slot, self.target.arch) {
            (true, _) => (Section::ReadOnly, &[0; 8][..]),
            (false, Arch::X86_64) => (Section::Code, X86_64_TRAP),
            (false, Arch::Aarch64) => (Section::Code, AARCH64_TRAP),
        };
        // Two instructions may share the work of finding one slot, so there must be only one.
        let name = if is_slot { "(null)" } else { "(undefined)" };
        if let Some(&id) = self.exports.get(name) {
            return id;
        }
        let id = self.add_from(Origin::Linker, Atom::new(name, section, 8, bytes));
        self.export(name, id);
        id
    }
}

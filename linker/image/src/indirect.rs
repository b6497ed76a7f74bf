//! The slots and stubs through which code reaches what only the loader can find.

use crate::image::Body;
use crate::{Arch, Atom, AtomId, Image, Origin, Relocation, RelocationKind, Section};

/// `jmp *slot(%rip)`
const X86_64_STUB: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
/// `adrp x16, slot`, `ldr x16, [x16, slot]`, `br x16`
const AARCH64_STUB: [[u8; 4]; 3] =
    [0x9000_0010_u32.to_le_bytes(), 0xf940_0210_u32.to_le_bytes(), 0xd61f_0200_u32.to_le_bytes()];

impl Arch {
    /// The size of each atom in [`Section::Stubs`].
    pub fn stub_size(self) -> u32 {
        match self {
            Self::Aarch64 => size_of_val(&AARCH64_STUB) as u32,
            Self::X86_64 => size_of_val(&X86_64_STUB) as u32,
        }
    }
}

impl Image<'_> {
    /// The slot that holds the address of `target` plus `addend`.
    pub fn slot(&mut self, target: AtomId, addend: i64) -> AtomId {
        if let Some(&slot) = self.slots.get(&(target, addend)) {
            return slot;
        }
        let pointer = Relocation { offset: 0, kind: RelocationKind::Absolute64, target, addend };
        // Code may call an import with no stub, and reports then have only this to call it by.
        let node = &self.nodes[target.index()];
        let name = if let Body::Import(_) = node.body { format!("{}@got", node.name()) } else { String::new() };
        let atom = Atom::new(name, Section::Slots, 8, &[0; 8][..]).with_relocations(vec![pointer]);
        let slot = self.add_from(Origin::Linker, atom);
        self.slots.insert((target, addend), slot);
        slot
    }

    /// A constant that has the first value of an imported variable, for code that expects to find it in the image.
    pub(crate) fn copy(&mut self, import: AtomId) -> AtomId {
        if let Some(&copy) = self.copies.get(&import) {
            return copy;
        }
        let word = Relocation { offset: 0, kind: RelocationKind::Copy64, target: import, addend: 0 };
        let atom = Atom::new(self.nodes[import.index()].name().to_owned(), Section::ReadOnlyPointers, 8, &[0; 8][..]);
        let copy = self.add_from(Origin::Linker, atom.with_relocations(vec![word]));
        self.copies.insert(import, copy);
        copy
    }

    /// The code that jumps to `import`.
    pub(crate) fn stub(&mut self, import: AtomId) -> AtomId {
        if let Some(&stub) = self.stubs.get(&import) {
            return stub;
        }
        let target = self.slot(import, 0);
        let to_slot = |offset, kind, addend| Relocation { offset, kind, target, addend };
        let name = format!("{}@plt", self.nodes[import.index()].name());
        let atom = match self.target.arch {
            Arch::Aarch64 => Atom::new(name, Section::Stubs, 4, AARCH64_STUB.as_flattened()).with_relocations(vec![
                to_slot(0, RelocationKind::Arm64Page21, 0),
                to_slot(4, RelocationKind::Arm64Low12, 0),
            ]),
            Arch::X86_64 => Atom::new(name, Section::Stubs, 2, &X86_64_STUB[..]).with_relocations(vec![to_slot(
                2,
                RelocationKind::Relative32,
                -4,
            )]),
        };
        let stub = self.add_from(Origin::Linker, atom);
        self.stubs.insert(import, stub);
        stub
    }
}

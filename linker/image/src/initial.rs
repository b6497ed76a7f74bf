//! Takes the writable data out of the file.
//!
//! A runtime has a few hundred bytes of it, but they need a page of the file to themselves, which on arm64 is 16 or
//! 64 KiB. So their first values go among the constants, and the program copies those into zeroed memory as it starts.

use crate::image::Body;
use crate::{Atom, AtomId, Image, RelocationKind, Section};

/// A datum that starts as zeros, and the constant that must be copied over it.
pub struct InitialValue {
    pub variable: AtomId,
    pub constant: AtomId,
    pub size: u64,
}

impl Image<'_> {
    /// This comes after [`strip`](Self::strip). The constants are live only once something refers to them.
    pub fn take_initial_values(&mut self) -> Vec<InitialValue> {
        let mut values = Vec::new();
        // musl uses its data before `main`, so the page is needed anyway.
        if self.target.is_static() {
            return values;
        }
        for variable in self.order.clone() {
            let node = &mut self.nodes[variable.index()];
            let Body::Defined(atom, origin) = &mut node.body else { continue };
            // A distance from the datum would be wrong in a copy.
            let can_be_copied = || atom.relocations.iter().all(|it| it.kind == RelocationKind::Absolute64);
            if atom.section != Section::Data || node.reached_by.is_none() || !can_be_copied() {
                continue;
            }
            let (origin, size) = (*origin, atom.size);
            let section = if atom.relocations.is_empty() { Section::ReadOnly } else { Section::ReadOnlyPointers };
            let zeros = Atom::zeroed(atom.name.clone(), atom.alignment, size);
            let constant = Atom { section, ..std::mem::replace(atom, zeros) };
            values.push(InitialValue { variable, constant: self.add_from(origin, constant), size });
        }
        values
    }
}

//! From the counters that a training image leaves to a profile.

use pit_abi::tables::PROGRAM_SYMBOL;
use pit_optimize::ir::Symbol;
use pit_profile::{Counters, Made, Profile};

use crate::data::offset_in_atom;
use crate::{Link, Owner};

/// A link whose [`Purpose`](crate::Purpose) is training.
pub struct Training<'link> {
    link: &'link Link<'link>,
    counters: &'link Counters,
}

impl Link<'_> {
    pub fn training(&self) -> Option<Training<'_>> {
        Some(Training { link: self, counters: self.counters.as_ref()? })
    }
}

impl Training<'_> {
    /// How many zeros the image's file of counters must start with.
    pub fn bytes(&self) -> usize {
        self.counters.bytes()
    }

    /// Gives nothing if the file has become shorter than that.
    pub fn read(&self, file: &[u8]) -> Option<Profile> {
        let Link { spine, facts, image, owners, .. } = self.link;
        let program =
            image.atoms().find(|atom| atom.name == PROGRAM_SYMBOL).expect("every image describes its program");
        let shapes = image.atoms().filter_map(|atom| {
            let owner = owners.get(atom.id)?;
            let made = match *owner {
                Owner::Symbol(Symbol::Shape(_)) => Made::Records,
                Owner::Symbol(Symbol::FunctionShape(site)) => Made::Closures(facts.site(site).function()),
                _ => return None,
            };
            Some(((atom.address + offset_in_atom(facts, owner) as u64).wrapping_sub(program.address), made))
        });
        self.counters.read(spine, file, &shapes.collect())
    }
}

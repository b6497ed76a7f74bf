//! Finds the atoms that the entry reaches.

use crate::image::Body;
use crate::{AtomId, Error, Image, RelocationKind};

impl Image<'_> {
    /// Keeps `id`, and all that it reaches, even if nothing refers to it.
    pub fn keep(&mut self, id: AtomId) {
        self.reach(id, id);
    }

    /// Marks what the roots reach, for [`is_live`](Self::is_live).
    ///
    /// An atom that is only reserved counts as referring to nothing until it is defined. So a table about the live
    /// functions can be reserved, referred to, and filled in after this call. Writing an image strips once more, at a
    /// cost that depends only on what was defined in between.
    pub fn strip(&mut self) -> Result<(), Error> {
        let mut reserved = Vec::new();
        // Breadth first, so that the chain of first referrers is a shortest one.
        while !self.pending.is_empty() {
            for id in std::mem::take(&mut self.pending) {
                match self.nodes[id.index()].body {
                    Body::Reserved => reserved.push(id),
                    Body::Unread(piece) => self.read(piece)?,
                    Body::Import(_) | Body::Defined(..) => {}
                }
                self.follow(id);
            }
            self.revisit_defaults()?;
        }
        self.pending = reserved;
        Ok(())
    }

    /// Whether the last [`strip`](Self::strip) reached `id`.
    pub fn is_live(&self, id: AtomId) -> bool {
        self.nodes[id.index()].reached_by.is_some()
    }

    fn follow(&mut self, id: AtomId) {
        for index in 0..self.nodes[id.index()].relocations().len() {
            let relocation = self.nodes[id.index()].relocations()[index];
            let mut target = relocation.target;
            // Only a pointer can be bound by the loader, so code reaches an import by way of a stub.
            if !relocation.kind.is_fixup()
                && relocation.kind != RelocationKind::Keep
                && matches!(self.nodes[target.index()].body, Body::Import(_))
            {
                target = self.stub(target);
                if let Body::Defined(atom, _) = &mut self.nodes[id.index()].body {
                    atom.relocations[index].target = target;
                }
            }
            self.reach(target, id);
        }
    }

    fn reach(&mut self, id: AtomId, referrer: AtomId) {
        let reached_by = &mut self.nodes[id.index()].reached_by;
        if reached_by.is_none() {
            *reached_by = Some(referrer);
            self.pending.push(id);
        }
    }
}

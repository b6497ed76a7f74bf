//! A fact for every place that outlives a call, and who must look again when one grows.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::fact::Fact;
use crate::ids::ContextId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PlaceId(u32);
entity_impl!(PlaceId, "place");

impl PlaceId {
    pub fn plus(self, offset: u32) -> Self {
        Self(self.0 + offset)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct ReadId(u32);
entity_impl!(ReadId);

struct Place {
    fact: Fact,
    latest_read: PackedOption<ReadId>,
}

#[derive(Clone, Copy)]
struct Read {
    reader: ContextId,
    earlier: PackedOption<ReadId>,
}

/// A place forgets its readers when it wakes them, since each will read it again if it still cares.
pub(super) struct Places {
    all: PrimaryMap<PlaceId, Place>,
    reads: PrimaryMap<ReadId, Read>,
    /// The list of reads that can be used again.
    spare: PackedOption<ReadId>,
    /// The context being solved.
    pub reader: ContextId,
    /// Contexts that read a place which has since grown.
    pub woken: Vec<ContextId>,
}

impl Places {
    pub fn with_capacity(capacity: usize) -> Self {
        let (all, reads) = (PrimaryMap::with_capacity(capacity), PrimaryMap::with_capacity(capacity));
        Self { all, reads, spare: None.into(), reader: ContextId::new(0), woken: Vec::new() }
    }

    /// Gives the first of `count` consecutive places that hold this.
    pub fn add(&mut self, count: u32, fact: Fact) -> PlaceId {
        let first = self.all.next_key();
        for _ in 0..count {
            self.all.push(Place { fact, latest_read: None.into() });
        }
        first
    }

    /// What it holds now. The reader does not hear if that changes.
    #[inline]
    pub fn peek(&self, place: PlaceId) -> Fact {
        self.all[place].fact
    }

    #[inline]
    pub fn read(&mut self, place: PlaceId) -> Fact {
        let Place { fact, latest_read } = &mut self.all[place];
        if latest_read.expand().is_none_or(|read| self.reads[read].reader != self.reader) {
            let read = Read { reader: self.reader, earlier: *latest_read };
            *latest_read = match self.spare.expand() {
                Some(id) => std::mem::replace(&mut self.spare, std::mem::replace(&mut self.reads[id], read).earlier),
                None => self.reads.push(read).into(),
            };
        }
        *fact
    }

    pub fn grow(&mut self, place: PlaceId, fact: Fact) {
        self.all[place].fact = fact;
        self.wake(place);
    }

    pub fn wake(&mut self, place: PlaceId) {
        let mut next = self.all[place].latest_read.take();
        while let Some(id) = next {
            self.woken.push(self.reads[id].reader);
            next =
                std::mem::replace(&mut self.reads[id].earlier, std::mem::replace(&mut self.spare, id.into())).expand();
        }
    }
}

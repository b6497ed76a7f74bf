//! Objects that have a span to themselves, and so are promoted without being copied.

use alloc::vec::Vec;

use super::object::Object;
use super::spans::Spares;
use crate::system::memory::Span;

/// The least size of an old object that is not kept in a block.
pub const LARGE_SIZE: usize = 8 << 10;

#[derive(Default)]
pub struct LargeSpace {
    /// A young span may hold several objects: generated code puts an array ahead of its storage.
    young: Vec<Span>,
    old: Vec<(Span, Object)>,
    pub young_bytes: usize,
    pub spares: Spares,
}

impl LargeSpace {
    pub fn allocate_young(&mut self, size: usize) -> usize {
        let span = self.spares.take(size);
        let start = span.start();
        self.young.push(span);
        self.young_bytes += size;
        start
    }

    /// Where a young object will live once it is old: where it is, if it has a span, and otherwise in a new one.
    #[inline(never)]
    pub fn promote(&mut self, object: Object, size: usize) -> Object {
        let (span, home) = match self.young.iter().rposition(|span| (span.start()..span.end()).contains(&object.0)) {
            Some(index) => (self.young.swap_remove(index), object),
            None => {
                let span = self.spares.take(size);
                let home = Object(span.start());
                (span, home)
            }
        };
        self.old.push((span, home));
        home
    }

    /// Makes room for an object that has a span of its own to grow, and gives its new address.
    pub fn resize(&mut self, object: Object, size: usize) -> Option<Object> {
        if let Some(span) = self.young.iter_mut().rfind(|span| span.start() == object.0) {
            span.resize(size);
            return Some(Object(span.start()));
        }
        let (span, home) = self.old.iter_mut().rfind(|(_, home)| *home == object)?;
        let offset = object.0 - span.start();
        span.resize(offset + size);
        *home = Object(span.start() + offset);
        Some(*home)
    }

    pub fn sweep_young(&mut self) {
        self.young.drain(..).for_each(|span| self.spares.give(span));
        self.young_bytes = 0;
    }

    pub fn sweep_old(&mut self, live_mark: u64) {
        for (span, _) in self.old.extract_if(.., |(_, object)| !object.has(live_mark)) {
            self.spares.give(span);
        }
    }
}

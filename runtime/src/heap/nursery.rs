//! The memory that young objects are bumped into, and how much of it an actor gets.

use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::context::Context;

use super::spans::Spares;
use super::{poison, stress_interval};
use crate::system::memory::Span;

/// What an actor starts with.
pub const SMALLEST: usize = 512;
/// The most that an actor earns by many small turns.
pub const EARNED: usize = 16 << 10;
/// Half of a typical L2 cache. A nursery outgrows this only if that saves the collector work.
pub const CACHED: usize = 512 << 10;

#[derive(Default)]
pub struct Nursery {
    span: Span,
    /// How much of the span to fill before collecting.
    pub size: usize,
    /// The part of the span, or of the last overflow span, that is being filled.
    room: Range<usize>,
    /// What natives went on to fill, since they cannot stop to collect.
    overflow: Vec<Span>,
}

impl Nursery {
    pub fn new(size: usize) -> Self {
        Self { size, ..Self::default() }
    }

    /// Whether the nursery has yet to get memory, which an actor that allocates nothing never needs.
    pub fn is_unopened(&self) -> bool {
        self.room.end == 0
    }

    /// Starts to fill an empty nursery.
    #[inline(never)]
    pub fn open(&mut self, context: &mut Context) {
        if self.span.size() < self.size {
            self.span = Span::default();
            self.span = Span::dense(self.size);
        }
        let whole = self.span.start()..self.span.start() + self.size;
        // Under stress, stale references should meet poison for as long as possible, not new objects.
        let goes_on = stress_interval() != 0 && (whole.start..whole.start + self.size / 2).contains(&context.top);
        self.room = if goes_on { context.top..whole.end } else { whole };
        context.top = self.room.start;
        // The native that crosses the limit can usually finish in the last sixteenth.
        context.limit = if stress_interval() == 0 { self.room.end - self.size / 16 } else { 0 };
    }

    /// Whether this much more can be allocated without overflowing.
    pub fn has_room(&self, context: &Context, size: usize) -> bool {
        context.top + size <= self.room.end
    }

    /// Whether an address is in the memory that is being filled now.
    pub fn is_filling(&self, address: usize) -> bool {
        self.room.contains(&address)
    }

    /// Allocates beyond the limit.
    pub fn allocate(&mut self, context: &mut Context, spares: &mut Spares, size: usize) -> usize {
        if !self.has_room(context, size) {
            let span = spares.take(size.max((2 * self.room.len()).min(CACHED)));
            self.room = span.start()..span.end();
            self.overflow.push(span);
            context.top = self.room.start;
        }
        if stress_interval() == 0 {
            context.limit = self.room.end;
        }
        context.top += size;
        context.top - size
    }

    /// Discards everything, once the survivors have left.
    pub fn clear(&mut self, context: &Context, spares: &mut Spares) {
        if stress_interval() != 0 {
            poison(if self.overflow.is_empty() {
                self.room.start..context.top
            } else {
                self.span.start()..self.span.end()
            });
        }
        self.overflow.drain(..).for_each(|span| spares.give(span));
    }
}

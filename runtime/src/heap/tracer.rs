//! Finds what is live. A minor collection promotes every young survivor. A full one also marks old objects where they
//! lie, except that it moves them out of chunks and sparse blocks.
//!
//! While the [marker](super::marker) is at work, a minor collection also lists for it the unmarked old objects that it meets.

use alloc::vec::Vec;

use pit_abi::Value;
use pit_abi::object::{Elements, Form, Header, Storage, WORD};
use pit_abi::shape::Shape;
use pit_abi::value::{ADDRESS_MASK, Tag};

use super::block::Block;
use super::large::{LARGE_SIZE, LargeSpace};
use super::object::{COLLECTOR_BITS, FORWARDED, IN_BLOCK, LARGE, MARKS, Object, Slots, TUPLE};
use super::old::OldSpace;
use super::remembered::Run;
use crate::array::Array;
use crate::system::memory;
use crate::text;
use crate::tuple::Tuple;

/// Longer runs are scanned a piece at a time, which bounds the work list and keeps children near their parents.
const PIECE: usize = 128;
/// An object of at most this many slots can share a cache line with a child.
const SMALL: usize = 6;

/// It holds the spaces for as long as it works, since the engine borrows the whole actor to find its roots.
pub struct Tracer<const FULL: bool> {
    pub old: OldSpace,
    pub large: LargeSpace,
    /// The mark that survivors get.
    mark: u64,
    /// An object that has any of these bits needs nothing done.
    settled: u64,
    /// For the marker, if it is at work.
    pub found: Vec<Object>,
    unscanned: Vec<Slots>,
    /// The size of all that has been copied or marked.
    pub kept_bytes: usize,
}

impl<const FULL: bool> Tracer<FULL> {
    pub fn new(mark: u64, is_marking: bool) -> Self {
        let settled = Header::STATIC | if is_marking { mark } else { MARKS };
        let (old, large) = Default::default();
        Self { old, large, mark, settled, found: Vec::new(), unscanned: Vec::new(), kept_bytes: 0 }
    }

    /// Keeps all that a root reaches, and updates it.
    #[inline]
    pub fn trace_root(&mut self, root: &mut Value) {
        if root.is_reference() {
            self.trace(Slots { first: root, count: 1 });
        }
    }

    /// Keeps all that the remembered part of an old object reaches.
    pub fn trace_run(&mut self, Run { object, from, to }: Run) {
        let header = object.header();
        let slots = if header.is(Form::Shaped) {
            self.queue_shaped(object, object.shape());
            Slots { first: object.at(1), count: 0 }
        } else if header.is(Form::Array) {
            self.keep_storage(Array(object))
        } else {
            Tuple(object).slots()
        };
        // The object may have become shorter since the store.
        self.trace(Slots { first: slots.first.wrapping_add(from), count: to.min(slots.count).saturating_sub(from) });
    }

    #[inline(never)]
    fn trace(&mut self, slots: Slots) {
        self.queue(slots);
        while let Some(mut run) = self.unscanned.pop() {
            // Each step down the graph waits on loads from the last. Two independent runs let those waits overlap.
            let mut other = self.unscanned.pop();
            loop {
                self.scan(run);
                let Some(next) = other.take() else { break };
                run = next;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, mut slots: Slots) {
        if slots.count > PIECE {
            self.queue(Slots { first: slots.first.wrapping_add(PIECE), count: slots.count - PIECE });
            slots.count = PIECE;
        }
        for index in 0..slots.count {
            // SAFETY: the slots are a root, or lie in an object that this collection will not move again.
            let slot = unsafe { &mut *slots.first.add(index) };
            if !slot.is_reference() || self.is_settled(Object::of(*slot)) {
                continue;
            }
            // Reaching into an array or a record takes more loads that wait for each other than reading a text does. So
            // those get the places that share their parent's cache line.
            if slot.has_tag(Tag::Text) && slots.count <= SMALL && index + 1 < slots.count {
                self.queue(Slots { first: slot, count: 1 });
            } else {
                *slot = Value(slot.0 & !ADDRESS_MASK | self.visit(Object::of(*slot)).0 as u64);
            }
        }
    }

    #[inline(always)]
    fn is_settled(&self, object: Object) -> bool {
        object.has(self.settled)
    }

    #[inline(always)]
    fn is_marking(&self) -> bool {
        FULL || self.settled & MARKS != MARKS
    }

    #[inline(always)]
    fn queue(&mut self, slots: Slots) {
        self.unscanned.push(slots);
    }

    /// Keeps an object, queues its slots, and gives its new address.
    #[inline(always)]
    fn visit(&mut self, object: Object) -> Object {
        let header = object.header();
        if header.0 & (FORWARDED | Header::FORM_MASK | if FULL { 0 } else { MARKS }) == 0 {
            let shape = object.shape();
            let size = WORD * (1 + shape.words as usize);
            let kept = self.keep(object, size, size);
            // Half of a tree is leaves, which need not visit the work list. A raw double may pass for a reference
            // here, which only sends its object the long way.
            if (1..=shape.words as usize).any(|index| Value(object.word(index)).is_reference()) {
                self.queue_shaped(kept, shape);
            }
            kept
        } else if object.has(FORWARDED) {
            Object(header.payload() as usize)
        } else if !FULL && object.has(MARKS) {
            self.found.push(object);
            object
        } else {
            self.visit_unshaped(object)
        }
    }

    #[inline(never)]
    fn visit_unshaped(&mut self, object: Object) -> Object {
        let header = object.header();
        let (size, used) = object.unshaped_sizes();
        let kept = self.keep(object, size, used);
        if header.is(Form::Array) {
            let elements = self.keep_storage(Array(kept));
            self.queue(elements);
        } else if header.is(Form::TextView) {
            self.queue(Slots { first: kept.at(text::VIEW_BUFFER), count: 1 });
        } else if header.0 & Header::FORM_MASK == TUPLE {
            self.queue(Tuple(kept).slots());
        }
        kept
    }

    #[inline(always)]
    fn queue_shaped(&mut self, object: Object, shape: &Shape) {
        let (mut raw, mut next, words) = (shape.raw, 0, shape.words as usize);
        while raw != 0 {
            let word = raw.trailing_zeros() as usize;
            if word > next {
                self.queue(Slots { first: object.at(1 + next), count: word - next });
            }
            next = word + 1;
            raw &= raw - 1;
        }
        if words > next {
            self.queue(Slots { first: object.at(1 + next), count: words - next });
        }
    }

    /// Keeps the storage of an array that has been kept, and gives the elements that may be references.
    #[inline]
    fn keep_storage(&mut self, array: Array) -> Slots {
        let (elements, capacity) = (array.elements(), array.capacity());
        // The marker comes to an old storage through its array.
        let is_unkept = if FULL { !self.is_settled(array.storage()) } else { array.storage().is_young() };
        if capacity == 0 {
            array.set_storage(Array::empty_storage(elements));
        } else if is_unkept {
            let (size, used) = (Storage::size(elements, capacity), Storage::size(elements, array.len()));
            array.set_storage(self.keep(array.storage(), size, used));
        }
        Slots { first: array.storage().at(1), count: if elements == Elements::Any { array.len() } else { 0 } }
    }

    /// Marks or moves an object, of which only the first `used` bytes matter.
    #[inline(always)]
    fn keep(&mut self, object: Object, size: usize, used: usize) -> Object {
        let header = object.word(0);
        let stamped = header & !COLLECTOR_BITS | Header::WATCHED | self.mark;
        self.kept_bytes += size;
        let stays = FULL && (header & LARGE != 0 || header & IN_BLOCK != 0 && !Block::around(object).is_evacuating());
        let (home, placement) = if stays {
            (object, header & (LARGE | IN_BLOCK))
        } else if size < LARGE_SIZE {
            (self.old.allocate(size), self.old.placement)
        } else {
            (self.large.promote(object, size), LARGE)
        };
        if home != object {
            // SAFETY: the new home is fresh memory of `size` bytes, and `used` is no more than that.
            unsafe { memory::copy(object.at(0), home.at(0), used) };
            object.set_word(0, FORWARDED | home.0 as u64);
        }
        home.set_word(0, stamped | placement);
        if self.is_marking() && placement == IN_BLOCK {
            Block::around(home).mark(home, size);
        }
        home
    }
}

//! Marks a large heap a slice at a time, moving nothing.
//!
//! A slice runs just after a minor collection, so every object is old then. That collection has marked what it
//! promoted, and has shown the marker each unmarked object that a root, a promoted object or a remembered one refers
//! to. While marking goes on, the barrier remembers every store of a reference. So a marked object never hides an
//! unmarked one, and once a slice runs out of work, all that is live has been marked.

use alloc::vec::Vec;

use pit_abi::Value;
use pit_abi::object::{Elements, Form, Header, Storage, WORD};

use super::block::Block;
use super::object::{IN_BLOCK, MARKS, Object, Slots, TUPLE};
use crate::array::Array;
use crate::system::memory::{self, CACHE_LINE};
use crate::text;
use crate::tuple::Tuple;

/// A long array or tuple is scanned this many elements at a time.
const PIECE: usize = 256;
/// How many objects are on their way from memory at once.
const AHEAD: usize = 64;
/// What an object costs to mark, as a count of bytes to set beside the eight of scanning a word.
const VISIT_WORK: usize = 24;

/// What waits for memory to arrive.
#[derive(Clone, Copy)]
enum Step {
    Visit(Object),
    VisitStorage(Array),
}

#[derive(Default)]
pub struct Marker {
    /// Objects that are live, and may not be marked yet.
    pub found: Vec<Object>,
    /// Arrays that are marked, and whose storage has yet to be looked at.
    arrays: Vec<Object>,
    /// Arrays and tuples that are marked, and the index to scan from. An address would not do: an array's storage may
    /// move between slices.
    unfinished: Vec<(Object, usize)>,
    /// The size of all that has been marked.
    pub marked_bytes: usize,
    /// How much work that has taken.
    pub work: usize,
}

impl Marker {
    /// Does about this much work, and says whether marking is complete.
    #[inline(never)]
    pub fn advance(&mut self, mark: u64, budget: usize) -> bool {
        let (mut ahead, mut next, mut count) = ([Step::Visit(Object(0)); AHEAD], 0, 0);
        let limit = self.work + budget;
        loop {
            if count < AHEAD
                && self.work < limit
                && let Some(step) = self.next_step()
            {
                ahead[(next + count) % AHEAD] = step;
                count += 1;
            } else if count > 0 {
                match ahead[next % AHEAD] {
                    Step::Visit(object) => self.visit(object, mark),
                    Step::VisitStorage(array) => self.visit_storage(array, mark),
                }
                (next, count) = (next + 1, count - 1);
            } else {
                return self.found.is_empty() && self.arrays.is_empty() && self.unfinished.is_empty();
            }
        }
    }

    /// Takes some work, and asks for the memory that it will need.
    #[inline(always)]
    fn next_step(&mut self) -> Option<Step> {
        let (step, needed) = loop {
            if let Some(array) = self.arrays.pop().map(Array) {
                break (Step::VisitStorage(array), array.storage());
            } else if let Some(object) = self.found.pop() {
                break (Step::Visit(object), object);
            }
            let (object, from) = self.unfinished.pop()?;
            self.scan_piece(object, from);
        };
        // An object may cross into the next line, and its children were promoted just after it.
        memory::prefetch(needed.0);
        memory::prefetch(needed.0 + CACHE_LINE);
        Block::prefetch_marks(needed);
        Some(step)
    }

    #[inline(always)]
    fn visit(&mut self, object: Object, mark: u64) {
        self.work += VISIT_WORK;
        if object.has(Header::STATIC | mark) {
            return;
        }
        let header = object.header();
        if header.is(Form::Shaped) {
            let (shape, mut raw) = (object.shape(), object.shape().raw);
            self.mark(object, WORD * (1 + shape.words as usize));
            for index in 1..=shape.words as usize {
                if raw & 1 == 0 {
                    self.note(Value(object.word(index)));
                }
                raw >>= 1;
            }
            return;
        }
        self.mark(object, object.unshaped_sizes().0);
        if header.is(Form::Array) {
            self.arrays.push(object);
        } else if header.is(Form::TextView) {
            self.note(Value(object.word(text::VIEW_BUFFER)));
        } else if header.0 & Header::FORM_MASK == TUPLE {
            self.scan_piece(object, 0);
        }
    }

    #[inline(always)]
    fn visit_storage(&mut self, array: Array, mark: u64) {
        if !array.storage().has(Header::STATIC | mark) {
            self.mark(array.storage(), Storage::size(array.elements(), array.capacity()));
        }
        if array.elements() == Elements::Any {
            self.scan_piece(array.0, 0);
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: Object, size: usize) {
        object.set_word(0, object.word(0) ^ MARKS);
        self.marked_bytes += size;
        if object.has(IN_BLOCK) {
            Block::around(object).mark(object, size);
        }
    }

    #[inline(never)]
    fn scan_piece(&mut self, object: Object, from: usize) {
        let Slots { first, count } = match object.header().is(Form::Array) {
            true => Slots { first: Array(object).data(), count: Array(object).len() },
            false => Tuple(object).slots(),
        };
        if count > from + PIECE {
            self.unfinished.push((object, from + PIECE));
        }
        for index in from..count.min(from + PIECE) {
            // SAFETY: the index is below the object's present length.
            self.note(unsafe { *first.add(index) });
        }
    }

    #[inline(always)]
    fn note(&mut self, value: Value) {
        self.work += WORD;
        if value.is_reference() {
            self.found.push(Object::of(value));
        }
    }
}

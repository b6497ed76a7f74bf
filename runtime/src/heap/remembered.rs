//! The write barrier's record of old objects that may refer to young ones.
//!
//! A small object is remembered whole, and then no longer watched. For a long array or tuple the barrier notes runs of
//! elements, and counts the stores in its header. Once they would pay for scanning all of it, it too is remembered
//! whole. So a collection does a constant amount of work for each store, however long the array.

use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::Value;
use pit_abi::context::ForeseenStores;
use pit_abi::object::{Form, Header, WORD};
use pit_abi::value::ADDRESS_MASK;

use super::object::Object;
use crate::array::Array;
use crate::system::memory;

/// Anything of at most this many elements is remembered whole at once.
const SHORT: usize = 64;
/// How many elements a collection may scan for each store.
const SCAN_PER_STORE: usize = 4;
/// The most stores that are foreseen at once.
const FORESIGHT: usize = 256;
/// How many runs are on their way from memory at once.
const AHEAD: usize = 16;
const ONE_STORE: u64 = 1 << 8;
const STORE_COUNT: u64 = ADDRESS_MASK & !(ONE_STORE - 1);

#[derive(Clone, Copy)]
pub struct Run {
    pub object: Object,
    pub from: usize,
    pub to: usize,
}

impl Run {
    /// Where tracing it will first have to wait for memory. Only an array or a tuple has runs that start later.
    fn first_address(self) -> usize {
        let is_in_storage = self.from > 0 && self.object.header().is(Form::Array);
        (if is_in_storage { Array(self.object).data::<Value>() as usize } else { self.object.0 }) + self.from * WORD
    }
}

#[derive(Default)]
pub struct Remembered {
    runs: Vec<Run>,
    /// How many stores were last foreseen.
    foresight: usize,
}

impl Remembered {
    /// Remembers every word of an object that is watched.
    #[inline]
    pub fn add_whole(&mut self, object: Object) {
        object.clear(Header::WATCHED);
        self.runs.push(Run { object, from: 0, to: usize::MAX });
    }

    /// Remembers some elements of an array or tuple that is watched.
    ///
    /// Once stores in order have filled all that was foreseen, it foresees twice as many, and counts them as made. So
    /// those that never come are fewer than those that did.
    #[inline]
    pub fn add_run(&mut self, object: Object, Range { start: from, end }: Range<usize>, foreseen: &mut ForeseenStores) {
        let is_in_order = foreseen.array == object.0 && foreseen.next == from;
        if is_in_order && end <= foreseen.end {
            foreseen.next = end;
            return;
        }
        self.foresight = if is_in_order { FORESIGHT.min(2 * self.foresight + 1) } else { 0 };
        let to = end + self.foresight;
        let stores = ((object.word(0) & STORE_COUNT) / ONE_STORE) as usize + (to - from);
        if object.length() <= SHORT.max(stores * SCAN_PER_STORE) {
            return self.add_whole(object);
        }
        object.set_word(0, object.word(0) + (to - from) as u64 * ONE_STORE);
        match self.runs.last_mut() {
            Some(last) if last.object == object && (last.from..=last.to).contains(&from) => last.to = last.to.max(to),
            _ => self.runs.push(Run { object, from, to }),
        }
        *foreseen = ForeseenStores { array: object.0, next: end, end: to };
    }

    /// Hands over each run, with its object watched afresh.
    #[inline(always)]
    pub fn drain(&mut self, foreseen: &mut ForeseenStores, mut take: impl FnMut(Run)) {
        foreseen.array = 0;
        for (index, &run) in self.runs.iter().enumerate() {
            // Stores at random to a large heap have left the cache by now.
            if let Some(later) = self.runs.get(index + AHEAD) {
                memory::prefetch(later.first_address());
            }
            run.object.set(Header::WATCHED);
            if !run.object.header().is(Form::Shaped) {
                run.object.clear(STORE_COUNT);
            }
            take(run);
        }
        self.runs.clear();
    }
}

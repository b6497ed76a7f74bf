//! The runtime's own objects: a length and that many values. Tables, blobs, regexes and addresses are all tuples.

use pit_abi::Value;
use pit_abi::object::WORD;

use crate::Actor;
use crate::heap::object::{Object, Slots, TUPLE};

/// The words ahead of the values: the header and the length.
const FIRST: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Tuple(pub Object);

impl Tuple {
    pub const fn size(length: usize) -> usize {
        (FIRST + length) * WORD
    }

    /// Which word of the object holds the value at this index.
    pub const fn word_of(index: usize) -> usize {
        FIRST + index
    }

    #[inline]
    pub fn of_nulls(actor: &mut Actor, length: usize) -> Self {
        let tuple = Self(actor.allocate(Self::size(length)));
        tuple.0.set_word(0, TUPLE);
        tuple.reset(length);
        tuple
    }

    #[inline]
    pub fn new<const N: usize>(actor: &mut Actor, values: [Value; N]) -> Self {
        let tuple = Self::of_nulls(actor, N);
        values.into_iter().enumerate().for_each(|(index, value)| tuple.set_unwatched(index, value));
        tuple
    }

    /// Fills the tuple with nulls. It may become shorter, but never longer than it was made.
    #[inline]
    pub fn reset(self, length: usize) {
        self.0.set_word(1, length as u64);
        (0..length).for_each(|index| self.set_unwatched(index, Value::NULL));
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.length()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        debug_assert!(index < self.len());
        Value(self.0.word(FIRST + index))
    }

    #[inline(always)]
    pub fn set(self, actor: &mut Actor, index: usize, value: Value) {
        self.set_unwatched(index, value);
        actor.stored_value(self.0, index, value);
    }

    /// A store that needs no barrier, because the tuple is young or the value is no reference.
    #[inline(always)]
    pub fn set_unwatched(self, index: usize, value: Value) {
        debug_assert!(index < self.len());
        self.0.set_word(FIRST + index, value.0);
    }

    pub fn slots(self) -> Slots {
        Slots { first: self.0.at(FIRST), count: self.len() }
    }
}

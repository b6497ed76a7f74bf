//! The hash table that holds a record's keys that have no slot. Keys are texts, or for the runtime's own use, integers.
//!
//! It is a tuple: a count, then pairs of a key and a value, probed linearly and at most half full. Removal shifts
//! entries back, so there are no tombstones.

use alloc::vec::Vec;

use pit_abi::Value;
use pit_abi::value::Tag;

use crate::heap::object::Object;
use crate::tuple::Tuple;
use crate::{Actor, text};

const LEAST_CAPACITY: usize = 4;
/// A table no larger than this never shrinks.
const SMALL_CAPACITY: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Table(Tuple);

const fn key_index(entry: usize) -> usize {
    1 + 2 * entry
}

// Generated code reads tables too.
const _: () = assert!(Tuple::size(key_index(0)) == size_of::<pit_abi::object::Table>());

const fn capacity_for(count: usize) -> usize {
    if 2 * count < LEAST_CAPACITY { LEAST_CAPACITY } else { (2 * count).next_power_of_two() }
}

impl Table {
    /// The table that a word refers to, unless the word is null.
    #[inline(always)]
    pub fn of(word: Value) -> Option<Self> {
        (!word.is_null()).then(|| Self(Tuple(Object::of(word))))
    }

    /// The table of a word if it has room for more keys, and otherwise a larger copy, which must replace it.
    #[inline]
    pub fn with_room(actor: &mut Actor, word: Value, additional: usize) -> Self {
        match Self::of(word) {
            Some(table) if 2 * (table.count() + additional) <= table.capacity() => table,
            smaller => Self::grown(actor, smaller, additional),
        }
    }

    #[inline(never)]
    fn grown(actor: &mut Actor, smaller: Option<Self>, additional: usize) -> Self {
        let capacity = capacity_for(smaller.map_or(0, Self::count) + additional);
        let table = Self(Tuple::of_nulls(actor, key_index(capacity)));
        table.refill(smaller.into_iter().flat_map(Self::entries));
        table
    }

    /// Puts distinct keys into a table of nulls, with no barrier.
    fn refill(self, entries: impl Iterator<Item = (Value, Value)>) {
        let mut count = 0;
        entries.for_each(|(key, value)| {
            let mut entry = self.wrap(text::hash(key) as usize);
            while !self.key(entry).is_null() {
                entry = self.wrap(entry + 1);
            }
            self.0.set_unwatched(key_index(entry), key);
            self.0.set_unwatched(key_index(entry) + 1, value);
            count += 1;
        });
        self.set_count(count);
    }

    #[inline(always)]
    pub fn word(self) -> Value {
        self.0.0.reference(Tag::Internal)
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.0.get(0).0 as usize
    }

    #[inline(always)]
    fn set_count(self, count: usize) {
        self.0.set_unwatched(0, Value(count as u64));
    }

    #[inline(always)]
    fn capacity(self) -> usize {
        self.0.len() / 2
    }

    #[inline(always)]
    fn wrap(self, entry: usize) -> usize {
        entry & (self.capacity() - 1)
    }

    #[inline(always)]
    fn key(self, entry: usize) -> Value {
        self.0.get(key_index(entry))
    }

    #[inline(always)]
    pub fn value(self, entry: usize) -> Value {
        self.0.get(key_index(entry) + 1)
    }

    /// The entry that has the key, or else the empty one where it would go.
    #[inline(always)]
    fn find(self, key: Value, hash: u32) -> usize {
        let mut entry = self.wrap(hash as usize);
        while !text::equal(key, self.key(entry)) && !self.key(entry).is_null() {
            entry = self.wrap(entry + 1);
        }
        entry
    }

    /// The entry that has a key, with no call. It gives no answer if a key can only be told from another by a longer look.
    #[inline(always)]
    pub fn try_entry(self, key: Value, hash: u32, equals: impl Fn(Value) -> Option<bool>) -> Option<Option<usize>> {
        let mut entry = self.wrap(hash as usize);
        loop {
            if self.key(entry) == key {
                return Some(Some(entry));
            } else if self.key(entry).is_null() {
                return Some(None);
            } else if equals(self.key(entry))? {
                return Some(Some(entry));
            }
            entry = self.wrap(entry + 1);
        }
    }

    /// Replaces the value of an entry that has a key, with one that is not null.
    #[inline(always)]
    pub fn set_value(self, actor: &mut Actor, entry: usize, value: Value) {
        self.0.set(actor, key_index(entry) + 1, value);
    }

    /// The value under a key, or null.
    #[inline(always)]
    pub fn get(self, key: Value, hash: u32) -> Value {
        self.value(self.find(key, hash))
    }

    /// Stores a value that is not null. It fails only if the key is new and the table has no room.
    #[inline(always)]
    #[must_use]
    pub fn try_set(self, actor: &mut Actor, key: Value, hash: u32, value: Value) -> bool {
        let entry = self.find(key, hash);
        if self.key(entry).is_null() {
            if 2 * self.count() >= self.capacity() {
                return false;
            }
            self.set_count(self.count() + 1);
            self.0.set(actor, key_index(entry), key);
        }
        self.set_value(actor, entry, value);
        true
    }

    /// Stores a value that is not null in the table of a word, and gives the word that must replace it.
    #[inline(never)]
    pub fn insert(actor: &mut Actor, word: Value, key: Value, value: Value) -> Value {
        let table = Self::with_room(actor, word, 1);
        let stored = table.try_set(actor, key, text::hash(key), value);
        debug_assert!(stored);
        table.word()
    }

    /// Removes a key, and gives its value or null. It does not allocate in the heap.
    pub fn remove(self, actor: &mut Actor, key: Value, hash: u32) -> Value {
        let mut gap = self.find(key, hash);
        let removed = self.value(gap);
        if removed.is_null() {
            return removed;
        }
        let mut entry = self.wrap(gap + 1);
        while !self.key(entry).is_null() {
            let displacement = self.wrap(entry.wrapping_sub(text::hash(self.key(entry)) as usize));
            if displacement >= self.wrap(entry.wrapping_sub(gap)) {
                self.0.set(actor, key_index(gap), self.key(entry));
                self.0.set(actor, key_index(gap) + 1, self.value(entry));
                gap = entry;
            }
            entry = self.wrap(entry + 1);
        }
        self.0.set_unwatched(key_index(gap), Value::NULL);
        self.0.set_unwatched(key_index(gap) + 1, Value::NULL);
        self.set_count(self.count() - 1);
        if self.capacity() > SMALL_CAPACITY.max(16 * self.count()) {
            self.shrink(actor);
        }
        removed
    }

    /// Keeps the cost of enumerating in proportion to the count.
    #[cold]
    fn shrink(self, actor: &mut Actor) {
        let entries: Vec<_> = self.entries().collect();
        self.0.reset(key_index(capacity_for(2 * entries.len())));
        self.refill(entries.into_iter());
        actor.rewrote(self.0.0);
    }

    /// The keys and values, in no order.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (Value, Value)> {
        (0..self.capacity()).map(move |entry| (self.key(entry), self.value(entry))).filter(|(key, _)| !key.is_null())
    }
}

//! Read-only descriptions of records, functions and cells.
//!
//! A record is its header, its slots, a table word if the shape is [`Shape::OPEN`], and a prototype word if the shape
//! [`Shape::INHERITS`]. A key with a slot is never in the table, and a null slot means that the key is absent. A record
//! keeps its shape for life. A function is its header and its captures. A cell is its header and one word.
//!
//! A record may also be the environment of its own methods. Its last slots then have no words, and each holds the record's
//! own address under a function's tag. The methods' variables follow the other slots. It is not open, and does not inherit.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use crate::Value;
use crate::object::{Header, WORD};

/// The most slots in a record, which is also the most words that `Shape::raw` can describe.
pub const SLOT_LIMIT: usize = 64;

/// In a record's shape, `mask + 1` [`Entry`] values follow, and then `slots` bytes: the indexes of the used entries in
/// the order of their keys.
#[repr(C)]
pub struct Shape {
    /// Bit `i` is set if word `i` after the header is a raw double, which is null when it is not finite. The linker
    /// proves that nothing but numbers and null is ever stored there.
    pub raw: u64,
    /// A function's entry point, in whatever form the engine that made the shape understands.
    pub code: *const u8,
    /// How many words follow the header.
    pub words: u32,
    /// How many slots a record has.
    pub slots: u8,
    /// A function's `length`, or how many of a record's slots have no words.
    pub length: u8,
    pub flags: u8,
    /// One less than the number of entries, which is a power of two.
    pub mask: u8,
}

impl Shape {
    /// The record has a word for a table of further keys: null, or a reference that only the runtime understands. The
    /// linker leaves it out only where it proves that no key without a slot is ever stored.
    pub const OPEN: u8 = 1;
    /// The record's last word is its prototype, or null.
    pub const INHERITS: u8 = 2;
    /// The function belongs to the prelude or a core module, so it is never a proxy.
    pub const BUILTIN: u8 = 4;
    /// The record is a received message, and its last word says where an answer goes. Only the runtime makes these.
    pub const ANSWERABLE: u8 = 0x80;
}

/// A place in a shape's open-addressed index. Look from `hash & mask` upward, wrapping, until the key or a null one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    /// A short text, or a static text. Equal long texts need not be one object.
    pub key: Value,
    pub hash: u32,
    pub slot: u16,
    /// Where in a record the value is, or 0 if the slot is raw or has no word. With no key, it is 0 or where a word is that shows, by
    /// being null, that the record has no other keys.
    pub offset: u16,
}

/// Where a field of the first entry is, from the start of the shape.
pub const fn in_entry(offset: usize) -> usize {
    size_of::<Shape>() + offset
}

/// Where a word of its table of methods is, from the start of a shape that has one. Only generated code reads them.
pub const fn method_offset(index: u32) -> i32 {
    -(1 + index as i32) * WORD as i32
}

impl Entry {
    pub const fn empty(slots: usize, flags: u8) -> Self {
        let has_one_word_for_others = (flags & (Shape::OPEN | Shape::INHERITS)).count_ones() == 1;
        Self { slot: 0, ..Self::new(Value::NULL, 0, slots, !has_one_word_for_others) }
    }

    pub const fn new(key: Value, hash: u32, slot: usize, is_raw: bool) -> Self {
        Self {
            key,
            hash,
            slot: slot as u16,
            offset: if is_raw { 0 } else { (size_of::<Header>() + slot * WORD) as u16 },
        }
    }
}

/// The index of each key's entry, given the keys' hashes, and the mask of a table that is at most half full. Generated
/// code looks in one entry only, so the table takes whichever number of `doublings` makes the fewest keys collide.
pub fn place_entries(hashes: &[u32], doublings: RangeInclusive<u32>) -> (Vec<u8>, u8) {
    assert!(hashes.len() <= SLOT_LIMIT);
    let least = (2 * hashes.len()).next_power_of_two();
    let masks = doublings.map(|doublings| u8::try_from((least << doublings) - 1).unwrap_or(u8::MAX));
    let tables = masks.map(|mask| {
        let mut taken = [false; 1 << u8::BITS];
        let place = |&hash: &u32| {
            let mut index = hash as u8 & mask;
            while core::mem::replace(&mut taken[usize::from(index)], true) {
                index = index.wrapping_add(1) & mask;
            }
            index
        };
        (hashes.iter().map(place).collect::<Vec<u8>>(), mask)
    });
    let displaced = |(places, mask): &(Vec<u8>, u8)| {
        places.iter().zip(hashes).filter(|&(&place, &hash)| place != hash as u8 & mask).count()
    };
    // `expect` would bring 2 KB of formatting into every image that makes a shape.
    tables.min_by_key(displaced).unwrap_or_else(|| unreachable!("the range is not empty"))
}

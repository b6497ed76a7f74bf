//! Reading shapes, and making immortal ones for the interpreter and for the records that the runtime builds.

use alloc::vec::Vec;
use core::ptr::{null, null_mut};
use core::slice;
use core::sync::atomic::{AtomicPtr, Ordering};

use pit_abi::Value;
use pit_abi::object::Header;
use pit_abi::shape::{Entry, SLOT_LIMIT, Shape, place_entries};

use crate::heap::object::Object;
use crate::json::Layout;
use crate::system::Mutex;
use crate::system::memory::Span;
use crate::text;

pub(crate) const ANSWERABLE: u8 = Shape::ANSWERABLE;

/// The shape of a record that keeps all its keys in a table.
pub fn dictionary() -> &'static Shape {
    DICTIONARY.shape()
}

/// The same, with a prototype.
pub fn heir() -> &'static Shape {
    HEIR.shape()
}

pub fn cell() -> &'static Shape {
    CELL.shape()
}

pub(crate) fn answerable_dictionary() -> &'static Shape {
    ANSWERABLE_DICTIONARY.shape()
}

#[repr(C)]
struct Slotless(Shape, Entry);

// SAFETY: it never changes, and its pointer is null.
unsafe impl Sync for Slotless {}

static DICTIONARY: Slotless = Slotless::new(1, Shape::OPEN);
static HEIR: Slotless = Slotless::new(2, Shape::OPEN | Shape::INHERITS);
static ANSWERABLE_DICTIONARY: Slotless = Slotless::new(2, Shape::OPEN | ANSWERABLE);
static CELL: Slotless = Slotless::new(1, 0);

impl Slotless {
    const fn new(words: u32, flags: u8) -> Self {
        Self(Shape { raw: 0, code: null(), words, slots: 0, length: 0, flags, mask: 0 }, Entry::empty(0, flags))
    }

    fn shape(&'static self) -> &'static Shape {
        // SAFETY: the shape comes first. Going through the whole's address keeps the entry within reach.
        unsafe { &*(core::ptr::from_ref(self) as usize as *const Shape) }
    }
}

/// A new immortal shape for functions. `flags` is zero or [`Shape::BUILTIN`].
pub fn function(code: *const u8, captures: u32, length: u8, flags: u8) -> &'static Shape {
    alloc::boxed::Box::leak(Shape { raw: 0, code, words: captures, slots: 0, length, flags, mask: 0 }.into())
}

/// A new immortal shape for records, in which `keys[i]` has slot `i`. The keys are distinct texts, of any lifetime.
pub fn record(keys: &[Value], flags: u8) -> &'static Shape {
    let hashes: Vec<u32> = keys.iter().map(|&key| text::hash(key)).collect();
    let (places, mask) = place_entries(&hashes, 2..=3);
    let entry_count = usize::from(mask) + 1;
    let extra_words = (flags & (Shape::OPEN | Shape::INHERITS | ANSWERABLE)).count_ones();
    let (words, slots) = (keys.len() as u32 + extra_words, keys.len() as u8);
    let shape = Span::new(size_of::<Shape>() + entry_count * size_of::<Entry>() + keys.len()).leak() as *mut Shape;
    // SAFETY: the memory was sized for the shape, its entries and its order, and each place is below `entry_count`.
    unsafe {
        shape.write(Shape { raw: 0, code: null(), words, slots, length: 0, flags, mask });
        let entries = shape.add(1).cast::<Entry>();
        (0..entry_count).for_each(|place| entries.add(place).write(Entry::empty(keys.len(), flags)));
        for (slot, (&key, &place)) in keys.iter().zip(&places).enumerate() {
            entries.add(place.into()).write(Entry::new(lasting(key), hashes[slot], slot, false));
            let rank = keys.iter().filter(|&&other| text::compare(other, key).is_lt()).count();
            entries.add(entry_count).cast::<u8>().add(rank).write(place);
        }
        &*shape
    }
}

static PREFERRED_KEYS: Mutex<&[Value]> = Mutex::new(&[]);

/// Has new shapes hold these static texts, which are in the order of their hashes, in place of any that equal them.
pub fn prefer_keys(keys: &'static [Value]) {
    *PREFERRED_KEYS.lock() = keys;
}

fn lasting(key: Value) -> Value {
    if !key.is_reference() || Object::of(key).has(Header::STATIC) {
        return key;
    }
    let (preferred, hash) = (*PREFERRED_KEYS.lock(), text::hash(key));
    let first = preferred.get(preferred.partition_point(|&other| text::hash(other) < hash));
    first.copied().filter(|&other| text::equal(other, key)).unwrap_or_else(|| text::immortal_chars(text::chars(&key)))
}

#[inline(always)]
fn entry(shape: &'static Shape, place: usize) -> &'static Entry {
    debug_assert!(place <= shape.mask.into());
    // SAFETY: `mask + 1` entries follow a record's shape.
    unsafe { &*((core::ptr::from_ref(shape) as usize + size_of::<Shape>()) as *const Entry).add(place) }
}

/// The slot of a text key in a record's shape.
#[inline(always)]
pub fn slot_of(shape: &'static Shape, key: Value, hash: u32) -> Option<usize> {
    let mut place = hash as usize;
    loop {
        place &= usize::from(shape.mask);
        let entry = entry(shape, place);
        if entry.key == key || entry.hash == hash && text::equal(entry.key, key) {
            return Some(entry.slot as usize);
        }
        if entry.key.is_null() {
            return None;
        }
        place += 1;
    }
}

/// [`slot_of`] with no call. It gives no answer if a key can only be told from another by a longer look.
#[inline(always)]
pub(crate) fn try_slot_of(
    shape: &'static Shape,
    key: Value,
    hash: u32,
    equals: impl Fn(Value) -> Option<bool>,
) -> Option<Option<usize>> {
    let mut place = hash as usize;
    loop {
        place &= usize::from(shape.mask);
        let entry = entry(shape, place);
        if entry.key == key {
            return Some(Some(entry.slot as usize));
        } else if entry.key.is_null() {
            return Some(None);
        } else if entry.hash == hash && equals(entry.key)? {
            return Some(Some(entry.slot as usize));
        }
        place += 1;
    }
}

/// The entries of a record's shape, in the order of their keys.
#[inline]
pub fn sorted_entries(shape: &'static Shape) -> impl ExactSizeIterator<Item = &'static Entry> {
    let order = core::ptr::from_ref(entry(shape, shape.mask.into())) as usize + size_of::<Entry>();
    // SAFETY: a byte for each slot follows the last entry.
    let order = unsafe { slice::from_raw_parts(order as *const u8, shape.slots.into()) };
    order.iter().map(move |&place| entry(shape, place.into()))
}

/// The cache holds at most this many shapes, so that keys that are really data cannot fill memory.
const CACHE_LIMIT: usize = 2048;
const CACHED_KEY_LIMIT: usize = 64;

pub(crate) struct Cached {
    hash: u64,
    /// In the order of their slots.
    pub keys: Vec<Value>,
    pub shape: &'static Shape,
    /// Null until the JSON reader needs it.
    pub layout: AtomicPtr<Layout>,
}

/// An open-addressed set that only grows, so that reading it takes no lock.
static CACHE: [AtomicPtr<Cached>; 2 * CACHE_LIMIT] = [const { AtomicPtr::new(null_mut()) }; 2 * CACHE_LIMIT];
static CACHE_COUNT: Mutex<usize> = Mutex::new(0);

/// A shared open shape in which the `i`th of these texts has slot `i`. There is none if a key is repeated or very long,
/// if there are too many, or if the cache is full.
#[inline]
pub fn cached(keys: impl ExactSizeIterator<Item = Value> + Clone) -> Option<&'static Shape> {
    cached_with_flags(keys, Shape::OPEN)
}

#[inline]
pub(crate) fn cached_with_flags(
    keys: impl ExactSizeIterator<Item = Value> + Clone,
    flags: u8,
) -> Option<&'static Shape> {
    find_or_add(keys, flags).map(|cached| cached.shape)
}

/// The entry that holds the shape of [`cached`].
#[inline]
pub(crate) fn cache_entry(keys: impl ExactSizeIterator<Item = Value> + Clone) -> Option<&'static Cached> {
    find_or_add(keys, Shape::OPEN)
}

#[inline]
fn find_or_add(keys: impl ExactSizeIterator<Item = Value> + Clone, flags: u8) -> Option<&'static Cached> {
    if keys.len() > SLOT_LIMIT {
        return None;
    }
    let mix = |hash: u64, key| (hash.rotate_left(23) ^ u64::from(text::hash(key))).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let hash = keys.clone().fold(flags.into(), mix);
    let mut place = (hash >> 32) as usize;
    loop {
        place %= CACHE.len();
        // SAFETY: the cache holds only null and pointers to finished, immortal entries.
        let Some(cached) = (unsafe { CACHE[place].load(Ordering::Acquire).as_ref() }) else {
            return add_to_cache(place, hash, keys.collect(), flags);
        };
        let alike = cached.hash == hash && cached.shape.flags == flags && cached.keys.len() == keys.len();
        if alike && keys.clone().zip(&cached.keys).all(|(key, &known)| text::equal(key, known)) {
            return Some(cached);
        }
        place += 1;
    }
}

#[cold]
fn add_to_cache(mut place: usize, hash: u64, mut keys: Vec<Value>, flags: u8) -> Option<&'static Cached> {
    let mut count = CACHE_COUNT.lock();
    let suits = |(index, &key): (usize, &Value)| {
        text::length(key) <= CACHED_KEY_LIMIT && !keys[..index].iter().any(|&earlier| text::equal(earlier, key))
    };
    if *count == CACHE_LIMIT || !keys.iter().enumerate().all(suits) {
        return None;
    }
    *count += 1;
    keys.iter_mut().for_each(|key| *key = lasting(*key));
    let shape = record(&keys, flags);
    // Another thread may have taken the place. If it added these same keys, the second entry is merely never found.
    while !CACHE[place].load(Ordering::Relaxed).is_null() {
        place = (place + 1) % CACHE.len();
    }
    let cached = &*alloc::boxed::Box::leak(Cached { hash, keys, shape, layout: AtomicPtr::default() }.into());
    CACHE[place].store(core::ptr::from_ref::<Cached>(cached).cast_mut(), Ordering::Release);
    Some(cached)
}

//! A deep copy of a value, outside any heap.
//!
//! It is a list of words in prefix order. A value that needs no heap is its own word. Anything else is a marker, which
//! looks like an internal reference, followed by its parts.

use core::iter::successors;
use core::slice;

use pit_abi::Value;
use pit_abi::object::{Header, WORD};
use pit_abi::shape::{SLOT_LIMIT, Shape};
use pit_abi::value::Tag;
use smallvec::SmallVec;

use super::Address;
use crate::heap::object::Object;
use crate::shapes::{self, ANSWERABLE};
use crate::text::{self, Chars};
use crate::{Actor, Array, Blob, Field, NESTING_LIMIT, Record, Regex};

/// What follows a marker. This is in its low three bits, and the rest is a count or an address.
#[derive(Clone, Copy)]
enum Part {
    /// The values of the slots of the shape at that address.
    Shaped,
    /// That many keys and values, after the address of a shape that has no slots.
    Dictionary,
    Array,
    NarrowText,
    WideText,
    /// That many bits.
    Blob,
    /// The values of its parts.
    Regex,
    Actor,
}

impl Part {
    const ALL: [Self; 8] = {
        use Part::*;
        [Shaped, Dictionary, Array, NarrowText, WideText, Blob, Regex, Actor]
    };
}

#[derive(Default)]
pub struct Packet(SmallVec<[u64; 4]>);

/// The containers that are being copied, from the innermost out.
struct Path<'a> {
    container: Value,
    depth: usize,
    outer: Option<&'a Path<'a>>,
}

impl Packet {
    /// There is no copy of a bare function, of a cycle, or of what nests too deeply. If the value is a record, the
    /// copy can be answered.
    #[inline]
    pub fn of(value: Value) -> Option<Self> {
        let mut packet = Self::default();
        (!value.has_tag(Tag::Function) && packet.add(value, None)).then_some(packet)
    }

    fn mark(&mut self, part: Part, count: usize) {
        self.0.push(Value::reference(Tag::Internal, count * Part::ALL.len() + part as usize).0);
    }

    #[inline]
    fn add(&mut self, value: Value, outer: Option<&Path<'_>>) -> bool {
        if value.is_reference() {
            return self.add_reference(value, outer);
        }
        self.0.push(value.0);
        true
    }

    fn add_reference(&mut self, value: Value, outer: Option<&Path<'_>>) -> bool {
        if value.has_tag(Tag::Record) || value.has_tag(Tag::Array) {
            let path = Path { container: value, depth: outer.map_or(1, |outer| outer.depth + 1), outer };
            let cyclic = successors(outer, |path| path.outer).any(|path| path.container == value);
            return !cyclic && path.depth <= NESTING_LIMIT && self.add_container(&path);
        }
        if value.has_tag(Tag::Text) {
            self.add_text(value);
        } else if let Some(blob) = Blob::of(value) {
            self.mark(Part::Blob, blob.bits());
            self.add_bytes(blob.bytes());
        } else if let Some(regex) = Regex::of(value) {
            self.mark(Part::Regex, 0);
            return regex.parts().into_iter().all(|part| self.add(part, outer));
        } else if let Some(address) = Address::of(value) {
            self.mark(Part::Actor, 0);
            self.0.extend_from_slice(&address.words());
        } else {
            self.0.push(Value::NULL.0);
        }
        true
    }

    fn add_text(&mut self, text: Value) {
        match text::chars(&text) {
            _ if Object::of(text).has(Header::STATIC) => self.0.push(text.0),
            Chars::Narrow(narrow) => {
                self.mark(Part::NarrowText, narrow.len());
                self.add_bytes(narrow);
            }
            Chars::Wide(wide) => {
                self.mark(Part::WideText, wide.len());
                // SAFETY: code points have no padding.
                self.add_bytes(unsafe { slice::from_raw_parts(wide.as_ptr().cast(), size_of_val(wide)) });
            }
        }
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks::<WORD>();
        self.0.extend(words.iter().map(|&word| u64::from_le_bytes(word)));
        if !rest.is_empty() {
            self.0.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    fn add_container(&mut self, path: &Path<'_>) -> bool {
        if let Some(array) = Array::of(path.container) {
            self.mark(Part::Array, array.len());
            self.0.reserve(array.len());
            return array.iter().all(|element| self.add(element, Some(path)));
        }
        let mut fields = SmallVec::new();
        flatten(Record(Object::of(path.container)), &mut fields);
        let (flags, slotless) = match path.outer {
            None => (Shape::OPEN | ANSWERABLE, shapes::answerable_dictionary()),
            Some(_) => (Shape::OPEN, shapes::dictionary()),
        };
        if let Some(shape) = shapes::cached_with_flags(fields.iter().map(|field| field.0), flags) {
            self.mark(Part::Shaped, core::ptr::from_ref(shape) as usize / WORD);
            return fields.iter().all(|&(_, value)| self.add(value, Some(path)));
        }
        self.mark(Part::Dictionary, fields.len());
        self.0.push(core::ptr::from_ref(slotless) as u64);
        fields.iter().all(|&(key, value)| self.add(key, Some(path)) && self.add(value, Some(path)))
    }

    /// Makes the value in an actor's heap, stone throughout.
    #[inline]
    pub fn open(&self, actor: &mut Actor) -> Value {
        Reader(&self.0).value(actor)
    }
}

/// Gathers what `splat` would: own and inherited fields, the nearest winning, without functions.
#[inline]
fn flatten(record: Record, fields: &mut SmallVec<[Field; 8]>) {
    for link in successors(Some(record), |record| record.prototype()) {
        link.fields().for_each(|field| fields.push(field));
    }
    // One order for each set of keys means one shape for it. Slots come in order already.
    if record.prototype().is_some() || record.has_table() && fields.len() <= SLOT_LIMIT {
        fields.sort_by(|left, right| text::compare(left.0, right.0));
        fields.dedup_by(|later, first| text::equal(later.0, first.0));
    }
    fields.retain(|field| !field.1.has_tag(Tag::Function));
}

struct Reader<'a>(&'a [u64]);

impl<'a> Reader<'a> {
    #[inline]
    fn word(&mut self) -> u64 {
        self.slice::<u64>(1)[0]
    }

    /// `T` is an integer type no larger than a word.
    #[inline]
    fn slice<T>(&mut self, count: usize) -> &'a [T] {
        let words;
        (words, self.0) = self.0.split_at((count * size_of::<T>()).div_ceil(WORD));
        // SAFETY: the words cover that many integers, and are aligned for them.
        unsafe { slice::from_raw_parts(words.as_ptr().cast(), count) }
    }

    #[inline]
    fn value(&mut self, actor: &mut Actor) -> Value {
        let word = Value(self.word());
        if word.has_tag(Tag::Internal) { self.part(actor, word.address()) } else { word }
    }

    /// Nothing collects meanwhile, so all that this makes is young.
    fn part(&mut self, actor: &mut Actor, marker: usize) -> Value {
        // SAFETY: the packet was given the address of an immortal shape.
        let shape_at = |address: usize| unsafe { &*(address as *const Shape) };
        let count = marker / Part::ALL.len();
        let container = match Part::ALL[marker % Part::ALL.len()] {
            Part::Shaped => {
                let record = Record::with_shape(actor, shape_at(count * WORD), []);
                for slot in 0..record.shape().slots.into() {
                    let value = self.value(actor);
                    record.set_slot(actor, slot, value);
                }
                record.value()
            }
            Part::Dictionary => {
                let record = Record::with_shape(actor, shape_at(self.word() as usize), []);
                record.reserve(actor, count);
                for _ in 0..count {
                    let (key, value) = (self.value(actor), self.value(actor));
                    record.set(actor, key, value);
                }
                record.value()
            }
            Part::Array => {
                let array = Array::new(actor, count);
                for _ in 0..count {
                    let element = self.value(actor);
                    array.push(actor, element);
                }
                array.value()
            }
            Part::Blob => Blob::from_bits(actor, self.slice(count.div_ceil(8)), count).value(),
            Part::NarrowText => return text::from_latin1(actor, self.slice(count)),
            Part::WideText => return text::new(actor, Chars::Wide(self.slice(count))),
            Part::Regex => {
                let parts = core::array::from_fn(|_| self.value(actor));
                return Regex::from_parts(actor, parts).value();
            }
            Part::Actor => return Address::from_words(core::array::from_fn(|_| self.word())).value(actor),
        };
        Object::of(container).set(Header::STONE);
        container
    }
}

//! Untyped access to objects, and the header bits that belong to the runtime.

use pit_abi::Value;
use pit_abi::object::{self, Form, Header, TextView, WORD};
use pit_abi::shape::Shape;
use pit_abi::value::Tag;

use crate::text;
use crate::tuple::Tuple;

/// An old object carries one of the two marks. Each full collection changes which of them means "live".
pub const MARKS: u64 = 0b11 << 58;
pub const FIRST_MARK: u64 = 1 << 58;
pub const IN_BLOCK: u64 = 1 << 60;
/// The object is old and has a span to itself.
pub const LARGE: u64 = 1 << 61;
/// The payload is the object's new address.
pub const FORWARDED: u64 = 1 << 62;
pub const COLLECTOR_BITS: u64 = 0xFF << 56;

/// The form of a [`Tuple`](crate::tuple::Tuple).
pub const TUPLE: u64 = Header::new(Form::Tuple, 0).0;

/// The address of a live object. Like a [`Value`], it is good until its actor next collects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Object(pub usize);

impl Object {
    #[inline(always)]
    pub fn of(reference: Value) -> Self {
        debug_assert!(reference.is_reference());
        Self(reference.address())
    }

    #[inline(always)]
    pub fn tagged(value: Value, tag: Tag) -> Option<Self> {
        value.has_tag(tag).then_some(Self(value.address()))
    }

    #[inline(always)]
    pub fn reference(self, tag: Tag) -> Value {
        Value::reference(tag, self.0)
    }

    /// The address of a word. The header is word 0.
    #[inline(always)]
    pub fn at<T>(self, index: usize) -> *mut T {
        (self.0 + index * WORD) as *mut T
    }

    #[inline(always)]
    pub fn word(self, index: usize) -> u64 {
        // SAFETY: the object is live, and the typed wrappers ask only for words that its form has.
        unsafe { *self.at(index) }
    }

    #[inline(always)]
    pub fn set_word(self, index: usize, word: u64) {
        // SAFETY: as for `word`. Only its own actor reaches an object that is not static, and none writes to those.
        unsafe { *self.at(index) = word }
    }

    #[inline(always)]
    pub fn header(self) -> Header {
        Header(self.word(0))
    }

    #[inline(always)]
    pub fn has(self, flags: u64) -> bool {
        self.word(0) & flags != 0
    }

    #[inline(always)]
    pub fn set(self, flags: u64) {
        self.set_word(0, self.word(0) | flags);
    }

    #[inline(always)]
    pub fn clear(self, flags: u64) {
        self.set_word(0, self.word(0) & !flags);
    }

    #[inline(always)]
    pub fn is_young(self) -> bool {
        !self.has(MARKS | Header::STATIC)
    }

    /// The length of an array, a text or a tuple.
    #[inline(always)]
    pub fn length(self) -> usize {
        self.word(1) as usize
    }

    /// For an object that has no shape and is no storage: its size, and how much of that is in use.
    #[inline(always)]
    pub fn unshaped_sizes(self) -> (usize, usize) {
        let header = self.header();
        let size = if header.is(Form::Array) {
            size_of::<object::Array>()
        } else if header.is(Form::Text) {
            text::object_size(header, self.length())
        } else if header.is(Form::TextView) {
            size_of::<TextView>()
        } else if header.is(Form::TextBuffer) {
            return (text::object_size(header, header.payload() as usize), text::object_size(header, self.length()));
        } else {
            assert!(header.0 & Header::FORM_MASK == TUPLE, "the collector found a reference to no object");
            Tuple::size(self.length())
        };
        (size, size)
    }

    #[inline(always)]
    pub fn shape(self) -> &'static Shape {
        debug_assert!(self.header().is(Form::Shaped));
        // SAFETY: a shaped object's payload is the address of a shape, and shapes are immortal.
        unsafe { &*(self.header().payload() as *const Shape) }
    }
}

/// Consecutive words that all hold values.
#[derive(Clone, Copy)]
pub struct Slots {
    pub first: *mut Value,
    pub count: usize,
}

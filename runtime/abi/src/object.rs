//! The objects that generated code reads and writes in place. All are 8-aligned and start with a [`Header`].
//!
//! Records, functions and cells are described by a [`Shape`](crate::shape::Shape). The rest of the forms describe
//! themselves.

use crate::value::{ADDRESS_MASK, Value};

pub const WORD: usize = 8;

/// An object's first word: 48 bits that depend on the form, a byte of form and flags, and the collector's byte.
///
/// Generated code makes young objects with the collector's byte zero, so a new shaped object's header is simply the
/// address of its shape.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Header(pub u64);

impl Header {
    pub const FORM_SHIFT: u32 = 48;
    pub const FORM_MASK: u64 = 0xF << Self::FORM_SHIFT;
    /// A text with four bytes to a character. It may still hold nothing but Latin-1.
    pub const WIDE: u64 = 1 << 54;
    pub const STONE: u64 = 1 << 55;
    /// After storing a reference in this object (or, for an array, in its storage), call the write barrier.
    pub const WATCHED: u64 = 1 << 56;
    /// The object is in read-only memory and refers to nothing in a heap.
    pub const STATIC: u64 = 1 << 57;

    /// The offset of the byte that holds one of the flags, and the flag within that byte.
    pub const fn byte_of(flag: u64) -> (usize, u64) {
        let index = flag.trailing_zeros() / u8::BITS;
        (index as usize, flag >> (index * u8::BITS))
    }

    pub const fn new(form: Form, payload: u64) -> Self {
        Self((form as u64) << Self::FORM_SHIFT | payload)
    }

    #[inline]
    pub const fn is(self, form: Form) -> bool {
        self.0 & Self::FORM_MASK == (form as u64) << Self::FORM_SHIFT
    }

    #[inline]
    pub const fn payload(self) -> u64 {
        self.0 & ADDRESS_MASK
    }
}

/// Where one of a shaped object's words is.
pub const fn word_offset(index: u32) -> usize {
    size_of::<Header>() + index as usize * WORD
}

/// How an object is laid out, and what its header's payload means.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Form {
    /// The payload is the address of a shape, and the shape's words follow.
    Shaped = 0,
    /// An [`Array`]. The payload's low byte is its [`Elements`]; the rest is the runtime's, and starts as zero.
    Array = 1,
    /// A [`Storage`]. The payload's low byte is its [`Elements`], and the next 40 bits are its capacity.
    Storage = 2,
    /// A [`Text`] followed by its characters. The payload's low 32 bits are its hash, or 0 until that is needed.
    Text = 3,
    /// A [`TextView`], with the same payload as a text, and `WIDE` as in its buffer.
    TextView = 4,
    /// A [`Text`] followed by its characters and room for more. The payload is its capacity. Only views refer to it.
    TextBuffer = 5,
    /// A length and that many values, which generated code never reads.
    Tuple = 8,
}

/// How an array holds its elements. The linker picks a narrow kind only where it proves that all stores fit and that
/// all generated code that meets the array expects it, so the kind never changes. The runtime handles every kind, and
/// makes arrays of `Any` itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(u8)]
pub enum Elements {
    Any,
    /// Raw doubles. One that is not finite is null.
    Float,
    Int32,
    /// Integers from 0 to 255.
    Byte,
    /// Null and the logicals, each as the low byte of its word.
    Logical,
}

impl Elements {
    /// The base-2 logarithm of an element's size in bytes.
    pub const fn size_shift(self) -> u32 {
        match self {
            Self::Any | Self::Float => 3,
            Self::Int32 => 2,
            Self::Byte | Self::Logical => 0,
        }
    }
}

#[repr(C)]
pub struct Array {
    pub header: Header,
    pub length: usize,
    /// Never null, and never shared with another array unless its capacity is zero.
    pub storage: *mut Storage,
}

/// An array's elements follow this, padded to a whole word. Those past the array's length are uninitialised, so the
/// collector reads a storage only through its array. Generated code finds it anew after anything that can collect.
#[repr(C)]
pub struct Storage {
    pub header: Header,
}

impl Storage {
    pub const CAPACITY_SHIFT: u32 = 8;

    pub const fn header(elements: Elements, capacity: usize) -> Header {
        Header::new(Form::Storage, (capacity as u64) << Self::CAPACITY_SHIFT | elements as u64)
    }

    pub const fn size(elements: Elements, capacity: usize) -> usize {
        size_of::<Self>() + (capacity << elements.size_shift()).next_multiple_of(WORD)
    }
}

/// A record's further keys. Pairs of a key and a value follow this, a power of two of them, and at least half are null.
/// Look from the key's hash upward, wrapping, until the key or a null one.
#[repr(C)]
pub struct Table {
    pub header: Header,
    /// The words after this one.
    pub length: usize,
    pub count: usize,
}

/// Latin-1 bytes or, if `WIDE`, 32-bit code points follow this, padded to a whole word.
#[repr(C)]
pub struct Text {
    pub header: Header,
    pub length: usize,
}

/// `length` characters of a buffer or a plain text, from the index `start`. Appending to a view that ends where its
/// buffer does writes into the buffer's spare room.
#[repr(C)]
pub struct TextView {
    pub header: Header,
    pub length: usize,
    pub buffer: Value,
    pub start: usize,
}

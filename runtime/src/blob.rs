//! Blobs, as far as the heap, display and messages need to know them.

use core::slice;

use pit_abi::Value;
use pit_abi::object::{Elements, Header};
use pit_abi::value::Tag;

use crate::heap::object::Object;
use crate::system::memory;
use crate::tuple::Tuple;
use crate::{Actor, Array};

/// A view of a blob: a length in bits, and an array of just enough bytes. Writers keep the unused bits zero, and check
/// for stone themselves.
#[derive(Clone, Copy)]
pub struct Blob(Tuple);

const _: () = assert!(Tuple::word_of(Blob::BYTES) == pit_abi::c::BLOB_BYTES_WORD);
const _: () = assert!(Tuple::word_of(Blob::BITS) == pit_abi::c::BLOB_BITS_WORD);

impl Blob {
    const BITS: usize = 0;
    const BYTES: usize = 1;

    #[inline]
    pub fn of(value: Value) -> Option<Self> {
        Object::tagged(value, Tag::Blob).map(|object| Self(Tuple(object)))
    }

    /// An empty blob with room for this many bytes.
    pub fn new(actor: &mut Actor, capacity: usize) -> Self {
        let bytes = Array::with_elements(actor, Elements::Byte, capacity);
        Self(Tuple::new(actor, [Value::integer(0), bytes.value()]))
    }

    /// A mutable blob of `bits` bits, which `bytes` just covers.
    pub fn from_bits(actor: &mut Actor, bytes: &[u8], bits: usize) -> Self {
        assert!(bits.div_ceil(8) == bytes.len());
        let mut blob = Self::new(actor, bytes.len());
        // SAFETY: the blob is new, with room for the bytes.
        unsafe {
            memory::copy(bytes.as_ptr(), blob.room().0, bytes.len());
            blob.set_bits(bits);
        }
        blob
    }

    pub fn from_bytes(actor: &mut Actor, bytes: &[u8]) -> Self {
        Self::from_bits(actor, bytes, 8 * bytes.len())
    }

    #[inline]
    pub fn value(self) -> Value {
        self.0.0.reference(Tag::Blob)
    }

    #[inline]
    pub fn bits(self) -> usize {
        self.0.get(Self::BITS).0 as usize
    }

    #[inline]
    pub fn is_stone(self) -> bool {
        self.0.0.has(Header::STONE)
    }

    /// Freezes the blob, and gives it.
    #[inline]
    pub fn stone(self) -> Value {
        self.0.0.set(Header::STONE);
        self.value()
    }

    /// The slice is good until the blob grows, through this view or another.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the array's elements are initialised bytes.
        unsafe { slice::from_raw_parts(self.array().data(), self.array().len()) }
    }

    /// Appends this many zero bits, and gives all the bytes to write in.
    #[inline]
    pub fn lengthen(&mut self, actor: &mut Actor, bits: usize) -> &mut [u8] {
        let (array, total) = (self.array(), self.bits() + bits);
        array.fill(actor, total.div_ceil(8) - array.len(), Value::integer(0));
        self.0.set_unwatched(Self::BITS, Value(total as u64));
        // SAFETY: as for `bytes`.
        unsafe { slice::from_raw_parts_mut(array.data(), array.len()) }
    }

    /// Makes room for at least this many bytes after the last.
    pub(crate) fn reserve(&mut self, actor: &mut Actor, more: usize) {
        if self.array().capacity() - self.array().len() < more {
            self.array().grow(actor, self.array().len() + more);
        }
    }

    /// Where the bytes start, and how many there is room for.
    #[inline]
    pub(crate) fn room(&mut self) -> (*mut u8, usize) {
        (self.array().data(), self.array().capacity())
    }

    /// # Safety
    /// That many bits of the room must have been written, and the rest of their last byte.
    #[inline]
    pub(crate) unsafe fn set_bits(&mut self, bits: usize) {
        self.array().set_len(bits.div_ceil(8));
        self.0.set_unwatched(Self::BITS, Value(bits as u64));
    }

    #[inline]
    fn array(self) -> Array {
        Array(Object::of(self.0.get(Self::BYTES)))
    }
}

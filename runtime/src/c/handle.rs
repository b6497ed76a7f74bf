//! The value that stands for a pointer from C.

use pit_abi::Value;
use pit_abi::c::{HANDLE_POINTER_WORD, HANDLE_SLOTS, HANDLE_TYPE_WORD};
use pit_abi::object::Elements;
use pit_abi::value::Tag;

use crate::heap::object::Object;
use crate::tuple::Tuple;
use crate::{Actor, Array, Blob};

/// An empty stone blob, with more slots than any other blob has. So a program can neither read one nor make one, and a
/// copy, as in a message, is only an empty blob.
#[derive(Clone, Copy)]
pub(crate) struct Handle(Tuple);

const _: () = assert!(Tuple::word_of(Handle::POINTER) == HANDLE_POINTER_WORD);
const _: () = assert!(Tuple::word_of(Handle::TYPE) == HANDLE_TYPE_WORD && Handle::SERIAL + 1 == HANDLE_SLOTS);

impl Handle {
    const POINTER: usize = 2;
    /// The number of its type, or null once it has been closed.
    const TYPE: usize = 3;
    /// Its place in the ledger.
    const SERIAL: usize = 4;

    /// The pointer and the type are integers.
    pub fn new(actor: &mut Actor, pointer: Value, ty: Value, serial: u64) -> Self {
        let bytes = Array::with_elements(actor, Elements::Byte, 0).value();
        let handle = Self(Tuple::new(actor, [Value::integer(0), bytes, pointer, ty, Value(serial)]));
        Blob::of(handle.value()).map(Blob::stone);
        handle
    }

    #[inline]
    pub fn of(value: Value) -> Option<Self> {
        Object::tagged(value, Tag::Blob).map(Self::at).filter(|handle| handle.0.len() == HANDLE_SLOTS)
    }

    pub fn at(object: Object) -> Self {
        Self(Tuple(object))
    }

    pub fn object(self) -> Object {
        self.0.0
    }

    pub fn value(self) -> Value {
        self.object().reference(Tag::Blob)
    }

    pub fn pointer(self) -> usize {
        self.0.get(Self::POINTER).0 as usize
    }

    #[inline]
    pub fn ty(self) -> Value {
        self.0.get(Self::TYPE)
    }

    pub fn serial(self) -> u64 {
        self.0.get(Self::SERIAL).0
    }

    pub fn mark_closed(self) {
        self.0.set_unwatched(Self::TYPE, Value::NULL);
    }
}

//! Functions and cells, for an engine that does not lay them out itself.

use alloc::boxed::Box;

use pit_abi::Value;
use pit_abi::object::{Header, WORD};
use pit_abi::shape::Shape;
use pit_abi::value::Tag;

use crate::heap::object::Object;
use crate::{Actor, shapes};

#[derive(Clone, Copy)]
pub struct Function(Object);

impl Function {
    #[inline(always)]
    pub fn of(value: Value) -> Option<Self> {
        Object::tagged(value, Tag::Function).map(Self)
    }

    #[inline]
    pub fn new(actor: &mut Actor, shape: &'static Shape, captures: impl IntoIterator<Item = Value>) -> Self {
        Self(actor.new_shaped(shape, captures))
    }

    /// A function with no captures that is never freed, and that all actors may share.
    pub fn immortal(shape: &'static Shape) -> Self {
        assert!(shape.words == 0);
        Self(Object(Box::into_raw(Box::new(core::ptr::from_ref(shape) as u64 | Header::STATIC)) as usize))
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        self.0.reference(Tag::Function)
    }

    #[inline(always)]
    pub fn shape(self) -> &'static Shape {
        self.0.shape()
    }

    #[inline(always)]
    pub fn capture(self, index: usize) -> Value {
        assert!(index < self.shape().words as usize);
        Value(self.0.word(1 + index))
    }
}

/// The box of a shared variable.
#[derive(Clone, Copy)]
pub struct Cell(Object);

impl Cell {
    #[inline(always)]
    pub fn of(value: Value) -> Option<Self> {
        Object::tagged(value, Tag::Internal).map(Self)
    }

    /// A cell that holds null.
    #[inline]
    pub fn new(actor: &mut Actor) -> Self {
        Self(actor.new_shaped(shapes::cell(), []))
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        self.0.reference(Tag::Internal)
    }

    #[inline(always)]
    pub fn get(self) -> Value {
        Value(self.0.word(1))
    }

    #[inline(always)]
    pub fn set(self, actor: &mut Actor, value: Value) {
        self.0.set_word(1, value.0);
        actor.stored_value(self.0, 0, value);
    }
}

impl Actor {
    /// An object whose first words are these values, and whose others are null.
    #[inline(always)]
    pub(crate) fn new_shaped(&mut self, shape: &'static Shape, values: impl IntoIterator<Item = Value>) -> Object {
        debug_assert!(shape.raw == 0);
        let words = shape.words as usize;
        let object = self.allocate(WORD * (1 + words));
        object.set_word(0, core::ptr::from_ref(shape) as u64);
        let mut values = values.into_iter();
        (0..words).for_each(|index| object.set_word(1 + index, values.next().unwrap_or(Value::NULL).0));
        object
    }
}

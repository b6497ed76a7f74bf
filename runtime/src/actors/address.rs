//! How actors name one another, inside and outside their heaps.

use pit_abi::Value;
use pit_abi::value::Tag;

use super::Callback;
use crate::heap::object::Object;
use crate::shapes::ANSWERABLE;
use crate::tuple::Tuple;
use crate::{Actor, Record};

/// Names one actor for good. The default is the root.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Id {
    /// The creation number, which is never reused.
    pub number: u64,
    /// Its place in the scheduler, which is reused once it has stopped.
    pub place: usize,
}

/// What an actor value holds.
#[derive(Clone, Copy, Default)]
pub struct Address {
    pub id: Id,
    /// The creation number of its overling, so that `$stop` can check it without the scheduler. The root has its own.
    pub overling: u64,
}

impl Address {
    pub fn of(value: Value) -> Option<Self> {
        Object::tagged(value, Tag::Actor).map(|object| Self::from_words(words_of(object)))
    }

    pub fn value(self, actor: &mut Actor) -> Value {
        Tuple::new(actor, self.words().map(Value)).0.reference(Tag::Actor)
    }

    pub fn words(self) -> [u64; 3] {
        [self.id.number, self.id.place as u64, self.overling]
    }

    pub fn from_words([number, place, overling]: [u64; 3]) -> Self {
        Self { id: Id { number, place: place as usize }, overling }
    }
}

fn words_of(tuple: Object) -> [u64; 3] {
    core::array::from_fn(|index| Tuple(tuple).get(index).0)
}

pub fn same_actor(left: Value, right: Value) -> bool {
    Address::of(left).zip(Address::of(right)).is_some_and(|(left, right)| left.id == right.id)
}

/// A callback that is waiting in some actor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReturnAddress {
    pub actor: Id,
    pub callback: Callback,
}

impl ReturnAddress {
    /// The word that a received message keeps.
    pub fn word(self, actor: &mut Actor) -> Value {
        let words = [self.actor.number, self.actor.place as u64, self.callback.0.get()];
        Tuple::new(actor, words.map(Value)).0.reference(Tag::Internal)
    }

    /// The value as a record, if it is a received message.
    pub fn message(value: Value) -> Option<Record> {
        Record::of(value).filter(|record| record.shape().flags & ANSWERABLE != 0)
    }

    /// Where a received message's answer goes. It gives this only once.
    pub fn take_from(message: Record) -> Option<Self> {
        let [number, place, callback] = words_of(Object::tagged(message.last_word(), Tag::Internal)?);
        message.0.set_word(message.shape().words as usize, Value::NULL.0);
        Some(Self { actor: Id { number, place: place as usize }, callback: Callback::from_word(callback)? })
    }
}

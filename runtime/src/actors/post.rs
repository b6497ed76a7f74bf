//! An actor's side of scheduling: its callbacks, and the effects that its running turn has asked for.

use alloc::vec::Vec;
use core::num::NonZeroU64;

use pit_abi::Value;

use super::address::Id;
use super::{Address, Interest, Letter, Packet, ReturnAddress, pool};
use crate::actor::{OwnedActor, Thread};
use crate::heap::tidying::Next;
use crate::table::Table;
use crate::{Actor, text};

/// Names a function that an actor has set aside for a later turn. An actor never uses a number twice.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Callback(pub NonZeroU64);

impl Callback {
    /// Stands for the command line, which prints its answer.
    pub const COMMAND_LINE: Self = Self(NonZeroU64::MIN);

    pub fn from_word(word: u64) -> Option<Self> {
        NonZeroU64::new(word).map(Self)
    }

    pub fn value(self) -> Value {
        Value(self.0.get())
    }
}

/// Something that happens when the turn has ended well.
pub enum Effect {
    Send(Id, Letter),
    Answer(ReturnAddress, Letter),
    /// Prints the answer to the command line.
    Print(Vec<u8>),
    Start {
        program: Value,
        arguments: Packet,
        callback: Option<Callback>,
    },
    Stop(Id),
    Couple(Id),
    Clock(Callback),
    Delay(Callback, f64),
    Wait(Callback, Interest),
    /// Cancels a delay or a wait.
    CancelDelay(Callback),
    Unneeded(Callback, Option<f64>),
}

pub struct Post {
    pub address: Address,
    pub overling: Option<Address>,
    pub arguments: Value,
    pub receiver: Value,
    /// Null, or a table from callbacks to their functions. Being in the heap, it costs nothing to collect once old.
    callbacks: Value,
    last_callback: Callback,
    pub unneeded: Option<Callback>,
    pub effects: Vec<Effect>,
    pub stop_requested: bool,
    /// What its turn found, if that was one for tidying.
    pub after_tidying: Option<Next>,
    /// Runs the turns after the root's first. Only natives set it, so a program that has no use for it does not link it.
    pub scheduler: Option<fn(OwnedActor, &mut Thread) -> i32>,
}

impl Default for Post {
    fn default() -> Self {
        Self {
            address: Address::default(),
            overling: None,
            arguments: Value::NULL,
            receiver: Value::NULL,
            callbacks: Value::NULL,
            last_callback: Callback::COMMAND_LINE,
            unneeded: None,
            effects: Vec::new(),
            stop_requested: false,
            after_tidying: None,
            scheduler: None,
        }
    }
}

impl Post {
    pub fn roots(&mut self) -> [&mut Value; 3] {
        [&mut self.arguments, &mut self.receiver, &mut self.callbacks]
    }

    pub fn expect_more_turns(&mut self) {
        self.scheduler = Some(pool::run);
    }

    #[inline]
    pub fn request(&mut self, effect: Effect) {
        self.expect_more_turns();
        self.effects.push(effect);
    }
}

impl Actor {
    /// Sets a function aside for a later turn.
    pub(crate) fn keep_callback(&mut self, function: Value) -> Callback {
        let callback = Callback(self.post.last_callback.0.saturating_add(1));
        self.post.last_callback = callback;
        self.post.callbacks = Table::insert(self, self.post.callbacks, callback.value(), function);
        callback
    }

    /// A callback's function, or null if it has been taken.
    pub(crate) fn callback(&self, callback: Callback) -> Value {
        let key = callback.value();
        Table::of(self.post.callbacks).map_or(Value::NULL, |table| table.get(key, text::hash(key)))
    }

    pub(crate) fn take_callback(&mut self, callback: Callback) -> Value {
        let key = callback.value();
        Table::of(self.post.callbacks).map_or(Value::NULL, |table| table.remove(self, key, text::hash(key)))
    }
}

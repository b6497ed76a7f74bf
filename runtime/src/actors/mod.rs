//! Actors.

use pit_abi::Value;

use crate::actor::{OwnedActor, Thread};

#[derive(Default)]
pub(crate) struct Address {
    pub number: u64,
}

pub(crate) struct Post {
    pub address: Address,
    pub arguments: Value,
    pub scheduler: Option<fn(OwnedActor, &mut Thread) -> i32>,
}

impl Default for Post {
    fn default() -> Self {
        Self { address: Address::default(), arguments: Value::NULL, scheduler: None }
    }
}

impl Post {
    pub fn roots(&mut self) -> [&mut Value; 1] {
        [&mut self.arguments]
    }
}

pub(crate) fn same_actor(left: Value, right: Value) -> bool {
    left == right
}

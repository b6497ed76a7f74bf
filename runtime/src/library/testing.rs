//! Seeded inputs for property tests.

use crate::{Disrupted, Engine, OwnedActor};

/// An actor that runs no code.
pub fn actor() -> OwnedActor {
    static IDLE: Engine = Engine { variables: 0, call: |_, _, _| Err(Disrupted), visit_roots: |_, _| {} };
    OwnedActor::new(&IDLE)
}

/// A xorshift generator.
pub struct Generator(u64);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(seed << 32 | 0x9E37_79B9)
    }

    pub fn draw(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }
}

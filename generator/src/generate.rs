//! Seed to program.
//!
//! Every program ends, and soon. Loops count to fixed bounds or over arrays, which stop growing at a fixed length.
//! Each function has a budget of fuel and calls only what it can afford. Texts grow by a bounded amount at each step.

mod binding;
mod expand;
mod function;
mod literal;
mod scope;
mod swarm;
mod units;

use crate::{tree::Program, types::Palette};
use scope::{Frame, Place};
use swarm::Swarm;

/// The program for a seed.
pub fn generate(seed: u64) -> Program {
    let mut rng = fastrand::Rng::with_seed(seed);
    let swarm = Swarm::random(&mut rng);
    let palette = Palette::random(&mut rng);
    Generator {
        rng,
        swarm,
        palette,
        places: Vec::new(),
        frame: Frame::new(0),
        names: 0,
        room: 0,
        depth: 0,
        careful: false,
    }
    .program()
}

struct Generator {
    rng: fastrand::Rng,
    swarm: Swarm,
    palette: Palette,
    /// What is in scope, innermost last.
    places: Vec<Place>,
    frame: Frame,
    /// How many names have been made. No two are alike, so nothing is hidden by accident.
    names: u32,
    /// How many more lines the current part of the program should take.
    room: i32,
    /// How deep in an expression the generator is.
    depth: u32,
    /// Set where no handler would catch a panic, so that nothing deviates on purpose.
    careful: bool,
}

impl Generator {
    fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn fresh_name(&mut self, stem: impl std::fmt::Display) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }
}

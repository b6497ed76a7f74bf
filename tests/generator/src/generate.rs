//! Seed to program.
//!
//! There are two styles. An application ranges over the whole language, in several files. A suite is one file of
//! kernels, which are small enough for the optimizer to give them all that it has.
//!
//! Every program ends, and soon. Loops count to fixed bounds or over arrays, which stop growing at a fixed length.
//! Each function has a budget of fuel and calls only what it can afford. Texts grow by a bounded amount at each step.

mod binding;
mod expand;
mod function;
mod kernel;
mod literal;
mod scope;
mod swarm;
mod units;

use crate::{tree::Program, types::Palette};
use kernel::Kernel;
use scope::{Frame, Place};
use swarm::Swarm;

/// The styles take turns of this many seeds, and applications go first.
const SEEDS_PER_TURN: u64 = 16;

/// The program for a seed.
pub fn generate(seed: u64) -> Program {
    let generator = Generator::new(seed);
    if is_suite(seed) { generator.suite() } else { generator.application() }
}

/// How many allocations there are between collections when the seed's program runs under stress.
pub(crate) fn stress_interval(seed: u64) -> u32 {
    // Short ones find stale pointers. Longer ones let objects age first, but a kernel allocates too little for those.
    let intervals = if is_suite(seed) { [1, 1, 1, 2, 3] } else { [1, 3, 7, 19, 61] };
    intervals[(seed % intervals.len() as u64) as usize]
}

fn is_suite(seed: u64) -> bool {
    seed / SEEDS_PER_TURN % 2 == 1
}

struct Generator {
    rng: fastrand::Rng,
    swarm: Swarm,
    palette: Palette,
    kernel: Kernel,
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
    fn new(seed: u64) -> Generator {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (swarm, palette) = (Swarm::random(&mut rng), Palette::random(&mut rng));
        let (kernel, frame) = (Kernel::default(), Frame::new(0));
        Generator {
            rng,
            swarm,
            palette,
            kernel,
            places: Vec::new(),
            frame,
            names: 0,
            room: 0,
            depth: 0,
            careful: false,
        }
    }

    fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// The position of one of the weights, each as likely as it is heavy. `None` if all are zero.
    fn draw(&mut self, mut weights: impl Iterator<Item = u32> + Clone) -> Option<usize> {
        let mut ticket = self.rng.choice(0..weights.clone().sum())?;
        weights.position(|weight| {
            let hit = ticket < weight;
            ticket = ticket.saturating_sub(weight);
            hit
        })
    }

    fn fresh_name(&mut self, stem: impl std::fmt::Display) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::{
        rules::{Line, PHRASES, Piece, RULES},
        types::{Signature, Type},
    };

    fn sources(count: u64) -> Vec<String> {
        (0..count).map(|seed| generate(seed).to_string()).collect()
    }

    #[test]
    fn the_seed_alone_decides_the_program() {
        let first = sources(100);
        assert_eq!(first, sources(100));
        assert_eq!(first.iter().collect::<HashSet<_>>().len(), first.len());
    }

    #[test]
    fn programs_stay_small() {
        for (of_suites, median) in [(false, 180), (true, 260)] {
            let seeds = (0..).filter(|&seed| is_suite(seed) == of_suites).take(400);
            let mut lines: Vec<_> = seeds.map(|seed| generate(seed).to_string().lines().count()).collect();
            lines.sort();
            assert!(lines[0] >= 40 && lines[200] <= median && lines[399] <= 450, "{lines:?}");
        }
    }

    #[test]
    fn a_function_that_returns_anything_has_a_finite_literal() {
        let functions = Type::Array(Box::new(Type::Function(0)));
        for seed in 0..50 {
            let mut generator = Generator::new(seed);
            generator.palette.signatures[0] = Signature { parameters: Vec::new(), result: Type::Any, cost: 8 };
            generator.palette.types.retain(|ty| matches!(ty, Type::Record(0)));
            generator.palette.types.push(Type::Whole);
            generator.palette.types.extend(vec![functions.clone(); 50]);
            assert!(generator.literal(&functions).source().len() < 1 << 20);
        }
    }

    /// A rule whose needs can never be met would silently test nothing.
    #[test]
    fn every_rule_is_used() {
        fn fixed_texts(lines: &[Line]) -> Vec<&'static str> {
            let pieces = lines.iter().flat_map(|line| match line {
                Line::Written { pieces, .. } => pieces.as_slice(),
                Line::Generated | Line::Phrases(..) => &[],
            });
            pieces
                .flat_map(|piece| match piece {
                    Piece::Text(text) => vec![*text],
                    Piece::Block(_, lines) => fixed_texts(lines),
                    _ => Vec::new(),
                })
                .collect()
        }
        let mut unused: Vec<_> = RULES.iter().chain(&*PHRASES).map(|rule| fixed_texts(&rule.lines)).collect();
        for source in (0..6000).map(|seed| generate(seed).to_string()) {
            unused.retain(|texts| !texts.iter().all(|text| source.contains(text)));
            if unused.is_empty() {
                return;
            }
        }
        panic!("never generated: {unused:?}");
    }
}

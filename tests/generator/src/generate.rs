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
    Generator::new(seed).program()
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
    fn new(seed: u64) -> Generator {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (swarm, palette) = (Swarm::random(&mut rng), Palette::random(&mut rng));
        let frame = Frame::new(0);
        Generator { rng, swarm, palette, places: Vec::new(), frame, names: 0, room: 0, depth: 0, careful: false }
    }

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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::{
        rules::{Line, Piece, RULES},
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
        let mut lines: Vec<_> = sources(400).iter().map(|source| source.lines().count()).collect();
        lines.sort();
        assert!(lines[0] >= 40 && lines[200] <= 180 && lines[399] <= 450, "{lines:?}");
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
                Line::Generated => &[],
            });
            pieces
                .flat_map(|piece| match piece {
                    Piece::Text(text) => vec![*text],
                    Piece::Block(_, lines) => fixed_texts(lines),
                    _ => Vec::new(),
                })
                .collect()
        }
        let mut unused: Vec<_> = RULES.iter().map(|rule| fixed_texts(&rule.lines)).collect();
        for source in (0..3000).map(|seed| generate(seed).to_string()) {
            unused.retain(|texts| !texts.iter().all(|text| source.contains(text)));
            if unused.is_empty() {
                return;
            }
        }
        panic!("never generated: {unused:?}");
    }
}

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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::rules::{Line, Piece, RULES};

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

//! What one program leaves out and what it favours.
//!
//! A program that uses every feature gives an optimizer nothing to prove. So each one drops about half of the rules,
//! leans on a few, and in most cases never strays from its types.

use crate::rules::RULES;

/// Chances are percentages, unless they say otherwise.
pub(super) struct Swarm {
    /// The weight of each of [`RULES`].
    pub weights: Vec<u32>,
    /// Per thousand: an expression has the wrong type.
    pub deviation: u32,
    /// A value that may be null is used as it is, or a stone one as if it could change.
    pub careless: u32,
    /// A number lies at the edge of some representation.
    pub edges: u32,
    /// A constant is hidden from the compiler.
    pub opaque: u32,
    /// A text is long or has wide characters.
    pub unusual_text: u32,
    /// A field is named by a computed key.
    pub computed_keys: u32,
    /// A record literal has fields beyond those of its shape.
    pub extra_fields: u32,
    /// A function has a handler.
    pub handlers: u32,
    /// A container is printed whole, which makes it escape.
    pub printed_containers: u32,
    /// How deep expressions go.
    pub depth: u32,
}

impl Swarm {
    pub(super) fn random(rng: &mut fastrand::Rng) -> Swarm {
        let takes_risks = rng.u8(..3) == 0;
        let mut one_of = |choices: &[u32]| choices[rng.usize(..choices.len())];
        Swarm {
            weights: RULES
                .iter()
                .map(|rule| if rule.risky && !takes_risks { 0 } else { rule.weight * one_of(&[0, 0, 0, 1, 1, 1, 5]) })
                .collect(),
            deviation: one_of(&[0, 0, 0, 0, 2, 6]),
            careless: one_of(&[0, 0, 3, 15]),
            edges: one_of(&[0, 4, 15, 40]),
            opaque: one_of(&[0, 10, 25, 50]),
            unusual_text: one_of(&[0, 20, 60]),
            computed_keys: one_of(&[0, 0, 0, 25]),
            extra_fields: one_of(&[0, 0, 15, 60]),
            handlers: one_of(&[0, 10, 40]),
            printed_containers: one_of(&[0, 30, 90]),
            depth: one_of(&[2, 2, 3]),
        }
    }
}

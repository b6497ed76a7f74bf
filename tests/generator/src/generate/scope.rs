//! What is in scope at a point of the program, and how much work may still be done there.

use super::Generator;
use crate::{rules::Access, tree::Node, types::Type};

/// Inside this many blocks and functions, no further block opens and a function is one leaf.
pub(super) const MAX_NESTING: u32 = 5;

/// Something that can be named again and again: a variable, or a path from one such as `r.x` or `a[i]`.
#[derive(Clone)]
pub(super) struct Place {
    pub text: String,
    pub ty: Type,
    pub access: Access,
}

impl Place {
    pub(super) fn allows(&self, wanted: Access) -> bool {
        match wanted {
            Access::Read => self.access != Access::Optional,
            Access::Change => !matches!(self.access, Access::Optional | Access::Frozen),
            Access::Assign | Access::Optional | Access::Frozen => self.access == wanted,
        }
    }
}

/// The function being written, and the position in it.
pub(super) struct Frame {
    /// Roughly how many more statements it may run.
    pub fuel: u32,
    /// How often the current position runs in one call.
    pub repeats: u32,
    /// What a generated `return` gives, if one is allowed.
    pub result: Option<Type>,
    /// Declarations to put at its top.
    pub locals: Vec<Node>,
    pub in_loop: bool,
    pub in_block: bool,
    /// How many blocks and functions are around the position.
    pub nesting: u32,
}

impl Frame {
    pub(super) fn new(fuel: u32) -> Frame {
        Frame { fuel, repeats: 1, result: None, locals: Vec::new(), in_loop: false, in_block: false, nesting: 0 }
    }

    pub(super) fn affords(&self, cost: u32) -> bool {
        cost.saturating_mul(self.repeats) <= self.fuel
    }

    pub(super) fn spend(&mut self, cost: u32) {
        self.fuel = self.fuel.saturating_sub(cost.saturating_mul(self.repeats));
    }
}

/// Who pays for running a function's body.
#[derive(Clone, Copy)]
pub(super) enum Budget {
    /// Its callers, who know it by its signature.
    Own(u32),
    /// The code around it, which runs it this many times and does not keep it.
    Shared(u32),
}

impl Generator {
    /// Brings a place into scope, and with it the fields that it reaches in two steps.
    pub(super) fn expose(&mut self, text: String, ty: Type, access: Access) {
        self.expose_path(Place { text, ty, access }, 2);
    }

    fn expose_path(&mut self, place: Place, steps: u32) {
        if let Type::Record(shape) = place.ty
            && steps > 0
            && place.access != Access::Optional
        {
            for field in self.palette.shapes[shape].clone() {
                let access = match (place.access, field.optional) {
                    (Access::Frozen, true) => continue,
                    (Access::Frozen, false) => Access::Frozen,
                    (_, true) => Access::Optional,
                    (_, false) => Access::Assign,
                };
                let text = if self.percent(self.swarm.computed_keys) {
                    format!("{}[\"{}\" & blank]", place.text, field.key)
                } else {
                    format!("{}.{}", place.text, field.key)
                };
                self.expose_path(Place { text, ty: field.ty, access }, steps - 1);
            }
        }
        self.places.push(place);
    }

    /// One of the places that pass `test`. Inner ones are likelier, so that a loop's body uses its counter.
    pub(super) fn find_place(&mut self, test: impl Fn(&Generator, &Place) -> bool) -> Option<Place> {
        let found: Vec<usize> = (0..self.places.len()).filter(|&at| test(self, &self.places[at])).collect();
        let first = if self.rng.bool() { found.len().saturating_sub(3) } else { 0 };
        self.rng.choice(&found[first..]).map(|&at| self.places[at].clone())
    }

    /// Runs `write` in a new function. Its statements come back after the declarations that they need.
    pub(super) fn in_function(
        &mut self,
        budget: Budget,
        result: Option<Type>,
        write: impl FnOnce(&mut Generator) -> Vec<Node>,
    ) -> Vec<Node> {
        let (fuel, repeats) = match budget {
            Budget::Own(fuel) => (fuel, 1),
            Budget::Shared(times) => (self.frame.fuel, self.frame.repeats * times),
        };
        let inner = Frame { repeats, result, nesting: self.frame.nesting + 1, ..Frame::new(fuel) };
        let outer = std::mem::replace(&mut self.frame, inner);
        let visible = self.places.len();
        let statements = write(self);
        self.places.truncate(visible);
        let inner = std::mem::replace(&mut self.frame, outer);
        if let Budget::Shared(_) = budget {
            self.frame.fuel = inner.fuel;
        }
        [inner.locals, statements].concat()
    }
}

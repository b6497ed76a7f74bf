//! Keeps apart the collections that a program makes with one shared module.
//!
//! ```text
//! def lists = use("list")
//! def names = lists.make(), scores = lists.make()
//! names.add(names, "Ann")
//! scores.add(scores, 3)
//! ```
//!
//! With one site for every list, each would seem to hold whatever any does. A call that gives another module's function
//! nothing to put in its records, but at most a size, says as little of what they are for as an empty literal does. So the
//! context of that call is an *owner*. The module's code has an owner while it works on what that call made, and each owner
//! has its own clones and record sites. Like any other choice of contexts, this only decides how sharp the facts are.

use pit_abi::Kinds;
use pit_spine::FunctionId;

use super::state::{Solver, Visit};
use crate::fact::Fact;
use crate::ids::{ContextId, SiteId};
use crate::site::SiteKind;

impl Solver<'_> {
    /// The owner of what a call works on: its first argument, its closure, or else what its caller works on.
    pub fn owner(&self, visit: &Visit<'_>, closure: SiteId, arguments: &[Fact]) -> Option<ContextId> {
        let callee = self.spine.summary(self.heap.nodes[closure].origin.function);
        let inherited = self.progress[visit.context].owner.expand();
        if callee.is_builtin {
            return inherited;
        }
        let receiver = arguments.first().and_then(|&it| self.heap.members(it, SiteKind::Record).first().copied());
        let of_objects = receiver.into_iter().chain([closure]).filter_map(|site| self.heap.nodes[site].owner.expand());
        of_objects
            .chain(inherited)
            .find(|&owner| self.spine.summary(self.contexts[owner].function).module == callee.module)
    }

    /// Whether a call that has no owner should be one.
    pub fn starts_collection(&self, visit: &Visit<'_>, function: FunctionId, arguments: &[Fact]) -> bool {
        let callee = self.spine.summary(function);
        callee.makes_records
            && !callee.is_builtin
            && !visit.body.is_builtin()
            && callee.module != self.spine.summary(visit.body.id).module
            && arguments.len() <= 1
            && arguments.iter().all(|size| size.is(Kinds::NUMBER | Kinds::NULL))
    }
}

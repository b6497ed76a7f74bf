//! Finds the earliest item of a function during which each of its inner functions may run.
//!
//! An inner function that runs only after a variable's declaration never reads the null that comes before it, and that
//! proof keeps the variable from being nullable for the whole program.
//!
//! A function is within reach once an item mentions it, or a function that may have run does. It may run from the next
//! item on that is active enough. A declaration that neither calls nor stores is a box: what it mentions comes within
//! reach only when its own name does.

use super::{Activity, BindingId, BindingKind, Mention, Scopes};
use crate::tree::{FunctionId, Tree};

pub(super) fn find_first_runs(tree: &Tree, scopes: &mut Scopes, id: FunctionId) {
    let function = &tree.functions[id];
    if function.first_inner.is_none() {
        return;
    }
    // What is active enough, before and after some inner function may have been handed out. A panic ends the actor if it
    // is in a file's body. Elsewhere it can reach a handler, which can run whatever was handed out.
    let thresholds = match function.handler {
        _ if id == Tree::TOP => [Activity::Calls, Activity::Imports],
        None => [Activity::Stores, Activity::Panics],
        Some(_) => [Activity::Panics; 2],
    };
    let (items, handler_start) = (function.items.range(), function.handler_start());
    let mut timing = Timing { scopes, id, in_reach: Vec::new() };
    let mut any_handed_out = false;

    // The handler may start before any item has, since the stack may run out on entering the body.
    (handler_start..items.end).for_each(|step| timing.reach(step));
    timing.run(items.start, 0);
    for step in items.start..handler_start {
        let is_box = timing.is_box(step);
        if !is_box {
            timing.reach(step);
        }
        let activity = timing.scopes.steps[step].activity;
        any_handed_out |= activity >= Activity::Stores && !timing.in_reach.is_empty();
        if activity >= thresholds[usize::from(any_handed_out)] {
            timing.run(step, step);
        }
        if is_box && timing.scopes.steps[step].binding.is_some_and(|binding| timing.scopes.bindings[binding].is_wanted)
        {
            timing.reach(step);
        }
    }
}

struct Timing<'scopes> {
    scopes: &'scopes mut Scopes,
    id: FunctionId,
    in_reach: Vec<Mention>,
}

impl Timing<'_> {
    fn is_box(&self, step: usize) -> bool {
        let declares = |binding: BindingId| self.scopes.bindings[binding].kind == BindingKind::Variable;
        self.scopes.steps[step].activity < Activity::Stores && self.scopes.steps[step].binding.is_some_and(declares)
    }

    fn reach(&mut self, step: usize) {
        self.in_reach.extend(&self.scopes.mentions[self.scopes.steps[step].mentions]);
    }

    /// Notes that all within reach may run as early as `first_run`. The boxes before `step` have been filled.
    fn run(&mut self, step: usize, first_run: usize) {
        while let Some(mention) = self.in_reach.pop() {
            match mention {
                Mention::Function(inner) => self.start(inner, first_run),
                Mention::Binding(id) if !std::mem::replace(&mut self.scopes.bindings[id].is_wanted, true) => {
                    let binding = self.scopes.bindings[id];
                    match binding.kind {
                        BindingKind::Hoisted => self.in_reach.extend(binding.function.map(Mention::Function)),
                        BindingKind::Variable if binding.step < step => self.reach(binding.step),
                        _ => {}
                    }
                }
                Mention::Binding(_) => {}
            }
        }
    }

    fn start(&mut self, inner: FunctionId, first_run: usize) {
        let scope = &mut self.scopes.functions[inner.index()];
        if scope.first_run.is_some() {
            return;
        }
        scope.first_run = Some(first_run);
        for entry in scope.free.ids() {
            let id = self.scopes.binding_lists[entry];
            if self.scopes.bindings[id].owner == self.id {
                self.scopes.bindings[id].is_read_early |= self.scopes.may_read_early(id, inner);
                self.in_reach.push(Mention::Binding(id));
            }
        }
    }
}

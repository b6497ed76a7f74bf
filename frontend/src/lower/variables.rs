//! Where variables live, and how closures get them.
//!
//! A closure copies a variable that has its final value by the time the closure is made, and shares a cell for any
//! other. Cells and function statements are made just before the first item that needs them, which is both as late as
//! cannot be observed and a place that dominates the rest of the function.

use std::ops::Range;

use pit_unit_format::builder::Variable;
use pit_unit_format::{Op, Opcode, Operand, Position};

use super::{Job, Lowerer};
use crate::pool::List;
use crate::scopes::{BindingId, BindingKind, Meaning, Mention};
use crate::tree::{FunctionId, Tree};

#[derive(Clone, Copy)]
pub(super) enum Place {
    Unset,
    /// A function statement that is waiting for those that it captures to be made.
    Pending,
    /// A parameter whose default has yet to be applied.
    Argument(Operand),
    /// It will not change again.
    Value(Operand),
    Variable(Variable),
    Cell(Operand),
}

impl Place {
    /// What must be handed over for another function to have it. A constant needs nothing.
    fn operand(&mut self) -> Option<&mut Operand> {
        match self {
            Self::Argument(operand) | Self::Value(operand) | Self::Cell(operand) if !operand.is_constant() => {
                Some(operand)
            }
            _ => None,
        }
    }
}

impl Lowerer<'_> {
    fn here(&self) -> Position {
        self.tree.functions[self.function].position
    }

    fn module_variable(&mut self, id: BindingId) -> u32 {
        let name = self.tree.text(self.scopes.bindings[id].name.symbol);
        *self.variables[id.index()].get_or_insert_with(|| self.unit.add_variable(name))
    }

    fn is_module_variable(&self, id: BindingId) -> bool {
        let binding = &self.scopes.bindings[id];
        binding.owner == Tree::TOP && binding.is_shared
    }

    pub(super) fn read(&mut self, id: BindingId, meaning: Meaning, position: Position) -> Operand {
        let binding = &self.scopes.bindings[id];
        if binding.always_denotes(self.function) {
            return self.code.op(Opcode::Current, 0, &[], position);
        }
        let is_early = match meaning {
            Meaning::Outer(_, inner) => self.scopes.may_read_early(id, inner),
            _ => {
                let in_body = || binding.step < self.tree.functions[self.function].handler_start();
                self.in_handler && binding.kind == BindingKind::Variable && in_body()
            }
        };
        if let Some(constant) = self.constants[id.index()].filter(|_| !is_early) {
            return constant;
        }
        let in_module = self.is_module_variable(id) && (binding.is_reassigned || self.function != Tree::TOP);
        let value = match self.places[id.index()] {
            _ if in_module => {
                let variable = self.module_variable(id);
                self.code.op(Opcode::GetVariable, variable, &[], position)
            }
            Place::Cell(cell) => self.code.op(Opcode::GetCell, 0, &[cell], position),
            Place::Argument(value) | Place::Value(value) => return value,
            Place::Variable(variable) => return self.code.read(variable),
            Place::Unset | Place::Pending => unreachable!("a forward reference is an error"),
        };
        self.code.set_flags(if is_early { Op::EARLY } else { 0 });
        value
    }

    pub(super) fn write(&mut self, id: BindingId, value: Operand, position: Position) {
        match self.places[id.index()] {
            _ if self.is_module_variable(id) => {
                let variable = self.module_variable(id);
                self.code.op(Opcode::SetVariable, variable, &[value], position);
            }
            Place::Cell(cell) => drop(self.code.op(Opcode::SetCell, 0, &[cell, value], position)),
            Place::Variable(variable) => {
                self.code.write(variable, value);
                self.watch(id, value, position);
            }
            _ => self.watch(id, value, position),
        }
    }

    /// Tells a debugger, if there is to be one, of a binding's new value or of its cell.
    pub(super) fn watch(&mut self, id: BindingId, value: Operand, position: Position) {
        if self.extras.watches_variables {
            let binding = &self.scopes.bindings[id];
            let name = self.text(binding.name.symbol);
            self.code.op(Opcode::Watch, name.constant_index(), &[value], position);
            let is_parameter = binding.kind == BindingKind::Parameter && binding.owner == self.function;
            self.code.set_flags(if is_parameter { Op::PARAMETER } else { 0 });
        }
    }

    pub(super) fn watch_handed(&mut self, job: &Job) {
        for entry in job.given.ids().chain(job.captured.ids()) {
            let id = self.handed[entry].0;
            if let Place::Argument(value) | Place::Value(value) | Place::Cell(value) = self.places[id.index()] {
                self.watch(id, value, self.here());
            }
        }
    }

    /// Gives one of the current function's bindings the value of its declaration or its default.
    pub(super) fn initialise(&mut self, id: BindingId, value: Operand, position: Position) {
        let binding = &self.scopes.bindings[id];
        if binding.is_reassigned {
            match self.places[id.index()] {
                Place::Unset if self.is_module_variable(id) => {}
                Place::Unset if binding.is_shared => self.give_cell(id),
                Place::Unset => self.places[id.index()] = Place::Variable(self.code.variable()),
                _ => {}
            }
            return self.write(id, value, position);
        }
        // A debugger finds a module's variables only where they are stored.
        let must_store = self.extras.watches_variables && self.is_module_variable(id);
        let is_constant = value.is_constant() && binding.kind == BindingKind::Variable && !must_store;
        if !is_constant || binding.is_read_early || !self.is_module_variable(id) {
            self.write(id, value, position);
        }
        self.constants[id.index()] = is_constant.then_some(value);
        self.places[id.index()] = Place::Value(value);
    }

    fn give_cell(&mut self, id: BindingId) {
        let cell = self.code.op(Opcode::NewCell, 0, &[], self.here());
        self.watch(id, cell, self.here());
        if let Place::Argument(value) = std::mem::replace(&mut self.places[id.index()], Place::Cell(cell)) {
            self.write(id, value, self.here());
        }
    }

    /// Top-level functions capture nothing, so they can all be made first.
    pub(super) fn hoist_top_level(&mut self) {
        for id in self.scopes.of(Tree::TOP).bindings.ids() {
            if let Some(function) = self.hoisted_function(id) {
                self.make_hoisted(id, function);
            }
        }
    }

    fn hoisted_function(&self, id: BindingId) -> Option<FunctionId> {
        let binding = &self.scopes.bindings[id];
        binding.function.filter(|_| binding.kind == BindingKind::Hoisted)
    }

    fn make_hoisted(&mut self, id: BindingId, function: FunctionId) {
        let closure = self.closure(function);
        self.initialise(id, closure, self.tree.functions[function].position);
    }

    /// Makes the function statements that an item can reach, and the cells that they and its own closures will need.
    pub(super) fn prepare(&mut self, step: usize) {
        if self.function == Tree::TOP {
            return;
        }
        for &mention in &self.scopes.mentions[self.scopes.steps[step].mentions] {
            match mention {
                Mention::Function(function) => self.captures_of(function).for_each(|id| self.provide(id)),
                Mention::Binding(id) if self.hoisted_function(id).is_some() => self.provide(id),
                Mention::Binding(_) => {}
            }
        }
    }

    /// Makes a binding fit to be captured. Function statements are made after those they name, so only a ring needs cells.
    fn provide(&mut self, first: BindingId) {
        let mut waiting = Vec::new();
        let mut next = Some(first);
        loop {
            match next.map(|id| (id, self.places[id.index()], self.hoisted_function(id))) {
                Some((id, ..)) if self.scopes.bindings[id].owner != self.function => {}
                Some((id, ..)) if self.scopes.bindings[id].kind == BindingKind::OwnName => {}
                Some((id, Place::Unset, Some(function))) => {
                    self.places[id.index()] = Place::Pending;
                    waiting.push((id, function, self.captures_of(function)));
                }
                Some((id, Place::Unset | Place::Pending | Place::Argument(_), _)) => self.give_cell(id),
                Some(_) => {}
                None => {
                    let (id, function, _) = waiting.pop().expect("its captures just ran out");
                    self.make_hoisted(id, function);
                }
            }
            let Some((.., captures)) = waiting.last_mut() else { return };
            next = captures.next();
        }
    }

    /// Readies all that the handler shares with the rest of its function, and pushes the operands of the `attempt`.
    pub(super) fn share_with_handler(&mut self, handler: Range<usize>) -> List<(BindingId, Place)> {
        let scopes = self.scopes;
        for step in handler.clone() {
            self.prepare(step);
            let mentioned = scopes.mentions[scopes.steps[step].mentions].iter().filter_map(|mention| match mention {
                Mention::Binding(id) => Some(*id),
                Mention::Function(_) => None,
            });
            for id in mentioned.chain(scopes.steps[step].binding) {
                if scopes.bindings[id].step < handler.start
                    || scopes.bindings[id].is_shared
                    || scopes.bindings[id].kind == BindingKind::Parameter
                {
                    self.provide(id);
                }
            }
        }
        let mark = self.handed.mark();
        for id in scopes.of(self.function).bindings.ids() {
            if !matches!(self.places[id.index()], Place::Unset) {
                self.hand_over(id, self.places[id.index()]);
            }
        }
        self.handed.commit(mark)
    }

    fn hand_over(&mut self, id: BindingId, mut place: Place) {
        self.stack.extend(place.operand().map(|operand| *operand));
        self.handed.stage((id, place));
    }

    /// Takes up what the maker handed over, by `parameter` or `capture`, and gives the number of those.
    pub(super) fn receive(&mut self, handed: List<(BindingId, Place)>, opcode: Opcode) -> u32 {
        let mut count = 0;
        for entry in handed.ids() {
            let (id, mut place) = self.handed[entry];
            if let Some(operand) = place.operand() {
                *operand = self.code.op(opcode, count, &[], self.here());
                count += 1;
            }
            self.places[id.index()] = place;
        }
        count
    }

    pub(super) fn closure(&mut self, function: FunctionId) -> Operand {
        let position = self.tree.functions[function].position;
        let (start, mark) = (self.stack.len(), self.handed.mark());
        let mut index = 0;
        if self.code.is_reachable() {
            for id in self.captures_of(function) {
                let place = match self.scopes.bindings[id].always_denotes(self.function) {
                    true => Place::Value(self.code.op(Opcode::Current, 0, &[], position)),
                    false => self.places[id.index()],
                };
                self.hand_over(id, place);
            }
            let captured = self.handed.commit(mark);
            index = self.enqueue(Job { captured, ..Job::plain(function, 0) });
        }
        self.op_of_stack(Opcode::Closure, index, start, position)
    }
}

impl<'tree> Lowerer<'tree> {
    fn captures_of(&self, function: FunctionId) -> impl Iterator<Item = BindingId> + use<'tree> {
        let scopes = self.scopes;
        scopes.binding_lists[scopes.of(function).free]
            .iter()
            .copied()
            .filter(move |&id| scopes.bindings[id].owner != Tree::TOP && !scopes.bindings[id].always_denotes(function))
    }
}

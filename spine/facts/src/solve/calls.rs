//! Which functions a call may run, and how its arguments and its result travel.

use pit_abi::Kinds;
use pit_abi::helpers::ENTRY_ARGUMENTS;
use pit_spine::{FunctionId, ModuleId, Origin};
use pit_unit_format::{Opcode, Source};
use smallvec::SmallVec;

use super::heap::{Chore, Part};
use super::state::{Progress, Solver, Visit};
use crate::context::{Context, Link, Role};
use crate::fact::Fact;
use crate::ids::{ContextId, SiteId};
use crate::numbers::{self, Steps};
use crate::sets::Members;
use crate::site::{SiteKind, Traits};

/// The most functions that a call tests for, to call or inline each.
pub const CASE_LIMIT: usize = 4;
/// The same for methods that are closures. To call one through a pointer, each of its records needs another object.
const METHOD_CASE_LIMIT: usize = 8;

/// The arguments of a call.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'call> {
    pub given: &'call [Fact],
    /// Any number of these follow.
    pub rest: Fact,
}

impl<'call> Arguments<'call> {
    fn exactly(given: &'call [Fact]) -> Self {
        Self { given, rest: Fact::NONE }
    }

    fn get(self, index: usize) -> Fact {
        self.given.get(index).copied().unwrap_or_else(|| self.rest.or(Fact::NULL))
    }

    fn all(self) -> impl Iterator<Item = Fact> {
        self.given.iter().copied().chain([self.rest])
    }
}

impl Solver<'_> {
    /// The site of a function that is the same object every time: a file's top level, or a function of the prelude.
    pub fn static_function(&mut self, function: FunctionId) -> SiteId {
        self.static_functions[function].expand().unwrap_or_else(|| {
            let site = self.heap.new_site(SiteKind::Function, Origin { function, pc: 0 }, 0);
            self.heap.add_traits(site, Traits::STATIC);
            self.static_functions[function] = site.into();
            site
        })
    }

    /// Accounts for calls of an escaped function.
    pub fn call_from_anywhere(&mut self, function: SiteId) {
        let entry = self.entry(function);
        self.pass(entry, Arguments { given: &[], rest: Fact::ANY });
        self.heap.mark(self.heap.places.peek(self.progress[entry].result), Traits::ESCAPES);
    }

    /// The result of a `call`, `tail_call`, `callback` or `apply`.
    pub fn call(&mut self, visit: &Visit<'_>, pc: u32) -> Fact {
        let opcode = self.contexts[visit.context].role.opcode(visit.body.code.ops[pc as usize]);
        let operands = visit.body.code.operands(pc);
        let (callee, mut given, mut rest) = (visit.walk.operand(operands[0]), visit.facts(&operands[1..]), Fact::NONE);
        if opcode == Opcode::Apply {
            rest = self.heap.read_element(given.remove(0), false);
        }
        let arguments = Arguments { given: &given, rest };
        let targets = self.heap.members(callee, SiteKind::Function);
        let is_unknown = callee.unknown().meets(Kinds::FUNCTION);
        let is_followed = matches!(opcode, Opcode::Call | Opcode::TailCall) && !is_unknown;
        let receiver = is_followed.then(|| self.heap.receiver(visit, operands)).flatten();
        let given_to = |this: &mut Self, target: SiteId| {
            let mut given = SmallVec::<[Fact; 4]>::from_slice(&given);
            // A callback gets no more arguments than its `length`.
            if opcode == Opcode::Callback {
                given.truncate(this.spine.summary(this.heap.nodes[target].origin.function).length.into());
            }
            if let Some(receiver) = &receiver {
                given[receiver.position] = this.heap.narrowed(receiver, target);
            }
            given
        };
        let (mut result, mut callees) = (Fact::NONE, SmallVec::<[ContextId; CASE_LIMIT]>::new());
        if is_unknown {
            arguments.all().for_each(|argument| self.heap.mark(argument, Traits::ESCAPES));
            result = Fact::ANY;
        }
        let can_specialize = self.options.whole_program && matches!(opcode, Opcode::Call | Opcode::Callback);
        if can_specialize
            && !is_unknown
            && let Some(cases) = self.cases(visit, pc, &targets)
        {
            if cases.len() > 1 {
                self.tell_apart(&cases);
            }
            for closures in cases {
                let given = &given_to(self, closures[0]);
                let context = self.specialize(visit, pc, &closures, given);
                let closures = self.heap.objects(&closures);
                self.pass_closures(context, closures);
                let returned = self.enter(context, Arguments { given, rest });
                result = self.heap.join(result, returned);
                callees.push(context);
            }
        } else {
            for &target in &targets {
                let returned = if self.heap.pool(target).is_some() {
                    self.call_pool(target, arguments, opcode == Opcode::Callback)
                } else {
                    let entry = self.entry(target);
                    callees.extend((targets.len() == 1 && !is_unknown).then_some(entry));
                    let given = &given_to(self, target);
                    self.enter(entry, Arguments { given, rest })
                };
                result = self.heap.join(result, returned);
            }
        }
        self.set_link(visit, pc, Link::Callees(&callees));
        result
    }

    /// The targets by their functions, if a call can tell which function it has and go straight to that.
    fn cases(&mut self, visit: &Visit<'_>, pc: u32, targets: &[SiteId]) -> Option<SmallVec<[Members; 1]>> {
        let function = |this: &Self, site: SiteId| this.heap.nodes[site].origin.function;
        let (code, mut cases) = (visit.body.code, SmallVec::<[Members; 1]>::new());
        let is_read = matches!(code.operands(pc)[0].source(), Source::Result(pc) if code.ops[pc as usize].opcode() == Opcode::Method);
        let are_closure_methods = is_read && targets.iter().all(|&target| !self.heap.has(target, Traits::STATIC));
        let limit = if are_closure_methods { METHOD_CASE_LIMIT } else { CASE_LIMIT };
        for &target in targets {
            self.heap.is_of_one_function(target).then_some(())?;
            match cases.iter().position(|case| function(self, case[0]) == function(self, target)) {
                Some(index) => cases[index].push(target),
                None if cases.len() < limit || cases.len() < self.case_limit(visit, pc) => {
                    cases.push(Members::from_slice(&[target]))
                }
                None => return None,
            }
        }
        let is_cold = self.contexts[visit.context].is_cold && visit.loop_depth() == 0;
        if cases.len() > 1 && (is_cold && !are_closure_methods || !self.options.inline) {
            return None;
        }
        for case in &cases {
            // Closures from several sites have no one entry to fall back on.
            let is_several = case.len() > 1 || self.heap.pool(case[0]).is_some();
            if is_several && (!self.options.clone || self.spine.summary(function(self, case[0])).is_variadic) {
                return None;
            }
            if is_several && self.capture_different_functions(case) {
                return None;
            }
        }
        if cases.len() > 1 {
            cases.sort_by_key(|case| self.guide.popularity(visit.origin(pc), function(self, case[0])));
        }
        // A test names each shape, and each closure that has an entry has a shape of its own.
        let pools: Members =
            targets.iter().copied().filter(|&it| cases.len() > 1 && self.heap.pool(it).is_some()).collect();
        pools.iter().for_each(|&pool| self.heap.watch_traits(pool));
        (!pools.iter().any(|&pool| self.heap.has(pool, Traits::ENTERED))).then_some(cases)
    }

    /// Notes that a call tests which of these cases it has.
    fn tell_apart(&mut self, cases: &[Members]) {
        let maker = |case: &Members| {
            let context = self.heap.nodes[self.heap.founder(case[0])].maker.expand();
            context.map(|context| self.contexts[context].function)
        };
        let makers: SmallVec<[_; CASE_LIMIT]> = cases.iter().map(maker).collect();
        for (case, maker) in cases.iter().zip(&makers) {
            let has_sibling = makers.iter().filter(|&other| other == maker).count() > 1;
            let traits = if has_sibling { Traits::DISTINCT } else { Traits::TESTED };
            case.iter().for_each(|&site| self.heap.add_traits(site, traits));
        }
    }

    /// Closures that wrap different functions are better off in their own entries, where each can inline its own.
    fn capture_different_functions(&self, closures: &[SiteId]) -> bool {
        let heap = &self.heap;
        let captures = self.bodies[heap.nodes[closures[0]].origin.function].code.record.captures;
        let wrapped = |closure: SiteId, index| {
            let captured = heap.places.peek(heap.fixed_place(closure, Part::Capture(index)));
            heap.members(captured, SiteKind::Function).first().map(|&function| heap.nodes[function].origin)
        };
        let differs = |index| closures.windows(2).any(|pair| wrapped(pair[0], index) != wrapped(pair[1], index));
        closures.iter().all(|&closure| heap.pool(closure).is_none()) && (0..captures).any(differs)
    }

    /// What the entries of a pool's functions give. They get the arguments later, unless nothing can go on without them.
    fn call_pool(&mut self, pool: SiteId, arguments: Arguments<'_>, may_trim: bool) -> Fact {
        let trimmed = if may_trim { Fact::NULL } else { Fact::NONE };
        let rest = arguments.all().skip(ENTRY_ARGUMENTS.min(arguments.given.len()));
        let rest = rest.fold(Fact::NONE, |all, argument| self.heap.join(all, argument));
        let mut all = std::mem::take(&mut self.heap.pool_mut(pool).arguments);
        all.resize(ENTRY_ARGUMENTS + 1, Fact::NONE);
        let mut grew = false;
        for (old, new) in all.iter_mut().zip((0..ENTRY_ARGUMENTS).map(|it| arguments.get(it).or(trimmed)).chain([rest]))
        {
            let new = numbers::widen(*old, self.heap.join(*old, new), Steps::Medium);
            grew |= std::mem::replace(old, new) != new;
        }
        self.heap.pool_mut(pool).arguments = all;
        let results = self.heap.gather(pool, Part::Result);
        if grew {
            self.heap.pool_mut(pool).called = 0;
            self.heap.chores.insert(Chore::Call(pool));
            if self.heap.places.peek(results).is_none() {
                self.dispatch(pool);
            }
        }
        self.heap.places.read(results)
    }

    /// Passes a pool's arguments to those of its functions that have not had them.
    pub fn dispatch(&mut self, pool: SiteId) {
        loop {
            let state = self.heap.pool_mut(pool);
            let Some(&site) = state.sites.get(state.called) else { return };
            state.called += 1;
            let (all, entry) = (state.arguments.clone(), self.entry(site));
            self.pass(entry, Arguments { given: &all[..ENTRY_ARGUMENTS], rest: all[ENTRY_ARGUMENTS] });
            self.solve_callee(entry);
            self.heap.report(site, Part::Result, self.heap.places.peek(self.progress[entry].result));
        }
    }

    /// The result of an operation's overload in the prelude. It is rare, so it stays out of line.
    pub fn overload(&mut self, visit: &Visit<'_>, pc: u32, name: &str, arguments: &[Fact]) -> Fact {
        let target = self.static_function(self.spine.builtin(name));
        let context = self.clone_for(None, &[target], arguments);
        self.call_only(visit, pc, context, arguments)
    }

    /// What a module's body gives.
    pub fn import(&mut self, visit: &Visit<'_>, pc: u32, module: ModuleId) -> Fact {
        let top = self.static_function(self.spine.top(module));
        let context = self.entry(top);
        self.call_only(visit, pc, context, &[])
    }

    pub fn attempt(&mut self, visit: &Visit<'_>, pc: u32, guarded: FunctionId) -> Fact {
        let context = self.link(visit, pc).callees().first().copied().unwrap_or_else(|| {
            self.new_context(guarded, self.progress[visit.context].closure, Role::Guarded(visit.context))
        });
        self.pass_closures(context, self.columns.fact(visit.rows.closure()));
        self.call_only(visit, pc, context, &visit.facts(visit.body.code.operands(pc))).or_kinds(Kinds::DISRUPTED)
    }

    fn call_only(&mut self, visit: &Visit<'_>, pc: u32, context: ContextId, arguments: &[Fact]) -> Fact {
        self.set_link(visit, pc, Link::Callees(&[context]));
        self.enter(context, Arguments::exactly(arguments))
    }

    /// Passes the arguments, and gives the result.
    fn enter(&mut self, context: ContextId, arguments: Arguments<'_>) -> Fact {
        let (role, Progress { closure, result, .. }) = (self.contexts[context].role, self.progress[context]);
        if role == Role::Entry && !self.options.whole_program {
            self.heap.add_traits(closure, Traits::ESCAPES);
            arguments.all().for_each(|argument| self.heap.mark(argument, Traits::ESCAPES));
            return Fact::ANY;
        }
        self.pass(context, arguments);
        self.solve_callee(context);
        if matches!(role, Role::Entry | Role::Clone) {
            self.heap.places.read(result)
        } else {
            self.heap.places.peek(result)
        }
    }

    fn solve_callee(&mut self, context: ContextId) {
        let blame = self.heap.reasons.blame;
        self.refresh(context);
        self.heap.reasons.blame = blame;
    }

    /// The closure is like one more parameter, so one context can serve a function's closures from many sites.
    fn pass_closures(&mut self, context: ContextId, closures: Fact) {
        let row = self.contexts[context].rows.closure();
        if self.add_to_row(context, row, closures, None) {
            self.heap.meet(self.columns.fact(row), SiteKind::Function);
        }
    }

    fn pass(&mut self, id: ContextId, arguments: Arguments<'_>) {
        let Context { function, role, rows, .. } = self.contexts[id];
        if self.spine.summary(function).is_variadic {
            let array = self.columns.fact(rows.parameters().start);
            return arguments.all().for_each(|argument| self.heap.store_element(array, argument));
        }
        let steps = matches!(role, Role::Entry | Role::Clone).then_some(Steps::Medium);
        for (index, row) in rows.parameters().enumerate() {
            self.add_to_row(id, row, arguments.get(index), steps);
        }
    }

    /// Gives whether the row grew.
    #[inline]
    fn add_to_row(&mut self, context: ContextId, row: usize, fact: Fact, steps: Option<Steps>) -> bool {
        let old = self.columns.fact(row);
        let new = if old == fact { old } else { self.heap.join(old, fact) };
        if new != old {
            self.columns.set_fact(row, steps.map_or(new, |steps| numbers::widen(old, new, steps)));
            self.invalidate(context);
        }
        new != old
    }
}

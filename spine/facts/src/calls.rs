//! Which context a call goes to. This is where inlining and cloning are decided.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use pit_abi::Kinds;
use pit_spine::{FunctionId, ModuleId, Origin};
use pit_unit_format::Opcode;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::context::{Context, ContextId, NO_LINK, Role, linked};
use crate::fact::{Fact, NumberForm};
use crate::heap::Mark;
use crate::numbers::{self, Steps};
use crate::reasons::Refusal;
use crate::sites::{SiteId, SiteKind};
use crate::solver::{Solver, Walk};

/// The largest callee, in operations, that is inlined in code that runs once: no more than the call would take.
const TINY: u32 = 6;
/// The largest callee without a loop that is inlined outside loops.
const SMALL: u32 = 22;
/// The largest function without a loop that is inlined in itself, once, which spares the calls at a recursion's leaves.
const RECURSIVE: u32 = 48;
/// The largest callee that is inlined in a loop.
const LARGE: u32 = 120;
/// The largest function that is inlined in the intrinsic that calls it back, which is likely its only caller.
const CALLBACK: u32 = 400;
/// A function larger than this was surely generated, and does not fit the processor's caches however it is compiled.
const HUGE: u32 = 5000;
/// What a built-in function counts for at most, since most of a large one is forms that a call does not use.
const BUILTIN_SIZE: u32 = 12;
/// How many operations may be inlined in a function, besides four times its own size.
const INLINE_BUDGET: u32 = 900;
const INLINE_DEPTH_LIMIT: u32 = 14;
/// How many inlined calls and closure makings may lie between a context and a file's top level.
const ANCESTRY_LIMIT: usize = 40;
/// A function gets clones until they hold this many operations, and always gets one.
const CLONE_BUDGET: u32 = 900;
/// The most targets that a call tests for, to call or inline each.
const CASE_LIMIT: usize = 4;
const CLONE_LIMIT: u32 = 8;

/// What tells a function's clones apart: for each argument its kinds, its numbers' form, and one of its sites.
type Signature = SmallVec<[(Kinds, NumberForm, PackedOption<SiteId>); 4]>;

/// One of a function's clones.
#[derive(Clone)]
pub(crate) struct Specimen {
    closure: SiteId,
    signature: Signature,
    context: ContextId,
}

impl Solver<'_> {
    /// The site of a function that is the same object every time: a file's top level, or a function of the prelude.
    pub fn static_function(&mut self, function: FunctionId) -> SiteId {
        *self.static_functions.entry(function).or_insert_with(|| {
            let site = self.heap.new_site(SiteKind::Function, Origin { function, pc: 0 }, 0);
            self.heap.sites[site].is_static = true;
            site
        })
    }

    /// Accounts for calls of an escaped function.
    pub fn call_from_anywhere(&mut self, function: SiteId) {
        let entry = self.entry(function);
        self.pass(entry, &[], Fact::ANY);
        self.heap.mark(self.heap.fact(self.contexts[entry].result), Mark::Escapes);
    }

    /// The result of a `call`, `tail_call`, `callback` or `apply`.
    pub fn call(&mut self, walk: &mut Walk<'_>, pc: u32) -> Fact {
        let opcode = walk.body.code.ops[pc as usize].opcode();
        let operands = walk.body.code.operands(pc);
        let (callee, mut arguments, mut rest) = (walk.fact(operands[0]), walk.facts(&operands[1..]), Fact::NONE);
        if opcode == Opcode::Apply {
            rest = self.heap.read_element(arguments.remove(0), false);
        }
        let targets = self.heap.owned_members(callee, SiteKind::Function);
        let is_unknown = callee.unknown().meets(Kinds::FUNCTION);
        let is_exact = targets.len() == 1 && !is_unknown;

        let mut result = Fact::NONE;
        if is_unknown {
            arguments.iter().chain([&rest]).for_each(|&argument| self.heap.mark(argument, Mark::Escapes));
            result = Fact::ANY;
        }
        let can_specialize = self.options.whole_program && matches!(opcode, Opcode::Call | Opcode::Callback);
        let has_cases = can_specialize && !is_unknown && self.are_cases(walk, &targets);
        let mut cases = SmallVec::new();
        let earlier = linked(std::mem::replace(&mut walk.links[pc as usize], NO_LINK));
        for target in targets {
            let length = self.spine.summary(self.heap.sites[target].function()).length.into();
            let given = if opcode == Opcode::Callback { &arguments[..arguments.len().min(length)] } else { &arguments };
            let context = if can_specialize && is_exact || has_cases {
                self.specialize(walk, pc, target, given, earlier)
            } else {
                self.entry(target)
            };
            if is_exact {
                walk.links[pc as usize] = context.as_u32();
            } else if has_cases {
                cases.push(context);
            }
            if is_exact || has_cases {
                self.contexts[context].call = pc;
            }
            let returned = self.enter(context, given, rest);
            result = self.heap.join(result, returned);
        }
        let all_cases = &mut self.contexts[walk.context].cases;
        if has_cases {
            all_cases.insert(pc, cases);
        } else if !all_cases.is_empty() {
            all_cases.remove(&pc);
        }
        result
    }

    /// The inlined copy or the clone for a call of a known target. The last walk may have had an `earlier` one.
    fn specialize(
        &mut self,
        walk: &Walk<'_>,
        pc: u32,
        target: SiteId,
        given: &[Fact],
        earlier: Option<ContextId>,
    ) -> ContextId {
        // Whether to inline is settled for good, since budgets only shrink.
        match earlier.map(|id| (id, &self.contexts[id])).filter(|(_, context)| context.closure == target) {
            Some((id, Context { role: Role::Inlined(_), .. })) => return id,
            Some(_) => return self.clone_for(target, given),
            None => {}
        }
        let key = (walk.context, pc, target);
        let inlined = self.inlined.get(&key).copied().or_else(|| self.inline(walk, pc, target));
        self.inlined.extend(inlined.map(|context| (key, context)));
        inlined.unwrap_or_else(|| self.clone_for(target, given))
    }

    /// Whether a call should test for each of its targets. A shape tells only closures of different functions apart.
    fn are_cases(&self, walk: &Walk<'_>, targets: &[SiteId]) -> bool {
        let function = |index: usize| self.heap.sites[targets[index]].function();
        let is_cold = self.contexts[walk.context].is_cold && walk.loop_depth() == 0;
        (2..=CASE_LIMIT).contains(&targets.len())
            && self.options.inline
            && !is_cold
            && (1..targets.len()).all(|index| (0..index).all(|other| function(index) != function(other)))
    }

    /// The result of an operation's detour through the prelude. It is rare, so it stays out of line.
    pub fn detour(&mut self, walk: &mut Walk<'_>, pc: u32, name: &str, arguments: &[Fact]) -> Fact {
        let target = self.static_function(self.spine.builtin(name));
        let context = self.clone_for(target, arguments);
        walk.links[pc as usize] = context.as_u32();
        self.enter(context, arguments, Fact::NONE)
    }

    /// What a module's body gives.
    pub fn import(&mut self, walk: &mut Walk<'_>, pc: u32, module: ModuleId) -> Fact {
        let top = self.static_function(self.spine.top(module));
        let context = self.entry(top);
        walk.links[pc as usize] = context.as_u32();
        self.enter(context, &[], Fact::NONE)
    }

    pub fn attempt(&mut self, walk: &mut Walk<'_>, pc: u32, guarded: FunctionId) -> Fact {
        let context = linked(walk.links[pc as usize]).unwrap_or_else(|| {
            self.new_context(guarded, self.contexts[walk.context].closure, Role::Guarded(walk.context))
        });
        walk.links[pc as usize] = context.as_u32();
        let arguments = walk.facts(walk.body.code.operands(pc));
        self.enter(context, &arguments, Fact::NONE).or_kinds(Kinds::DISRUPTED)
    }

    /// Passes the arguments, followed by any number of `rest`, and gives the result.
    fn enter(&mut self, context: ContextId, arguments: &[Fact], rest: Fact) -> Fact {
        let Context { role, closure, result, .. } = self.contexts[context];
        if role == Role::Entry && !self.options.whole_program {
            self.heap.mark(self.heap.object(closure), Mark::Escapes);
            arguments.iter().for_each(|&argument| self.heap.mark(argument, Mark::Escapes));
            return Fact::ANY;
        }
        self.pass(context, arguments, rest);
        let blame = self.heap.reasons.blame;
        self.refresh(context);
        self.heap.reasons.blame = blame;
        if matches!(role, Role::Entry | Role::Clone) { self.heap.read(result) } else { self.heap.fact(result) }
    }

    fn pass(&mut self, id: ContextId, arguments: &[Fact], rest: Fact) {
        if self.spine.summary(self.contexts[id].function).is_variadic {
            let array = self.contexts[id].parameters[0];
            arguments.iter().chain([&rest]).for_each(|&argument| self.heap.store_element(array, argument));
            return;
        }
        let is_shared = matches!(self.contexts[id].role, Role::Entry | Role::Clone);
        for index in 0..self.contexts[id].parameters.len() {
            let old = self.contexts[id].parameters[index];
            let new = self.heap.join(old, arguments.get(index).copied().unwrap_or(rest.or(Fact::NULL)));
            if new != old {
                self.contexts[id].parameters[index] =
                    if is_shared { numbers::widen(old, new, Steps::Medium) } else { new };
                self.invalidate(id);
            }
        }
    }

    fn entry(&mut self, closure: SiteId) -> ContextId {
        self.heap.sites[closure].entry.unwrap_or_else(|| {
            let entry = self.new_context(self.heap.sites[closure].function(), closure, Role::Entry);
            self.heap.sites[closure].entry = Some(entry);
            entry
        })
    }

    fn inline(&mut self, walk: &Walk<'_>, pc: u32, closure: SiteId) -> Option<ContextId> {
        let function = self.heap.sites[closure].function();
        let (summary, caller) = (self.spine.summary(function), &self.contexts[walk.context]);
        let is_builtin = summary.is_builtin;
        let loop_depth = caller.loop_depth + walk.loop_depth();
        let is_cold = caller.is_cold && walk.loop_depth() == 0;
        let size = if is_builtin { summary.size.min(BUILTIN_SIZE) } else { summary.size };
        let own_call = (!walk.body.is_builtin()).then_some(Origin { function: walk.body.id, pc });
        let outside_caller = own_call.or(caller.outside_caller).filter(|_| is_builtin);
        let salt = caller.salt.wrapping_mul(31).wrapping_add(pc);
        let is_unrolling =
            caller.host == walk.context && caller.function == function && !is_builtin && !summary.makes_closures;
        let limit = match walk.body.code.ops[pc as usize].opcode() {
            _ if is_builtin => BUILTIN_SIZE,
            _ if is_unrolling => {
                if summary.loop_depth == 0 {
                    RECURSIVE
                } else {
                    0
                }
            }
            Opcode::Callback => CALLBACK,
            // Next to nested loops a call costs nothing, and they get more registers on their own.
            _ if summary.loop_depth > 1 => TINY,
            _ if loop_depth > 0 => LARGE,
            _ if is_cold || summary.loop_depth > 0 => TINY,
            _ => SMALL,
        };
        let (host, inline_depth) = (caller.host, caller.inline_depth + 1);
        let budget = INLINE_BUDGET + 4 * self.spine.summary(self.contexts[host].function).size;
        let fits =
            size <= limit && self.contexts[host].inlined_size + size <= budget && inline_depth <= INLINE_DEPTH_LIMIT;
        if !self.options.inline
            || !fits
            || summary.has_tail_call
            || !is_unrolling && self.would_recur(walk.context, function)
        {
            self.heap.reasons.refuse(walk.context, function, Refusal::of(size, limit, fits, summary.has_tail_call));
            return None;
        }
        self.inline_allowance = self.inline_allowance.checked_sub(size as usize)?;
        self.contexts[host].inlined_size += size;
        let id = self.new_context(function, closure, Role::Inlined(walk.context));
        let context = &mut self.contexts[id];
        (context.host, context.inline_depth, context.loop_depth) = (host, inline_depth, loop_depth);
        (context.is_cold, context.salt, context.outside_caller) = (is_cold, salt, outside_caller);
        Some(id)
    }

    /// Whether inlining the function in the context would copy it into itself, or into a closure that it made. Either
    /// could go on for ever. An intrinsic may come again within its own callback, which the depth limit ends.
    fn would_recur(&self, mut context: ContextId, function: FunctionId) -> bool {
        let mut may_repeat = self.spine.summary(function).is_builtin;
        for _ in 0..ANCESTRY_LIMIT {
            let Context { role, closure, function: ancestor, .. } = self.contexts[context];
            if ancestor == function && !may_repeat {
                return true;
            }
            context = match (role, self.heap.sites[closure].maker) {
                (Role::Inlined(parent) | Role::Guarded(parent), _) => parent,
                (_, Some(maker)) => {
                    may_repeat = false;
                    maker
                }
                (_, None) => return false,
            };
        }
        true
    }

    fn clone_for(&mut self, closure: SiteId, arguments: &[Fact]) -> ContextId {
        let function = self.heap.sites[closure].function();
        let summary = self.spine.summary(function);
        if !self.options.clone || summary.is_variadic {
            return self.entry(closure);
        }
        // A set's first site seldom changes as the set grows, and null is cheap to test for, so neither makes a clone.
        let describe = |argument: &Fact| {
            let sites = [SiteKind::Function, SiteKind::Array].map(|kind| self.heap.members(*argument, kind).next());
            let logical = if argument.may_be(Kinds::LOGICAL) { Kinds::LOGICAL } else { Kinds::NONE };
            ((argument.kinds | logical) - Kinds::NULL, argument.form, sites[0].or(sites[1]).into())
        };
        let signature: Signature = arguments.iter().take(summary.parameters as usize).map(describe).collect();
        let clones = &self.clones[function.index()];
        if let Some(clone) = clones.iter().find(|clone| clone.closure == closure && clone.signature == signature) {
            return clone.context;
        }
        if clones.len() as u32 >= CLONE_LIMIT || clones.len() as u32 * summary.size >= CLONE_BUDGET {
            return self.entry(closure);
        }
        let context = self.new_context(function, closure, Role::Clone);
        self.clones[function.index()].push(Specimen { closure, signature, context });
        context
    }

    fn new_context(&mut self, function: FunctionId, closure: SiteId, role: Role) -> ContextId {
        let body = self.spine.body(function);
        let mut parameters = smallvec![Fact::NONE; body.code.record.parameters as usize];
        if body.is_variadic() {
            let site = self.heap.new_site(SiteKind::Array, Origin { function, pc: 0 }, 1);
            self.heap.sites[site].is_generic = true;
            parameters[0] = self.heap.object(site);
        }
        let id = ContextId::new(self.contexts.len());
        self.contexts.push(Context {
            function,
            closure,
            role,
            parameters,
            values: Vec::new(),
            result: self.heap.new_places(1),
            links: Vec::new(),
            host: id,
            call: 0,
            inlined_size: 0,
            inline_depth: 0,
            loop_depth: 0,
            outside_caller: None,
            salt: body.index,
            is_cold: body.is_top() || self.spine.summary(function).size > HUGE,
            cases: FxHashMap::default(),
            walks: 0,
            is_running: false,
            is_stale: false,
        });
        self.invalidate(id);
        id
    }
}

//! Which context a direct call goes to. This is where inlining and cloning are decided.
//!
//! Every budget belongs to one function, so no code elsewhere can use up what a hot function needs. Together they keep
//! the contexts in proportion to the program.

use pit_abi::Kinds;
use pit_spine::{FunctionId, Origin, Summary};
use pit_unit_format::Opcode;

use super::guidance::Allowance;
use super::state::{Account, CloneKey, Progress, Solver, Sort, Visit};
use crate::context::{Context, Role};
use crate::fact::Fact;
use crate::ids::{ContextId, SiteId};
use crate::reasons::Refusal;
use crate::site::{SiteKind, Traits};

/// The largest callee, in operations, that is inlined in code that runs once: no more than the call would take.
pub(super) const TINY: u32 = 6;
/// The largest callee without a loop that is inlined outside loops.
const SMALL: u32 = 22;
/// The largest function that is inlined in itself, once, which spares the calls at a recursion's leaves. Next to a
/// loop or an intrinsic, those cost too little to matter.
const RECURSIVE: u32 = 48;
/// The largest function that is inlined outside loops so that its records have an [owner](super::owners).
const CONSTRUCTOR: u32 = 48;
/// The largest callee that is inlined in a loop.
const LARGE: u32 = 120;
/// The largest function that is inlined in the intrinsic that calls it back, which is likely its only caller.
const CALLBACK: u32 = 400;
/// A function larger than this was surely generated, and does not fit the processor's caches however it is compiled.
pub const HUGE: u32 = 5000;
/// What an intrinsic or a core module's export counts for at most, since most of a large one is forms that a call does
/// not use. Their closures, and a core module's calls of its own functions, count in full, as a program's would.
const BUILTIN_SIZE: u32 = 12;
/// How many operations may be inlined in a context's loops, besides four times its own size; and as many outside them.
const INLINE_BUDGET: u32 = 900;
/// How many of those budgets all the contexts of one function may use together.
const BUDGETS_PER_FUNCTION: u32 = 12;
const INLINE_DEPTH_LIMIT: u16 = 14;
/// How many inlined calls and closure makings may lie between a context and a file's top level.
const ANCESTRY_LIMIT: usize = 40;
/// A function gets clones for nothing until they hold this many operations, and always gets one.
const CLONE_BUDGET: u32 = 900;
pub const CLONE_LIMIT: u32 = 8;

impl Solver<'_> {
    /// The inlined copy or the clone for a call of some closures of one function.
    pub fn specialize(&mut self, visit: &Visit<'_>, pc: u32, closures: &[SiteId], given: &[Fact]) -> ContextId {
        let function = self.heap.nodes[closures[0]].origin.function;
        let earlier = self.link(visit, pc).callees().iter().copied().find(|&it| self.contexts[it].function == function);
        // Whether to inline is settled for good, since budgets only shrink.
        let inlined = match earlier {
            Some(earlier) => Some(earlier).filter(|&it| matches!(self.contexts[it].role, Role::Inlined(_))),
            None => self.inline(visit, pc, closures[0], given),
        };
        inlined.unwrap_or_else(|| self.clone_for(Some(visit), closures, given))
    }

    pub fn entry(&mut self, closure: SiteId) -> ContextId {
        self.heap.nodes[closure].entry.expand().unwrap_or_else(|| {
            let entry = self.new_context(self.heap.nodes[closure].origin.function, closure, Role::Entry);
            self.heap.nodes[closure].entry = entry.into();
            self.heap.add_traits(closure, Traits::ENTERED);
            entry
        })
    }

    fn budget(&self, function: FunctionId) -> u32 {
        INLINE_BUDGET + 4 * self.spine.summary(function).size
    }

    /// Whether the payer has room for a copy of the function, which counts for `size`.
    fn can_afford(&self, payer: FunctionId, function: FunctionId, size: u32) -> bool {
        let (Account { copied, enclosed, .. }, budget) = (self.accounts[payer], self.budget(payer));
        copied + size <= BUDGETS_PER_FUNCTION * budget && self.spine.summary(function).inner_size <= budget - enclosed
    }

    fn charge(&mut self, payer: FunctionId, function: FunctionId, size: u32) {
        self.accounts[payer].copied += size;
        self.accounts[payer].enclosed += self.spine.summary(function).inner_size;
    }

    fn inline(&mut self, visit: &Visit<'_>, pc: u32, closure: SiteId, given: &[Fact]) -> Option<ContextId> {
        let function = self.heap.nodes[closure].origin.function;
        let (summary, caller) = (self.spine.summary(function), self.progress[visit.context]);
        let Summary { is_builtin, is_in_prelude, has_tail_call, .. } = summary;
        let is_discounted =
            is_builtin && self.heap.has(closure, Traits::STATIC) && (is_in_prelude || !visit.body.is_builtin());
        let loop_depth = caller.loop_depth.saturating_add(visit.loop_depth());
        let is_cold = self.contexts[visit.context].is_cold && visit.loop_depth() == 0
            || visit.body.code.is_failure(visit.walk.block());
        let size = if is_discounted { summary.size.min(BUILTIN_SIZE) } else { summary.size };
        let is_unrolling =
            caller.host == visit.context && visit.body.id == function && !is_builtin && !summary.makes_closures;
        let owner = self.owner(visit, closure, given);
        let is_new_owner = owner.is_none() && self.starts_collection(visit, function, given);
        let limit = match visit.body.code.ops[pc as usize].opcode() {
            _ if is_discounted => BUILTIN_SIZE,
            _ if is_unrolling && summary.loop_depth == 0 && !summary.calls_intrinsics => RECURSIVE,
            _ if is_unrolling => 0,
            Opcode::Callback => CALLBACK,
            // Next to nested loops a call costs nothing, and they get more registers on their own.
            _ if summary.loop_depth > 1 => TINY,
            _ if (is_new_owner || owner.is_some() && summary.makes_records) && loop_depth == 0 => CONSTRUCTOR,
            _ if is_cold => TINY,
            _ if loop_depth > 0 => LARGE,
            _ if summary.loop_depth > 0 => TINY,
            _ => SMALL,
        };
        let Allowance { limit, budgets } = self.allowance(visit, pc, function, Allowance { limit, budgets: 1 });
        let (host, is_in_loop) = (caller.host, usize::from(loop_depth > 0));
        let Progress { payer, inlined_sizes, .. } = self.progress[host];
        let fits = inlined_sizes[is_in_loop] + size <= budgets * self.budget(self.contexts[host].function)
            && self.can_afford(payer, function, size)
            && caller.inline_depth < INLINE_DEPTH_LIMIT;
        let refusal = match () {
            () if !self.options.inline => return None,
            () if size > limit => Some(Refusal::TooLarge { size, limit }),
            () if !fits => Some(Refusal::CallerIsFull),
            // A trace would show the frame that `go` replaces, but never shows a built-in's.
            () if has_tail_call && !is_builtin => Some(Refusal::HasTailCall),
            () => (!is_unrolling && self.would_recur(visit.context, function)).then_some(Refusal::Recursive),
        };
        if let Some(refusal) = refusal {
            self.heap.reasons.refusals.insert((visit.context, function), refusal);
            return None;
        }
        self.charge(payer, function, size);
        self.progress[host].inlined_sizes[is_in_loop] += size;
        let id = self.new_context(function, closure, Role::Inlined(visit.context));
        let own_call = (!visit.body.is_builtin()).then(|| visit.origin(pc));
        (self.contexts[id].is_cold, self.contexts[id].call) = (is_cold, pc);
        self.progress[id] = Progress {
            host,
            inline_depth: caller.inline_depth + 1,
            loop_depth,
            outside_caller: own_call.or(caller.outside_caller).filter(|_| is_builtin),
            owner: owner.or(is_new_owner.then_some(id)).into(),
            salt: caller.salt.wrapping_mul(31).wrapping_add(pc),
            ..self.progress[id]
        };
        Some(id)
    }

    /// Whether inlining the function in the context would copy it into itself, or into a closure that it made, which
    /// would only use up the budget. An intrinsic may come again within its own callback, which the depth limit ends.
    fn would_recur(&self, mut context: ContextId, function: FunctionId) -> bool {
        let mut may_repeat = self.spine.summary(function).is_builtin;
        for _ in 0..ANCESTRY_LIMIT {
            let Context { role, function: ancestor, .. } = self.contexts[context];
            if ancestor == function && !may_repeat {
                return true;
            }
            context = match (role, self.heap.nodes[self.progress[context].closure].maker.expand()) {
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

    /// The clone for these closures and arguments or, if no more can be made, a context that others share.
    pub fn clone_for(&mut self, caller: Option<&Visit<'_>>, closures: &[SiteId], arguments: &[Fact]) -> ContextId {
        let (closure, is_several) = (closures[0], closures.len() > 1 || self.heap.pool(closures[0]).is_some());
        let function = self.heap.nodes[closure].origin.function;
        let summary = self.spine.summary(function);
        if !self.options.clone || summary.is_variadic {
            return self.entry(closure);
        }
        let owner = caller.filter(|_| !summary.is_builtin).and_then(|caller| self.owner(caller, closure, arguments));
        let arguments = arguments.iter().take(summary.parameters as usize).map(|&it| self.sort_of(it)).collect();
        let mut key = CloneKey { function, closure: Some((closure, is_several)), arguments, owner };
        if let Some(&clone) = self.clones.get(&key) {
            return clone;
        }
        if let Some(host) = caller.map(|caller| self.progress[caller.context].host)
            && self.differs_only_in_arrays(host, &key)
        {
            return host;
        }
        let (account, mut payer) = (&mut self.accounts[function], function);
        if account.clones < CLONE_LIMIT && account.clones * summary.size < CLONE_BUDGET {
            account.clones += 1;
        } else if let Some(sponsor) = caller.and_then(|caller| self.sponsor(caller, function)) {
            self.charge(sponsor, function, summary.size);
            payer = sponsor;
        } else if is_several {
            key = CloneKey { function, closure: None, arguments: Default::default(), owner: None };
        } else if self.heap.has(closure, Traits::STATIC) && key.has_only_known_callbacks() {
            // The entry may be given a function from anywhere, and then all that any caller passed there would escape.
            (key.arguments, key.owner) = Default::default();
        } else {
            return self.entry(closure);
        }
        self.clones.get(&key).copied().unwrap_or_else(|| {
            let clone = self.new_context(function, closure, Role::Clone);
            (self.progress[clone].payer, self.progress[clone].owner) = (payer, key.owner.into());
            self.clones.insert(key, clone);
            clone
        })
    }

    /// A set's first site seldom changes as the set grows, and null is cheap to test for, so neither makes a clone.
    fn sort_of(&self, argument: Fact) -> Sort {
        let first = |kind| self.heap.members(argument, kind).first().copied();
        let logical = if argument.may_be(Kinds::LOGICAL) { Kinds::LOGICAL } else { Kinds::NONE };
        let site = first(SiteKind::Function).or_else(|| first(SiteKind::Array));
        Sort {
            kinds: (argument.kinds | logical) - Kinds::NULL,
            form: argument.form,
            site: site.into(),
            is_stranger: argument.unknown().meets(Kinds::FUNCTION),
        }
    }

    /// A recursion on parts of an array stays in its clone, or each place that makes a part would get another.
    fn differs_only_in_arrays(&self, clone: ContextId, key: &CloneKey) -> bool {
        let Context { function, role, rows, .. } = self.contexts[clone];
        let is_alike = |(old, new): (Fact, &Sort)| {
            let old = self.sort_of(old);
            *new == if old.kinds.meets(Kinds::FUNCTION) { old } else { Sort { site: new.site, ..old } }
        };
        (function, role, self.progress[clone].owner.expand()) == (key.function, Role::Clone, key.owner)
            && key.closure.is_some_and(|(closure, _)| closure == self.progress[clone].closure)
            && self.columns.facts(rows.parameters()).zip(&key.arguments).all(is_alike)
    }

    /// Who pays for one more clone of a function that other callers have had their fill of, if a loop would gain by it.
    fn sponsor(&self, caller: &Visit<'_>, function: FunctionId) -> Option<FunctionId> {
        let (Progress { host, loop_depth, .. }, summary) =
            (self.progress[caller.context], self.spine.summary(function));
        let payer = self.progress[host].payer;
        let is_hot = summary.loop_depth > 0 || loop_depth > 0 || caller.loop_depth() > 0;
        let is_recursive = self.contexts[host].function == function;
        (is_hot && !is_recursive && summary.size <= CLONE_BUDGET && self.can_afford(payer, function, summary.size))
            .then_some(payer)
    }

    pub fn new_context(&mut self, function: FunctionId, closure: SiteId, role: Role) -> ContextId {
        let body = self.bodies[function];
        let rows = self.columns.add_rows(body);
        self.columns.set_fact(rows.closure(), self.heap.object(closure));
        self.heap.meet(self.heap.object(closure), SiteKind::Function);
        if body.is_variadic() {
            let site = self.heap.new_site(SiteKind::Array, Origin { function, pc: 0 }, 1);
            self.heap.add_traits(site, Traits::GENERIC);
            self.columns.set_fact(rows.parameters().start, self.heap.object(site));
        }
        let is_cold = body.is_top() || self.spine.summary(function).size > HUGE;
        let id = self.contexts.push(Context { function, role, is_cold, call: 0, rows });
        self.progress.push(Progress {
            closure,
            result: self.heap.places.add(1, Fact::NONE),
            host: id,
            payer: function,
            inlined_sizes: [0; 2],
            inline_depth: 0,
            loop_depth: 0,
            outside_caller: None,
            owner: None.into(),
            salt: body.index,
            walks: 0,
            is_running: false,
            is_stale: false,
        });
        self.invalidate(id);
        id
    }
}

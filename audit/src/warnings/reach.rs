//! How sure the program is to run each block, and whether a handler is ready for a panic there.
//!
//! The analysis reaches more than the program does. It cannot tell `"circle"` from `"square"`, so it enters the branch
//! for circles with a square, and finds there a fault that never happens. What stands between the program's start and
//! an operation says how far such a fault can be believed.

use pit_abi::natives::Effects;
use pit_abi::{Kinds, Native};
use pit_facts::{ContextId, Fact, Facts, SiteId, SiteKind, Traits};
use pit_spine::Body;
use pit_unit_format::{Block, Opcode, Operand};
use rustc_hash::FxHashSet;

use super::values::{Values, opcode};
use super::{Inspector, Sighting};
use crate::walk::block_of;

/// The worst of the choices, on the best way to some code, that the analysis could not decide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    /// There is none, or the command line decides: the code does run.
    None,
    /// A loop, or an intrinsic's callback, which runs unless there is nothing to go through.
    Loop,
    /// A count, or whether something is there. It may keep a null from the code, but hardly a value of another type.
    Size,
    /// Anything else, such as a test of a tag or a choice among methods. It may keep any value from the code.
    Tag,
}

pub struct Reach {
    /// By context.
    contexts: Vec<Survey>,
    guards: Vec<Guard>,
    is_handled: Vec<bool>,
    selected: FxHashSet<SiteId>,
}

/// What one context does, however it is reached.
struct Survey {
    /// By block, from the function's start.
    guards: Vec<Guard>,
    callees: Vec<(ContextId, Guard)>,
    /// The records that it puts in arrays.
    collected: Vec<(SiteId, Guard)>,
    calls_unknown: bool,
    /// Its guarded part, if its handler lets the program go on.
    handled: Option<ContextId>,
}

impl Reach {
    pub fn new(inspector: &Inspector<'_>) -> Self {
        let facts = inspector.facts;
        let contexts: Vec<Survey> = facts.contexts.keys().map(|id| Survey::new(inspector, id)).collect();

        let mut guards = vec![Guard::Tag; contexts.len()];
        let mut pending = Vec::from_iter(facts.site(facts.root).entry.map(|root| (root, Guard::None)));
        while let Some((id, guard)) = pending.pop() {
            if guard < guards[index(id)] {
                guards[index(id)] = guard;
                pending.extend(contexts[index(id)].callees.iter().map(|&(callee, own)| (callee, guard.max(own))));
            }
        }

        let mut is_handled = vec![false; contexts.len()];
        let mut pending: Vec<ContextId> = contexts.iter().filter_map(|survey| survey.handled).collect();
        let has_escaped = |&id: &ContextId| {
            facts.known_sites(facts.closure(id), SiteKind::Function).any(|site| facts.site(site).has(Traits::ESCAPES))
        };
        let is_function = |&id: &ContextId| !inspector.spine.body(facts.contexts[id].function).is_top();
        let mut escaped: Vec<ContextId> = facts.contexts.keys().filter(has_escaped).filter(is_function).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_handled[index(id)], true) {
                pending.extend(contexts[index(id)].callees.iter().map(|&(callee, _)| callee));
                if contexts[index(id)].calls_unknown {
                    pending.append(&mut escaped);
                }
            }
        }
        let collected = contexts.iter().zip(&guards).flat_map(|(survey, &guard)| {
            survey.collected.iter().filter(move |&&(_, own)| guard.max(own) > Guard::Loop).map(|&(site, _)| site)
        });
        let selected = collected.collect();
        Self { contexts, guards, is_handled, selected }
    }

    /// That of an operation, in the best of these contexts.
    pub fn guard(&self, body: Body<'_>, pc: u32, sightings: &[Sighting]) -> Guard {
        let block = block_of(body, pc) as usize;
        let guard = |id| self.guards[index(id)].max(self.contexts[index(id)].guards[block]);
        sightings.iter().map(|sighting| guard(sighting.context)).min().unwrap_or(Guard::Tag)
    }

    /// Whether some array takes a site's records only if they pass a test, so that a loop over it may meet none.
    pub fn is_selected(&self, site: SiteId) -> bool {
        self.selected.contains(&site)
    }

    /// Whether a panic in the context may be one that the program recovers from, and so perhaps expects.
    pub fn is_handled(&self, context: ContextId) -> bool {
        self.is_handled[index(context)]
    }
}

fn index(context: ContextId) -> usize {
    context.as_u32() as usize
}

impl Survey {
    fn new(inspector: &Inspector<'_>, id: ContextId) -> Self {
        let (facts, context) = (inspector.facts, inspector.facts.code(inspector.spine, id));
        let body = inspector.spine.body(context.function);
        let values = inspector.values(inspector.spine.summary(body.id).module);
        // By block: what its terminator adds, if the walk gets that far.
        let mut choices = vec![None; body.code.blocks.len()];
        let (mut calls, mut calls_unknown, mut attempt, mut recovers) = (Vec::new(), false, None, false);
        let mut collected = Vec::new();
        context.walk().for_each(|pc, operands| {
            let op = body.code.ops[pc as usize];
            let mut call = |callees: Vec<ContextId>, guard| calls.extend(callees.into_iter().map(|it| (pc, it, guard)));
            match op.opcode() {
                Opcode::Jump => choices[block_of(body, pc) as usize] = Some(Guard::None),
                Opcode::Branch => choices[block_of(body, pc) as usize] = Some(choice(values, body, pc, operands[0])),
                Opcode::Return => recovers |= attempt.is_some_and(|it| body.code.operands(pc) != [Operand::result(it)]),
                Opcode::Call | Opcode::TailCall | Opcode::Callback | Opcode::Apply => {
                    calls_unknown |= operands[0].unknown().meets(Kinds::FUNCTION);
                    match context.callee(pc) {
                        // An intrinsic calls back once for each element, and there may be none.
                        Some(callee) if op.opcode() == Opcode::Callback => call(vec![callee], Guard::Loop),
                        Some(callee) => call(vec![callee], Guard::None),
                        None => call([context.callees(pc), &entries(facts, operands[0])].concat(), Guard::Tag),
                    }
                }
                Opcode::Attempt | Opcode::Import | Opcode::Method | Opcode::Length => {
                    attempt = attempt.or((op.opcode() == Opcode::Attempt).then_some(pc));
                    call(Vec::from_iter(context.callee(pc)), Guard::None);
                }
                Opcode::Push | Opcode::Set => {
                    let guard = if body.is_builtin() && body.name() == "filter" { Guard::Tag } else { Guard::None };
                    let records = facts.known_sites(operands[operands.len() - 1], SiteKind::Record);
                    collected.extend(records.map(|site| (pc, site, guard)));
                }
                // The runtime calls these in a later turn.
                Opcode::Native if Native::ALL[op.immediate as usize].effects().has(Effects::KEEPS) => {
                    for kept in operands.iter().map(|&operand| entries(facts, operand)) {
                        let guard = if kept.len() == 1 { Guard::None } else { Guard::Tag };
                        call(kept, guard);
                    }
                }
                _ => {}
            }
        });
        let guards = block_guards(body, &choices);
        let at = |pc| guards[block_of(body, pc) as usize];
        let callees = calls.into_iter().map(|(pc, callee, guard)| (callee, at(pc).max(guard))).collect();
        let collected = collected.into_iter().map(|(pc, site, guard)| (site, at(pc).max(guard))).collect();
        Self {
            guards,
            callees,
            collected,
            calls_unknown,
            handled: attempt.filter(|_| recovers).and_then(|pc| context.callee(pc)),
        }
    }
}

/// The contexts in which a value's functions run for a caller that does not know which it has.
fn entries(facts: &Facts, value: Fact) -> Vec<ContextId> {
    facts.known_sites(value, SiteKind::Function).filter_map(|site| facts.site(site).entry).collect()
}

/// What a branch adds to the guard of its successors.
fn choice<'spine>(values: &Values<'spine>, body: Body<'spine>, branch: u32, condition: Fact) -> Guard {
    use Opcode::*;
    let operand = body.code.operands(branch)[0];
    let is_decided = condition.truthy().is_none() || condition.falsy().is_none();
    if is_decided || body.is_builtin() || values.is_from_arguments(body, operand) {
        return Guard::None;
    }
    let is_loop_test = body.code.blocks[block_of(body, branch) as usize].flags & Block::LOOP_HEADER != 0;
    let mut tested = values.source(body, operand);
    let mut is_logical = condition.may_be(Kinds::LOGICAL);
    if let Some((body, pc)) = tested.filter(|&(body, pc)| opcode(body, pc) == Is) {
        (tested, is_logical) = (values.source(body, body.code.operands(pc)[0]), false);
    }
    let Some((body, pc)) = tested else { return Guard::Tag };
    match opcode(body, pc) {
        Less | LessEqual | Greater | GreaterEqual if is_loop_test => Guard::Loop,
        Less | LessEqual | Greater | GreaterEqual | Length => Guard::Size,
        Parameter | Phi | GetVariable | GetCell | Attempt if !is_logical => Guard::Size,
        Get if !is_logical && body.text(body.code.operands(pc)[1]).is_some() => Guard::Size,
        _ => Guard::Tag,
    }
}

/// A block has the worst guard of the ways into it, unless it is where all the ways from its dominator meet again.
fn block_guards(body: Body<'_>, choices: &[Option<Guard>]) -> Vec<Guard> {
    let (blocks, meetings) = (body.code.blocks, post_dominators(body));
    let mut guards: Vec<Option<Guard>> = vec![None; blocks.len()];
    guards[0] = Some(Guard::None);
    for (id, block) in (0..).zip(blocks) {
        if id > 0 && meetings[block.dominator as usize] == id && guards[id as usize].is_some() {
            guards[id as usize] = guards[block.dominator as usize];
        }
        let (Some(own), Some(choice)) = (guards[id as usize], choices[id as usize]) else { continue };
        for &next in body.code.successors(id).iter().filter(|&&next| next > id) {
            // A loop's own test only puts off what follows the loop.
            let ends_loop =
                block.flags & Block::LOOP_HEADER != 0 && blocks[next as usize].loop_depth < block.loop_depth;
            guards[next as usize] = guards[next as usize].max(Some(if ends_loop { own } else { own.max(choice) }));
        }
    }
    guards.into_iter().map(|guard| guard.unwrap_or(Guard::Tag)).collect()
}

/// For each block, the first that every way on from it comes to. Going round a loop counts as leaving the function,
/// which is the block after the last.
fn post_dominators(body: Body<'_>) -> Vec<u32> {
    let exit = body.code.blocks.len() as u32;
    let mut meetings = vec![exit; exit as usize];
    for id in (0..exit).rev() {
        let onward = body.code.successors(id).iter().map(|&next| if next > id { next } else { exit });
        let meeting = onward.reduce(|mut left, mut right| {
            while left != right && left.max(right) != exit {
                if left < right { left = meetings[left as usize] } else { right = meetings[right as usize] }
            }
            left.max(right)
        });
        meetings[id as usize] = meeting.unwrap_or(exit);
    }
    meetings
}

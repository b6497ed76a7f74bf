//! Chooses the closures and cells that share an [`Environment`], and gives it its words.
//!
//! A member keeps alive all that the others capture, so the closures are those that live and die together anyway: the
//! methods of one record, or a function that is returned, or else those that their maker calls; and all that these name.

use std::collections::{BTreeMap, BTreeSet};

use pit_abi::shape::SLOT_LIMIT;
use pit_spine::{Body, FunctionId, Spine};
use pit_unit_format::{Function, Opcode, Operand, Source};
use rustc_hash::FxHashMap;

use super::heap::{self, Heap};
use super::layouts::{Layouts, raw_mask};
use super::plan::HUGE;
use crate::context::{Columns, Context, Rows};
use crate::environment::{Environment, Member, Part, Word};
use crate::fact::Fact;
use crate::facts::Tenant;
use crate::ids::SiteId;
use crate::layout::Layout;
use crate::site::Traits;

#[derive(Default)]
pub(super) struct Environments {
    pub by_maker: FxHashMap<FunctionId, Environment>,
    pub tenants: FxHashMap<SiteId, Tenant>,
}

/// Operations that make closures or cells, by their pcs.
type Group = BTreeSet<u32>;

pub(super) fn plan<'link>(
    spine: &Spine<'_>,
    heap: &Heap,
    (contexts, columns): (impl Iterator<Item = &'link Context>, &Columns),
    layouts: &mut Layouts,
) -> Environments {
    let mut makers = BTreeMap::<FunctionId, Vec<Rows>>::new();
    for &Context { function, rows, .. } in contexts {
        let summary = spine.summary(function);
        if summary.makes_closures && summary.size <= HUGE && spine.top(summary.module) != function {
            makers.entry(function).or_default().push(rows);
        }
    }
    let mut all = Environments::default();
    for (maker, contexts) in makers {
        let body = spine.body(maker);
        let sites = |pc| contexts.iter().filter_map(move |&rows| columns.link(rows, body, pc).site());
        let is_distinct = |pc| sites(pc).any(|site| heap.has(site, Traits::DISTINCT | Traits::ENTERED));
        let Some(draft) = Draft::new(body, is_distinct) else { continue };
        let mut contents = vec![Fact::NONE; draft.words.len()];
        for member in &draft.members {
            let is_cell = opcode(body.code, member.pc) == Opcode::NewCell;
            for (capture, part) in (0..).zip(&member.parts) {
                let Some(all) = part.map(|part| &mut contents[part.index as usize]) else { continue };
                let held = if is_cell { heap::Part::Contents } else { heap::Part::Capture(capture) };
                let facts = sites(member.pc).map(|site| heap.places.peek(heap.fixed_place(site, held)));
                *all = facts.fold(*all, |all, fact| all.or(fact.untracked()));
            }
        }
        for &rows in &contexts {
            let mut host = None;
            for &Member { pc, .. } in &draft.members {
                let Some(site) = columns.link(rows, body, pc).site() else { continue };
                all.tenants.insert(site, Tenant { maker, pc, host: *host.get_or_insert(site) });
            }
        }
        let layout = Layout { words: contents.len() as u32, raw: raw_mask(contents.into_iter()), ..Layout::default() };
        let Draft { start, face, members, words } = draft;
        all.by_maker.insert(maker, Environment { layout: layouts.intern(layout), start, face, members, words });
    }
    all
}

/// An environment that has no layout yet.
struct Draft {
    start: u32,
    face: Option<u32>,
    members: Vec<Member>,
    words: Vec<Word>,
}

impl Draft {
    fn new(body: Body<'_>, is_distinct: impl Fn(u32) -> bool) -> Option<Self> {
        let code = body.code;
        let (start, group) = shareable(code, companions(code)?)?;
        let is_closure = |pc: u32| opcode(code, pc) == Opcode::Closure;
        let distinct: Vec<u32> = group.iter().copied().filter(|&pc| is_closure(pc) && is_distinct(pc)).collect();
        let is_itself = |pc: u32| group.contains(&pc) && !distinct.iter().skip(1).any(|&other| other == pc);
        let (mut members, mut words) = (Vec::new(), Vec::<Word>::new());
        let mut index_of = |word: Word| {
            let known = words.iter().position(|&other| other == word);
            words.extend(known.is_none().then_some(word));
            known.unwrap_or(words.len() - 1) as u32
        };
        // Closures that are made in one run know the same of what they capture, so they can share its word.
        let (mut run, mut first_users) = (start, FxHashMap::default());
        let mut previous = start;
        for &pc in &group {
            let parts = if is_closure(pc) {
                if !(previous..pc).all(|between| teaches_nothing(opcode(code, between))) {
                    run = pc;
                }
                previous = pc;
                let mut part = |source: u32| {
                    let is_late = source >= start || run != start;
                    let stored_at = is_late.then(|| *first_users.entry((run, source)).or_insert(pc));
                    Part { index: index_of(Word { source, stored_at }), variable: is_late.then_some(source) }
                };
                results(code.operands(pc)).map(|source| (!is_itself(source)).then(|| part(source))).collect()
            } else {
                vec![Some(Part { index: index_of(Word { source: pc, stored_at: None }), variable: Some(pc) })]
            };
            members.push(Member { pc, is_satellite: !is_itself(pc), parts });
        }
        let saves_objects = members.iter().filter(|member| !member.is_satellite).count() > 1;
        (saves_objects && words.len() <= SLOT_LIMIT).then(|| Self {
            start,
            face: distinct.first().copied(),
            members,
            words,
        })
    }
}

fn opcode(code: Function<'_>, pc: u32) -> Opcode {
    code.ops[pc as usize].opcode()
}

fn results(operands: &[Operand]) -> impl Iterator<Item = u32> {
    operands.iter().filter_map(|operand| if let Source::Result(pc) = operand.source() { Some(pc) } else { None })
}

/// Whether the operation stays in its block, and narrows no fact.
fn teaches_nothing(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Closure | NewCell | SetCell | GetCell | GetVariable | Capture | Current | NewRecord | NewArray)
}

/// The largest group of closures that belong together, with their cells.
fn companions(code: Function<'_>) -> Option<Group> {
    // By the record or the `return` that they go to, or by the cell that they are stored in.
    let (mut held, mut stored) = (BTreeMap::<u32, Vec<u32>>::new(), FxHashMap::<u32, Vec<u32>>::default());
    let mut called = Vec::new();
    for (pc, op) in (0..).zip(code.ops) {
        let operands = || code.operands(pc);
        let (list, closures) = match op.opcode() {
            Opcode::NewRecord | Opcode::Return => (held.entry(pc).or_default(), operands()),
            Opcode::Set if let Source::Result(record) = operands()[0].source() => {
                (held.entry(record).or_default(), &operands()[2..])
            }
            Opcode::SetCell if let Source::Result(cell) = operands()[0].source() => {
                (stored.entry(cell).or_default(), &operands()[1..])
            }
            Opcode::Call => (&mut called, &operands()[..1]),
            _ => continue,
        };
        list.extend(results(closures).filter(|&pc| opcode(code, pc) == Opcode::Closure));
    }
    let with_all_named = |mut pending: Vec<u32>| {
        let mut group = Group::new();
        while let Some(pc) = pending.pop() {
            if matches!(opcode(code, pc), Opcode::Closure | Opcode::NewCell) && group.insert(pc) {
                pending.extend(results(code.operands(pc)).chain(stored.get(&pc).into_iter().flatten().copied()));
            }
        }
        Some(group).filter(|group| group.len() > 1)
    };
    held.into_values().filter_map(with_all_named).max_by_key(Group::len).or_else(|| with_all_named(called))
}

/// Where an environment for the group is made, and those of the group that it can stand for.
///
/// Each is made at most once in a call. Up to the start, nothing but its own reads and writes has seen a cell, so its
/// value can move to the environment; and every later use comes after the start on every path.
fn shareable(code: Function<'_>, mut group: Group) -> Option<(u32, Group)> {
    let block_of = |pc: u32| code.blocks.partition_point(|block| block.end <= pc);
    group.retain(|&pc| {
        code.blocks[block_of(pc)].loop_depth == 0 && !code.operands(pc).iter().any(|operand| operand.is_constant())
    });
    let start = group.iter().copied().find(|&pc| opcode(code, pc) == Opcode::Closure)?;
    let first = block_of(start);
    let mut is_dominated = vec![false; code.blocks.len()];
    for index in first..code.blocks.len() {
        is_dominated[index] = index == first || is_dominated[code.blocks[index].dominator as usize];
    }
    let mut is_above = vec![false; code.blocks.len()];
    let above = |&block: &usize| (block > 0).then(|| code.blocks[block].dominator as usize);
    std::iter::successors(Some(first), above).for_each(|block| is_above[block] = true);
    let follows = |pc: u32| pc >= start && is_dominated[block_of(pc)];
    group.retain(|&pc| follows(pc) || pc < start && is_above[block_of(pc)]);
    for (pc, op) in (0..).zip(code.ops) {
        let accessed = usize::from(matches!(op.opcode(), Opcode::GetCell | Opcode::SetCell));
        for (index, used) in results(code.operands(pc)).enumerate() {
            let is_access = index < accessed && pc < start;
            let is_late_use = follows(pc) && (index < accessed || op.opcode() == Opcode::Closure);
            if opcode(code, used) == Opcode::NewCell && !is_access && !is_late_use {
                group.remove(&used);
            }
        }
    }
    Some((start, group))
}

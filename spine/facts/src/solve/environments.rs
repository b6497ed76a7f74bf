//! Chooses the closures and cells that share an [`Environment`], and gives it its words.
//!
//! A member keeps alive all that the others capture, so the members are [companions](super::companions), less those that
//! [something keeps](super::keepers) without the rest.

use std::collections::BTreeMap;

use pit_abi::shape::SLOT_LIMIT;
use pit_spine::{FunctionId, Spine};
use pit_unit_format::{Function, Opcode};
use rustc_hash::FxHashMap;

use super::companions::{Companions, Group, opcode, results};
use super::heap::{self, Heap};
use super::hosts::{Host, Maker};
use super::keepers::Keepers;
use super::layouts::{Layouts, RecordSurvey, raw_mask};
use super::plan::HUGE;
use crate::context::{Columns, Context, Rows};
use crate::environment::{Environment, Member, Part, Word};
use crate::fact::Fact;
use crate::facts::Tenant;
use crate::ids::{LayoutId, SiteId};
use crate::layout::{Hosting, Layout, Slot};
use crate::site::Traits;

#[derive(Default)]
pub(super) struct Environments {
    pub by_maker: FxHashMap<FunctionId, Environment>,
    pub tenants: FxHashMap<SiteId, Tenant>,
    /// The sites of the records that are environments.
    pub hosts: FxHashMap<SiteId, LayoutId>,
}

pub(super) fn plan<'link>(
    spine: &Spine<'_>,
    heap: &Heap,
    (contexts, columns): (impl Iterator<Item = &'link Context>, &Columns),
    records: &RecordSurvey<'_>,
    layouts: &mut Layouts,
) -> Environments {
    let mut makers = BTreeMap::<FunctionId, Vec<Rows>>::new();
    for &Context { function, rows, .. } in contexts {
        let summary = spine.summary(function);
        if summary.makes_closures && summary.size <= HUGE && spine.top(summary.module) != function {
            makers.entry(function).or_default().push(rows);
        }
    }
    let (mut all, keepers) = (Environments::default(), Keepers::new(spine, heap));
    for (function, contexts) in makers {
        let body = spine.body(function);
        let makes = |&pc: &u32| matches!(opcode(body.code, pc), Opcode::Closure | Opcode::NewCell | Opcode::NewRecord);
        let sites = |pc| (pc, contexts.iter().filter_map(|&rows| columns.link(rows, body, pc).site()).collect());
        let maker = Maker { body, heap, sites: (0..body.code.ops.len() as u32).filter(makes).map(sites).collect() };
        let Some(draft) = Draft::best(&maker, &keepers) else { continue };
        for &rows in &contexts {
            let mut host = None;
            for &Member { pc, .. } in &draft.members {
                let Some(site) = columns.link(rows, body, pc).site() else { continue };
                all.tenants.insert(site, Tenant { maker: function, pc, host: *host.get_or_insert(site) });
            }
        }
        let layout = layouts.intern(draft.layout(spine, &maker, records));
        let Draft { start, face, members, words, host } = draft;
        all.hosts.extend(host.iter().flat_map(|host| &host.sites).map(|&site| (site, layout)));
        let (record, slots) = (host.as_ref().map(|host| host.pc), host.map_or(0, |host| host.fields.len() as u32));
        all.by_maker.insert(function, Environment { layout, start, face, record, slots, members, words });
    }
    all
}

/// An environment that has no layout yet.
struct Draft {
    start: u32,
    face: Option<u32>,
    members: Vec<Member>,
    words: Vec<Word>,
    host: Option<Host>,
}

impl Draft {
    fn best(maker: &Maker<'_>, keepers: &Keepers) -> Option<Self> {
        let companions = Companions::new(maker.body.code);
        let of_held = companions.held().and_then(|(holder, group)| {
            let group = keepers.without_strays(maker, &companions, group, Some(holder));
            let literal = Some(holder).filter(|&pc| maker.opcode(pc) == Opcode::NewRecord);
            literal.and_then(|_| Self::new(maker, group.clone(), literal)).or_else(|| Self::new(maker, group, None))
        });
        of_held
            .or_else(|| Self::new(maker, keepers.without_strays(maker, &companions, companions.called(), None), None))
    }

    /// If a `record` is given, it must be the environment.
    fn new(maker: &Maker<'_>, group: Group, record: Option<u32>) -> Option<Self> {
        let (code, is_closure) = (maker.body.code, |pc: u32| maker.opcode(pc) == Opcode::Closure);
        let (start, group) = shareable(code, group, record)?;
        // A record's shape tells its maker's closures from all others, but cannot be any one's own.
        let telling =
            Traits::DISTINCT | Traits::ENTERED | if record.is_some() { Traits::empty() } else { Traits::TESTED };
        let is_distinct = |pc: u32| is_closure(pc) && maker.has(pc, telling);
        let face = group.iter().copied().find(|&pc| is_distinct(pc) && record.is_none());
        let selves = Vec::from_iter(group.iter().copied().filter(|&pc| !is_distinct(pc) || Some(pc) == face));
        let host = match record {
            Some(record) => match maker.host(record, start, &Vec::from_iter(group.iter().copied()), &selves)? {
                // One of the satellites could have been the face, so more methods must gain than may lose.
                host if host.methods.len() > group.len() - selves.len() => Some(host),
                _ => return None,
            },
            None if selves.len() > 1 => None,
            None => return None,
        };
        let (slots, keys) = host.as_ref().map_or((0, 0), |it| (it.fields.len(), it.fields.len() + it.methods.len()));
        let itself = Some(Part { index: Slot::ITSELF.index, variable: None });
        let (mut members, mut words) = (Vec::new(), Vec::<Word>::new());
        let mut index_of = |word: Word| {
            let known = words.iter().position(|&other| other == word);
            words.extend(known.is_none().then_some(word));
            (slots + known.unwrap_or(words.len() - 1)) as u32
        };
        // Closures that are made in one run know the same of what they capture, so they can share its word.
        let (mut run, mut first_users) = (start, FxHashMap::default());
        let mut previous = start;
        for &pc in &group {
            let parts = if is_closure(pc) {
                if !(previous..pc).all(|between| maker.teaches_nothing(between)) {
                    run = pc;
                }
                previous = pc;
                let mut part = |source: u32| {
                    let is_late = source >= start || run != start;
                    let stored_at = is_late.then(|| *first_users.entry((run, source)).or_insert(pc));
                    Part { index: index_of(Word { source, stored_at }), variable: is_late.then_some(source) }
                };
                let place = |source: u32| match selves.binary_search(&source) {
                    Ok(_) => None,
                    Err(_) if Some(source) == record => itself,
                    Err(_) => Some(part(source)),
                };
                results(code.operands(pc)).map(place).collect()
            } else if host.as_ref().is_some_and(|host| host.own_cell == Some(pc)) {
                vec![itself]
            } else {
                vec![Some(Part { index: index_of(Word { source: pc, stored_at: None }), variable: Some(pc) })]
            };
            members.push(Member { pc, is_satellite: selves.binary_search(&pc).is_err(), parts });
        }
        (keys.max(slots + words.len()) <= SLOT_LIMIT).then_some(Self { start, face, members, words, host })
    }

    fn layout(&self, spine: &Spine<'_>, maker: &Maker<'_>, records: &RecordSurvey<'_>) -> Layout {
        let (heap, mut layout, mut contents) = (maker.heap, Layout::default(), Vec::new());
        if let Some(Host { pc, sites, methods, fields, .. }) = &self.host {
            (layout.keys, contents) = records.slots(spine, sites, fields.clone()).unzip();
            layout.keys.extend(methods);
            layout.keys[fields.len()..].sort_unstable_by_key(|&key| spine.text(key));
            layout.hosting = Some(Hosting { maker: maker.body.id, slots: fields.len() as u32 });
            layout.is_searched = maker.has(*pc, Traits::INDEXED);
        }
        contents.resize(contents.len() + self.words.len(), Fact::NONE);
        for member in &self.members {
            let is_cell = maker.opcode(member.pc) == Opcode::NewCell;
            for (capture, part) in (0..).zip(&member.parts) {
                let Some(all) = part.and_then(|part| contents.get_mut(part.index as usize)) else { continue };
                let held = if is_cell { heap::Part::Contents } else { heap::Part::Capture(capture) };
                let facts = maker.sites(member.pc).iter().map(|&site| heap.places.peek(heap.fixed_place(site, held)));
                *all = facts.fold(*all, |all, fact| all.or(fact.untracked()));
            }
        }
        Layout { words: contents.len() as u32, raw: raw_mask(contents.into_iter()), ..layout }
    }
}

/// Where an environment for the group is made, and those of the group that it can stand for.
///
/// Each is made at most once in a call, as is any `record`. Up to the start, nothing but its own reads and writes has seen a cell, so its
/// value can move to the environment; and every later use comes after the start on every path.
fn shareable(code: Function<'_>, mut group: Group, record: Option<u32>) -> Option<(u32, Group)> {
    let block_of = |pc: u32| code.blocks.partition_point(|block| block.end <= pc);
    group.retain(|&pc| {
        code.blocks[block_of(pc)].loop_depth == 0 && !code.operands(pc).iter().any(|operand| operand.is_constant())
    });
    let first_closure = group.iter().copied().find(|&pc| opcode(code, pc) == Opcode::Closure)?;
    let start = record.map_or(first_closure, |record| record.min(first_closure));
    let first = block_of(start);
    let mut is_dominated = vec![false; code.blocks.len()];
    for index in first..code.blocks.len() {
        is_dominated[index] = index == first || is_dominated[code.blocks[index].dominator as usize];
    }
    let mut is_above = vec![false; code.blocks.len()];
    let above = |&block: &usize| (block > 0).then(|| code.blocks[block].dominator as usize);
    std::iter::successors(Some(first), above).for_each(|block| is_above[block] = true);
    let follows = |pc: u32| pc >= start && is_dominated[block_of(pc)];
    record.is_none_or(|pc| follows(pc) && code.blocks[block_of(pc)].loop_depth == 0).then_some(())?;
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

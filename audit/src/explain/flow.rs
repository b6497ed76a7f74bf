//! The operations that the image's functions reach, and who feeds whom among them.

use pit_facts::{ContextId, Fact, Point, Role, SiteId, SiteKind};
use pit_spine::VariableId;
use pit_unit_format::Opcode;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Subject;
use crate::walk::block_of;

/// What connects the operations that give a value with those that later get it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    /// The calls of a context.
    Calls(ContextId),
    Returns(ContextId),
    /// The jumps to a block.
    Jumps(ContextId, u32),
    Variable(VariableId),
    /// What makes a site's objects, and what stores in them.
    Site(SiteId),
}

pub struct Flow {
    /// In order.
    pub reached: Vec<Point>,
    operands: FxHashMap<Point, Vec<Fact>>,
    feeders: FxHashMap<Channel, Vec<Point>>,
}

impl Flow {
    pub fn new(subject: Subject<'_>) -> Self {
        let (link, facts) = (subject.link, &subject.link.facts);
        let mut flow = Self { reached: Vec::new(), operands: FxHashMap::default(), feeders: FxHashMap::default() };
        let mut pending: Vec<ContextId> =
            link.functions.iter().map(|function| function.context).chain(link.shared.keys().copied()).collect();
        let mut seen: FxHashSet<ContextId> = pending.iter().copied().collect();
        while let Some(context) = pending.pop() {
            subject.code(context).walk().for_each(|pc, operands| {
                let point = Point { context, pc };
                for channel in channels(subject, point, operands) {
                    if let Channel::Calls(callee) = channel
                        && matches!(facts.contexts[callee].role, Role::Inlined(_))
                        && seen.insert(callee)
                    {
                        pending.push(callee);
                    }
                    flow.feeders.entry(channel).or_default().push(point);
                }
                flow.reached.push(point);
                flow.operands.insert(point, operands.to_vec());
            });
        }
        flow.reached.sort_unstable();
        flow.feeders.values_mut().for_each(|points| points.sort_unstable());
        flow
    }

    /// Empty if the operation is not reached.
    pub fn operands(&self, point: Point) -> &[Fact] {
        self.operands.get(&point).map_or(&[], Vec::as_slice)
    }

    pub fn feeders(&self, channel: Channel) -> impl Iterator<Item = Point> {
        self.feeders.get(&channel).into_iter().flatten().copied()
    }
}

/// The sites that a value may come from, if all are known.
pub fn sites(subject: Subject<'_>, fact: Fact, kinds: &[SiteKind]) -> Vec<SiteId> {
    kinds.iter().flat_map(|&kind| subject.link.facts.sites(fact, kind).into_iter().flatten()).collect()
}

/// The contexts that a call may run, if all are known.
pub fn callees(subject: Subject<'_>, point: Point, callee: Fact) -> Vec<ContextId> {
    let facts = &subject.link.facts;
    match subject.code(point.context).callees(point.pc) {
        [] => sites(subject, callee, &[SiteKind::Function]).iter().filter_map(|&site| facts.site(site).entry).collect(),
        cases => cases.to_vec(),
    }
}

fn channels(subject: Subject<'_>, point: Point, operands: &[Fact]) -> Vec<Channel> {
    use Opcode::*;
    let (body, context) = (subject.body(point.context), subject.code(point.context));
    let op = body.code.ops[point.pc as usize];
    let calls = || callees(subject, point, operands[0]).into_iter().map(Channel::Calls);
    let stores = || sites(subject, operands[0], &[SiteKind::Array, SiteKind::Record, SiteKind::Cell]);
    match op.opcode() {
        Call | Callback | Apply => calls().collect(),
        TailCall => calls().chain([Channel::Returns(point.context)]).collect(),
        Attempt => context.callee(point.pc).map(Channel::Calls).into_iter().collect(),
        Return => vec![Channel::Returns(point.context)],
        Jump => vec![Channel::Jumps(point.context, body.code.successors(block_of(body, point.pc))[0])],
        SetVariable => vec![Channel::Variable(body.variable(op.immediate))],
        Closure | NewArray | NewRecord => vec![Channel::Site(context.site(point.pc))],
        Set | SetCell | Push => stores().into_iter().map(Channel::Site).collect(),
        Native if pit_abi::Native::ALL[op.immediate as usize] == pit_abi::Native::Fill => {
            stores().into_iter().map(Channel::Site).collect()
        }
        _ => Vec::new(),
    }
}

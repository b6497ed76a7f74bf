//! Writes the instructions for a tree.
//!
//! Each node is written knowing what can [`Follow`] it. That removes most choices: in `\d+-`, giving back a digit could
//! never help, and in `(?:get|put)` the next character picks the branch.

use alloc::vec::Vec;
use core::slice;

use super::follow::{Follow, either, first};
use super::tables::Tables;
use crate::form::Instruction::{self, *};
use crate::form::{LANES, NONE, Plain, Row, radix};
use crate::syntax::Flags;
use crate::syntax::set::Set;
use crate::syntax::tree::{Count, Node, Side, Tree};
use crate::syntax::unicode::FOLDS;

/// A guard with more bounds than this is widened. It is only a hint, and not worth a large table.
const GUARD_BOUNDS: usize = 32;
/// Fewer characters than this are as quickly tested one at a time.
const SHORTEST_ROW: usize = 2;

pub(super) struct Program {
    pub instructions: Vec<Instruction>,
    pub slots: u32,
    pub has_optional_groups: bool,
    pub after_leading_run: u32,
}

pub(super) fn emit(tree: &Tree, flags: Flags, tables: &mut Tables) -> Program {
    let has_references = !tree.references.is_empty();
    let folds = if has_references && flags.ignores_case { tables.list(FOLDS.as_flattened()) } else { 0 };
    let slots = 2 * (tree.names.len() as u32 + 1);
    let program = Program { instructions: Vec::new(), slots, has_optional_groups: false, after_leading_run: 0 };
    let mut emitter = Emitter { tree, tables, folds, program, is_at_start: true };
    let place = Surroundings { side: Side::Ahead, is_on_spine: !tree.refers_forward };
    emitter.sequence(slice::from_ref(&tree.root), place, &Follow::end());
    emitter.push(Match {});
    emitter.program
}

#[derive(Clone, Copy)]
struct Surroundings {
    /// The way in which matching moves.
    side: Side,
    /// Whether every match passes here just once, and nothing reads a group before it is set.
    is_on_spine: bool,
}

impl Surroundings {
    fn aside(self) -> Self {
        Self { is_on_spine: false, ..self }
    }

    /// Nothing is known of what comes next when matching moves backward.
    fn guard(self, set: &Set) -> Set {
        if self.side == Side::Ahead { set.clone().widened(GUARD_BOUNDS) } else { Set::all() }
    }
}

/// The items of a sequence, with the groups of the spine opened out.
#[derive(Default)]
struct Flat<'a> {
    items: Vec<&'a Node>,
    edges: Vec<Edge>,
}

/// The start or the end of such a group, which is just before the item at the index.
struct Edge {
    slot: u32,
    index: usize,
}

impl<'a> Flat<'a> {
    fn add(&mut self, node: &'a Node, place: Surroundings) {
        match node {
            Node::Sequence(items) => items.iter().for_each(|item| self.add(item, place)),
            Node::Group { index, body } if place.is_on_spine => {
                self.edges.push(Edge { slot: 2 * index, index: self.items.len() });
                self.add(body, place);
                self.edges.push(Edge { slot: 2 * index + 1, index: self.items.len() });
            }
            _ => self.items.push(node),
        }
    }
}

struct Emitter<'a> {
    tree: &'a Tree,
    tables: &'a mut Tables,
    folds: u32,
    program: Program,
    /// Whether nothing so far can take a character.
    is_at_start: bool,
}

impl Emitter<'_> {
    fn here(&self) -> u32 {
        self.program.instructions.len() as u32
    }

    #[inline(never)]
    fn push(&mut self, instruction: Instruction) -> u32 {
        self.program.instructions.push(instruction);
        self.here() - 1
    }

    /// A place for an instruction whose target is not yet known.
    fn reserve(&mut self) -> u32 {
        self.push(Match {})
    }

    fn fill(&mut self, reserved: u32, instruction: Instruction) {
        self.program.instructions[reserved as usize] = instruction;
    }

    fn slot(&mut self) -> u32 {
        self.program.slots += 1;
        self.program.slots - 1
    }

    /// Takes the two targets, each with the characters at which it can succeed.
    fn fork(&mut self, place: Surroundings, [(first, at_first), (second, at_second)]: [(u32, &Set); 2]) -> Instruction {
        let [first_guard, second_guard] = [at_first, at_second].map(|set| self.tables.set(&place.guard(set)));
        Fork { first, second, first_guard, second_guard }
    }

    fn node(&mut self, node: &Node, place: Surroundings, follow: &Follow) {
        match *node {
            Node::Sequence(ref items) => self.sequence(items, place, follow),
            Node::Choice(ref branches) => self.choice(branches, place.aside(), follow),
            Node::Group { index, ref body } => self.group(index, body, place, follow),
            Node::Repeat { count, is_lazy, ref body } => match &**body {
                Node::Set(set) if place.side == Side::Ahead => self.run(set, count, is_lazy, place, follow),
                _ => self.repeat(body, count, is_lazy, place.aside(), follow),
            },
            Node::Look { side, is_negated, ref body } => self.look(body, side, is_negated.into()),
            Node::Set(ref set) => {
                let set = self.tables.set(set);
                self.push(if place.side == Side::Ahead { Take { set } } else { TakeBehind { set } });
            }
            Node::Peek { ref set, side, is_negated } => {
                let set = self.tables.set(set);
                self.push(Peek { set, is_behind: (side == Side::Behind).into(), is_negated: is_negated.into() });
            }
            Node::Boundary { ref word, is_negated } => {
                let set = self.tables.set(word);
                self.push(Boundary { set, is_negated: is_negated.into() });
            }
            Node::Reference(index) => {
                let (group, is_behind) = (self.tree.references[index], (place.side == Side::Behind).into());
                self.push(TakeAgain { group, is_behind, folds: self.folds });
            }
        }
        self.is_at_start = self.is_at_start && node.width().max == 0;
    }

    fn sequence(&mut self, items: &[Node], place: Surroundings, follow: &Follow) {
        if place.side == Side::Behind {
            return items.iter().rev().for_each(|item| self.node(item, place, follow));
        }
        let mut flat = Flat::default();
        items.iter().for_each(|item| flat.add(item, place));
        let Flat { items, edges } = flat;
        let mut follows = Vec::with_capacity(items.len());
        follows.push(follow.clone());
        for item in items.iter().skip(1).rev() {
            follows.push(follows[follows.len() - 1].before(item));
        }
        let (mut row_end, mut unsaved) = (0, &edges[..]);
        for (index, (item, follow)) in items.iter().zip(follows.iter().rev()).enumerate() {
            // Saving waits until after the single characters, so that they make longer rows.
            if !matches!(item, Node::Set(_)) {
                let due;
                (due, unsaved) = unsaved.split_at(unsaved.partition_point(|edge| edge.index <= index));
                self.save(due, index);
            }
            if index >= row_end {
                row_end = index + self.row(&items[index..]);
            }
            self.node(item, place, follow);
        }
        self.save(unsaved, items.len());
    }

    /// Each item from an edge up to the index has taken one character.
    fn save(&mut self, edges: &[Edge], index: usize) {
        for pair in edges.chunks(2) {
            let [(slot, back), (other_slot, other_back)] =
                [&pair[0], &pair[pair.len() - 1]].map(|edge| (edge.slot, (index - edge.index) as u32));
            self.push(SaveOnce { slot, back, other_slot, other_back });
        }
    }

    /// Writes a short cut for the first items, if they are simple enough, and gives their number.
    fn row(&mut self, items: &[&Node]) -> usize {
        let mut row = Row { case: [0; LANES], first: [0; LANES], extent: [u8::MAX; LANES] };
        let mut length = 0;
        for item in items.iter().take(LANES) {
            let Node::Set(set) = item else { break };
            let (case, first, end) = match *set.ascii().bounds() {
                [first, end] => (0, first, end),
                [upper @ 0x40..0x60, upper_end, first, end] if [first, end] == [upper + 0x20, upper_end + 0x20] => {
                    (0x20, first, end)
                }
                _ => break,
            };
            (row.case[length], row.first[length], row.extent[length]) = (case, first as u8, (end - first - 1) as u8);
            length += 1;
        }
        if length >= SHORTEST_ROW {
            [&mut row.case, &mut row.first, &mut row.extent].into_iter().for_each(|lanes| lanes.rotate_left(length));
            let row = self.tables.add(row.words());
            self.push(TakeRow { row, length: length as u32 });
        }
        length
    }

    fn choice(&mut self, branches: &[Node], place: Surroundings, follow: &Follow) {
        // Where each branch can succeed, and where those after it can.
        let (mut guards, mut later) = (Vec::new(), Set::none());
        for branch in branches.iter().rev() {
            let own = place.guard(&first(branch, &follow.next));
            let all = place.guard(&own.or(&later));
            guards.push((own, core::mem::replace(&mut later, all)));
        }
        let mut jumps = Vec::new();
        for (branch, (own, later)) in branches[..branches.len() - 1].iter().zip(guards.iter().rev()) {
            let reserved = self.reserve();
            self.node(branch, place, follow);
            jumps.push(self.reserve());
            let fork = self.fork(place, [(reserved + 1, own), (self.here(), later)]);
            self.fill(reserved, fork);
        }
        self.node(&branches[branches.len() - 1], place, follow);
        jumps.into_iter().for_each(|jump| self.fill(jump, Jump { target: self.here() }));
    }

    /// A group that is not on the spine.
    fn group(&mut self, index: u32, body: &Node, place: Surroundings, follow: &Follow) {
        let [opening, closing] = if place.side == Side::Ahead { [0, 1] } else { [1, 0] };
        self.program.has_optional_groups = true;
        self.push(Save { slot: 2 * index + opening });
        self.node(body, place, follow);
        self.push(Save { slot: 2 * index + closing });
    }

    fn look(&mut self, body: &Node, side: Side, is_negated: u32) {
        let (slot, open, was_at_start) = (self.slot(), self.reserve(), self.is_at_start);
        self.node(body, Surroundings { side, is_on_spine: false }, &Follow::end());
        self.push(CloseLook { slot, is_negated });
        self.fill(open, OpenLook { slot, is_negated, after: self.here() });
        self.is_at_start = was_at_start;
    }

    /// A loop of one character.
    fn run(&mut self, members: &Set, Count { min, max }: Count, is_lazy: bool, place: Surroundings, follow: &Follow) {
        let set = self.tables.set(members);
        let instruction = if min == max || !members.meets(&follow.next) || follow.cannot_fail && !is_lazy {
            TakeAll { set, min, max }
        } else if is_lazy {
            let hopeful = place.guard(&members.complement().or(&follow.next));
            if min > 0 {
                self.push(TakeAll { set, min, max: min });
            }
            let max = if max == NONE { max } else { max - min };
            TakeFewest { set, max, hopeless: self.tables.set(&hopeful.complement()) }
        } else {
            TakeMost { set, min, max, hopeless: self.tables.set(&place.guard(&follow.next).complement()) }
        };
        self.push(instruction);
        if self.is_at_start && place.is_on_spine && max == NONE && self.tree.references.is_empty() {
            self.program.after_leading_run = self.here();
        }
    }

    fn repeat(&mut self, body: &Node, count: Count, is_lazy: bool, place: Surroundings, follow: &Follow) {
        let Count { min, max } = count;
        let (at_body, can_be_empty) = (first(body, &follow.next), body.width().min == 0);
        let next = if max > 1 { either(&at_body, &follow.next) } else { follow.next.clone() };
        let inner = Follow { next, cannot_fail: follow.cannot_fail && min <= 1 && !can_be_empty };
        let fork = |emitter: &mut Self, again, leave| {
            let (again, leave) = ((again, &at_body), (leave, &follow.next));
            emitter.fork(place, if is_lazy { [leave, again] } else { [again, leave] })
        };
        let departure = can_be_empty.then(|| self.slot());

        let needs_count = min > 1 || min == 1 && can_be_empty || max > 1 && max != NONE;
        if !needs_count {
            let entry = (min == 0).then(|| self.reserve());
            let start = self.here();
            departure.map(|slot| self.push(Depart { slot }));
            self.iteration(body, place, &inner);
            departure.map(|slot| self.push(Arrive { slot }));
            let repetition = (max > 1).then(|| self.reserve());
            let fork = fork(self, start, self.here());
            return [entry, repetition].into_iter().flatten().for_each(|reserved| self.fill(reserved, fork));
        }

        let (slot, radix) = (self.slot(), radix(min, max));
        let if_below = |bound, target| JumpIfBelow { slot, radix, bound, target };
        let head = self.push(OpenCount { slot, radix }) + 1;
        self.reserve();
        let at_max = (max != NONE).then(|| {
            self.push(if_below(max, self.here() + 2));
            self.reserve()
        });
        let optional = self.reserve();
        departure.map(|slot| self.push(Depart { slot }));
        self.fill(head, if_below(min, self.here()));
        self.iteration(body, place, &inner);
        if let Some(slot) = departure {
            self.push(if_below(min, self.here() + 2));
            self.push(Arrive { slot });
        }
        self.push(CountAndJump { slot, radix, target: head });
        let exit = self.push(CloseCount { radix });
        let fork = fork(self, optional + 1, exit);
        self.fill(optional, fork);
        at_max.into_iter().for_each(|reserved| self.fill(reserved, Jump { target: exit }));
    }

    /// Each iteration starts with its groups unused.
    fn iteration(&mut self, body: &Node, place: Surroundings, follow: &Follow) {
        if let Some(groups) = body.groups() {
            self.push(Clear { from: 2 * groups.start, to: 2 * groups.end });
        }
        self.node(body, place, follow);
    }
}

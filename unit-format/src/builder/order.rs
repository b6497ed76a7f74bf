//! Puts a draft's reachable blocks in the order that [`Block`](crate::Block) documents.

use std::cmp::Reverse;
use std::ops::Range;

use super::Draft;
use crate::flow::{Flow, Successors};

/// More edges than this into one block are merged in stages, [`FAN_IN`] at a time.
const WIDE_MERGE: u32 = 128;
const FAN_IN: usize = 16;

#[derive(Default)]
pub(super) struct Order {
    /// By place in the order, as is everything that `flow` says.
    pub successors: Vec<Successors>,
    pub flow: Flow,
    ops: Vec<Range<u32>>,
    /// The draft's blocks in order, each after the key that it was sorted by.
    labels: Vec<(u64, u32)>,
    /// The inverse of `labels`.
    places: Vec<u32>,
    children: Vec<u32>,
    /// For each block, the size of its subtree of dominators, and then the next free place within that.
    extents: Vec<u32>,
}

impl Order {
    pub fn arrange(&mut self, draft: &mut Draft) {
        assert!(!draft.is_reachable(), "the last block has no terminator");
        self.split_edges(draft);
        self.stage_wide_merges(draft);
        self.analyze(draft);
        self.rank_in_preorder();
        if !self.labels.is_sorted() {
            self.analyze(draft);
        }
    }

    pub fn count(&self) -> u32 {
        self.labels.len() as u32
    }

    pub fn ops(&self, block: u32) -> Range<u32> {
        self.ops[block as usize].clone()
    }

    /// Whether the block jumps to one that nothing else leads to. That one comes next, and the two become one.
    pub fn runs_on(&self, block: u32) -> bool {
        matches!(*self.successors[block as usize].as_slice(), [next] if self.flow.predecessors(next).len() == 1)
    }

    /// Ranks blocks as they were filled. A split edge goes just before its target, or if it leads back, after its source.
    fn split_edges(&mut self, draft: &mut Draft) {
        self.labels.clear();
        for label in 0..draft.blocks.len() {
            let successors = draft.blocks[label].successors;
            if !draft.blocks[label].ops.is_empty() {
                self.labels.push((rank(draft, label), label as u32));
            }
            for (side, target) in successors.blocks.into_iter().enumerate() {
                if successors.count == 2 && draft.blocks[target as usize].predecessor_count > 1 {
                    let (from, to) = (rank(draft, label), rank(draft, target as usize));
                    let edge = draft.interpose(&[(label, side)], target);
                    self.labels.push((if to > from { to - 1 } else { from + 1 }, edge));
                }
            }
        }
    }

    /// Each edge into a block has an operand for every variable that differs among them all, so a loop that sets a new
    /// one before each of its many `break`s would be quadratic. Neighbouring edges differ in few, so those merge first.
    fn stage_wide_merges(&mut self, draft: &mut Draft) {
        let wide_edge = |&(from, label): &(u64, u32)| match *draft.blocks[label as usize].successors.as_slice() {
            [to] if draft.blocks[to as usize].predecessor_count > WIDE_MERGE && from < rank(draft, to as usize) => {
                Some((to, from, label))
            }
            _ => None,
        };
        let mut edges: Vec<_> = self.labels.iter().filter_map(wide_edge).collect();
        edges.sort_unstable();
        for merge in edges.chunk_by(|left, right| left.0 == right.0) {
            let (target, mut sources) = (merge[0].0, Vec::from_iter(merge.iter().map(|edge| (edge.2 as usize, 0))));
            while sources.len() > FAN_IN {
                sources = sources.chunks(FAN_IN).map(|some| (draft.interpose(some, target) as usize, 0)).collect();
                // Among equal ranks, later blocks come later.
                self.labels.extend(sources.iter().map(|&(stage, _)| (rank(draft, target as usize) - 1, stage as u32)));
            }
        }
    }

    fn analyze(&mut self, draft: &Draft) {
        self.labels.sort_unstable();
        self.places.clear();
        self.places.resize(draft.blocks.len(), 0);
        for (place, &(_, label)) in (0..).zip(&self.labels) {
            self.places[label as usize] = place;
        }
        self.successors.clear();
        self.ops.clear();
        for &(_, label) in &self.labels {
            let block = &draft.blocks[label as usize];
            let blocks = block.successors.blocks.map(|label| self.places[label as usize]);
            self.successors.push(Successors { blocks, ..block.successors });
            self.ops.push(block.ops.clone());
        }
        if let Err(rule) = self.flow.analyze(&self.successors) {
            panic!("a draft's control flow is not structured: {rule}");
        }
    }

    /// Among a block's children in the dominator tree, those that stay in more of its loops come first. No edge leads
    /// from a child's subtree to a sibling that stays in more, so forward edges still point forward.
    fn rank_in_preorder(&mut self) {
        let (count, flow) = (self.count(), &self.flow);
        self.extents.clear();
        self.extents.resize(count as usize, 1);
        for block in (1..count).rev() {
            self.extents[flow.node(block).dominator as usize] += self.extents[block as usize];
        }
        self.children.clear();
        self.children.extend(1..count);
        self.children.sort_unstable_by_key(|&block| {
            let node = flow.node(block);
            (node.dominator, Reverse(node.loop_depth - u32::from(node.is_header)), block)
        });
        (self.labels[0].0, self.extents[0]) = (0, 1);
        for &block in &self.children {
            let dominator = flow.node(block).dominator as usize;
            let place = self.extents[dominator];
            self.extents[dominator] += std::mem::replace(&mut self.extents[block as usize], place + 1);
            self.labels[block as usize].0 = place.into();
        }
    }
}

/// It leaves room on either side of each block.
fn rank(draft: &Draft, label: usize) -> u64 {
    u64::from(draft.blocks[label].ops.start) * 3 + 1
}

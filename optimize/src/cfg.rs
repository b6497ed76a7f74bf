//! Predecessors, dominators and loops. Every graph here is reducible, since the source has no `goto`.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::{Block, Exit, Function};

pub type Predecessors = SecondaryMap<Block, SmallVec<[Block; 2]>>;

pub fn predecessors(function: &Function) -> Predecessors {
    let mut predecessors: Predecessors = function.by_block();
    for &block in &function.order {
        function.blocks[block].exit.successors().iter().for_each(|&successor| predecessors[successor].push(block));
    }
    predecessors
}

/// Sets the function's order from its exits. A branch's first successor comes before its second.
pub(crate) fn reorder(function: &mut Function) {
    let mut is_seen = function.by_block::<bool>();
    let mut stack = vec![(Function::ENTRY, 0)];
    function.order.clear();
    while let Some((block, visited)) = stack.pop() {
        match function.blocks[block].exit.successors().iter().rev().nth(visited) {
            Some(&successor) => {
                stack.push((block, visited + 1));
                if !std::mem::replace(&mut is_seen[successor], true) {
                    stack.push((successor, 0));
                }
            }
            None => function.order.push(block),
        }
    }
    function.order.reverse();
}

#[derive(Clone, Default)]
struct Node {
    rank: u32,
    dominator: Option<Block>,
    /// The blocks that it dominates have the next `size` numbers from `number`, in a preorder of the tree.
    number: u32,
    size: u32,
    /// The header of the innermost loop that holds it or, for a header, that holds its loop.
    outer_loop: Option<Block>,
    is_header: bool,
}

pub struct Cfg {
    pub predecessors: Predecessors,
    nodes: SecondaryMap<Block, Node>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        Self::checked(function).unwrap_or_else(|fault| panic!("{fault}"))
    }

    /// Fails if a loop has a second way in, since nothing that it would say of that loop is true.
    pub(crate) fn checked(function: &Function) -> Result<Self, String> {
        let mut cfg = Self { predecessors: predecessors(function), nodes: function.by_block() };
        (0..).zip(&function.order).for_each(|(rank, &block)| cfg.nodes[block].rank = rank);
        cfg.find_dominators(&function.order);
        cfg.find_loops(&function.order)?;
        Ok(cfg)
    }

    fn find_dominators(&mut self, order: &[Block]) {
        // The block that each was last climbed past for. All above it up to the answer were too, so no climb repeats.
        let mut climbed = SecondaryMap::<Block, Option<Block>>::new();
        for &block in &order[1..] {
            let forward = self.predecessors[block].iter().copied().filter(|&from| !self.is_back_edge(from, block));
            self.nodes[block].dominator = forward.reduce(|mut common, mut other| {
                while common != other && climbed[other] != Some(block) {
                    let later = if self.nodes[common].rank > self.nodes[other].rank { &mut common } else { &mut other };
                    climbed[*later] = Some(block);
                    *later = self.nodes[*later].dominator.expect("only the entry has no dominator");
                }
                common
            });
        }
        for &block in order.iter().rev() {
            self.nodes[block].size += 1;
            if let Some(dominator) = self.nodes[block].dominator {
                // For now, how many blocks come before it under its dominator.
                self.nodes[block].number = 1 + self.nodes[dominator].size;
                self.nodes[dominator].size += self.nodes[block].size;
            }
        }
        for &block in order {
            self.nodes[block].number += self.nodes[block].dominator.map_or(0, |dominator| self.nodes[dominator].number);
        }
    }

    fn find_loops(&mut self, order: &[Block]) -> Result<(), String> {
        for &header in order.iter().rev() {
            let latches = self.predecessors[header].iter().copied().filter(|&from| self.is_back_edge(from, header));
            let mut pending: Vec<Block> = latches.collect();
            if let Some(latch) = pending.iter().find(|&&latch| !self.dominates(header, latch)) {
                return Err(format!("{latch} jumps back to {header}, which does not dominate it"));
            }
            self.nodes[header].is_header = !pending.is_empty();
            while let Some(mut block) = pending.pop() {
                while let Some(outer) = self.nodes[block].outer_loop {
                    block = outer;
                }
                if block != header {
                    self.nodes[block].outer_loop = Some(header);
                    pending.extend(self.predecessors[block].iter().filter(|&&from| !self.is_back_edge(from, block)));
                }
            }
        }
        Ok(())
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.nodes[from].rank >= self.nodes[to].rank
    }

    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block].dominator
    }

    /// The block that is a loop's one way in, if it has one. A pass may have made jumps of branches since it began.
    pub fn preheader(&self, function: &Function, header: Block) -> Option<Block> {
        let leads_in =
            |&block: &Block| matches!(function.blocks[block].exit, Exit::Jump(target, _) if target == header);
        self.dominator(header).filter(leads_in)
    }

    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.nodes[block].number.wrapping_sub(self.nodes[dominator].number) < self.nodes[dominator].size
    }

    /// Its place in a preorder of the dominator tree.
    pub fn preorder(&self, block: Block) -> u32 {
        self.nodes[block].number
    }

    /// For each block, the merges at which its dominance ends.
    pub fn frontiers(&self, function: &Function) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
        let mut frontiers = function.by_block::<SmallVec<[Block; 2]>>();
        for &merge in &function.order {
            for &from in &self.predecessors[merge] {
                let above = std::iter::successors(Some(from), |&block| self.dominator(block));
                for block in above.take_while(|&block| Some(block) != self.dominator(merge)) {
                    if frontiers[block].last() == Some(&merge) {
                        break;
                    }
                    frontiers[block].push(merge);
                }
            }
        }
        frontiers
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.nodes[block].is_header
    }

    /// Whether the block is in a loop, and some of that loop's iterations go round without it.
    pub fn is_occasional(&self, block: Block) -> bool {
        self.loops(block).next().is_some_and(|header| {
            self.predecessors[header]
                .iter()
                .any(|&latch| self.is_back_edge(latch, header) && !self.dominates(block, latch))
        })
    }

    /// The headers of the loops that hold a block, innermost first.
    pub fn loops(&self, block: Block) -> impl Iterator<Item = Block> {
        let innermost = if self.is_header(block) { Some(block) } else { self.nodes[block].outer_loop };
        std::iter::successors(innermost, |&header| self.nodes[header].outer_loop)
    }
}

//! Predecessors, dominators and loops. Every graph here is reducible, since the source has no `goto`.

use std::ops::Index;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use crate::ir::{Block, Exit, Function};

/// Those of each block, in the function's order.
pub struct Predecessors {
    /// Where each block's start and end among `all`.
    spans: SecondaryMap<Block, [u32; 2]>,
    all: Vec<Block>,
}

impl Predecessors {
    pub(crate) fn new(function: &Function) -> Self {
        let (mut spans, mut total) = (function.by_block::<[u32; 2]>(), 0);
        for &block in &function.order {
            function.blocks[block].exit.successors().iter().for_each(|&successor| spans[successor][1] += 1);
        }
        for &block in &function.order {
            let count = std::mem::replace(&mut spans[block], [total; 2])[1];
            total += count;
        }
        let mut all = vec![Function::ENTRY; total as usize];
        for &block in &function.order {
            for &successor in function.blocks[block].exit.successors() {
                let [_, end] = &mut spans[successor];
                all[*end as usize] = block;
                *end += 1;
            }
        }
        Self { spans, all }
    }
}

impl Index<Block> for Predecessors {
    type Output = [Block];

    #[inline]
    fn index(&self, block: Block) -> &[Block] {
        let [start, end] = self.spans[block];
        &self.all[start as usize..end as usize]
    }
}

/// Sets the function's order from its exits. A branch's first successor comes before its second.
pub(crate) fn reorder(function: &mut Function) {
    let mut is_seen = function.by_block::<bool>();
    let mut stack = Vec::with_capacity(function.blocks.len());
    stack.push(Function::ENTRY);
    function.order.clear();
    while let Some(&block) = stack.last() {
        match function.blocks[block].exit.successors().iter().rfind(|&&successor| !is_seen[successor]) {
            Some(&successor) => {
                is_seen[successor] = true;
                stack.push(successor);
            }
            None => function.order.extend(stack.pop()),
        }
    }
    function.order.reverse();
}

/// It costs far less than a [`Cfg`], so the passes that work only on loops ask this first.
pub(crate) fn has_loop(function: &Function) -> bool {
    let mut is_passed = function.by_block::<bool>();
    function.order.iter().any(|&block| {
        is_passed[block] = true;
        function.blocks[block].exit.successors().iter().any(|&successor| is_passed[successor])
    })
}

#[derive(Clone, Copy, Default)]
struct Node {
    rank: u32,
    dominator: PackedOption<Block>,
    /// The blocks that it dominates have the next `size` numbers from `number`, in a preorder of the tree.
    number: u32,
    size: u32,
    /// The header of the innermost loop that holds it or, for a header, that holds its loop.
    outer_loop: PackedOption<Block>,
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
        let mut cfg = Self { predecessors: Predecessors::new(function), nodes: function.by_block() };
        (0..).zip(&function.order).for_each(|(rank, &block)| cfg.nodes[block].rank = rank);
        let headers = cfg.find_dominators(function);
        cfg.number_dominator_tree(&function.order);
        headers.into_iter().rev().try_for_each(|header| cfg.find_loop(header))?;
        Ok(cfg)
    }

    /// Gives the blocks that something jumps back to, in order.
    fn find_dominators(&mut self, function: &Function) -> Vec<Block> {
        // The block that each was last climbed past for. All above it up to the answer were too, so no climb repeats.
        let (mut climbed, mut headers) = (function.by_block::<PackedOption<Block>>(), Vec::new());
        for &block in &function.order[1..] {
            let (&first, others) = self.predecessors[block].split_first().expect("it is reached");
            let mut common = first;
            for &(mut other) in others {
                if self.is_back_edge(other, block) {
                    headers.push(block);
                    break;
                }
                while common != other && climbed[other] != block.into() {
                    let later = if self.nodes[common].rank > self.nodes[other].rank { &mut common } else { &mut other };
                    climbed[*later] = block.into();
                    *later = self.nodes[*later].dominator.expect("only the entry has no dominator");
                }
            }
            self.nodes[block].dominator = common.into();
        }
        headers
    }

    fn number_dominator_tree(&mut self, order: &[Block]) {
        for &block in order.iter().rev() {
            let node = &mut self.nodes[block];
            node.size += 1;
            let (size, Some(dominator)) = (node.size, node.dominator.expand()) else { continue };
            let above = &mut self.nodes[dominator].size;
            // For now, how many blocks come before it under its dominator.
            self.nodes[block].number = 1 + std::mem::replace(above, *above + size);
        }
        for &block in order {
            self.nodes[block].number += self.dominator(block).map_or(0, |dominator| self.nodes[dominator].number);
        }
    }

    /// The loops inside it have been found.
    fn find_loop(&mut self, header: Block) -> Result<(), String> {
        let latches = self.predecessors[header].iter().copied().filter(|&from| self.is_back_edge(from, header));
        let mut pending: SmallVec<[Block; 16]> = latches.collect();
        if let Some(latch) = pending.iter().find(|&&latch| !self.dominates(header, latch)) {
            return Err(format!("{latch} jumps back to {header}, which does not dominate it"));
        }
        self.nodes[header].is_header = true;
        while let Some(mut block) = pending.pop() {
            while let Some(outer) = self.nodes[block].outer_loop.expand() {
                block = outer;
            }
            if block != header {
                self.nodes[block].outer_loop = header.into();
                for &from in self.predecessors[block].iter().take_while(|&&from| !self.is_back_edge(from, block)) {
                    pending.push(from);
                }
            }
        }
        Ok(())
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.nodes[from].rank >= self.nodes[to].rank
    }

    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block].dominator.expand()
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
        let innermost = if self.is_header(block) { Some(block) } else { self.nodes[block].outer_loop.expand() };
        std::iter::successors(innermost, |&header| self.nodes[header].outer_loop.expand())
    }
}

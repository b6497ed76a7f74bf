//! Predecessors, dominators and loops, for the builder to record and the validator to check.
//!
//! Blocks must come in an order in which only back edges point backward. One pass then finds every dominator, as the
//! common ancestor of the forward predecessors.

/// The blocks that a terminator leads to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Successors {
    pub blocks: [u32; 2],
    pub count: u8,
}

impl Successors {
    pub fn as_slice(&self) -> &[u32] {
        &self.blocks[..usize::from(self.count)]
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    pub dominator: u32,
    pub loop_depth: u32,
    pub is_header: bool,
    /// The distance from the entry in the dominator tree.
    depth: u32,
    /// A farther ancestor, spaced so that any ancestor is a logarithmic number of steps away.
    shortcut: u32,
    /// The header of the innermost loop around it, not counting its own; zero if there is none.
    enclosing: u32,
    /// While loops are being found: a step toward the header of the outermost loop known to hold it.
    outermost: u32,
    predecessors_start: u32,
    predecessors_end: u32,
}

/// The analysis of one function at a time. Its buffers serve the next.
#[derive(Default)]
pub(crate) struct Flow {
    pub nodes: Vec<Node>,
    predecessors: Vec<u32>,
    pending: Vec<u32>,
}

impl Flow {
    pub fn analyze(&mut self, blocks: &[Successors]) -> Result<(), &'static str> {
        self.find_predecessors(blocks);
        if !self.predecessors(0).is_empty() {
            return Err("the entry has a predecessor");
        }
        self.find_dominators()?;
        self.find_loops()
    }

    /// In ascending order, so back edges come last.
    pub fn predecessors(&self, block: u32) -> &[u32] {
        let node = self.node(block);
        &self.predecessors[node.predecessors_start as usize..node.predecessors_end as usize]
    }

    pub fn node(&self, block: u32) -> &Node {
        &self.nodes[block as usize]
    }

    fn find_predecessors(&mut self, blocks: &[Successors]) {
        self.nodes.clear();
        self.nodes.extend((0..blocks.len() as u32).map(|block| Node { outermost: block, ..Node::default() }));
        for &successor in blocks.iter().flat_map(Successors::as_slice) {
            self.nodes[successor as usize].predecessors_end += 1;
        }
        let mut total = 0;
        for node in &mut self.nodes {
            node.predecessors_start = total;
            total += std::mem::replace(&mut node.predecessors_end, total);
        }
        self.predecessors.resize(total as usize, 0);
        for (block, successors) in (0..).zip(blocks) {
            for &successor in successors.as_slice() {
                let end = &mut self.nodes[successor as usize].predecessors_end;
                self.predecessors[*end as usize] = block;
                *end += 1;
            }
        }
    }

    fn find_dominators(&mut self) -> Result<(), &'static str> {
        for block in 1..self.nodes.len() as u32 {
            let forward = self.predecessors(block).iter().copied().take_while(|&predecessor| predecessor < block);
            let dominator = forward.reduce(|a, b| self.common_dominator(a, b)).ok_or("a block is unreachable")?;
            let parent = *self.node(dominator);
            let far = self.node(parent.shortcut);
            let doubles = parent.depth - far.depth == far.depth - self.node(far.shortcut).depth;
            let shortcut = if doubles { far.shortcut } else { dominator };
            let node = &mut self.nodes[block as usize];
            (node.dominator, node.depth, node.shortcut) = (dominator, parent.depth + 1, shortcut);
        }
        Ok(())
    }

    fn ancestor(&self, mut block: u32, depth: u32) -> u32 {
        while self.node(block).depth > depth {
            let node = self.node(block);
            block = if self.node(node.shortcut).depth >= depth { node.shortcut } else { node.dominator };
        }
        block
    }

    fn common_dominator(&self, a: u32, b: u32) -> u32 {
        let depth = self.node(a).depth.min(self.node(b).depth);
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            let (left, right) = (self.node(a), self.node(b));
            (a, b) = match left.shortcut == right.shortcut {
                true => (left.dominator, right.dominator),
                false => (left.shortcut, right.shortcut),
            };
        }
        a
    }

    /// Walks back from each back edge, inner loops first, stepping over a finished loop as if it were one block.
    fn find_loops(&mut self) -> Result<(), &'static str> {
        let mut pending = std::mem::take(&mut self.pending);
        for header in (1..self.nodes.len() as u32).rev() {
            pending.extend(self.predecessors(header).iter().rev().take_while(|&&latch| latch >= header));
            if pending.iter().any(|&latch| self.ancestor(latch, self.node(header).depth) != header) {
                return Err("a back edge does not lead to a dominator");
            }
            self.nodes[header as usize].is_header = !pending.is_empty();
            while let Some(block) = pending.pop() {
                let block = self.outermost(block);
                if block != header {
                    let node = &mut self.nodes[block as usize];
                    (node.enclosing, node.outermost) = (header, header);
                    pending.extend_from_slice(self.predecessors(block));
                }
            }
        }
        self.pending = pending;
        for block in 1..self.nodes.len() {
            let node = self.nodes[block];
            self.nodes[block].loop_depth = self.node(node.enclosing).loop_depth + u32::from(node.is_header);
        }
        Ok(())
    }

    fn outermost(&mut self, mut block: u32) -> u32 {
        while self.node(block).outermost != block {
            let next = self.node(self.node(block).outermost).outermost;
            self.nodes[block as usize].outermost = next;
            block = next;
        }
        block
    }
}

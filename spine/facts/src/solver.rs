//! The worklist, and the walk over one context's blocks.

use std::collections::VecDeque;

use cranelift_entity::PrimaryMap;
use pit_abi::Kinds;
use pit_spine::{Body, FunctionId, Origin, Spine, TextId};
use pit_unit_format::{Block, Opcode, Operand};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Options;
use crate::calls::Specimen;
use crate::context::{Context, ContextId, NO_LINK, Role};
use crate::fact::{Fact, TRACKED};
use crate::heap::{Heap, Mark, PlaceId};
use crate::numbers::{self, Steps};
use crate::reasons::Point;
use crate::scope::{Constants, Scope};
use crate::sites::SiteId;

/// A callee is solved at once, so that its caller can go on, unless this many are already in progress.
const NESTING_LIMIT: u32 = 200;
/// How many times in a row one context is walked before others get their turn.
const REPEAT_LIMIT: u32 = 4;
/// After this many rounds of one loop in one walk, its phis give up, which bounds the time for long chains of them.
const ROUND_LIMIT: u32 = 40;
/// After this many walks of a large context, what it reads from elsewhere is taken to be anything. That bounds the time
/// for long chains of places, along which each walk carries a fact only one step.
const WALK_LIMIT: u32 = 50;
const LARGE_CONTEXT: usize = 2000;
/// Inlining stops once it has copied the program this many times over.
const GROWTH_LIMIT: usize = 10;

pub(crate) struct Solver<'spine> {
    pub spine: &'spine Spine<'spine>,
    constants: &'spine Constants,
    mended: &'spine FxHashSet<Origin>,
    pub options: Options,
    pub heap: Heap,
    pub contexts: PrimaryMap<ContextId, Context>,
    /// By function.
    pub clones: Vec<SmallVec<[Specimen; 1]>>,
    /// The context for each call and each target that it inlines.
    pub inlined: FxHashMap<(ContextId, u32, SiteId), ContextId>,
    /// How many more operations may be inlined in the whole program.
    pub inline_allowance: usize,
    /// The sites of record literals, by their function and their keys. All contexts share them.
    pub literal_sites: FxHashMap<(FunctionId, Vec<TextId>), SiteId>,
    /// The sites of the records that intrinsics make, by the operation and by the program's call.
    pub intrinsic_sites: FxHashMap<(Origin, Origin), SiteId>,
    pub static_functions: FxHashMap<FunctionId, SiteId>,
    /// What `args` may be besides the command line's words.
    pub underling_arguments: PlaceId,
    queue: VecDeque<ContextId>,
    nesting: u32,
}

/// A walk in progress. It holds the context's columns, so that solving a callee can borrow the solver.
pub(crate) struct Walk<'spine> {
    pub context: ContextId,
    pub body: Body<'spine>,
    pub scope: Scope<'spine>,
    pub values: Vec<Fact>,
    pub links: Vec<u32>,
    pub block: u32,
    gives_up: bool,
}

impl Walk<'_> {
    #[inline(always)]
    pub fn fact(&self, operand: Operand) -> Fact {
        self.scope.fact(&self.values, operand)
    }

    pub fn facts(&self, operands: &[Operand]) -> SmallVec<[Fact; 4]> {
        let mut facts = SmallVec::new();
        operands.iter().for_each(|&operand| facts.push(self.fact(operand)));
        facts
    }

    pub fn loop_depth(&self) -> u32 {
        self.body.code.blocks[self.block as usize].loop_depth.into()
    }
}

pub(crate) fn solve(
    spine: &Spine<'_>,
    constants: &Constants,
    options: Options,
    mended: &FxHashSet<Origin>,
) -> (PrimaryMap<ContextId, Context>, Heap, SiteId) {
    let mut heap = Heap::new(spine);
    let mut solver = Solver {
        spine,
        constants,
        mended,
        options,
        underling_arguments: heap.new_places(1),
        heap,
        contexts: PrimaryMap::with_capacity(2 * spine.functions().len()),
        clones: vec![SmallVec::new(); spine.functions().len()],
        inlined: FxHashMap::default(),
        inline_allowance: GROWTH_LIMIT * spine.operation_count(),
        literal_sites: FxHashMap::default(),
        intrinsic_sites: FxHashMap::default(),
        static_functions: FxHashMap::default(),
        queue: VecDeque::new(),
        nesting: 0,
    };
    let root = solver.static_function(spine.top(spine.root()));
    solver.heap.mark(solver.heap.object(root), Mark::Escapes);
    loop {
        while let Some(function) = solver.heap.spread_marks() {
            solver.call_from_anywhere(function);
        }
        solver.collect_woken();
        let Some(context) = solver.queue.pop_front() else { break };
        solver.refresh(context);
    }
    (solver.contexts, solver.heap, root)
}

impl Solver<'_> {
    pub fn invalidate(&mut self, context: ContextId) {
        if !std::mem::replace(&mut self.contexts[context].is_stale, true) {
            self.queue.push_back(context);
        }
    }

    fn collect_woken(&mut self) {
        while let Some(context) = self.heap.woken.pop() {
            self.invalidate(context);
        }
    }

    /// Solves a stale context now if it can. Otherwise the context stays queued.
    pub fn refresh(&mut self, id: ContextId) {
        // One that its own stores wake goes round again at once, before its caller takes a result that will not last.
        for _ in 0..REPEAT_LIMIT {
            self.collect_woken();
            let context = &self.contexts[id];
            if !context.is_stale || context.is_running || self.nesting == NESTING_LIMIT {
                return;
            }
            self.solve_once(id);
        }
    }

    fn solve_once(&mut self, id: ContextId) {
        let context = &mut self.contexts[id];
        (context.is_stale, context.is_running) = (false, true);
        let body = self.spine.body(context.function);
        let (mut values, mut links) = (std::mem::take(&mut context.values), std::mem::take(&mut context.links));
        values.resize(body.code.ops.len(), Fact::NONE);
        links.resize(body.code.ops.len(), NO_LINK);
        context.walks += 1;
        let gives_up = context.walks > WALK_LIMIT && values.len() > LARGE_CONTEXT;
        let mut walk =
            Walk { context: id, body, scope: Scope::new(body, self.constants), values, links, block: 0, gives_up };

        let caller = std::mem::replace(&mut self.heap.reader, id);
        self.nesting += 1;
        let result = self.walk(&mut walk);
        self.nesting -= 1;
        self.heap.reader = caller;

        let context = &mut self.contexts[id];
        (context.values, context.links, context.is_running) = (walk.values, walk.links, false);
        let (place, role) = (context.result, context.role);
        if role == Role::Entry && self.heap.sites[context.closure].escapes {
            self.heap.mark(result, Mark::Escapes);
        }
        match role {
            Role::Entry | Role::Clone => _ = self.heap.write(place, result, Some(Steps::Medium)),
            // Its one caller does not subscribe, since it is usually the one waiting for this result.
            Role::Inlined(parent) | Role::Guarded(parent) => {
                if self.heap.write(place, result, None) && self.nesting == 0 {
                    self.invalidate(parent);
                }
            }
        }
    }

    /// Interprets the blocks in order, going round each loop until its phis settle. Gives the context's result.
    fn walk(&mut self, walk: &mut Walk<'_>) -> Fact {
        let code = walk.body.code;
        let mut is_reached = SmallVec::<[bool; 32]>::from_elem(false, code.blocks.len());
        let mut rounds = SmallVec::<[u32; 32]>::from_elem(0, code.blocks.len());
        let mut result = Fact::NONE;
        is_reached[0] = true;
        let mut next = 0;
        'blocks: while let Some(block) = code.blocks.get(next as usize) {
            walk.block = next;
            next += 1;
            if !is_reached[walk.block as usize] || !walk.scope.enter(&walk.values, walk.block) {
                continue;
            }
            let pcs = code.pcs(walk.block);
            let terminator = pcs.end - 1;
            for pc in pcs.start..terminator {
                self.heap.reasons.blame = Point { context: walk.context, pc };
                walk.values[pc as usize] = self.transfer(walk, pc);
                if walk.gives_up {
                    self.give_up(walk, pc);
                }
                if !self.mended.is_empty() && self.mended.contains(&Origin { function: walk.body.id, pc }) {
                    self.mend(walk, pc);
                }
                if walk.values[pc as usize].is_none() {
                    continue 'blocks;
                }
                walk.scope.survive(&walk.values, pc);
            }
            walk.scope.leave(walk.block);
            self.heap.reasons.blame = Point { context: walk.context, pc: terminator };
            let operands = code.operands(terminator);
            match code.ops[terminator as usize].opcode() {
                Opcode::Jump => {
                    let target = block.successors[0];
                    is_reached[target as usize] = true;
                    let gives_up = rounds[target as usize] > ROUND_LIMIT;
                    if self.jump(walk, target, operands, gives_up) && target <= walk.block {
                        rounds[target as usize] += 1;
                        next = target;
                    }
                }
                Opcode::Branch => {
                    let condition = walk.fact(operands[0]);
                    is_reached[block.successors[0] as usize] |= !condition.truthy().is_none();
                    is_reached[block.successors[1] as usize] |= !condition.falsy().is_none();
                }
                Opcode::Return => result = self.heap.join(result, walk.fact(operands[0])),
                Opcode::TailCall => {
                    let returned = self.call(walk, terminator);
                    result = self.heap.join(result, returned);
                }
                _ => {}
            }
        }
        result
    }

    /// Takes what an operation reads from elsewhere to be anything.
    fn give_up(&mut self, walk: &mut Walk<'_>, pc: u32) {
        let op = walk.body.code.ops[pc as usize];
        match op.opcode() {
            Opcode::GetVariable => _ = self.heap.read_variable(walk.body.variable(op.immediate), Kinds::ANY),
            Opcode::Get | Opcode::GetCell | Opcode::Call => {}
            _ => return,
        }
        walk.values[pc as usize] = self.anything(walk.values[pc as usize]);
    }

    /// Takes a read of a member to find anything but null, and a method to do anything with its receiver.
    #[cold]
    fn mend(&mut self, walk: &mut Walk<'_>, pc: u32) {
        if walk.body.code.ops[pc as usize].opcode() == Opcode::Method {
            self.heap.mark(walk.fact(walk.body.code.operands(pc)[0]), Mark::Escapes);
        }
        walk.values[pc as usize] = self.anything(walk.values[pc as usize]).without(Kinds::NULL);
    }

    /// Stops keeping track of a value.
    fn anything(&mut self, fact: Fact) -> Fact {
        self.heap.mark(fact, Mark::Escapes);
        self.heap.join(fact.without(TRACKED), Fact::ANY)
    }

    /// Adds the operands to the target's phis. Gives whether any grew.
    fn jump(&mut self, walk: &mut Walk<'_>, target: u32, operands: &[Operand], gives_up: bool) -> bool {
        let is_loop = walk.body.code.blocks[target as usize].flags & Block::LOOP_HEADER != 0;
        let mut grew = false;
        for (pc, incoming) in walk.body.code.pcs(target).zip(walk.facts(operands)) {
            let old = walk.values[pc as usize];
            let mut new = self.heap.join(old, incoming);
            if gives_up {
                new = self.anything(new);
            }
            if new != old {
                walk.values[pc as usize] = if is_loop { numbers::widen(old, new, Steps::Coarse) } else { new };
                grew = true;
            }
        }
        grew
    }
}

//! The order in which contexts are solved, and the walk over one context's blocks.

use pit_abi::Kinds;
use pit_unit_format::{Block, Opcode, Operand};
use smallvec::SmallVec;

use super::guidance;
use super::heap::{Chore, Part};
use super::state::{Progress, Solver, Visit};
use crate::context::{Context, Role};
use crate::fact::{Fact, NumberForm, TRACKED};
use crate::ids::{ContextId, Point};
use crate::numbers::{self, Steps};
use crate::site::Traits;
use crate::walk::Walk;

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

impl Solver<'_> {
    /// Goes on until no fact grows.
    pub fn run(&mut self) {
        loop {
            while let Some(function) = self.heap.spread_marks() {
                self.call_from_anywhere(function);
            }
            if !self.heap.newcomers.is_empty() {
                self.heap.admit_newcomers();
                continue;
            }
            self.collect_woken();
            if let Some(context) = self.queue.pop_front() {
                self.refresh(context);
                continue;
            }
            if self.heap.chores.is_empty() {
                break;
            }
            for chore in std::mem::take(&mut self.heap.chores) {
                match chore {
                    Chore::Store(pool, part) => self.heap.scatter(pool, part),
                    Chore::Call(pool) => self.dispatch(pool),
                }
            }
        }
    }

    fn collect_woken(&mut self) {
        while let Some(context) = self.heap.places.woken.pop() {
            self.invalidate(context);
        }
    }

    /// Solves a stale context now if it can. Otherwise the context stays queued.
    pub fn refresh(&mut self, id: ContextId) {
        // One that its own stores wake goes round again at once, before its caller takes a result that will not last.
        for _ in 0..REPEAT_LIMIT {
            self.collect_woken();
            let Progress { is_stale, is_running, .. } = self.progress[id];
            if !is_stale || is_running || self.nesting == NESTING_LIMIT {
                return;
            }
            self.solve_once(id);
        }
    }

    fn solve_once(&mut self, id: ContextId) {
        let (Context { function, role, rows, .. }, progress) = (self.contexts[id], &mut self.progress[id]);
        (progress.is_stale, progress.is_running, progress.walks) = (false, true, progress.walks + 1);
        let Progress { closure, result: place, walks, .. } = *progress;
        let body = self.bodies[function];
        let earlier = self.columns.facts(rows.operations(body));
        let walk = Walk::new(body, self.constants, earlier, self.scratches.pop().unwrap_or_default());
        let mut visit = Visit { context: id, body, rows, walk };

        let caller = std::mem::replace(&mut self.heap.places.reader, id);
        self.nesting += 1;
        let result = self.interpret(&mut visit, walks > WALK_LIMIT && body.code.ops.len() > LARGE_CONTEXT);
        self.nesting -= 1;
        self.heap.places.reader = caller;

        let scope = visit.walk.scope;
        for block in (0..body.code.blocks.len() as u32).filter(|&block| scope.is_reached(block)) {
            body.code.pcs(block).for_each(|pc| self.columns.set_fact(rows.operation(pc), scope.result(pc)));
        }
        self.scratches.push(scope.scratch);
        self.progress[id].is_running = false;
        match role {
            Role::Entry | Role::Clone => _ = self.heap.write(place, result, Some(Steps::Medium)),
            // Its one caller does not subscribe, since it is usually the one waiting for this result.
            Role::Inlined(parent) | Role::Guarded(parent) => {
                if self.heap.write(place, result, None) && self.nesting == 0 {
                    self.invalidate(parent);
                }
            }
        }
        if role == Role::Entry {
            self.heap.report(closure, Part::Result, self.heap.places.peek(place));
            if self.heap.has(closure, Traits::ESCAPES) {
                self.heap.mark(result, Traits::ESCAPES);
            }
        }
    }

    /// Interprets the blocks in order, going round each loop until its phis settle. Gives the context's result.
    fn interpret(&mut self, visit: &mut Visit<'_>, gives_up: bool) -> Fact {
        let code = visit.body.code;
        let mut rounds = SmallVec::<[u32; 32]>::new();
        let (mut result, hints) = (Fact::NONE, self.guide.hints(visit.body.id));
        'blocks: while let Some(block) = visit.walk.next_block() {
            let pcs = code.pcs(block);
            let terminator = pcs.end - 1;
            for pc in pcs.start..terminator {
                self.begin(visit, pc);
                let mut fact = self.transfer(visit, pc);
                if let Some(hints) = hints {
                    fact = guidance::in_observed_form(hints, visit, pc, fact);
                }
                if gives_up {
                    fact = self.give_up(visit, pc, fact);
                }
                if !self.mended.is_empty() && self.mended.contains(&visit.origin(pc)) {
                    fact = self.mend(visit, pc, fact);
                }
                visit.walk.scope.set_result(pc, fact);
                if !visit.walk.pass(pc) {
                    continue 'blocks;
                }
            }
            self.begin(visit, terminator);
            visit.walk.pass(terminator);
            let operands = code.operands(terminator);
            match code.ops[terminator as usize].opcode() {
                Opcode::Jump => {
                    let target = code.blocks[block as usize].successors[0];
                    let round = rounds.get(target as usize).copied().unwrap_or(0);
                    if self.jump(visit, target, operands, round) && target <= block {
                        rounds.resize(code.blocks.len(), 0);
                        rounds[target as usize] += 1;
                        visit.walk.repeat(target);
                    }
                }
                Opcode::Return => result = self.heap.join(result, visit.walk.operand(operands[0])),
                Opcode::TailCall => {
                    let returned = self.call(visit, terminator);
                    visit.walk.scope.set_result(terminator, returned);
                    result = self.heap.join(result, returned);
                }
                _ => {}
            }
        }
        result
    }

    /// A pool that the last operation made is ready for the next.
    #[inline]
    fn begin(&mut self, visit: &Visit<'_>, pc: u32) {
        if !self.heap.newcomers.is_empty() {
            self.heap.admit_newcomers();
        }
        self.heap.reasons.blame = Point { context: visit.context, pc };
    }

    /// Takes what an operation reads from elsewhere to be anything.
    #[cold]
    fn give_up(&mut self, visit: &Visit<'_>, pc: u32, fact: Fact) -> Fact {
        let op = visit.body.code.ops[pc as usize];
        match op.opcode() {
            Opcode::GetVariable => _ = self.heap.read_variable(visit.body.variable(op.immediate), Kinds::ANY),
            Opcode::Get | Opcode::GetCell | Opcode::Call => {}
            _ => return fact,
        }
        self.anything(fact)
    }

    /// Takes a read of a member to find anything but null, and a method to do anything with its receiver.
    #[cold]
    fn mend(&mut self, visit: &Visit<'_>, pc: u32, fact: Fact) -> Fact {
        if visit.body.code.ops[pc as usize].opcode() == Opcode::Method {
            self.heap.mark(visit.walk.operand(visit.body.code.operands(pc)[0]), Traits::ESCAPES);
        }
        self.anything(fact).without(Kinds::NULL)
    }

    /// Stops keeping track of a value.
    fn anything(&mut self, fact: Fact) -> Fact {
        self.heap.mark(fact, Traits::ESCAPES);
        self.heap.join(fact.without(TRACKED), Fact::ANY)
    }

    /// Adds the operands to the target's phis. Gives whether any grew.
    fn jump(&mut self, visit: &mut Visit<'_>, target: u32, operands: &[Operand], round: u32) -> bool {
        let is_loop = visit.body.code.blocks[target as usize].flags & Block::LOOP_HEADER != 0;
        let mut grew = false;
        for (pc, incoming) in visit.body.code.pcs(target).zip(visit.facts(operands)) {
            let old = visit.walk.result(pc);
            let mut new = self.heap.join(old, incoming);
            if round > ROUND_LIMIT {
                new = self.anything(new);
            }
            // All that can still grow is the form of the numbers, which is worth a few more rounds.
            if round > ROUND_LIMIT + REPEAT_LIMIT {
                new.form = NumberForm::Mixed;
            }
            if new != old {
                visit.walk.scope.set_result(pc, if is_loop { numbers::widen(old, new, Steps::Coarse) } else { new });
                grew = true;
            }
        }
        grew
    }
}

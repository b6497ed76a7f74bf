//! Whether instructions may swap, merge or move. Every pass asks here, and the answers come from the table of behaviors.

use pit_abi::Kinds;
use pit_facts::Fact;

use super::behavior::{Behavior, Condition, Gives, May, Needs};
use super::{Block, Family, Function, Inst, IntOp, Miss, Op, Regions, Type, Value, Values, Words};

/// How many instructions back the search for a null goes before it assumes one.
const NULL_SEARCH_DEPTH: u32 = 6;

/// What makes two instructions give the same result, if nothing has written what they read in between.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    op: Op,
    ty: Type,
    args: Values,
    pub reads: Regions,
}

impl Function {
    /// Whether an instruction may run before the tests that precede it, once it has been through [`Self::speculate`].
    /// Its result is meaningless where they fail, but it does no harm, and a reference that it gives is real.
    pub(crate) fn may_speculate(&self, inst: &Inst) -> bool {
        let behavior = inst.behavior();
        !behavior.is_required()
            && match behavior.needs {
                Needs::Nothing => true,
                Needs::ItsPlace => false,
                Needs::ProofOr(condition) => self.claims_show(condition, inst),
            }
    }

    /// Whether a value's claims show it to be of these kinds, and of the family that an instruction is right for.
    pub(crate) fn is_subject(&self, inst: &Inst, value: Value, kinds: Kinds) -> bool {
        let object = &self.insts[value];
        object.kinds.within(kinds) && inst.subject != Family::UNCLAIMED && object.family == inst.subject
    }

    fn claims_show(&self, condition: Condition, inst: &Inst) -> bool {
        let args = &inst.args;
        let is = |value: Value, kinds: Kinds| self.insts[value].kinds.within(kinds);
        let is_subject = |value: Value, kinds: Kinds| self.is_subject(inst, value, kinds);
        match condition {
            Condition::Unclaimable => false,
            Condition::PositiveDivisor => {
                let divisor = &self.insts[args[1]];
                let least = if divisor.op == Op::Int(IntOp::Max) { divisor.args[1] } else { args[1] };
                self.bits(least).is_some_and(|least| least as i64 > 0)
            }
            Condition::FirstIs(kinds) => is(args[0], kinds),
            Condition::FirstIsSubject(kinds) => is_subject(args[0], kinds),
            Condition::ViewsSubject => is_subject(self.insts[args[0]].args[0], Kinds::ARRAY | Kinds::NULL),
            Condition::RealFrom(first) => args[first..].iter().all(|&arg| self.insts[arg].is_real()),
            Condition::NumbersFrom(first) => args[first..].iter().all(|&arg| is(arg, Kinds::NUMBER)),
        }
    }

    /// Whether an instruction may run once, before a loop that writes these regions, given that its operands are there.
    pub(crate) fn may_hoist(&self, inst: &Inst, writes: Regions) -> bool {
        self.may_speculate(inst) && !inst.behavior().reads.meets(writes)
    }

    /// Whether an instruction may be copied, with a parameter in its place where the copies meet. A fork is a name, not a
    /// value: what leaves a loop's copy must name the very fork.
    pub(crate) fn may_copy(inst: &Inst) -> bool {
        !matches!(inst.op, Op::Fork | Op::Resumed(_))
    }

    /// Whether `later` may run before `earlier`, given that it does not use its result. If `earlier` may stop, `later`
    /// must go through [`Self::speculate`].
    pub(crate) fn may_swap(&self, earlier: &Inst, later: &Inst) -> bool {
        let (first, second) = (earlier.behavior(), later.behavior());
        // Leaving sooner only gives the original loop more to do again.
        if second.may == May::LEAVE {
            return true;
        }
        let shows =
            |this: Behavior, that: Behavior| this.writes.meets(that.reads) || this.is_required() && that.is_required();
        if shows(first, second) || shows(second, first) {
            return false;
        }
        !first.may(May::STOP)
            || self.may_speculate(later)
            || earlier.op.float_check().is_some() && self.is_in_range_despite_nulls(later)
    }

    /// All that a check of floats can teach is that something is not null. An unchecked read does not rest on that if a
    /// test of its own index proves it, or if no null could have gone into the index.
    fn is_in_range_despite_nulls(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Element(_, Miss::Never))
            && (inst.proof.expand().is_some_and(|proof| self.insts[proof].op == Op::Assume)
                || !self.may_come_from_null(inst.args[1]))
    }

    /// Whether a word or a flag may be null, or be computed from one that has been taken for a number.
    fn may_come_from_null(&self, value: Value) -> bool {
        self.search_for_null(value, NULL_SEARCH_DEPTH)
    }

    fn search_for_null(&self, value: Value, depth: u32) -> bool {
        let inst = &self.insts[value];
        match inst.op {
            Op::Length => false,
            Op::Parameter | Op::Resumed(_) | Op::Constant(_) => inst.possible_words().kinds().meets(Kinds::NULL),
            _ if matches!(inst.behavior().gives, Gives::Bits | Gives::Choice) => {
                // A division by zero, for one, makes null of numbers.
                let can_make_null = inst.ty == Type::Float || matches!(inst.op, Op::NumericFallback(_));
                let is_doubtful = |&arg: &Value| depth == 0 || self.search_for_null(arg, depth - 1);
                can_make_null && inst.kinds.meets(Kinds::NULL) || inst.args.iter().any(is_doubtful)
            }
            _ => inst.kinds.meets(Kinds::NULL),
        }
    }

    /// Puts an instruction at the end of a list, in a place that the tests before it do not guard. It loses the claims
    /// that only its place made true, and gets a proof of the new place if it needs one.
    pub(crate) fn speculate(&mut self, insts: &mut Vec<Value>, value: Value) {
        self.forget_place(value);
        self.place_with_proof(insts, value);
    }

    /// The instructions that [`Self::speculate_arm`] moves. The arm's proofs stay behind.
    pub(crate) fn speculated(&self, arm: Block) -> impl Iterator<Item = Value> + Clone {
        self.blocks[arm].insts.iter().copied().filter(|&value| self.insts[value].op != Op::Reached)
    }

    /// Whether [`Self::speculate_arm`] may. Each instruction is judged by the claims that those before it would keep.
    pub(crate) fn may_speculate_arm(&mut self, arm: Block) -> bool {
        let saved: Vec<_> = self.speculated(arm).map(|value| (value, self.insts[value].clone())).collect();
        let may = saved.iter().all(|&(value, _)| {
            let may = self.may_speculate(&self.insts[value]);
            self.forget_place(value);
            may
        });
        saved.into_iter().for_each(|(value, inst)| self.insts[value] = inst);
        may
    }

    /// Runs an arm's instructions before the branch that ends a block, whichever way it would go.
    pub(crate) fn speculate_arm(&mut self, arm: Block, block: Block) {
        self.move_expectations(arm, block);
        let values: Vec<Value> = self.speculated(arm).collect();
        self.blocks[arm].insts.clear();
        self.fill(block, |this, insts| values.into_iter().for_each(|value| this.speculate(insts, value)));
    }

    pub(crate) fn forget_place(&mut self, value: Value) {
        let inst = &self.insts[value];
        let nothing = (Inst::UNKNOWN_KINDS, Words::ALL, Family::UNCLAIMED);
        let claims = match inst.behavior().gives {
            Gives::Contents { may_miss: false } => return,
            Gives::Contents { may_miss: true } => {
                (inst.kinds | Kinds::NULL, inst.words.or(Words::of(Fact::NULL)), inst.family)
            }
            Gives::Length if inst.op == Op::Length || !self.insts[inst.args[0]].kinds.meets(Kinds::NULL) => {
                (Kinds::NUMBER, Words::LENGTHS, Family::UNCLAIMED)
            }
            Gives::Choice if inst.ty == Type::Reference => {
                let mut either = self.insts[inst.args[1]].as_parameter();
                either.admit(&self.insts[inst.args[2]]);
                (either.kinds, Words::ALL, either.family)
            }
            Gives::Nothing | Gives::Bits | Gives::Length | Gives::Choice | Gives::Value => nothing,
        };
        let inst = &mut self.insts[value];
        (inst.kinds, inst.words, inst.family) = claims;
    }

    /// An instruction can stand for a later one with the same identity. One that may panic can too, since it did not.
    pub(crate) fn identity(&self, inst: &Inst) -> Option<Identity> {
        let behavior = inst.behavior();
        let is_unique = behavior.is_irrevocable() || behavior.may(May::CREATE | May::CALL);
        // Each of these belongs to its own place.
        if is_unique || behavior.gives == Gives::Nothing || matches!(inst.op, Op::Narrow | Op::Resumed(_)) {
            return None;
        }
        let mut args = Values::from_slice(&inst.args);
        let op = match inst.op {
            // Where both forms may run, they give the same.
            Op::Load { index, .. } => Op::Load { index, guarded: true },
            Op::View { .. } => Op::View { guarded: true },
            // Whatever changes a length changes the elements too, so any view of the array will do.
            Op::Element(..) => {
                args[0] = self.insts[args[0]].args[0];
                inst.op
            }
            op => op,
        };
        Some(self.identify(op, inst.ty, args, behavior))
    }

    /// For a store, the identity of the read that would give its value back, and that value.
    pub(crate) fn identity_of_stored(&self, inst: &Inst) -> Option<(Identity, Value)> {
        let op = match inst.op {
            Op::Store { index } => Op::Load { index, guarded: true },
            Op::SetVariable(index) => Op::GetVariable(index),
            _ => return None,
        };
        let (&stored, place) = inst.args.split_last()?;
        let read = Inst { regions: inst.regions, ..Inst::new(op, self.insts[stored].ty, place) };
        Some((self.identity(&read)?, stored))
    }

    fn identify(&self, op: Op, ty: Type, mut args: Values, behavior: Behavior) -> Identity {
        let is_read = matches!(behavior.gives, Gives::Contents { .. });
        if is_read && let Some(object) = args.first_mut() {
            *object = self.unnarrowed(*object);
        }
        // A read is a word only if its memory never holds a reference. Other words may be stale copies of one.
        let ty = if is_read && ty.is_word() { Type::Reference } else { ty };
        Identity { op, ty, args, reads: behavior.reads }
    }
}

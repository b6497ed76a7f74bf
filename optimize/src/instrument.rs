//! The last steps before code generation: dropping what only passes need and, for `--check-facts`, adding tests.
//!
//! The tests go in after every pass has run, so they look at the very code that would ship. They cover each value's claims,
//! what each unchecked access needs, and each [`Expectation`].

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use pit_abi::Kinds;
use pit_abi::helpers::{Helper, UNIQUE_FLAG, WHOLE_FLAG};
use pit_facts::{Fact, NumberForm};
use rustc_hash::FxHashMap;

use crate::cfg::{self, Cfg};
use crate::ir::behavior::May;
use crate::ir::{
    Block, BlockData, Comparison, Exit, Expectation, FrameId, Function, Inst, Miss, OBJECTS, Op, Routine, Term, Truth,
    Type, Value, Values,
};

pub(crate) fn erase_proofs(function: &mut Function) {
    for value in function.placed().collect::<Vec<_>>() {
        let inst = &mut function.insts[value];
        inst.proof = None.into();
        if !function.is_checked && !inst.behavior().may(May::PANIC) {
            inst.frame = None.into();
        }
        if inst.op.is_free() {
            let same = inst.args.first().copied().unwrap_or_else(|| function.flag(true));
            function.replace(value, same);
        }
    }
    function.resolve_all();
    if function.is_checked {
        drop_orphans(function);
    }
}

/// Drops the expectations about values that are no longer there, and renames those that have been replaced.
pub(crate) fn drop_orphans(function: &mut Function) {
    let (cfg, mut homes) = (Cfg::new(function), SecondaryMap::<Value, Option<Block>>::new());
    for block in function.order.clone() {
        let BlockData { params, insts, .. } = &function.blocks[block];
        params.iter().chain(insts).for_each(|&value| homes[value] = Some(block));
        function.map_expectations(block, |function, leaf| {
            let leaf = function.resolve(leaf);
            let is_there = homes[leaf].is_some_and(|home| cfg.dominates(home, block));
            (is_there || function.insts[leaf].is_constant()).then_some(leaf)
        });
    }
}

pub(crate) fn test_expectations(function: &mut Function) {
    // A caller may leave out an argument that is never read, and a statement's result means nothing.
    let mut is_used = SecondaryMap::<Value, bool>::new();
    function.order.iter().flat_map(|&block| function.uses(block)).for_each(|used| is_used[used] = true);
    for block in function.order.clone() {
        Tester { function, block, frame: None.into() }.block(&is_used);
    }
    cfg::reorder(function);
}

/// Rebuilds a block. Some tests branch, so it may end in another.
struct Tester<'pass> {
    function: &'pass mut Function,
    block: Block,
    /// Where a test that fails is said to be.
    frame: PackedOption<FrameId>,
}

impl Tester<'_> {
    fn block(&mut self, is_used: &SecondaryMap<Value, bool>) {
        let data = &mut self.function.blocks[self.block];
        let (insts, exit) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.exit));
        let (params, expectations) = (data.params.clone(), std::mem::take(&mut data.expectations));
        // A fact is tested as soon as its value is there, unless a pass has moved that or put another in its place.
        let mut own: FxHashMap<Value, Option<Truth>> = insts.iter().map(|&value| (value, None)).collect();
        let mut rest = Vec::new();
        for expectation in expectations {
            match expectation.subject {
                Term::Value(value) if own.get(&value) == Some(&None) && self.is_unmoved(value, &expectation) => {
                    own.insert(value, Some(expectation.truth));
                }
                _ => rest.push(expectation),
            }
        }
        params.into_iter().filter(|&param| is_used[param]).for_each(|param| self.test_claims(param));
        for value in insts {
            self.frame = self.function.insts[value].frame;
            self.test_needs(value);
            self.function.blocks[self.block].insts.push(value);
            match own.remove(&value).flatten() {
                Some(truth) => self.test_truth(value, &truth),
                None if is_used[value] => self.test_claims(value),
                None => {}
            }
        }
        if exit != Exit::Unreachable {
            rest.iter().for_each(|expectation| self.test_expectation(expectation, &expectation.conditions));
        }
        self.function.blocks[self.block].exit = exit;
    }

    fn is_unmoved(&self, value: Value, expectation: &Expectation) -> bool {
        let inst = &self.function.insts[value];
        expectation.conditions.is_empty()
            && expectation.source.is_some()
            && (inst.source, inst.kinds) == (expectation.source, expectation.truth.fact.kinds)
    }

    fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.add_inst(Inst::new(op, ty, args))
    }

    fn add_inst(&mut self, inst: Inst) -> Value {
        let value = self.function.insts.push(inst);
        self.function.blocks[self.block].insts.push(value);
        value
    }

    /// Makes the tests only if the flag has this outcome.
    fn when(&mut self, flag: Value, outcome: bool, tests: impl FnOnce(&mut Self)) {
        let is_cold = self.function.blocks[self.block].is_cold;
        let [tested, next] = [(); 2].map(|()| self.function.blocks.push(BlockData { is_cold, ..BlockData::default() }));
        let skipped = self.function.forward_to(next);
        self.function.blocks[self.block].exit =
            Exit::Branch(flag, if outcome { [tested, skipped] } else { [skipped, tested] });
        self.block = tested;
        tests(self);
        self.function.blocks[self.block].exit = Exit::Jump(next, Values::new());
        self.block = next;
    }

    fn evaluate(&mut self, term: &Term) -> Value {
        match term {
            &Term::Value(value) => value,
            Term::Apply(op, ty, parts) => {
                let args: Values = parts.iter().map(|part| self.evaluate(part)).collect();
                self.add(*op, *ty, &args)
            }
        }
    }

    fn test_expectation(&mut self, expectation: &Expectation, conditions: &[(Term, bool)]) {
        if let Some(((flag, outcome), inner)) = conditions.split_first() {
            let flag = self.evaluate(flag);
            return self.when(flag, *outcome, |this| this.test_expectation(expectation, inner));
        }
        self.frame = expectation.frame;
        let value = self.evaluate(&expectation.subject);
        self.test_truth(value, &expectation.truth);
    }

    fn test_claims(&mut self, value: Value) {
        let inst = &self.function.insts[value];
        let words = inst.possible_words();
        let kinds = if inst.kinds == Inst::UNKNOWN_KINDS && words.are_integers() { Kinds::NUMBER } else { inst.kinds };
        let numbers = words.only(Kinds::NUMBER);
        let fact = match numbers.hull() {
            (low, high) if inst.ty.is_word() && numbers.are_integers() && low <= high => {
                Fact::numbers(NumberForm::Whole, low as f64, high as f64).or_kinds(kinds - Kinds::NUMBER)
            }
            _ => Fact::of(kinds),
        };
        let says_nothing = if inst.ty == Type::Flag { Kinds::LOGICAL } else { Kinds::ANY };
        if !says_nothing.within(kinds) {
            self.test_fact(value, fact, None);
        }
    }

    /// Tests what an instruction takes on trust of its operands, where being wrong would corrupt memory.
    fn test_needs(&mut self, value: Value) {
        let Inst { op, args, .. } = self.function.insts[value].clone();
        let kinds = match op {
            Op::Load { guarded: false, .. } | Op::Store { .. } | Op::HasShape(_) | Op::IsStone => OBJECTS,
            Op::Probe | Op::ProbeTable | Op::Update | Op::Method(_) | Op::HasExpectedShape(_) => Kinds::RECORD,
            Op::Arity => Kinds::FUNCTION,
            Op::View { guarded: false } | Op::Pop(_) => Kinds::ARRAY,
            Op::Element(_, Miss::Never) | Op::SetElement(_) => {
                let array = self.function.insts[args[0]].args[0];
                self.test_fact(array, Fact::of(Kinds::ARRAY), None);
                let length = self.add_inst(Inst::length(Op::Size, array));
                let is_in_range = self.add(Op::Compare(Comparison::Below), Type::Flag, &[args[1], length]);
                return self.test_fact(is_in_range, Fact::logical(false, true), None);
            }
            _ => return,
        };
        self.test_fact(args[0], Fact::of(kinds), None);
    }

    fn test_truth(&mut self, value: Value, truth: &Truth) {
        self.test_fact(value, truth.fact, None);
        for (kind, shapes) in
            truth.shapes.iter().filter(|_| self.function.insts[value].ty.is_word()).collect::<Vec<_>>()
        {
            let is_kind = self.add(Op::Is(*kind, truth.fact.kinds | Kinds::NULL), Type::Flag, &[value]);
            self.when(is_kind, true, |this| {
                let (none, one) = (this.function.word(0), this.function.word(1));
                let has_known_site = shapes.iter().fold(none, |any, &shape| {
                    let has_shape = this.add(Op::HasShape(shape), Type::Flag, &[value]);
                    this.add(Op::Select, Type::Word, &[has_shape, one, any])
                });
                this.test_fact(value, truth.fact, Some(has_known_site));
            });
        }
    }

    fn test_fact(&mut self, value: Value, fact: Fact, has_known_site: Option<Value>) {
        let ty = self.function.insts[value].ty;
        let word = match ty {
            Type::Flag => self.add(Op::FromFlag, Type::Word, &[value]),
            Type::Float => self.add(Op::FromFloat { nullable: true }, Type::Word, &[value]),
            _ => value,
        };
        let whole = if fact.form == NumberForm::Whole && ty.is_word() { WHOLE_FLAG } else { 0 };
        let unique = if fact.texts_are_unique() { UNIQUE_FLAG } else { 0 };
        let [kinds, low, high, one] =
            [u64::from(fact.kinds.0) | whole | unique, fact.low.to_bits(), fact.high.to_bits(), 1]
                .map(|bits| self.function.word(bits));
        let (op, args) = (Op::Routine(Routine::Helper(Helper::CheckFact)), [word, kinds, low, high]);
        let args = [&args[..], &[has_known_site.unwrap_or(one)]].concat();
        self.add_inst(Inst { frame: self.frame, ..Inst::new(op, Type::Word, &args) });
    }
}

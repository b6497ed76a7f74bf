//! What the tests on the way to a block say of its words: their ranges, their kinds, and what they are below.

use cranelift_entity::SecondaryMap;
use pit_abi::Kinds;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::ir::{Block, Comparison, Function, Inst, IntOp, Miss, Op, Type, Value, Words};

/// How many instructions back a question is followed.
const DEPTH: u32 = 3;
/// The most ceilings that a value keeps.
const CEILING_LIMIT: usize = 4;
/// How many reads back a test for null teaches anything.
const READ_LIMIT: u32 = 32;

/// A word plus a small constant. In a ceiling, a view stands for a length that it has had.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sum {
    pub base: Value,
    pub offset: i64,
}

struct Narrowing {
    words: Words,
    block: Block,
    previous: Option<u32>,
}

/// It is asked and told about one block at a time, in the function's order.
pub(crate) struct Knowledge {
    pub cfg: Cfg,
    pub block: Block,
    log: Vec<Narrowing>,
    latest: SecondaryMap<Value, Option<u32>>,
    /// What each word is at most, and from which block on.
    ceilings: FxHashMap<Value, SmallVec<[(Sum, Block); CEILING_LIMIT]>>,
    outcomes: FxHashMap<Value, (bool, Block)>,
    /// How far back along a chain of reads `narrow` has recurred.
    reads_followed: u32,
}

/// The word and the interval that a comparison tests it for, if it has that form.
fn interval_test(function: &Function, inst: &Inst) -> Option<(Value, i64, i64)> {
    let count = function.bits(inst.args[1]).filter(|_| inst.op == Op::Compare(Comparison::Below))?;
    let tested = &function.insts[inst.args[0]];
    let (word, low) = match (tested.op, &tested.args[..]) {
        (Op::Int(IntOp::Subtract), &[word, low]) if let Some(low) = function.bits(low) => (word, low as i64),
        _ => (inst.args[0], 0),
    };
    Some((word, low, low.checked_add_unsigned(count.checked_sub(1)?)?))
}

impl Knowledge {
    pub fn new(function: &Function) -> Self {
        let (log, ceilings, outcomes) = Default::default();
        let latest = function.by_value();
        Self { cfg: Cfg::new(function), block: Function::ENTRY, log, latest, ceilings, outcomes, reads_followed: 0 }
    }

    fn holds_here(&self, since: Block) -> bool {
        self.cfg.dominates(since, self.block)
    }

    /// The order seldom comes back under a block that it has left, so what was learnt there can go.
    fn narrowing(&mut self, value: Value) -> Option<Words> {
        while let Some(narrowing) = self.latest[value].map(|index| &self.log[index as usize]) {
            if self.holds_here(narrowing.block) {
                return Some(narrowing.words);
            }
            self.latest[value] = narrowing.previous;
        }
        None
    }

    pub fn words(&mut self, function: &Function, value: Value) -> Words {
        self.words_to_depth(function, value, DEPTH)
    }

    fn words_to_depth(&mut self, function: &Function, value: Value, depth: u32) -> Words {
        let inst = &function.insts[value];
        let words = self.narrowing(value).unwrap_or_else(|| inst.possible_words());
        let mut operand = |index: usize| self.words_to_depth(function, inst.args[index], depth - 1);
        let bounds = match inst.op {
            _ if inst.is_present() => return words.except(pit_abi::Value::NULL.0 as i64),
            _ if depth == 0 => None,
            Op::Int(op) => Words::bounds_of(op, operand(0), operand(1)),
            Op::Select => Some(operand(1).or(operand(2)).hull()),
            _ => None,
        };
        match bounds {
            Some((low, high)) if words == Words::ALL => Words::between(low, high),
            Some((low, high)) => words.within(low, high),
            None => words,
        }
    }

    pub fn narrow(&mut self, function: &Function, value: Value, part: &dyn Fn(Words) -> Words) {
        let inst = &function.insts[value];
        if inst.is_constant() || !inst.ty.is_word() {
            return;
        }
        let old = self.words(function, value);
        let words = part(old);
        if words == old {
            return;
        }
        self.record(value, words);
        // Only a read that hits gives anything but null.
        let is_hit = old.kinds().meets(Kinds::NULL) && !words.kinds().meets(Kinds::NULL);
        if is_hit && inst.kinds != Inst::UNKNOWN_KINDS && self.reads_followed < READ_LIMIT {
            self.reads_followed += 1;
            match (inst.op, &inst.args[..]) {
                (Op::Load { guarded: true, .. } | Op::Lookup(_) | Op::ExpectedLookup { .. }, &[record, ..]) => {
                    self.narrow(function, record, &|words| words.only(Kinds::RECORD));
                }
                (Op::Element(_, Miss::GivesNull), &[view, index]) => self.assume_in_range(function, view, index),
                (Op::Select, &[flag, _, other]) if function.insts[other].kinds == Kinds::NULL => {
                    self.assume(function, flag, true);
                }
                _ => {}
            }
            self.reads_followed -= 1;
        }
    }

    pub fn assume(&mut self, function: &Function, flag: Value, outcome: bool) {
        self.outcomes.insert(flag, (outcome, self.block));
        let inst = &function.insts[flag];
        match (inst.op, &inst.args[..]) {
            (Op::Not, &[inner]) => self.assume(function, inner, !outcome),
            (Op::Both | Op::Together, parts) if outcome => {
                parts.iter().for_each(|&part| self.assume(function, part, true));
            }
            (Op::InRange, &[view, index]) if outcome => self.assume_in_range(function, view, index),
            // The test may have moved to where the word can be of kinds that it takes no account of.
            (Op::Is(wanted, known), &[word]) => {
                let excluded = if outcome { known - wanted } else { known & wanted };
                self.narrow(function, word, &|words| words.only(words.kinds() - excluded));
            }
            (Op::Truthy { kinds: known, .. }, &[word]) if outcome => {
                let excluded = known & (Kinds::NULL | Kinds::FALSE);
                self.narrow(function, word, &|words| words.only(words.kinds() - excluded));
            }
            (Op::Compare(comparison), &[left, right]) if function.insts[left].ty != Type::Float => {
                match (comparison, outcome, interval_test(function, inst)) {
                    (_, true, Some((word, low, high))) => self.narrow(function, word, &|words| words.within(low, high)),
                    (Comparison::Less, true, _) => self.assume_ordered(function, left, right, 1),
                    (Comparison::Less, false, _) => self.assume_ordered(function, right, left, 0),
                    (Comparison::LessEqual, true, _) => self.assume_ordered(function, left, right, 0),
                    (Comparison::LessEqual, false, _) => self.assume_ordered(function, right, left, 1),
                    (Comparison::Equal, ..) if let Some(word) = function.bits(right).map(|bits| bits as i64) => {
                        let part = |words: Words| if outcome { words.within(word, word) } else { words.except(word) };
                        self.narrow(function, left, &part);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// The lesser word is at least `gap` below the greater.
    fn assume_ordered(&mut self, function: &Function, lesser: Value, greater: Value, gap: i64) {
        let (least, most) = (self.words(function, lesser).hull().0, self.words(function, greater).hull().1);
        self.narrow(function, lesser, &|words| words.within(i64::MIN, most.saturating_sub(gap)));
        self.narrow(function, greater, &|words| words.within(least.saturating_add(gap), i64::MAX));
        let Sum { base, offset } = self.sum(function, greater);
        self.add_ceiling(function, lesser, Sum { base, offset: offset - gap });
    }

    pub fn assume_in_range(&mut self, function: &Function, view: Value, index: Value) {
        self.narrow(function, index, &|words| words.within(0, Words::LENGTHS.hull().1 - 1));
        self.narrow(function, function.insts[view].args[0], &|words| words.only(Kinds::ARRAY));
        self.add_ceiling(function, index, Sum { base: view, offset: -1 });
    }

    fn add_ceiling(&mut self, function: &Function, value: Value, ceiling: Sum) {
        let (Sum { base, offset }, block) = (self.sum(function, value), self.block);
        let ceilings = self.ceilings.entry(base).or_default();
        ceilings.retain(|&mut (_, since)| self.cfg.dominates(since, block));
        if ceilings.len() < CEILING_LIMIT {
            ceilings.push((Sum { offset: ceiling.offset - offset, ..ceiling }, block));
        }
    }

    /// The word as a sum that does not wrap.
    fn sum(&mut self, function: &Function, value: Value) -> Sum {
        let inst = &function.insts[value];
        if let (Op::Int(op @ (IntOp::Add | IntOp::Subtract)), &[base, addend]) = (inst.op, &inst.args[..])
            && let Some(addend) = function.bits(addend).and_then(|bits| i32::try_from(bits as i64).ok()).map(i64::from)
            && Words::bounds_of(op, self.words(function, base), Words::between(addend, addend)).is_some()
        {
            return Sum { base, offset: if op == IntOp::Add { addend } else { -addend } };
        }
        Sum { base: value, offset: 0 }
    }

    /// What the word is known to be at most.
    pub fn ceilings(&mut self, function: &Function, value: Value) -> SmallVec<[Sum; CEILING_LIMIT]> {
        let Sum { base, offset } = self.sum(function, value);
        let known = self.ceilings.get(&base).into_iter().flatten().filter(|&&(_, since)| self.holds_here(since));
        let itself = (function.insts[base].op == Op::Length).then_some(Sum { base, offset: 0 });
        known.map(|&(it, _)| it).chain(itself).map(|it| Sum { offset: it.offset + offset, ..it }).collect()
    }

    /// No array gets shorter between two uses of one view, so a length that it had will do.
    pub fn is_in_range(&mut self, function: &Function, view: Value, index: Value) -> bool {
        let is_below = |ceiling: Sum, offset: i64| {
            let Inst { op, ref args, .. } = function.insts[ceiling.base];
            (ceiling.base == view || op == Op::Length && args[0] == view) && ceiling.offset + offset < 0
        };
        self.words(function, index).hull().0 >= 0
            && self.ceilings(function, index).into_iter().any(|near| {
                is_below(near, 0)
                    || self.ceilings(function, near.base).into_iter().any(|far| is_below(far, near.offset))
            })
    }

    /// Whether the flag would be true if each of the values were among its words.
    pub fn would_hold(&mut self, function: &Function, flag: Value, suppositions: &[(Value, Words)]) -> bool {
        for &(value, words) in suppositions {
            self.record(value, words);
        }
        let outcome = self.outcome(function, flag);
        for &(value, _) in suppositions.iter().rev() {
            self.latest[value] = self.log.pop().expect("it was just recorded").previous;
        }
        outcome == Some(true)
    }

    fn record(&mut self, value: Value, words: Words) {
        self.log.push(Narrowing { words, block: self.block, previous: self.latest[value] });
        self.latest[value] = Some(self.log.len() as u32 - 1);
    }

    pub fn outcome(&mut self, function: &Function, flag: Value) -> Option<bool> {
        if let Some(&(outcome, _)) = self.outcomes.get(&flag).filter(|&&(_, since)| self.holds_here(since)) {
            return Some(outcome);
        }
        let inst = &function.insts[flag];
        let either = |is_true: bool, is_false: bool| (is_true != is_false).then_some(is_true);
        match (inst.op, &inst.args[..]) {
            (Op::Constant(bits), _) => Some(bits != 0),
            (Op::Not, &[inner]) => self.outcome(function, inner).map(|outcome| !outcome),
            (Op::InRange, &[view, index]) => self.is_in_range(function, view, index).then_some(true),
            // Of the kinds that it takes no account of, it may say anything.
            (Op::Is(wanted, known), &[word]) => {
                let kinds = self.words(function, word).kinds();
                either(kinds.within(wanted), !kinds.meets(wanted)).filter(|_| kinds.within(known))
            }
            (Op::Compare(comparison), &[left, right]) if function.insts[left].ty != Type::Float => {
                if let Some((word, low, high)) = interval_test(function, inst) {
                    let words = self.words(function, word);
                    return either(words.is_within(low, high), words.within(low, high).is_empty());
                }
                let (left, right) = (self.words(function, left), self.words(function, right));
                let ((a, b), (c, d)) = (left.hull(), right.hull());
                match comparison {
                    Comparison::Less => either(b < c, a >= d),
                    Comparison::LessEqual => either(b <= c, a > d),
                    Comparison::Equal => either(false, b < c || a > d),
                    Comparison::Below => either(a >= 0 && b < c, false),
                }
            }
            _ => None,
        }
    }
}

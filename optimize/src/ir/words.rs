//! Sets of machine words, in the shape that checks ask about: one interval, and whole kinds of value besides.

use pit_abi::value::{DOUBLE_BIAS, INTEGER_LIMIT};
use pit_abi::{Kinds, Value};
use pit_facts::{Fact, NumberForm};

use super::{Inst, IntOp};

const NULL: i64 = Value::NULL.0 as i64;
/// The kinds whose words lie together from null up.
const SINGLE: Kinds = Kinds::NULL.or(Kinds::LOGICAL).or(Kinds::DISRUPTED);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Words {
    /// The words between these, read as signed. With none, `low` is above `high`.
    low: i64,
    high: i64,
    /// And any value of these kinds, where a number stands for a double.
    others: Kinds,
}

impl Words {
    pub const ALL: Self = Self { low: i64::MIN, high: i64::MAX, others: Inst::UNKNOWN_KINDS };
    pub const NONE: Self = Self::between(i64::MAX, i64::MIN);
    pub const INTEGERS: Self = Self::between(-INTEGER_LIMIT, INTEGER_LIMIT - 1);
    pub const LENGTHS: Self = Self::between(0, pit_abi::natives::rows::LONGEST as i64);

    pub const fn between(low: i64, high: i64) -> Self {
        Self { low, high, others: Kinds::NONE }
    }

    pub fn of(fact: Fact) -> Self {
        let others = fact.kinds - Kinds::NUMBER;
        if !fact.may_be(Kinds::NUMBER) {
            return Self { others, ..Self::NONE };
        }
        // Whole numbers are in the order of their words, but for the negative doubles.
        if fact.form == NumberForm::Whole && fact.low >= -INTEGER_LIMIT as f64 {
            return Self { low: Value::number(fact.low).0 as i64, high: Value::number(fact.high).0 as i64, others };
        }
        Self { others: fact.kinds, ..Self::INTEGERS.within(fact.low as i64, fact.high as i64) }
    }

    /// The interval, and the other kinds.
    pub fn parts(self) -> (i64, i64, Kinds) {
        (self.low, self.high, self.others)
    }

    /// These words, and any value of these kinds.
    pub fn and_any(self, kinds: Kinds) -> Self {
        Self { others: self.others | kinds, ..self }
    }

    pub fn has(self, value: Value) -> bool {
        (self.low..=self.high).contains(&(value.0 as i64)) || !value.is_integer() && self.others.meets(value.kind())
    }

    /// The least and the greatest word.
    pub fn hull(self) -> (i64, i64) {
        match self.others {
            Kinds::NONE => (self.low, self.high),
            others if others.within(SINGLE) => (self.low.min(NULL), self.high.max(Value::DISRUPTED.0 as i64)),
            _ => (i64::MIN, i64::MAX),
        }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high && self.others.is_empty()
    }

    pub fn is_within(self, low: i64, high: i64) -> bool {
        low <= self.hull().0 && self.hull().1 <= high
    }

    pub fn are_integers(self) -> bool {
        self.is_within(Self::INTEGERS.low, Self::INTEGERS.high)
    }

    pub fn kinds(self) -> Kinds {
        match self.has_only_numbers_between() {
            _ if self.low > self.high => self.others,
            true => self.others | Kinds::NUMBER,
            false => Inst::UNKNOWN_KINDS,
        }
    }

    fn has_only_numbers_between(self) -> bool {
        self.low >= -INTEGER_LIMIT && self.high < NULL
    }

    /// At least those of the words that lie between these.
    pub fn within(self, low: i64, high: i64) -> Self {
        let gap = DOUBLE_BIAS as i64;
        let others = match high {
            _ if low >= -gap && high < gap => Kinds::NONE,
            ..NULL => self.others - SINGLE,
            _ => self.others,
        };
        Self { low: self.low.max(low), high: self.high.min(high), others }
    }

    /// At least those of the words that are values of these kinds.
    pub fn only(self, kinds: Kinds) -> Self {
        let others = self.others & kinds;
        match self {
            _ if kinds == Inst::UNKNOWN_KINDS => self,
            _ if self.low > self.high || self.has_only_numbers_between() && !kinds.meets(Kinds::NUMBER) => {
                Self { others, ..Self::NONE }
            }
            _ if self.has_only_numbers_between() => Self { others, ..self },
            _ if kinds.meets(Kinds::NUMBER) => Self { others: kinds, ..Self::INTEGERS.within(self.low, self.high) },
            _ => Self { others: kinds, ..Self::NONE },
        }
    }

    /// At least those of the words that are not this one.
    pub fn except(self, word: i64) -> Self {
        match word {
            NULL => Self { others: self.others - Kinds::NULL, ..self },
            _ if word == self.low && word < i64::MAX => Self { low: word + 1, ..self },
            _ if word == self.high && word > i64::MIN => Self { high: word - 1, ..self },
            _ => self,
        }
    }

    pub fn or(self, other: Self) -> Self {
        let [left, right] = [self, other].map(|words| if words.low > words.high { Self::NONE } else { words });
        Self { low: left.low.min(right.low), high: left.high.max(right.high), others: self.others | other.others }
    }

    /// The least and the greatest result of an operation, if none wraps.
    pub fn bounds_of(op: IntOp, left: Self, right: Self) -> Option<(i64, i64)> {
        let ((a, b), (c, d)) = (left.hull(), right.hull());
        let over_corners = |operation: fn(i64, i64) -> Option<i64>| {
            let corners = [operation(a, c)?, operation(a, d)?, operation(b, c)?, operation(b, d)?];
            Some((corners.into_iter().min()?, corners.into_iter().max()?))
        };
        let is_shift = c >= 0 && d < i64::from(i64::BITS - 1);
        match op {
            _ if a > b || c > d => None,
            IntOp::Add => over_corners(i64::checked_add),
            IntOp::Subtract => over_corners(i64::checked_sub),
            IntOp::Multiply => over_corners(i64::checked_mul),
            IntOp::ShiftLeft if is_shift => over_corners(|word, count| word.checked_mul(1 << count)),
            IntOp::ShiftRightSigned if is_shift => over_corners(|word, count| Some(word >> count)),
            IntOp::ShiftRight if is_shift && a >= 0 => Some((a >> d, b >> c)),
            IntOp::Divide if left.is_within(0, INTEGER_LIMIT) && c > 0 => Some((a / d, b / c)),
            IntOp::Remainder if left.is_within(0, INTEGER_LIMIT) && c > 0 => Some((0, b.min(d - 1))),
            IntOp::And => [(a, b), (c, d)].into_iter().filter(|&(low, _)| low >= 0).map(|(_, high)| (0, high)).min(),
            IntOp::Or | IntOp::Xor => {
                let mask = (u64::MAX >> 1).checked_shr(b.max(d).max(!a.min(c)).leading_zeros() - 1)? as i64;
                Some((if a.min(c) >= 0 { 0 } else { !mask }, mask))
            }
            IntOp::RotateHalf => Some((0, u32::MAX.into())),
            IntOp::Min => Some((a.min(c), b.min(d))),
            IntOp::Max => Some((a.max(c), b.max(d))),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests;

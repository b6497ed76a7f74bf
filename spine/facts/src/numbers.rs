//! What arithmetic and comparison do to facts.
//!
//! Bounds are computed in the program's own arithmetic. Rounding to nearest never reverses an order, so an operation
//! on the bounds encloses the same operation on anything between them.

use pit_abi::natives::rows::FIT as FIT_LIMIT;
use pit_abi::number::{EXACT_LIMIT, FIT_BITS};
use pit_abi::value::INTEGER_LIMIT;
use pit_abi::{Kinds, Native};
use pit_unit_format::{Evaluator, Opcode, Operator};

use crate::fact::{Fact, NumberForm};

/// The result of a binary operator on the numbers of its operands.
pub(crate) fn binary(opcode: Opcode, left: Fact, right: Fact) -> Fact {
    if !left.may_be(Kinds::NUMBER) || !right.may_be(Kinds::NUMBER) {
        return Fact::NONE;
    }
    let Some(&Operator { evaluator: Evaluator::Binary(operation), .. }) = opcode.operator() else {
        unreachable!("{opcode:?} is not binary arithmetic")
    };
    // These two give one of their operands as it is held, which may be as a double.
    let is_choice = matches!(opcode, Opcode::Min | Opcode::Max);
    if left.low == left.high && right.low == right.high && !is_choice {
        return Fact::number(operation(left.low, right.low));
    }
    // Doubles are never very slow, but a wrong guess about integers is. A whole constant suggests a count.
    let is_doubtful = |operand: Fact, other: Fact| operand.form == NumberForm::Mixed && other.low < other.high;
    let is_float = matches!(opcode, Opcode::Add | Opcode::Subtract | Opcode::Multiply)
        && (is_doubtful(left, right) || is_doubtful(right, left));
    let form = if is_float { NumberForm::Fraction } else { left.form.combined(right.form) };
    let over_corners = |form, right: Fact| {
        let corners = [(left.low, right.low), (left.low, right.high), (left.high, right.low), (left.high, right.high)];
        let [a, b, c, d] = corners.map(|(left, right)| operation(left, right));
        Fact::numbers(form, a.min(b).min(c.min(d)), a.max(b).max(c.max(d)))
    };
    let by_zero = if right.includes(0.0) { Kinds::NULL } else { Kinds::NONE };
    match opcode {
        Opcode::Divide | Opcode::FloorDivide => {
            let form = if opcode == Opcode::Divide { NumberForm::Fraction } else { NumberForm::Whole };
            let sides = [right.bounded(f64::MIN, 0f64.next_down()), right.bounded(0f64.next_up(), f64::MAX)];
            let quotients = sides.into_iter().filter(|side| side.may_be(Kinds::NUMBER));
            quotients.fold(Fact::of(by_zero), |all, side| all.or(over_corners(form, side)))
        }
        Opcode::Modulo => modulo(form, left, right).or_kinds(by_zero),
        Opcode::Power if right.low == 2.0 && right.high == 2.0 => square(left),
        Opcode::Power => Fact::numbers(form.max(NumberForm::Loose), f64::NEG_INFINITY, f64::INFINITY),
        Opcode::Add => Fact::numbers(form, left.low + right.low, left.high + right.high),
        Opcode::Subtract => Fact::numbers(form, left.low - right.high, left.high - right.low),
        _ => over_corners(form, right),
    }
}

/// The product of a number with itself.
pub(crate) fn square(operand: Fact) -> Fact {
    let magnitude = unary(Opcode::Abs, operand);
    binary(Opcode::Multiply, magnitude, magnitude)
}

fn modulo(form: NumberForm, left: Fact, right: Fact) -> Fact {
    // Adding the divisor to a tiny remainder can round to the divisor itself, unless all is exact.
    let is_exact = form == NumberForm::Whole && right.numbers_are_integers();
    let margin = if is_exact { 1.0 } else { 0.0 };
    let result = Fact::numbers(form, (right.low + margin).min(0.0), (right.high - margin).max(0.0));
    if left.low >= 0.0 && right.low >= 0.0 { result.bounded(0.0, left.high) } else { result }
}

/// The result of a unary operator on the numbers of its operand.
pub(crate) fn unary(opcode: Opcode, operand: Fact) -> Fact {
    if !operand.may_be(Kinds::NUMBER) {
        return Fact::NONE;
    }
    let Fact { form, low, high, .. } = operand;
    match opcode {
        Opcode::Plus => operand.only(Kinds::NUMBER),
        Opcode::Negate => Fact::numbers(form, -high, -low),
        Opcode::Abs => Fact::numbers(form, low.max(-high).max(0.0), high.max(-low)),
        Opcode::Floor => Fact::numbers(NumberForm::Whole, low.floor(), high.floor()),
        _ => unreachable!("{opcode:?} is not unary arithmetic"),
    }
}

/// A sharper result than the native's row gives, for those that generated code computes in line.
pub(crate) fn native(native: Native, arguments: &[Fact]) -> Option<Fact> {
    let (&first, second) = (arguments.first()?, arguments.get(1).copied().unwrap_or(Fact::NONE));
    let unsuitable = |suitable: bool| if suitable { Kinds::NONE } else { Kinds::NULL };
    let all_numbers = unsuitable(arguments.iter().all(|argument| argument.is(Kinds::NUMBER)));
    let has_numbers = arguments.iter().all(|argument| argument.may_be(Kinds::NUMBER));
    let whole = |low: f64, high: f64| Fact::numbers(NumberForm::Whole, low, high);
    // The least power of two above every magnitude.
    let span = |fact: Fact| ((fact.high + 1.0).max(-fact.low) as u64).next_power_of_two() as f64;
    let is_natural = |fact: Fact| fact.numbers_are_integers() && fact.low >= 0.0;
    let all_integers = arguments.iter().all(|argument| argument.numbers_are_integers());
    let all_within = |limit: f64| {
        arguments
            .iter()
            .all(|argument| argument.form == NumberForm::Whole && argument.low >= -limit && argument.high < limit)
    };
    let result = match native {
        _ if !has_numbers => return None,
        Native::IsInteger if first.form == NumberForm::Whole => {
            return Some(Fact::logical(!first.is(Kinds::NUMBER), true));
        }
        Native::Sqrt if first.high < 0.0 => Fact::NULL,
        Native::Sqrt => Fact::numbers(NumberForm::Fraction, first.low.max(0.0).sqrt(), first.high.sqrt())
            .or_kinds(unsuitable(first.low >= 0.0)),
        Native::Ceiling | Native::Trunc | Native::Round => whole(first.low.floor(), first.high.ceil()),
        Native::Remainder => {
            let most = second.high.max(-second.low);
            Fact::numbers(first.form.combined(second.form), first.low.clamp(-most, 0.0), first.high.clamp(0.0, most))
                .or_kinds(unsuitable(!second.includes(0.0)))
        }
        Native::FitAnd if is_natural(first) || is_natural(second) => {
            let most = |fact| if is_natural(fact) { fact.high } else { f64::MAX };
            whole(0.0, most(first).min(most(second))).or_kinds(unsuitable(all_within(FIT_LIMIT)))
        }
        Native::FitAnd | Native::FitOr | Native::FitXor if all_within(EXACT_LIMIT) => {
            let span = span(first).max(span(second));
            whole(if first.low >= 0.0 && second.low >= 0.0 { 0.0 } else { -span }, span - 1.0)
        }
        Native::FitMask if is_natural(first) && first.high <= f64::MANTISSA_DIGITS.into() => {
            whole(first.low.exp2() - 1.0, first.high.exp2() - 1.0)
        }
        Native::FitNot if all_integers => whole(-first.high - 1.0, -first.low - 1.0),
        Native::FitLeft | Native::FitRight | Native::FitRightSigned if all_integers && is_natural(second) => {
            let scale = second.high.exp2();
            match native {
                _ if second.high > FIT_BITS.into() => return None,
                Native::FitLeft if span(first) * scale <= FIT_LIMIT => {
                    whole(first.low.min(0.0) * scale, first.high.max(0.0) * scale)
                }
                // It wraps, but has no more digits than its operand.
                Native::FitLeft => whole(-FIT_LIMIT, FIT_LIMIT.next_down()),
                Native::FitRight if is_natural(first) => whole(0.0, first.high / second.low.exp2()),
                Native::FitRightSigned => whole(first.low.min(0.0), first.high.max(0.0)),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(result.or_kinds(all_numbers))
}

/// What two operands can be if `left < right` (or, unless `strict`, `left <= right`).
pub(crate) fn ordered(left: Fact, right: Fact, strict: bool) -> (Fact, Fact) {
    let comparable = left.kinds & right.kinds & (Kinds::NUMBER | Kinds::TEXT);
    let (most, least) = if strict { (right.high.next_down(), left.low.next_up()) } else { (right.high, left.low) };
    (left.only(comparable).bounded(f64::MIN, most), right.only(comparable).bounded(least, f64::MAX))
}

/// A comparison as `ordered` takes it: whether the operands swap, and whether it is strict.
pub(crate) fn order(opcode: Opcode, outcome: bool) -> (bool, bool) {
    let is_greater = matches!(opcode, Opcode::Greater | Opcode::GreaterEqual);
    let is_strict = matches!(opcode, Opcode::Less | Opcode::Greater);
    (is_greater == outcome, is_strict == outcome)
}

/// The part of `fact` that can equal `other`.
pub(crate) fn equal_to(fact: Fact, other: Fact) -> Fact {
    fact.only(other.kinds).bounded(other.low, other.high)
}

/// The part of `fact` that can differ from `other`.
pub(crate) fn different_from(fact: Fact, other: Fact) -> Fact {
    match other.value() {
        Some(_) if other.is(Kinds::NUMBER) => fact.except(other.low),
        Some(_) => fact.without(other.kinds),
        None => fact,
    }
}

/// The bounds that a growing range stops at: those of the narrow element kinds, of 32-bit masks, and of integers.
const STOPS: [f64; 4] = [u8::MAX as f64, i32::MAX as f64, u32::MAX as f64, (INTEGER_LIMIT - 1) as f64];

/// How readily a range widens. Each step more costs a round, and each less may cost a proof.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Steps {
    /// As for `Medium`, and it may stop at a byte.
    Fine,
    /// Growth from a single number is exact, since that is often the first turn of a loop and the next is final.
    Medium,
    Coarse,
}

/// Moves each bound that grew from `old` to `new` out to a stop, so that every cycle in the analysis ends soon.
pub(crate) fn widen(old: Fact, mut new: Fact, steps: Steps) -> Fact {
    let stop = |old: f64, new: f64| {
        // A bound that creeps past a wide stop belongs to a counter, and would creep past the rest.
        let creeps = old >= STOPS[1] && new < 1.5 * old;
        let stops = &STOPS[usize::from(steps != Steps::Fine)..];
        if creeps { f64::MAX } else { stops.iter().copied().find(|&stop| stop >= new).unwrap_or(f64::MAX) }
    };
    if old.may_be(Kinds::NUMBER) && (old.low < old.high || steps == Steps::Coarse) {
        if new.high > old.high {
            new.high = stop(old.high, new.high);
        }
        if new.low < old.low {
            new.low = [1.0, 0.0, -1.0].into_iter().find(|&stop| stop <= new.low).unwrap_or(-stop(-old.low, -new.low));
        }
    }
    new
}

#[cfg(test)]
mod tests;

//! Whatever the runtime computes from numbers within some bounds is within the bounds computed here.

use fastrand::Rng;
use pit_abi::value::DOUBLE_BIAS;
use pit_abi::{Kinds, Native, Value};
use pit_runtime::natives::{fit, math, numbers, operators};
use pit_runtime::{Actor, Engine, Outcome, OwnedActor};
use pit_unit_format::Opcode;

use super::{Steps, binary, different_from, equal_to, native, order, ordered, square, unary, widen};
use crate::fact::{Fact, NumberForm};

const ROUNDS: usize = 100_000;

type Unary = fn(&mut Actor, Value) -> Outcome;
type Binary = fn(&mut Actor, Value, Value) -> Outcome;

static ENGINE: Engine =
    Engine { variables: 0, call: |_, _, _| unreachable!("natives run no Pit code"), visit_roots: |_, _| {} };

/// Most are near an edge of some representation.
fn number(random: &mut Rng, is_whole: bool) -> f64 {
    let magnitude = match random.u8(..8) {
        0 | 1 => f64::from(random.u8(..4)),
        2 | 3 => f64::from(random.u8(..60)),
        4 => f64::from(random.u8(..66)).exp2() + f64::from(random.i8(-1..=1)),
        5 => random.f64() * f64::from(random.i8(-4..60)).exp2(),
        6 => random.f64() * f64::from(random.i16(-1074..1023)).exp2(),
        _ => random.choice([f64::MAX, f64::MIN_POSITIVE, 0f64.next_up(), 0.5, 0.5f64.next_down()]).unwrap(),
    };
    let number = if random.u8(..3) == 0 { -magnitude } else { magnitude };
    if is_whole { number.trunc() } else { number }
}

/// A number, and a fact that is true of it.
fn sample(random: &mut Rng) -> (f64, Fact) {
    let form = random.choice([NumberForm::Whole, NumberForm::Whole, NumberForm::Loose, NumberForm::Fraction]).unwrap();
    let count = random.usize(1..=3);
    let numbers: Vec<f64> = (0..count).map(|_| number(random, form == NumberForm::Whole)).collect();
    let [low, high] = [f64::min, f64::max].map(|pick| numbers.iter().copied().reduce(pick).unwrap());
    (numbers[0], Fact::numbers(form, low, high))
}

fn admits(fact: Fact, value: Value) -> bool {
    let is_held_whole = |number: f64| number.fract() == 0.0 && value == Value::number(number);
    let is_within = |number: f64| fact.includes(number) && (fact.form != NumberForm::Whole || is_held_whole(number));
    fact.may_be(value.kind()) && value.as_number().is_none_or(is_within)
}

/// `infer` may decline to give a fact, but not always.
fn check(name: &str, run: impl Fn(&mut Actor, [Value; 2]) -> Outcome, infer: impl Fn([Fact; 2]) -> Option<Fact>) {
    let (actor, mut random) = (&mut *OwnedActor::new(&ENGINE), Rng::with_seed(1));
    let mut inferred = 0;
    for _ in 0..ROUNDS {
        let samples = [(); 2].map(|()| sample(&mut random));
        let Some(fact) = infer(samples.map(|(_, fact)| fact)) else { continue };
        // Unless its fact says that it is whole, any number may be held as a double.
        let held = |(number, fact): (f64, Fact)| match fact.form != NumberForm::Whole && random.bool() {
            true => Value((number + 0.0).to_bits().wrapping_add(DOUBLE_BIAS)),
            false => Value::number(number),
        };
        let Ok(result) = run(actor, samples.map(held)) else { panic!("{name} panicked") };
        assert!(admits(fact, result), "{name} of {samples:?} is {:?}, outside {fact}", result.as_number());
        inferred += 1;
    }
    assert!(inferred > ROUNDS / 100, "{name} has a fact only {inferred} times");
}

#[test]
fn binary_operators() {
    let operations: [(Opcode, Binary); 9] = [
        (Opcode::Add, operators::add),
        (Opcode::Subtract, operators::subtract),
        (Opcode::Multiply, operators::multiply),
        (Opcode::Divide, operators::divide),
        (Opcode::FloorDivide, operators::floor_divide),
        (Opcode::Modulo, operators::modulo),
        (Opcode::Power, operators::power),
        (Opcode::Min, operators::min),
        (Opcode::Max, operators::max),
    ];
    for (opcode, run) in operations {
        check(
            opcode.name(),
            |actor, [left, right]| run(actor, left, right),
            |[left, right]| Some(binary(opcode, left, right)),
        );
    }
}

#[test]
fn unary_operators() {
    let operations: [(Opcode, Unary); 4] = [
        (Opcode::Plus, operators::plus),
        (Opcode::Negate, operators::negate),
        (Opcode::Abs, operators::abs),
        (Opcode::Floor, operators::floor),
    ];
    for (opcode, run) in operations {
        check(opcode.name(), |actor, [operand, _]| run(actor, operand), |[operand, _]| Some(unary(opcode, operand)));
    }
    check(
        "square",
        |actor, [operand, _]| operators::multiply(actor, operand, operand),
        |[operand, _]| Some(square(operand)),
    );
}

#[test]
fn natives() {
    let unaries: [(Native, Unary); 6] = [
        (Native::Sqrt, math::sqrt),
        (Native::Ceiling, numbers::ceiling),
        (Native::Trunc, numbers::trunc),
        (Native::Round, numbers::round),
        (Native::FitNot, fit::fit_not),
        (Native::FitMask, fit::fit_mask),
    ];
    for (which, run) in unaries {
        check(which.name(), |actor, [operand, _]| run(actor, operand), |[operand, _]| native(which, &[operand]));
    }
    let binaries: [(Native, Binary); 7] = [
        (Native::Remainder, numbers::remainder),
        (Native::FitAnd, fit::fit_and),
        (Native::FitOr, fit::fit_or),
        (Native::FitXor, fit::fit_xor),
        (Native::FitLeft, fit::fit_left),
        (Native::FitRight, fit::fit_right),
        (Native::FitRightSigned, fit::fit_right_signed),
    ];
    for (which, run) in binaries {
        check(which.name(), |actor, [left, right]| run(actor, left, right), |operands| native(which, &operands));
    }
}

#[test]
fn narrowing_keeps_the_operands_that_gave_the_outcome() {
    let mut random = Rng::with_seed(1);
    for _ in 0..ROUNDS {
        let samples @ [(left, left_fact), (right, right_fact)] = [(); 2].map(|()| sample(&mut random));
        let outcomes = [
            (Opcode::Less, left < right),
            (Opcode::LessEqual, left <= right),
            (Opcode::Greater, left > right),
            (Opcode::GreaterEqual, left >= right),
        ];
        for (opcode, outcome) in outcomes {
            let (swap, strict) = order(opcode, outcome);
            let [lesser, greater] = if swap { [samples[1], samples[0]] } else { samples };
            let (low, high) = ordered(lesser.1, greater.1, strict);
            assert!(low.includes(lesser.0) && high.includes(greater.0), "{opcode:?} of {samples:?}: {low}, {high}");
        }
        let part = if left == right { equal_to } else { different_from };
        assert!(part(left_fact, right_fact).includes(left), "{samples:?}");
        assert!(if left == 0.0 { left_fact.falsy() } else { left_fact.truthy() }.includes(left), "{samples:?}");
    }
}

#[test]
fn widening_only_grows_and_soon_stops() {
    let mut random = Rng::with_seed(1);
    for steps in [Steps::Fine, Steps::Coarse] {
        for _ in 0..ROUNDS / 100 {
            let (mut fact, mut changes) = (sample(&mut random).1, 0);
            for _ in 0..100 {
                // One step past a bound, as a counter takes.
                let step = if random.bool() { fact.high + 1.0 } else { fact.low - 1.0 };
                let grown = fact.or(Fact::number(step)).only(Kinds::NUMBER);
                let widened = widen(fact, grown, steps);
                assert!(widened.includes(grown.low) && widened.includes(grown.high), "{grown} became {widened}");
                changes += usize::from(std::mem::replace(&mut fact, widened) != widened);
            }
            assert!(changes <= 16, "{changes} changes led to {fact}");
        }
    }
}

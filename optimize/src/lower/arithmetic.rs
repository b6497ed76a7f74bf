//! Arithmetic and comparison, in the first of three ways that the facts allow: on integers with no test; on doubles,
//! if a fraction is likely; or on words that are guessed to be integers, with the runtime behind the guess.

use pit_abi::helpers::Helper;
use pit_abi::natives::Effects;
use pit_abi::value::{DOUBLE_BIAS, INTEGER_BITS, INTEGER_LIMIT, REFERENCE_END, TAG_SHIFT, Tag};
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, NumberForm};
use pit_unit_format::Opcode;

use super::{AsFloat, Known, Lowering};
use crate::ir::{Comparison, FloatOp, IntOp, Op, Routine, Type, Value};

const NUMBER_OR_NULL: Kinds = Kinds::NUMBER.or(Kinds::NULL);

fn native_for(opcode: Opcode) -> Native {
    opcode.operator().expect("only operators on numbers come here").routine
}

/// How many bits the magnitude of an integer takes.
fn magnitude_bits(fact: Fact) -> u32 {
    u64::BITS - (fact.high.max(-fact.low) as u64).leading_zeros()
}

fn float_op(opcode: Opcode) -> Option<FloatOp> {
    match opcode {
        Opcode::Add => Some(FloatOp::Add),
        Opcode::Subtract => Some(FloatOp::Subtract),
        Opcode::Multiply => Some(FloatOp::Multiply),
        Opcode::Divide => Some(FloatOp::Divide),
        _ => None,
    }
}

/// Whole numbers are in the order of their words, unless both are negative doubles.
fn words_are_ordered(left: Fact, right: Fact) -> bool {
    left.form == NumberForm::Whole
        && right.form == NumberForm::Whole
        && left.low.max(right.low) >= -INTEGER_LIMIT as f64
}

fn has_fraction(operands: &[Known]) -> bool {
    operands.iter().any(|operand| operand.fact.form == NumberForm::Fraction)
}

fn has_mixed(operands: &[Known]) -> bool {
    operands.iter().any(|operand| operand.fact.form == NumberForm::Mixed)
}

/// An operand after a guard has found it to be a number.
fn numbers(known: Known) -> Known {
    Known { fact: known.fact.only(Kinds::NUMBER), ..known }
}

/// An operand that a guess will test for being a natural number.
pub(super) fn natural(known: Known) -> Known {
    if known.fact.low >= 0.0 { known } else { Known { fact: Fact::numbers(NumberForm::Loose, 0.0, f64::MAX), ..known } }
}

impl Lowering<'_> {
    pub fn binary(&mut self, mut opcode: Opcode, left: Known, mut right: Known, result: Fact) -> Value {
        if opcode == Opcode::Power && right.fact.value() == Some(pit_abi::Value::integer(2)) {
            (opcode, right) = (Opcode::Multiply, left);
        }
        let (operands, native) = ([left, right], native_for(opcode));
        let may_be_text = opcode == Opcode::Add && result.may_be(Kinds::TEXT);
        let routine = if opcode == Opcode::Add && !may_be_text {
            Routine::Helper(Helper::AddNumbers)
        } else {
            Routine::Native(native)
        };
        let all_numbers = operands.iter().all(|operand| operand.fact.is(Kinds::NUMBER));
        let all_integers = operands.iter().all(|operand| operand.fact.numbers_are_integers());
        let panics = native.effects().has(Effects::PANICS);
        let divides = matches!(opcode, Opcode::FloorDivide | Opcode::Modulo);

        let is_exact = all_integers && result.is_integer() && !matches!(opcode, Opcode::Divide | Opcode::Power);
        if is_exact && (!divides || right.fact.low > 0.0) && (all_numbers || panics && !self.cursor.is_compact) {
            self.require(Kinds::NUMBER, native, &operands);
            return self.integer_operation(opcode, numbers(left), numbers(right));
        }
        if matches!(opcode, Opcode::Min | Opcode::Max) && all_numbers && words_are_ordered(left.fact, right.fact) {
            return self.integer_operation(opcode, left, right);
        }
        if opcode == Opcode::Add && result.kinds == Kinds::TEXT && !self.cursor.is_compact {
            self.require(Kinds::TEXT, native, &operands);
            return self.op(Op::Concatenate, Type::Reference, &[left.value, right.value]);
        }
        let has_numbers = operands.iter().all(|operand| operand.fact.may_be(Kinds::NUMBER));
        if self.cursor.is_compact || !has_numbers || result.is_none() || opcode == Opcode::Power {
            return self.routine(routine, &operands, result);
        }
        if (has_fraction(&operands) || opcode == Opcode::Divide || result.form == NumberForm::Fraction) && !may_be_text
        {
            if let Some(float_op) = float_op(opcode) {
                let floats = self.require_floats(native, operands);
                let float = self.float_op(float_op, &floats);
                if opcode == Opcode::Divide && !has_fraction(&operands) {
                    self.quotients.insert(float, operands.map(numbers));
                }
                return float;
            }
            // An infinite divisor would give zero where null is due.
            if opcode == Opcode::FloorDivide && right.fact.is(Kinds::NUMBER) {
                let floats = operands.map(|operand| self.float(operand));
                let quotient = self.float_op(FloatOp::Divide, &floats);
                return self.float_op(FloatOp::Floor, &[quotient]);
            }
            if matches!(opcode, Opcode::Min | Opcode::Max) {
                let floats @ [first, second] = operands.map(|operand| self.float(operand));
                let [lesser, greater] = if opcode == Opcode::Min { floats } else { [second, first] };
                let is_first = self.compare(Comparison::Less, lesser, greater);
                let (chosen, null) = (self.select(is_first, first, second), self.function.float(f64::NAN));
                let [left, right] = operands.map(|operand| self.is(operand, Kinds::NUMBER));
                let are_numbers = self.both(left, right);
                return self.select(are_numbers, chosen, null);
            }
        }
        // A product of values from outside is often of fractions. With the panic out of the way, its use can choose.
        let is_foreign = opcode == Opcode::Multiply
            && operands.iter().any(|operand| operand.fact.may_be(Kinds::REFERENCE))
            || float_op(opcode).is_some() && right.fact.form == NumberForm::Mixed && !may_be_text;
        if is_foreign {
            self.require(Kinds::NUMBER, native, &operands);
        }
        let operands = if is_foreign { operands.map(numbers) } else { operands };
        let (holds, fast) = self.guess(opcode, operands[0], operands[1]);
        let word = self.fallback(holds, fast, routine, &operands, result);
        if self.function.insts[word].op == Op::NumericFallback(routine) {
            let is_loose = operands.iter().all(|operand| operand.fact.form != NumberForm::Whole);
            let computed =
                float_op(opcode).filter(|_| is_loose || is_foreign).map(|op| AsFloat::Computed(op, operands));
            self.guesses.insert(word, computed.unwrap_or(AsFloat::Guessed));
        }
        word
    }

    /// `min` or `max`. Given an array and null it reads the array, which no pure instruction may.
    pub fn extreme(&mut self, opcode: Opcode, left: Known, right: Known, result: Fact) -> Value {
        if self.cursor.is_compact || !left.fact.may_be(Kinds::ARRAY) || !right.fact.may_be(Kinds::NULL) {
            return self.binary(opcode, left, right, result);
        }
        let is_array = self.is(left, Kinds::ARRAY);
        let arm = |this: &mut Self, is_array| {
            Some(match is_array {
                true => this.native(native_for(opcode), &[left, right], result),
                false => this.binary(opcode, Known { fact: left.fact.without(Kinds::ARRAY), ..left }, right, result),
            })
        };
        self.choose(is_array, result, arm).expect("both arms finish")
    }

    /// Both operands are integers, the result is one, and a divisor is positive.
    pub fn integer_operation(&mut self, opcode: Opcode, left: Known, right: Known) -> Value {
        let (dividend, divisor) = (left.value, right.value);
        let op = match opcode {
            Opcode::Add => IntOp::Add,
            Opcode::Subtract => IntOp::Subtract,
            Opcode::Multiply => IntOp::Multiply,
            Opcode::Min => IntOp::Min,
            Opcode::Max => IntOp::Max,
            _ => {
                let is_quotient = opcode == Opcode::FloorDivide;
                if let Some(power) = self.function.bits(divisor).filter(|bits| bits.is_power_of_two()) {
                    return match is_quotient {
                        true => self.int_with(IntOp::ShiftRightSigned, dividend, power.trailing_zeros().into()),
                        false => self.int_with(IntOp::And, dividend, power as i64 - 1),
                    };
                }
                let op = if is_quotient { IntOp::Divide } else { IntOp::Remainder };
                if left.fact.low >= 0.0 {
                    return self.int(op, dividend, divisor);
                }
                // Flooring division commutes with taking the complement.
                let sign = self.int_with(IntOp::ShiftRightSigned, dividend, 63);
                let natural = self.int(IntOp::Xor, dividend, sign);
                let divided = self.int(op, natural, divisor);
                let signed = self.int(IntOp::Xor, divided, sign);
                if is_quotient {
                    return signed;
                }
                let correction = self.int(IntOp::And, divisor, sign);
                return self.int(IntOp::Add, signed, correction);
            }
        };
        self.int(op, left.value, right.value)
    }

    /// The operation on integers, and a flag for whether that is its true result.
    pub fn guess(&mut self, opcode: Opcode, left: Known, right: Known) -> (Value, Value) {
        let [left, right] = [left, right].map(|operand| self.guessed_word(operand));
        let is_natural = left.fact.low >= 0.0 && right.fact.low >= 0.0;
        let mut operands = [left, right];
        let (holds, checks_result) = match opcode {
            Opcode::Add | Opcode::Subtract => {
                // A result among the integers vouches for one operand, and for both if neither can wrap the sum.
                let cannot_wrap = |known: Known| known.fact.form == NumberForm::Whole && known.fact.is(NUMBER_OR_NULL);
                let is_vouched = left.fact.is_integer()
                    || opcode == Opcode::Add && is_natural && cannot_wrap(left) && cannot_wrap(right);
                (if is_vouched { self.function.flag(true) } else { self.fits(right, INTEGER_BITS) }, true)
            }
            Opcode::Multiply => {
                let bits = |known: Known| {
                    if known.fact.numbers_are_integers() { magnitude_bits(known.fact) } else { INTEGER_BITS }
                };
                // A product that cannot wrap vouches for itself.
                let room = if is_natural { u64::BITS } else { i64::BITS - 1 };
                if left.fact.is_integer() && right.fact.is_integer() && bits(left) + bits(right) <= room {
                    let always = self.function.flag(true);
                    return self.with_checked_result(always, opcode, operands);
                }
                let narrow = bits(left).min(bits(right)).min(31);
                let wide = bits(left).max(bits(right)).min(62 - narrow);
                let widths = if bits(left) < bits(right) { [narrow, wide] } else { [wide, narrow] };
                let (left, right) = (self.fits(left, widths[0]), self.fits(right, widths[1]));
                (self.both(left, right), narrow + wide > INTEGER_BITS)
            }
            Opcode::FloorDivide | Opcode::Modulo => {
                // Where it takes a test anyway, a negative dividend is rare enough for the slow path.
                let is_mask = self.function.bits(right.value).is_some_and(u64::is_power_of_two);
                if opcode == Opcode::Modulo && !is_mask && !left.fact.numbers_are_integers() {
                    operands[0] = natural(left);
                }
                let is_dividend = self.fits(operands[0], INTEGER_BITS);
                let mut is_divisor = self.function.flag(true);
                if !right.fact.is_integer() || right.fact.low <= 0.0 {
                    is_divisor = self.is_among(right.value, 1, INTEGER_LIMIT as u64 - 1);
                    operands[1].value = self.int_with(IntOp::Max, right.value, 1);
                }
                (self.both(is_dividend, is_divisor), false)
            }
            _ => (self.all_fit(&operands), false),
        };
        if checks_result {
            self.with_checked_result(holds, opcode, operands)
        } else {
            (holds, self.integer_operation(opcode, operands[0], operands[1]))
        }
    }

    fn with_checked_result(&mut self, holds: Value, opcode: Opcode, [left, right]: [Known; 2]) -> (Value, Value) {
        let fast = self.integer_operation(opcode, left, right);
        // These bounds need only hold for integers.
        let least = if opcode == Opcode::Subtract {
            left.fact.low.ceil() - right.fact.high.floor()
        } else {
            left.fact.low.min(right.fact.low)
        };
        let low = if least >= 0.0 { 0.0 } else { f64::MIN };
        let result = Known { value: fast, fact: Fact::numbers(NumberForm::Whole, low, f64::MAX) };
        let fits = self.fits(result, INTEGER_BITS);
        (self.both(holds, fits), fast)
    }

    /// The operand as a word, and as an integer if it is a whole float.
    pub fn guessed_word(&mut self, known: Known) -> Known {
        if !known.fact.is_float() && self.function.insts[known.value].ty != Type::Float {
            return Known { value: self.word(known), ..known };
        }
        let float = self.float(known);
        let (is_integer, integer) = self.as_integer(float);
        let arm = |this: &mut Self, is_integer| Some(if is_integer { integer } else { this.word(known) });
        let value = self.choose(is_integer, Fact::of(Kinds::NUMBER | Kinds::NULL), arm).expect("both arms finish");
        Known { value, ..known }
    }

    /// Whether a float is an integer, and that integer.
    pub fn as_integer(&mut self, float: Value) -> (Value, Value) {
        let integer = self.op(Op::FloatToInt, Type::Word, &[float]);
        let back = self.op(Op::IntToFloat, Type::Float, &[integer]);
        let is_whole = self.compare(Comparison::Equal, back, float);
        let fits = self.fits(Known { value: integer, fact: Fact::ANY }, INTEGER_BITS);
        (self.both(is_whole, fits), integer)
    }

    /// Whether a word is an integer whose magnitude takes at most this many bits.
    pub fn fits(&mut self, known: Known, bits: u32) -> Value {
        let fact = known.fact;
        if fact.numbers_are_integers()
            && (bits == INTEGER_BITS || magnitude_bits(fact) <= bits)
            && fact.is(NUMBER_OR_NULL)
        {
            return self.is(known, Kinds::NUMBER);
        }
        if fact.low >= 0.0 {
            self.is_among(known.value, 0, 1 << bits)
        } else {
            self.is_among(known.value, u64::MAX << bits, 2 << bits)
        }
    }

    pub fn all_fit(&mut self, words: &[Known]) -> Value {
        words.iter().fold(self.function.flag(true), |all, &word| {
            let fits = self.fits(word, INTEGER_BITS);
            self.both(all, fits)
        })
    }

    fn require(&mut self, kinds: Kinds, native: Native, operands: &[Known]) {
        for &operand in operands {
            let is_suitable = self.is(operand, kinds);
            self.guard(is_suitable, native, operands);
        }
    }

    /// The operands as floats. The test for null can wait, since what is not finite spreads through arithmetic.
    pub fn require_floats(&mut self, native: Native, operands: [Known; 2]) -> [Value; 2] {
        if operands.iter().any(|operand| !operand.fact.is(NUMBER_OR_NULL)) {
            self.require(Kinds::NUMBER, native, &operands);
            return operands.map(|operand| self.float(numbers(operand)));
        }
        let floats = operands.map(|operand| self.float(operand));
        let needed = operands.map(|operand| operand.fact.may_be(Kinds::NULL));
        if needed != [false; 2] {
            self.op(Op::Finite { native, needed }, Type::Unit, &floats);
        }
        floats
    }

    pub fn unary(&mut self, opcode: Opcode, operand: Known, result: Fact) -> Value {
        let native = native_for(opcode);
        if !operand.fact.may_be(Kinds::NUMBER) {
            return self.native(native, &[operand], result);
        }
        match opcode {
            Opcode::Plus => {
                self.require(Kinds::NUMBER, native, &[operand]);
                operand.value
            }
            Opcode::Negate if operand.fact.form == NumberForm::Fraction && !self.cursor.is_compact => {
                let [float, _] = self.require_floats(Native::Subtract, [operand; 2]);
                self.float_op(FloatOp::Negate, &[float])
            }
            // The two panic alike, and the sign of zero never shows.
            Opcode::Negate => {
                let zero = self.literal(pit_abi::Value::integer(0));
                self.binary(Opcode::Subtract, zero, operand, result)
            }
            Opcode::Floor if let Some(&[dividend, divisor]) = self.quotients.get(&operand.value) => {
                self.binary(Opcode::FloorDivide, dividend, divisor, result)
            }
            Opcode::Floor => self.round(native, operand, result, |this, float| this.float_op(FloatOp::Floor, &[float])),
            _ if !self.options.optimize => self.native(native, &[operand], result),
            _ if operand.fact.form == NumberForm::Fraction => {
                let float = self.float(operand);
                self.float_op(FloatOp::Abs, &[float])
            }
            _ => {
                let (zero, word) = (self.function.word(0), self.word(operand));
                let negated = self.int(IntOp::Subtract, zero, word);
                let magnitude = self.int(IntOp::Max, word, negated);
                let fits = self.fits(Known { value: word, ..operand }, INTEGER_BITS - 1);
                self.fallback(fits, magnitude, Routine::Native(native), &[operand], result)
            }
        }
    }

    /// One of the ways to make a number whole.
    pub fn round(
        &mut self,
        native: Native,
        operand: Known,
        result: Fact,
        on_float: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        match operand.fact.form {
            NumberForm::Whole if operand.fact.is(NUMBER_OR_NULL) => operand.value,
            _ if self.cursor.is_compact => self.native(native, &[operand], result),
            _ => {
                let float = self.float(operand);
                on_float(self, float)
            }
        }
    }

    pub fn order(&mut self, opcode: Opcode, left: Known, right: Known, result: Fact) -> Value {
        let (operands, native) = ([left, right], native_for(opcode));
        let compare = |this: &mut Self, [left, right]: [Value; 2]| match opcode {
            Opcode::Less => this.compare(Comparison::Less, left, right),
            Opcode::LessEqual => this.compare(Comparison::LessEqual, left, right),
            Opcode::Greater => this.compare(Comparison::Less, right, left),
            _ => this.compare(Comparison::LessEqual, right, left),
        };
        let shared = left.fact.kinds & right.fact.kinds;
        if shared.meets(Kinds::NUMBER) && !shared.meets(Kinds::TEXT) {
            if words_are_ordered(left.fact, right.fact) {
                self.require(Kinds::NUMBER, native, &operands);
                return compare(self, [left.value, right.value]);
            }
            if (has_fraction(&operands) || has_mixed(&operands)) && !self.cursor.is_compact {
                let floats = self.require_floats(native, operands);
                return compare(self, floats);
            }
        }
        if self.cursor.is_compact || !shared.meets(Kinds::NUMBER | Kinds::TEXT) {
            return self.native(native, &operands, result);
        }
        let words = operands.map(|operand| Known { value: self.word(operand), ..operand });
        let holds = if shared.meets(Kinds::NUMBER) {
            // Next to an integer, any whole number is in order.
            let is_whole = |known: &Known| known.fact.form == NumberForm::Whole && known.fact.is(Kinds::NUMBER);
            let skipped = words.iter().position(is_whole).filter(|_| !words.iter().all(is_whole));
            self.all_fit(skipped.map_or(&words, |skipped| &words[1 - skipped..][..1]))
        } else {
            let [left, right] = words.map(|word| self.is_character(word.value));
            self.both(left, right)
        };
        let fast = compare(self, words.map(|word| word.value));
        self.fallback(holds, fast, Routine::Native(native), &operands, result)
    }

    pub fn equal(&mut self, left: Known, right: Known) -> Value {
        let operands = [left, right];
        let shared = left.fact.kinds & right.fact.kinds;
        let is_float = |this: &Self, known: Known| this.function.insts[known.value].ty == Type::Float;
        if shared == Kinds::NUMBER
            && (is_float(self, left) || is_float(self, right))
            && operands.iter().any(|known| known.fact.is(Kinds::NUMBER))
        {
            let [left, right] = operands.map(|operand| self.float(operand));
            return self.compare(Comparison::Equal, left, right);
        }
        let has_doubles = shared.meets(Kinds::NUMBER) && (has_fraction(&operands) || has_mixed(&operands));
        let is_constant = operands.iter().any(|operand| operand.fact.value().is_some());
        if has_doubles && !is_constant && !self.cursor.is_compact {
            return self.equal_with_doubles(operands);
        }
        self.equal_words(operands, None)
    }

    /// Fractions are likely, so the numbers are compared as doubles.
    fn equal_with_doubles(&mut self, operands: [Known; 2]) -> Value {
        let [left, right] = operands.map(|operand| self.float(operand));
        let same = self.compare(Comparison::Equal, left, right);
        let [is_left_number, is_right_number] = [left, right].map(|float| self.op(Op::IsFinite, Type::Flag, &[float]));
        if operands.iter().all(|operand| operand.fact.is(NUMBER_OR_NULL)) {
            // Two floats that are not finite may differ, but both are null.
            let has_number = self.either(is_left_number, is_right_number);
            let are_null = self.not(has_number);
            return self.either(same, are_null);
        }
        let are_same_number = self.both(same, is_left_number);
        self.equal_words(operands, Some(are_same_number))
    }

    /// With a flag for whether the operands are equal numbers, it need only settle the other kinds.
    fn equal_words(&mut self, operands @ [left, right]: [Known; 2], are_same_number: Option<Value>) -> Value {
        let are_unique = left.fact.texts_are_unique() && right.fact.texts_are_unique();
        let shared = left.fact.kinds & (right.fact.kinds - if are_unique { Kinds::TEXT } else { Kinds::NONE });
        let [left_word, right_word] = operands.map(|operand| self.word(operand));
        let same = self.compare(Comparison::Equal, left_word, right_word);
        let is_equal = are_same_number.map_or(same, |flag| self.either(same, flag));
        let loose_numbers = are_same_number.is_none()
            && shared.meets(Kinds::NUMBER)
            && operands.iter().any(|operand| operand.fact.form != NumberForm::Whole);
        let constant = [(left_word, right_word), (right_word, left_word)]
            .into_iter()
            .find_map(|(constant, other)| Some((pit_abi::Value(self.function.bits(constant)?), other)));
        match constant {
            Some((constant, other)) if constant.is_integer() && loose_numbers => {
                // Shifting out the sign makes the two zeros alike.
                let shift = i64::from(constant.0 == 0);
                let bits = self.int_with(IntOp::Subtract, other, DOUBLE_BIAS as i64);
                let bits = self.int_with(IntOp::ShiftLeft, bits, shift);
                let double = self.function.word((constant.0 as i64 as f64).to_bits());
                let same_double = self.compare(Comparison::Equal, bits, double);
                return self.either(same, same_double);
            }
            Some((constant, _)) if !constant.is_number() => return same,
            // A character is a short text, and so is any text that equals it.
            _ if [left_word, right_word]
                .iter()
                .any(|&word| matches!(self.function.insts[word].op, Op::Character(_))) =>
            {
                return same;
            }
            _ if !loose_numbers && !shared.meets(Kinds::TEXT | Kinds::REGEX | Kinds::ACTOR) => return is_equal,
            _ if self.cursor.is_compact => return self.native(Native::Equal, &operands, Fact::logical(true, true)),
            _ => {}
        }
        let words = [Known { value: left_word, ..left }, Known { value: right_word, ..right }];
        let mut words_tell = self.function.flag(true);
        // A double may equal an integer, or the other zero.
        for word in words.into_iter().filter(|_| loose_numbers) {
            let (fits, is_number) = (self.fits(word, INTEGER_BITS), self.is(word, Kinds::NUMBER));
            let is_other = self.not(is_number);
            let is_no_double = self.either(fits, is_other);
            words_tell = self.both(words_tell, is_no_double);
        }
        if shared.meets(Kinds::TEXT | Kinds::REGEX | Kinds::ACTOR) {
            // Two other words differ in meaning too unless both point to objects.
            let is_object = |word: Known| match word.fact.may_be(Kinds::REFERENCE - Kinds::TEXT)
                && !shared.meets(Kinds::REGEX | Kinds::ACTOR)
            {
                true => self.is_among(word.value, Tag::Text.bits(), 1 << TAG_SHIFT),
                false => {
                    let end = self.function.word(REFERENCE_END);
                    self.compare(Comparison::Less, word.value, end)
                }
            };
            let [left, right] = words.map(is_object);
            let differ = self.not(same);
            let both_objects = self.both(left, right);
            let in_doubt = self.both(both_objects, differ);
            let is_settled = self.not(in_doubt);
            words_tell = self.both(words_tell, is_settled);
        }
        self.fallback(words_tell, is_equal, Routine::Native(Native::Equal), &operands, Fact::logical(true, true))
    }
}

//! The natives that are worth computing in line.

use pit_abi::value::CODE_POINT_END;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, NumberForm, SiteKind};
use pit_unit_format::Opcode;

use super::arithmetic::natural;
use super::{Known, Knowns, Lowering};
use crate::ir::{Comparison, FloatOp, IntOp, Op, Routine, Type, Value};

const FIRST_CHARACTER: u64 = pit_abi::Value::FIRST_CHARACTER.0;
const ASCII_COUNT: u64 = 128;
/// The code points that are no characters.
const FIRST_SURROGATE: u64 = 0xD800;
const SURROGATE_COUNT: u64 = 0x800;

impl Lowering<'_> {
    pub fn intrinsic(&mut self, native: Native, arguments: &[Known], result: Fact) -> Value {
        if native == Native::Print && self.holds_only_texts(arguments[0]) {
            return self.native(Native::PrintTexts, arguments, result);
        }
        let Some(&first) = arguments.first().filter(|_| !self.cursor.is_compact && !result.is_none()) else {
            return self.native(native, arguments, result);
        };
        let float_op = |op| move |this: &mut Self, float| this.float_op(op, &[float]);
        match native {
            Native::Sqrt => {
                let float = self.float(first);
                return self.float_op(FloatOp::Sqrt, &[float]);
            }
            Native::Ceiling => return self.round(native, first, result, float_op(FloatOp::Ceiling)),
            Native::Trunc => return self.round(native, first, result, float_op(FloatOp::Trunc)),
            Native::Round => return self.round(native, first, result, Self::round_half_away),
            Native::IsInteger if first.fact.form == NumberForm::Whole => return self.is(first, Kinds::NUMBER),
            Native::IsInteger => {
                let float = self.float(first);
                let whole = self.float_op(FloatOp::Floor, &[float]);
                let (is_whole, is_number) =
                    (self.compare(Comparison::Equal, float, whole), self.op(Op::IsFinite, Type::Flag, &[float]));
                return self.both(is_number, is_whole);
            }
            Native::CopyFields if let Some(target) = self.copy_fields(first, arguments[1]) => return target,
            Native::Stone if let Some(record) = self.make_stone(first) => return record,
            Native::Prototype if let Some(prototype) = self.prototype(first, result) => return prototype,
            Native::Keys if let Some(keys) = self.constant_keys(first) => return keys,
            Native::Fill if let Some(array) = self.fill_new_array(arguments) => return array,
            _ if let Some(word) = self.fit_exactly(native, arguments, result) => return word,
            Native::CInteger if let Some(word) = self.c_integer(arguments, result) => return word,
            Native::CStore | Native::CLoad if let Some(value) = self.c_access(arguments, result) => return value,
            Native::CCheckHandle => return self.c_check(Op::CheckHandle, arguments, result),
            Native::CBlobSize if arguments[1].fact.is(Kinds::FALSE) => {
                return self.c_check(Op::BlobSize, arguments, result);
            }
            Native::IsDigit => {
                let word = self.word(first);
                return self.is_among(word, FIRST_CHARACTER + u64::from(b'0'), 10);
            }
            _ => {}
        }
        match self.guess_intrinsic(native, arguments) {
            Some((holds, fast)) => self.fallback(holds, fast, Routine::Native(native), arguments, result),
            None => self.native(native, arguments, result),
        }
    }

    fn holds_only_texts(&self, array: Known) -> bool {
        let sites = self.sites(array.fact, SiteKind::Array);
        sites.is_some_and(|sites| sites.iter().all(|&site| self.reader.objects(site).contents.is(Kinds::TEXT)))
    }

    /// Adding the greatest double below one half, rather than one half, keeps that very double from rounding up.
    fn round_half_away(&mut self, float: Value) -> Value {
        let half = self.function.float(0.5f64.next_down());
        let signed_half = self.float_op(FloatOp::CopySign, &[half, float]);
        let sum = self.float_op(FloatOp::Add, &[float, signed_half]);
        self.float_op(FloatOp::Trunc, &[sum])
    }

    pub fn is_character(&mut self, word: Value) -> Value {
        self.is_among(word, FIRST_CHARACTER, CODE_POINT_END)
    }

    /// Whether a word is an integer that is some character's code point.
    fn is_scalar_value(&mut self, word: Known) -> Value {
        if word.fact.high < FIRST_SURROGATE as f64 {
            return self.is_among(word.value, 0, FIRST_SURROGATE);
        }
        // This swaps the surrogates with the lowest code points, which leaves one range to test.
        let swapped = self.int_with(IntOp::Xor, word.value, FIRST_SURROGATE as i64);
        self.is_among(swapped, SURROGATE_COUNT, CODE_POINT_END - SURROGATE_COUNT)
    }

    /// A flag for the common case, and the result in that case.
    fn guess_intrinsic(&mut self, native: Native, arguments: &[Known]) -> Option<(Value, Value)> {
        use Native::*;
        let is_inline = matches!(native, Codepoint | Character | IsLetter | IsWhitespace | Remainder)
            || matches!(native, FitAnd | FitOr | FitXor | FitNot | FitLeft | FitRight | FitRightSigned | FitMask);
        let words: Knowns =
            is_inline.then(|| arguments.iter().map(|&argument| self.guessed_word(argument)).collect())?;
        let (first, last) = (words[0], words[words.len() - 1]);
        Some(match native {
            Codepoint => {
                let mask = CODE_POINT_END.next_power_of_two() - 1;
                (self.is_character(first.value), self.int_with(IntOp::And, first.value, mask as i64))
            }
            Character => (self.is_scalar_value(first), self.int_with(IntOp::Add, first.value, FIRST_CHARACTER as i64)),
            IsLetter => {
                let lower = self.int_with(IntOp::Or, first.value, i64::from(b'a' - b'A'));
                (
                    self.is_among(first.value, FIRST_CHARACTER, ASCII_COUNT),
                    self.is_among(lower, FIRST_CHARACTER + u64::from(b'a'), 26),
                )
            }
            IsWhitespace => {
                let is_control =
                    self.is_among(first.value, FIRST_CHARACTER + u64::from(b'\t'), u64::from(b'\r' - b'\t' + 1));
                let is_space = self.is_among(first.value, FIRST_CHARACTER + u64::from(b' '), 1);
                (self.is_among(first.value, FIRST_CHARACTER, ASCII_COUNT), self.either(is_space, is_control))
            }
            Remainder => self.guess(Opcode::Modulo, natural(first), last),
            _ => self.guess_fit(native, &words),
        })
    }
}

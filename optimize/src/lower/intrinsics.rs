//! The natives that are worth computing in line.

use pit_abi::value::TAG_SHIFT;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, NumberForm, SiteKind};
use pit_unit_format::Opcode;

use super::arithmetic::natural;
use super::{Known, Knowns, Lowering};
use crate::ir::{Comparison, FloatOp, IntOp, Op, Routine, Type, Value};

/// The text of the one character U+0000. The other Latin-1 characters follow it.
const FIRST_CHARACTER: u64 = pit_abi::Value::EMPTY_TEXT.0 + (1 << TAG_SHIFT);
const ASCII_COUNT: u64 = 128;
const LATIN1_COUNT: u64 = 256;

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
            Native::Fill if let Some(array) = self.fill_new_array(arguments) => return array,
            _ if let Some(word) = self.fit_exactly(native, arguments, result) => return word,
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

    pub fn is_narrow_character(&mut self, word: Value) -> Value {
        self.is_among(word, FIRST_CHARACTER, LATIN1_COUNT)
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
                (self.is_narrow_character(first.value), self.int_with(IntOp::And, first.value, u8::MAX.into()))
            }
            Character => (
                self.is_among(first.value, 0, LATIN1_COUNT),
                self.int_with(IntOp::Add, first.value, FIRST_CHARACTER as i64),
            ),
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

//! The bit operations of the module `fit`.
//!
//! Its integers have 56 bits and ours 51, so a shift may leave a word that is a double. Where the facts show that an
//! operation cannot give null, its bits are kept too, and the next operation takes those. A rotation that masks its
//! result is then all on integers, and the words in between are never made.

use pit_abi::value::INTEGER_BITS;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, NumberForm};

use super::arithmetic::natural;
use super::{Known, Lowering};
use crate::ir::{Comparison, IntOp, Routine, Value};

const FIT_BITS: u64 = pit_abi::number::FIT_BITS as u64;

fn is_count(count: Fact) -> bool {
    count.is_integer() && count.low >= 0.0 && count.high <= FIT_BITS as f64
}

impl Lowering<'_> {
    /// The operation on the bits of its operands, if they are at hand and it surely gives a number.
    pub fn fit_exactly(&mut self, native: Native, arguments: &[Known], result: Fact) -> Option<Value> {
        let &[left, right] = arguments else { return None };
        let op = match native {
            _ if result.kinds != Kinds::NUMBER => return None,
            Native::FitAnd => IntOp::And,
            Native::FitOr => IntOp::Or,
            Native::FitXor => IntOp::Xor,
            Native::FitLeft if is_count(right.fact) => IntOp::ShiftLeft,
            _ => return None,
        };
        let bits_of = |known: Known| {
            if known.fact.is_integer() { Some(known.value) } else { self.fit_bits.get(&known.value).copied() }
        };
        let mut bits = self.int(op, bits_of(left)?, bits_of(right)?);
        if result.is_integer() {
            return Some(bits);
        }
        if op == IntOp::ShiftLeft {
            let spare = (u64::from(u64::BITS) - FIT_BITS) as i64;
            bits = self.int_with(IntOp::ShiftLeft, bits, spare);
            bits = self.int_with(IntOp::ShiftRightSigned, bits, spare);
        }
        let fact = Fact::numbers(NumberForm::Loose, result.low, result.high);
        let is_integer = self.fits(Known { value: bits, fact }, INTEGER_BITS);
        let word = self.fallback(is_integer, bits, Routine::Native(native), arguments, result);
        self.fit_bits.insert(word, bits);
        Some(word)
    }

    /// A flag for whether the operands and the result are integers, and the result in that case.
    pub fn guess_fit(&mut self, native: Native, words: &[Known]) -> (Value, Value) {
        let (first, last) = (words[0], words[words.len() - 1]);
        let (is_operand, op) = match native {
            Native::FitAnd => return (self.all_fit(words), self.int(IntOp::And, first.value, last.value)),
            Native::FitOr => return (self.all_fit(words), self.int(IntOp::Or, first.value, last.value)),
            Native::FitXor => return (self.all_fit(words), self.int(IntOp::Xor, first.value, last.value)),
            Native::FitNot => return (self.all_fit(words), self.int_with(IntOp::Xor, first.value, -1)),
            Native::FitMask => {
                let one = self.function.word(1);
                let power = self.int(IntOp::ShiftLeft, one, first.value);
                let is_narrow = self.is_among(first.value, 0, u64::from(INTEGER_BITS) + 1);
                return (is_narrow, self.int_with(IntOp::Subtract, power, 1));
            }
            Native::FitRightSigned => (self.fits(first, INTEGER_BITS), IntOp::ShiftRightSigned),
            Native::FitRight => (self.fits(natural(first), INTEGER_BITS), IntOp::ShiftRight),
            _ if is_count(last.fact) && last.fact.high < INTEGER_BITS.into() => {
                (self.fits(first, INTEGER_BITS - last.fact.high as u32), IntOp::ShiftLeft)
            }
            _ => {
                let limit = self.function.word(1 << INTEGER_BITS);
                let limit = self.int(IntOp::ShiftRight, limit, last.value);
                (self.compare(Comparison::Below, first.value, limit), IntOp::ShiftLeft)
            }
        };
        let is_valid =
            if is_count(last.fact) { self.function.flag(true) } else { self.is_among(last.value, 0, FIT_BITS + 1) };
        (self.both(is_valid, is_operand), self.int(op, first.value, last.value))
    }
}

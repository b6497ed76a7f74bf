//! Replaces an instruction by cheaper ones that give the same.
//!
//! ```text
//! v1: flag = is.null.null|number v0    =>    v1: flag = compare.less 2147483647, v0    ; v0's numbers are small
//! v3: word = int.remainder v2, v0      =>    a product with v0's reciprocal, which is found before the loop
//! ```

use pit_abi::Kinds;

use super::simplify::Simplifier;
use crate::ir::{Block, Comparison, Function, Inst, IntOp, Op, Type, Value, Values};
use crate::{Options, Pass};

/// Tells a small integer from null by its size, since x86 cannot compare with null's word in one instruction. Null's word
/// is above the limit, and the claims put every number of the operand below it. It comes late, as it hides a test of
/// kinds from the other passes.
pub(crate) fn reduce(function: &mut Function, options: &Options) {
    for value in function.placed().collect::<Vec<_>>() {
        let Op::Is(wanted, known) = function.insts[value].op else { continue };
        let word = function.insts[value].args[0];
        let (_, high) = function.insts[word].possible_words().only(Kinds::NUMBER).hull();
        if known == Kinds::NUMBER | Kinds::NULL && high <= i32::MAX.into() && options.allows(Pass::Reduce) {
            let limit = function.word(i32::MAX as u64);
            let (comparison, args) = if wanted == Kinds::NULL {
                (Comparison::Less, [limit, word])
            } else {
                (Comparison::LessEqual, [word, limit])
            };
            (function.insts[value].op, function.insts[value].args) =
                (Op::Compare(comparison), Values::from_slice(&args));
        }
    }
}

impl Simplifier<'_> {
    /// For a remainder by a divisor that a loop does not change, divides once before the loop. The reciprocal is short by
    /// at most one part in 2^64, so the quotient that it gives is at most one too small.
    pub(super) fn multiply_by_reciprocal(&mut self, value: Value, block: Block) -> Option<Value> {
        let Inst { op: Op::Int(IntOp::Remainder), ref args, source, proof, .. } = self.function.insts[value] else {
            return None;
        };
        let (dividend, divisor) = (args[0], args[1]);
        let header = self.tight_loop(block).filter(|_| self.options.is_enabled(Pass::Hoist))?;
        let is_in_loop = |value: Value| self.is_in_loop(value, header);
        if self.function.bits(divisor).is_some() || is_in_loop(divisor) || !is_in_loop(dividend) {
            return None;
        }
        self.options.allows(Pass::Reduce).then_some(())?;
        let (one, all) = (self.function.word(1), self.function.word(u64::MAX));
        let mut add = |op: Op, args: &[Value]| {
            let ty = if matches!(op, Op::Compare(_)) { Type::Flag } else { Type::Word };
            let proof = proof.expand().filter(|_| op == Op::Int(IntOp::Divide)).into();
            let value = self.function.insts.push(Inst { source, proof, ..Inst::new(op, ty, args) });
            self.visit(value, block)
        };
        let positive = add(Op::Int(IntOp::Max), &[divisor, one]);
        let reciprocal = add(Op::Int(IntOp::Divide), &[all, positive]);
        let quotient = add(Op::Int(IntOp::MultiplyHigh), &[dividend, reciprocal]);
        let multiple = add(Op::Int(IntOp::Multiply), &[quotient, divisor]);
        let excess = add(Op::Int(IntOp::Subtract), &[dividend, multiple]);
        let (less, is_done) = (
            add(Op::Int(IntOp::Subtract), &[excess, divisor]),
            add(Op::Compare(Comparison::Below), &[excess, divisor]),
        );
        let remainder = add(Op::Select, &[is_done, excess, less]);
        // Only an instruction in this very place can take over the claims.
        if self.function.blocks[block].insts.last() == Some(&remainder) {
            self.function.insts[remainder].words = self.function.insts[value].possible_words();
        }
        Some(remainder)
    }
}

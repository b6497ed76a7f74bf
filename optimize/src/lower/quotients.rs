//! A division that a profile has always seen come out whole, as in `top / gcd(top, bottom)`.
//!
//! As a double, its result would make doubles of all that is computed from it. So the analysis calls it loose, and it is
//! made here as any guess is: an integer if a test shows that to be exact, and otherwise whatever the runtime gives.

use pit_abi::{Kinds, Native};
use pit_facts::Fact;
use pit_unit_format::Opcode;

use super::{Known, Lowering};
use crate::ir::{Comparison, FloatOp, IntOp, Routine, Value};

impl Lowering<'_> {
    pub fn divide_evenly(&mut self, operands: [Known; 2], result: Fact) -> Value {
        let ([dividend, divisor], routine) = (operands, Routine::Native(Native::Divide));
        if self.cursor.is_compact || !operands.iter().all(|operand| operand.fact.may_be(Kinds::NUMBER)) {
            return self.routine(routine, &operands, result);
        }
        let (holds, quotient) = if divisor.fact.value().is_some() && divisor.fact.is_integer() && divisor.fact.low > 0.0
        {
            let dividend = self.guessed_word(dividend);
            let (are_integers, quotient) = self.guess(Opcode::FloorDivide, dividend, divisor);
            let product = self.int(IntOp::Multiply, quotient, divisor.value);
            let is_exact = self.compare(Comparison::Equal, product, dividend.value);
            (self.both(are_integers, is_exact), quotient)
        } else {
            let floats = self.require_floats(Native::Divide, operands);
            let quotient = self.float_op(FloatOp::Divide, &floats);
            self.as_integer(quotient)
        };
        self.fallback(holds, quotient, routine, &operands, result)
    }
}

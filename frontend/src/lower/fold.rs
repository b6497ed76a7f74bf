//! Operations on constants. One that would panic is left for the program to run.

use pit_abi::Kinds;
use pit_unit_format::builder::Constants;
use pit_unit_format::{Constant, Evaluator, Opcode, Operand};

/// The longest text that folding makes. Each step of a chain keeps a copy, so a long chain would be quadratic.
const FOLDED_TEXT_LIMIT: usize = 256;

pub(super) fn is_truthy(constant: Constant<'_>) -> bool {
    !matches!(constant, Constant::Null | Constant::Logical(false) | Constant::Number(0.0) | Constant::Text(""))
}

pub(super) fn kind(constant: Constant<'_>) -> Kinds {
    match constant {
        Constant::Null => Kinds::NULL,
        Constant::Logical(false) => Kinds::FALSE,
        Constant::Logical(true) => Kinds::TRUE,
        Constant::Number(_) => Kinds::NUMBER,
        Constant::Text(_) => Kinds::TEXT,
    }
}

#[inline]
pub(super) fn fold(constants: &mut Constants, opcode: Opcode, operands: &[Operand]) -> Option<Operand> {
    match *operands {
        [operand] if operand.is_constant() => unary(constants, opcode, operand),
        [left, right] if left.is_constant() && right.is_constant() => binary(constants, opcode, left, right),
        _ => None,
    }
}

fn unary(constants: &mut Constants, opcode: Opcode, operand: Operand) -> Option<Operand> {
    match (opcode, constants.get(operand)?) {
        (Opcode::Not, constant) => Some(Constants::logical(!is_truthy(constant))),
        (_, Constant::Number(number)) => evaluate(constants, opcode, number, number),
        _ => None,
    }
}

fn binary(constants: &mut Constants, opcode: Opcode, left: Operand, right: Operand) -> Option<Operand> {
    match (opcode, constants.get(left)?, constants.get(right)?) {
        (Opcode::Equal, ..) => Some(Constants::logical(left == right)),
        (_, Constant::Number(left), Constant::Number(right)) => evaluate(constants, opcode, left, right),
        (Opcode::Add | Opcode::Join, Constant::Text(left), Constant::Text(right)) => {
            let joined = (left.len() + right.len() <= FOLDED_TEXT_LIMIT).then(|| [left, right].concat())?;
            Some(constants.text(&joined))
        }
        _ => None,
    }
}

fn evaluate(constants: &mut Constants, opcode: Opcode, first: f64, last: f64) -> Option<Operand> {
    Some(match opcode.operator()?.evaluator {
        Evaluator::Unary(evaluate) => constants.number(evaluate(first)),
        Evaluator::Binary(evaluate) => constants.number(evaluate(first, last)),
        Evaluator::Order(holds) => Constants::logical(holds(first, last)),
    })
}

//! Operations on constants. One that would panic is left for the program to run.

use pit_abi::{Kinds, number};
use pit_unit_format::builder::Constants;
use pit_unit_format::{Constant, Opcode, Operand};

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
    let result = match (opcode, constants.get(operand)?) {
        (Opcode::Not, constant) => return Some(Constants::logical(!is_truthy(constant))),
        (Opcode::Negate, Constant::Number(number)) => -number,
        (Opcode::Plus, Constant::Number(number)) => number,
        (Opcode::Floor, Constant::Number(number)) => number.floor(),
        (Opcode::Abs, Constant::Number(number)) => number.abs(),
        _ => return None,
    };
    Some(constants.number(result))
}

fn binary(constants: &mut Constants, opcode: Opcode, left: Operand, right: Operand) -> Option<Operand> {
    match (opcode, constants.get(left)?, constants.get(right)?) {
        (Opcode::Equal, ..) => Some(Constants::logical(left == right)),
        (_, Constant::Number(left), Constant::Number(right)) => {
            compare(opcode, left, right).or_else(|| Some(constants.number(arithmetic(opcode, left, right)?)))
        }
        (Opcode::Add | Opcode::Join, Constant::Text(left), Constant::Text(right)) => {
            let joined = (left.len() + right.len() <= FOLDED_TEXT_LIMIT).then(|| [left, right].concat())?;
            Some(constants.text(&joined))
        }
        _ => None,
    }
}

fn compare(opcode: Opcode, left: f64, right: f64) -> Option<Operand> {
    Some(Constants::logical(match opcode {
        Opcode::Less => left < right,
        Opcode::LessEqual => left <= right,
        Opcode::Greater => left > right,
        Opcode::GreaterEqual => left >= right,
        _ => return None,
    }))
}

fn arithmetic(opcode: Opcode, left: f64, right: f64) -> Option<f64> {
    Some(match opcode {
        Opcode::Add => left + right,
        Opcode::Subtract => left - right,
        Opcode::Multiply => left * right,
        Opcode::Divide => left / right,
        Opcode::FloorDivide => number::floor_divide(left, right),
        Opcode::Modulo => number::modulo(left, right),
        Opcode::Power => number::power(left, right),
        Opcode::Min => left.min(right),
        Opcode::Max => left.max(right),
        _ => return None,
    })
}

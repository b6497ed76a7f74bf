//! The operators on numbers. Constant folding, the analysis, the optimizer, the interpreters and the audits all read
//! this one table.

use pit_abi::natives::Effects;
use pit_abi::{Kinds, Native, number};

use crate::Opcode;

/// What an operator makes of numbers. A result that is not finite stands for null.
#[derive(Clone, Copy)]
pub enum Evaluator {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    Order(fn(f64, f64) -> bool),
}

#[derive(Clone, Copy)]
pub struct Operator {
    /// Its whole meaning, on any operands.
    pub routine: Native,
    /// How it is written, unless that is as a call.
    pub symbol: Option<&'static str>,
    /// The kinds of operand that it has a use for.
    pub operands: Kinds,
    /// Whether it panics unless its operands are all of one of those kinds. If not, it gives null for what it cannot use.
    pub is_strict: bool,
    pub evaluator: Evaluator,
}

macro_rules! operators {
    ($($name:ident $symbol:expr, [$($kind:ident),+], $evaluator:expr;)*) => {
        impl Opcode {
            #[inline]
            pub const fn operator(self) -> Option<&'static Operator> {
                use Evaluator::*;
                match self {
                    $(Self::$name => Some(&const {
                        let operands = Kinds::NONE$(.or(Kinds::$kind))+;
                        let is_strict = Native::$name.effects().has(Effects::PANICS);
                        Operator { routine: Native::$name, symbol: $symbol, operands, is_strict, evaluator: $evaluator }
                    }),)*
                    _ => None,
                }
            }
        }

        impl Operator {
            pub const fn of_routine(routine: Native) -> Option<&'static Self> {
                match routine {
                    $(Native::$name => Opcode::$name.operator(),)*
                    _ => None,
                }
            }
        }
    };
}

operators! {
    Add Some("+"), [NUMBER, TEXT], Binary(|left, right| left + right);
    Subtract Some("-"), [NUMBER], Binary(|left, right| left - right);
    Multiply Some("*"), [NUMBER], Binary(|left, right| left * right);
    Divide Some("/"), [NUMBER], Binary(|left, right| left / right);
    FloorDivide Some("//"), [NUMBER], Binary(number::floor_divide);
    Modulo Some("%"), [NUMBER], Binary(number::modulo);
    Power Some("**"), [NUMBER], Binary(number::power);
    Min None, [NUMBER, ARRAY], Binary(f64::min);
    Max None, [NUMBER, ARRAY], Binary(f64::max);
    Negate Some("-"), [NUMBER], Unary(|operand| -operand);
    Plus Some("+"), [NUMBER], Unary(|operand| operand);
    Floor None, [NUMBER], Unary(f64::floor);
    Abs None, [NUMBER], Unary(f64::abs);
    Less Some("<"), [NUMBER, TEXT], Order(|left, right| left < right);
    LessEqual Some("<="), [NUMBER, TEXT], Order(|left, right| left <= right);
    Greater Some(">"), [NUMBER, TEXT], Order(|left, right| left > right);
    GreaterEqual Some(">="), [NUMBER, TEXT], Order(|left, right| left >= right);
}

//! The functions of the `math` modules, in radians. Those that never give null must be given numbers in their domain.

use pit_abi::Value;

use super::numbers::give;
use crate::{Actor, Outcome};

/// Adding zero keeps the sign of a negative zero from showing.
#[inline(always)]
fn operand(value: Value) -> Option<f64> {
    value.as_number().map(|number| number + 0.0)
}

macro_rules! functions {
    ($($name:ident => $routine:ident),*) => {$(
        #[inline]
        pub fn $name(_: &mut Actor, value: Value) -> Outcome {
            give(operand(value).map(libm::$routine))
        }
    )*};
}

functions! {
    sqrt => sqrt,
    sine => sin,
    cosine => cos,
    tangent => tan,
    arc_sine => asin,
    arc_cosine => acos,
    arc_tangent => atan,
    exponential => exp,
    decimal_logarithm => log10,
    binary_logarithm => log2
}

/// The routine is so short that it pays to leave out the tests for a zero and for a whole result.
#[inline]
pub fn natural_logarithm(_: &mut Actor, value: Value) -> Outcome {
    Ok(value.as_number().map_or(Value::NULL, |number| Value::fraction(libm::log(number))))
}

pub fn arc_tangent2(_: &mut Actor, numerator: Value, denominator: Value) -> Outcome {
    give(operand(numerator).zip(operand(denominator)).map(|(y, x)| libm::atan2(y, x)))
}

/// Any root but the square one.
pub fn root(_: &mut Actor, value: Value, degree: Value) -> Outcome {
    let power = operand(degree).map(|degree| (degree, 1.0 / degree)).filter(|(_, power)| power.is_finite());
    let root = |(number, (degree, power))| if degree == 3.0 { libm::cbrt(number) } else { libm::pow(number, power) };
    give(operand(value).zip(power).map(root))
}

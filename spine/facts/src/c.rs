//! What is known of the values that go to C and come from it.

use pit_abi::c::{Signature, Type};
use pit_abi::natives::rows::ADDRESS;
use pit_abi::{Kinds, Native};

use crate::fact::{Fact, NumberForm};

fn integers_of(ty: Type) -> Option<Fact> {
    ty.range().map(|(least, greatest)| Fact::numbers(NumberForm::Whole, least as f64, greatest as f64))
}

/// All that [`Type::decode`] can give.
fn values_of(ty: Type) -> Fact {
    match integers_of(ty) {
        Some(integers) if ty.bits() > f64::MANTISSA_DIGITS => integers.or_kinds(Kinds::NULL),
        Some(integers) => integers,
        None if ty.is_float() => Fact::numbers(NumberForm::Fraction, f64::MIN, f64::MAX).or_kinds(Kinds::NULL),
        None => Fact::NULL,
    }
}

/// The result of a call. It is given only numbers and blobs, so no site escapes by it.
pub(crate) fn result(signature: &str) -> Fact {
    values_of(Signature::parse(signature).expect("validation checks it").result())
}

pub(crate) fn address() -> Fact {
    Fact::numbers(NumberForm::Whole, 0.0, ADDRESS)
}

/// The result of a native whose second argument is a type, if it is one of those.
pub(crate) fn native(native: Native, arguments: &[Fact]) -> Option<Fact> {
    let ty = || Type::numbered(arguments[1].value()?);
    match native {
        Native::CInteger => integers_of(ty()?),
        Native::CLoad => ty().map(values_of),
        _ => None,
    }
}

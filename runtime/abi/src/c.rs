//! Calls of C, as the engines make them: which values go in, and as what machine types.
//!
//! A call takes values that have been checked, and gives one value. It allocates nothing and cannot panic. The rest of
//! what a declaration asks for is done around it, by a module that is written for its library.

use core::fmt;

use crate::Value;

/// The most parameters of a C function.
pub const PARAMETER_LIMIT: usize = 14;

/// The words of a blob, counting its header, that hold its count of slots, its count of bits and the array of its bytes.
pub const BLOB_SLOTS_WORD: usize = 1;
pub const BLOB_BITS_WORD: usize = 2;
pub const BLOB_BYTES_WORD: usize = 3;
/// A handle is a blob with this many slots, which no other has.
pub const HANDLE_SLOTS: usize = 5;
/// The words of a handle that hold C's pointer, and the number of its type or, once it is closed, null.
pub const HANDLE_POINTER_WORD: usize = 4;
pub const HANDLE_TYPE_WORD: usize = 5;

/// The type of a parameter or a result. An address that no collection can change travels as an `Int64`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Float,
    Double,
    /// A blob or null, which the call itself turns into the address of the bytes. Only a parameter.
    Blob,
    /// An open handle or null, which the call itself turns into its pointer. Only a parameter.
    Handle,
    /// Only a result, which is null.
    Void,
}

impl Type {
    /// By discriminant.
    const ALL: [(Self, &str); 13] = [
        (Self::Int8, "int8"),
        (Self::Uint8, "uint8"),
        (Self::Int16, "int16"),
        (Self::Uint16, "uint16"),
        (Self::Int32, "int32"),
        (Self::Uint32, "uint32"),
        (Self::Int64, "int64"),
        (Self::Uint64, "uint64"),
        (Self::Float, "float"),
        (Self::Double, "double"),
        (Self::Blob, "blob"),
        (Self::Handle, "handle"),
        (Self::Void, "void"),
    ];

    /// The type whose discriminant a native has been given.
    pub fn numbered(number: Value) -> Option<Self> {
        Self::ALL.get(usize::try_from(number.0).ok()?).map(|&(ty, _)| ty)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|&&(_, other)| other == name).map(|&(ty, _)| ty)
    }

    pub const fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    pub const fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Int8 | Self::Uint8 => 8,
            Self::Int16 | Self::Uint16 => 16,
            Self::Int32 | Self::Uint32 | Self::Float => 32,
            Self::Int64 | Self::Uint64 | Self::Double | Self::Blob | Self::Handle => 64,
        }
    }

    /// The least and the greatest integer, if it is a type of integers.
    pub const fn range(self) -> Option<(i64, u64)> {
        match self {
            Self::Float | Self::Double | Self::Blob | Self::Handle | Self::Void => None,
            _ if self.is_signed() => Some((i64::MIN >> (64 - self.bits()), u64::MAX >> (65 - self.bits()))),
            _ => Some((0, u64::MAX >> (64 - self.bits()))),
        }
    }

    /// What C passes in place of a narrow integer after a `...`.
    pub const fn promoted(self) -> Self {
        match self {
            Self::Int8 | Self::Uint8 | Self::Int16 | Self::Uint16 => Self::Int32,
            other => other,
        }
    }

    /// The bits of a number that this type can hold, in the low end of a word.
    #[inline]
    pub fn encode(self, number: Value) -> u64 {
        // The sum turns negative zero, which the language does not have, into zero.
        let float = || number.as_number().unwrap_or_default() + 0.0;
        match self {
            Self::Float => (float() as f32).to_bits().into(),
            Self::Double => float().to_bits(),
            _ if number.is_integer() => number.0,
            Self::Uint64 => float() as u64,
            _ => float() as i64 as u64,
        }
    }

    /// What the low end of a word holds, or null if no number is exactly that.
    #[inline]
    pub fn decode(self, bits: u64) -> Value {
        match self {
            Self::Void | Self::Blob | Self::Handle => Value::NULL,
            Self::Float => Value::number(f32::from_bits(bits as u32).into()),
            Self::Double => Value::number(f64::from_bits(bits)),
            Self::Int64 if !is_exact((bits as i64).unsigned_abs()) => Value::NULL,
            Self::Uint64 if !is_exact(bits) => Value::NULL,
            Self::Uint64 => i64::try_from(bits).map_or(Value::number(bits as f64), Value::integer),
            _ if self.is_signed() => Value::integer((bits << (64 - self.bits())) as i64 >> (64 - self.bits())),
            _ => Value(bits & u64::MAX >> (64 - self.bits())),
        }
    }
}

/// Whether a double has room for all the significant bits.
const fn is_exact(magnitude: u64) -> bool {
    magnitude.leading_zeros() + magnitude.trailing_zeros() >= u64::BITS - f64::MANTISSA_DIGITS
}

/// The types of a call, in one word. Its text is the result and then the parameters, as in `int32:handle:etc:int64`,
/// where `etc` is C's `...`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature(u64);

impl Signature {
    /// Each part of the text takes four bits, the first lowest: one more than its type, or this.
    const ETC: u64 = 0xF;

    /// If the function is variadic, `fixed` says how many of the parameters come before its `...`.
    pub fn new(result: Type, parameters: &[Type], fixed: Option<usize>) -> Self {
        assert!(parameters.len() <= PARAMETER_LIMIT);
        let (before, after) = parameters.split_at(fixed.unwrap_or(parameters.len()));
        let code = |&ty: &Type| ty as u64 + 1;
        let codes = [&result].into_iter().chain(before).map(code).chain(fixed.map(|_| Self::ETC));
        Self(codes.chain(after.iter().map(code)).rev().fold(0, |word, code| word << 4 | code))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (mut types, mut fixed) = (alloc::vec::Vec::new(), None);
        for part in text.split(':') {
            match part {
                "etc" if fixed.is_none() => fixed = Some(types.len().checked_sub(1)?),
                _ => types.push(Type::named(part)?),
            }
        }
        let (&result, parameters) = types.split_first()?;
        let is_sound = !matches!(result, Type::Blob | Type::Handle) && !parameters.contains(&Type::Void);
        (is_sound && parameters.len() <= PARAMETER_LIMIT).then(|| Self::new(result, parameters, fixed))
    }

    /// The types, with nothing in the place of the `...`.
    fn parts(self) -> impl Iterator<Item = Option<Type>> + Clone {
        let codes = (0..u64::BITS / 4).map(move |index| self.0 >> (4 * index) & 0xF);
        codes.take_while(|&code| code != 0).map(|code| Type::ALL.get(code as usize - 1).map(|&(ty, _)| ty))
    }

    pub fn result(self) -> Type {
        self.parts().flatten().next().expect("the result comes first")
    }

    pub fn parameters(self) -> impl Iterator<Item = Type> + Clone {
        self.parts().skip(1).flatten()
    }

    /// How many parameters come before the `...`, if there is one.
    pub fn fixed(self) -> Option<usize> {
        self.parts().skip(1).position(|part| part.is_none())
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = self.parts().map(|part| part.map_or("etc", Type::name)).enumerate();
        names.try_for_each(|(index, name)| write!(formatter, "{}{name}", if index == 0 { "" } else { ":" }))
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn the_longest_signature_reads_back() {
        let parameters = Vec::from_iter(Type::ALL[..12].iter().cycle().take(PARAMETER_LIMIT).map(|&(ty, _)| ty));
        for fixed in [None, Some(1), Some(PARAMETER_LIMIT)] {
            let signature = Signature::new(Type::Void, &parameters, fixed);
            assert_eq!((signature.result(), signature.fixed()), (Type::Void, fixed));
            assert_eq!(Vec::from_iter(signature.parameters()), parameters);
            assert_eq!(Signature::parse(&signature.to_string()), Some(signature));
        }
        assert_eq!(["", "etc:int8", "blob", "int8:void", "int8:etc:etc", "int"].map(Signature::parse), [None; 6]);
    }

    #[test]
    fn integers_are_read_from_the_low_end_alone() {
        let decoded = |ty: Type| ty.decode(u64::MAX).as_number();
        assert_eq!([Type::Int8, Type::Int32, Type::Int64].map(decoded), [Some(-1.0); 3]);
        assert_eq!([Type::Uint8, Type::Uint32].map(decoded), [Some(255.0), Some(u32::MAX.into())]);
        assert_eq!(decoded(Type::Uint64), None);
        assert_eq!([Type::Int16, Type::Uint16].map(Type::range), [Some((-32768, 32767)), Some((0, 65535))]);
    }
}

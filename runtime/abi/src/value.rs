//! One 64-bit word holds any value.
//!
//! No number is infinite or NaN, which frees two windows of 2^52 words. Adding [`DOUBLE_BIAS`] to a double's bits
//! moves one window to around zero and the other to around 2^63:
//!
//! | Top 16 bits | Meaning |
//! |---|---|
//! | within ±2^50, read as signed | that integer |
//! | `7FF8` | null, the logicals and the mark of a disruption |
//! | `7FF9` to `7FFF` | a short text of 0 to 6 characters |
//! | `8000` to `8007` | a [`Tag`] and a 48-bit address |
//! | the rest | a double's bits plus the bias |
//!
//! Words between 2^50 and 2^51 in magnitude mean nothing. So when one addend is an integer and the sum looks like
//! one, the other addend was an integer too. And a word that is no double reads as NaN or infinity once unbiased.
//!
//! A short text is *packed*, with a byte for each Latin-1 character and the first in the low byte, or it is one wide
//! character. So every text of one character is [`Value::FIRST_CHARACTER`] plus its code point.
//!
//! A text that can be short always is, so short texts are equal exactly when their words are. Numbers have no such
//! rule: the runtime makes integers nearly wherever it can, but generated code may leave a whole number, even negative zero,
//! as a double.

use crate::Kinds;

/// Integers are those from `-INTEGER_LIMIT` up to but not including `INTEGER_LIMIT`.
pub const INTEGER_LIMIT: i64 = 1 << INTEGER_BITS;
pub const INTEGER_BITS: u32 = 50;
pub const DOUBLE_BIAS: u64 = 1 << 51;
/// Its sum with a smaller number has the nearest integer to that number in its low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
pub const TAG_SHIFT: u32 = 48;
pub const ADDRESS_MASK: u64 = (1 << TAG_SHIFT) - 1;
/// The most characters in a text that needs no object.
pub const SHORT_TEXT_LIMIT: usize = 6;
/// One more than the greatest code point.
pub const CODE_POINT_END: u64 = char::MAX as u64 + 1;
/// Read as signed, the words below this one are the references.
pub const REFERENCE_END: u64 = 0x8008 << TAG_SHIFT;

/// The top 16 bits of a reference.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u16)]
pub enum Tag {
    Text = 0x8000,
    Array,
    Record,
    Function,
    Blob,
    Regex,
    Actor,
    /// Cells, and objects that only the runtime sees.
    Internal,
}

impl Tag {
    /// The bits in which a record's tag differs from a function's.
    pub const RECORD_OR_FUNCTION: u64 = Self::Record.bits() ^ Self::Function.bits();

    pub const fn bits(self) -> u64 {
        (self as u64) << TAG_SHIFT
    }
}

/// A value. `==` compares words, which is not the language's equality for numbers, long texts, regexes or actors.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Value(pub u64);

impl Value {
    pub const NULL: Self = Self(0x7FF8 << TAG_SHIFT);
    pub const FALSE: Self = Self(Self::NULL.0 + 2);
    pub const TRUE: Self = Self(Self::NULL.0 + 3);
    pub const DISRUPTED: Self = Self(Self::NULL.0 + 4);
    pub const EMPTY_TEXT: Self = Self(0x7FF9 << TAG_SHIFT);
    /// The text of U+0000. The other texts of one character follow it, in order.
    pub const FIRST_CHARACTER: Self = Self(Self::EMPTY_TEXT.0 + (1 << TAG_SHIFT));

    #[inline]
    pub const fn logical(truth: bool) -> Self {
        Self(Self::FALSE.0 + truth as u64)
    }

    /// The nearest number to `whole`.
    #[inline]
    pub const fn integer(whole: i64) -> Self {
        if Self(whole as u64).is_integer() { Self(whole as u64) } else { Self::double(whole as f64) }
    }

    /// An integer if `number` can be one, null if it is not finite, and otherwise a double.
    #[inline]
    pub const fn number(number: f64) -> Self {
        // This takes fewer steps than a cast, which must saturate.
        let whole = Self((number + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()));
        if number + ROUNDER - ROUNDER == number && whole.is_integer() { whole } else { Self::fraction(number) }
    }

    /// A double even if `number` is whole, or null if it is not finite.
    #[inline]
    pub const fn fraction(number: f64) -> Self {
        if number.is_finite() { Self::double(number) } else { Self::NULL }
    }

    const fn double(finite: f64) -> Self {
        Self(finite.to_bits() + DOUBLE_BIAS)
    }

    /// The text of these Latin-1 characters, if they are few enough.
    #[inline]
    pub fn short_text(characters: &[u8]) -> Option<Self> {
        (characters.len() <= SHORT_TEXT_LIMIT).then(|| {
            let packed = characters.iter().rev().fold(0, |packed, &character| packed << 8 | u64::from(character));
            Self(Self::EMPTY_TEXT.0 + ((characters.len() as u64) << TAG_SHIFT) + packed)
        })
    }

    /// The text of one Unicode scalar value.
    #[inline]
    pub const fn character(point: u32) -> Self {
        Self(Self::FIRST_CHARACTER.0 + point as u64)
    }

    #[inline]
    pub const fn reference(tag: Tag, address: usize) -> Self {
        Self(tag.bits() | address as u64)
    }

    /// Whether this is held as an integer. A whole number need not be.
    #[inline]
    pub const fn is_integer(self) -> bool {
        self.0.wrapping_add(INTEGER_LIMIT as u64) < 2 * INTEGER_LIMIT as u64
    }

    #[inline]
    pub const fn is_number(self) -> bool {
        self.0.wrapping_sub(Self::NULL.0) >= REFERENCE_END - Self::NULL.0
    }

    #[inline]
    pub const fn as_number(self) -> Option<f64> {
        if self.is_integer() {
            // On x86 a cast would wait for whatever was last computed in its register, such as the last call's result.
            Some(f64::from_bits(self.0.wrapping_add(ROUNDER.to_bits())) - ROUNDER)
        } else if self.is_number() {
            Some(f64::from_bits(self.0.wrapping_sub(DOUBLE_BIAS)))
        } else {
            None
        }
    }

    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == Self::NULL.0
    }

    #[inline]
    pub const fn is_truthy(self) -> bool {
        match self.as_number() {
            Some(number) => number != 0.0,
            None => !matches!(self, Self::NULL | Self::FALSE | Self::EMPTY_TEXT),
        }
    }

    #[inline]
    pub const fn is_text(self) -> bool {
        self.short_length().is_some() || self.has_tag(Tag::Text)
    }

    /// The length of a short text. To read its bytes as characters, ask for [`Self::packed_length`].
    #[inline]
    pub const fn short_length(self) -> Option<usize> {
        let length = (self.0.wrapping_sub(Self::EMPTY_TEXT.0) >> TAG_SHIFT) as usize;
        if length <= SHORT_TEXT_LIMIT { Some(length) } else { None }
    }

    /// The length of a short text whose low bytes are its characters.
    #[inline]
    pub const fn packed_length(self) -> Option<usize> {
        if self.is_wide_character() { None } else { self.short_length() }
    }

    /// The code point of a text of one character.
    #[inline]
    pub const fn as_character(self) -> Option<u32> {
        let point = self.0.wrapping_sub(Self::FIRST_CHARACTER.0);
        if point < CODE_POINT_END { Some(point as u32) } else { None }
    }

    /// Whether this is a text of one character beyond Latin-1.
    #[inline]
    pub const fn is_wide_character(self) -> bool {
        // One comparison, so that no branch depends on whether a packed text has one character or more.
        const FIRST: u32 = u8::MAX as u32 + 1;
        self.0.wrapping_sub(Self::character(FIRST).0) < CODE_POINT_END - FIRST as u64
    }

    #[inline]
    pub const fn is_reference(self) -> bool {
        (self.0 as i64) < REFERENCE_END as i64
    }

    #[inline]
    pub const fn has_tag(self, tag: Tag) -> bool {
        self.0 >> TAG_SHIFT == tag as u64
    }

    /// The address in a reference.
    #[inline]
    pub const fn address(self) -> usize {
        (self.0 & ADDRESS_MASK) as usize
    }

    #[inline]
    pub const fn kind(self) -> Kinds {
        if self.is_number() {
            Kinds::NUMBER
        } else if self.is_reference() {
            // Tags and kinds are declared in the same order.
            Kinds(Kinds::TEXT.0 << ((self.0 >> TAG_SHIFT) - Tag::Text as u64))
        } else {
            match self {
                Self::NULL => Kinds::NULL,
                Self::FALSE => Kinds::FALSE,
                Self::TRUE => Kinds::TRUE,
                Self::DISRUPTED => Kinds::DISRUPTED,
                _ => Kinds::TEXT,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_at_every_edge_read_back() {
        let limit = INTEGER_LIMIT as f64;
        for magnitude in [0.0, 5e-324, 0.5, 1.0, limit - 1.0, limit - 0.5, limit, limit + 1.0, f64::MAX]
            .into_iter()
            .chain((51..66).flat_map(|power| [1.0, 1.5].map(|scale| scale * 2f64.powi(power))))
        {
            for number in [magnitude, -magnitude] {
                let value = Value::number(number);
                assert_eq!((value.as_number(), value.kind()), (Some(number), Kinds::NUMBER));
                assert_eq!(value.is_integer(), number.fract() == 0.0 && (-limit..limit).contains(&number));
            }
        }
        assert_eq!([f64::NAN, f64::INFINITY, f64::NEG_INFINITY].map(Value::number), [Value::NULL; 3]);
    }

    #[test]
    fn every_character_is_short_and_only_latin1_is_packed() {
        for point in (char::MIN..=char::MAX).map(u32::from) {
            let (text, byte) = (Value::character(point), u8::try_from(point).ok());
            assert_eq!((text.kind(), text.short_length(), text.as_character()), (Kinds::TEXT, Some(1), Some(point)));
            assert_eq!(text.packed_length().map(|_| text), byte.and_then(|byte| Value::short_text(&[byte])));
        }
        let pair = Value::short_text(&[0, 1]).unwrap();
        assert_eq!((pair.packed_length(), pair.as_character()), (Some(2), None));
    }

    #[test]
    fn only_doubles_are_finite_once_unbiased() {
        let texts = [Value::EMPTY_TEXT, Value::short_text(&[255; 6]).unwrap(), Value::reference(Tag::Text, 8)];
        assert!(texts.iter().all(|text| text.kind() == Kinds::TEXT));
        let cell = Value::reference(Tag::Internal, ADDRESS_MASK as usize);
        assert_eq!(cell.kind(), Kinds::CELL);
        let integers = [-INTEGER_LIMIT, 0, INTEGER_LIMIT - 1].map(Value::integer);
        for value in [Value::NULL, Value::TRUE, cell].iter().chain(&texts).chain(&integers) {
            assert!(!f64::from_bits(value.0.wrapping_sub(DOUBLE_BIAS)).is_finite(), "{value:?}");
        }
    }
}

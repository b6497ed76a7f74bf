//! The lattice.

use std::fmt;

use pit_abi::value::INTEGER_LIMIT;
use pit_abi::{Kinds, Value};
use pit_unit_format::Constant;

use crate::ids::SiteSet;

/// What is known of how a number is held. Each form includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum NumberForm {
    /// Whole, and held as an integer whenever it can be. No test of a value proves this; only its making does.
    Whole,
    /// Any number, though nothing suggests a fraction. Code guesses that it is an integer.
    Loose,
    /// Any number, and likely a fraction. Code keeps it as a double.
    Fraction,
    /// Any number, from where fractions lie among other kinds of value. That says little of what this one is.
    Mixed,
}

impl NumberForm {
    /// The form of arithmetic on the two.
    pub(crate) fn combined(self, other: Self) -> Self {
        let as_operand = |form| if form == Self::Mixed { Self::Loose } else { form };
        as_operand(self).max(as_operand(other))
    }
}

/// A superset of the values that something may be.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fact {
    pub kinds: Kinds,
    /// The kinds of tracked object that may come from anywhere, and text unless it is unique; shifted down to fit a byte.
    unknown: u8,
    pub form: NumberForm,
    /// Where its other objects come from. Sites of a kind outside `kinds` do not count.
    pub(crate) sites: SiteSet,
    /// The finite bounds of its numbers. With no numbers, `low` is above `high`.
    pub low: f64,
    pub high: f64,
}

/// The kinds of object that have sites.
pub const TRACKED: Kinds = Kinds::ARRAY.or(Kinds::RECORD).or(Kinds::FUNCTION).or(Kinds::CELL);
const UNKNOWN_SHIFT: u32 = Kinds::TEXT.0.trailing_zeros();

/// Baseline x86 calls the C library to round, which this avoids. Every double from 2^52 up is whole.
#[inline]
fn is_whole(number: f64) -> bool {
    const ROUNDER: f64 = (1u64 << 52) as f64;
    number.abs() >= ROUNDER || number.abs() + ROUNDER - ROUNDER == number.abs()
}

impl Fact {
    /// No value at all: what a computation gives if it never finishes.
    pub const NONE: Self = Self::of(Kinds::NONE);
    pub const NULL: Self = Self::of(Kinds::NULL);
    pub const ANY: Self = Self::of(Kinds::ANY);
    /// A text that is short, or one of the program's constants, of which an image has one copy each.
    pub(crate) const UNIQUE_TEXT: Self = Self { unknown: 0, ..Self::of(Kinds::TEXT) };

    /// Any value of these kinds.
    pub const fn of(kinds: Kinds) -> Self {
        let has_numbers = kinds.meets(Kinds::NUMBER);
        Self {
            kinds,
            unknown: ((kinds.0 & TRACKED.or(Kinds::TEXT).0) >> UNKNOWN_SHIFT) as u8,
            form: if has_numbers { NumberForm::Loose } else { NumberForm::Whole },
            sites: SiteSet::EMPTY,
            low: if has_numbers { f64::MIN } else { f64::INFINITY },
            high: if has_numbers { f64::MAX } else { f64::NEG_INFINITY },
        }
    }

    /// The results of arithmetic within these bounds. An infinite bound admits null.
    pub fn numbers(form: NumberForm, low: f64, high: f64) -> Self {
        let overflow = if low.is_finite() && high.is_finite() { Kinds::NONE } else { Kinds::NULL };
        Self { form, ..Self::of(Kinds::NUMBER | overflow) }.bounded(low, high)
    }

    pub fn number(number: f64) -> Self {
        if number.is_finite() {
            let form = if is_whole(number) { NumberForm::Whole } else { NumberForm::Fraction };
            Self { form, low: number + 0.0, high: number + 0.0, ..Self::of(Kinds::NUMBER) }
        } else {
            Self::NULL
        }
    }

    pub fn logical(may_be_false: bool, may_be_true: bool) -> Self {
        let kind = |possible, kinds| if possible { kinds } else { Kinds::NONE };
        Self::of(kind(may_be_false, Kinds::FALSE) | kind(may_be_true, Kinds::TRUE))
    }

    pub(crate) fn objects(kinds: Kinds, sites: SiteSet) -> Self {
        Self { kinds, sites, ..Self::NONE }
    }

    pub(crate) fn constant(constant: Constant<'_>) -> Self {
        match constant {
            Constant::Null => Self::NULL,
            Constant::Logical(truth) => Self::logical(!truth, truth),
            Constant::Number(number) => Self::number(number),
            Constant::Text(_) => Self::UNIQUE_TEXT,
        }
    }

    /// All of it, in the form that is quickest to compare and to hash. No bound is NaN or a negative zero.
    #[inline]
    pub(crate) fn words(self) -> [u64; 3] {
        let Self { kinds, unknown, form, sites, low, high } = self;
        let head = u64::from(kinds.0) | u64::from(unknown) << 16 | (form as u64) << 24;
        [head | u64::from(sites.as_u32()) << 32, low.to_bits(), high.to_bits()]
    }

    /// The words of all the rest of it, with nothing in the upper half of the first.
    #[inline]
    pub(crate) fn without_sites(self) -> [u64; 3] {
        self.with_sites(SiteSet::EMPTY).words()
    }

    #[inline]
    pub(crate) fn with_sites(self, sites: SiteSet) -> Self {
        Self { sites, ..self }
    }

    /// The same values, as if its objects came from anywhere.
    pub fn untracked(self) -> Self {
        Self { unknown: Self::of(self.kinds).unknown, sites: SiteSet::EMPTY, ..self }
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.kinds.is_empty()
    }

    #[inline]
    pub fn may_be(self, kinds: Kinds) -> bool {
        self.kinds.meets(kinds)
    }

    #[inline]
    pub fn is(self, kinds: Kinds) -> bool {
        self.kinds.within(kinds)
    }

    /// The kinds of object that may come from anywhere.
    pub fn unknown(self) -> Kinds {
        Kinds(u16::from(self.unknown) << UNKNOWN_SHIFT) & TRACKED
    }

    /// Whether its texts, if it has any, are all short or constants. Two such are equal only if their words are.
    pub fn texts_are_unique(self) -> bool {
        !Kinds(u16::from(self.unknown) << UNKNOWN_SHIFT).meets(Kinds::TEXT)
    }

    /// Whether all its numbers, if it has any, are held as integers.
    pub fn numbers_are_integers(self) -> bool {
        self.form == NumberForm::Whole && self.low >= -INTEGER_LIMIT as f64 && self.high < INTEGER_LIMIT as f64
    }

    pub fn is_integer(self) -> bool {
        self.kinds == Kinds::NUMBER && self.numbers_are_integers()
    }

    /// Whether it is best held as a raw double, with anything not finite for null.
    pub fn is_float(self) -> bool {
        self.form == NumberForm::Fraction && self.is(Kinds::NUMBER | Kinds::NULL)
    }

    pub fn includes(self, number: f64) -> bool {
        self.low <= number && number <= self.high
    }

    /// The one value that it can be, if that is no object.
    pub fn value(self) -> Option<Value> {
        match self.kinds {
            Kinds::NULL => Some(Value::NULL),
            Kinds::FALSE => Some(Value::FALSE),
            Kinds::TRUE => Some(Value::TRUE),
            Kinds::NUMBER if self.low == self.high => Some(Value::number(self.low)),
            _ => None,
        }
    }

    /// The part that is of these kinds.
    #[inline]
    pub fn only(self, kinds: Kinds) -> Self {
        let most = Self::of(self.kinds & kinds);
        let numbers = if most.may_be(Kinds::NUMBER) { self } else { most };
        let sites = if most.may_be(TRACKED) { self.sites } else { SiteSet::EMPTY };
        Self { kinds: most.kinds, unknown: self.unknown & most.unknown, sites, ..numbers }
    }

    pub fn without(self, kinds: Kinds) -> Self {
        self.only(self.kinds - kinds)
    }

    /// The part whose numbers are within these bounds.
    #[inline]
    pub fn bounded(self, low: f64, high: f64) -> Self {
        let is_loose = |bound| self.form == NumberForm::Whole && !is_whole(bound);
        let (low, high) =
            (if is_loose(low) { low.ceil() } else { low }, if is_loose(high) { high.floor() } else { high });
        // Adding zero turns a negative zero into the ordinary one.
        let (low, high) = (self.low.max(low) + 0.0, self.high.min(high) + 0.0);
        if low <= high { Self { low, high, ..self } } else { self.without(Kinds::NUMBER) }
    }

    /// The part that is not this number, as far as bounds can say it.
    pub(crate) fn except(self, number: f64) -> Self {
        if self.low == number {
            self.bounded(number.next_up(), f64::MAX)
        } else if self.high == number {
            self.bounded(f64::MIN, number.next_down())
        } else {
            self
        }
    }

    pub fn truthy(self) -> Self {
        self.without(Kinds::NULL | Kinds::FALSE).except(0.0)
    }

    pub fn falsy(self) -> Self {
        self.only(Kinds::NULL | Kinds::FALSE | Kinds::NUMBER | Kinds::TEXT).bounded(0.0, 0.0)
    }

    /// The union with a fact that has no sites. Only the analysis can join any two.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        debug_assert!(other.sites == SiteSet::EMPTY);
        self.joined(other, self.sites)
    }

    pub fn or_kinds(self, kinds: Kinds) -> Self {
        self.or(Self::of(kinds))
    }

    #[inline]
    pub(crate) fn joined(self, other: Self, sites: SiteSet) -> Self {
        let (kinds, form) = (self.kinds | other.kinds, self.form.max(other.form));
        Self {
            kinds,
            unknown: self.unknown | other.unknown,
            form: if form == NumberForm::Fraction && !kinds.within(Kinds::NUMBER | Kinds::NULL) {
                NumberForm::Mixed
            } else {
                form
            },
            sites,
            low: if self.low < other.low { self.low } else { other.low },
            high: if self.high > other.high { self.high } else { other.high },
        }
    }
}

impl PartialEq for Fact {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.words().into_iter().zip(other.words()).fold(0, |all, (own, other)| all | own ^ other) == 0
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.kinds)?;
        if !self.may_be(Kinds::NUMBER) {
            return Ok(());
        }
        let form = match self.form {
            NumberForm::Whole => "whole ",
            NumberForm::Loose | NumberForm::Mixed => "",
            NumberForm::Fraction => "float ",
        };
        let bound = |bound: f64| match bound.abs() {
            1e308.. => String::new(),
            0.0 | 1e-6..1e16 => bound.to_string(),
            _ => format!("{bound:e}"),
        };
        match (bound(self.low), bound(self.high)) {
            (low, high) if low.is_empty() && high.is_empty() && form.is_empty() => Ok(()),
            (low, high) if low.is_empty() && high.is_empty() => write!(formatter, " ({})", form.trim_end()),
            (low, high) if low == high => write!(formatter, " ({low})"),
            (low, high) => write!(formatter, " ({form}{low}..{high})"),
        }
    }
}

impl fmt::Debug for Fact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

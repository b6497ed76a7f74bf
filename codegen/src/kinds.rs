//! The comparisons that tell what a word holds.

use cranelift_codegen::ir::condcodes::IntCC;
use pit_abi::value::{DOUBLE_BIAS, REFERENCE_END, TAG_SHIFT, Tag};
use pit_abi::{Kinds, Value};
use pit_optimize::ir::Comparison;
use smallvec::{SmallVec, smallvec};

/// Each kind and its first word. A kind ends where the next begins, and numbers wrap round to the first.
const CODE_SPACE: [(Kinds, u64); 13] = [
    (Kinds::NULL, Value::NULL.0),
    (Kinds::FALSE, Value::FALSE.0),
    (Kinds::TRUE, Value::TRUE.0),
    (Kinds::DISRUPTED, Value::DISRUPTED.0),
    (Kinds::TEXT, Value::EMPTY_TEXT.0),
    (Kinds::ARRAY, Tag::Array.bits()),
    (Kinds::RECORD, Tag::Record.bits()),
    (Kinds::FUNCTION, Tag::Function.bits()),
    (Kinds::BLOB, Tag::Blob.bits()),
    (Kinds::REGEX, Tag::Regex.bits()),
    (Kinds::ACTOR, Tag::Actor.bits()),
    (Kinds::CELL, Tag::Internal.bits()),
    (Kinds::NUMBER, REFERENCE_END),
];
/// How many kinds at the start of the code space have one value each.
const SINGLE_VALUED: usize = 4;

pub(crate) const ALWAYS_FALSY: Kinds = Kinds::NULL.or(Kinds::FALSE);

/// Adds to a word, shifts the sum, and compares that with some bits.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub addend: u64,
    pub shift: Shift,
    pub condition: IntCC,
    pub bits: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Shift {
    None,
    /// Right, to leave the top 16 bits.
    ToTag,
    /// Left by one.
    PastSign,
}

impl Test {
    pub fn new(condition: IntCC, bits: u64) -> Self {
        Self { addend: 0, shift: Shift::None, condition, bits }
    }

    pub fn for_tag(tag: u64) -> Self {
        Self { shift: Shift::ToTag, ..Self::new(IntCC::Equal, tag) }
    }
}

/// The comparison for words.
pub(crate) fn condition(comparison: Comparison) -> IntCC {
    match comparison {
        Comparison::Equal => IntCC::Equal,
        Comparison::Less => IntCC::SignedLessThan,
        Comparison::LessEqual => IntCC::SignedLessThanOrEqual,
        Comparison::Below => IntCC::UnsignedLessThan,
    }
}

/// A word of the known kinds is of the wanted ones if it passes any of these. `None` means that it always is.
pub(crate) fn tests_for(wanted: Kinds, known: Kinds) -> Option<SmallVec<[Test; 2]>> {
    // References are negative, and what has no parts is positive.
    let (negative, positive) = (Kinds::REFERENCE - Kinds::TEXT, Kinds::NULL | Kinds::LOGICAL | Kinds::DISRUPTED);
    let signs = [(negative, positive, IntCC::SignedLessThan), (positive, negative, IntCC::SignedGreaterThanOrEqual)];
    for (these, others, condition) in signs {
        if (wanted & known).within(these) && (known - wanted).within(others) {
            return Some(smallvec![Test::new(condition, 0)]);
        }
    }
    for (kinds, condition) in [(wanted & known, IntCC::Equal), (known - wanted, IntCC::NotEqual)] {
        if let Some(&(_, only)) = CODE_SPACE[..SINGLE_VALUED].iter().find(|&&(kind, _)| kind == kinds) {
            return Some(smallvec![Test::new(condition, only)]);
        }
    }
    // One test covers each run of kinds that has no unwanted one in it.
    let is_unwanted = |index: usize| CODE_SPACE[index].0.within(known - wanted);
    let start = (0..CODE_SPACE.len()).find(|&index| is_unwanted(index))?;
    let ring: [usize; CODE_SPACE.len()] = std::array::from_fn(|index| (start + index) % CODE_SPACE.len());
    let test = |run: &[usize]| {
        let mut members = run.iter().filter(|&&index| CODE_SPACE[index].0.meets(wanted & known));
        let &first = members.next()?;
        let (low, end) =
            (CODE_SPACE[first].1, CODE_SPACE[(members.next_back().unwrap_or(&first) + 1) % CODE_SPACE.len()].1);
        Some(if end.wrapping_sub(low) == 1 << TAG_SHIFT && low.trailing_zeros() >= TAG_SHIFT {
            Test::for_tag(low >> TAG_SHIFT)
        } else {
            Test { addend: low.wrapping_neg(), ..Test::new(IntCC::UnsignedLessThan, end.wrapping_sub(low)) }
        })
    };
    Some(ring.split(|&index| is_unwanted(index)).filter_map(test).collect())
}

/// A word of these kinds passes all of these unless it is the empty text or a zero.
pub(crate) fn tests_for_substance(kinds: Kinds, has_only_integers: bool) -> impl Iterator<Item = Test> {
    let (differs, has_numbers) = (|bits| Test::new(IntCC::NotEqual, bits), kinds.meets(Kinds::NUMBER));
    let double = Test { addend: DOUBLE_BIAS.wrapping_neg(), shift: Shift::PastSign, ..differs(0) };
    [
        (kinds.meets(Kinds::TEXT), differs(Value::EMPTY_TEXT.0)),
        (has_numbers, differs(0)),
        (has_numbers && !has_only_integers, double),
    ]
    .into_iter()
    .filter_map(|(applies, test)| applies.then_some(test))
}

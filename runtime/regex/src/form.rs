//! The compiled form of a regex: a [`Header`], the tables that instructions name, and the instructions, as 32-bit words.
//!
//! Only the build of `pit` that wrote a form ever reads it, so the layout may change freely.

use core::marker::PhantomData;
use core::slice;

/// The value of a slot that holds no position, and the bound of a count that has none.
pub(crate) const NONE: u32 = u32::MAX;
/// How many characters a vector holds.
pub(crate) const LANES: usize = 16;
/// How many characters a [`Filter`] looks at for each position.
pub(crate) const PROBES: usize = 3;
/// How many characters a search with no landmark passes before it thinks of using one.
pub(crate) const UNGUIDED: u32 = 2048;
pub(crate) const ASCII_END: u32 = 0x80;

/// A compiled regex.
#[derive(Clone, Copy)]
pub struct Form<'a> {
    start: *const u32,
    words: PhantomData<&'a [u32]>,
}

// SAFETY: a form is a shared reference to words that never change.
unsafe impl Sync for Form<'_> {}
// SAFETY: as above.
unsafe impl Send for Form<'_> {}

/// What is stored in a form as it is in memory.
///
/// # Safety
///
/// The type must have no padding, and a size that is a multiple of a word's, and be aligned no more than a word.
pub(crate) unsafe trait Plain: Sized {
    fn words(&self) -> &[u32] {
        const { assert!(align_of::<Self>() == 4) };
        // SAFETY: the trait's promise.
        unsafe { slice::from_raw_parts(core::ptr::from_ref(self).cast(), size_of::<Self>() / 4) }
    }
}

#[repr(C)]
pub(crate) struct Header {
    /// The whole match is group 0. Group `n` has slots `2n` and `2n + 1`.
    pub groups: u32,
    /// Those of the groups, and then those of the loops and look-arounds.
    pub slots: u32,
    /// Whether a match can leave a group unused, so that each attempt must clear them.
    pub has_optional_groups: u32,
    /// The offset of the instructions, and their number.
    pub program: u32,
    pub instructions: u32,
    /// The index after a run with no maximum that starts every match, or 0. If an attempt fails, so would one that
    /// starts further into that run, since it could only end the run at places that have been tried.
    pub after_leading_run: u32,
    /// Whether it has no groups, and passes [`is_straight`].
    pub is_straight: u32,
    /// How many states a simulation has, or 0 if the regex cannot be simulated.
    pub states: u32,
    /// If it cannot, the offset of a [`Liveness`], and otherwise 0.
    pub liveness: u32,
    /// Whether a match can start only at the start of the text.
    pub is_anchored: u32,
    /// How far from the end of the text a match can start, or `NONE`.
    pub farthest_from_end: u32,
    /// The offset of a list of the ways to search, the likeliest first: the offset of a [`Landmark`], or 0 for none.
    pub landmarks: u32,
    /// How far a search goes before it first looks at those.
    pub unguided: u32,
    /// The offset of a list: for each group but the first, its name's code points and then a 0.
    pub names: u32,
    /// Passes every position at which a match can start.
    pub starts: Filter,
}

/// A quick test of a position, which passes if the characters at a few distances from it all belong to one of eight
/// *buckets*. A character belongs to those whose bits are set both for its low and for its high four bits.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Filter {
    /// In ascending order.
    pub distances: [i32; PROBES],
    pub low: [[u8; LANES]; PROBES],
    pub high: [[u8; LANES]; PROBES],
    /// If just one byte can pass at each distance, those bytes, and otherwise `NONE`s.
    pub only: [u32; PROBES],
    /// A position passes only if the text has this many characters from there on.
    pub fewest_after: u32,
}

impl Filter {
    pub const PASS_ALL: Self = Self {
        distances: [0; PROBES],
        low: [[1; LANES]; PROBES],
        high: [[1; LANES]; PROBES],
        only: [NONE; PROBES],
        fewest_after: 0,
    };
}

/// The byte that stands for a character of a wide text in a vector.
pub(crate) fn lane_of(point: u32) -> u8 {
    if point < ASCII_END { point as u8 } else { point as u8 | 0x80 }
}

/// A place inside every match that is rarer than its start, such as the `@` of an address.
#[repr(C)]
pub(crate) struct Landmark {
    pub filter: Filter,
    /// The fewest characters that a match has before the place.
    pub nearest: u32,
    /// The offset of a list that says what those can be, the nearest first. Each three words are a count of any
    /// characters, a set, and the most of its members that can come before those.
    pub approach: u32,
}

/// Which slots may be read, before they are next written, from each instruction on. A mask is two words, the low first.
#[repr(C)]
pub(crate) struct Liveness {
    /// The offset of a list: the slot that each bit of a mask stands for.
    pub slots: u32,
    /// The mask of those that `Depart` writes.
    pub departures: [u32; 2],
    /// The offset of a list: a mask for each instruction.
    pub masks: u32,
}

/// The head of a set. A list of bounds follows: a code point past ASCII is a member if an odd number are at most it.
#[repr(C, align(4))]
pub(crate) struct AsciiSet {
    /// Bit `h` of byte `l` is for the character `16h + l`.
    pub columns: [u8; LANES],
}

/// For each of a row of characters, the ASCII that may be there: `(c | case) - first` is at most `extent`. The row
/// ends at the last lane, and anything may be before it.
#[repr(C, align(4))]
pub(crate) struct Row {
    pub case: [u8; LANES],
    pub first: [u8; LANES],
    pub extent: [u8; LANES],
}

// SAFETY: each of these is words, and arrays of sixteen bytes.
unsafe impl Plain for Header {}
// SAFETY: as above.
unsafe impl Plain for Landmark {}
// SAFETY: as above.
unsafe impl Plain for Liveness {}
// SAFETY: as above.
unsafe impl Plain for AsciiSet {}
// SAFETY: as above.
unsafe impl Plain for Row {}

pub(crate) const INSTRUCTION_WORDS: usize = 5;

macro_rules! instructions {
    ($($(#[$meaning:meta])* $name:ident { $($field:ident),* })*) => {
        /// A set or a table is named by its offset in words, and a target by its index. Flags are 0 or 1.
        #[derive(Clone, Copy)]
        #[repr(u32)]
        pub(crate) enum Instruction {
            $($(#[$meaning])* $name { $($field: u32),* }),*
        }

        impl Instruction {
            /// The instruction as it is in memory, with zeros for the words that it does not use.
            pub fn words(self) -> [u32; INSTRUCTION_WORDS] {
                enum Tag { $($name),* }
                let fields: &[u32] = match self {
                    $(Self::$name { $($field),* } => &[Tag::$name as u32, $($field),*]),*
                };
                let mut words = [0; INSTRUCTION_WORDS];
                words[..fields.len()].copy_from_slice(fields);
                words
            }
        }
    };
}

instructions! {
    /// Takes a member of the set.
    Take { set }
    /// A short cut, which a matcher may ignore: the [`Row`] does the work of the next `length` instructions, all `Take`.
    TakeRow { row, length }
    /// Takes as many members as it can, from `min` to `max`. Giving one back could never help.
    TakeAll { set, min, max }
    /// The same, but gives them back on failure. What follows cannot start at a member of `hopeless`.
    TakeMost { set, min, max, hopeless }
    /// Takes none, and more on failure. What follows cannot start at `hopeless`, which is part of `set`.
    TakeFewest { set, max, hopeless }
    /// Tests whether there is a character ahead, or behind, and it is a member.
    Peek { set, is_behind, is_negated }
    /// Tests whether there is a member on just one side.
    Boundary { set, is_negated }
    /// Goes to `first`, and on failure to `second`. Each can succeed only at a member of its guard, or at the end.
    Fork { first, second, first_guard, second_guard }
    Jump { target }
    /// Stores the position.
    Save { slot }
    /// Stores two positions, each some way back, in slots that every match sets just once. Failure need not restore those.
    SaveOnce { slot, back, other_slot, other_back }
    Clear { from, to }
    /// These two bracket an iteration that may be left out, which fails if it takes nothing.
    Depart { slot }
    Arrive { slot }
    /// Starts a count at 0. It stops rising at `radix - 1`. Counts nest, and the next three use the innermost.
    OpenCount { slot, radix }
    JumpIfBelow { slot, radix, bound, target }
    CountAndJump { slot, radix, target }
    CloseCount { radix }
    Match {}

    // The rest cannot be simulated.

    /// Takes a member from behind the position.
    TakeBehind { set }
    /// Takes what a group took. `folds` is a list of [`Fold`]s if case is ignored, and otherwise 0.
    TakeAgain { group, is_behind, folds }
    /// These two bracket a look-around. If it is negated and its body fails, matching goes on at `after`.
    OpenLook { slot, is_negated, after }
    CloseLook { slot, is_negated }
}

const _: () = assert!(size_of::<Instruction>() == 4 * INSTRUCTION_WORDS);

/// Whether the instructions can be tried at a glance, and are few enough for that to pay.
pub(crate) fn is_straight(instructions: &[Instruction]) -> bool {
    use Instruction::*;
    const MOST_INSTRUCTIONS: usize = 8;
    let is_plain = |instruction: &Instruction| {
        matches!(instruction, Take { .. } | TakeAll { .. } | TakeMost { .. } | Peek { .. } | Boundary { .. } | Match {})
    };
    instructions.len() <= MOST_INSTRUCTIONS && instructions.iter().all(is_plain)
}

/// The radix of the count of a run or a loop: without a maximum, all counts from the minimum up behave alike.
pub(crate) fn radix(min: u32, max: u32) -> u32 {
    1 + if max == NONE { min } else { max }
}

/// How many states each instruction has in a simulation: one for each value of the counts that are open there. The sum
/// is `u32::MAX` or more if the instructions cannot be simulated.
pub(crate) fn state_counts(instructions: &[Instruction]) -> impl Iterator<Item = u32> {
    use Instruction::*;
    let mut open = 1u32;
    instructions.iter().map(move |instruction| {
        let here = open;
        match *instruction {
            TakeAll { min, max, .. } | TakeMost { min, max, .. } => return here.saturating_mul(radix(min, max)),
            TakeFewest { max, .. } => return here.saturating_mul(radix(0, max)),
            TakeBehind { .. } | TakeAgain { .. } | OpenLook { .. } => return u32::MAX,
            OpenCount { radix, .. } => open = open.saturating_mul(radix),
            CloseCount { radix } => open /= radix,
            _ => {}
        }
        here
    })
}

/// `[first, last, stride, distance]`: every `stride`th code point from `first` to `last` differs only in case from the
/// one `distance` below it, which is the least of its kind.
pub(crate) type Fold = [u32; 4];

/// The least code point that differs from this one only in case.
#[inline(never)]
pub(crate) fn fold(folds: &[Fold], point: u32) -> u32 {
    match folds.get(folds.partition_point(|&[_, last, ..]| last < point)) {
        Some(&[first, _, stride, distance]) if point >= first && (point - first) & (stride - 1) == 0 => {
            point - distance
        }
        _ => point,
    }
}

impl<'a> Form<'a> {
    /// # Safety
    ///
    /// The address must be that of the words of a [`Compiled`](crate::Compiled), or of an aligned copy of them, which
    /// last for `'a`.
    #[inline]
    pub unsafe fn at(start: *const u32) -> Self {
        Self { start, words: PhantomData }
    }

    /// How many groups a match has, with the whole match as the first.
    #[inline]
    pub fn groups(self) -> usize {
        self.header().groups as usize
    }

    /// The code points of each group's name, which is empty if the group has none.
    pub fn names(self) -> impl Iterator<Item = &'a [u32]> {
        [&[][..]].into_iter().chain(self.list(self.header().names).split(|&point| point == 0)).take(self.groups())
    }

    #[inline(always)]
    pub(crate) fn header(self) -> &'a Header {
        self.table(0)
    }

    #[inline(always)]
    pub(crate) fn instructions(self) -> &'a [Instruction] {
        let Header { program, instructions, .. } = *self.header();
        // SAFETY: there are that many there, each written by `Instruction::words`.
        unsafe { slice::from_raw_parts(self.start.add(program as usize).cast(), instructions as usize) }
    }

    /// The offset must come from this form, and be one of a `Table`.
    #[inline(always)]
    pub(crate) fn table<Table: Plain>(self, offset: u32) -> &'a Table {
        // SAFETY: the compiler wrote such a table there, and any bits are one.
        unsafe { &*self.start.add(offset as usize).cast() }
    }

    /// The offset must come from this form, and be one of a list: a length, and that many words.
    #[inline(always)]
    pub(crate) fn list(self, offset: u32) -> &'a [u32] {
        // SAFETY: the compiler wrote a list there.
        unsafe { slice::from_raw_parts(self.start.add(offset as usize + 1), *self.start.add(offset as usize) as usize) }
    }

    #[inline(always)]
    pub(crate) fn contains(self, set: u32, point: u32) -> bool {
        if point >= ASCII_END {
            return self.contains_beyond_ascii(set, point);
        }
        self.table::<AsciiSet>(set).columns[point as usize % LANES] >> (point / LANES as u32) & 1 != 0
    }

    #[cold]
    #[inline(never)]
    fn contains_beyond_ascii(self, set: u32, point: u32) -> bool {
        self.list(set + size_of::<AsciiSet>() as u32 / 4).partition_point(|&bound| bound <= point) % 2 == 1
    }
}

//! The numbers of DEFLATE, RFC 1951, which packing and unpacking share.

use crate::text::{LANES, Lanes};

/// How far back a match may reach.
pub const WINDOW: usize = 1 << 15;
pub const SHORTEST_MATCH: usize = 3;
pub const LONGEST_MATCH: usize = 258;

/// The main alphabet has the bytes, then this, and then the lengths of matches.
pub const END_OF_BLOCK: usize = 256;
pub const FIRST_LENGTH: usize = END_OF_BLOCK + 1;
pub const MAIN_SYMBOLS: usize = FIRST_LENGTH + LENGTHS.len();
pub const DISTANCE_SYMBOLS: usize = 30;
pub const LONGEST_CODE: usize = 15;

/// The kinds of block.
pub const STORED: u32 = 0;
pub const FIXED: u32 = 1;
pub const DYNAMIC: u32 = 2;

/// The numbers that a symbol stands for. Some extra bits follow its code, and say which.
#[derive(Clone, Copy)]
pub struct Span {
    pub least: u16,
    pub extra_bits: u8,
}

/// Consecutive spans. After the first two groups, each group has one more extra bit than the last.
const fn spans<const COUNT: usize>(mut least: u16, group: usize) -> [Span; COUNT] {
    let (mut spans, mut index) = ([Span { least, extra_bits: 0 }; COUNT], 0);
    while index < COUNT {
        spans[index] = Span { least, extra_bits: (index / group).saturating_sub(1) as u8 };
        least += 1 << spans[index].extra_bits;
        index += 1;
    }
    spans
}

pub const LENGTHS: [Span; 29] = {
    let mut lengths = spans(SHORTEST_MATCH as u16, 4);
    lengths[28] = Span { least: LONGEST_MATCH as u16, extra_bits: 0 };
    lengths
};
pub const DISTANCES: [Span; DISTANCE_SYMBOLS] = spans(1, 2);

/// A dynamic block gives its codes' lengths in a third alphabet: the lengths themselves, and then three kinds of run.
pub const HEADER_SYMBOLS: usize = 19;
pub const LONGEST_HEADER_CODE: usize = 7;
pub const FIRST_RUN: usize = LONGEST_CODE + 1;
/// Of the last length again, of a few zeros, and of many zeros.
pub const RUNS: [Span; 3] =
    [Span { least: 3, extra_bits: 2 }, Span { least: 3, extra_bits: 3 }, Span { least: 11, extra_bits: 7 }];
/// The order in which a block gives the lengths of that alphabet's own codes.
pub const HEADER_ORDER: [u8; HEADER_SYMBOLS] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// The lengths of a fixed block's codes. Each alphabet has two more codes than symbols.
pub const FIXED_MAIN: [u8; MAIN_SYMBOLS + 2] = {
    let (mut lengths, mut symbol) = ([8; MAIN_SYMBOLS + 2], 144);
    while symbol < 280 {
        lengths[symbol] = if symbol < END_OF_BLOCK { 9 } else { 7 };
        symbol += 1;
    }
    lengths
};
pub const FIXED_DISTANCES: [u8; DISTANCE_SYMBOLS + 2] = [5; _];

/// Calls `visit` for each number whose byte is not zero, in order. Most are zero in a small input's alphabet.
#[inline(always)]
pub fn each_used(bytes: &[u8], mut visit: impl FnMut(usize)) {
    for start in (0..bytes.len()).step_by(LANES) {
        let mut used = Lanes::starting(&bytes[start..]).equal(Lanes::all(0)) ^ 0xFFFF;
        while used != 0 {
            visit(start + used.trailing_zeros() as usize);
            used &= used - 1;
        }
    }
}

/// How many codes have each length.
#[inline(always)]
pub fn count_lengths(lengths: &[u8]) -> [u16; LONGEST_CODE + 1] {
    let mut counts = [0; _];
    each_used(lengths, |symbol| counts[usize::from(lengths[symbol])] += 1);
    counts
}

/// Calls `visit` with each symbol that has a length, and its code, whose first bit is the lowest.
#[inline(always)]
pub fn each_code(lengths: &[u8], visit: impl FnMut(usize, u32)) {
    each_counted_code(lengths, count_lengths(lengths), visit);
}

#[inline(always)]
pub fn each_counted_code(lengths: &[u8], counts: [u16; LONGEST_CODE + 1], mut visit: impl FnMut(usize, u32)) {
    let mut next = counts.map(u32::from);
    next.iter_mut().fold(0, |first, count| 2 * (first + core::mem::replace(count, first)));
    each_used(lengths, |symbol| {
        let code = &mut next[usize::from(lengths[symbol])];
        visit(symbol, code.reverse_bits() >> (32 - lengths[symbol]));
        *code += 1;
    });
}

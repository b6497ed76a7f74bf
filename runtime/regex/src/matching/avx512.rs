//! Vectors of 64 bytes, for narrow texts on the x86-64 processors that have them.
//!
//! These can load a part of a vector, so the end of a text, which is most of a line, needs no loop of its own.

use core::arch::asm;
use core::arch::x86_64::*;
use core::hint::select_unpredictable;

use super::sieve::{PREFETCH, Sieve};
use crate::form::{AsciiSet, Filter, PROBES};

pub(super) const WIDTH: usize = 64;

cpufeatures::new!(processor, "avx512bw", "avx512vbmi");

#[inline(always)]
pub(super) fn is_available() -> bool {
    processor::get()
}

/// Gives the next position that passes, or one that is too near the end, and leaves the verdicts on its block in the
/// sieve. The filter must not look before the text.
#[target_feature(enable = "avx512bw,avx512vbmi")]
pub(super) fn refill(sieve: &mut Sieve, filter: &Filter, text: &[u8], mut start: usize) -> usize {
    // A permutation looks at six bits of each index, so with four copies of a table, only the low four matter.
    // SAFETY: a table is sixteen bytes.
    let table = |bytes: &[u8; 16]| _mm512_broadcast_i32x4(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) });
    // SAFETY: any 64 bytes are a vector.
    let indexes = unsafe { core::mem::transmute::<[u8; WIDTH], __m512i>(core::array::from_fn(|index| index as u8)) };
    loop {
        let here = text.as_ptr().wrapping_add(start);
        _mm_prefetch::<_MM_HINT_T0>(here.wrapping_add(PREFETCH).cast());
        // This and each distance from it fit in a signed byte.
        let rest = text.len().saturating_sub(start).min(WIDTH + WIDTH / 2) as i32;
        let mut buckets = _mm512_set1_epi8(-1);
        for probe in 0..PROBES {
            let distance = filter.distances[probe];
            let present = _mm512_cmplt_epi8_mask(indexes, _mm512_set1_epi8((rest - distance) as i8));
            // SAFETY: only the bytes that are in the text are read.
            let bytes = unsafe { _mm512_maskz_loadu_epi8(present, here.wrapping_offset(distance as isize).cast()) };
            let low = _mm512_permutexvar_epi8(bytes, table(&filter.low[probe]));
            let high = _mm512_permutexvar_epi8(_mm512_srli_epi16(bytes, 4), table(&filter.high[probe]));
            buckets = _mm512_and_si512(buckets, _mm512_and_si512(low, high));
        }
        let passed = _mm512_test_epi8_mask(buckets, buckets);
        if passed != 0 || rest < WIDTH as i32 {
            return sieve.keep(start..start + WIDTH, passed);
        }
        start += WIDTH;
    }
}

/// Up to 64 characters of a text.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub start: usize,
    /// A bit for each that the text has.
    present: u64,
}

impl Block {
    #[inline(always)]
    pub fn at(text: &[u8], start: usize) -> Self {
        let rest = text.len().saturating_sub(start);
        Self { start, present: select_unpredictable(rest < WIDTH, (1 << (rest % WIDTH)) - 1, u64::MAX) }
    }
}

/// For the positions of a block, a bit for each that has no ASCII member of the set, and a bit for each that has a
/// character past ASCII.
///
/// This is assembly so that it is inlined where the compiler may not assume AVX-512. It keeps to the registers that
/// older instructions cannot name, so those are not slowed.
///
/// # Safety
///
/// The processor must have those instructions, and the block must be one of this text.
#[inline(always)]
pub(super) unsafe fn classify(set: &AsciiSet, text: &[u8], block: Block) -> [u64; 2] {
    /// A character's bit in its column, by its high four bits, of which a permutation sees two more.
    static BITS: [u128; 4] = [0x8040_2010_0804_0201; 4];
    let (members, beyond_ascii): (u64, u64);
    // SAFETY: the caller's promise. It reads the two tables, and only those bytes that are in the text.
    unsafe {
        asm!(
            "kmovq k1, {members}",
            "vmovdqu8 zmm16{{k1}}{{z}}, [{bytes}]",
            "vbroadcasti32x4 zmm17, [{set}]",
            "vpmovb2m k2, zmm16",
            "vpshufb zmm17, zmm17, zmm16",
            "vpsrlw zmm16, zmm16, 4",
            "vpermb zmm16, zmm16, [{bits}]",
            "vptestmb k1{{k1}}, zmm16, zmm17",
            "kmovq {members}, k1",
            "kmovq {beyond_ascii}, k2",
            members = inout(reg) block.present => members,
            beyond_ascii = lateout(reg) beyond_ascii,
            bytes = in(reg) text.as_ptr().wrapping_add(block.start),
            set = in(reg) set,
            bits = in(reg) &BITS,
            out("zmm16") _, out("zmm17") _, out("k1") _, out("k2") _,
            options(pure, readonly, nostack),
        );
    }
    [!members, beyond_ascii]
}

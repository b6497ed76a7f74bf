//! Vectors of 64 bytes, for narrow texts on the x86-64 processors that have them.
//!
//! These can load a part of a vector, so the end of a text, which is most of a line, needs no loop of its own.

use core::arch::asm;
use core::arch::x86_64::*;

use super::sieve::{PREFETCH, Sieve};
use crate::form::{AsciiSet, Filter, PROBES};

pub(super) const WIDTH: usize = 64;

cpufeatures::new!(processor, "avx512bw", "avx512vbmi", "bmi2");

#[inline(always)]
pub(super) fn is_available() -> bool {
    processor::get()
}

/// Gives the next position that passes, or one that is too near the end, and leaves the verdicts on its block in the
/// sieve. The filter must not look before the text.
#[target_feature(enable = "avx512bw,avx512vbmi,bmi2")]
pub(super) fn refill(sieve: &mut Sieve, filter: &Filter, text: &[u8], mut start: usize) -> usize {
    // A permutation looks at six bits of each index, so with four copies of a table, only the low four matter.
    // SAFETY: a table is sixteen bytes.
    let table = |bytes: &[u8; 16]| _mm512_broadcast_i32x4(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) });
    loop {
        let here = text.as_ptr().wrapping_add(start);
        _mm_prefetch::<_MM_HINT_T0>(here.wrapping_add(PREFETCH).cast());
        // `bzhi` reads one byte of a count, and takes any from 64 up as all the bits.
        let rest = text.len().saturating_sub(start).min(2 * WIDTH) as i32;
        let mut buckets = _mm512_set1_epi8(-1);
        for probe in 0..PROBES {
            let distance = filter.distances[probe];
            let present = _bzhi_u64(u64::MAX, (rest - distance).max(0) as u32);
            // SAFETY: only the bytes that are in the text are read.
            let bytes = unsafe { _mm512_maskz_loadu_epi8(present, here.wrapping_offset(distance as isize).cast()) };
            let low = _mm512_permutexvar_epi8(bytes, table(&filter.low[probe]));
            let high = _mm512_permutexvar_epi8(_mm512_srli_epi16(bytes, 4), table(&filter.high[probe]));
            buckets = _mm512_and_si512(buckets, _mm512_and_si512(low, high));
        }
        let passed = _mm512_test_epi8_mask(buckets, buckets);
        if passed != 0 || rest < WIDTH as i32 {
            *sieve = Sieve { start, end: start + WIDTH, passed };
            return start + passed.trailing_zeros() as usize;
        }
        start += WIDTH;
    }
}

/// For the 64 positions from `start`, a bit for each that has no ASCII member of the set, and a bit for each that has a
/// character past ASCII.
///
/// This is assembly so that it is inlined where the compiler may not assume AVX-512. It keeps to the registers that
/// older instructions cannot name, so those are not slowed.
///
/// # Safety
///
/// The processor must have those instructions.
#[inline(always)]
pub(super) unsafe fn classify(set: &AsciiSet, text: &[u8], start: usize) -> [u64; 2] {
    /// A character's bit in its column, by its high four bits, of which a permutation sees two more.
    static BITS: [u128; 4] = [0x8040_2010_0804_0201; 4];
    let (members, beyond_ascii): (u64, u64);
    // SAFETY: the caller's promise. It reads the two tables, and only those bytes that are in the text.
    unsafe {
        asm!(
            "bzhi {members}, {members}, {count}",
            "kmovq k1, {members}",
            "vmovdqu8 zmm16{{k1}}{{z}}, [{bytes}]",
            "vbroadcasti32x4 zmm17, [{set}]",
            "vpmovb2m k2, zmm16",
            "vpshufb zmm17, zmm17, zmm16",
            "vpsrlw zmm16, zmm16, 4",
            "vpermb zmm16, zmm16, [{bits}]",
            "vptestmb k1{{k1}}, zmm16, zmm17",
            "kmovq {members}, k1",
            "kmovq {count}, k2",
            members = inout(reg) u64::MAX => members,
            count = inout(reg) text.len().saturating_sub(start).min(WIDTH) as u64 => beyond_ascii,
            bytes = in(reg) text.as_ptr().wrapping_add(start),
            set = in(reg) set,
            bits = in(reg) &BITS,
            out("zmm16") _, out("zmm17") _, out("k1") _, out("k2") _,
            options(pure, readonly, nostack),
        );
    }
    [!members, beyond_ascii]
}

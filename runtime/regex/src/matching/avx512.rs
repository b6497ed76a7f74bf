//! The sieve's main loop with vectors of 64 bytes, for narrow texts on the x86-64 processors that have them.
//!
//! These can load a part of a vector, so the end of a text, which is most of a line, needs no loop of its own.

use core::arch::x86_64::*;

use super::sieve::{Block, PREFETCH, Sieve};
use crate::form::PROBES;

const WIDTH: usize = 64;

cpufeatures::new!(processor, "avx512bw", "avx512vbmi", "bmi2");

#[inline(always)]
pub(super) fn is_available() -> bool {
    processor::get()
}

/// Gives the next position that passes, or one after the last, and leaves the verdicts on its block in the sieve.
#[target_feature(enable = "avx512bw,avx512vbmi,bmi2")]
pub(super) fn refill(sieve: &mut Sieve<'_>, text: &[u8], mut start: usize) -> usize {
    let filter = sieve.filter;
    // A permutation looks at six bits of each index, so with four copies of a table, only the low four matter.
    // SAFETY: a table is sixteen bytes.
    let table = |bytes: &[u8; 16]| _mm512_broadcast_i32x4(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) });
    loop {
        _mm_prefetch::<_MM_HINT_T0>(text.as_ptr().wrapping_add(start + PREFETCH).cast());
        let mut buckets = _mm512_set1_epi8(-1);
        for probe in 0..PROBES {
            let at = start.wrapping_add_signed(filter.distances[probe] as isize);
            let present = _bzhi_u64(u64::MAX, text.len().saturating_sub(at).min(WIDTH) as u32);
            // SAFETY: only the bytes that are in the text are read.
            let bytes = unsafe { _mm512_maskz_loadu_epi8(present, text.as_ptr().wrapping_add(at).cast()) };
            let low = _mm512_permutexvar_epi8(bytes, table(&filter.low[probe]));
            let high = _mm512_permutexvar_epi8(_mm512_srli_epi16(bytes, 4), table(&filter.high[probe]));
            buckets = _mm512_and_si512(buckets, _mm512_and_si512(low, high));
        }
        let block = Block { start, end: start + WIDTH, passed: _mm512_test_epi8_mask(buckets, buckets) };
        if block.passed != 0 || block.end > sieve.last {
            sieve.latest = block;
            return start + block.passed.trailing_zeros() as usize;
        }
        start = block.end;
    }
}

//! The sieve's main loop with vectors of 32 bytes, for the x86-64 processors that have them.

use core::arch::x86_64::*;

use super::Text;
use super::sieve::{PREFETCH, Sieve};
use crate::form::{Filter, NONE, PROBES};

const WIDTH: usize = 32;

cpufeatures::new!(processor, "avx2");

#[inline(always)]
pub(super) fn is_available() -> bool {
    processor::get()
}

/// Gives the next position that passes, or one that is too near the end.
#[inline(never)]
#[target_feature(enable = "avx2")]
pub(super) fn refill(sieve: &mut Sieve, filter: &Filter, text: &Text<'_>, start: usize) -> usize {
    if text.wide.is_empty() {
        refill_from(sieve, filter, text, start, text.bytes())
    } else {
        refill_from(sieve, filter, text, start, text.wide)
    }
}

/// What whole vectors cannot reach is left to narrower ones.
#[inline]
#[target_feature(enable = "avx2")]
fn refill_from<Unit>(sieve: &mut Sieve, filter: &Filter, text: &Text<'_>, mut start: usize, units: &[Unit]) -> usize {
    let [behind, ahead] = [-filter.distances[0], filter.distances[PROBES - 1]].map(|reach| reach.max(0) as usize);
    let Some(final_start) = units.len().checked_sub(ahead + WIDTH).filter(|&last| behind <= last.min(start)) else {
        return sieve.refill_by_lanes(filter, text, start);
    };
    // SAFETY: a table is sixteen bytes.
    let table = |bytes: &[u8; 16]| _mm256_broadcastsi128_si256(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) });
    // SAFETY: each start below is from `behind` to the final one, so its probes are in the text.
    let load =
        |start, probe: usize| unsafe { load(units.as_ptr().add(start).offset(filter.distances[probe] as isize)) };
    let prefetch = |at| _mm_prefetch::<_MM_HINT_T0>(units.as_ptr().wrapping_add(at).wrapping_byte_add(PREFETCH).cast());

    // Comparing with one byte takes a quarter of the instructions, which lets a plain word keep up with memory.
    if size_of::<Unit>() == 1 && filter.only[0] != NONE {
        let has =
            |start, probe: usize| _mm256_cmpeq_epi8(load(start, probe), _mm256_set1_epi8(filter.only[probe] as i8));
        let has_all = |start| (1..PROBES).fold(has(start, 0), |all, probe| _mm256_and_si256(all, has(start, probe)));
        while start + WIDTH <= final_start
            && _mm256_movemask_epi8(_mm256_or_si256(has_all(start), has_all(start + WIDTH))) == 0
        {
            prefetch(start);
            start += 2 * WIDTH;
        }
    }

    let test = |start: usize| {
        let (mut buckets, half) = (_mm256_set1_epi8(-1), _mm256_set1_epi8(0x0F));
        for probe in 0..PROBES {
            let bytes = load(start, probe);
            let low = _mm256_shuffle_epi8(table(&filter.low[probe]), _mm256_and_si256(bytes, half));
            let high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), half);
            let high = _mm256_shuffle_epi8(table(&filter.high[probe]), high);
            buckets = _mm256_and_si256(buckets, _mm256_and_si256(low, high));
        }
        u64::from(!_mm256_movemask_epi8(_mm256_cmpeq_epi8(buckets, _mm256_setzero_si256())) as u32)
    };
    let end = final_start + WIDTH;
    while start < end {
        // At the end of the text the two vectors move back, to overlap what has been tested.
        prefetch(start);
        let [first, second] = [start.min(final_start), (start + WIDTH).min(final_start)];
        let passed = (test(first) | test(second) << (second - first)) >> (start - first);
        if passed != 0 {
            return sieve.keep(start..second + WIDTH, passed);
        }
        start = second + WIDTH;
    }
    sieve.refill_by_lanes(filter, text, start)
}

/// What [`lane_of`](crate::form::lane_of) gives for each of 32 characters.
///
/// # Safety
///
/// There must be that many at the address, of one byte or of four.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load<Unit>(units: *const Unit) -> __m256i {
    // SAFETY: the caller's promise.
    let vector = |index| unsafe { _mm256_loadu_si256(units.cast::<__m256i>().add(index)) };
    if size_of::<Unit>() == 1 {
        return vector(0);
    }
    let lanes = |index| {
        let marked = _mm256_or_si256(_mm256_and_si256(vector(index), _mm256_set1_epi32(0x7F)), _mm256_set1_epi32(0x80));
        _mm256_min_epu32(vector(index), marked)
    };
    // Packing works within each half of a vector, which shuffles the groups of four.
    let packed = _mm256_packus_epi16(_mm256_packs_epi32(lanes(0), lanes(1)), _mm256_packs_epi32(lanes(2), lanes(3)));
    _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
}

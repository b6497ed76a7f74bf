//! Converting sixteen characters at a time, of any lengths, for the x86-64 processors that can compress a vector.
//!
//! Each character has a lane of four bytes, which is room for its longest encoding. Compression drops what is unused.

use alloc::vec::Vec;
use core::arch::x86_64::*;
use core::mem::{MaybeUninit, transmute};

const LANES: usize = 16;
const BYTES: usize = 4 * LANES;

/// Appends the bytes of as many points as fill whole vectors, and gives the rest.
#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,popcnt")]
pub(super) fn encode<'a>(points: &'a [u32], bytes: &mut Vec<u8>) -> &'a [u32] {
    let all = |word: u32| _mm512_set1_epi32(word as i32);
    let (blocks, rest) = points.as_chunks::<LANES>();
    for blocks in blocks.chunks(256) {
        bytes.reserve(blocks.len() * BYTES);
        let (start, mut length) = (bytes.as_mut_ptr(), bytes.len());
        for &block in blocks {
            let points = vector(block);
            let beyond = |limit| _mm512_cmpge_epu32_mask(points, all(limit));
            if beyond(0x80) == 0 {
                // SAFETY: there is room for a whole vector for each block.
                unsafe { _mm_storeu_si128(start.add(length).cast(), _mm512_cvtepi32_epi8(points)) };
                length += LANES;
                continue;
            }
            // A lane's bytes take the bits from 18, 12, 6 and 0 up, and then the marks of the character's length.
            let fields = _mm512_multishift_epi64_epi8(_mm512_set1_epi64(0x2026_2C32_0006_0C12), points);
            let marks = _mm512_mask_mov_epi32(all(0x80C0_0000), beyond(0x800), all(0x8080_E000));
            let marks = _mm512_mask_mov_epi32(marks, beyond(0x1_0000), all(0x8080_80F0));
            let (fields, ascii) = (_mm512_and_si512(fields, all(0x3F3F_3F3F)), _mm512_slli_epi32(points, 24));
            let encoded = _mm512_mask_or_epi32(ascii, beyond(0x80), fields, marks);
            let used = _mm512_movepi8_mask(encoded) | 0x8888_8888_8888_8888;
            // SAFETY: as above.
            unsafe { _mm512_storeu_si512(start.add(length).cast(), _mm512_maskz_compress_epi8(used, encoded)) };
            length += used.count_ones() as usize;
        }
        // SAFETY: the bytes up to there have been written.
        unsafe { bytes.set_len(length) };
    }
    rest
}

/// Decodes all but the last few bytes, as long as they are valid and there is room. Gives how many bytes it has read,
/// which end with a whole character, and how many points it has written.
///
/// Each byte is decoded as if a character started there, so no load waits for the lengths of earlier characters.
#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,popcnt")]
pub(super) fn decode(bytes: &[u8], points: &mut [MaybeUninit<u32>]) -> [usize; 2] {
    /// For each lane, the indexes of its own byte and the next three, the first highest.
    const SOURCES: [u32; LANES] = {
        let (mut sources, mut lane) = ([0; LANES], 0);
        while lane < LANES {
            sources[lane] = 0x0001_0203 + 0x0101_0101 * lane as u32;
            lane += 1;
        }
        sources
    };
    /// A table by the high four bits of a first byte, from the entries for each length.
    const fn by_length([one, two, three, four]: [u32; 4]) -> __m512i {
        vector([one, one, one, one, one, one, one, one, one, one, one, one, two, two, three, four])
    }
    let all = |word: u32| _mm512_set1_epi32(word as i32);
    // `owed` has a bit for each of the next bytes that an earlier character has taken.
    let (mut read, mut written, mut owed) = (0, 0, 0u32);
    while let (Some(window), Some(room)) =
        (bytes[read..].first_chunk::<32>(), points[written..].first_chunk_mut::<32>())
    {
        // SAFETY: the window is as long as the vector.
        let window = unsafe { _mm256_loadu_si256(window.as_ptr().cast()) };
        // SAFETY: there is room for two vectors.
        let mut store =
            |half: usize, points| unsafe { _mm512_storeu_si512(room[half * LANES..].as_mut_ptr().cast(), points) };
        let high = _mm256_movemask_epi8(window) as u32;
        if high | owed == 0 {
            store(0, _mm512_cvtepu8_epi32(_mm256_castsi256_si128(window)));
            store(1, _mm512_cvtepu8_epi32(_mm256_extracti128_si256(window, 1)));
            (read, written) = (read + 2 * LANES, written + 2 * LANES);
            continue;
        }
        let lanes = _mm512_permutexvar_epi8(vector(SOURCES), _mm512_castsi256_si512(window));
        let look_up = |entries| _mm512_permutexvar_epi32(_mm512_srli_epi32(lanes, 28), by_length(entries));
        let fields = _mm512_and_si512(lanes, look_up([0x7F3F_3F3F, 0x1F3F_3F3F, 0x0F3F_3F3F, 0x0F3F_3F3F]));
        let joined = _mm512_madd_epi16(_mm512_maddubs_epi16(fields, all(0x4001_4001)), all(0x1000_0001));
        let decoded = _mm512_srlv_epi32(joined, look_up([18, 12, 6, 0]));

        let at_least = |byte: u32| u32::from(_mm512_cmpge_epu32_mask(lanes, all(byte << 24)));
        let later_bytes = _mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8(0xC0u8 as i8), window)) as u32;
        let (firsts, taken) =
            (!later_bytes as u16, owed | at_least(0xC0) << 1 | at_least(0xE0) << 2 | at_least(0xF0) << 3);
        let is_no_scalar = _mm512_cmplt_epu32_mask(decoded, look_up([0, 0x80, 0x800, 0x1_0000]))
            | _mm512_cmpgt_epu32_mask(decoded, all(char::MAX.into()))
            | _mm512_cmpeq_epi32_mask(_mm512_srli_epi32(decoded, 11), all(0xD800 >> 11));
        if taken & !later_bytes != 0 || (taken as u16 | firsts) != u16::MAX || is_no_scalar & firsts != 0 {
            break;
        }
        store(0, _mm512_maskz_compress_epi32(firsts, decoded));
        (read, written, owed) = (read + LANES, written + firsts.count_ones() as usize, taken >> LANES);
    }
    [read + owed.count_ones() as usize, written]
}

#[inline(always)]
const fn vector(words: [u32; LANES]) -> __m512i {
    // SAFETY: any 64 bytes are a vector.
    unsafe { transmute(words) }
}

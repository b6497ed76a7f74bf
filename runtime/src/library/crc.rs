//! CRC-32. Without `std`, its crates cannot ask the processor what it has, and fall back on tables ten times as slow.
//!
//! Carry-less multiplication *folds* a block into the one some distance on, leaving the checksum as it was. Folding
//! reduces all the bytes to sixteen, whose remainder a few more products find.

pub fn crc32(so_far: u32, bytes: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(sum) = folding::crc32(so_far, bytes) {
        return sum;
    }
    zlib_rs::crc32::crc32(so_far, bytes)
}

#[cfg(target_arch = "x86_64")]
mod folding {
    use core::arch::x86_64::*;
    use core::array::from_fn;
    use core::mem::transmute;

    cpufeatures::new!(narrow_multiply, "pclmulqdq");
    cpufeatures::new!(middle_multiply, "avx2", "vpclmulqdq");
    cpufeatures::new!(wide_multiply, "avx512f", "vpclmulqdq");

    /// Independent vectors hide the multiplier's delay.
    const LANES: usize = 4;

    /// The polynomial, and `x` to the 64th divided by it, with the highest power in the lowest bit.
    const POLYNOMIAL: u64 = 0x1_DB71_0641;
    const RECIPROCAL: u64 = 0x1_F701_1641;

    /// `x` to this power, modulo the polynomial, in the reflected form that a product needs.
    const fn power(exponent: usize) -> u64 {
        let (mut remainder, mut count) = (1 << 31, 0);
        while count < exponent {
            remainder = (remainder ^ (POLYNOMIAL * (remainder & 1))) >> 1;
            count += 1;
        }
        remainder << 1
    }

    /// What to multiply the two halves of 16 bytes by, to move them this many bytes on.
    const fn factors(distance: usize) -> [u64; 2] {
        [power(8 * distance + 32), power(8 * distance - 32)]
    }

    /// For each 16 bytes of a block, the factors that move them to the last. Those of the last are zeros.
    const fn gathering<const PIECES: usize>() -> [[u64; 2]; PIECES] {
        let (mut all, mut piece) = ([[0; 2]; PIECES], 0);
        while piece + 1 < PIECES {
            all[piece] = factors(16 * (PIECES - 1 - piece));
            piece += 1;
        }
        all
    }

    /// The factors for each distance up to a block, in groups of four bytes from the first.
    const fn by_distance<const GROUPS: usize>() -> [[u64; 2]; GROUPS] {
        let (mut all, mut group) = ([[0; 2]; GROUPS], 0);
        while group < GROUPS {
            all[group] = factors(4 * (group + 1));
            group += 1;
        }
        all
    }

    /// Defines a function that gives the checksum of groups of four bytes, which make at least a block of `LANES` vectors.
    macro_rules! folder {
        ($name:ident, $features:literal, $vector:ty, $size:literal, $multiply:ident, $xor:ident, $and:ident) => {
            #[target_feature(enable = $features)]
            fn $name(so_far: u32, bytes: &[u8]) -> u32 {
                const BLOCK: usize = LANES * $size;
                static FACTORS: [[u64; 2]; BLOCK / 4] = by_distance();
                static MASKS: [[u8; BLOCK]; 2] = [[0xFF; BLOCK], [0; BLOCK]];
                let fold = |from, by, to| $xor($xor($multiply(from, by, 0), $multiply(from, by, 0x11)), to);
                // SAFETY: any bytes are vectors or integers, and the other way round.
                unsafe {
                    let vectors = |bytes: &[u8]| -> [$vector; LANES] {
                        transmute(*bytes.first_chunk::<BLOCK>().expect("there is a block"))
                    };
                    // The first block keeps only what the whole ones after it leave over, and moves only that far.
                    let mut distance = (bytes.len() - 1) % BLOCK + 1;
                    let (first, masks) = (vectors(bytes), vectors(&MASKS.as_flattened()[BLOCK - distance..]));
                    let mut lanes: [$vector; LANES] = from_fn(|lane| $and(first[lane], masks[lane]));
                    let start: $vector =
                        transmute(from_fn::<u32, { $size / 4 }, _>(|it| if it == 0 { !so_far } else { 0 }));
                    lanes[0] = $xor(lanes[0], start);
                    for block in bytes[distance..].chunks_exact(BLOCK).map(vectors) {
                        let onward: $vector = transmute([FACTORS[distance / 4 - 1]; $size / 16]);
                        (lanes, distance) = (from_fn(|lane| fold(lanes[lane], onward, block[lane])), BLOCK);
                    }
                    let to_last: [$vector; LANES] = transmute(const { gathering::<{ BLOCK / 16 }>() });
                    let zeros: $vector = transmute([0u8; $size]);
                    let sum = (0..LANES).fold(zeros, |sum, lane| fold(lanes[lane], to_last[lane], sum));
                    let pieces: [u128; $size / 16] = transmute(sum);
                    let [.., last]: [u128; BLOCK / 16] = transmute(lanes);
                    !remainder(pieces.into_iter().fold(last, |all, piece| all ^ piece))
                }
            }
        };
    }

    folder!(fold_narrow, "pclmulqdq", __m128i, 16, _mm_clmulepi64_si128, _mm_xor_si128, _mm_and_si128);
    folder!(fold_middle, "avx2,vpclmulqdq", __m256i, 32, _mm256_clmulepi64_epi128, _mm256_xor_si256, _mm256_and_si256);
    folder!(fold_wide, "avx512f,vpclmulqdq", __m512i, 64, _mm512_clmulepi64_epi128, _mm512_xor_si512, _mm512_and_si512);

    /// Folds sixteen bytes to twelve and to eight, and divides those by Barrett's method.
    #[target_feature(enable = "pclmulqdq")]
    fn remainder(piece: u128) -> u32 {
        let product = |left: u64, right: u64| -> u128 {
            let [left, right] = [left, right].map(|word| _mm_cvtsi64_si128(word as i64));
            // SAFETY: any vector is an integer.
            unsafe { transmute(_mm_clmulepi64_si128(left, right, 0)) }
        };
        let first_four = |bytes: u128| u64::from(bytes as u32);
        let twelve = product(piece as u64, const { power(96) }) ^ piece >> 64;
        let eight = product(first_four(twelve), const { power(64) }) ^ twelve >> 32;
        let quotient = first_four(product(first_four(eight), RECIPROCAL));
        ((eight ^ product(quotient, POLYNOMIAL)) >> 32) as u32
    }

    /// Gives nothing if folding would not help.
    pub fn crc32(so_far: u32, bytes: &[u8]) -> Option<u32> {
        let fold = match bytes.len() {
            256.. if wide_multiply::get() => fold_wide,
            128.. if middle_multiply::get() => fold_middle,
            64.. if narrow_multiply::get() => fold_narrow,
            _ => return None,
        };
        let (odd, groups) = bytes.split_at(bytes.len() % 4);
        let so_far = if odd.is_empty() { so_far } else { zlib_rs::crc32::crc32(so_far, odd) };
        // SAFETY: the processor has the features.
        Some(unsafe { fold(so_far, groups) })
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use crate::library::testing::Generator;

    #[test]
    fn folding_agrees_with_the_tables_at_every_length() {
        let mut generator = Generator::new(3);
        let bytes: Vec<u8> = (0..2000).map(|_| generator.draw() as u8).collect();
        for start in 0..bytes.len() {
            let so_far = generator.draw() as u32;
            assert_eq!(
                super::crc32(so_far, &bytes[start..]),
                zlib_rs::crc32::crc32(so_far, &bytes[start..]),
                "{start}"
            );
        }
    }
}

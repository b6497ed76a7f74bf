//! CRC-32. Without `std`, its crates cannot ask the processor what it has, and fall back on tables ten times as slow.
//!
//! Carry-less multiplication *folds* a block into the one some distance on, leaving the checksum as it was. Folding
//! reduces all the bytes to a few, which the tables then finish.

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
    use core::mem::transmute;

    cpufeatures::new!(narrow_multiply, "pclmulqdq");
    cpufeatures::new!(wide_multiply, "avx512f", "vpclmulqdq");

    /// Independent vectors hide the multiplier's delay.
    const LANES: usize = 4;

    /// `x` to this power, modulo the polynomial, in the reflected form that a product needs.
    const fn power(exponent: usize) -> u64 {
        let (mut remainder, mut count) = (1u32 << 31, 0);
        while count < exponent {
            remainder = remainder >> 1 ^ (0xEDB8_8320 * (remainder & 1));
            count += 1;
        }
        (remainder as u64) << 1
    }

    /// What to multiply the two halves of 16 bytes by, to move them this many bytes on.
    const fn factors(distance: usize) -> [u64; 2] {
        [power(8 * distance + 32), power(8 * distance - 32)]
    }

    /// Defines a function that folds blocks of `LANES` vectors into the last, given the checksum before them.
    macro_rules! folder {
        ($name:ident, $features:literal, $vector:ty, $size:literal, $multiply:ident, $xor:ident) => {
            #[target_feature(enable = $features)]
            fn $name(so_far: u32, first: &[u8; LANES * $size], rest: &[[u8; LANES * $size]]) -> [u8; LANES * $size] {
                // SAFETY: any bytes are vectors, and the other way round.
                unsafe {
                    let factors: $vector = transmute(const { [factors(LANES * $size); $size / 16] });
                    let mut start = *first;
                    start.iter_mut().zip((!so_far).to_le_bytes()).for_each(|(byte, mask)| *byte ^= mask);
                    let mut lanes: [$vector; LANES] = transmute(start);
                    for &block in rest {
                        let block: [$vector; LANES] = transmute(block);
                        for (lane, next) in lanes.iter_mut().zip(block) {
                            *lane = $xor($xor($multiply(*lane, factors, 0x00), $multiply(*lane, factors, 0x11)), next);
                        }
                    }
                    transmute(lanes)
                }
            }
        };
    }

    folder!(fold_narrow, "pclmulqdq", __m128i, 16, _mm_clmulepi64_si128, _mm_xor_si128);
    folder!(fold_wide, "avx512f,vpclmulqdq", __m512i, 64, _mm512_clmulepi64_epi128, _mm512_xor_si512);

    /// Gives nothing if folding would not help.
    pub fn crc32(so_far: u32, bytes: &[u8]) -> Option<u32> {
        // The folded block starts from a register of zeros, which is the checksum of all ones.
        let finish = |folded: &[u8], tail| super::crc32(super::crc32(u32::MAX, folded), tail);
        if let ([first, rest @ ..], tail) = bytes.as_chunks()
            && !rest.is_empty()
            && wide_multiply::get()
        {
            // SAFETY: the processor has the features.
            return Some(finish(&unsafe { fold_wide(so_far, first, rest) }, tail));
        }
        let ([first, rest @ ..], tail) = bytes.as_chunks() else { return None };
        // SAFETY: as above.
        (!rest.is_empty() && narrow_multiply::get()).then(|| finish(&unsafe { fold_narrow(so_far, first, rest) }, tail))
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

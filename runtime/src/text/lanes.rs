//! Sixteen Latin-1 characters tested at once. Each test gives a bit for each character, the first in the lowest.

#[cfg(target_arch = "aarch64")]
use core::arch::aarch64::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;
use core::mem::{MaybeUninit, transmute};

pub(crate) const LANES: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Lanes(pub [u8; LANES]);

impl Lanes {
    /// The first characters of a slice, with zeros after them if they are too few.
    #[inline(always)]
    pub fn starting(characters: &[u8]) -> Self {
        #[cold]
        #[inline(never)]
        fn padded<'a>(characters: &[u8], room: &'a mut MaybeUninit<[u8; LANES]>) -> &'a [u8; LANES] {
            let lanes = room.write([0; LANES]);
            lanes[..characters.len()].copy_from_slice(characters);
            lanes
        }
        // Choosing between two addresses keeps the load a single vector one.
        let mut room = MaybeUninit::uninit();
        Self(*characters.first_chunk().unwrap_or_else(|| padded(characters, &mut room)))
    }

    #[inline(always)]
    pub fn all(character: u8) -> Self {
        Self([character; LANES])
    }

    #[inline(always)]
    pub fn of_words(low: u64, high: u64) -> Self {
        Self((u128::from(low) | u128::from(high) << 64).to_le_bytes())
    }

    /// The quotes, backslashes and control characters, which are what a JSON string cannot hold as they are.
    #[inline(always)]
    pub fn specials(self) -> u32 {
        self.equal(Self::all(b'"')) | self.equal(Self::all(b'\\')) | self.at_most(0x1F)
    }
}

#[cfg(target_arch = "x86_64")]
impl Lanes {
    #[inline(always)]
    pub fn equal(self, other: Self) -> u32 {
        // SAFETY: every x86-64 processor has SSE2.
        unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(self.vector(), other.vector())) as u32 }
    }

    #[inline(always)]
    fn at_most(self, limit: u8) -> u32 {
        // SAFETY: as above.
        unsafe {
            let clamped = _mm_min_epu8(self.vector(), Self::all(limit).vector());
            _mm_movemask_epi8(_mm_cmpeq_epi8(clamped, self.vector())) as u32
        }
    }

    #[inline(always)]
    fn vector(self) -> __m128i {
        // SAFETY: any sixteen bytes are a vector.
        unsafe { transmute(self.0) }
    }
}

#[cfg(target_arch = "aarch64")]
impl Lanes {
    #[inline(always)]
    pub fn equal(self, other: Self) -> u32 {
        // SAFETY: every AArch64 target has NEON.
        Self::bits(unsafe { vceqq_u8(self.vector(), other.vector()) })
    }

    #[inline(always)]
    fn at_most(self, limit: u8) -> u32 {
        // SAFETY: as above.
        Self::bits(unsafe { vcleq_u8(self.vector(), Self::all(limit).vector()) })
    }

    #[inline(always)]
    fn bits(truths: uint8x16_t) -> u32 {
        let weights = Self([1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128]);
        // SAFETY: as above.
        unsafe {
            let weighted = vandq_u8(truths, weights.vector());
            u32::from(vaddv_u8(vget_low_u8(weighted))) | u32::from(vaddv_u8(vget_high_u8(weighted))) << 8
        }
    }

    #[inline(always)]
    fn vector(self) -> uint8x16_t {
        // SAFETY: any sixteen bytes are a vector.
        unsafe { transmute(self.0) }
    }
}

/// How many characters at the start a JSON string can hold as they are.
#[inline(always)]
pub(crate) fn plain_length(characters: &[u8]) -> usize {
    let mut length = 0;
    loop {
        // The padding past the end counts as special.
        match Lanes::starting(&characters[length..]).specials() {
            0 => length += LANES,
            specials => return length + specials.trailing_zeros() as usize,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_is_classed_rightly_in_every_lane() {
        for character in 0..=u8::MAX {
            for place in 0..40 {
                let mut characters = [b'a'; 40];
                characters[place] = character;
                let is_special = character < b' ' || character == b'"' || character == b'\\';
                assert_eq!(plain_length(&characters), if is_special { place } else { 40 });
            }
        }
    }
}

//! Sixteen bytes worked on at once.

#[cfg(target_arch = "aarch64")]
use core::arch::aarch64::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;
use core::mem::transmute;

use crate::form::LANES;

/// A bit for every lane.
pub(super) const ALL: u32 = (1 << LANES) - 1;

#[cfg(target_arch = "x86_64")]
type Vector = __m128i;
#[cfg(target_arch = "aarch64")]
type Vector = uint8x16_t;

#[derive(Clone, Copy)]
pub(super) struct Lanes(Vector);

/// Defines methods by their instruction on x86-64 and on AArch64.
macro_rules! operations {
    ($($(#[$meaning:meta])* $name:ident $x86:ident $arm:ident)*) => {$(
        $(#[$meaning])*
        #[inline(always)]
        pub fn $name(self, other: Self) -> Self {
            #[cfg(target_arch = "x86_64")]
            let operation = $x86;
            #[cfg(target_arch = "aarch64")]
            let operation = $arm;
            // SAFETY: every x86-64 processor that Pit runs on has SSSE3, and every AArch64 one has NEON.
            Self(unsafe { operation(self.0, other.0) })
        }
    )*};
}

impl Lanes {
    #[inline(always)]
    pub fn of(bytes: [u8; LANES]) -> Self {
        // SAFETY: any sixteen bytes are a vector.
        Self(unsafe { transmute::<[u8; LANES], Vector>(bytes) })
    }

    #[inline(always)]
    fn all(byte: u8) -> Self {
        Self::of([byte; LANES])
    }

    operations! {
        and _mm_and_si128 vandq_u8
        or _mm_or_si128 vorrq_u8
        wrapping_sub _mm_sub_epi8 vsubq_u8
        saturating_sub _mm_subs_epu8 vqsubq_u8
        /// The lane that each of `other` names, or 0 for a byte with its top bit set.
        pick shuffle vqtbl1q_u8
    }

    /// Each byte's entry in the first table by its low four bits, and in the second by its high four, in common.
    #[inline(always)]
    pub fn classify(self, low: [u8; LANES], high: [u8; LANES]) -> Self {
        Self::of(low).pick(self.and(Self::all(0x0F))).and(Self::of(high).pick(self.high_halves()))
    }

    /// Drops up to sixteen first lanes, and fills the last with zeros.
    #[inline(always)]
    pub fn without_first(self, count: usize) -> Self {
        static SOURCES: [u8; 2 * LANES] = *b"\0\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0A\x0B\x0C\x0D\x0E\x0F\
                                             \x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80";
        self.pick(Self::of(*SOURCES[count.min(LANES)..].first_chunk().expect("the table is twice as long")))
    }
}

/// This is assembly, unlike the rest, so that it is inlined even where the compiler may not assume SSSE3.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn shuffle(mut table: Vector, indexes: Vector) -> Vector {
    // SAFETY: the caller's processor has SSSE3, and the instruction touches only these registers.
    unsafe {
        core::arch::asm!("pshufb {}, {}", inout(xmm_reg) table, in(xmm_reg) indexes, options(pure, nomem, nostack));
    }
    table
}

#[cfg(target_arch = "x86_64")]
impl Lanes {
    /// What [`lane_of`](crate::form::lane_of) gives for each code point.
    #[inline(always)]
    pub fn of_wide(points: &[u32; LANES]) -> Self {
        // SAFETY: any bytes are vectors, and every x86-64 processor has SSE2.
        unsafe {
            let quarters = transmute::<[u32; LANES], [Vector; 4]>(*points);
            let pack = |[a, b, c, d]: [Vector; 4]| Self(_mm_packus_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d)));
            let low = |index: usize| _mm_and_si128(quarters[index], _mm_set1_epi32(0x7F));
            pack([low(0), low(1), low(2), low(3)]).or(pack(quarters).and(Self::all(0x80)))
        }
    }

    #[inline(always)]
    fn high_halves(self) -> Self {
        // SAFETY: every x86-64 processor has SSE2.
        Self(unsafe { _mm_srli_epi16(self.0, 4) }).and(Self::all(0x0F))
    }

    /// A bit for each lane that is 0, the first in the lowest.
    #[inline(always)]
    pub fn zeros(self) -> u32 {
        // SAFETY: as above.
        Self(unsafe { _mm_cmpeq_epi8(self.0, _mm_setzero_si128()) }).beyond_ascii()
    }

    /// A bit for each lane whose top bit is set.
    #[inline(always)]
    pub fn beyond_ascii(self) -> u32 {
        // SAFETY: as above.
        unsafe { _mm_movemask_epi8(self.0) as u32 }
    }
}

#[cfg(target_arch = "aarch64")]
impl Lanes {
    /// What [`lane_of`](crate::form::lane_of) gives for each code point.
    #[inline(always)]
    pub fn of_wide(points: &[u32; LANES]) -> Self {
        Self::of(points.map(crate::form::lane_of))
    }

    #[inline(always)]
    fn high_halves(self) -> Self {
        // SAFETY: every AArch64 target has NEON.
        Self(unsafe { vshrq_n_u8(self.0, 4) })
    }

    /// A bit for each lane that is 0, the first in the lowest.
    #[inline(always)]
    pub fn zeros(self) -> u32 {
        // SAFETY: as above.
        Self(unsafe { vceqzq_u8(self.0) }).full_lanes()
    }

    /// A bit for each lane whose top bit is set.
    #[inline(always)]
    pub fn beyond_ascii(self) -> u32 {
        // SAFETY: as above.
        Self(unsafe { vcltzq_s8(vreinterpretq_s8_u8(self.0)) }).full_lanes()
    }

    /// Each lane must be all ones or all zeros.
    #[inline(always)]
    fn full_lanes(self) -> u32 {
        let weighted = self.and(Self::of([1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128])).0;
        // SAFETY: as above.
        unsafe { u32::from(vaddv_u8(vget_low_u8(weighted))) | u32::from(vaddv_u8(vget_high_u8(weighted))) << 8 }
    }
}

//! Vector instructions that only some processors have, chosen as the program runs.

use crate::text::{LANES, Lanes};

#[cfg(target_arch = "x86_64")]
cpufeatures::new!(avx2, "avx2", "bmi1", "bmi2");
#[cfg(target_arch = "x86_64")]
cpufeatures::new!(avx512, "avx512bw", "avx512vl", "avx512vbmi", "avx512vbmi2", "bmi1", "bmi2", "popcnt");

/// Runs a loop that the compiler can vectorize, as compiled for the widest vectors that the processor has. The
/// closure, and all that it calls, must be inlined.
#[inline(always)]
pub(crate) fn widest<Result>(work: impl FnOnce() -> Result) -> Result {
    with_widest(
        #[inline(always)]
        |_| work(),
    )
}

/// The same, for a loop that needs what the compiler would not find by itself.
#[inline(always)]
pub(crate) fn with_widest<Result>(work: impl FnOnce(Vectors) -> Result) -> Result {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512bw,avx512vl,bmi1,bmi2")]
        fn with_avx512<Result>(work: impl FnOnce(Vectors) -> Result) -> Result {
            work(Vectors { has_avx2: true })
        }
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn with_avx2<Result>(work: impl FnOnce(Vectors) -> Result) -> Result {
            work(Vectors { has_avx2: true })
        }
        if has_avx512() {
            // SAFETY: the processor has those instructions.
            return unsafe { with_avx512(work) };
        } else if has_avx2() {
            // SAFETY: as above.
            return unsafe { with_avx2(work) };
        }
    }
    work(Vectors { has_avx2: false })
}

/// What the processor has. It is a constant in each copy of a loop.
#[derive(Clone, Copy)]
pub(crate) struct Vectors {
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    has_avx2: bool,
}

impl Vectors {
    /// A bit for each byte that is the same.
    #[inline(always)]
    pub fn equal(self, first: &[u8; 2 * LANES], second: &[u8; 2 * LANES]) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            use core::arch::x86_64::*;
            // SAFETY: the processor has AVX2, and each array is as long as a vector.
            return unsafe {
                let (first, second) =
                    (_mm256_loadu_si256(first.as_ptr().cast()), _mm256_loadu_si256(second.as_ptr().cast()));
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(first, second)) as u32
            };
        }
        let half = |start: usize| Lanes::starting(&first[start..]).equal(Lanes::starting(&second[start..])) << start;
        half(0) | half(LANES)
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn has_avx2() -> bool {
    avx2::get()
}

/// Whether the processor has AVX-512 with its instructions for permuting and compressing bytes.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn has_avx512() -> bool {
    avx512::get()
}

/// The first index at which two slices' elements pass a test. Whole blocks are tested without branches, which lets the
/// compiler use vectors: first `LARGE` elements at a time, and then sixteen.
#[inline(always)]
pub(crate) fn position_of_pair<const LARGE: usize, T: Copy>(
    [left, right]: [&[T]; 2],
    test: impl Fn(T, T) -> bool + Copy,
) -> Option<usize> {
    #[inline(always)]
    fn failures<const BLOCK: usize, T: Copy>(left: &[T], right: &[T], test: impl Fn(T, T) -> bool) -> usize {
        let mut count = 0;
        for (left, right) in left.as_chunks::<BLOCK>().0.iter().zip(right.as_chunks::<BLOCK>().0) {
            let mut any = false;
            for index in 0..BLOCK {
                any |= test(left[index], right[index]);
            }
            if any {
                break;
            }
            count += BLOCK;
        }
        count
    }
    let mut start = widest(
        #[inline(always)]
        || failures::<LARGE, T>(left, right, test),
    );
    start += failures::<16, T>(&left[start..], &right[start..], test);
    Some(start + left[start..].iter().zip(&right[start..]).position(|(&left, &right)| test(left, right))?)
}

/// [`position_of_pair`] for one slice.
#[inline(always)]
pub(crate) fn position<const LARGE: usize, T: Copy>(elements: &[T], test: impl Fn(T) -> bool + Copy) -> Option<usize> {
    position_of_pair::<LARGE, T>([elements; 2], move |element, _| test(element))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_compared_alike_with_any_vectors() {
        for place in 0..2 * LANES {
            let (first, mut second) = ([7; _], [7; _]);
            second[place] = 135;
            assert_eq!(Vectors { has_avx2: false }.equal(&first, &second), !(1 << place));
            assert_eq!(with_widest(|vectors| vectors.equal(&first, &second)), !(1 << place));
        }
    }

    #[test]
    fn the_first_is_found_wherever_it_lies_among_the_blocks() {
        for length in 0..200 {
            let numbers = alloc::vec::Vec::from_iter(0..length);
            for least in 0..=length {
                assert_eq!(position::<64, _>(&numbers, |number| number >= least), (least < length).then_some(least));
            }
        }
    }
}

//! Vector instructions that only some processors have, chosen as the program runs.

#[cfg(target_arch = "x86_64")]
cpufeatures::new!(avx2, "avx2");
#[cfg(target_arch = "x86_64")]
cpufeatures::new!(avx512, "avx512bw", "avx512vl", "avx512vbmi", "avx512vbmi2", "popcnt");

/// Runs a loop that the compiler can vectorize, as compiled for the widest vectors that the processor has. The
/// closure, and all that it calls, must be inlined.
#[inline(always)]
pub(crate) fn widest<Result>(work: impl FnOnce() -> Result) -> Result {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512bw,avx512vl")]
        fn with_avx512<Result>(work: impl FnOnce() -> Result) -> Result {
            work()
        }
        #[target_feature(enable = "avx2")]
        fn with_avx2<Result>(work: impl FnOnce() -> Result) -> Result {
            work()
        }
        if has_avx512() {
            // SAFETY: the processor has those instructions.
            return unsafe { with_avx512(work) };
        } else if avx2::get() {
            // SAFETY: as above.
            return unsafe { with_avx2(work) };
        }
    }
    work()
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
    fn the_first_is_found_wherever_it_lies_among_the_blocks() {
        for length in 0..200 {
            let numbers = alloc::vec::Vec::from_iter(0..length);
            for least in 0..=length {
                assert_eq!(position::<64, _>(&numbers, |number| number >= least), (least < length).then_some(least));
            }
        }
    }
}

//! Whole numbers of any size to and from the digits of any radix, exactly.

/// The characters of one number, which seldom need the heap.
pub type Numeral = smallvec::SmallVec<[u8; 32]>;

pub const LOWER_DIGITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";
pub const UPPER_DIGITS: &[u8] = b"0123456789ABCDEF";
pub const BASE_32_DIGITS: &[u8] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// Enough 32-bit limbs, least significant first, for the largest double and a spare limb.
type Limbs = [u32; 34];

/// The digits of the whole part of `magnitude`, in the radix that has this alphabet.
pub fn digits(magnitude: f64, alphabet: &[u8]) -> Numeral {
    let radix = alphabet.len() as u64;
    let mut digits = Numeral::new();
    let mut rest = magnitude as u64;
    if rest == u64::MAX {
        let mut limbs = limbs_of(magnitude);
        while limbs[2..].iter().any(|&limb| limb != 0) {
            let remainder = limbs.iter_mut().rev().fold(0, |carried, limb| {
                let dividend = carried << 32 | u64::from(*limb);
                *limb = (dividend / radix) as u32;
                dividend % radix
            });
            digits.push(alphabet[remainder as usize]);
        }
        rest = u64::from(limbs[1]) << 32 | u64::from(limbs[0]);
    }
    while rest != 0 || digits.is_empty() {
        digits.push(alphabet[(rest % radix) as usize]);
        rest /= radix;
    }
    digits.reverse();
    digits
}

/// The limbs of a magnitude of at least 2^52.
fn limbs_of(magnitude: f64) -> Limbs {
    let bits = magnitude.to_bits();
    let (significand, shift) = (bits & ((1 << 52) - 1) | 1 << 52, (bits >> 52) as usize - 1075);
    let shifted = u128::from(significand) << (shift % 32);
    let mut limbs = [0; _];
    for (index, limb) in limbs[shift / 32..][..3].iter_mut().enumerate() {
        *limb = (shifted >> (32 * index)) as u32;
    }
    limbs
}

/// The double nearest to these digits, each of which `value_of` must know. There must be at least one.
pub fn parse(digits: &[u8], radix: u32, value_of: impl Fn(u8) -> Option<u32>) -> Option<f64> {
    let mut limbs: Limbs = [0; _];
    let mut used = 0;
    for &digit in digits {
        let carry = limbs[..used].iter_mut().fold(u64::from(value_of(digit)?), |carry, limb| {
            let product = u64::from(*limb) * u64::from(radix) + carry;
            *limb = product as u32;
            product >> 32
        });
        if carry != 0 {
            *limbs.get_mut(used)? = carry as u32;
            used += 1;
        }
    }
    // Three limbs hold more than a significand, so the rest matter only in breaking a tie.
    let (low, high) = limbs[..used].split_at(used.saturating_sub(3));
    let top = high.iter().rev().fold(0, |top, &limb| top << 32 | u128::from(limb));
    let sticky = u128::from(low.iter().any(|&limb| limb != 0));
    (!digits.is_empty()).then(|| libm::scalbn((top | sticky) as f64, 32 * low.len() as i32))
}

#[cfg(test)]
mod tests {
    use alloc::format;

    use super::*;
    use crate::library::testing::Generator;

    fn read(digits: &[u8], radix: u32) -> Option<f64> {
        parse(digits, radix, |digit| char::from(digit).to_digit(radix))
    }

    #[test]
    fn digits_are_exact_and_read_back() {
        let mut generator = Generator::new(2);
        let drawn = (0..300).map(|_| libm::trunc(f64::from_bits(generator.draw() >> 1)));
        let edges = [0.0, 1.0, 2f64.powi(64), 2f64.powi(64) - 2048.0, f64::MAX];
        for (magnitude, radix) in drawn.filter(|number| number.is_finite()).chain(edges).zip((2..=36).cycle()) {
            assert_eq!(&*digits(magnitude, &LOWER_DIGITS[..10]), format!("{magnitude:.0}").as_bytes());
            assert_eq!(read(&digits(magnitude, &LOWER_DIGITS[..radix]), radix as u32), Some(magnitude));
        }
    }

    #[test]
    fn a_distant_digit_breaks_a_tie() {
        let tie = format!("20000000000001{}", "0".repeat(40));
        assert_eq!(read(format!("{tie}0").as_bytes(), 16), Some(2f64.powi(53 + 164)));
        assert_eq!(read(format!("{tie}1").as_bytes(), 16), Some(2f64.powi(53 + 164) + 2f64.powi(165)));
    }

    #[test]
    fn bad_digits_and_overflow_give_no_number() {
        assert_eq!([read(b"", 16), read(b"12", 2), read(&[b'f'; 5000], 16)], [None; 3]);
        assert_eq!(read(&[b'f'; 256], 16), Some(f64::INFINITY));
    }
}

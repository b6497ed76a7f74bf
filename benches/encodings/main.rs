//! Times four kernels under three ways to encode a dynamic value, with every check that code without facts needs.
//!
//! Run it with `cargo bench --bench encodings`. `docs/architecture.md` gives the results and the choice.

use std::hint::black_box;
use std::time::Instant;

trait Encoding {
    const NAME: &str;
    fn encode(number: f64) -> u64;
    fn decode(value: u64) -> f64;
    fn add(left: u64, right: u64) -> u64;
    fn multiply(left: u64, right: u64) -> u64;
    fn modulo(left: u64, right: u64) -> u64;
    fn less(left: u64, right: u64) -> bool;
    fn index(value: u64) -> usize;
}

#[cold]
#[inline(never)]
fn through_doubles<E: Encoding>(left: u64, right: u64, operation: fn(f64, f64) -> f64) -> u64 {
    E::encode(operation(E::decode(left), E::decode(right)))
}

/// Every number is a double, and all else hides in NaNs.
struct Doubles;

impl Encoding for Doubles {
    const NAME: &str = "all doubles";
    fn encode(number: f64) -> u64 {
        assert!(number.is_finite());
        number.to_bits()
    }
    fn decode(value: u64) -> f64 {
        f64::from_bits(value)
    }
    fn add(left: u64, right: u64) -> u64 {
        Self::encode(Self::decode(left) + Self::decode(right))
    }
    fn multiply(left: u64, right: u64) -> u64 {
        Self::encode(Self::decode(left) * Self::decode(right))
    }
    fn modulo(left: u64, right: u64) -> u64 {
        let (left, right) = (Self::decode(left), Self::decode(right));
        assert!(left as i64 as f64 == left && right as i64 as f64 == right);
        Self::encode((left as i64).rem_euclid(right as i64) as f64)
    }
    fn less(left: u64, right: u64) -> bool {
        Self::decode(left).partial_cmp(&Self::decode(right)).expect("numbers").is_lt()
    }
    fn index(value: u64) -> usize {
        let index = Self::decode(value) as i64;
        if index as f64 == Self::decode(value) { index as usize } else { usize::MAX }
    }
}

/// Integers of `BITS` bits are raw words, and doubles are moved out of their way.
struct Raw<const BITS: u32>;

impl<const BITS: u32> Raw<BITS> {
    fn fits(word: u64) -> bool {
        ((word << (64 - BITS)) as i64 >> (64 - BITS)) as u64 == word
    }
}

impl<const BITS: u32> Encoding for Raw<BITS> {
    const NAME: &str = if BITS == 32 { "32-bit integers" } else { "51-bit integers" };
    fn encode(number: f64) -> u64 {
        let whole = number as i64;
        if whole as f64 == number && Self::fits(whole as u64) { whole as u64 } else { number.to_bits() + (1 << 51) }
    }
    fn decode(value: u64) -> f64 {
        if Self::fits(value) { value as i64 as f64 } else { f64::from_bits(value - (1 << 51)) }
    }
    fn add(left: u64, right: u64) -> u64 {
        let sum = left.wrapping_add(right);
        if Self::fits(right) && Self::fits(sum) { sum } else { through_doubles::<Self>(left, right, |a, b| a + b) }
    }
    fn multiply(left: u64, right: u64) -> u64 {
        let product = left.wrapping_mul(right);
        if Raw::<32>::fits(left) && Raw::<32>::fits(right) && Self::fits(product) {
            product
        } else {
            through_doubles::<Self>(left, right, |a, b| a * b)
        }
    }
    fn modulo(left: u64, right: u64) -> u64 {
        if Self::fits(left) && Self::fits(right) {
            (left as i64).rem_euclid(right as i64) as u64
        } else {
            through_doubles::<Self>(left, right, f64::rem_euclid)
        }
    }
    fn less(left: u64, right: u64) -> bool {
        if Self::fits(left) && Self::fits(right) {
            (left as i64) < right as i64
        } else {
            through_doubles::<Self>(left, right, |a, b| f64::from(a < b)) != 0
        }
    }
    fn index(value: u64) -> usize {
        value as usize
    }
}

/// `for (i = from; i < to; i += step)`.
fn count<E: Encoding>(from: u64, to: u64, step: u64, mut body: impl FnMut(u64)) {
    let mut counter = from;
    while E::less(counter, to) {
        body(counter);
        counter = E::add(counter, step);
    }
}

fn kernels<E: Encoding>() {
    const SIZE: usize = 20_000;
    let [zero, one, size] = [0.0, 1.0, SIZE as f64].map(|number| black_box(E::encode(number)));
    let mut table: Vec<u64> = (0..SIZE).map(|index| E::encode((index * 7919 % SIZE) as f64)).collect();
    let time = |name: &str, kernel: &mut dyn FnMut() -> u64| {
        let start = Instant::now();
        for _ in 0..2000 {
            black_box(kernel());
        }
        print!("  {name} {:.3} s", start.elapsed().as_secs_f64());
    };
    print!("{:16}", E::NAME);
    time("chase", &mut || {
        let mut at = one;
        count::<E>(zero, size, one, |_| at = table[E::index(at)]);
        at
    });
    time("dot", &mut || {
        let mut sum = zero;
        count::<E>(zero, size, one, |i| sum = E::add(sum, E::multiply(table[E::index(i)], i)));
        sum
    });
    time("hash", &mut || {
        let (mut hash, factor, modulus) = (zero, E::encode(31.0), E::encode(1_000_000_007.0));
        count::<E>(zero, size, one, |i| hash = E::modulo(E::add(E::multiply(hash, factor), i), modulus));
        hash
    });
    time("stride", &mut || {
        count::<E>(one, E::encode(5.0), one, |step| count::<E>(zero, size, step, |i| table[E::index(i)] = step));
        table[0]
    });
    println!();
}

fn main() {
    kernels::<Doubles>();
    kernels::<Raw<32>>();
    kernels::<Raw<51>>();
}

//! Links each place in the input to the last one that began with the same bytes.

use core::array::from_fn;
use core::hint::black_box;
use core::mem::replace;
use core::ops::Range;

use crate::system::vectors;

/// A place is an index in the input, modulo this. So any `u16` is one, and none needs a check.
pub const RING: usize = 1 << u16::BITS;
/// The chains of places that have the same four bytes, and the same six.
pub const SHORT: usize = 0;
pub const LONG: usize = 1;
const HASHED_BYTES: usize = 6;
/// Another bit would gain half a percent in size, and cost a tenth in time.
const HASH_BITS: u32 = 15;
/// Places are hashed in multiples of this, so that the vector loop has no remainder.
const HASHED_AT_ONCE: usize = 64;

/// The places with each hash, as lists that start from the latest. What is stale or unrelated only fails to match.
pub struct Chains {
    /// Only the start is used. Room for any `u16` spares each look-up a mask.
    latest: [u16; 1 << u16::BITS],
    /// A place has its hash here until it is linked.
    earlier: [u16; RING],
}

/// Adds a chunk's places to the first `COUNT` sets of chains. `is_first` says that it begins an input of `input_size`.
#[inline(never)]
pub fn link<const COUNT: usize>(
    sets: &mut [Chains; 2],
    ring: &[u8],
    chunk: &Range<usize>,
    input_size: usize,
    is_first: bool,
) {
    // A small input clears only a small part of the tables.
    let hash_bits = (input_size.max(64).ilog2() + 2).min(HASH_BITS);
    let places = chunk.start..chunk.end.next_multiple_of(HASHED_AT_ONCE);
    let bytes = &ring[places.start..];
    let [short, long] = sets.each_mut().map(|chains| &mut chains.earlier[places.clone()]);
    vectors::widest(
        #[inline(always)]
        move || hash_places::<COUNT>(bytes, short, long, hash_bits),
    );
    for chains in &mut sets[..COUNT] {
        if is_first {
            chains.latest[..1 << hash_bits].fill(0);
        }
        chains.link_hashed(places.clone());
        // A probe from the last places reads these. They lead nowhere.
        (chunk.end..chunk.end + 2).for_each(|place| chains.earlier[place % RING] = place as u16);
    }
}

/// Working in 16 bits puts twice as many places in a vector as 32 would.
#[inline(always)]
fn hash_places<const COUNT: usize>(bytes: &[u8], short: &mut [u16], long: &mut [u16], hash_bits: u32) {
    const GOLDEN_RATIO: u16 = 0x9E37;
    // Slices of one length need no checks in the loop.
    let (long, bytes) = (&mut long[..short.len()], from_fn::<_, HASHED_BYTES, _>(|at| &bytes[at..][..short.len()]));
    let spare_bits = (u16::BITS - hash_bits) % u16::BITS;
    // Each constant becomes a vector in a pool that every image holds. Only the overflow is slower without one.
    let factor = black_box(GOLDEN_RATIO);
    let mix = |first: u16, second: u16| {
        let overflow = ((u32::from(first) * u32::from(GOLDEN_RATIO)) >> u16::BITS) as u16;
        (first.wrapping_mul(factor) ^ overflow).wrapping_add(second).wrapping_mul(factor)
    };
    for index in 0..short.len() {
        let pair = |at: usize| u16::from(bytes[at][index]) | u16::from(bytes[at + 1][index]) << 8;
        let hash = mix(pair(0), pair(2));
        short[index] = hash >> spare_bits;
        if COUNT > LONG {
            long[index] = mix(hash, pair(4)) >> spare_bits;
        }
    }
}

impl Chains {
    #[inline(always)]
    pub fn before(&self, place: u16) -> u16 {
        self.earlier[usize::from(place)]
    }

    /// Stores set the pace of this loop, so four links are gathered in a word and stored at once.
    #[inline(never)]
    fn link_hashed(&mut self, places: Range<usize>) {
        let mut place = places.start as u16;
        for batch in self.earlier[places].as_chunks_mut::<4>().0 {
            let mut links = 0;
            for (index, &hash) in batch.iter().enumerate() {
                let link = replace(&mut self.latest[usize::from(hash)], place);
                links |= u64::from(link) << (index as u32 * u16::BITS);
                place = place.wrapping_add(1);
            }
            // SAFETY: the batch is as large as the word, and any bits are valid in it.
            unsafe { batch.as_mut_ptr().cast::<u64>().write_unaligned(links) };
        }
    }
}

//! The loop that unpacks nearly everything.
//!
//! A [`Step`] is one look in a table and one copy of a fixed size, with no branch on whether it is for bytes or for a
//! match. Each look needs the bits that the last has left, so that chain sets the pace, and all else is kept out of it.

use core::hint::{cold_path, select_unpredictable};

use super::bits::Bits;
use super::format::LONGEST_MATCH;
use super::tables::{MOST_STRIDES, STRIDE, Step, Tables, WIDEST};
use crate::system::{memory, vectors};

/// The room that is needed past the output's end: for a pair of steps, one more match, and a copy that goes too far.
pub const SLACK: usize = 3 * LONGEST_MATCH + STRIDE;
/// How far past its end the output is brought into the cache.
const AHEAD: usize = 1024;

/// The bytes from `base` up to `next` have been written.
pub struct Output {
    pub base: *mut u8,
    pub next: *mut u8,
    pub end: *mut u8,
}

/// Takes steps while it can. If that leaves a match without its distance, this gives its length, and otherwise zero.
///
/// # Safety
/// The output must have [`SLACK`] past its end.
#[inline(always)]
pub unsafe fn take(bits: &mut Bits<'_>, tables: &Tables, output: &mut Output) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        match tables.strides {
            1 => take_copying::<STRIDE>(bits, tables, output),
            2 => take_copying::<{ 2 * STRIDE }>(bits, tables, output),
            _ => take_copying::<{ MOST_STRIDES * STRIDE }>(bits, tables, output),
        }
    }
}

/// # Safety
/// As for [`take`].
#[inline(always)]
unsafe fn take_copying<const SIZE: usize>(bits: &mut Bits<'_>, tables: &Tables, output: &mut Output) -> usize {
    vectors::widest(
        #[inline(always)]
        // SAFETY: the caller's promise.
        || unsafe { take_pairs::<SIZE>(bits, tables, output) },
    )
}

/// # Safety
/// As for [`take`].
#[inline(always)]
unsafe fn take_pairs<const SIZE: usize>(bits: &mut Bits<'_>, tables: &Tables, output: &mut Output) -> usize {
    // A word holds a pair of steps and the index of the next, which then need not wait for the word to be topped up.
    const _: () = assert!(2 * Step::MOST_BITS <= 56 && 2 * Step::MOST_BITS + WIDEST as usize <= 64);
    let (steps, distance_steps, mask) = (tables.steps.as_ptr(), tables.distance_steps.as_ptr(), tables.step_mask());
    let Output { base, mut next, end } = *output;
    let last_word = bits.bytes.as_ptr().wrapping_add(bits.bytes.len().saturating_sub(size_of::<u64>()));
    // The word has `unread` bits from before `input`, and then some of those from there on.
    let mut input = bits.bytes.as_ptr().wrapping_add(bits.position / 8 + 1);
    let (mut word, mut unread) = (bits.peek(), 8 - bits.position % 8);
    let (mut table, mut index, mut held) = (steps, word as usize & mask, 0);
    'pairs: while input < last_word && next < end {
        // SAFETY: that word is within the input.
        word |= u64::from_le(unsafe { input.cast::<u64>().read_unaligned() }) << unread;
        (input, unread) = (input.wrapping_add((unread ^ 63) / 8), unread | 56);
        for _ in 0..2 {
            let address = table.wrapping_add(index);
            // SAFETY: the mask keeps the step within its table.
            let step = unsafe { *address };
            let rest = word >> step.bits();
            (table, index) = (select_unpredictable(step.held() == 0, steps, distance_steps), rest as usize & mask);
            compute_first(table, index);

            let (mut length, distance) = (held + step.length(), step.distance(word));
            // No allocation lies so low that this could wrap.
            let earlier = next.wrapping_sub(distance);
            if earlier < base {
                break 'pairs;
            }
            if length <= distance && length <= SIZE {
                let own = address.cast::<u8>().wrapping_add(Step::BYTES_OFFSET);
                // SAFETY: the source is in the table or in the room, and both have the most strides to spare. The first
                // `length` bytes, which are all that count, have been written.
                unsafe { select_unpredictable(step.is_bytes(), own, earlier).copy_to(next, SIZE) };
            } else {
                cold_path();
                if distance == 0 {
                    break 'pairs;
                }
                length = Step::full_length(length);
                // SAFETY: the match starts within what has been written, and the slack has room for it.
                unsafe { repeat(next, distance, length) };
            }
            (word, unread, held, next) = (rest, unread - step.bits() as usize, step.held(), next.wrapping_add(length));
        }
        memory::prefetch(next.addr() + AHEAD);
    }
    (bits.position, output.next) = (8 * (input.addr() - bits.bytes.as_ptr().addr()) - unread, next);
    Step::full_length(held)
}

/// Keeps the compiler from moving the work for these after what follows. A processor runs the oldest of the instructions
/// that are ready, so the next look would wait for the copy's arithmetic, which costs a tenth of the speed.
#[inline(always)]
fn compute_first(table: *const Step, index: usize) {
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} {} */", in(reg) table.addr(), in(reg) index, options(nomem, nostack, preserves_flags));
    }
}

/// Copies a match, which repeats itself if it is longer than its distance.
///
/// # Safety
/// `distance` bytes before `to` must have been written, and there must be room after it for the longest match and a stride.
#[inline(always)]
pub unsafe fn repeat(to: *mut u8, mut distance: usize, length: usize) {
    let mut done = 0;
    // SAFETY: each copy starts within the longest match, and counts only the bytes whose source was written before it.
    unsafe {
        if distance == 1 {
            // Filling for the longest match takes less time than a wrong guess at where this one ends.
            let run = [to.sub(1).read(); STRIDE];
            return (0..LONGEST_MATCH).step_by(STRIDE).for_each(|done| to.add(done).cast::<[u8; STRIDE]>().write(run));
        }
        while done < length {
            to.add(done).sub(distance).copy_to(to.add(done), STRIDE);
            done += distance.min(STRIDE);
            distance <<= usize::from(distance < STRIDE);
        }
    }
}

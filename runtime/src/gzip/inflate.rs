//! Reads DEFLATE's blocks.
//!
//! Most of a block is read by [`Step`]s: one look in a table, and one copy of a fixed size, with no branch on whether it
//! is for bytes or for a match. Whatever that cannot do is read a symbol at a time, which also finds the mistakes.

use core::hint::select_unpredictable;

use super::format::*;
use super::tables::{STRIDE, Step, Tables, WIDEST};
use crate::system::{memory, vectors};
use crate::{Actor, Blob, LONGEST};

/// How much room past its end the output needs, for copies that go too far.
const SLACK: usize = 2 * STRIDE;
/// How far past its end the output is brought into the cache.
const AHEAD: usize = 1024;

/// What has been unpacked. It may pass the limit by one block or match before that is noticed.
pub struct Room<'a> {
    actor: &'a mut Actor,
    pub blob: Blob,
    limit: usize,
}

impl<'a> Room<'a> {
    pub fn new(actor: &'a mut Actor, likely_size: usize, limit: usize) -> Self {
        // What passes the limit must still fit a blob.
        let limit = limit.min(LONGEST - usize::from(u16::MAX) - LONGEST_MATCH - SLACK);
        Self { blob: Blob::new(actor, likely_size.min(limit) + SLACK), actor, limit }
    }

    pub fn length(&self) -> usize {
        self.blob.bytes().len()
    }

    /// Makes room for this many more bytes, unless there are too many already.
    fn reserve(&mut self, more: usize) -> Option<()> {
        (self.length() <= self.limit).then(|| self.blob.reserve(self.actor, more))
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    /// At least 57 bits, with zeros for those past the end.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let padded = || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        rest.first_chunk().map_or_else(padded, |&word| u64::from_le_bytes(word)) >> (self.position % 8)
    }

    fn take(&mut self, count: u32) -> usize {
        let bits = self.peek() % (1 << count);
        self.position += count as usize;
        bits as usize
    }

    #[inline(always)]
    fn is_overrun(&self) -> bool {
        self.position > 8 * self.bytes.len()
    }
}

/// Adds what a stream holds to the room, and gives the bytes that follow the stream.
pub fn inflate<'a>(bytes: &'a [u8], tables: &mut Tables, room: &mut Room<'_>) -> Option<&'a [u8]> {
    let (mut bits, start) = (Bits { bytes, position: 0 }, room.length());
    // Wide tables must earn their cost, which a stream of tiny blocks would have us pay again and again.
    let (mut expected_bytes, mut last_coded) = (bytes.len(), None);
    loop {
        let (block_start, is_last, kind) = (bits.position, bits.take(1) == 1, bits.take(2) as u32);
        let width = (expected_bytes | 1).ilog2().clamp(8, WIDEST);
        match kind {
            STORED => copy_stored(&mut bits, room)?,
            FIXED if last_coded == Some(FIXED) => {}
            FIXED => tables.set(&FIXED_MAIN, &FIXED_DISTANCES, width.max(9))?,
            DYNAMIC => read_header(&mut bits, tables, width)?,
            _ => return None,
        }
        if kind != STORED {
            while !vectors::widest(
                #[inline(always)]
                || read_symbols(&mut bits, tables, room, start),
            )? {
                room.reserve(LONGEST_MATCH + SLACK)?;
            }
            (expected_bytes, last_coded) = ((bits.position - block_start) / 8, Some(kind));
        }
        if is_last {
            return bytes.get(bits.position.div_ceil(8)..);
        }
    }
}

fn copy_stored(bits: &mut Bits<'_>, room: &mut Room<'_>) -> Option<()> {
    bits.position = bits.position.next_multiple_of(8);
    let (length, complement) = (bits.take(16), bits.take(16));
    let stored = bits.bytes.get(bits.position / 8..)?.get(..length).filter(|_| length ^ complement == 0xFFFF)?;
    bits.position += 8 * length;
    room.reserve(length)?;
    let start = room.length();
    room.blob.lengthen(room.actor, 8 * length)[start..].copy_from_slice(stored);
    Some(())
}

fn read_header(bits: &mut Bits<'_>, tables: &mut Tables, width: u32) -> Option<()> {
    let (main, distances, given) = (bits.take(5) + FIRST_LENGTH, bits.take(5) + 1, bits.take(4) + 4);
    if main > MAIN_SYMBOLS || distances > DISTANCE_SYMBOLS {
        return None;
    }
    let mut own_lengths = [0; HEADER_SYMBOLS];
    HEADER_ORDER[..given].iter().for_each(|&symbol| own_lengths[usize::from(symbol)] = bits.take(3) as u8);
    tables.main.set(&own_lengths, LONGEST_HEADER_CODE as u32)?;

    let (mut lengths, mut count) = ([0; MAIN_SYMBOLS + DISTANCE_SYMBOLS], 0);
    let lengths = &mut lengths[..main + distances];
    while count < lengths.len() {
        let (symbol, code_bits) = tables.main.decode(bits.peek())?;
        bits.position += code_bits as usize;
        let Some(span) = symbol.checked_sub(FIRST_RUN).map(|kind| RUNS[kind]) else {
            lengths[count] = symbol as u8;
            count += 1;
            continue;
        };
        let (before, rest) = lengths.split_at_mut(count);
        let run = rest.get_mut(..usize::from(span.least) + bits.take(span.extra_bits.into()))?;
        if symbol == FIRST_RUN {
            run.fill(*before.last()?);
        }
        count += run.len();
    }
    tables.set(&lengths[..main], &lengths[main..], width)
}

/// Says whether it reached the block's end, and not the room's. No match may reach back before `start`.
#[inline(always)]
fn read_symbols(source: &mut Bits<'_>, tables: &Tables, room: &mut Room<'_>, start: usize) -> Option<bool> {
    let (mut bits, mut count) = (Bits { ..*source }, room.length() - start);
    let (first, capacity) = room.blob.room();
    let usable = capacity.min(room.limit + LONGEST_MATCH + SLACK);
    let (base, end) = (first.wrapping_add(start), usable.saturating_sub(start + SLACK));
    let is_whole = loop {
        // SAFETY: the first `count` bytes have been written, and the slack is more than a stride.
        count = unsafe { take_steps(&mut bits, tables, base, count, end) };
        let mut next = bits.peek();
        let mut used = 0;
        let mut take = |count: u32, next: &mut u64| {
            let taken = *next % (1 << count);
            (*next, used) = (*next >> count, used + count as usize);
            taken as usize
        };
        let (symbol, code_bits) = tables.main.decode(next).filter(|_| !bits.is_overrun())?;
        take(code_bits, &mut next);
        if symbol == END_OF_BLOCK {
            bits.position += used;
            break true;
        } else if symbol < END_OF_BLOCK {
            if count >= end {
                break false;
            }
            // SAFETY: that is within the room.
            unsafe { base.add(count).write(symbol as u8) };
            count += 1;
        } else {
            let span = LENGTHS.get(symbol - FIRST_LENGTH)?;
            let length = usize::from(span.least) + take(span.extra_bits.into(), &mut next);
            let (symbol, code_bits) = tables.distances.decode(next)?;
            take(code_bits, &mut next);
            let span = DISTANCES.get(symbol)?;
            let distance = usize::from(span.least) + take(span.extra_bits.into(), &mut next);
            count.checked_sub(distance)?;
            if count + length > end {
                break false;
            }
            // SAFETY: the match starts within what has been written, and ends before the slack.
            unsafe { repeat(base.add(count), distance, length) };
            count += length;
        }
        bits.position += used;
    };
    source.position = bits.position;
    // SAFETY: all those bytes have been written.
    unsafe { room.blob.set_bits(8 * (start + count)) };
    Some(is_whole)
}

/// Takes steps while it can, and gives the new count.
///
/// # Safety
/// `count` bytes from `base` must have been written, and there must be room for a stride past `end`.
#[inline(always)]
unsafe fn take_steps(bits: &mut Bits<'_>, tables: &Tables, base: *mut u8, count: usize, end: usize) -> usize {
    // Reading from where the last step began, a step need not wait to learn how long that was. One word holds it all.
    const _: () = assert!(7 + 2 * Step::MOST_BITS + WIDEST as usize <= u64::BITS as usize);
    let (steps, distance_steps, mask) = (tables.steps.as_ptr(), tables.distance_steps.as_ptr(), tables.step_mask());
    let (mut table, mut index) = (steps, bits.peek() as usize & mask);
    let (input, mut position, mut last_position) = (bits.bytes.as_ptr(), bits.position, bits.position);
    let (mut next_byte, end) = (base.wrapping_add(count), base.wrapping_add(end));
    // The length that the last step has left to this one.
    let mut held = 0;
    for _ in 0..(8 * bits.bytes.len()).saturating_sub(position + u64::BITS as usize) / Step::MOST_BITS {
        let (step_address, word_address) = (table.wrapping_add(index), input.wrapping_add(last_position / 8));
        // SAFETY: the mask keeps the step within its table, and the count of steps keeps the word within the input.
        let (step, word) = unsafe { (&*step_address, word_address.cast::<u64>().read_unaligned()) };
        let next = u64::from_le(word) >> (position - last_position / 8 * 8);
        let (length, distance) = (held + step.length(), step.distance(next));
        // No allocation lies so low that this could wrap.
        let earlier = next_byte.wrapping_sub(distance);
        if length > distance || earlier < base || next_byte >= end {
            break;
        }
        let own = step_address.cast::<u8>().wrapping_add(Step::BYTES_OFFSET);
        let source = select_unpredictable(step.is_bytes(), own, earlier);
        (held, last_position, position) = (step.held(), position, position + step.bits() as usize);
        table = select_unpredictable(held == 0, steps, distance_steps);
        index = (next >> step.bits()) as usize & mask;
        // SAFETY: the source is in the table or in the room, with a stride after it. The first `length` bytes, which are
        // all that count, have been written.
        unsafe { copy_stride(source, next_byte) };
        next_byte = next_byte.wrapping_add(length);
        memory::prefetch(next_byte as usize + AHEAD);
    }
    bits.position = if held == 0 { position } else { last_position };
    next_byte as usize - base as usize
}

/// # Safety
/// Each must have room for a stride. They may overlap.
#[inline(always)]
unsafe fn copy_stride(from: *const u8, to: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { core::ptr::copy(from, to, STRIDE) }
}

/// Copies a match, which repeats itself if it is longer than its distance.
///
/// # Safety
/// `distance` bytes before `to` must have been written, and there must be room for a stride more than `length` after it.
#[inline(always)]
unsafe fn repeat(to: *mut u8, mut distance: usize, length: usize) {
    let mut done = 0;
    // SAFETY: each copy starts within the match, and counts only the bytes whose source was written before it.
    unsafe {
        if distance == 1 {
            let run = [to.sub(1).read(); STRIDE];
            return (0..length).step_by(STRIDE).for_each(|done| copy_stride(run.as_ptr(), to.add(done)));
        }
        while done < length {
            copy_stride(to.add(done).sub(distance), to.add(done));
            done += distance.min(STRIDE);
            distance <<= usize::from(distance < STRIDE);
        }
    }
}

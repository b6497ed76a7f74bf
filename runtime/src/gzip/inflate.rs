//! Reads DEFLATE's blocks.
//!
//! Most of a block is read by [`steps`]. Whatever they cannot do is read a symbol at a time, which also finds the mistakes.

use super::bits::Bits;
use super::code::Code;
use super::format::*;
use super::steps::{self, SLACK};
use super::tables::{Tables, WIDEST};
use crate::{Actor, Blob, LONGEST};

/// What has been unpacked. It may pass the limit by a stored block or the slack before that is noticed.
pub struct Room<'a> {
    actor: &'a mut Actor,
    pub blob: Blob,
    limit: usize,
}

impl<'a> Room<'a> {
    pub fn new(actor: &'a mut Actor, likely_size: usize, limit: usize) -> Self {
        // What passes the limit must still fit a blob.
        let limit = limit.min(LONGEST - usize::from(u16::MAX) - 2 * SLACK);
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
            read_symbols(&mut bits, tables, room, start)?;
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
    tables.main.set(&own_lengths)?;
    let mut symbols = [(0, 0); 1 << LONGEST_HEADER_CODE];
    tables.main.tabulate(&mut symbols, (0, 0), |symbol, bits| Some((symbol as u8, bits as u8)));

    let (mut lengths, mut count) = ([0; MAIN_SYMBOLS + DISTANCE_SYMBOLS], 0);
    let lengths = &mut lengths[..main + distances];
    while count < lengths.len() {
        let (symbol, code_bits @ 1..) = symbols[bits.peek() as usize % symbols.len()] else { return None };
        bits.position += usize::from(code_bits);
        let Some(span) = usize::from(symbol).checked_sub(FIRST_RUN).map(|kind| RUNS[kind]) else {
            lengths[count] = symbol;
            count += 1;
            continue;
        };
        let (before, rest) = lengths.split_at_mut(count);
        let run = rest.get_mut(..read_number(bits, span))?;
        if usize::from(symbol) == FIRST_RUN {
            run.fill(*before.last()?);
        }
        count += run.len();
    }
    tables.set(&lengths[..main], &lengths[main..], width)
}

/// Reads to the block's end. No match may reach back before `start`.
fn read_symbols(bits: &mut Bits<'_>, tables: &Tables, room: &mut Room<'_>, start: usize) -> Option<()> {
    loop {
        room.reserve(SLACK)?;
        let (first, capacity) = room.blob.room();
        let end = (capacity - SLACK).min(room.limit);
        let [base, next, end] = [start, room.length(), end].map(|offset| first.wrapping_add(offset));
        let mut output = steps::Output { base, next, end };
        let mut is_whole = false;
        while !is_whole && output.next <= end {
            // SAFETY: the room is written up to `next`, and its slack is enough for the last steps and a symbol.
            is_whole = unsafe {
                let held = steps::take(bits, tables, &mut output);
                read_symbol(bits, tables, &mut output, held)?
            };
        }
        // SAFETY: all those bytes have been written.
        unsafe { room.blob.set_bits(8 * output.next.offset_from_unsigned(first)) };
        if is_whole {
            return Some(());
        }
    }
}

/// Reads a byte or a match, or the rest of a match whose length is `held`. Says whether the block has ended instead.
///
/// # Safety
/// There must be room for [`repeat`](steps::repeat) to add any match.
#[inline(always)]
unsafe fn read_symbol(bits: &mut Bits<'_>, tables: &Tables, output: &mut steps::Output, held: usize) -> Option<bool> {
    let length = match held {
        0 => match read_code(bits, &tables.main)? {
            byte @ ..END_OF_BLOCK => {
                // SAFETY: the caller's promise.
                unsafe { output.next.write(byte as u8) };
                output.next = output.next.wrapping_add(1);
                return Some(false);
            }
            END_OF_BLOCK => return Some(true),
            symbol => read_number(bits, *LENGTHS.get(symbol - FIRST_LENGTH)?),
        },
        _ => held,
    };
    let span = *DISTANCES.get(read_code(bits, &tables.distances)?)?;
    let distance = read_number(bits, span);
    (output.next.addr() - output.base.addr()).checked_sub(distance)?;
    // SAFETY: the match starts within what has been written, and the caller has promised the room.
    unsafe { steps::repeat(output.next, distance, length) };
    output.next = output.next.wrapping_add(length);
    Some(false)
}

#[inline(always)]
fn read_code(bits: &mut Bits<'_>, code: &Code) -> Option<usize> {
    let (symbol, code_bits) = code.decode(bits.peek())?;
    bits.position += code_bits as usize;
    (!bits.is_overrun()).then_some(symbol)
}

#[inline(always)]
fn read_number(bits: &mut Bits<'_>, span: Span) -> usize {
    usize::from(span.least) + bits.take(span.extra_bits.into())
}

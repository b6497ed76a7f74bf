//! Writes tokens as DEFLATE's blocks, each in whichever of the three forms is shortest.

use alloc::vec::Vec;

use super::format::*;
use super::huffman::code_lengths;
use super::token::Token;
use crate::system::vectors;

const LARGEST_STORED: usize = u16::MAX as usize;

/// Bits on their way to the end of some bytes, lowest first.
pub struct Output {
    bytes: Vec<u8>,
    pending: u64,
    /// Under eight.
    pending_count: u32,
}

impl Output {
    pub fn after(header: &[&[u8]], input_size: usize) -> Self {
        // This is enough for most inputs, with what is reserved for the last block.
        let mut bytes = Vec::with_capacity(input_size / 2 + 8 * input_size.min(WINDOW) + 64);
        header.iter().for_each(|part| bytes.extend_from_slice(part));
        Self { bytes, pending: 0, pending_count: 0 }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.end_byte();
        self.bytes
    }

    fn end_byte(&mut self) {
        self.put(0, self.pending_count.wrapping_neg() % 8);
    }

    #[inline(never)]
    fn put(&mut self, bits: u32, count: u32) {
        self.put_all(&[bits], |&bits| (bits.into(), count));
    }

    /// `encode` gives an item's bits and their count, which is at most 56.
    #[inline(always)]
    fn put_all<Item>(&mut self, items: &[Item], encode: impl Fn(&Item) -> (u64, u32)) {
        self.bytes.reserve(items.len() * size_of::<u64>());
        let (mut pending, mut count, mut length) = (self.pending, self.pending_count, self.bytes.len());
        let bytes = self.bytes.as_mut_ptr();
        let mut put = |(bits, more): (u64, u32)| {
            (pending, count) = (pending | bits << count, count + more);
            // SAFETY: a word has been reserved for each item, and each moves the end by less.
            unsafe { bytes.add(length).cast::<u64>().write_unaligned(pending.to_le()) };
            let written = count & 56;
            (pending, count, length) = (pending >> written, count % 8, length + written as usize / 8);
        };
        // Two items nearly always fit in one store.
        let (pairs, rest) = items.as_chunks();
        for [first, second] in pairs {
            let (first, second) = (encode(first), encode(second));
            if first.1 + second.1 <= 56 {
                put((first.0 | second.0 << first.1, first.1 + second.1));
            } else {
                put(first);
                put(second);
            }
        }
        rest.iter().map(encode).for_each(put);
        // SAFETY: all those bytes have been written.
        unsafe { self.bytes.set_len(length) };
        (self.pending, self.pending_count) = (pending, count);
    }

    pub fn store(&mut self, mut source: &[u8], is_last: bool) {
        loop {
            let (piece, rest) = source.split_at(source.len().min(LARGEST_STORED));
            self.put(STORED << 1 | u32::from(is_last && rest.is_empty()), 3);
            self.end_byte();
            self.put(!(piece.len() as u32) << 16 | piece.len() as u32, 32);
            self.bytes.extend_from_slice(piece);
            if rest.is_empty() {
                return;
            }
            source = rest;
        }
    }

    /// `source` is what the tokens stand for.
    pub fn write_block(&mut self, tokens: &[Token], source: &[u8], is_last: bool) {
        let counts = Counts::of(tokens);
        let (mut main, mut distances) = ([0; MAIN_SYMBOLS + 2], [0; DISTANCE_SYMBOLS + 2]);
        code_lengths(&counts.main, LONGEST_CODE, &mut main);
        code_lengths(&counts.distances[..DISTANCE_SYMBOLS], LONGEST_CODE, &mut distances);
        let header = Header::of(&main, &distances);
        let dynamic_bits = header.bits() + counts.bits(&main, &distances);
        let fixed_bits = counts.bits(&FIXED_MAIN, &FIXED_DISTANCES);
        if 8 * (source.len() + 4) < dynamic_bits.min(fixed_bits) {
            self.store(source, is_last);
        } else if fixed_bits <= dynamic_bits {
            self.put(FIXED << 1 | u32::from(is_last), 3);
            self.write_tokens(tokens, &FIXED_MAIN, &FIXED_DISTANCES);
        } else {
            self.put(DYNAMIC << 1 | u32::from(is_last), 3);
            header.write(self);
            self.write_tokens(tokens, &main, &distances);
        }
    }

    #[inline(never)]
    fn write_tokens(&mut self, tokens: &[Token], main: &[u8], distances: &[u8]) {
        // Each head has its code with any extra bits, and how many bits that is.
        let (mut heads, mut end) = ([(0, 0u8); Token::HEADS], (0, 0));
        each_code(main, |symbol, code| match symbol {
            ..END_OF_BLOCK => heads[symbol] = (code, main[symbol]),
            END_OF_BLOCK => end = (code, main[symbol].into()),
            FIRST_LENGTH..MAIN_SYMBOLS => {
                let span = LENGTHS[symbol - FIRST_LENGTH];
                for (extra, head) in (0..).zip(&mut heads[Token::heads_of(span)]) {
                    *head = (code | extra << main[symbol], main[symbol] + span.extra_bits);
                }
            }
            _ => {}
        });
        // Adding a distance, shifted past the code, makes the first of these the code with its extra bits.
        let mut tails = [(0u32, 0u8, 0u8); Token::TAILS];
        each_code(distances, |symbol, code| {
            if let Some(span) = DISTANCES.get(symbol) {
                let length = distances[symbol];
                tails[symbol] = (code.wrapping_sub(u32::from(span.least) << length), length, length + span.extra_bits);
            }
        });
        vectors::widest(
            #[inline(always)]
            || {
                self.put_all(tokens, |token| {
                    let ((head, head_bits), (tail, shift, tail_bits)) = (heads[token.head()], tails[token.tail()]);
                    let tail = tail.wrapping_add(token.distance() << shift);
                    (u64::from(head) | u64::from(tail) << head_bits, u32::from(head_bits) + u32::from(tail_bits))
                })
            },
        );
        self.put(end.0, end.1);
    }
}

/// How often a block has each symbol.
struct Counts {
    main: [u32; MAIN_SYMBOLS],
    distances: [u32; Token::TAILS],
}

impl Counts {
    fn of(tokens: &[Token]) -> Self {
        let (mut heads, mut counts) = ([0; Token::HEADS], Self { main: [0; _], distances: [0; _] });
        for token in tokens {
            heads[token.head()] += 1;
            counts.distances[token.tail()] += 1;
        }
        counts.main[..END_OF_BLOCK].copy_from_slice(&heads[..END_OF_BLOCK]);
        counts.main[END_OF_BLOCK] = 1;
        for (count, span) in counts.main[FIRST_LENGTH..].iter_mut().zip(LENGTHS) {
            *count = heads[Token::heads_of(span)].iter().sum();
        }
        counts
    }

    /// Their size in codes of these lengths.
    fn bits(&self, main: &[u8], distances: &[u8]) -> usize {
        let extra = |counts: &[u32], spans: &[Span]| weigh(counts, spans.iter().map(|span| span.extra_bits));
        weigh(&self.main, main.iter().copied())
            + weigh(&self.distances[..DISTANCE_SYMBOLS], distances.iter().copied())
            + extra(&self.main[FIRST_LENGTH..], &LENGTHS)
            + extra(&self.distances, &DISTANCES)
    }
}

fn weigh(counts: &[u32], sizes: impl Iterator<Item = u8>) -> usize {
    counts.iter().zip(sizes).map(|(count, size)| count * u32::from(size)).sum::<u32>() as usize
}

/// How a dynamic block describes its codes.
struct Header {
    /// How many lengths it gives for each of the two alphabets.
    sizes: [usize; 2],
    /// Symbols of the header's alphabet, each with the value of its extra bits.
    items: Vec<(u8, u8)>,
    counts: [u32; HEADER_SYMBOLS],
    lengths: [u8; HEADER_SYMBOLS],
}

impl Header {
    fn of(main: &[u8], distances: &[u8]) -> Self {
        let given = |lengths: &[u8]| lengths.iter().rposition(|&length| length != 0).map_or(0, |last| last + 1);
        let (sizes, items) = ([given(main), given(distances)], Vec::with_capacity(main.len() + distances.len()));
        let mut header = Self { sizes, items, counts: [0; _], lengths: [0; _] };
        for lengths in [&main[..sizes[0]], &distances[..sizes[1]]] {
            lengths.chunk_by(u8::eq).for_each(|run| header.add_run(run[0], run.len()));
        }
        code_lengths(&header.counts, LONGEST_HEADER_CODE, &mut header.lengths);
        header
    }

    fn add_run(&mut self, length: u8, count: usize) {
        let mut left = count;
        while left > 0 {
            let kind = if length == 0 { 1 + usize::from(left >= RUNS[2].least.into()) } else { 0 };
            let least = usize::from(RUNS[kind].least);
            let (symbol, extra, covered) = if left < least || length != 0 && left == count {
                (length.into(), 0, 1)
            } else {
                let extra = (left - least).min((1 << RUNS[kind].extra_bits) - 1);
                (FIRST_RUN + kind, extra, least + extra)
            };
            self.items.push((symbol as u8, extra as u8));
            self.counts[symbol] += 1;
            left -= covered;
        }
    }

    /// The symbols whose lengths it must give.
    fn order(&self) -> &'static [u8] {
        let last = HEADER_ORDER.iter().rposition(|&symbol| self.lengths[usize::from(symbol)] != 0);
        &HEADER_ORDER[..=last.unwrap_or(0).max(3)]
    }

    fn bits(&self) -> usize {
        let extra = weigh(&self.counts[FIRST_RUN..], RUNS.iter().map(|run| run.extra_bits));
        14 + 3 * self.order().len() + weigh(&self.counts, self.lengths.into_iter()) + extra
    }

    fn write(&self, output: &mut Output) {
        let order = self.order();
        output.put(((self.sizes[0] - FIRST_LENGTH) | (self.sizes[1] - 1) << 5 | (order.len() - 4) << 10) as u32, 14);
        output.put_all(order, |&symbol| (self.lengths[usize::from(symbol)].into(), 3));
        let mut codes = [0; HEADER_SYMBOLS];
        each_code(&self.lengths, |symbol, code| codes[symbol] = code);
        output.put_all(&self.items, |&(symbol, extra)| {
            let (symbol, length) = (usize::from(symbol), self.lengths[usize::from(symbol)]);
            let extra_bits = symbol.checked_sub(FIRST_RUN).map_or(0, |kind| RUNS[kind].extra_bits);
            ((codes[symbol] | u32::from(extra) << length).into(), (length + extra_bits).into())
        });
    }
}

//! The codes of one alphabet, as a block's header gives them.

use super::format::*;
use crate::system::memory;

pub struct Code {
    /// The symbols and their codes, shortest first.
    sorted: [(u16, u16); MAIN_SYMBOLS + 2],
    /// Where the codes of each length end among those.
    ends: [u16; LONGEST_CODE + 1],
    /// Read from their first bits and padded with zeros, the codes are ascending numbers. Each length's are below this.
    bounds: [u16; LONGEST_CODE + 1],
}

impl Code {
    /// Fails if there are more codes than the lengths allow, or fewer, unless there is just one of one bit, or none.
    #[inline(never)]
    pub fn set(&mut self, lengths: &[u8]) -> Option<()> {
        let counts = count_lengths(lengths);
        let (mut total, mut taken) = (0, 0);
        for (length, count) in counts.into_iter().enumerate() {
            taken += u32::from(count) << (LONGEST_CODE - length);
            (self.ends[length], self.bounds[length], total) = (total, taken as u16, total + count);
        }
        if taken != 1 << LONGEST_CODE && total != counts[1].min(1) {
            return None;
        }
        each_counted_code(lengths, counts, |symbol, code| {
            let end = &mut self.ends[usize::from(lengths[symbol])];
            self.sorted[usize::from(*end)] = (symbol as u16, code as u16);
            *end += 1;
        });
        Some(())
    }

    /// Fills a table with the entry for the symbol that each index starts with, given the length of its code, or `other`.
    #[inline(always)]
    pub fn tabulate<T: Copy>(&self, table: &mut [T], other: T, entry: impl Fn(usize, u32) -> Option<T>) {
        table[0] = other;
        for bits in 1..=table.len().ilog2() {
            double(&mut table[..1 << bits]);
            for &(symbol, code) in self.of_length(bits) {
                table[usize::from(code)] = entry(symbol.into(), bits).unwrap_or(other);
            }
        }
    }

    pub fn of_length(&self, length: u32) -> &[(u16, u16)] {
        &self.sorted[self.ends[length as usize - 1].into()..self.ends[length as usize].into()]
    }

    /// The symbol that these bits start with, and the length of its code. It needs no table, and no branch.
    #[inline(always)]
    pub fn decode(&self, bits: u64) -> Option<(usize, u32)> {
        let number = (bits as u16).reverse_bits() >> 1;
        let length = self.bounds.iter().map(|&bound| u16::from(bound <= number)).sum::<u16>() as usize;
        let rank = (number - self.bounds[length - 1]) >> LONGEST_CODE.checked_sub(length)?;
        Some((self.sorted[usize::from(self.ends[length - 1] + rank)].0.into(), length as u32))
    }
}

/// Copies the first half of a table to the second, for an index with one more bit.
#[inline(always)]
fn double<T: Copy>(table: &mut [T]) {
    let (first, second) = table.split_at_mut(table.len() / 2);
    // SAFETY: the halves are apart, and the second is no shorter.
    unsafe { memory::copy(first.as_ptr().cast(), second.as_mut_ptr().cast(), size_of_val(first)) };
}

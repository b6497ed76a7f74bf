//! A text with some of its ranges replaced, written straight into the heap.
//!
//! Cuts are gathered in batches. If one batch holds them all, as for a line, the result is made at its exact size.
//! Otherwise each batch is added to a buffer, and the result is a view of that.

use core::mem::MaybeUninit;
use core::ops::Range;

use pit_abi::Value;
use pit_abi::object::{Form, Header};
use pit_abi::value::SHORT_TEXT_LIMIT;

use super::{Chars, LANES, Lanes, SHARED_SLICE_LENGTH, allocate, characters_of, chars, finish, new_apart, view};
use crate::heap::object::Object;
use crate::{Actor, LONGEST};

const BATCH: usize = 128;
/// A piece that is no longer than this is copied without a branch on its length.
const BRIEF: usize = 2 * LANES;

pub struct Splice<'a> {
    subject: Chars<'a>,
    replacement: Chars<'a>,
    /// The start and the end of each cut in this batch.
    cuts: [MaybeUninit<[u32; 2]>; BATCH],
    count: usize,
    /// How much of the subject the earlier batches cover, and what has been written for that.
    covered: usize,
    buffer: Option<Object>,
}

impl<'a> Splice<'a> {
    #[inline(always)]
    pub fn new(subject: Chars<'a>, replacement: Chars<'a>) -> Self {
        Self {
            subject,
            replacement,
            cuts: [const { MaybeUninit::uninit() }; BATCH],
            count: 0,
            covered: 0,
            buffer: None,
        }
    }

    /// Cuts must come in order, and not overlap. Nothing may collect until the splice is finished.
    #[inline(always)]
    pub fn cut(&mut self, actor: &mut Actor, range: Range<usize>) {
        if self.count >= BATCH {
            self.add_batch(actor, range.start);
        }
        self.cuts[self.count].write([range.start as u32, range.end as u32]);
        self.count += 1;
    }

    /// Gives nothing if there were no cuts.
    #[inline(never)]
    pub fn finish(&mut self, actor: &mut Actor) -> Option<Value> {
        if self.buffer.is_none() {
            return (self.count > 0).then(|| self.only_batch(actor));
        }
        let buffer = self.add_batch(actor, self.subject.len());
        let whole = view(actor, buffer, 0, buffer.length());
        let is_worth_sharing = buffer.length() >= SHARED_SLICE_LENGTH.max(buffer.header().payload() as usize / 2);
        Some(if is_worth_sharing { whole } else { new_apart(actor, chars(&whole)) })
    }

    fn only_batch(&self, actor: &mut Actor) -> Value {
        let (end, mut short) = (self.subject.len(), [0; SHORT_TEXT_LIMIT]);
        let starts = [0].into_iter().chain(self.cuts().iter().map(|cut| cut[1] as usize));
        let mut kept = starts.zip(self.cuts().iter().map(|cut| cut[0] as usize).chain([end]));
        let wide = self.replacement.needs_wide()
            || self.subject.is_wide() && kept.any(|(start, end)| self.subject.slice(start..end).needs_wide());
        let length = self.batch_length(end);
        let text = (wide || length > short.len()).then(|| allocate(actor, Header::new(Form::Text, 0), wide, length));
        // SAFETY: there is room for that many characters of that width.
        unsafe { self.write_batch(end, text.map_or(short.as_mut_ptr(), characters_of), length, wide) };
        text.map_or_else(|| new_apart(actor, Chars::Narrow(&short[..length])), finish)
    }

    /// Adds what the subject becomes up to `end`, and gives the buffer.
    #[inline(never)]
    fn add_batch(&mut self, actor: &mut Actor, end: usize) -> Object {
        let wide = self.subject.is_wide() || self.replacement.needs_wide();
        let (unit, written) = (if wide { 4 } else { 1 }, self.buffer.map_or(0, Object::length));
        let length = written + self.batch_length(end);
        let buffer = self.buffer.filter(|old| length <= old.header().payload() as usize).unwrap_or_else(|| {
            // A text that has grown so far is likely to go on growing.
            let expected = (length + self.subject.len() - end) * if length > end { 3 } else { 2 } / 2;
            let capacity = expected.min(LONGEST).max(length);
            let new = allocate(actor, Header::new(Form::TextBuffer, capacity as u64), wide, capacity);
            if let Some(old) = self.buffer {
                // SAFETY: the old buffer has that many characters, and the new one has room for more.
                unsafe { characters_of(new).copy_from_nonoverlapping(characters_of(old), unit * written) };
            }
            new
        });
        // SAFETY: the buffer has room for the batch after what it holds.
        unsafe { self.write_batch(end, characters_of(buffer).add(unit * written), length - written, wide) };
        buffer.set_word(1, length as u64);
        (self.buffer, self.covered, self.count) = (Some(buffer), end, 0);
        buffer
    }

    fn cuts(&self) -> &[[u32; 2]] {
        // SAFETY: that many have been written.
        unsafe { self.cuts[..self.count].assume_init_ref() }
    }

    fn batch_length(&self, end: usize) -> usize {
        let removed: u32 = self.cuts().iter().map(|&[start, end]| end - start).sum();
        end - self.covered - removed as usize + self.count * self.replacement.len()
    }

    /// # Safety
    /// `length` must be the batch's, and there must be room at `to` for that many characters of this width.
    #[inline(never)]
    unsafe fn write_batch(&self, end: usize, mut to: *mut u8, length: usize, wide: bool) {
        let (mut from, mut cuts) = (self.covered, self.cuts());
        if let (Chars::Narrow(subject), Chars::Narrow(replacement), false) = (self.subject, self.replacement, wide)
            && replacement.len() <= LANES
            && length > 4 * BRIEF
        {
            // Whole vectors are stored, and the next piece overwrites what is too much.
            let (limit, padded) = (to.addr() + length - BRIEF - LANES, Lanes::starting(replacement).0);
            while let [[start, after], rest @ ..] = cuts
                && let kept = *start as usize - from
                && let Some(first) = subject[from..].first_chunk::<BRIEF>()
                && to.addr() + kept <= limit
            {
                // SAFETY: all of this ends within `BRIEF + LANES` of the limit, and so within the room.
                unsafe {
                    if kept <= BRIEF {
                        to.cast::<[u8; BRIEF]>().write(*first);
                    } else {
                        to.copy_from_nonoverlapping(subject[from..][..kept].as_ptr(), kept);
                    }
                    to.add(kept).cast::<[u8; LANES]>().write(padded);
                    to = to.add(kept + replacement.len());
                }
                (from, cuts) = (*after as usize, rest);
            }
        }
        // SAFETY: these are the rest of the pieces that the length counts.
        unsafe {
            for &[start, after] in cuts {
                to = self.replacement.write(self.subject.slice(from..start as usize).write(to, wide), wide);
                from = after as usize;
            }
            self.subject.slice(from..end).write(to, wide);
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::String;

    use super::*;
    use crate::library::testing::{Generator, actor};
    use crate::natives::patterns::replace;
    use crate::text::from_str;

    #[test]
    fn any_number_of_cuts_gives_what_the_standard_library_does() {
        let (mut generator, long) = (Generator::new(6), "long ".repeat(9));
        for round in 0..3000 {
            let actor = &mut *actor();
            let mut below = |limit: usize| (generator.draw() >> 8) as usize % limit;
            let (target, filler) = (["-", "€"][below(4) / 3], ["", "a", "é", "bcd", "я", &long][below(6)]);
            let subject: String = (0..below(1 + round / 3)).map(|_| [target, filler][below(2)]).collect();
            let with = ["", "x", "ж", "sixteen letters!", &long][below(5)];
            let [text, old, new] = [&subject, target, with].map(|string| from_str(actor, string));
            let (found, expected) =
                (replace(actor, text, old, new, Value::NULL).unwrap(), subject.replace(target, with));
            assert!(crate::text::equal(found, from_str(actor, &expected)), "{subject} {with}");
        }
    }
}

//! Finds where the runs of one attempt end.
//!
//! A vector that is read where the last run ended must wait for that run, and takes thirty cycles to give its answer. So
//! where the processor can, runs share a *block* of 64 characters. Each one's members in it are known ahead, and its end
//! is then a shift and a count away.

use super::Text;
#[cfg(target_arch = "x86_64")]
use super::avx512::{self, Block, WIDTH};
use crate::form::Form;

#[cfg(target_arch = "x86_64")]
pub(super) struct Runs {
    uses_blocks: bool,
    block: Block,
}

#[cfg(target_arch = "x86_64")]
impl Runs {
    #[inline(always)]
    pub fn new(text: &Text<'_>) -> Self {
        Self { uses_blocks: text.wide.is_empty() && avx512::is_available(), block: Block::at(&[], 0) }
    }

    /// Any position will do. The best is a little before the attempt's start, and does not depend on the last match.
    #[inline(always)]
    pub fn begin_attempt(&mut self, text: &Text<'_>, near: usize) {
        self.block = Block::at(text.bytes(), near);
    }

    /// What [`Text::run_end`] gives.
    #[inline(always)]
    pub fn end(&mut self, form: Form<'_>, text: &Text<'_>, set: u32, mut at: usize, limit: usize) -> usize {
        #[cold]
        #[inline(never)]
        fn without_blocks(form: Form<'_>, text: &Text<'_>, set: u32, at: usize, limit: usize) -> usize {
            text.run_end(form, set, at.min(limit), limit)
        }
        while self.uses_blocks {
            if let offset @ ..WIDTH = at.wrapping_sub(self.block.start) {
                // SAFETY: the processor has those instructions, and an attempt has one text.
                let [outsiders, beyond_ascii] = unsafe { avx512::classify(form.table(set), text.bytes(), self.block) };
                if outsiders >> offset != 0 {
                    at += (outsiders >> offset).trailing_zeros() as usize;
                    if beyond_ascii >> (at - self.block.start) & 1 != 0 {
                        break;
                    }
                    return at.min(limit);
                }
                at = self.block.start + WIDTH;
                if at >= limit {
                    return limit;
                }
            }
            self.block = Block::at(text.bytes(), at);
        }
        without_blocks(form, text, set, at, limit)
    }

    /// Goes back from the end of a run over some of the places at which the next character is in the set.
    #[inline(always)]
    pub fn retreat(&self, form: Form<'_>, text: &Text<'_>, set: u32, end: usize) -> usize {
        let offset = end.wrapping_sub(self.block.start);
        if !self.uses_blocks || offset >= WIDTH {
            return end;
        }
        // SAFETY: the processor has those instructions, and an attempt has one text.
        let [outsiders, _] = unsafe { avx512::classify(form.table(set), text.bytes(), self.block) };
        end - ((outsiders | 1) << (WIDTH - 1 - offset)).leading_zeros() as usize
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) struct Runs;

#[cfg(not(target_arch = "x86_64"))]
impl Runs {
    #[inline(always)]
    pub fn new(_: &Text<'_>) -> Self {
        Self
    }

    #[inline(always)]
    pub fn begin_attempt(&mut self, _: &Text<'_>, _: usize) {}

    #[inline(always)]
    pub fn end(&mut self, form: Form<'_>, text: &Text<'_>, set: u32, at: usize, limit: usize) -> usize {
        text.run_end(form, set, at, limit)
    }

    #[inline(always)]
    pub fn retreat(&self, _: Form<'_>, _: &Text<'_>, _: u32, end: usize) -> usize {
        end
    }
}

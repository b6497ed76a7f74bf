//! The backtracker's stack, which allocates only if it grows deep.

use alloc::vec::Vec;

use super::Limit;

const FEW: usize = 8;
/// The most frames that are made ready at once.
const GROWTH: usize = 4096;
const BLANK: Frame = Frame::Restore { slot: 0, value: 0 };

/// What to do on failure.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    Restore {
        slot: u32,
        value: u32,
    },
    Resume {
        pc: u32,
        at: u32,
    },
    /// The run before `pc` may end anywhere from `floor` to just before `end`.
    GiveBack {
        pc: u32,
        floor: u32,
        end: u32,
    },
    /// The run before `pc` may end at `at`, or go on up to `limit`.
    TakeMore {
        pc: u32,
        at: u32,
        limit: u32,
    },
    /// All that is above this was tried from that instruction and position, so taking it off shows that they fail.
    Tried {
        pc: u32,
        at: u32,
    },
    /// Where a look-around that is not negated began.
    Look {
        at: u32,
    },
}

pub(super) struct Stack {
    /// It may be lowered to drop frames.
    pub height: usize,
    limit: usize,
    first: [Frame; FEW],
    rest: Vec<Frame>,
}

impl Stack {
    #[inline(always)]
    pub fn new(limit: usize) -> Self {
        Self { height: 0, limit, first: [BLANK; FEW], rest: Vec::new() }
    }

    #[inline(always)]
    pub fn at(&mut self, index: usize) -> &mut Frame {
        if index < FEW { &mut self.first[index] } else { &mut self.rest[index - FEW] }
    }

    #[inline(always)]
    pub fn push(&mut self, frame: Frame) -> Result<(), Limit> {
        if self.height >= FEW + self.rest.len() {
            self.grow()?;
        }
        *self.at(self.height) = frame;
        self.height += 1;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self) -> Result<(), Limit> {
        if self.height >= self.limit {
            return Err(Limit::Choices);
        }
        let room = (2 * self.height).min(self.height + GROWTH).min(self.limit);
        self.rest.resize(room - FEW, BLANK);
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Frame> {
        self.height = self.height.checked_sub(1)?;
        Some(*self.at(self.height))
    }
}

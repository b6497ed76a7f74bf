//! The backtracker's stack, which allocates only if it grows deep.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice;

use super::Limit;
use super::budget::most_choices;
use crate::form::Form;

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

/// Room for the frames of most searches.
pub(super) type Room = [MaybeUninit<Frame>; 32];

pub(super) struct Stack<'a> {
    /// The room that was lent or, once that is outgrown, that of `allocated`. The first `height` frames are written.
    frames: *mut Frame,
    height: usize,
    capacity: usize,
    allocated: Option<Vec<Frame>>,
    lent: PhantomData<&'a mut Room>,
}

impl<'a> Stack<'a> {
    #[inline(always)]
    pub fn new(room: &'a mut Room) -> Self {
        let capacity = room.len();
        Self { frames: room.as_mut_ptr().cast(), height: 0, capacity, allocated: None, lent: PhantomData }
    }

    #[inline(always)]
    pub fn frames(&mut self) -> &mut [Frame] {
        // SAFETY: that many are written.
        unsafe { slice::from_raw_parts_mut(self.frames, self.height) }
    }

    #[inline(always)]
    pub fn truncate(&mut self, height: usize) {
        self.height = self.height.min(height);
    }

    #[inline(always)]
    pub fn push(&mut self, form: Form<'_>, frame: Frame) -> Result<(), Limit> {
        if self.height == self.capacity {
            self.grow(form)?;
        }
        let height = self.height;
        // SAFETY: the height is below the capacity.
        unsafe { self.frames.add(height).write(frame) };
        self.height = height + 1;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, form: Form<'_>) -> Result<(), Limit> {
        if self.height >= most_choices(form.header()) {
            return Err(Limit::Choices);
        }
        let (is_allocated, allocated) = (self.allocated.is_some(), self.allocated.get_or_insert_default());
        self.capacity *= 2;
        // SAFETY: the frames are written. Either they are the vector's, which keeps them as it grows, or they are copied.
        unsafe {
            allocated.set_len(if is_allocated { self.height } else { 0 });
            allocated.reserve_exact(self.capacity - allocated.len());
            if !is_allocated {
                allocated.as_mut_ptr().copy_from_nonoverlapping(self.frames, self.height);
            }
        }
        self.frames = allocated.as_mut_ptr();
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<&Frame> {
        self.height = self.height.checked_sub(1)?;
        // SAFETY: it was the last of those that are written.
        Some(unsafe { &*self.frames.add(self.height) })
    }
}

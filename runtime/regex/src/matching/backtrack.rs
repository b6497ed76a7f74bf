//! Tries one start, taking the choices in order of priority and undoing them on failure.

use super::budget::{Budget, REMEMBERING_STEPS};
use super::failures::Failures;
use super::lanes::{ALL, Lanes};
use super::runs::Runs;
use super::stack::{Frame, Room, Stack};
use super::{FEW_SLOTS, Groups, Limit, Text};
use crate::form::Instruction::*;
use crate::form::{Form, LANES, NONE, Row, fold};

pub(super) struct Backtracker<'a> {
    form: Form<'a>,
    slots: &'a mut [u32],
    stack: Stack<'a>,
    runs: Runs,
    budget: Budget,
    failures: Failures,
    /// The last start that fails if the latest attempt does.
    pub ruled_out: usize,
}

impl<'a> Backtracker<'a> {
    #[inline(always)]
    pub fn new(form: Form<'a>, text: &Text<'_>, from: usize, slots: &'a mut [u32], room: &'a mut Room) -> Self {
        assert!(slots.len() >= form.header().slots as usize);
        let (stack, runs, budget) = (Stack::new(room), Runs::new(text), Budget::new(from));
        Self { form, slots, stack, runs, budget, failures: Failures::default(), ruled_out: 0 }
    }

    /// Those of the latest attempt, if it matched.
    #[inline(always)]
    pub fn groups(&self) -> Groups<'_> {
        Groups(&self.slots.as_chunks().0[..self.form.groups()])
    }

    /// Tells whether a match starts there. `near` is [a position](Runs::begin_attempt) at or before it.
    #[inline(always)]
    pub fn attempt(&mut self, text: &Text<'_>, start: usize, near: usize) -> Result<bool, Limit> {
        let (form, program) = (self.form, self.form.instructions());
        let (mut pc, mut at) = (0, start);
        self.ruled_out = start;
        self.stack.truncate(0);
        if form.header().has_optional_groups != 0 {
            match <&mut [u32; FEW_SLOTS]>::try_from(&mut *self.slots) {
                Ok(few) => *few = [NONE; FEW_SLOTS],
                Err(_) => self.slots.fill(NONE),
            }
        }
        self.runs.begin_attempt(text, near);
        loop {
            // SAFETY: a program ends with `Match`, and every target is within it.
            let instruction = unsafe { program.get_unchecked(pc as usize) };
            pc += 1;
            self.budget.spend(1);
            let succeeds = match *instruction {
                Take { set } => {
                    at += 1;
                    text.has(form, set, at - 1)
                }
                TakeRow { row, length } => {
                    let (&Row { case, first, extent }, end) = (form.table(row), at + length as usize);
                    end <= text.len() && {
                        let lanes = text.before(end);
                        let places = lanes.or(Lanes::of(case)).wrapping_sub(Lanes::of(first));
                        let fits = places.saturating_sub(Lanes::of(extent)).zeros();
                        if fits == ALL {
                            (pc, at) = (pc + length, end);
                            continue;
                        }
                        fits | lanes.beyond_ascii() == ALL
                    }
                }
                TakeAll { set, min, max } => {
                    let floor = at + min as usize;
                    at = self.run(text, pc, set, at, text.len().min(at + max as usize))?;
                    at >= floor
                }
                TakeMost { set, min, max, hopeless } => {
                    let floor = at + min as usize;
                    let end = self.run(text, pc, set, at, text.len().min(at + max as usize))?;
                    at = self.runs.retreat(form, text, hopeless, end);
                    if at > floor {
                        self.push(Frame::GiveBack { pc, floor: floor as u32, end: at as u32 })?;
                    }
                    at >= floor
                }
                TakeFewest { max, .. } => {
                    // Failing at once leads to the first place at which the run may end.
                    let limit = text.len().min(at + max as usize) as u32;
                    self.push(Frame::TakeMore { pc, at: at as u32, limit })?;
                    false
                }
                Peek { set, is_behind, is_negated } => {
                    text.has(form, set, at.wrapping_sub(is_behind as usize)) != (is_negated != 0)
                }
                Boundary { set, is_negated } => {
                    text.has(form, set, at.wrapping_sub(1)) ^ text.has(form, set, at) ^ (is_negated != 0)
                }
                Fork { first, second, first_guard, second_guard } => {
                    self.budget.check(form, text, at)?;
                    let next = text.get(at);
                    let allows = |guard| next.is_none_or(|point| form.contains(guard, point));
                    if !allows(first_guard) {
                        pc = second;
                        continue;
                    }
                    if allows(second_guard) {
                        self.push(Frame::Resume { pc: second, at: at as u32 })?;
                    }
                    pc = first;
                    continue;
                }
                Jump { target } => {
                    pc = target;
                    continue;
                }
                SaveOnce { slot, back, other_slot, other_back } => {
                    *self.slot(slot) = at as u32 - back;
                    *self.slot(other_slot) = at as u32 - other_back;
                    continue;
                }
                Save { slot } | Depart { slot } => {
                    self.store(slot, at as u32)?;
                    continue;
                }
                Clear { from, to } => {
                    self.clear(from, to)?;
                    continue;
                }
                Arrive { slot } => *self.slot(slot) != at as u32,
                OpenCount { slot, .. } => {
                    self.store(slot, 0)?;
                    continue;
                }
                JumpIfBelow { slot, bound, target, .. } => {
                    if *self.slot(slot) < bound {
                        pc = target;
                    }
                    continue;
                }
                CountAndJump { slot, radix, target } => {
                    self.budget.check(form, text, at)?;
                    let count = (*self.slot(slot) + 1).min(radix - 1);
                    self.store(slot, count)?;
                    pc = target;
                    continue;
                }
                CloseCount { .. } => continue,
                Match {} => {
                    // One store, since a visitor may read both bounds by one load, which would otherwise wait.
                    let whole = (at as u64) << u32::BITS | start as u64;
                    // SAFETY: these are the first two slots, and every target is little-endian.
                    unsafe { self.slots.as_mut_ptr().cast::<u64>().write_unaligned(whole) };
                    return Ok(true);
                }
                TakeBehind { set } => {
                    at = at.wrapping_sub(1);
                    text.has(form, set, at)
                }
                TakeAgain { group, is_behind, folds } => {
                    let after = self.take_again(text, group, is_behind != 0, folds, at)?;
                    after.map(|after| at = after as usize).is_some()
                }
                OpenLook { slot, is_negated, after } => {
                    let at = at as u32;
                    *self.slot(slot) = self.stack.frames().len() as u32;
                    self.push(if is_negated != 0 { Frame::Resume { pc: after, at } } else { Frame::Look { at } })?;
                    continue;
                }
                CloseLook { slot, is_negated } => self.close_look(slot, is_negated != 0).map(|was| at = was).is_some(),
            };
            if !succeeds {
                let Some(resumed) = self.backtrack(text)? else { return Ok(false) };
                (pc, at) = resumed;
            }
        }
    }

    /// The index must come from the form's instructions.
    #[inline(always)]
    fn slot(&mut self, index: u32) -> &mut u32 {
        debug_assert!(index < self.form.header().slots);
        // SAFETY: the header counts all of those, and `new` has checked that there are as many.
        unsafe { self.slots.get_unchecked_mut(index as usize) }
    }

    #[inline(always)]
    fn push(&mut self, frame: Frame) -> Result<(), Limit> {
        self.stack.push(self.form, frame)
    }

    /// With no choice open, failure ends the attempt, so nothing need be restored.
    #[inline(always)]
    fn store(&mut self, slot: u32, new: u32) -> Result<(), Limit> {
        let value = core::mem::replace(self.slot(slot), new);
        if self.stack.frames().is_empty() || value == new { Ok(()) } else { self.push(Frame::Restore { slot, value }) }
    }

    #[inline(always)]
    fn clear(&mut self, from: u32, to: u32) -> Result<(), Limit> {
        self.budget.spend((to - from) as usize);
        (from..to).try_for_each(|slot| self.store(slot, NONE))
    }

    /// Undoes the latest choice that has an alternative, and gives where that goes on.
    #[inline(always)]
    fn backtrack(&mut self, text: &Text<'_>) -> Result<Option<(u32, usize)>, Limit> {
        while let Some(frame) = self.stack.pop() {
            let (pc, at) = match *frame {
                Frame::Restore { slot, value } => {
                    *self.slot(slot) = value;
                    continue;
                }
                Frame::Look { .. } => continue,
                Frame::Tried { pc, at } => {
                    self.failures.consult(self.form, [pc, at], self.slots, true);
                    continue;
                }
                Frame::Resume { pc, at } => (pc, at as usize),
                Frame::GiveBack { pc, floor, end } => match self.give_back(text, pc, floor as usize, end as usize)? {
                    Some(at) => (pc, at),
                    None => continue,
                },
                Frame::TakeMore { pc, at, limit } => (pc, self.take_more(text, pc, at as usize, limit as usize)?),
            };
            self.budget.check(self.form, text, at)?;
            if !self.budget.allows_remembering() || self.is_worth_trying(pc, at as u32)? {
                return Ok(Some((pc, at)));
            }
        }
        Ok(None)
    }

    #[cold]
    #[inline(never)]
    fn is_worth_trying(&mut self, pc: u32, at: u32) -> Result<bool, Limit> {
        self.budget.spend(REMEMBERING_STEPS);
        if self.failures.consult(self.form, [pc, at], self.slots, false) {
            return Ok(false);
        }
        self.push(Frame::Tried { pc, at }).map(|()| true)
    }

    /// Takes members of a set for the run before `pc`, and gives where they end.
    #[inline(always)]
    fn run(&mut self, text: &Text<'_>, pc: u32, set: u32, at: usize, limit: usize) -> Result<usize, Limit> {
        let end = self.runs.end(self.form, text, set, at, limit);
        if pc == self.form.header().after_leading_run {
            self.ruled_out = end;
        }
        self.budget.spend((end - at) / LANES);
        self.budget.check(self.form, text, end).map(|()| end)
    }

    /// The members of the run before `pc`, and the characters at which it is hopeless to end it.
    #[inline(always)]
    fn run_before(&self, pc: u32) -> [u32; 2] {
        match self.form.instructions()[pc as usize - 1] {
            TakeMost { set, hopeless, .. } | TakeFewest { set, hopeless, .. } => [set, hopeless],
            _ => unreachable!(),
        }
    }

    /// Ends a greedy run at the last hopeful place in `floor..end`, and leaves the others open.
    #[inline(always)]
    fn give_back(&mut self, text: &Text<'_>, pc: u32, floor: usize, end: usize) -> Result<Option<usize>, Limit> {
        let [_, hopeless] = self.run_before(pc);
        let after = text.run_start(self.form, hopeless, floor, end);
        if after > floor + 1 {
            self.push(Frame::GiveBack { pc, floor: floor as u32, end: after as u32 - 1 })?;
        }
        Ok((after > floor).then(|| after - 1))
    }

    /// Ends a lazy run at the first hopeful place from `at` on, and leaves the others open.
    #[inline(always)]
    fn take_more(&mut self, text: &Text<'_>, pc: u32, at: usize, limit: usize) -> Result<usize, Limit> {
        let [set, hopeless] = self.run_before(pc);
        let end = self.run(text, pc, hopeless, at, limit)?;
        if end < limit && text.has(self.form, set, end) {
            self.push(Frame::TakeMore { pc, at: end as u32 + 1, limit: limit as u32 })?;
        }
        Ok(end)
    }

    /// Gives the position after a back-reference, if it matches. One to an unused group takes nothing.
    #[inline(never)]
    fn take_again(
        &mut self,
        text: &Text<'_>,
        group: u32,
        is_behind: bool,
        folds: u32,
        at: usize,
    ) -> Result<Option<u32>, Limit> {
        let [start, end] = [*self.slot(2 * group), *self.slot(2 * group + 1)];
        let length = if start == NONE || end == NONE { 0 } else { (end - start) as usize };
        let Some(from) = at.checked_sub(if is_behind { length } else { 0 }) else { return Ok(None) };
        let folded = |point| fold(self.form.list(folds).as_chunks().0, point);
        let is_alike = |index: &usize| match (text.get(start as usize + index), text.get(from + index)) {
            (Some(old), Some(new)) => old == new || folds != 0 && folded(old) == folded(new),
            _ => false,
        };
        let alike = (0..length).take_while(is_alike).count();
        self.budget.spend(alike);
        self.budget.check(self.form, text, at)?;
        Ok((alike == length).then_some(if is_behind { from } else { at + length } as u32))
    }

    /// The body of a look-around has matched, and the slot says where its frame is. Its choices are dropped, and unless
    /// it is negated its groups stay and this gives where it began.
    #[inline(never)]
    fn close_look(&mut self, slot: u32, is_negated: bool) -> Option<usize> {
        let (base, frames) = (*self.slot(slot) as usize, self.stack.frames());
        let (opening, mut kept) = (frames[base], base);
        for index in base..frames.len() {
            if let Frame::Restore { .. } = frames[index] {
                frames[kept] = frames[index];
                kept += 1;
            }
        }
        self.stack.truncate(kept);
        match opening {
            Frame::Look { at } if !is_negated => Some(at as usize),
            _ => None,
        }
    }
}

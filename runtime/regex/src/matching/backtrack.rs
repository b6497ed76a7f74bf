//! Tries one start, taking the choices in order of priority and undoing them on failure.

use super::budget::{Budget, REMEMBERING_STEPS, most_choices};
use super::failures::Failures;
use super::lanes::{ALL, Lanes};
use super::stack::{Frame, Stack};
use super::{Groups, Limit, Text};
use crate::form::Instruction::*;
use crate::form::{ASCII_END, Form, LANES, NONE, Row, fold};

pub(super) enum Attempt<'a> {
    Matched(Groups<'a>),
    /// No match starts before `next`.
    Failed {
        next: usize,
    },
}

pub(super) struct Backtracker<'a> {
    form: Form<'a>,
    text: &'a Text<'a>,
    slots: &'a mut [u32],
    stack: Stack,
    budget: Budget,
    failures: Failures,
    /// The last start that fails if this attempt does.
    ruled_out: usize,
}

impl<'a> Backtracker<'a> {
    #[inline(always)]
    pub fn new(form: Form<'a>, text: &'a Text<'a>, from: usize, slots: &'a mut [u32]) -> Self {
        let budget = Budget::new(form.header(), from, text.len());
        let stack = Stack::new(most_choices(form.header()));
        Self { form, text, slots, stack, budget, failures: Failures::default(), ruled_out: 0 }
    }

    #[inline(always)]
    pub fn attempt(&mut self, start: usize) -> Result<Attempt<'_>, Limit> {
        let (form, text, program) = (self.form, self.text, self.form.instructions());
        let (mut pc, mut at) = (0, start);
        self.ruled_out = start;
        self.stack.height = 0;
        if form.header().has_optional_groups != 0 {
            self.slots.fill(NONE);
        }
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
                    let Row { case, first, extent } = *form.table(row);
                    let places = text.window(at).or(Lanes::of(case)).wrapping_sub(Lanes::of(first));
                    match places.saturating_sub(Lanes::of(extent)).zeros() {
                        ALL => {
                            (pc, at) = (pc + length, at + length as usize);
                            at <= text.len()
                        }
                        fits => text.get(at + fits.trailing_ones() as usize).is_some_and(|point| point >= ASCII_END),
                    }
                }
                TakeAll { set, min, max } | TakeMost { set, min, max, .. } => {
                    let floor = at + min as usize;
                    let end = text.run_end(form, set, at, text.len().min(at + max as usize));
                    self.budget.spend((end - at) / LANES);
                    self.budget.check(end)?;
                    self.note_run(pc, end);
                    at = end;
                    end >= floor
                        && (matches!(instruction, TakeAll { .. })
                            || self.give_back(pc, floor, end + 1)?.map(|end| at = end).is_some())
                }
                TakeFewest { set, min, max, .. } => {
                    let (floor, limit) = (at + min as usize, text.len().min(at + max as usize));
                    let has_enough = min == 0 || floor <= limit && self.run_end(set, at, floor)? == floor;
                    if has_enough {
                        at = self.take_more(pc, floor, limit)?;
                    }
                    has_enough
                }
                Peek { set, is_behind, is_negated } => {
                    text.has(form, set, at.wrapping_sub(is_behind as usize)) != (is_negated != 0)
                }
                Boundary { set, is_negated } => {
                    text.has(form, set, at.wrapping_sub(1)) ^ text.has(form, set, at) ^ (is_negated != 0)
                }
                Fork { first, second, first_guard, second_guard } => {
                    self.budget.check(at)?;
                    let allows = |guard| text.get(at).is_none_or(|point| form.contains(guard, point));
                    if !allows(first_guard) {
                        pc = second;
                        continue;
                    }
                    if allows(second_guard) {
                        self.stack.push(Frame::Resume { pc: second, at: at as u32 })?;
                    }
                    pc = first;
                    continue;
                }
                Jump { target } => {
                    pc = target;
                    continue;
                }
                SaveOnce { slot } => {
                    self.slots[slot as usize] = at as u32;
                    continue;
                }
                Save { slot } | Depart { slot } => {
                    self.store(slot, at as u32)?;
                    continue;
                }
                Clear { from, to } => {
                    self.budget.spend((to - from) as usize);
                    (from..to).try_for_each(|slot| self.store(slot, NONE))?;
                    continue;
                }
                Arrive { slot } => self.slots[slot as usize] != at as u32,
                OpenCount { slot, .. } => {
                    self.store(slot, 0)?;
                    continue;
                }
                JumpIfBelow { slot, bound, target, .. } => {
                    if self.slots[slot as usize] < bound {
                        pc = target;
                    }
                    continue;
                }
                CountAndJump { slot, radix, target } => {
                    self.budget.check(at)?;
                    self.store(slot, (self.slots[slot as usize] + 1).min(radix - 1))?;
                    pc = target;
                    continue;
                }
                CloseCount { .. } => continue,
                Match {} => {
                    let groups = &mut self.slots.as_chunks_mut().0[..form.groups()];
                    groups[0] = [start as u32, at as u32];
                    return Ok(Attempt::Matched(Groups(groups)));
                }
                TakeBehind { set } => {
                    at = at.wrapping_sub(1);
                    text.has(form, set, at)
                }
                TakeAgain { group, is_behind, folds } => {
                    self.take_again(group, is_behind != 0, folds, at)?.map(|after| at = after).is_some()
                }
                OpenLook { slot, is_negated, after } => {
                    let at = at as u32;
                    self.slots[slot as usize] = self.stack.height as u32;
                    self.stack.push(if is_negated != 0 {
                        Frame::Resume { pc: after, at }
                    } else {
                        Frame::Look { at }
                    })?;
                    continue;
                }
                CloseLook { slot, is_negated } => {
                    self.close_look(self.slots[slot as usize] as usize, is_negated != 0).map(|was| at = was).is_some()
                }
            };
            if !succeeds {
                let Some(resumed) = self.backtrack()? else { return Ok(Attempt::Failed { next: self.ruled_out + 1 }) };
                (pc, at) = resumed;
            }
        }
    }

    /// With no choice open, failure ends the attempt, so nothing need be restored.
    #[inline(always)]
    fn store(&mut self, slot: u32, value: u32) -> Result<(), Limit> {
        let old = core::mem::replace(&mut self.slots[slot as usize], value);
        if self.stack.height == 0 || old == value { Ok(()) } else { self.remember(slot, old) }
    }

    #[inline(never)]
    fn remember(&mut self, slot: u32, value: u32) -> Result<(), Limit> {
        self.stack.push(Frame::Restore { slot, value })
    }

    /// Undoes the latest choice that has an alternative, and gives where that goes on.
    #[inline(always)]
    fn backtrack(&mut self) -> Result<Option<(u32, usize)>, Limit> {
        while let Some(frame) = self.stack.pop() {
            let (pc, at) = match frame {
                Frame::Restore { slot, value } => {
                    self.slots[slot as usize] = value;
                    continue;
                }
                Frame::Look { .. } => continue,
                Frame::Tried { pc, at } => {
                    self.failures.consult(self.form, [pc, at], self.slots, true);
                    continue;
                }
                Frame::Resume { pc, at } => (pc, Some(at as usize)),
                Frame::GiveBack { pc, floor, end } => (pc, self.give_back(pc, floor as usize, end as usize)?),
                Frame::TakeMore { pc, at, limit } => (pc, Some(self.take_more(pc, at as usize, limit as usize)?)),
            };
            if let Some(at) = at {
                self.budget.check(at)?;
                if !self.budget.allows_remembering() || self.is_worth_trying(pc, at as u32)? {
                    return Ok(Some((pc, at)));
                }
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
        self.stack.push(Frame::Tried { pc, at }).map(|()| true)
    }

    #[inline(never)]
    fn run_end(&mut self, set: u32, at: usize, limit: usize) -> Result<usize, Limit> {
        let end = self.text.run_end(self.form, set, at, limit);
        self.budget.spend((end - at) / LANES);
        self.budget.check(end).map(|()| end)
    }

    /// The run before `pc` has reached `end`.
    #[inline(always)]
    fn note_run(&mut self, pc: u32, end: usize) {
        if pc == self.form.header().after_leading_run {
            self.ruled_out = end;
        }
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
    #[inline(never)]
    fn give_back(&mut self, pc: u32, floor: usize, end: usize) -> Result<Option<usize>, Limit> {
        let [_, hopeless] = self.run_before(pc);
        let after = if end > self.text.len() { end } else { self.text.run_start(self.form, hopeless, floor, end) };
        if after > floor + 1 {
            self.stack.push(Frame::GiveBack { pc, floor: floor as u32, end: after as u32 - 1 })?;
        }
        Ok((after > floor).then(|| after - 1))
    }

    /// Ends a lazy run at the first hopeful place from `at` on, and leaves the others open.
    #[inline(never)]
    fn take_more(&mut self, pc: u32, at: usize, limit: usize) -> Result<usize, Limit> {
        let [set, hopeless] = self.run_before(pc);
        let end = self.run_end(hopeless, at, limit)?;
        self.note_run(pc, end);
        if end < limit && self.text.has(self.form, set, end) {
            self.stack.push(Frame::TakeMore { pc, at: end as u32 + 1, limit: limit as u32 })?;
        }
        Ok(end)
    }

    /// Gives the position after a back-reference, if it matches. One to an unused group takes nothing.
    #[inline(never)]
    fn take_again(&mut self, group: u32, is_behind: bool, folds: u32, at: usize) -> Result<Option<usize>, Limit> {
        let [start, end] = self.slots.as_chunks().0[group as usize];
        let length = if start == NONE || end == NONE { 0 } else { (end - start) as usize };
        let Some(from) = at.checked_sub(if is_behind { length } else { 0 }) else { return Ok(None) };
        let folds = if folds == 0 { &[] } else { self.form.list(folds).as_chunks().0 };
        let is_alike = |index: &usize| match (self.text.get(start as usize + index), self.text.get(from + index)) {
            (Some(old), Some(new)) => old == new || fold(folds, old) == fold(folds, new),
            _ => false,
        };
        let alike = (0..length).take_while(is_alike).count();
        self.budget.spend(alike);
        self.budget.check(at)?;
        Ok((alike == length).then_some(if is_behind { from } else { at + length }))
    }

    /// The body of the look-around whose frame is at `base` has matched. Its choices are dropped, and unless it is
    /// negated its groups stay and this gives where it began.
    #[inline(never)]
    fn close_look(&mut self, base: usize, is_negated: bool) -> Option<usize> {
        let (opening, mut kept) = (*self.stack.at(base), base);
        for index in base..self.stack.height {
            if let frame @ Frame::Restore { .. } = *self.stack.at(index) {
                *self.stack.at(kept) = frame;
                kept += 1;
            }
        }
        self.stack.height = kept;
        match opening {
            Frame::Look { at } if !is_negated => Some(at as usize),
            _ => None,
        }
    }
}

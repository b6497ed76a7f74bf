//! Follows every choice at once, a character at a time, in time that is linear in the text.
//!
//! A *thread* is one way of having matched so far, and threads are kept in order of priority. Two that reach the same
//! *state* at one position have the same future, so the later is dropped. A state is an instruction, the counts that
//! are open there, and whether an iteration that must take something has yet to. One flag serves for all nested loops,
//! because an inner iteration that takes something does so for the outer ones too.
//!
//! A search may read far past its match, as `a*b|a` does, to rule out a better one. So that the next search does not
//! read the same stretch in the same way, it inherits the threads that were ahead of the match. They are known to be
//! *doomed*, and make it drop any thread of its own that joins them.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::{Groups, Text, Visitor};
use crate::form::Instruction::*;
use crate::form::{Form, NONE, radix, state_counts};

/// A thread in a list is this many words, and then its slots.
const STATE_WORDS: usize = 3;

#[derive(Clone, Copy)]
struct State {
    pc: u32,
    /// The counts of the open loops as the digits of one number, the innermost lowest.
    counts: u32,
    /// The count of the run at `pc`.
    taken: u32,
    must_take: bool,
}

enum Job {
    Follow(State),
    Survive(State),
    Restore { slot: u32, value: u32 },
}

pub(super) struct Simulation<'a> {
    form: Form<'a>,
    text: Text<'a>,
    /// The number of each instruction's first state.
    first_states: Vec<u32>,
    /// For each state, the last value of `clock` at which it was reached. The clock ticks at each position.
    reached: Vec<u64>,
    clock: u64,
    jobs: Vec<Job>,
    /// Those of the thread that is being followed.
    slots: Vec<u32>,
    /// The threads that have taken the current character.
    survivors: Vec<u32>,
}

impl<'a> Simulation<'a> {
    #[cold]
    #[inline(never)]
    pub fn new(form: Form<'a>, text: Text<'a>) -> Box<Self> {
        let (mut first_states, mut states) = (vec![0; form.instructions().len()], 0);
        for (first, count) in first_states.iter_mut().zip(state_counts(form.instructions())) {
            (*first, states) = (states, states + count);
        }
        let (reached, slots) = (vec![0; 2 * states as usize], vec![0; 2 * form.groups()]);
        Box::new(Self { form, text, first_states, reached, clock: 0, jobs: Vec::new(), slots, survivors: Vec::new() })
    }

    /// Visits matches from `at` on, until no thread is left. Gives where to go on from, unless the scan is over.
    #[cold]
    #[inline(never)]
    pub fn scan(&mut self, mut at: usize, visit: Visitor<'_>) -> Option<usize> {
        let width = STATE_WORDS + self.slots.len();
        let (mut threads, mut best, mut ahead_of_best) = (Vec::new(), Vec::new(), Vec::new());
        // The doomed threads are the first words of a list.
        let mut doomed = 0;
        self.survivors.clear();
        loop {
            self.clock += 1;
            if best.is_empty() {
                let start = threads.len();
                threads.resize(start + width, NONE);
                threads[start..=start + STATE_WORDS].copy_from_slice(&[0, 0, 0, at as u32]);
            }
            let mut doomed_survivors = self.survivors.len();
            for start in (0..threads.len()).step_by(width) {
                if self.follow(&threads[start..start + width], at) {
                    self.slots[1] = at as u32;
                    copy(&mut best, &self.slots);
                    copy(&mut ahead_of_best, &self.survivors);
                    break;
                }
                if start < doomed {
                    doomed_survivors = self.survivors.len();
                }
            }
            core::mem::swap(&mut threads, &mut self.survivors);
            self.survivors.clear();
            (at, doomed) = (at + 1, doomed_survivors);

            if !best.is_empty() && threads.len() == doomed {
                let groups = Groups(best.as_chunks().0);
                visit(groups).continue_value()?;
                at = groups.next_start();
                if ahead_of_best.is_empty() {
                    return Some(at);
                }
                // They have taken the character after the match, which the next search may have yet to.
                threads.clear();
                copy(if groups.whole().is_empty() { &mut threads } else { &mut self.survivors }, &ahead_of_best);
                doomed = threads.len();
                best.clear();
            } else if threads.is_empty() {
                return Some(at);
            }
        }
    }

    /// Follows a thread up to each place where it could take the character at `at`. Tells whether it reaches the end
    /// of the regex, at which the choices of lower priority are dropped.
    fn follow(&mut self, thread: &[u32], at: usize) -> bool {
        self.slots.copy_from_slice(&thread[STATE_WORDS..]);
        let around = [self.text.get(at), self.text.get(at.wrapping_sub(1))];
        let mut state = Some(State { pc: thread[0], counts: thread[1], taken: thread[2], must_take: false });
        loop {
            state = match state {
                Some(state) if matches!(self.form.instructions()[state.pc as usize], Match {}) => {
                    self.jobs.clear();
                    return true;
                }
                Some(state) => self.step(state, at as u32, around),
                None => match self.jobs.pop() {
                    Some(Job::Follow(state)) => Some(state),
                    Some(Job::Survive(state)) => {
                        self.survive(state);
                        None
                    }
                    Some(Job::Restore { slot, value }) => {
                        self.slots[slot as usize] = value;
                        None
                    }
                    None => return false,
                },
            };
        }
    }

    /// Gives the state that comes next at the same position. `around` has the characters ahead and behind.
    #[inline(always)]
    fn step(&mut self, state: State, at: u32, around: [Option<u32>; 2]) -> Option<State> {
        let (form, State { pc, counts, taken, must_take }) = (self.form, state);
        let instruction = form.instructions()[pc as usize];
        let run = match instruction {
            TakeAll { set, min, max } | TakeMost { set, min, max, .. } => Some((set, min, max)),
            TakeFewest { set, max, .. } => Some((set, 0, max)),
            _ => None,
        };
        let run_radix = run.map_or(1, |(_, min, max)| radix(min, max));
        let number = self.first_states[pc as usize] + counts * run_radix + taken;
        let reached = &mut self.reached[2 * number as usize + usize::from(must_take)];
        if core::mem::replace(reached, self.clock) == self.clock {
            return None;
        }

        let has = |set, side: u32| around[side as usize % 2].is_some_and(|point| form.contains(set, point));
        let go = |pc| State { pc, taken: 0, ..state };
        let next = go(pc + 1);
        if let Some((set, min, max)) = run {
            let more = (taken < max && has(set, 0)).then_some(State { taken: (taken + 1).min(run_radix - 1), ..state });
            match more {
                Some(more) if matches!(instruction, TakeFewest { .. }) => self.defer(Job::Survive(more)),
                Some(more) => self.survive(more),
                None => {}
            }
            return (taken >= min).then_some(next);
        }
        match instruction {
            Take { set } => {
                if has(set, 0) {
                    self.survive(next);
                }
                return None;
            }
            Peek { set, is_behind, is_negated } => return (has(set, is_behind) != (is_negated != 0)).then_some(next),
            Boundary { set, is_negated } => return (has(set, 0) ^ has(set, 1) ^ (is_negated != 0)).then_some(next),
            Fork { first, second, .. } => {
                self.defer(Job::Follow(go(second)));
                return Some(go(first));
            }
            Jump { target } => return Some(go(target)),
            Save { slot } => self.store(slot, at),
            SaveOnce { slot, back, other_slot, other_back } => {
                self.store(slot, at - back);
                self.store(other_slot, at - other_back);
            }
            Clear { from, to } => (from..to).for_each(|slot| self.store(slot, NONE)),
            Depart { .. } => return Some(State { must_take: true, ..next }),
            Arrive { .. } => return (!must_take).then_some(next),
            OpenCount { radix, .. } => return Some(State { counts: counts * radix, ..next }),
            JumpIfBelow { radix, bound, target, .. } if counts % radix < bound => return Some(go(target)),
            CountAndJump { radix, target, .. } => {
                return Some(State {
                    counts: if counts % radix == radix - 1 { counts } else { counts + 1 },
                    ..go(target)
                });
            }
            CloseCount { radix } => return Some(State { counts: counts / radix, ..next }),
            JumpIfBelow { .. } | TakeRow { .. } => {}
            TakeAll { .. } | TakeMost { .. } | TakeFewest { .. } | Match {} => unreachable!(),
            TakeBehind { .. } | TakeAgain { .. } | OpenLook { .. } | CloseLook { .. } => unreachable!(),
        }
        Some(next)
    }

    #[inline(never)]
    fn survive(&mut self, state: State) {
        self.survivors.extend_from_slice(&[state.pc, state.counts, state.taken]);
        self.survivors.extend_from_slice(&self.slots);
    }

    #[inline(never)]
    fn defer(&mut self, job: Job) {
        self.jobs.push(job);
    }

    #[inline(never)]
    fn store(&mut self, slot: u32, value: u32) {
        let value = core::mem::replace(&mut self.slots[slot as usize], value);
        self.defer(Job::Restore { slot, value });
    }
}

#[inline(never)]
fn copy(target: &mut Vec<u32>, words: &[u32]) {
    target.clear();
    target.extend_from_slice(words);
}

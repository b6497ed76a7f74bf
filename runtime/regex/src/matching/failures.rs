//! Remembers the states from which backtracking has failed, so that it need not fail from them again.
//!
//! A state is an instruction, a position, and the slots that are [live](Liveness) there. Nothing else can decide the
//! outcome, so a failure holds for later starts too.

use alloc::vec;
use alloc::vec::Vec;

use crate::form::{Form, Liveness};

/// A state with more live slots than fit in this many words is not remembered.
const STATE_WORDS: usize = 16;
/// The table takes 16 MiB. A state replaces any other that has its place.
const PLACE_BITS: u32 = 18;

#[derive(Default)]
pub(super) struct Failures(Option<Vec<u32>>);

impl Failures {
    /// Tells whether the state is known to fail. From then on it is, if `has_failed`.
    #[cold]
    #[inline(never)]
    pub fn consult(&mut self, form: Form<'_>, [pc, at]: [u32; 2], slots: &[u32], has_failed: bool) -> bool {
        let Some(state) = state(form, pc, at, slots) else { return false };
        let table = self.0.get_or_insert_with(|| vec![0; STATE_WORDS << PLACE_BITS]);
        let mix = |hash: u32, &word: &u32| (hash.rotate_left(13) ^ word).wrapping_mul(0x9E37_79B9);
        let place = state.iter().fold(0, mix) >> (u32::BITS - PLACE_BITS);
        let known = &mut table.as_chunks_mut().0[place as usize];
        if has_failed {
            *known = state;
        }
        *known == state
    }
}

/// No state is all zeros.
#[inline(always)]
fn state(form: Form<'_>, pc: u32, at: u32, slots: &[u32]) -> Option<[u32; STATE_WORDS]> {
    let liveness: &Liveness = form.table(Some(form.header().liveness).filter(|&offset| offset != 0)?);
    let live = form.list(liveness.masks).as_chunks().0.get(pc as usize)?;
    let mut state = [0; STATE_WORDS];
    [state[0], state[1]] = [pc + 1, at];
    let mut words = state[2..].iter_mut();
    for (index, &slot) in form.list(liveness.slots).iter().enumerate() {
        let is_in = |mask: &[u32; 2]| mask[index / 32 % 2] >> (index % 32) & 1 != 0;
        if is_in(live) {
            // An iteration moves one way, so all that matters of its start is whether it is still there.
            let value = *slots.get(slot as usize)?;
            *words.next()? = if is_in(&liveness.departures) { u32::from(value == at) } else { value };
        }
    }
    Some(state)
}

//! Finds the positions at which a match could start.

use super::Text;
use super::sieve::Sieve;
use super::trials::Trials;
use crate::form::{Form, Landmark, UNGUIDED};

/// An anchored regex looks for its landmark only in a text this short, since its one attempt may read very little.
const SHORT_TEXT: usize = 1024;

#[derive(Default)]
pub(super) struct Candidates {
    starts: Sieve,
    landmarks: Sieve,
    trials: Trials,
    /// The starts before this are close enough to the last landmark that was found, or need none.
    covered: usize,
}

impl Candidates {
    #[inline(always)]
    pub fn new(form: Form<'_>) -> Self {
        Self { covered: form.header().unguided as usize, ..Self::default() }
    }

    /// The first candidate at or after `from`, which must be past the last one.
    #[inline(always)]
    pub fn next(&mut self, form: Form<'_>, text: &Text<'_>, mut from: usize) -> Option<usize> {
        loop {
            if from >= self.covered {
                from = self.approach_landmark(form, text, from)?;
            }
            if form.header().is_anchored != 0 {
                return (from == 0).then_some(0);
            }
            from = self.starts.next(&form.header().starts, text, from)?;
            if from < self.covered {
                self.trials.note_work();
                return Some(from);
            }
        }
    }

    /// Where the block of positions starts that the last candidate came from.
    #[inline(always)]
    pub fn block(&self) -> usize {
        self.starts.start
    }

    /// Finds the next landmark, and walks back from it over what a match could have there. No match can start sooner,
    /// since it would have to cross the same characters to reach this landmark or a later one.
    ///
    /// The kind of landmark changes only here, once the last has been passed, so that no text is searched twice.
    #[inline(never)]
    fn approach_landmark(&mut self, form: Form<'_>, text: &Text<'_>, from: usize) -> Option<usize> {
        let choices = form.list(form.header().landmarks);
        if self.trials.is_turn_over() {
            self.trials.start_turn(choices.len(), from);
            self.landmarks = Sieve::default();
        }
        self.trials.note_work();
        let offset = *choices.get(self.trials.choice())?;
        if offset == 0 || form.header().is_anchored != 0 && (from > 0 || text.len() > SHORT_TEXT) {
            self.covered = from + UNGUIDED as usize;
            return Some(from);
        }
        let landmark: &Landmark = form.table(offset);
        let mut at = self.landmarks.next(&landmark.filter, text, from + landmark.nearest as usize)?;
        self.covered = at - landmark.nearest as usize + 1;
        for &[fixed, set, most] in form.list(landmark.approach).as_chunks().0 {
            at = from.max(at.saturating_sub(fixed as usize));
            at = text.run_start(form, set, from.max(at.saturating_sub(most as usize)), at);
        }
        Some(at)
    }
}

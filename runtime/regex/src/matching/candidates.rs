//! Finds the positions at which a match could start.

use super::Text;
use super::sieve::Sieve;
use crate::form::{Form, Landmark};

/// An anchored regex looks for its landmark only in a text this short, since its one attempt may read very little.
const SHORT_TEXT: usize = 1024;

pub(super) struct Candidates<'a> {
    starts: Sieve<'a>,
    landmarks: Option<(&'a Landmark, Sieve<'a>)>,
    /// The starts before this are close enough to the last landmark that was found.
    covered: usize,
}

impl<'a> Candidates<'a> {
    /// Gives nothing if the text is too short for a match.
    #[inline(always)]
    pub fn new(form: Form<'a>, length: usize) -> Option<Self> {
        let header = form.header();
        let last = length.checked_sub(header.shortest as usize)?;
        let starts = if header.is_anchored != 0 { Sieve::only_first() } else { Sieve::new(&header.starts, last) };
        let has_landmark = header.landmark != 0 && (header.is_anchored == 0 || length <= SHORT_TEXT);
        let landmark = has_landmark.then(|| form.table::<Landmark>(header.landmark));
        let landmarks =
            landmark.map(|mark| (mark, Sieve::new(&mark.filter, length.saturating_sub(mark.fewest_after as usize))));
        Some(Self { starts, landmarks, covered: if landmark.is_some() { 0 } else { usize::MAX } })
    }

    /// The first candidate at or after `from`, which must never fall from one call to the next.
    #[inline(always)]
    pub fn next(&mut self, form: Form<'_>, text: &Text<'_>, mut from: usize) -> Option<usize> {
        loop {
            if from >= self.covered {
                from = self.approach_landmark(form, text, from)?;
            }
            from = self.starts.next(text, from)?;
            if from < self.covered {
                return Some(from);
            }
        }
    }

    /// Finds the next landmark, and walks back from it over what a match could have there. No match can start sooner,
    /// since it would have to cross the same characters to reach this landmark or a later one.
    #[inline(never)]
    fn approach_landmark(&mut self, form: Form<'_>, text: &Text<'_>, from: usize) -> Option<usize> {
        let (landmark, sieve) = self.landmarks.as_mut()?;
        let place = sieve.next(text, from + landmark.nearest as usize)?;
        self.covered = place - landmark.nearest as usize + 1;
        Some(text.run_start(form, landmark.before, from.max(place.saturating_sub(landmark.farthest as usize)), place))
    }
}

//! Learns which of a regex's landmarks suits the text.
//!
//! The compiler can only guess what is rare. In a log, `HTTP/` is on every line, and the `" 5` of a failure on few. So
//! a long search gives each choice a short turn, then a long one to the choice that went farthest for its work, and then
//! starts again.

/// The work of a short turn and of a long one, in attempts and landmarks.
const SHORT_TURN: usize = 32;
const LONG_TURN: usize = 4096;

#[derive(Default)]
pub(super) struct Trials {
    choice: u32,
    is_settled: bool,
    /// The work that this turn has done, and where it began.
    work: usize,
    began: usize,
    /// The best of this round, and how far it went in the work of a short turn.
    best: u32,
    best_distance: usize,
}

impl Trials {
    #[inline(always)]
    pub fn choice(&self) -> usize {
        self.choice as usize
    }

    #[inline(always)]
    pub fn note_work(&mut self) {
        self.work += 1;
    }

    #[inline(always)]
    pub fn is_turn_over(&self) -> bool {
        self.work >= if self.is_settled { LONG_TURN } else { SHORT_TURN }
    }

    #[inline(always)]
    pub fn start_turn(&mut self, choices: usize, at: usize) {
        let distance = (at - self.began) * SHORT_TURN / self.work.max(1);
        (self.work, self.began) = (0, at);
        if self.is_settled {
            (self.choice, self.is_settled, self.best_distance) = (0, false, 0);
            return;
        }
        if distance >= self.best_distance {
            (self.best, self.best_distance) = (self.choice, distance);
        }
        self.is_settled = self.choice() + 1 == choices;
        self.choice = if self.is_settled { self.best } else { self.choice + 1 };
    }
}

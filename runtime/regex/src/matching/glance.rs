//! Tries one start of a *straight* regex, such as `\b[a-z]+ing`, with no set-up and no backtracking.
//!
//! Such a regex is a few characters, greedy runs and assertions in a row. One vector holds the text around the start,
//! and a word has a bit for each position that some way of matching has reached. Each instruction moves them all at once.
//!
//! Given two ways to match, ending each run at the later of their two places is a third. So the way that a greedy
//! search finds first ends every run, and the match, at the last place that any does.

use super::Text;
use super::lanes::ALL;
use super::text::outsiders;
use crate::form::Instruction::*;
use crate::form::{Form, LANES, NONE};

pub(super) enum Verdict {
    EndsAt(usize),
    Fails,
    /// It depends on a character that is past the vector, or is not ASCII.
    Unknown,
}

/// The form must be straight.
#[inline(always)]
pub(super) fn glance(form: Form<'_>, text: &Text<'_>, start: usize) -> Verdict {
    // The vector has the character before the start, which an assertion may look at. Near the end of the text it has
    // more, so that the bit for that character is not the lowest.
    let end = text.len().min(start + LANES - 1);
    let (lanes, behind) = (text.before(end), 1 << (start + LANES - 1 - end));
    let present = if start == 0 { ALL ^ behind } else { ALL };
    let beyond_ascii = lanes.beyond_ascii() & present;
    let unknown = beyond_ascii | beyond_ascii << 1 | behind << LANES;
    let members = |set| !outsiders(form, set, lanes) & present;
    let mut reached = behind << 1;
    for instruction in form.instructions() {
        if reached & unknown != 0 {
            break;
        }
        reached = match *instruction {
            Take { set } => (reached & members(set)) << 1,
            TakeAll { set, min, max } | TakeMost { set, min, max, .. } => run(reached, members(set), unknown, min, max),
            Peek { set, is_behind, is_negated } => reached & (members(set) << is_behind ^ is_negated.wrapping_neg()),
            Boundary { set, is_negated } => reached & (members(set) << 1 ^ members(set) ^ is_negated.wrapping_neg()),
            Match {} if reached == 0 => return Verdict::Fails,
            Match {} => return Verdict::EndsAt(end + reached.ilog2() as usize - LANES),
            _ => break,
        };
    }
    Verdict::Unknown
}

/// Where a run may end. A position at which the next character is unknown is kept, for the caller to notice.
#[inline(always)]
fn run(mut reached: u32, members: u32, unknown: u32, min: u32, max: u32) -> u32 {
    let mut count = 0;
    while count < min && reached & !unknown != 0 {
        (reached, count) = (reached & unknown | (reached & members) << 1, count + 1);
    }
    if max == NONE {
        // A carry passes along each row of members.
        return reached | (((reached & members) + members) ^ members);
    }
    while count < max && (reached & members) << 1 & !reached != 0 {
        (reached, count) = (reached | (reached & members) << 1, count + 1);
    }
    reached
}

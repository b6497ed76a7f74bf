//! A text with some of its ranges replaced, made at its full size and so written only once.

use pit_abi::Value;
use pit_abi::object::{Form, Header};
use pit_abi::value::{SHORT_TEXT_LIMIT, Tag};

use super::{Chars, allocate, characters_of, new_apart};
use crate::Actor;

/// Each cut is the start and the end of a range of the subject. They are in order, and do not overlap.
#[inline(never)]
pub fn splice(actor: &mut Actor, subject: Chars<'_>, cuts: &[[u32; 2]], replacement: Chars<'_>) -> Value {
    let kept = |index: usize| {
        let start = index.checked_sub(1).map_or(0, |last| cuts[last][1] as usize);
        subject.slice(start..cuts.get(index).map_or(subject.len(), |&[start, _]| start as usize))
    };
    let removed: usize = cuts.iter().map(|&[start, end]| (end - start) as usize).sum();
    let length = subject.len() - removed + cuts.len() * replacement.len();
    let wide = replacement.needs_wide() || subject.is_wide() && (0..=cuts.len()).any(|index| kept(index).needs_wide());

    let mut short = [0; SHORT_TEXT_LIMIT];
    let object = (wide || length > short.len()).then(|| allocate(actor, Header::new(Form::Text, 0), wide, length));
    let mut to = object.map_or(short.as_mut_ptr(), characters_of);
    for index in 0..=cuts.len() {
        // SAFETY: there is room for `length` characters of this width, which is what these add up to.
        unsafe {
            to = kept(index).write(to, wide);
            if index < cuts.len() {
                to = replacement.write(to, wide);
            }
        }
    }
    object.map_or_else(|| new_apart(actor, Chars::Narrow(&short[..length])), |object| object.reference(Tag::Text))
}

//! How surely one key is a misspelling of another.
//!
//! Keys that a writer means to be different are often close: `side` and `sides`, `line1` and `line2`, `min_x` and
//! `max_x`, `next` and `text`. They differ at an end, in a digit, or in several letters, and slips of the hand do not.

/// Shorter words are too often one letter from another word.
const SHORTEST_TYPO: usize = 5;
const SHORTEST_SWAP: usize = 6;

/// From the least sure to the surest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Likeness {
    /// Close enough to suggest, and no more.
    Near,
    /// A letter inside it is missing or extra, or a vowel is wrong; or only its case and underscores are.
    Typo,
    /// Two letters of a long word have changed places.
    Swap,
}

/// The candidate that `wrong` was most likely meant to be.
pub fn likeliest<'key>(wrong: &str, candidates: &[&'key str]) -> Option<(Likeness, &'key str)> {
    let others = || candidates.iter().copied().filter(|&other| other != wrong);
    let slips = others().filter_map(|other| Some((slip(wrong, other)?, other)));
    slips.max().or_else(|| Some((Likeness::Near, pit_diagnostics::closest(wrong, others())?)))
}

fn slip(wrong: &str, right: &str) -> Option<Likeness> {
    let letters = |key: &str| key.replace('_', "").to_lowercase();
    let (left, other) = (wrong.as_bytes(), right.as_bytes());
    let longest = left.len().max(other.len());
    if longest >= SHORTEST_TYPO
        && letters(wrong) == letters(right)
        && !wrong.starts_with('_')
        && !right.starts_with('_')
    {
        return Some(Likeness::Typo);
    }
    let before = left.iter().zip(other).take_while(|(one, other)| one == other).count();
    let (left, other) = (&left[before..], &other[before..]);
    let after = left.iter().rev().zip(other.iter().rev()).take_while(|(one, other)| one == other).count();
    let (left, other) = (&left[..left.len() - after], &other[..other.len() - after]);
    let is_inside_a_word = |key: &str| {
        let neighbours = [before.checked_sub(1), Some(key.len() - after)];
        neighbours.iter().all(|&at| at.and_then(|at| key.as_bytes().get(at)).is_some_and(u8::is_ascii_alphabetic))
    };
    let is_vowel = |letter| b"aeiou".contains(letter);
    match (left, other) {
        _ if !left.iter().chain(other).all(u8::is_ascii_lowercase) => None,
        ([a, b], [c, d]) if (a, b) == (d, c) && longest >= SHORTEST_SWAP => Some(Likeness::Swap),
        ([a, b], [c, d]) if (a, b) == (d, c) && longest >= SHORTEST_TYPO - 1 => Some(Likeness::Typo),
        // Another consonant makes another word: `started` and `starred`.
        ([a], [b]) if !(is_vowel(a) && is_vowel(b)) => None,
        ([] | [_], [] | [_]) if longest >= SHORTEST_TYPO && is_inside_a_word(wrong) => Some(Likeness::Typo),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_of_the_hand() {
        for (wrong, right) in [("retires", "retries"), ("heigth", "height"), ("lenght", "length")] {
            assert_eq!(slip(wrong, right), Some(Likeness::Swap), "{wrong}");
        }
        for (wrong, right) in [("ammount", "amount"), ("colr", "color"), ("nmae", "name"), ("maxSize", "max_size")] {
            assert_eq!(slip(wrong, right), Some(Likeness::Typo), "{wrong}");
        }
    }

    #[test]
    fn keys_that_are_meant_to_differ() {
        let pairs = "side sides, line1 line2, min_x max_x, next text, pos_x_end pos_y_end, encode decode, _items items, \
            start_x start_y, topX topY, left lift, started starred, é è";
        for (one, other) in pairs.split(", ").filter_map(|pair| pair.split_once(' ')) {
            assert_eq!([slip(one, other), slip(other, one)], [None; 2], "{one}");
        }
    }
}

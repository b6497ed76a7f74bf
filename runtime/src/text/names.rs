//! The system's names as texts: paths, arguments and the environment, which are bytes and need not be UTF-8.
//!
//! A byte that is not UTF-8 becomes a private-use character, and goes back to being that byte. So that this loses
//! nothing, a name that really holds such a character has each of its bytes treated in the same way.

use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::Value;

use super::{Builder, Chars};
use crate::Actor;

/// The character for a byte is this much more.
const ESCAPE: u32 = 0x10_FE00;
const ESCAPES: Range<u32> = ESCAPE + 0x80..ESCAPE + 0x100;

pub fn from_name(actor: &mut Actor, name: &[u8]) -> Value {
    let mut text = Builder::new();
    let mut push = |point| text.push_slowly(Chars::Wide(&[point]));
    for chunk in name.utf8_chunks() {
        let mut rest = chunk.valid().chars();
        while let (bytes, Some(character)) = (rest.as_str().bytes(), rest.next()) {
            if ESCAPES.contains(&character.into()) {
                bytes.take(character.len_utf8()).for_each(|byte| push(ESCAPE + u32::from(byte)));
            } else {
                push(character.into());
            }
        }
        chunk.invalid().iter().for_each(|&byte| push(ESCAPE + u32::from(byte)));
    }
    text.finish(actor)
}

pub fn to_name(chars: Chars<'_>) -> Vec<u8> {
    let Chars::Wide(points) = chars else { return chars.to_utf8() };
    let mut name = Vec::new();
    for &point in points {
        if ESCAPES.contains(&point) {
            name.push(point as u8);
        } else {
            Chars::Wide(&[point]).append_utf8(&mut name);
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::testing::{Generator, actor};
    use crate::text;

    #[test]
    fn every_name_comes_back_and_utf8_is_itself() {
        let pieces: [&[u8]; 8] =
            [b"a", b"\xE9", b"\xC3", b"\xA9", b"\xF4\x8F", b"\xED\xA0\x80", "€".as_bytes(), "\u{10FEE9}".as_bytes()];
        let (mut generator, actor) = (Generator::new(3), &mut *actor());
        for length in 0..2000 {
            let name: Vec<u8> = (0..length % 9).flat_map(|_| pieces[generator.draw() as usize % 8]).copied().collect();
            assert_eq!(to_name(text::chars(&from_name(actor, &name))), name);
        }
        assert!(text::equal(from_name(actor, "café €".as_bytes()), text::from_str(actor, "café €")));
    }
}

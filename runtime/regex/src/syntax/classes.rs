//! Classes in brackets, and those that have names.

use alloc::vec::Vec;

use super::set::Set;
use super::{Malformed, Parsed, Parser, unicode};

/// The most bounds in all the properties of one regex, which is some 700 of the largest.
const BOUNDS_LIMIT: usize = 1 << 20;

pub(super) fn line_ends() -> Set {
    Set::from_bounds(&[0x0A, 0x0B, 0x0D, 0x0E, 0x2028, 0x202A])
}

fn digits() -> Set {
    Set::from_bounds(&[0x30, 0x3A])
}

fn spaces() -> Set {
    Set::from_bounds(&[
        0x09, 0x0E, 0x20, 0x21, 0xA0, 0xA1, 0x1680, 0x1681, 0x2000, 0x200B, 0x2028, 0x202A, 0x202F, 0x2030, 0x205F,
        0x2060, 0x3000, 0x3001, 0xFEFF, 0xFF00,
    ])
}

enum Member {
    Character(u32),
    Class(Set),
}

impl Parser<'_> {
    /// What follows a `[`.
    pub(super) fn class(&mut self) -> Parsed<Set> {
        let is_negated = self.eat("^");
        let mut ranges = Vec::new();
        while !self.eat("]") {
            let first = self.member()?;
            let last = if !self.rest.starts_with("-]") && self.eat("-") { Some(self.member()?) } else { None };
            match (first, last) {
                (Member::Class(set), None) => ranges.extend(set.ranges()),
                (Member::Character(only), None) => ranges.push(only..only + 1),
                (Member::Character(first), Some(Member::Character(last))) if first <= last => {
                    ranges.push(first..last + 1);
                }
                (Member::Character(_), Some(Member::Character(_))) => {
                    return Err(Malformed("the ends of a range are out of order"));
                }
                _ => return Err(Malformed("a class cannot be the end of a range")),
            }
        }
        Ok(self.with_cases(Set::from_ranges(ranges)).complement_if(is_negated))
    }

    fn member(&mut self) -> Parsed<Member> {
        Ok(match self.next().ok_or(Malformed("a class is never closed"))? {
            '\\' if self.eat("b") => Member::Character(0x08),
            '\\' => match self.named_class()? {
                Some(set) => Member::Class(set),
                None => Member::Character(self.escaped_character()?),
            },
            character => Member::Character(character as u32),
        })
    }

    /// What follows a backslash, if that is a class such as `\d`.
    pub(super) fn named_class(&mut self) -> Parsed<Option<Set>> {
        let Some(letter @ ('d' | 'D' | 's' | 'S' | 'w' | 'W' | 'p' | 'P')) = self.peek() else { return Ok(None) };
        self.next();
        let set = match letter.to_ascii_lowercase() {
            'd' => digits(),
            's' => spaces(),
            'w' => self.word(),
            _ => self.property()?,
        };
        Ok(Some(set.complement_if(letter.is_ascii_uppercase())))
    }

    fn property(&mut self) -> Parsed<Set> {
        let braced = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (name, rest) = braced.ok_or(Malformed("a property needs a name in braces, as in `\\p{L}`"))?;
        let set = unicode::property(name).ok_or(Malformed("Unicode has no such property"))?;
        self.rest = rest;
        self.bounds += set.bounds().len();
        if self.bounds > BOUNDS_LIMIT { Err(Malformed("it has too many properties")) } else { Ok(set) }
    }

    /// With `i`, the long s and the Kelvin sign are word characters too, so that `\W` does not take `s` and `k`.
    pub(super) fn word(&mut self) -> Set {
        self.with_cases(Set::from_bounds(&[0x30, 0x3A, 0x41, 0x5B, 0x5F, 0x60, 0x61, 0x7B]))
    }

    pub(super) fn with_cases(&mut self, set: Set) -> Set {
        if !self.flags.ignores_case {
            return set;
        }
        self.cased.entry(set).or_insert_with_key(unicode::with_all_cases).clone()
    }
}

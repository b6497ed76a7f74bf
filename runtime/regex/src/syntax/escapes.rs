//! What can follow a backslash, and the names of groups.

use alloc::string::String;

use super::set::{POINTS_END, Set};
use super::tree::Node;
use super::{Malformed, Parsed, Parser, Target, unicode};

impl Parser<'_> {
    /// What follows a backslash outside a class.
    pub(super) fn escape(&mut self) -> Parsed<Node> {
        let target = match self.peek() {
            Some('b' | 'B') => return Ok(Node::Boundary { is_negated: self.next() == Some('B'), word: self.word() }),
            Some('1'..='9') => Target::Number(self.digits(10, usize::MAX).0),
            Some('k') if self.eat("k<") => Target::Name(self.name()?),
            _ => {
                let set = match self.named_class()? {
                    Some(set) => set,
                    None => Set::only(self.escaped_character()?),
                };
                return Ok(Node::Set(self.with_cases(set)));
            }
        };
        // A group has no value until it ends.
        if self.resolve(&target).is_some_and(|group| self.open.contains(&group)) {
            return Ok(Node::empty());
        }
        self.refers_forward |= self.resolve(&target).is_none();
        self.targets.push(target);
        Ok(Node::Reference(self.targets.len() - 1))
    }

    pub(super) fn escaped_character(&mut self) -> Parsed<u32> {
        let point = match self.next() {
            Some('t') => Some(0x09),
            Some('n') => Some(0x0A),
            Some('v') => Some(0x0B),
            Some('f') => Some(0x0C),
            Some('r') => Some(0x0D),
            Some('c') => self.next().filter(char::is_ascii_alphabetic).map(|letter| letter as u32 % 32),
            Some('0') => self.decimal().is_none().then_some(0),
            Some('x') => self.hexadecimal(2),
            Some('u') => self.code_point(),
            other => other.filter(char::is_ascii_punctuation).map(u32::from),
        };
        point.ok_or(Malformed("a backslash starts no valid escape"))
    }

    fn hexadecimal(&mut self, length: usize) -> Option<u32> {
        let (number, found) = self.digits(16, length);
        (found == length).then_some(number as u32)
    }

    /// What follows `\u`. Two such escapes that spell a surrogate pair are one character.
    fn code_point(&mut self) -> Option<u32> {
        if self.eat("{") {
            let (number, length) = self.digits(16, usize::MAX);
            return (length > 0 && number < POINTS_END.into() && self.eat("}")).then_some(number as u32);
        }
        let (lead, after_lead) = (self.hexadecimal(4)?, self.rest);
        if let 0xD800..0xDC00 = lead
            && self.eat("\\u")
            && let Some(trail @ 0xDC00..0xE000) = self.hexadecimal(4)
        {
            return Some(0x10000 + ((lead - 0xD800) << 10) + (trail - 0xDC00));
        }
        self.rest = after_lead;
        Some(lead)
    }

    /// What follows the `<` before a group's name.
    pub(super) fn name(&mut self) -> Parsed<String> {
        let mut name = String::new();
        while name.is_empty() || !self.eat(">") {
            let next = if self.eat("\\u") { self.code_point().and_then(char::from_u32) } else { self.next() };
            let next = next.filter(|&next| if name.is_empty() { starts_name(next) } else { continues_name(next) });
            name.push(next.ok_or(Malformed("a group's name must be an identifier, followed by `>`"))?);
        }
        Ok(name)
    }
}

fn starts_name(character: char) -> bool {
    matches!(character, 'a'..='z' | 'A'..='Z' | '$' | '_') || has_property(character, "ID_Start")
}

fn continues_name(character: char) -> bool {
    matches!(character, '0'..='9' | '\u{200C}' | '\u{200D}')
        || starts_name(character)
        || has_property(character, "ID_Continue")
}

fn has_property(character: char, name: &str) -> bool {
    !character.is_ascii() && unicode::property(name).is_some_and(|set| set.contains(character as u32))
}

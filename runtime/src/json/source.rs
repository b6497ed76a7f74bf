//! The text of a document, as the scanner needs it.

use alloc::borrow::Cow;

use pit_abi::Value;

use super::outline::{Mistake, Node};
use super::scanner::Scanner;
use crate::text::{self, Chars};

const BYTE_ORDER_MARK: u32 = 0xFEFF;

pub struct Source<'a> {
    pub text: Value,
    pub chars: Chars<'a>,
    /// A byte for each character. Those beyond Latin-1 are all alike.
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> Source<'a> {
    #[inline]
    pub fn of(text: &'a Value) -> Self {
        let chars = text::chars(text);
        let bytes = match chars {
            Chars::Narrow(narrow) => narrow.into(),
            Chars::Wide(wide) => wide.iter().map(|&point| point.min(0xFF) as u8).collect(),
        };
        Self { text: *text, chars, bytes }
    }

    /// A scanner at the start, but past any byte-order mark.
    #[inline]
    pub fn scanner(&self) -> Scanner<'_> {
        Scanner::new(&self.bytes, usize::from(self.chars.get(0) == Some(BYTE_ORDER_MARK)))
    }

    pub fn outline(&self) -> Result<Node, Mistake> {
        Node::of_document(self.scanner())
    }

    /// The line and the column of an index, counting from 1.
    pub fn position(&self, at: usize) -> [usize; 2] {
        let lines = self.bytes[self.scanner().at..at].split(|&byte| byte == b'\n');
        lines.fold([0, 0], |[line, _], characters| [line + 1, characters.len() + 1])
    }
}

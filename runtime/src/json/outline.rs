//! A slow reading of JSON that notes where each value lies, or else where and why the text is wrong.

use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::Value;

use super::scanner::Scanner;
use crate::NESTING_LIMIT;

/// A value in a document.
pub struct Node {
    /// In a record, where its key is. Elsewhere this is empty, and at the start of the value.
    pub key: Range<usize>,
    pub span: Range<usize>,
    pub members: Vec<Node>,
}

#[derive(Debug)]
pub struct Mistake {
    pub at: usize,
    pub complaint: &'static str,
}

impl Node {
    /// The outline of the document that is all the rest of a scanner's source.
    pub fn of_document(mut scanner: Scanner<'_>) -> Result<Self, Mistake> {
        let root = value(&mut scanner, 0)?;
        scanner.token();
        if scanner.has_ended() { Ok(root) } else { Err(at_last_token(scanner, "expected the end of the text")) }
    }

    /// The value that starts at an index: this one, or one inside it.
    pub fn starting_at(&self, start: usize) -> Option<&Self> {
        let within = |node: &&Self| node.members.partition_point(|member| member.span.end <= start);
        core::iter::successors(Some(self), |node| node.members.get(within(node))).find(|node| node.span.start == start)
    }
}

fn at_last_token(scanner: Scanner<'_>, complaint: &'static str) -> Mistake {
    Mistake { at: scanner.at - 1, complaint: if scanner.has_ended() { "the text ends too soon" } else { complaint } }
}

fn value(scanner: &mut Scanner<'_>, depth: usize) -> Result<Node, Mistake> {
    let first = scanner.token();
    let (start, mut members) = (*scanner, Vec::new());
    let require = |found: Option<Value>, complaint| found.map(drop).ok_or_else(|| at_last_token(start, complaint));
    match first {
        b'{' | b'[' if depth == NESTING_LIMIT => require(None, "values nest more than 1000 deep")?,
        b'{' => members = container(scanner, b'}', "expected ',' or '}'", |scanner| member(scanner, depth + 1))?,
        b'[' => members = container(scanner, b']', "expected ',' or ']'", |scanner| value(scanner, depth + 1))?,
        b'"' => string(scanner)?,
        b'-' | b'0'..=b'9' => require(scanner.number(), "invalid number")?,
        b't' => require(scanner.word(b"rue", Value::TRUE), "expected a value")?,
        b'f' => require(scanner.word(b"alse", Value::FALSE), "expected a value")?,
        b'n' => require(scanner.word(b"ull", Value::NULL), "expected a value")?,
        _ => require(None, "expected a value")?,
    }
    Ok(Node { key: start.at - 1..start.at - 1, span: start.at - 1..scanner.at, members })
}

/// The members of an array or a record, whose opening bracket has been taken.
fn container(
    scanner: &mut Scanner<'_>,
    closing: u8,
    complaint: &'static str,
    member: impl Fn(&mut Scanner<'_>) -> Result<Node, Mistake>,
) -> Result<Vec<Node>, Mistake> {
    let mut members = Vec::new();
    if scanner.token() == closing {
        return Ok(members);
    }
    scanner.retreat();
    loop {
        members.push(member(scanner)?);
        match scanner.token() {
            b',' => {}
            token if token == closing => return Ok(members),
            _ => return Err(at_last_token(*scanner, complaint)),
        }
    }
}

fn member(scanner: &mut Scanner<'_>, depth: usize) -> Result<Node, Mistake> {
    if scanner.token() != b'"' {
        return Err(at_last_token(*scanner, "expected a key in double quotes"));
    }
    let start = scanner.at - 1;
    string(scanner)?;
    let key = start..scanner.at;
    if scanner.token() != b':' {
        return Err(at_last_token(*scanner, "expected ':'"));
    }
    Ok(Node { key, ..value(scanner, depth)? })
}

/// Takes a string whose opening quote has been taken.
fn string(scanner: &mut Scanner<'_>) -> Result<(), Mistake> {
    let start = scanner.at - 1;
    loop {
        let ending = scanner.plain_run().map(|(_, ending)| ending);
        let at = scanner.at - 1;
        match ending {
            Some(b'"') => return Ok(()),
            Some(b'\\') => _ = scanner.escape().ok_or(Mistake { at, complaint: "invalid escape" })?,
            _ if scanner.has_ended() => return Err(Mistake { at: start, complaint: "the string does not end" }),
            _ => return Err(Mistake { at, complaint: "a control character must be escaped" }),
        }
    }
}

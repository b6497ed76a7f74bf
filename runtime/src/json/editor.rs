//! Writing a changed value in the image of the document that it was read from.
//!
//! A value cannot hold null members, the order of keys or the spelling of numbers, but the document still does. So each
//! array and record is written beside its *model*, the node that it was read from, and whatever is the same is copied.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use pit_abi::Value;

use super::outline::Node;
use super::source::Source;
use super::writer::{TooDeep, encode, has_no_form};
use crate::text::{self, Builder, Chars};
use crate::{Actor, Array, NESTING_LIMIT, Record};

/// Lists each array and record in a value that has just been read, and after each the index at which it starts. Being
/// in the heap, the list follows them however they are moved or changed.
pub fn list_origins(actor: &mut Actor, source: &Source<'_>, node: &Node, value: Value, origins: Array) {
    if opening_of(value) != Some(source.bytes[node.span.start]) {
        return;
    }
    origins.push(actor, value);
    origins.push(actor, Value(node.span.start as u64));
    // Where a key is repeated, the last is both the one that was read and the one that is listed last.
    for (index, member) in node.members.iter().enumerate() {
        let inner = match Array::of(value) {
            Some(array) => array.get(index),
            None => Record::of(value).map_or(Value::NULL, |record| record.own(read(actor, source, &member.key))),
        };
        list_origins(actor, source, member, inner, origins);
    }
}

/// The document with its value replaced by the first of the [origins](list_origins).
pub fn rewrite(actor: &mut Actor, source: &Source<'_>, root: &Node, origins: Array) -> Result<Value, TooDeep> {
    let start_at = |index| origins.get(index).as_number().unwrap_or_default() as usize;
    let starts = (0..origins.len()).step_by(2).map(|index| (origins.get(index).0, start_at(index + 1)));
    let mut editor = Editor {
        long_integers: Record::new(actor),
        actor,
        source,
        root,
        starts: BTreeMap::new(),
        colon: None,
        written: Builder::new(),
    };
    editor.starts.extend(starts);
    editor.survey(root);
    editor.copy(0..root.span.start);
    editor.value(origins.get(0), Some(root), 0)?;
    editor.copy(root.span.end..source.bytes.len());
    Ok(editor.written.finish(editor.actor))
}

fn opening_of(value: Value) -> Option<u8> {
    Array::of(value).map(|_| b'[').or(Record::of(value).map(|_| b'{'))
}

/// The value of a part of a valid document.
fn read(actor: &mut Actor, source: &Source<'_>, span: &Range<usize>) -> Value {
    let part = text::part(actor, source.text, span.clone());
    super::read(actor, &Source::of(&part)).unwrap_or(Value::NULL)
}

/// A member of an array or a record that is to be written.
enum Member<'a> {
    /// As it stands in the document.
    Kept(&'a Node),
    /// A new value under the key of a node.
    Field(&'a Node, Value),
    NewField(Value, Value),
    Element(Value, Option<&'a Node>),
}

struct Editor<'a> {
    actor: &'a mut Actor,
    source: &'a Source<'a>,
    root: &'a Node,
    /// For each array and record that was read, where it started.
    starts: BTreeMap<u64, usize>,
    /// The integers that were read as texts, which are integers still wherever they have been moved.
    long_integers: Record,
    /// What lies between the document's first key and its value.
    colon: Option<Range<usize>>,
    written: Builder,
}

impl<'a> Editor<'a> {
    fn survey(&mut self, node: &Node) {
        if !node.key.is_empty() {
            self.colon.get_or_insert(node.key.end..node.span.start);
        }
        if matches!(self.first_of(node), b'-' | b'0'..=b'9')
            && let digits = read(self.actor, self.source, &node.span)
            && digits.is_text()
        {
            self.long_integers.set(self.actor, digits, Value::TRUE);
        }
        node.members.iter().for_each(|member| self.survey(member));
    }

    fn first_of(&self, node: &Node) -> u8 {
        self.source.bytes[node.span.start]
    }

    fn copy(&mut self, span: Range<usize>) {
        self.written.push_slowly(self.source.chars.slice(span));
    }

    /// Whether a node is not a container, and reads as this value.
    fn spells(&mut self, node: &Node, value: Value) -> bool {
        let found = (!matches!(self.first_of(node), b'[' | b'{')).then(|| read(self.actor, self.source, &node.span));
        found.is_some_and(|found| crate::natives::operators::equal(self.actor, found, value) == Ok(Value::TRUE))
    }

    /// `place` is what the document has where this value goes.
    fn value(&mut self, value: Value, place: Option<&'a Node>, depth: usize) -> Result<(), TooDeep> {
        let Some(opening) = opening_of(value) else { return self.scalar(value, place) };
        if depth == NESTING_LIMIT {
            return Err(TooDeep);
        }
        // A copy, such as `filter` makes, has no origin, but most likely stands where its original did.
        let origin = self.starts.get(&value.0).and_then(|&start| self.root.starting_at(start));
        let model = origin.or(place.filter(|place| self.first_of(place) == opening));
        let nodes = model.map_or(&[][..], |model| &model.members);
        let members = match Record::of(value) {
            Some(record) => self.fields(record, nodes),
            None => Array::of(value).map(|array| elements(array, nodes)).unwrap_or_default(),
        };
        match model {
            Some(model) if nodes.is_empty() == members.is_empty() => self.like(model, members, depth),
            _ => self.afresh(if opening == b'[' { ["[", "]"] } else { ["{", "}"] }, members, depth),
        }
    }

    fn scalar(&mut self, value: Value, place: Option<&Node>) -> Result<(), TooDeep> {
        let was_string = place.is_some_and(|place| self.first_of(place) == b'"');
        if let Some(same) = place.filter(|place| self.spells(place, value)) {
            self.copy(same.span.clone());
        } else if value.is_text() && !was_string && !self.long_integers.own(value).is_null() {
            self.written.push_display(value);
        } else {
            self.written.push_display(encode(self.actor, value, Chars::EMPTY)?);
        }
        Ok(())
    }

    /// The model's members that remain or were null, in its order, and then the new ones.
    fn fields(&mut self, record: Record, nodes: &'a [Node]) -> Vec<Member<'a>> {
        // For each key of the model, whether it stays. The last node with the key decides.
        let (stays, mut members) = (Record::new(self.actor), Vec::new());
        for node in nodes.iter().rev() {
            let key = read(self.actor, self.source, &node.key);
            let value = record.own(key);
            let member = match stays.own(key) {
                Value::NULL if !value.is_null() && !has_no_form(value) => Some(Member::Field(node, value)),
                Value::NULL => self.spells(node, Value::NULL).then_some(Member::Kept(node)),
                decided => (decided == Value::TRUE).then_some(Member::Kept(node)),
            };
            stays.set(self.actor, key, Value::logical(member.is_some()));
            members.extend(member);
        }
        members.reverse();
        let new = record.sorted_fields().filter(|&(key, value)| stays.own(key).is_null() && !has_no_form(value));
        members.extend(new.map(|(key, value)| Member::NewField(key, value)));
        members
    }

    fn member(&mut self, member: Member<'a>, depth: usize) -> Result<(), TooDeep> {
        match member {
            Member::Kept(node) => {
                self.copy(node.key.start..node.span.end);
                Ok(())
            }
            Member::Field(node, value) => {
                self.copy(node.key.start..node.span.start);
                self.value(value, Some(node), depth + 1)
            }
            Member::NewField(key, value) => {
                self.written.push_display(encode(self.actor, key, Chars::EMPTY)?);
                self.written.push_str(if self.is_spaced() { ": " } else { ":" });
                self.value(value, None, depth + 1)
            }
            Member::Element(value, place) => self.value(value, place, depth + 1),
        }
    }

    /// Writes a container with the brackets, commas and white space of its model.
    fn like(&mut self, model: &Node, members: Vec<Member<'a>>, depth: usize) -> Result<(), TooDeep> {
        let nodes = &model.members;
        let end_before = |index: usize| index.checked_sub(1).map_or(model.span.start, |before| nodes[before].span.end);
        let gap_before = |index: usize| end_before(index)..nodes[index].key.start;
        for (index, member) in members.into_iter().enumerate() {
            if index == 0 || nodes.len() > 1 {
                self.copy(gap_before(index.min(nodes.len() - 1)));
            } else if gap_before(0).len() > 1 {
                self.written.push_str(",");
                self.copy(model.span.start + 1..nodes[0].key.start);
            } else {
                self.comma();
            }
            self.member(member, depth)?;
        }
        self.copy(end_before(nodes.len())..model.span.end);
        Ok(())
    }

    /// Writes a container with no model, laid out as the document is.
    fn afresh(&mut self, [opening, closing]: [&str; 2], members: Vec<Member<'a>>, depth: usize) -> Result<(), TooDeep> {
        let layout = self.line_break_and_indent().filter(|_| !members.is_empty());
        let margin = layout.as_ref().map(|_| self.margin()).unwrap_or_default();
        self.written.push_str(opening);
        for (index, member) in members.into_iter().enumerate() {
            if let Some((line_break, indent)) = layout {
                [if index == 0 { "" } else { "," }, line_break].iter().for_each(|part| self.written.push_str(part));
                self.written.push_latin1(&[&margin, indent].concat());
            } else if index > 0 {
                self.comma();
            }
            self.member(member, depth)?;
        }
        if let Some((line_break, _)) = layout {
            self.written.push_str(line_break);
            self.written.push_latin1(&margin);
        }
        self.written.push_str(closing);
        Ok(())
    }

    fn comma(&mut self) {
        self.written.push_str(if self.is_spaced() { ", " } else { "," });
    }

    fn is_spaced(&self) -> bool {
        self.colon.as_ref().map_or(self.line_break_and_indent().is_some(), |colon| colon.len() > 1)
    }

    /// Those of the document's first member, if it starts a line.
    fn line_break_and_indent(&self) -> Option<(&'static str, &'a [u8])> {
        let gap = &self.source.bytes[self.root.span.start..self.root.members.first()?.key.start];
        let (before, indent) = gap.split_at(gap.iter().rposition(|&byte| byte == b'\n')? + 1);
        Some((if before.ends_with(b"\r\n") { "\r\n" } else { "\n" }, indent))
    }

    /// The white space that begins the line being written. A line too long to search has none.
    fn margin(&self) -> Vec<u8> {
        const LONGEST_LINE: usize = 1 << 12;
        let written = self.written.chars();
        let length = written.iter().rev().take(LONGEST_LINE).position(|point| point == '\n'.into()).unwrap_or(0);
        let line = written.slice(written.len() - length..written.len()).iter();
        line.map_while(|point| u8::try_from(point).ok().filter(|byte| matches!(byte, b' ' | b'\t'))).collect()
    }
}

fn elements(array: Array, nodes: &[Node]) -> Vec<Member<'_>> {
    // Once elements have been added or removed, the node at an index may be that of quite another record.
    let place =
        |index, element| nodes.get(index).filter(|_| array.len() == nodes.len() || opening_of(element).is_none());
    array.iter().enumerate().map(|(index, element)| Member::Element(element, place(index, element))).collect()
}

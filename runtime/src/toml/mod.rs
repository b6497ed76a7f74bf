//! Reads TOML 1.0. This file has its tables, arrays and keys; `cursor` has the spaces and strings between them, and
//! `scalar` the numbers and dates.

mod cursor;
mod scalar;

use alloc::vec::Vec;

use pit_abi::Value;

use self::cursor::Cursor;
use crate::text::{self, Builder, Chars};
use crate::{Actor, Array, NESTING_LIMIT, Record};

const ROOT: usize = 0;

/// What is wrong, and the index at which it starts.
#[derive(Clone, Copy)]
pub struct Mistake {
    pub at: usize,
    /// If there is one, the complaint follows it.
    subject: Option<Value>,
    complaint: &'static str,
}

type Read<T> = Result<T, Mistake>;

impl Mistake {
    fn new(at: usize, complaint: &'static str) -> Self {
        Self { at, subject: None, complaint }
    }

    fn taken(at: usize, name: Value) -> Self {
        Self { at, subject: Some(name), complaint: "' is already defined" }
    }

    pub fn message(self, actor: &mut Actor) -> Value {
        let mut message = Builder::new();
        if let Some(name) = self.subject {
            message.push_str("'");
            message.push_slowly(text::chars(&name));
        }
        message.push_str(self.complaint);
        message.finish(actor)
    }
}

/// The source has no byte order mark.
pub fn read(actor: &mut Actor, source: Chars<'_>) -> Read<Value> {
    let mut reader = Reader { actor, cursor: Cursor::new(source), tables: Vec::new() };
    let mut table = reader.open(Origin::Header);
    loop {
        reader.cursor.skip_lines();
        if reader.cursor.is_at_end() {
            return Ok(reader.tables[ROOT].fields.value());
        } else if reader.cursor.accept(b"[") {
            table = reader.header()?;
        } else {
            reader.pair(table, 0)?;
        }
        if !reader.cursor.accept_line_end() && !reader.cursor.is_at_end() {
            return Err(reader.cursor.mistake("expected the end of the line"));
        }
    }
}

/// What defined a table, which decides what may add to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Header,
    /// A longer header. It may still get one of its own.
    Implied,
    Dotted,
    /// It is the last of an array of tables.
    List,
}

#[derive(Clone, Copy)]
struct Table {
    origin: Origin,
    fields: Record,
    /// The index of each table among the fields that can still get keys.
    children: Record,
}

struct Reader<'a> {
    actor: &'a mut Actor,
    cursor: Cursor<'a>,
    tables: Vec<Table>,
}

impl Reader<'_> {
    #[inline(never)]
    fn open(&mut self, origin: Origin) -> usize {
        let [fields, children] = [(); 2].map(|()| Record::new(self.actor));
        self.tables.push(Table { origin, fields, children });
        self.tables.len() - 1
    }

    #[inline(never)]
    fn set(&mut self, record: Record, name: Value, value: Value) {
        record.set(self.actor, name, value);
    }

    #[inline(never)]
    fn get(record: Record, name: Value) -> Option<Value> {
        Some(record.own(name)).filter(|value| !value.is_null())
    }

    /// What follows a `[` at the start of a line. Gives the table that the next pairs go in.
    fn header(&mut self) -> Read<usize> {
        let (is_list, start) = (self.cursor.accept(b"["), self.cursor.at);
        let (path, name) = self.dotted_key()?;
        if is_list { self.cursor.expect(b"]]", "expected ']]'") } else { self.cursor.expect(b"]", "expected ']'") }?;
        let parent = path.into_iter().try_fold(ROOT, |outer, name| self.child(outer, name, Origin::Implied, start))?;
        let origin = if is_list { Origin::List } else { Origin::Implied };
        let mut table = self.child(parent, name, origin, start)?;
        if self.tables[table].origin != origin {
            return Err(Mistake::taken(start, name));
        }
        match Self::get(self.tables[parent].fields, name).and_then(Array::of) {
            Some(list) => {
                table = self.open(Origin::List);
                self.set(self.tables[parent].children, name, Value(table as u64));
                list.push(self.actor, self.tables[table].fields.value());
            }
            None => self.tables[table].origin = Origin::Header,
        }
        Ok(table)
    }

    /// The open table under a name, which is made if the name is free.
    #[inline(never)]
    fn child(&mut self, parent: usize, name: Value, origin: Origin, start: usize) -> Read<usize> {
        let Table { fields, children, .. } = self.tables[parent];
        if Self::get(fields, name).is_some() {
            return Self::get(children, name).map(|index| index.0 as usize).ok_or(Mistake::taken(start, name));
        }
        let child = self.open(origin);
        let value = match origin {
            Origin::List => Array::new(self.actor, 0).value(),
            _ => self.tables[child].fields.value(),
        };
        self.set(children, name, Value(child as u64));
        self.set(fields, name, value);
        Ok(child)
    }

    #[inline(never)]
    fn pair(&mut self, mut table: usize, depth: usize) -> Read<()> {
        self.cursor.skip_spaces();
        let start = self.cursor.at;
        let (path, name) = self.dotted_key()?;
        for name in path {
            table = self.child(table, name, Origin::Dotted, start)?;
            if matches!(self.tables[table].origin, Origin::Header | Origin::List) {
                return Err(Mistake::taken(start, name));
            }
            self.tables[table].origin = Origin::Dotted;
        }
        if Self::get(self.tables[table].fields, name).is_some() {
            return Err(Mistake::taken(start, name));
        }
        self.cursor.expect(b"=", "expected '='")?;
        self.cursor.skip_spaces();
        let value = self.value(depth)?;
        self.set(self.tables[table].fields, name, value);
        self.cursor.skip_spaces();
        Ok(())
    }

    /// The names before the last, and the last.
    #[inline(never)]
    fn dotted_key(&mut self) -> Read<(Vec<Value>, Value)> {
        let mut path = Vec::new();
        loop {
            self.cursor.skip_spaces();
            let name = self.cursor.key()?.finish(self.actor);
            self.cursor.skip_spaces();
            if !self.cursor.accept(b".") {
                return Ok((path, name));
            }
            path.push(name);
        }
    }

    #[inline(never)]
    fn value(&mut self, depth: usize) -> Read<Value> {
        if depth > NESTING_LIMIT {
            Err(self.cursor.mistake("values nest more than 1000 deep"))
        } else if self.cursor.is_at_quote() {
            Ok(self.cursor.string(true)?.finish(self.actor))
        } else if self.cursor.accept(b"[") {
            self.array(depth + 1)
        } else if self.cursor.accept(b"{") {
            self.inline_table(depth + 1)
        } else {
            scalar::read(self.actor, &mut self.cursor)
        }
    }

    fn array(&mut self, depth: usize) -> Read<Value> {
        let elements = Array::new(self.actor, 0);
        loop {
            self.cursor.skip_lines();
            if self.cursor.accept(b"]") {
                return Ok(elements.value());
            }
            let element = self.value(depth)?;
            elements.push(self.actor, element);
            self.cursor.skip_lines();
            if self.cursor.accept(b"]") {
                return Ok(elements.value());
            }
            self.cursor.expect(b",", "expected ',' or ']'")?;
        }
    }

    fn inline_table(&mut self, depth: usize) -> Read<Value> {
        let table = self.open(Origin::Header);
        self.cursor.skip_spaces();
        if !self.cursor.accept(b"}") {
            self.pair(table, depth)?;
            while self.cursor.accept(b",") {
                self.pair(table, depth)?;
            }
            self.cursor.expect(b"}", "expected '}'")?;
        }
        Ok(self.tables[table].fields.value())
    }
}

//! Reads a regex into a [`Tree`]. The syntax is that of ECMAScript 2018 under its `u` flag, except that any ASCII
//! punctuation may be escaped.

mod classes;
mod escapes;
pub(crate) mod set;
pub(crate) mod tree;
pub(crate) mod unicode;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use self::set::Set;
use self::tree::{Count, Node, Side, Tree};
use crate::form::NONE;

/// Every walk of a tree recurses, so this bounds the stack.
const NESTING_LIMIT: u32 = 255;
/// No text is this long.
const ENDLESS: u64 = 1 << 31;

/// Why a body is not a regex.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Malformed(pub &'static str);

type Parsed<T> = Result<T, Malformed>;

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Flags {
    pub(crate) ignores_case: bool,
    is_multiline: bool,
    dot_takes_all: bool,
}

impl Flags {
    /// Takes each of `i`, `m`, `s`, `g` and `u` at most once. The last two change nothing.
    pub fn parse(letters: &str) -> Option<Self> {
        let mut seen = [false; 5];
        for letter in letters.bytes() {
            if core::mem::replace(&mut seen[b"imsgu".iter().position(|&known| known == letter)?], true) {
                return None;
            }
        }
        Some(Self { ignores_case: seen[0], is_multiline: seen[1], dot_takes_all: seen[2] })
    }
}

/// Whether a body would compile, which does not depend on its flags.
pub fn check(body: &str) -> Result<(), Malformed> {
    parse(body, Flags::default()).map(drop)
}

pub(crate) fn parse(body: &str, flags: Flags) -> Parsed<Tree> {
    let (names, named, open, targets, cased) = Default::default();
    let mut parser =
        Parser { rest: body, flags, depth: 0, names, named, open, targets, cased, bounds: 0, refers_forward: false };
    let root = parser.choice()?;
    if !parser.rest.is_empty() {
        return Err(Malformed("a `)` closes no group"));
    }
    let references = parser.targets.iter().map(|target| parser.resolve(target)).collect::<Option<_>>();
    let references = references.ok_or(Malformed("a back-reference names no group"))?;
    Ok(Tree { root, references, refers_forward: parser.refers_forward, names: parser.names })
}

/// What a back-reference names, which may come after it.
enum Target {
    Number(u64),
    Name(String),
}

struct Parser<'a> {
    rest: &'a str,
    flags: Flags,
    depth: u32,
    names: Vec<String>,
    named: BTreeMap<String, u32>,
    /// The groups around the place that has been reached.
    open: Vec<u32>,
    targets: Vec<Target>,
    refers_forward: bool,
    /// The sets that have been given all their cases.
    cased: BTreeMap<Set, Set>,
    /// How many bounds the properties so far have had.
    bounds: usize,
}

impl Parser<'_> {
    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    #[inline(never)]
    fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    /// Up to `most` digits, and how many there were. A number that is too large becomes the largest.
    fn digits(&mut self, radix: u32, most: usize) -> (u64, usize) {
        let (mut number, mut length) = (0u64, 0);
        while let Some(digit) = self.peek().and_then(|digit| digit.to_digit(radix)).filter(|_| length < most) {
            self.next();
            (number, length) = (number.saturating_mul(radix.into()).saturating_add(digit.into()), length + 1);
        }
        (number, length)
    }

    fn decimal(&mut self) -> Option<u64> {
        let (number, length) = self.digits(10, usize::MAX);
        (length > 0).then_some(number)
    }

    fn choice(&mut self) -> Parsed<Node> {
        let mut branches = Vec::new();
        loop {
            let mut items = Vec::new();
            while !matches!(self.peek(), None | Some('|' | ')')) {
                items.push(self.term()?);
            }
            branches.push(Node::Sequence(items));
            if !self.eat("|") {
                return Ok(Node::Choice(branches));
            }
        }
    }

    fn term(&mut self) -> Parsed<Node> {
        let atom = self.atom()?;
        if matches!(atom, Node::Peek { .. } | Node::Boundary { .. } | Node::Look { .. }) {
            return Ok(atom);
        }
        Ok(match self.count()? {
            Some(count) => Node::Repeat { count, is_lazy: self.eat("?"), body: Box::new(atom) },
            None => atom,
        })
    }

    fn count(&mut self) -> Parsed<Option<Count>> {
        let simple = [("*", 0, NONE), ("+", 1, NONE), ("?", 0, 1)].into_iter().find(|(mark, ..)| self.eat(mark));
        if simple.is_some() || !self.eat("{") {
            return Ok(simple.map(|(_, min, max)| Count { min, max }));
        }
        let unfinished = Malformed("a `{` starts no count such as `{2}`, `{2,}` or `{2,5}`");
        let min = self.decimal().ok_or(unfinished)?;
        let max = if self.eat(",") { self.decimal().unwrap_or(u64::MAX) } else { min };
        if !self.eat("}") {
            return Err(unfinished);
        }
        let optional = max.checked_sub(min).ok_or(Malformed("the numbers of a count are out of order"))?;
        let min = min.min(ENDLESS);
        Ok(Some(Count { min: min as u32, max: if optional >= ENDLESS - 2 { NONE } else { (min + optional) as u32 } }))
    }

    fn atom(&mut self) -> Parsed<Node> {
        let within_line = |is_so: bool| if is_so { classes::line_ends().complement() } else { Set::all() };
        let anchor = |side, flags: Flags| Node::Peek { set: within_line(flags.is_multiline), side, is_negated: true };
        Ok(match self.next() {
            Some('^') => anchor(Side::Behind, self.flags),
            Some('$') => anchor(Side::Ahead, self.flags),
            Some('.') => Node::Set(within_line(!self.flags.dot_takes_all)),
            Some('(') => self.group()?,
            Some('[') => Node::Set(self.class()?),
            Some('\\') => self.escape()?,
            Some(']') => return Err(Malformed("a `]` closes no class")),
            Some('}') => return Err(Malformed("a `}` closes no count")),
            Some('*' | '+' | '?' | '{') | None => return Err(Malformed("there is nothing to repeat")),
            Some(character) => Node::Set(self.with_cases(Set::only(character as u32))),
        })
    }

    fn group(&mut self) -> Parsed<Node> {
        const LOOKS: [(&str, Side, bool); 4] = [
            ("?=", Side::Ahead, false),
            ("?!", Side::Ahead, true),
            ("?<=", Side::Behind, false),
            ("?<!", Side::Behind, true),
        ];
        if let Some((_, side, is_negated)) = LOOKS.into_iter().find(|(mark, ..)| self.eat(mark)) {
            return Ok(Node::Look { side, is_negated, body: Box::new(self.group_body()?) });
        }
        if self.eat("?:") {
            return self.group_body();
        }
        let index = self.declare_group()?;
        self.open.push(index);
        let body = Box::new(self.group_body()?);
        self.open.pop();
        Ok(Node::Group { index, body })
    }

    /// The group that a back-reference names, if that has been met.
    fn resolve(&self, target: &Target) -> Option<u32> {
        match target {
            Target::Number(number) => (*number <= self.names.len() as u64).then_some(*number as u32),
            Target::Name(name) => self.named.get(name).copied(),
        }
    }

    fn declare_group(&mut self) -> Parsed<u32> {
        let (index, mut name) = (self.names.len() as u32 + 1, String::new());
        if self.eat("?<") {
            name = self.name()?;
            if self.named.insert(name.clone(), index).is_some() {
                return Err(Malformed("two groups have the same name"));
            }
        } else if self.eat("?") {
            let is_flag = matches!(self.peek(), Some('i' | 'm' | 's' | '-'));
            return Err(Malformed(if is_flag {
                "flags go after the closing `/`"
            } else {
                "`(?` starts no kind of group"
            }));
        }
        self.names.push(name);
        Ok(index)
    }

    fn group_body(&mut self) -> Parsed<Node> {
        if self.depth == NESTING_LIMIT {
            return Err(Malformed("groups are nested more than 255 deep"));
        }
        self.depth += 1;
        let body = self.choice()?;
        self.depth -= 1;
        if self.eat(")") { Ok(body) } else { Err(Malformed("a group is never closed")) }
    }
}

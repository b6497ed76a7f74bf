//! Reads the rule files, which hold the forms that programs are made of. `rules/README.md` gives their notation.
//!
//! The files are part of this crate, so a mistake in one is a bug and panics.

use std::{iter::Peekable, ops::RangeInclusive, sync::LazyLock};

use crate::types::Type;

pub(crate) static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    [
        include_str!("../rules/numbers.rules"),
        include_str!("../rules/texts.rules"),
        include_str!("../rules/containers.rules"),
        include_str!("../rules/control.rules"),
        include_str!("../rules/functions.rules"),
        include_str!("../rules/optimizations.rules"),
        include_str!("../rules/actors.rules"),
    ]
    .into_iter()
    .flat_map(parse_file)
    .collect()
});

/// The rules that kernels are made of.
pub(crate) static PHRASES: LazyLock<Vec<Rule>> = LazyLock::new(|| parse_file(include_str!("../rules/kernels.rules")));

/// How often a callback is taken to run. Arrays stop growing at 16 elements, and most are shorter.
pub(crate) const CALLBACK_REPEATS: u32 = 8;
/// What a printed line counts as, in statements. It keeps `print` out of inner loops.
pub(crate) const PRINT_COST: u32 = 30;

pub(crate) struct Rule {
    pub weight: u32,
    pub kind: Kind,
    pub needs: Vec<Need>,
    /// Likely to panic, and so left out of most programs.
    pub risky: bool,
    /// The fuel that must be left for the rule to apply.
    pub cost: u32,
    /// Holds further generated statements.
    pub nests: bool,
    pub lines: Vec<Line>,
}

#[derive(PartialEq)]
pub(crate) enum Kind {
    Expression {
        result: Pattern,
        nullable: bool,
    },
    Statement,
    /// Declares names, so it cannot stand in a block.
    Declaration,
    /// Stands at the top level of the root, where its variables are module variables.
    Top,
    /// Ends the root actor's first turn.
    Later,
    /// The body of an underling.
    Serve,
    /// Starts an underling and talks to it.
    Start,
    /// One form of a named part of a kernel. With a type, it is an expression that may be repeated or reduced.
    Phrase(&'static str, Option<Pattern>),
}

/// A type, perhaps with variables in it.
#[derive(PartialEq)]
pub(crate) enum Pattern {
    Exactly(Type),
    Variable(char),
    Array(Box<Pattern>),
    Table(Box<Pattern>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    /// A container that is not stone.
    Change,
    Assign,
    /// A field that may be absent.
    Optional,
    /// A value that is stone.
    Frozen,
}

/// What a rule takes from its surroundings.
pub(crate) enum Need {
    Place(char, Access, Pattern),
    /// A fresh variable of the enclosing function.
    Local(char),
    /// One of these words, the same at each use.
    Word(char, Vec<&'static str>),
    /// A constant, the same at each use.
    Constant(char, Pattern),
    Loop,
    /// An enclosing function, whose result type becomes `T`.
    Return,
    /// The kernel has this theme, or has not.
    Theme(&'static str, bool),
}

pub(crate) enum Line {
    Generated,
    /// Some number of a phrase that is made of statements.
    Phrases(&'static str, RangeInclusive<u32>),
    Written {
        pinned: bool,
        pieces: Vec<Piece>,
        after: Vec<Note>,
    },
}

pub(crate) enum Piece {
    Text(&'static str),
    Name(char),
    Choice(Vec<Vec<Piece>>),
    Hole(Fill, Pattern),
    Phrase(&'static str),
    Callback(Vec<Pattern>, Pattern),
    Arguments,
    ManySites,
    Block(Vec<Note>, Vec<Line>),
}

#[derive(Clone, Copy)]
pub(crate) enum Fill {
    Expression,
    Nullable,
    Leaf,
    Literal,
}

/// What holds inside a block, or after a line.
pub(crate) enum Note {
    Place(Vec<Piece>, Access, Pattern),
    Repeats(u32),
    Loop,
    Function,
}

const ACCESSES: [(char, Access); 5] =
    [(':', Access::Read), ('!', Access::Change), ('=', Access::Assign), ('?', Access::Optional), ('^', Access::Frozen)];

fn parse_file(file: &'static str) -> Vec<Rule> {
    let mut lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).peekable();
    let mut rules = Vec::new();
    while let Some(line) = lines.next() {
        let (header, first) = line.split_once(" =>").unwrap_or_else(|| panic!("no `=>` in the rule `{line}`"));
        let rest = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' ')));
        let form: Vec<_> = [first].into_iter().chain(rest).map(str::trim).filter(|line| !line.is_empty()).collect();
        rules.push(parse_rule(header, &form));
    }
    rules
}

fn parse_rule(header: &'static str, form: &[&'static str]) -> Rule {
    let words: Vec<_> = header.split_whitespace().collect();
    let kind = match words[1] {
        "do" => Kind::Statement,
        "declare" => Kind::Declaration,
        "top" => Kind::Top,
        "later" => Kind::Later,
        "serve" => Kind::Serve,
        "start" => Kind::Start,
        word if let Some((name, mut ty)) = word.strip_prefix('<').and_then(|rest| rest.split_once('>')) => {
            Kind::Phrase(name, (!ty.is_empty()).then(|| parse_pattern(&mut ty)))
        }
        word => Kind::Expression {
            result: parse_pattern(&mut word.trim_start_matches('?')),
            nullable: word.starts_with('?'),
        },
    };
    let lines = parse_lines(&mut form.iter().copied().peekable());
    let prints = form.iter().any(|line| line.contains("print("));
    Rule {
        weight: words[0].parse().expect("a rule starts with its weight"),
        kind,
        needs: words[2..].iter().filter(|word| **word != "risky").map(|word| parse_need(word)).collect(),
        risky: words.contains(&"risky"),
        cost: repeats(&lines).max(if prints { PRINT_COST } else { 0 }),
        nests: form.contains(&"@B"),
        lines,
    }
}

/// How often the most repeated part of these lines runs, or 0 if nothing repeats.
fn repeats(lines: &[Line]) -> u32 {
    let of_piece = |piece: &Piece| match piece {
        Piece::Callback(..) => CALLBACK_REPEATS,
        Piece::Block(notes, lines) => notes.iter().fold(repeats(lines), |inner, note| match note {
            Note::Repeats(times) => inner.max(1) * times,
            _ => inner,
        }),
        _ => 0,
    };
    let of_line = |line: &Line| match line {
        Line::Generated | Line::Phrases(..) => None,
        Line::Written { pieces, .. } => pieces.iter().map(of_piece).max(),
    };
    lines.iter().filter_map(of_line).max().unwrap_or(0)
}

fn parse_need(mut word: &'static str) -> Need {
    match word {
        "loop" => return Need::Loop,
        "return" => return Need::Return,
        _ if word.starts_with(['+', '-']) => return Need::Theme(&word[1..], word.starts_with('+')),
        _ => {}
    }
    let name = take(&mut word);
    match take(&mut word) {
        '+' => Need::Local(name),
        '{' => Need::Word(name, word.trim_end_matches('}').split(',').collect()),
        '\'' => Need::Constant(name, parse_pattern(&mut word)),
        sign => Need::Place(name, access(sign).expect("a sign of access"), parse_pattern(&mut word)),
    }
}

fn access(sign: char) -> Option<Access> {
    ACCESSES.iter().find(|entry| entry.0 == sign).map(|entry| entry.1)
}

/// Reads up to the line that closes the current block.
fn parse_lines(source: &mut Peekable<impl Iterator<Item = &'static str>>) -> Vec<Line> {
    let mut lines = Vec::new();
    while let Some(first) = source.next_if(|line| !line.starts_with('}')) {
        if let Some(line) = parse_generated(first) {
            lines.push(line);
            continue;
        }
        let mut line = first.trim_start_matches("! ");
        let mut pieces = Vec::new();
        let after = loop {
            let (code, notes) = line.split_once(" ~ ").unwrap_or((line, ""));
            let notes = notes.split_whitespace().map(parse_note).collect();
            pieces.extend(parse_pieces(code));
            if !code.ends_with('{') {
                break notes;
            }
            pieces.push(Piece::Block(notes, parse_lines(source)));
            line = source.next().unwrap_or_else(|| panic!("the block of `{first}` is not closed"));
        };
        lines.push(Line::Written { pinned: first.starts_with("! "), pieces, after });
    }
    lines
}

/// `@B`, or `@<name 1 3>`.
fn parse_generated(line: &'static str) -> Option<Line> {
    if line == "@B" {
        return Some(Line::Generated);
    }
    let words: Vec<_> = line.strip_prefix("@<")?.strip_suffix('>')?.split(' ').collect();
    let [name, least, most] = words[..] else { return None };
    Some(Line::Phrases(name, least.parse().ok()?..=most.parse().ok()?))
}

fn parse_note(word: &'static str) -> Note {
    match (word, word.strip_prefix('*')) {
        ("loop", _) => Note::Loop,
        ("function", _) => Note::Function,
        (_, Some(times)) => Note::Repeats(times.parse().expect("a count after `*`")),
        _ => {
            let (at, access) =
                word.char_indices().rev().find_map(|(at, sign)| Some((at, access(sign)?))).expect("a typed place");
            Note::Place(parse_pieces(&word[..at]), access, parse_pattern(&mut &word[at + 1..]))
        }
    }
}

fn parse_pieces(mut code: &'static str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some(at) = code.find(['@', '#']) {
        pieces.push(Piece::Text(&code[..at]));
        code = &code[at..];
        let is_name = take(&mut code) == '#';
        pieces.push(if is_name { Piece::Name(take(&mut code)) } else { parse_hole(&mut code) });
    }
    pieces.push(Piece::Text(code));
    pieces
}

fn parse_hole(code: &mut &'static str) -> Piece {
    let start = *code;
    let words_until = |close: char, separator: char| {
        let (inside, rest) = start[1..].split_once(close).expect("a closing bracket");
        (inside.split(separator).filter(|word| !word.is_empty()), rest)
    };
    match take(code) {
        '{' => {
            let (words, rest) = words_until('}', ' ');
            *code = rest;
            Piece::Choice(words.map(parse_pieces).collect())
        }
        '(' => {
            let (words, rest) = words_until(')', ',');
            *code = rest;
            Piece::Callback(words.map(|mut word| parse_pattern(&mut word)).collect(), parse_pattern(code))
        }
        '<' => {
            let (mut words, rest) = words_until('>', ' ');
            *code = rest;
            Piece::Phrase(words.next().expect("a phrase has a name"))
        }
        'C' => Piece::Arguments,
        'M' => Piece::ManySites,
        '?' => Piece::Hole(Fill::Nullable, parse_pattern(code)),
        '.' => Piece::Hole(Fill::Leaf, parse_pattern(code)),
        '=' => Piece::Hole(Fill::Literal, parse_pattern(code)),
        _ => {
            *code = start;
            Piece::Hole(Fill::Expression, parse_pattern(code))
        }
    }
}

fn parse_pattern(code: &mut &str) -> Pattern {
    match take(code) {
        'i' => Pattern::Exactly(Type::Whole),
        'n' => Pattern::Exactly(Type::Number),
        'b' => Pattern::Exactly(Type::Logical),
        't' => Pattern::Exactly(Type::Text),
        'x' => Pattern::Exactly(Type::Any),
        'A' => Pattern::Array(Box::new(parse_pattern(code))),
        'D' => Pattern::Table(Box::new(parse_pattern(code))),
        variable @ ('T' | 'U' | 'S' | 'N' | 'P' | 'Q' | 'R' | 'F') => Pattern::Variable(variable),
        other => panic!("`{other}` is not a type, before `{code}`"),
    }
}

fn take(code: &mut &str) -> char {
    let first = code.chars().next().expect("a rule ends too soon");
    *code = &code[first.len_utf8()..];
    first
}

//! Reads a declaration.
//!
//! ```text
//! declaration = ["new"] type NAME "(" [parameter {"," parameter}] ")" {clause | "errno"} [";"]
//! parameter   = "..." | ["out" | "inout"] ["new" | "free" | "kept"] type ["?"] [NAME] {clause} ["=" given]
//! clause      = "room" "(" size ")" | "size" "(" size ")" | "freed_by" "(" NAME ")"
//! size        = INTEGER | NAME ["(" [NAME {"," NAME}] ")"]
//! given       = "null" | INTEGER | TEXT | "length" "(" NAME ")"
//! ```

use std::collections::BTreeMap;

use pit_abi::c::{PARAMETER_LIMIT, Type as Machine};
use pit_diagnostics::{Code, Diagnostic, Span, closest};

use crate::declaration::{ERRNO, Flow, Function, Given, Ownership, RESULT, Size, Slot, Type};

/// Every target has a `long` of 64 bits.
const NUMBERS: [(Machine, &[&str]); 10] = [
    (Machine::Int8, &["int8", "int8_t", "signed char"]),
    (Machine::Uint8, &["uint8", "uint8_t", "unsigned char"]),
    (Machine::Int16, &["int16", "int16_t", "short", "short int"]),
    (Machine::Uint16, &["uint16", "uint16_t", "unsigned short", "unsigned short int"]),
    (Machine::Int32, &["int32", "int32_t", "int", "signed", "signed int"]),
    (Machine::Uint32, &["uint32", "uint32_t", "unsigned", "unsigned int"]),
    (Machine::Int64, &["int64", "int64_t", "long", "long int", "long long", "long long int", "ssize_t", "intptr_t"]),
    (
        Machine::Uint64,
        &["uint64", "uint64_t", "unsigned long", "unsigned long int", "unsigned long long", "size_t", "uintptr_t"],
    ),
    (Machine::Float, &["float"]),
    (Machine::Double, &["double"]),
];
const OTHER_TYPES: [(&str, Type); 5] = [
    ("void", Type::Void),
    ("bool", Type::Bool),
    ("text", Type::Text),
    ("blob", Type::Blob),
    ("pointer", Type::Pointer),
];
/// The words that C joins to make one type.
const SPECIFIERS: [&str; 7] = ["signed", "unsigned", "char", "short", "int", "long", "double"];
const FLOWS: [(&str, Flow); 2] = [("out", Flow::Out), ("inout", Flow::InOut)];
const OWNERSHIPS: [(&str, Ownership); 3] =
    [("new", Ownership::New), ("free", Ownership::Free), ("kept", Ownership::Kept)];
const QUALIFIERS: [&str; 3] = ["const", "struct", "union"];

/// No constant is greater in magnitude, so that Pit holds each exactly.
const EXACT_LIMIT: u64 = 1 << f64::MANTISSA_DIGITS;

type Parsed<T> = Result<T, Diagnostic>;

pub fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit()) && word.chars().all(is_in_word)
}

/// Whether a type of handles cannot have this name.
pub fn is_reserved(word: &str) -> bool {
    let modifiers = FLOWS.map(|(word, _)| word).into_iter().chain(OWNERSHIPS.map(|(word, _)| word));
    type_names().chain(SPECIFIERS).chain(QUALIFIERS).chain(modifiers).any(|reserved| reserved == word)
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn type_names() -> impl Iterator<Item = &'static str> {
    NUMBERS.into_iter().flat_map(|(_, names)| names).copied().chain(OTHER_TYPES.map(|(name, _)| name))
}

pub fn declaration(text: &str, handles: &BTreeMap<String, String>) -> Parsed<Function> {
    Parser { text, end: 0, handles }.function()
}

#[derive(Clone, Copy)]
struct Parser<'text> {
    text: &'text str,
    /// That of the last token that was taken.
    end: usize,
    handles: &'text BTreeMap<String, String>,
}

fn unsupported(span: Span, things: &str, help: &str) -> Diagnostic {
    Diagnostic::new(Code::Unsupported, span, format!("{things} are not supported")).help(help)
}

impl<'text> Parser<'text> {
    fn function(mut self) -> Parsed<Function> {
        let mut result = Slot { name: RESULT.to_owned(), ..self.typed(Flow::Out)? };
        let symbol = self.name("the function's name")?.to_owned();
        let (mut parameters, mut fixed) = (Vec::new(), None);
        self.list(|this| {
            match this.peek() {
                ("...", span) if fixed.is_none() => fixed = Some(this.ellipsis(span, parameters.len())?),
                (_, span) if parameters.len() == PARAMETER_LIMIT => {
                    let message = format!("a C function may have at most {PARAMETER_LIMIT} parameters");
                    return Err(Diagnostic::new(Code::Limit, span, message));
                }
                _ => parameters.push(this.parameter()?),
            }
            Ok(())
        })?;
        if matches!(&parameters[..], [Slot { ty: Type::Void, name, .. }] if name.is_empty()) {
            parameters.clear();
        }
        self.clauses(&mut result)?;
        let reports_errno = self.accept(ERRNO);
        self.clauses(&mut result)?;
        self.accept(";");
        if !self.peek().0.is_empty() {
            return Err(self.expected("`errno`, `size(...)`, `freed_by(...)` or the end"));
        }
        let mut function = Function { symbol, result, parameters, fixed, reports_errno };
        self.mark_destructor(&mut function);
        Ok(function)
    }

    /// Were it left unsaid that a type's destructor frees its argument, the handle would be freed twice.
    fn mark_destructor(&self, function: &mut Function) {
        for slot in function.parameters.iter_mut().take(1).filter(|slot| slot.takes_handle()) {
            if matches!(&slot.ty, Type::Handle(ty) if self.handles[ty] == function.symbol) {
                slot.ownership = Some(Ownership::Free);
            }
        }
    }

    fn ellipsis(&mut self, span: Span, before: usize) -> Parsed<usize> {
        if before == 0 {
            return Err(self.expected("a parameter"));
        }
        self.take();
        if self.peek().0 != "," {
            let help = "declare each use by itself, with its parameters after the dots: `(text format, ..., int n)`";
            return Err(unsupported(span, "open-ended variadic functions", help));
        }
        Ok(before)
    }

    fn parameter(&mut self) -> Parsed<Slot> {
        let flow = self.one_of(FLOWS).unwrap_or(Flow::In);
        let mut slot = self.typed(flow)?;
        slot.is_optional = self.accept("?");
        if is_name(self.peek().0) && self.peek_second() != "(" {
            slot.name = self.take().to_owned();
        }
        self.refuse_pointers(slot.span)?;
        self.clauses(&mut slot)?;
        if self.accept("=") {
            slot.given = Some(self.given()?);
        }
        Ok(Slot { span: self.since(slot.span), ..slot })
    }

    /// A slot as far as its type.
    fn typed(&mut self, flow: Flow) -> Parsed<Slot> {
        let (start, ownership) = (self.peek().1, self.one_of(OWNERSHIPS));
        let ty = self.ty()?;
        let (name, is_optional, given, room, size, freed_by) = Default::default();
        Ok(Slot { name, span: self.since(start), ty, is_optional, flow, ownership, given, room, size, freed_by })
    }

    fn ty(&mut self) -> Parsed<Type> {
        self.accept("const");
        let (start, is_aggregate) = (self.peek().1, self.accept("struct") || self.accept("union"));
        let mut words = vec![self.name("a type")?];
        while SPECIFIERS.contains(&words[0]) && SPECIFIERS.contains(&self.peek().0) {
            words.push(self.take());
        }
        let (name, span) = (words.join(" "), self.since(start));
        self.accept("const");
        self.refuse_pointers(span)?;
        let number = NUMBERS.iter().find(|(_, names)| names.contains(&&*name)).map(|&(it, _)| Type::Number(it));
        let other = || OTHER_TYPES.into_iter().find(|(it, _)| *it == name).map(|(_, ty)| ty);
        let handle = || self.handles.contains_key(&name).then(|| Type::Handle(name.clone()));
        if is_aggregate {
            let help = "pass a pointer to it, as a handle or a blob, or call it through a C function of your own";
            return Err(unsupported(span, "structs and unions by value", help));
        }
        number.or_else(other).or_else(handle).ok_or_else(|| self.unknown_type(&name, span))
    }

    fn unknown_type(&self, name: &str, span: Span) -> Diagnostic {
        let unknown = Diagnostic::new(Code::Manifest, span, format!("there is no type `{name}`"));
        match (
            name,
            closest(name, type_names().map(|it| -> &str { it }).chain(self.handles.keys().map(String::as_str))),
        ) {
            ("va_list", _) => unsupported(span, "variadic lists", "call the function that takes `...` instead"),
            ("long double", _) => unsupported(span, "long doubles", "call the function that takes a `double` instead"),
            ("char", _) => unknown.help("its sign differs between targets: write `int8` or `uint8`"),
            (_, Some(near)) => unknown.help(format!("did you mean `{near}`?")),
            (_, None) => unknown.help(
                "write what a typedef stands for, or list an opaque pointer under `handles`; \
                 callbacks and structs by value are not supported",
            ),
        }
    }

    /// For what follows a type or a name in a header, but not here.
    fn refuse_pointers(&self, start: Span) -> Parsed<()> {
        let mut rest = *self;
        while rest.accept("*") {}
        if rest.peek().0 == "(" && matches!(rest.peek_second(), "*" | "^") {
            let help = "if the function can do without it, write `pointer name = null`";
            return Err(unsupported(start.to(rest.peek().1), "callbacks", help));
        }
        if matches!(self.peek().0, "*" | "[") {
            let help = "write `text`, `blob`, `out int`, a type from `handles`, or `pointer name = null`";
            let message = "a declaration says what a pointer is for, in place of `*` or `[]`";
            return Err(Diagnostic::new(Code::Manifest, start.to(self.peek().1), message).help(help));
        }
        Ok(())
    }

    fn clauses(&mut self, slot: &mut Slot) -> Parsed<()> {
        loop {
            match self.peek().0 {
                "room" if slot.room.is_none() => slot.room = Some(self.argument(Self::size)?),
                "size" if slot.size.is_none() => slot.size = Some(self.argument(Self::size)?),
                "freed_by" if slot.freed_by.is_none() => slot.freed_by = Some(self.argument(Self::owned_name)?),
                _ => return Ok(()),
            }
        }
    }

    /// What is in the parentheses after the next word.
    fn argument<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.take();
        self.expect("(")?;
        let argument = inside(self)?;
        self.expect(")").map(|()| argument)
    }

    fn size(&mut self) -> Parsed<Size> {
        if let Some(constant) = self.integer().and_then(|it| u32::try_from(i32::try_from(it).ok()?).ok()) {
            self.take();
            return Ok(Size::Constant(constant));
        }
        let (name, mut arguments) = (self.name("a name, or a number of bytes")?.to_owned(), Vec::new());
        if self.peek().0 != "(" {
            return Ok(Size::Named(name));
        }
        self.list(|this| this.owned_name().map(|name| arguments.push(name)))?;
        Ok(Size::Call(name, arguments))
    }

    fn given(&mut self) -> Parsed<Given> {
        let token = self.peek().0;
        let quoted = ['\'', '"'].into_iter().find_map(|quote| token.strip_prefix(quote)?.strip_suffix(quote));
        let given = match (token, self.integer(), quoted) {
            ("length", ..) => return self.argument(Self::owned_name).map(Given::Length),
            ("null" | "NULL", ..) => Given::Null,
            (_, Some(integer), _) => Given::Integer(integer),
            (_, _, Some(text)) => Given::Text(text.to_owned()),
            _ => return Err(self.expected("`null`, an integer up to 2^53, a quoted text or `length(...)`")),
        };
        self.take();
        Ok(given)
    }

    /// The value of the next token. C would read a leading zero as octal, so that is no integer.
    fn integer(&self) -> Option<i64> {
        let token = self.peek().0;
        let (sign, digits) = token.strip_prefix('-').map_or((1, token), |digits| (-1, digits));
        let magnitude = match digits.as_bytes() {
            [b'0', b'x', ..] => u64::from_str_radix(&digits[2..], 16).ok()?,
            [b'0', _, ..] => return None,
            _ => digits.parse().ok()?,
        };
        (magnitude <= EXACT_LIMIT).then(|| sign * magnitude as i64)
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect("(")?;
        let mut has_more = self.peek().0 != ")";
        while has_more {
            item(self)?;
            has_more = self.accept(",");
        }
        if self.accept(")") { Ok(()) } else { Err(self.expected("`,` or `)`")) }
    }

    fn one_of<T, const N: usize>(&mut self, words: [(&str, T); N]) -> Option<T> {
        words.into_iter().find(|(word, _)| self.accept(word)).map(|(_, meaning)| meaning)
    }

    fn name(&mut self, role: &str) -> Parsed<&'text str> {
        if is_name(self.peek().0) { Ok(self.take()) } else { Err(self.expected(role)) }
    }

    fn owned_name(&mut self) -> Parsed<String> {
        self.name("a name").map(str::to_owned)
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.accept(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, thing: &str) -> Diagnostic {
        let (token, span) = self.peek();
        let found = if token.is_empty() { "the end".to_owned() } else { format!("`{}`", token.escape_debug()) };
        Diagnostic::new(Code::Manifest, span, format!("expected {thing}, but found {found}"))
    }

    fn accept(&mut self, token: &str) -> bool {
        let is_next = self.peek().0 == token;
        if is_next {
            self.take();
        }
        is_next
    }

    fn take(&mut self) -> &'text str {
        let (token, span) = self.peek();
        self.end = span.end as usize;
        token
    }

    /// The next token, which is empty at the end.
    fn peek(&self) -> (&'text str, Span) {
        let rest = self.text[self.end..].trim_start();
        let word_from = |from: usize| from + rest[from..].find(|it| !is_in_word(it)).unwrap_or(rest.len() - from);
        let length = match rest.chars().next() {
            None => 0,
            Some('.') if rest.starts_with("...") => 3,
            Some(quote @ ('\'' | '"')) => rest[1..].find(quote).map_or(1, |inside| inside + 2),
            Some(first) if first == '-' || is_in_word(first) => word_from(1),
            Some(other) => other.len_utf8(),
        };
        let start = self.text.len() - rest.len();
        (&rest[..length], (start..start + length).into())
    }

    fn peek_second(mut self) -> &'text str {
        self.take();
        self.peek().0
    }

    fn since(&self, start: Span) -> Span {
        start.to(Span::at(self.end as u32))
    }
}

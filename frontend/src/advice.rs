//! What to tell someone who wrote what another language would take.

use pit_diagnostics::{Code, Diagnostic, Span};

pub const ITERATION: &str =
    "write `for (i = 0; i < length(xs); i++)` or `arrfor(xs, x => ...)`; a record's keys are `array(r)`";
const IMPORTING: &str = "import a module with `def name = use(\"path\")`";
const EXPORTING: &str = "a module exports what it returns: `return {name}`";
const TYPE_TESTS: &str = "test a type with `is_text(v)`, `is_number(v)`, `is_array(v)` and the like";

pub fn for_banned_word(word: &str) -> &'static str {
    match word {
        "let" => "declare a variable with `var`, at the top level of its function",
        "const" => "declare a constant with `def`, at the top level of its function",
        "try" | "catch" | "finally" => "give a function a handler: `function() { ... } disruption { ... }`",
        "throw" => "write `disrupt`, which carries no value; log the reason first with `log.error(...)`",
        "class" | "new" => "make a record in a function; `meme(prototype)` makes one that inherits",
        "this" => "close over the record, or pass it as an argument",
        _ => "use `if` and `else if`, or look a function up in a record",
    }
}

pub fn for_bitwise_operator(operator: &str) -> String {
    let call = match operator.trim_end_matches('=') {
        "~" => "fit.not(a)",
        "^" => "fit.xor(a, b)",
        "<<" => "fit.left(a, n)",
        ">>" => "fit.right_signed(a, n)",
        _ => "fit.right(a, n)",
    };
    format!("write `{call}`, after `def fit = use(\"fit\")`")
}

/// For a syntax error at the token `found`, which follows `before`.
pub fn for_unexpected(before: &str, found: &str) -> Option<&'static str> {
    Some(match (before, found) {
        (_, "of" | "in") => ITERATION,
        ("import", _) => IMPORTING,
        ("export", _) => EXPORTING,
        ("typeof", _) | (_, "instanceof") => TYPE_TESTS,
        ("async" | "await", _) => "there are no promises: pass a callback, or compose requestors",
        ("disrupt", _) => "`disrupt` carries no value; log the reason first with `log.error(...)`",
        ("function", "(") => {
            "a statement that starts with `function` needs a name; or wrap the function in parentheses"
        }
        ("?", ".") => "reading from null gives null, so a plain `.` is enough",
        (_, "and") => "write `&&`",
        (_, "or") => "write `||`",
        (_, "else") => "put `;` or a line break before `else`, or braces around the statement",
        (_, "disruption") => "a handler follows the body of a `function`; an arrow cannot have one",
        (_, ":") => {
            "`?` can be part of a name, so a ternary needs a space before it; a record after `=>` needs parentheses"
        }
        _ => return None,
    })
}

/// For a name that nothing declares.
pub fn for_unbound(name: &str) -> Option<String> {
    let advice = match name {
        "json" | "math" | "time" | "random" | "fit" | "blob" | "fd" | "os" => {
            return Some(format!("import the module first: `def {name} = use(\"{name}\")`"));
        }
        "undefined" | "nil" | "None" | "NaN" | "Infinity" => "the one absent value is `null`",
        "console" => "write a line with `print(...)`",
        "require" | "import" => IMPORTING,
        "module" | "exports" => EXPORTING,
        "typeof" => TYPE_TESTS,
        "len" => "write `length(v)`",
        "Math" => "`floor`, `round`, `abs`, `min` and `max` are intrinsics, and the rest is in `use(\"math\")`",
        "JSON" => "write `json.encode(v)` or `json.decode(t)`, after `def json = use(\"json\")`",
        "Date" => "the clock is in `use(\"time\")`",
        "parseInt" | "parseFloat" | "Number" => "write `number(t)`",
        "String" => "write `text(v)`, or a template",
        "Object" => "`array(r)` gives a record's keys, and `record(r)` a copy",
        "Map" | "Set" => "a record maps texts to values",
        "setTimeout" => "write `$delay(f, seconds)`",
        "process" => "the command line is `args`, and the rest is in `use(\"os\")`",
        "arguments" => "name the parameters, or pass an array",
        _ => return None,
    };
    Some(advice.to_owned())
}

/// For a method or a property of an array or a text, neither of which has any.
pub fn for_member(member: &str) -> &'static str {
    match member {
        "length" => "write `length(x)`",
        "push" => "write `a[] = v`",
        "pop" => "write `a[]`",
        "map" => "write `array(a, f)`",
        "forEach" => "write `arrfor(a, f)`",
        "join" => "write `text(a, separator)`",
        "split" => "write `array(t, separator)`",
        "concat" => "write `array(a, b)`",
        "slice" | "substring" => "write `array(a, from, to)` or `text(t, from, to)`",
        "indexOf" | "includes" => "write `find(a, v)` or `search(t, target)`",
        "toUpperCase" | "toLowerCase" => "write `upper(t)` or `lower(t)`",
        _ => "the intrinsics take the value as an argument, as in `filter(a, f)` or `trim(t)`",
    }
}

/// An error later in the line of a spaced `//` is most likely a comment that was read as a division.
pub fn blame_divisions(source: &str, divisions: &[Span], errors: &mut [Diagnostic]) {
    for error in errors.iter_mut().filter(|error| matches!(error.code, Code::Syntax | Code::Unbound | Code::BannedWord))
    {
        let Some(span) = error.span else { continue };
        let before = &divisions[..divisions.partition_point(|division| division.end <= span.start)];
        if let Some(&division) = before.last()
            && !source[division.end as usize..span.start as usize].contains('\n')
        {
            const COMMENT: &str = "if this is a comment, put two spaces before its `//`";
            error.related.push((division, "this `//` divides".to_owned()));
            error.help =
                Some(error.help.take().map_or(COMMENT.to_owned(), |help| format!("{COMMENT}; otherwise, {help}")));
        }
    }
}

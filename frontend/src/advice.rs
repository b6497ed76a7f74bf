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

/// The word of Pit that can simply take the place of another language's.
pub fn word_for(foreign: &str) -> Option<&'static str> {
    Some(match foreign {
        "let" => "var",
        "const" => "def",
        "and" => "&&",
        "or" => "||",
        "undefined" | "nil" | "None" | "NaN" => "null",
        "len" => "length",
        "parseInt" | "parseFloat" | "Number" => "number",
        "String" => "text",
        _ => return None,
    })
}

/// Whether a name that nothing declares is that of a core module which is often used without being imported.
pub fn is_core_module(name: &str) -> bool {
    matches!(name, "json" | "math" | "time" | "random" | "fit" | "blob" | "fd" | "os")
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
        _ if is_core_module(name) => return Some(format!("import the module first: `def {name} = use(\"{name}\")`")),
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

/// For a member that JavaScript's arrays, texts, numbers or regexes have. Pit's have none.
pub fn for_javascript_member(member: &str) -> Option<&'static str> {
    Some(match member {
        "length" | "size" => "write `length(x)`",
        "push" => "write `a[] = v`",
        "pop" => "write `a[]`",
        "shift" => "take `a[0]`, and keep `array(a, 1)`",
        "unshift" => "write `array([v], a)`",
        "splice" => "join the parts to keep: `array(array(a, 0, from), array(a, to))`",
        "map" => "write `array(a, f)`",
        "flat" | "flatMap" => "write `reduce(a, (all, part) => array(all, part), [])`",
        "forEach" => "write `arrfor(a, f)`",
        "filter" => "write `filter(a, f)`",
        "reduce" => "write `reduce(a, f, initial)`",
        "reduceRight" => "write `reduce(a, f, initial, true)`",
        "some" => "write `some(a, f)`",
        "every" => "write `every(a, f)`",
        "find" => "write `a[find(a, f)]`",
        "findIndex" => "write `find(a, f)`, which gives null if nothing fits",
        "findLast" | "findLastIndex" | "lastIndexOf" => "write `find(a, v, true)`, which gives an index or null",
        "sort" | "toSorted" => "write `sort(a)` or `sort(a, key)`, which gives a new array",
        "reverse" | "toReversed" => "write `reverse(a)`, which gives a new array",
        "fill" => "write `array(n, v)`",
        "join" => "write `text(a, separator)`",
        "split" => "write `array(t, separator)`",
        "concat" => "write `array(a, b)`, or `t + u`",
        "slice" | "substring" | "substr" => "write `array(a, from, to)` or `text(t, from, to)`",
        "indexOf" | "search" => "write `find(a, v)` or `search(t, target)`, which give an index or null",
        "includes" | "test" => "write `find(a, v) != null` or `search(t, target) != null`",
        "charAt" | "at" => "write `x[i]`",
        "charCodeAt" | "codePointAt" => "write `codepoint(t[i])`",
        "startsWith" => "write `starts_with(t, prefix)`",
        "endsWith" => "write `ends_with(t, suffix)`",
        "toUpperCase" => "write `upper(t)`",
        "toLowerCase" => "write `lower(t)`",
        "trim" | "trimStart" | "trimEnd" => "write `trim(t)`, which trims both ends",
        "padStart" | "padEnd" => "add `repeat(\" \", max(0, width - length(t)))`",
        "repeat" => "write `repeat(t, count)`",
        "replace" | "replaceAll" => "write `replace(t, target, with)`, which replaces every match",
        "match" | "exec" => "write `extract(t, regex)`",
        "matchAll" => "write `regex.all(t, pattern)`, after `def regex = use(\"regex\")`",
        "localeCompare" => "compare texts with `<`",
        "toFixed" => "write `text(n, \"n2\")` for two decimals",
        "toString" => "write `text(v)`, or a template",
        _ => return None,
    })
}

/// For a read of a member of `what`, such as "an array", which has none.
pub fn no_member(what: &str, member: &str, span: Option<Span>) -> Diagnostic {
    let help = for_javascript_member(member)
        .unwrap_or("only a record has members; the intrinsics take the value as an argument, as in `trim(t)`");
    Diagnostic::new(Code::NoMember, span, format!("{what} has no members, so `.{member}` is always null")).help(help)
}

/// For a `|` or `|=` whose left side is never null.
pub fn never_null(left: Span) -> Diagnostic {
    Diagnostic::new(Code::NeverNull, left, "this is never null, so the right side of its `|` is never used").help(
        "`a | b` gives `b` only if `a` is null; write `fit.or(a, b)` for bits, `trunc(a)` to drop a fraction, \
         or `a || b` to replace false, 0 and \"\" too",
    )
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
            let help = error.help.take().map_or(COMMENT.to_owned(), |help| format!("{COMMENT}; otherwise, {help}"));
            *error = make_comment(error.clone().related(division, "this `//` divides").help(help), division.start);
        }
    }
}

/// Gives a diagnostic the fix of turning the spaced `//` at `division` into a comment.
pub fn make_comment(diagnostic: Diagnostic, division: u32) -> Diagnostic {
    diagnostic.fix("Make the `//` start a comment", Span::at(division), " ")
}

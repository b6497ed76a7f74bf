//! Compiles one source text to one unit, or to diagnostics. It never reads another file.
//!
//! `lexer` makes tokens, `parser` a tree, `scopes` gives each name its meaning and checks the static rules, and `lower`
//! emits mcode. Each phase recurses only on nesting, which is limited, and never on the length of a chain.

pub mod advice;
mod globals;
mod lexer;
mod lower;
mod nullness;
mod parser;
mod pool;
mod scopes;
mod tree;

use std::thread;

use pit_diagnostics::{Code, Diagnostic, Span};
use pit_unit_format::{OwnedUnit, Position};

pub use self::globals::prelude_names;
use self::scopes::Scopes;
use self::tree::Tree;

/// The longest source file, in bytes.
pub const SOURCE_LIMIT: usize = 1 << 27;
/// The deepest that brackets, statements and operators may nest.
pub const NESTING_LIMIT: u32 = 500;
/// The most outer variables that the functions of one file may name, counting each for every function that it passes
/// through. Closures are flat, so this can be the length of the file times its depth.
pub const CAPTURE_LIMIT: usize = 1 << 24;
/// The most errors that are reported for one file, and the most warnings.
pub const REPORT_LIMIT: usize = 100;

/// Nesting that fits any thread's stack. The rare file that goes deeper is compiled again on a thread of its own.
const SHALLOW_NESTING: u32 = 48;
const DEEP_STACK: usize = 64 << 20;

/// What a source file is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// A `.cm` file.
    Module,
    /// A `.ce` file.
    Program,
    /// The functions behind the intrinsics.
    Prelude,
    /// A module that is built into `pit`.
    CoreModule,
}

impl Kind {
    /// Whether the source may call natives and use privileged operations.
    pub fn is_builtin(self) -> bool {
        matches!(self, Self::Prelude | Self::CoreModule)
    }
}

pub struct Compiled {
    pub unit: OwnedUnit,
    pub warnings: Vec<Diagnostic>,
    /// The left sides of `|` that the source computes itself, and that only facts could show never to be null. Each
    /// has the position of its test.
    pub computed_defaults: Vec<(Position, Span)>,
}

/// Gives the unit, or else the errors in the order of the source.
pub fn compile(source: &[u8], kind: Kind) -> Result<Compiled, Vec<Diagnostic>> {
    compile_with_channels(source, kind, &[])
}

/// [`compile`], with more log channels turned on.
pub fn compile_with_channels(source: &[u8], kind: Kind, channels: &[String]) -> Result<Compiled, Vec<Diagnostic>> {
    analyze(source, kind, |Analysis { resolved, mut errors, warnings }| match resolved {
        Some((tree, scopes)) if errors.is_empty() => {
            let mut compiled = lower::lower(&tree, &scopes, kind, channels).map_err(|error| vec![error])?;
            compiled.warnings.extend(warnings);
            compiled.warnings.sort_by_key(|warning| warning.span);
            compiled.warnings.truncate(REPORT_LIMIT);
            Ok(compiled)
        }
        _ => {
            errors.sort_by_key(|error| error.span);
            errors.truncate(REPORT_LIMIT);
            Err(errors)
        }
    })
}

/// A unit with the imports of a source but none of its code, so that the files which a faulty one names can be checked
/// in the same run. There is none if it has a syntax error.
pub fn outline(source: &[u8], kind: Kind) -> Option<OwnedUnit> {
    analyze(source, kind, |analysis| analysis.resolved.map(|(tree, scopes)| lower::outline(&tree, &scopes)))
}

#[derive(Default)]
struct Analysis {
    /// Absent after a syntax error.
    resolved: Option<(Tree, Scopes)>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

/// Checks the source, and calls `finish` on a stack that is deep enough for its tree.
fn analyze<T: Send>(source: &[u8], kind: Kind, finish: impl Fn(Analysis) -> T + Sync) -> T {
    let source = match decode(source) {
        Ok(source) => source,
        Err(error) => return finish(Analysis { errors: vec![error], ..Analysis::default() }),
    };
    let within = |nesting| analyze_within(source, kind, nesting).map(&finish);
    within(SHALLOW_NESTING).unwrap_or_else(|| {
        thread::scope(|scope| {
            let deep = || within(NESTING_LIMIT).expect("passing the limit is an error");
            let thread = thread::Builder::new().stack_size(DEEP_STACK).spawn_scoped(scope, deep);
            thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

fn decode(source: &[u8]) -> Result<&str, Diagnostic> {
    if source.len() > SOURCE_LIMIT {
        let message = format!("the file is larger than {} MiB", SOURCE_LIMIT >> 20);
        return Err(Diagnostic::new(Code::Limit, None, message).help("split it into modules"));
    }
    let refuse = |at: usize, message| Diagnostic::new(Code::Syntax, Span::from(at..at), message);
    let text = str::from_utf8(source)
        .map_err(|error| refuse(error.valid_up_to(), "this is not valid UTF-8").help("save the file as UTF-8"))?;
    // CR is only white space, so such a file is one line, and its first comment would hide all the rest.
    let lines = text.trim_end();
    if !lines.contains('\n')
        && let Some(at) = lines.find('\r')
    {
        return Err(refuse(at, "this file's lines end in CR alone").help("save it with LF or CR LF line ends"));
    }
    Ok(text)
}

/// Gives nothing if the source nests deeper than a `nesting` that is below the limit.
fn analyze_within(source: &str, kind: Kind, nesting: u32) -> Option<Analysis> {
    let mut lexed = lexer::lex(source);
    let divisions = std::mem::take(&mut lexed.divisions);
    let (tree, mut errors) = parser::parse(source, lexed, nesting)?;
    let mut warnings = Vec::new();
    let resolved = tree.map(|tree| {
        let scopes = scopes::resolve(&tree, kind, &mut errors, &mut warnings);
        (tree, scopes)
    });
    advice::blame_divisions(source, &divisions, &mut errors);
    Some(Analysis { resolved, errors, warnings })
}

/// Adds to a list that is not yet full. A diagnostic can be slow to word, so it is made only if it will be kept.
fn report(list: &mut Vec<Diagnostic>, diagnostic: impl FnOnce() -> Diagnostic) {
    if list.len() < REPORT_LIMIT {
        list.push(diagnostic());
    }
}

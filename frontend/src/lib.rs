//! Compiles one source text to one unit, or to diagnostics. It never reads another file.
//!
//! `lexer` makes tokens, `parser` a tree, `scopes` gives each name its meaning and checks the static rules, and `lower`
//! emits mcode. Each phase recurses only on nesting, which is limited, and never on the length of a chain. All but the
//! last take any text, and the formatter and the language server use them through [`Syntax`].

pub mod advice;
mod coverage;
pub mod globals;
mod lexer;
mod lower;
mod nullness;
mod parser;
pub mod pool;
pub mod scopes;
mod syntax;
pub mod tree;

use pit_diagnostics::{Diagnostic, Span};
use pit_unit_format::{OwnedUnit, Position};

pub use self::coverage::counted_places;
pub use self::globals::prelude_names;
pub use self::lexer::{Keyword, Token, TokenKind};
pub use self::syntax::{Checked, Syntax, decode};

/// The longest source file, in bytes.
pub const SOURCE_LIMIT: usize = 1 << 27;
/// The deepest that brackets, statements and operators may nest.
pub const NESTING_LIMIT: u32 = 500;
/// The most outer variables that the functions of one file may name, counting each for every function that it passes
/// through. Closures are flat, so this can be the length of the file times its depth.
pub const CAPTURE_LIMIT: usize = 1 << 24;
/// The most errors that are reported for one file, and the most warnings.
pub const REPORT_LIMIT: usize = 100;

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

/// What a unit does besides what its source says.
#[derive(Clone, Copy, Default)]
pub struct Extras<'options> {
    /// The log channels that are on, besides those that always are.
    pub channels: &'options [String],
    /// If it is to count the runs of its [lines](counted_places), the number of the first one's counter.
    pub first_counter: Option<u32>,
    /// Whether a `watch` operation tells a debugger of each value that a variable gets.
    pub watches_variables: bool,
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
    compile_with(source, kind, Extras::default())
}

pub fn compile_with(source: &[u8], kind: Kind, extras: Extras<'_>) -> Result<Compiled, Vec<Diagnostic>> {
    let source = decode(source).map_err(|error| vec![error])?;
    let syntax = Syntax::parse(source);
    let Checked { scopes, errors, warnings } = syntax.check(source, kind);
    if !errors.is_empty() {
        return Err(first_few(errors));
    }
    let lower = || lower::lower(&syntax.tree, &scopes, kind, extras);
    let compiled = syntax.with_stack(lower).map_err(|error| vec![error])?;
    Ok(Compiled { warnings: first_few([compiled.warnings, warnings].concat()), ..compiled })
}

/// A unit with the imports of a source but none of its code, so that the files which a faulty one names can be checked
/// in the same run. There is none if it has a syntax error.
pub fn outline(source: &[u8], kind: Kind) -> Option<OwnedUnit> {
    let source = decode(source).ok()?;
    let syntax = Syntax::parse(source);
    syntax.is_whole.then(|| lower::outline(&syntax.tree, &syntax.check(source, kind).scopes))
}

fn first_few(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.truncate(REPORT_LIMIT);
    diagnostics
}

/// Adds to a list that is not yet full. A diagnostic can be slow to word, so it is made only if it will be kept.
fn report(list: &mut Vec<Diagnostic>, diagnostic: impl FnOnce() -> Diagnostic) {
    if list.len() < REPORT_LIMIT {
        list.push(diagnostic());
    }
}

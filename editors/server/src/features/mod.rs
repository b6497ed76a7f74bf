//! What the editor can ask.

pub mod completion;
pub mod diagnostics;
pub mod formatting;
pub mod hints;
pub mod hover;
pub mod navigation;
mod occurrences;
pub mod rename;
pub mod signature;
pub mod symbols;
mod target;

use std::sync::Arc;

use pit_diagnostics::Span;
use pit_frontend::{Syntax, TokenKind};

use crate::file::File;

/// A stretch of some file.
#[derive(Clone)]
pub struct FileSpan {
    pub file: Arc<File>,
    pub span: Span,
}

impl FileSpan {
    fn new(file: &Arc<File>, span: Span) -> Self {
        Self { file: Arc::clone(file), span }
    }

    fn key(&self) -> (&std::path::Path, Span) {
        (&self.file.path, self.span)
    }
}

/// Whether it can follow a dot, as even a keyword can.
pub fn is_name(text: &str) -> bool {
    let is_word_part = |character: char| character.is_ascii_alphanumeric() || "_$?!".contains(character);
    text.starts_with(|first: char| first.is_ascii_alphabetic() || "_$".contains(first))
        && text.chars().all(is_word_part)
}

/// Whether a variable can have it.
fn is_variable_name(text: &str) -> bool {
    is_name(text) && !text.starts_with('$') && Syntax::parse(text).tokens[0].kind == TokenKind::Name
}

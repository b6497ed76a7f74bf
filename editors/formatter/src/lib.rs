//! Lays out a source text in the one style.
//!
//! `writer` walks the front end's tree and its tokens side by side, and describes to `layout` where lines may break.
//! It copies each token and comment in turn, and so can lose none. `verify` then reads the result back.

mod layout;
mod verify;
mod writer;

use pit_diagnostics::{Code, Diagnostic};
use pit_frontend::{Syntax, decode};

/// Gives the source in the one style, or else its syntax errors.
pub fn format(source: &[u8]) -> Result<String, Vec<Diagnostic>> {
    let source = decode(source).map_err(|error| vec![error])?;
    let syntax = Syntax::parse(source);
    if !syntax.errors.is_empty() {
        return Err(syntax.errors);
    }
    let formatted = syntax.with_stack(|| writer::write(source, &syntax)).print();
    if formatted != source && !verify::is_same_program((source, &syntax), &formatted) {
        let error = Diagnostic::new(Code::Unsupported, None, "formatting this file would change its meaning");
        return Err(vec![error.help("it has been left as it is; please report this, with the file")]);
    }
    Ok(formatted)
}

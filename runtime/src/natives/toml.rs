//! The reading half of the module `toml`.

use pit_abi::Value;

use super::json::{parsed, refused};
use crate::{Actor, Outcome, text, toml};

/// `{value}`, or `{error, line, column}`. The prelude has checked that the source is a text.
pub fn toml_parse(actor: &mut Actor, source: Value) -> Outcome {
    let whole = text::chars(&source);
    let source = whole.slice(usize::from(whole.get(0) == Some(0xFEFF))..whole.len());
    Ok(match toml::read(actor, source) {
        Ok(value) => parsed(actor, value),
        Err(mistake) => {
            let advance =
                |[line, column]: [usize; 2], point| if point == 0x0A { [line + 1, 1] } else { [line, column + 1] };
            let (position, error) = (source.slice(0..mistake.at).iter().fold([1, 1], advance), mistake.message(actor));
            refused(actor, error, position)
        }
    })
}

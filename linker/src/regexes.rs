//! Compiles the program's regex literals, and lays out the static object of each.

use std::mem::offset_of;

use pit_abi::regex::{MATCHER_SYMBOL, Regex};
use pit_abi::value::Tag;
use pit_image::AtomId;
use pit_optimize::ir::Symbol;
use pit_regex::{Compiled, Flags};
use pit_spine::{Spine, TextId};
use rayon::prelude::*;

use crate::assembler::{Assembler, Owner};
use crate::data::{self, Data, NAME_LENGTH};
use crate::error::Error;

/// Defines every regex that code has named.
pub(crate) fn define(assembler: &mut Assembler<'_, '_>) -> Result<(), Error> {
    let mut literals: Vec<([TextId; 2], AtomId)> = Vec::new();
    assembler.pending.retain(|(owner, atom)| {
        let &Owner::Symbol(Symbol::Regex(literal)) = owner else { return true };
        literals.push((literal, *atom));
        false
    });
    let spine = assembler.inputs.spine;
    let compiled: Vec<_> = literals.par_iter().map(|&(literal, _)| compile(spine, literal)).collect();

    for (([body, flags], atom), compiled) in literals.into_iter().zip(compiled) {
        let name = format!("regex /{}/", spine.text(body).chars().take(NAME_LENGTH).collect::<String>());
        let form = assembler.add(Owner::Regex, data::narrow_text(compiled?.bytes()).into_atom(name.clone()));
        let mut regex = Data::zeroed(size_of::<Regex>());
        regex.put(offset_of!(Regex, header), Regex::STATIC_HEADER.0);
        regex.put(offset_of!(Regex, length), Regex::LENGTH as u64);
        regex.put_text(assembler, offset_of!(Regex, body), body);
        regex.put_text(assembler, offset_of!(Regex, flags), flags);
        regex.point(offset_of!(Regex, form), form, Tag::Text.bits());
        regex.point(offset_of!(Regex, matcher), assembler.image.symbol(MATCHER_SYMBOL)?, 0);
        assembler.image.define(atom, regex.into_atom(name));
    }
    Ok(())
}

/// The front end has checked the literal, so this fails only for a unit that something else wrote.
fn compile(spine: &Spine<'_>, literal: [TextId; 2]) -> Result<Compiled, Error> {
    let [body, flags] = literal.map(|id| spine.text(id));
    let compiled = Flags::parse(flags).and_then(|flags| pit_regex::compile(body, flags).ok());
    compiled.ok_or_else(|| Error::MalformedRegex(format!("/{body}/{flags}")))
}

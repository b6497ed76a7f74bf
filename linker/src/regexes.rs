//! Compiles the program's regex literals, and lays out the table of `pit_abi::pattern` in which the runtime finds them.

use std::collections::BTreeSet;
use std::mem::offset_of;

use pit_abi::pattern::{self, LITERALS_SYMBOL, Literals, MATCHER_SYMBOL, Pattern};
use pit_abi::text;
use pit_regex::{Compiled, Flags};
use pit_spine::{Spine, TextId};
use pit_unit_format::Opcode;
use rayon::prelude::*;

use crate::assembler::{Assembler, Inputs, Owner};
use crate::data::{Data, NAME_LENGTH};
use crate::error::Error;

pub(crate) fn define(assembler: &mut Assembler<'_, '_>) -> Result<(), Error> {
    let (spine, literals) = (assembler.inputs.spine, reached_literals(assembler.inputs));
    let compiled: Vec<_> = literals.par_iter().map(|&literal| compile(spine, literal)).collect();
    let matcher = assembler.image.symbol(MATCHER_SYMBOL)?;

    let mut is_used = vec![false; (2 * literals.len()).next_power_of_two()];
    let (mask, row_at) = (is_used.len() - 1, |place| size_of::<Literals>() + place * size_of::<Pattern>());
    let mut table = Data::zeroed(row_at(is_used.len()));
    table.put(offset_of!(Literals, mask), mask as u64);
    for (literal @ [body, flags], compiled) in literals.into_iter().zip(compiled) {
        let mut form = Data::default();
        form.append(compiled?.words());
        let name = format!("regex /{}/", spine.text(body).chars().take(NAME_LENGTH).collect::<String>());
        let form = assembler.add(Owner::Regex, form.into_atom(name));

        let hashes = literal.map(|id| text::hash(spine.text(id)));
        let place = pattern::places(hashes, mask).find(|&place| !is_used[place]).expect("the table is half empty");
        is_used[place] = true;
        table.put_text(assembler, row_at(place) + offset_of!(Pattern, body), body);
        table.put_text(assembler, row_at(place) + offset_of!(Pattern, flags), flags);
        table.point(row_at(place) + offset_of!(Pattern, form), form, 0);
        table.point(row_at(place) + offset_of!(Pattern, matcher), matcher, 0);
    }
    let table = assembler.add(Owner::Regex, table.into_atom("regex literals".into()));
    assembler.image.export(LITERALS_SYMBOL, table);
    Ok(())
}

/// The body and the flags of each literal that the analysis has reached.
fn reached_literals(Inputs { spine, facts, .. }: Inputs<'_, '_>) -> Vec<[TextId; 2]> {
    let mut literals = BTreeSet::new();
    for (context, _) in facts.contexts.iter().filter(|(_, context)| spine.summary(context.function).has_regex) {
        let code = facts.code(spine, context);
        for (pc, op) in (0..).zip(code.mcode.ops) {
            if op.opcode() == Opcode::Regex && !code.result(pc).is_none() {
                let text =
                    |index: usize| code.text(code.mcode.operands(pc)[index]).expect("a valid unit has texts here");
                literals.insert([text(0), text(1)]);
            }
        }
    }
    literals.into_iter().collect()
}

/// The front end has checked the literal, so this fails only for a unit that something else wrote.
fn compile(spine: &Spine<'_>, literal: [TextId; 2]) -> Result<Compiled, Error> {
    let [body, flags] = literal.map(|id| spine.text(id));
    let compiled = Flags::parse(flags).and_then(|flags| pit_regex::compile(body, flags).ok());
    compiled.ok_or_else(|| Error::MalformedRegex(format!("/{body}/{flags}")))
}

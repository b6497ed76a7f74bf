//! Lays out the list from which the runtime makes the shapes that code expects of data, and a cell for each.

use std::mem::offset_of;

use pit_abi::object::WORD;
use pit_abi::shape::Shape as RuntimeShape;
use pit_abi::text;
use pit_abi::training::{EXPECT_SYMBOL, EXPECTED_SYMBOL, ExpectedShape};
use pit_abi::value::Tag;
use pit_image::{Atom, AtomId};
use pit_optimize::ir::Symbol;
use pit_profile::{Maker, Shape};

use crate::assembler::{Assembler, Owner};
use crate::data::{self, Data};
use crate::error::Error;

/// Defines every one that code has named. An image with none goes without the list, and without the code that reads it.
pub(crate) fn define(assembler: &mut Assembler<'_, '_>) -> Result<(), Error> {
    let mut shapes: Vec<(Shape, AtomId)> = Vec::new();
    assembler.pending.retain(|(owner, cell)| {
        let Owner::Symbol(Symbol::ExpectedShape(shape)) = owner else { return true };
        shapes.push((shape.clone(), *cell));
        false
    });
    if shapes.is_empty() {
        return Ok(());
    }
    let mut list = Data::zeroed((shapes.len() + 1) * size_of::<ExpectedShape>());
    for (start, (shape, cell)) in (0..).step_by(size_of::<ExpectedShape>()).zip(shapes) {
        assembler.image.define(cell, Atom::zeroed("expected shape", WORD as u32, WORD as u64));
        let answerable = if shape.maker == Maker::Message { RuntimeShape::ANSWERABLE } else { 0 };
        list.point(start + offset_of!(ExpectedShape, cell), cell, 0);
        list.point(start + offset_of!(ExpectedShape, keys), keys(assembler, &shape), 0);
        list.put(start + offset_of!(ExpectedShape, key_count), shape.keys.len() as u64);
        list.put(start + offset_of!(ExpectedShape, flags), RuntimeShape::OPEN | answerable);
    }
    let list = assembler.add(Owner::ExpectedShapes, list.into_atom(EXPECTED_SYMBOL.into()));
    assembler.image.export(EXPECTED_SYMBOL, list);
    let expect = assembler.image.symbol(EXPECT_SYMBOL)?;
    assembler.image.add_constructor(expect);
    Ok(())
}

/// Where the program has a key too, the shape must hold that very text, since code looks for it by its address.
fn keys(assembler: &mut Assembler<'_, '_>, shape: &Shape) -> AtomId {
    let mut keys = Data::zeroed(shape.keys.len() * WORD);
    for (offset, key) in (0..).step_by(WORD).zip(&shape.keys) {
        match (assembler.inputs.spine.text_id(key), text::short(key)) {
            (Some(id), _) => keys.put_text(assembler, offset, id),
            (None, Some(short)) => keys.put(offset, short.0),
            (None, None) => {
                let text = assembler.add(Owner::ExpectedShapes, data::long_text(key).into_atom("expected key".into()));
                keys.point(offset, text, Tag::Text.bits());
            }
        }
    }
    assembler.add(Owner::ExpectedShapes, keys.into_atom("expected keys".into()))
}

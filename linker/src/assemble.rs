//! Turns the program's code and data into atoms, joins them to the runtime, and strips what nothing reaches.

use std::mem::offset_of;

use pit_abi::profile::{ENTER_SYMBOL, SAMPLED_ENTER_SYMBOL};
use pit_abi::tables::{PROGRAM_SYMBOL, Program};
use pit_codegen::{Code, Stub};
use pit_facts::Role;
use pit_image::{AtomId, Image, RelocationKind};
use pit_optimize::ir::Symbol;

use crate::assembler::{Assembler, Inputs, Owner, Owners};
use crate::data::{self, Data};
use crate::error::Error;
use crate::options::Purpose;
use crate::tables::Tables;
use crate::threads::beside;
use crate::{expected_shapes, regexes};

pub(crate) fn assemble<'bytes>(
    inputs: Inputs<'_, 'bytes>,
    image: Image<'bytes>,
) -> Result<(Image<'bytes>, Owners), Error> {
    let describe = || {
        let mut tables = Tables::new(inputs.spine);
        inputs.functions.iter().for_each(|function| tables.add(inputs.compiled.code(function), Some(function)));
        tables
    };
    let (gathered, mut tables) = beside(|| gather(inputs, image), describe);
    let Gathered { mut image, owners, code_atoms, stubs, tables_atom } = gathered?;
    stubs.iter().for_each(|code| tables.add(code, None));
    let tables = tables.into_atom(code_atoms.into_iter().map(|atom| image.is_live(atom).then_some(atom)));
    image.define(tables_atom, tables);
    Ok((image, owners))
}

/// A stripped image that lacks only its tables.
struct Gathered<'bytes> {
    image: Image<'bytes>,
    owners: Owners,
    /// The atoms of the functions, and then of the stubs.
    code_atoms: Vec<AtomId>,
    stubs: Vec<Code<'static>>,
    tables_atom: AtomId,
}

fn gather<'bytes>(inputs: Inputs<'_, 'bytes>, image: Image<'bytes>) -> Result<Gathered<'bytes>, Error> {
    let Inputs { spine, facts, functions, compiled, purpose, .. } = inputs;
    let mut assembler = Assembler::new(inputs, image);
    let mut code_atoms = Vec::new();
    for function in functions {
        let (atom, body) =
            (assembler.symbol(&Symbol::Code(function.context)), spine.body(facts.contexts[function.context].function));
        assembler.define_code(
            atom,
            format!("{}:{}", body.module.path, body.name()),
            compiled.code(function),
            |assembler, symbol| assembler.symbol_in_code(&function.symbols[symbol]),
        )?;
        code_atoms.push(atom);
    }

    regexes::define(&mut assembler)?;
    expected_shapes::define(&mut assembler)?;
    if *purpose == Purpose::Training {
        let start = assembler.image.symbol(pit_abi::training::START_SYMBOL)?;
        assembler.image.add_constructor(start);
    }

    let (enter, tables_atom) = (assembler.atom(Owner::Stub(Stub::Enter)), assembler.image.reserve());
    let mut program = Data::zeroed(size_of::<Program>());
    assembler.image.export(ENTER_SYMBOL, enter);
    let enter = if *purpose == Purpose::Profile { assembler.image.symbol(SAMPLED_ENTER_SYMBOL)? } else { enter };
    program.point(offset_of!(Program, enter), enter, 0);
    program.point(offset_of!(Program, root), assembler.symbol(&Symbol::StaticFunction(facts.root)), 0);
    program.put(offset_of!(Program, variables), u64::from(facts.variables.count));
    program.put(offset_of!(Program, largest_frame), largest_frame(inputs));
    program.point(offset_of!(Program, tables), tables_atom, 0);
    let initial_values = assembler.image.reserve();
    program.point(offset_of!(Program, initial_values), initial_values, 0);
    let keys = std::mem::take(&mut assembler.keys);
    let program_atom = assembler.image.reserve();
    program.relocate(offset_of!(Program, keys), RelocationKind::Absolute64, program_atom, size_of::<Program>() as i64);
    program.put(offset_of!(Program, key_count), keys.len() as u64);
    for (_, key) in keys {
        let place = program.append(&[0u64]);
        program.put_text(&mut assembler, place, key);
    }
    let constructors = assembler.image.reserve();
    program.point(offset_of!(Program, constructors), constructors, 0);
    assembler.image.define(program_atom, program.into_atom(PROGRAM_SYMBOL.into()));
    assembler.image.export(PROGRAM_SYMBOL, program_atom);

    let mut stubs = Vec::new();
    while let Some((owner, atom)) = assembler.pending.pop() {
        match owner {
            Owner::Stub(stub) => {
                let code = compiled.backend.stub(stub);
                assembler.define_code(atom, stub.name(), &code, |_, _| unreachable!("a stub has no symbols"))?;
                code_atoms.push(atom);
                stubs.push(code);
            }
            Owner::Symbol(symbol) => {
                let datum = data::define(&mut assembler, &symbol);
                assembler.image.define(atom, datum);
            }
            Owner::Regex | Owner::ExpectedShapes | Owner::Tables => unreachable!("no code names these"),
        }
    }

    let Assembler { mut image, mut owners, .. } = assembler;
    image.strip()?;
    let values = data::initial_values(&image.take_initial_values());
    image.define(initial_values, values);
    let list = image.take_constructors();
    image.define(constructors, list);
    [program_atom, tables_atom, initial_values, constructors]
        .into_iter()
        .for_each(|atom| owners.insert(atom, Owner::Tables));
    Ok(Gathered { image, owners, code_atoms, stubs, tables_atom })
}

/// A function with a handler takes two frames for each call, and a file's top level cannot recur.
fn largest_frame(Inputs { spine, facts, functions, compiled, .. }: Inputs<'_, '_>) -> u64 {
    let mut largest = [0, 0];
    for function in functions {
        let context = &facts.contexts[function.context];
        if !function.is_leaf && !spine.body(context.function).is_top() {
            let largest = &mut largest[usize::from(matches!(context.role, Role::Guarded(_)))];
            *largest = compiled.code(function).frame_size.max(*largest);
        }
    }
    largest.into_iter().map(u64::from).sum()
}

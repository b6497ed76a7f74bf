//! Turns the program's code and data into atoms, joins them to the runtime, and strips what nothing reaches.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::mem::offset_of;

use cranelift_entity::SecondaryMap;
use pit_abi::Native;
use pit_abi::profile::{ENTER_SYMBOL, SAMPLED_ENTER_SYMBOL};
use pit_abi::tables::{PROGRAM_SYMBOL, Program};
use pit_codegen::{Code, Reference, Stub};
use pit_facts::{ContextId, Facts, LayoutId, Role, SiteId};
use pit_image::{Arch, Atom, AtomId, Image, Relocation, RelocationKind, Section, Target};
use pit_optimize::ir::{Routine, Symbol};
use pit_spine::{FunctionId, Spine, TextId};
use rustc_hash::FxHashMap;

use crate::compile::Compiled;
use crate::data::{self, Data};
use crate::tables::Tables;
use crate::{Error, Outline, regexes};

/// What an atom of the program is.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Owner {
    /// A function's code, or a datum that code names.
    Symbol(Symbol),
    Stub(Stub),
    /// A compiled regex literal, or the table of them.
    Regex,
    /// The descriptions of the program and of its calls that the runtime reads.
    Tables,
}

/// By atom.
#[derive(Default)]
pub struct Owners(Vec<Option<Owner>>);

impl Owners {
    /// The runtime's atoms have none.
    pub fn get(&self, atom: AtomId) -> Option<&Owner> {
        self.0.get(atom.index())?.as_ref()
    }

    fn insert(&mut self, atom: AtomId, owner: Owner) {
        self.0.resize(self.0.len().max(atom.index() + 1), None);
        self.0[atom.index()] = Some(owner);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Inputs<'link, 'bytes> {
    pub spine: &'link Spine<'link>,
    pub facts: &'link Facts,
    pub functions: &'link [Outline],
    pub shared: &'link FxHashMap<ContextId, ContextId>,
    pub compiled: &'link Compiled<'bytes>,
}

pub(crate) struct Assembler<'link, 'bytes> {
    pub inputs: Inputs<'link, 'bytes>,
    pub image: Image<'bytes>,
    owners: Owners,
    /// The atoms of functions' code, of their shapes and of static closures, which are most of them; and of the rest.
    code: SecondaryMap<ContextId, Option<AtomId>>,
    of_sites: SecondaryMap<SiteId, [Option<AtomId>; 2]>,
    others: FxHashMap<Owner, AtomId>,
    routines: FxHashMap<Routine, AtomId>,
    function_shapes: FxHashMap<(FunctionId, LayoutId, Option<ContextId>), SiteId>,
    /// The texts that code looks for in shapes, by hash.
    keys: BTreeSet<(u32, TextId)>,
    /// What has been named but not yet defined, apart from functions.
    pending: Vec<(Owner, AtomId)>,
}

pub(crate) fn assemble<'bytes>(
    inputs: Inputs<'_, 'bytes>,
    target: Target,
    runtime: &'static [u8],
    is_profiled: bool,
) -> Result<(Image<'bytes>, Owners), Error> {
    let describe = || {
        let mut tables = Tables::new(inputs.spine);
        inputs.functions.iter().for_each(|function| tables.add(inputs.compiled.code(function), Some(function)));
        tables
    };
    let (gathered, mut tables) = crate::beside(|| gather(inputs, target, runtime, is_profiled), describe);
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

fn gather<'bytes>(
    inputs: Inputs<'_, 'bytes>,
    target: Target,
    runtime: &'static [u8],
    is_profiled: bool,
) -> Result<Gathered<'bytes>, Error> {
    let Inputs { spine, facts, functions, compiled, .. } = inputs;
    let image = Image::new(target, runtime)?;
    let (owners, code, of_sites, others, routines, function_shapes, keys, pending) = Default::default();
    let mut assembler =
        Assembler { inputs, image, owners, code, of_sites, others, routines, function_shapes, keys, pending };
    let mut code_atoms = Vec::new();
    for function in functions {
        let (atom, body) =
            (assembler.symbol(&Symbol::Code(function.context)), spine.body(facts.contexts[function.context].function));
        assembler.define_code(
            atom,
            format!("{}:{}", body.module.path, body.name()),
            compiled.code(function),
            Some(function),
        )?;
        code_atoms.push(atom);
    }

    if assembler.routines.contains_key(&Routine::Native(Native::Regex)) {
        regexes::define(&mut assembler)?;
    }

    let (enter, tables_atom) = (assembler.atom(Owner::Stub(Stub::Enter)), assembler.image.reserve());
    let mut program = Data::zeroed(size_of::<Program>());
    assembler.image.export(ENTER_SYMBOL, enter);
    let enter = if is_profiled { assembler.image.symbol(SAMPLED_ENTER_SYMBOL)? } else { enter };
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
    assembler.image.define(program_atom, program.into_atom(PROGRAM_SYMBOL.into()));
    assembler.image.export(PROGRAM_SYMBOL, program_atom);

    let mut stubs = Vec::new();
    while let Some((owner, atom)) = assembler.pending.pop() {
        match owner {
            Owner::Stub(stub) => {
                let code = compiled.backend.stub(stub);
                assembler.define_code(atom, stub.name(), &code, None)?;
                code_atoms.push(atom);
                stubs.push(code);
            }
            Owner::Symbol(symbol) => {
                let datum = data::define(&mut assembler, &symbol);
                assembler.image.define(atom, datum);
            }
            Owner::Regex | Owner::Tables => unreachable!("no code names these"),
        }
    }

    let Assembler { mut image, mut owners, .. } = assembler;
    image.strip()?;
    let values = data::initial_values(&image.take_initial_values());
    image.define(initial_values, values);
    [program_atom, tables_atom, initial_values].into_iter().for_each(|atom| owners.insert(atom, Owner::Tables));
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

impl<'bytes> Assembler<'_, 'bytes> {
    /// Closures of one function share a shape if they share their layout and their code.
    pub fn symbol(&mut self, symbol: &Symbol) -> AtomId {
        let Inputs { facts, shared, .. } = self.inputs;
        let kept = |context: ContextId| *shared.get(&context).unwrap_or(&context);
        let symbol = match *symbol {
            Symbol::Code(context) => Symbol::Code(kept(context)),
            Symbol::Key(text) => {
                self.keys.insert((pit_abi::text::hash(self.inputs.spine.text(text)), text));
                Symbol::Text(text)
            }
            Symbol::FunctionShape(id) => {
                let site = facts.site(id);
                let key = (site.function(), site.layout, site.entry.map(kept));
                Symbol::FunctionShape(*self.function_shapes.entry(key).or_insert(id))
            }
            _ => symbol.clone(),
        };
        self.atom(Owner::Symbol(symbol))
    }

    /// Adds a datum that no code names.
    pub fn add(&mut self, owner: Owner, datum: Atom<'static>) -> AtomId {
        let atom = self.image.reserve();
        self.image.define(atom, datum);
        self.owners.insert(atom, owner);
        atom
    }

    fn atom(&mut self, owner: Owner) -> AtomId {
        let mut reserve = |owner: &Owner| {
            let atom = self.image.reserve();
            self.owners.insert(atom, owner.clone());
            if !matches!(owner, Owner::Symbol(Symbol::Code(_))) {
                self.pending.push((owner.clone(), atom));
            }
            atom
        };
        let known = match owner {
            Owner::Symbol(Symbol::Code(context)) => &mut self.code[context],
            Owner::Symbol(Symbol::FunctionShape(site)) => &mut self.of_sites[site][0],
            Owner::Symbol(Symbol::StaticFunction(site)) => &mut self.of_sites[site][1],
            _ => return *self.others.entry(owner).or_insert_with_key(reserve),
        };
        *known.get_or_insert_with(|| reserve(&owner))
    }

    fn routine(&mut self, routine: Routine) -> Result<AtomId, Error> {
        Ok(match self.routines.entry(routine) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => *place.insert(self.image.symbol(&format!("pit_{}", routine.name()))?),
        })
    }

    fn define_code(
        &mut self,
        atom: AtomId,
        name: String,
        code: &Code<'bytes>,
        function: Option<&Outline>,
    ) -> Result<(), Error> {
        let mut relocations = Vec::with_capacity(code.relocations.len());
        for relocation in code.relocations.iter() {
            let target = match relocation.reference() {
                Reference::Symbol(symbol) => self.symbol(&function.expect("a stub has no symbols").symbols[symbol]),
                Reference::Routine(routine) => self.routine(routine)?,
                Reference::Stub(stub) => self.atom(Owner::Stub(stub)),
            };
            let (offset, kind, addend) = (relocation.offset, relocation.kind(), relocation.addend.into());
            relocations.push(Relocation { offset, kind, target, addend });
        }
        // x86 fetches in aligned blocks, and Cranelift asks for less than suits them.
        let alignment = code.alignment.max(if self.image.target().arch == Arch::X86_64 { 32 } else { 4 });
        self.image
            .define(atom, Atom::new(name, Section::Code, alignment, code.bytes.clone()).with_relocations(relocations));
        Ok(())
    }
}

//! Gives each thing that the program names one atom, and remembers what each atom is for.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use pit_abi::c::Signature;
use pit_codegen::{Code, Reference, Stub};
use pit_facts::{ContextId, Facts, LayoutId, SiteId};
use pit_image::{Arch, Atom, AtomId, Image, Relocation, Section};
use pit_optimize::ir::{Routine, Symbol, SymbolRef};
use pit_spine::{FunctionId, Spine, TextId};
use rustc_hash::FxHashMap;

use crate::compile::Compiled;
use crate::data::offset_in_atom;
use crate::error::Error;
use crate::optimized::OptimizedFunction;
use crate::options::Purpose;

/// What an atom of the program is.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Owner {
    /// A function's code, or a datum that code names.
    Symbol(Symbol),
    Stub(Stub),
    /// The compiled form of a regex literal.
    Regex,
    /// What the runtime makes the expected shapes from.
    ExpectedShapes,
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

    pub(crate) fn insert(&mut self, atom: AtomId, owner: Owner) {
        self.0.resize(self.0.len().max(atom.index() + 1), None);
        self.0[atom.index()] = Some(owner);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Inputs<'link, 'bytes> {
    pub spine: &'link Spine<'bytes>,
    pub facts: &'link Facts,
    pub functions: &'link [OptimizedFunction],
    pub shared: &'link FxHashMap<ContextId, ContextId>,
    pub compiled: &'link Compiled<'bytes>,
    pub purpose: &'link Purpose,
}

pub(crate) struct Assembler<'link, 'bytes> {
    pub inputs: Inputs<'link, 'bytes>,
    pub image: Image<'bytes>,
    pub owners: Owners,
    /// The atoms of functions' code, of their shapes and of static closures, which are most of them; and of the rest.
    code: SecondaryMap<ContextId, Option<AtomId>>,
    of_sites: SecondaryMap<SiteId, [Option<AtomId>; 2]>,
    others: FxHashMap<Owner, AtomId>,
    routines: FxHashMap<Routine, AtomId>,
    pub callees_of_c: FxHashMap<(TextId, Signature), AtomId>,
    function_shapes: FxHashMap<(FunctionId, LayoutId, Option<ContextId>), SiteId>,
    /// The texts that code looks for in shapes, by hash.
    pub keys: BTreeSet<(u32, TextId)>,
    /// What has been named but not yet defined, apart from functions.
    pub pending: Vec<(Owner, AtomId)>,
}

impl<'link, 'bytes> Assembler<'link, 'bytes> {
    pub fn new(inputs: Inputs<'link, 'bytes>, image: Image<'bytes>) -> Self {
        let (owners, code, of_sites, others, routines, callees_of_c, function_shapes, keys, pending) =
            Default::default();
        Self { inputs, image, owners, code, of_sites, others, routines, callees_of_c, function_shapes, keys, pending }
    }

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

    /// The same for any symbol that code has, among them those of C, which may not be found.
    pub fn symbol_in_code(&mut self, symbol: &Symbol) -> Result<AtomId, Error> {
        match *symbol {
            Symbol::FunctionOfC(name) => self.function_of_c(name),
            Symbol::CallOfC(name, signature) => self.callee_of_c(name, signature),
            _ => Ok(self.symbol(symbol)),
        }
    }

    /// Adds a datum that no code names.
    pub fn add(&mut self, owner: Owner, datum: Atom<'static>) -> AtomId {
        let atom = self.image.reserve();
        self.image.define(atom, datum);
        self.owners.insert(atom, owner);
        atom
    }

    pub fn atom(&mut self, owner: Owner) -> AtomId {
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

    pub fn define_code(
        &mut self,
        atom: AtomId,
        name: String,
        code: &Code<'bytes>,
        mut atom_of: impl FnMut(&mut Self, SymbolRef) -> Result<AtomId, Error>,
    ) -> Result<(), Error> {
        let mut relocations = Vec::with_capacity(code.relocations.len());
        for relocation in code.relocations.iter() {
            let target = match relocation.reference() {
                Reference::Symbol(symbol) => atom_of(self, symbol)?,
                Reference::Slot(symbol) => atom_of(self, symbol).map(|atom| self.image.slot(atom, 0))?,
                Reference::Routine(routine) => self.routine(routine)?,
                Reference::Stub(stub) => self.atom(Owner::Stub(stub)),
            };
            let start = self.owners.get(target).map_or(0, |owner| offset_in_atom(self.inputs.facts, owner));
            let addend = i64::from(relocation.addend) + start as i64;
            relocations.push(Relocation { offset: relocation.offset, kind: relocation.kind(), target, addend });
        }
        // x86 fetches in aligned blocks, and Cranelift asks for less than suits them.
        let alignment = code.alignment.max(if self.image.target().arch == Arch::X86_64 { 32 } else { 4 });
        self.image
            .define(atom, Atom::new(name, Section::Code, alignment, code.bytes.clone()).with_relocations(relocations));
        Ok(())
    }
}

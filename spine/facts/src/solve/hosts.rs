//! Finds the record of methods that can itself be its maker's [`Environment`](crate::Environment).
//!
//! ```text
//! function counter(step) {
//!   var count = 0
//!   return {label: "clicks", next: () => count += step, peek: () => count}
//! }
//! ```
//!
//! This makes one object, with the words `label`, `step` and `count`. A closure that an environment stands for is that
//! environment. So if a field gets such a closure before anything can see the record, and nothing else is ever stored there,
//! it holds the record's own address for life, and needs no word.
//!
//! A method may outlive its record, and would then keep all the fields alive. So either the methods must have the record
//! anyway, or each field must hold nothing in the heap that they do not have.

use pit_abi::Kinds;
use pit_spine::{Body, TextId};
use pit_unit_format::{Opcode, Operand, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::{Heap, Part};
use crate::fact::Fact;
use crate::ids::SiteId;
use crate::site::Traits;

pub(super) struct Host {
    /// The literal.
    pub pc: u32,
    /// Those of all the maker's contexts. No other operation has any of them.
    pub sites: Vec<SiteId>,
    /// The keys that need no word.
    pub methods: Vec<TextId>,
    /// The other keys.
    pub fields: Vec<TextId>,
    /// The cell of a variable such as `self`, which holds the record whenever it can be read.
    pub own_cell: Option<u32>,
}

/// A function that makes closures, with what the analysis found in all its contexts.
pub(super) struct Maker<'link> {
    pub body: Body<'link>,
    pub heap: &'link Heap,
    /// By pc, in order.
    pub sites: FxHashMap<u32, Vec<SiteId>>,
}

impl Maker<'_> {
    pub fn opcode(&self, pc: u32) -> Opcode {
        self.body.code.ops[pc as usize].opcode()
    }

    pub fn sites(&self, pc: u32) -> &[SiteId] {
        self.sites.get(&pc).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, pc: u32, traits: Traits) -> bool {
        self.sites(pc).iter().any(|&site| self.heap.has(site, traits))
    }

    /// Whether the operation stays in its block, runs no other code, cannot panic and narrows no fact.
    pub fn teaches_nothing(&self, pc: u32) -> bool {
        use Opcode::*;
        matches!(
            self.opcode(pc),
            Closure | NewCell | SetCell | GetCell | GetVariable | Capture | Current | NewRecord | NewArray
        )
    }

    /// The operations of one kind whose first operand is the result of another.
    fn accesses(&self, opcode: Opcode, object: u32) -> impl Iterator<Item = u32> {
        let code = self.body.code;
        (object..code.ops.len() as u32)
            .filter(move |&pc| self.opcode(pc) == opcode && code.operands(pc)[0] == Operand::result(object))
    }

    /// The keys and values that a record gets from its literal, and from this function's stores.
    pub fn pairs(&self, record: u32) -> impl Iterator<Item = &[Operand]> {
        let code = self.body.code;
        let literal = if self.opcode(record) == Opcode::NewRecord { code.operands(record) } else { &[] };
        literal.chunks_exact(2).chain(self.accesses(Opcode::Set, record).map(move |store| &code.operands(store)[1..]))
    }

    /// What this function puts in a cell.
    pub fn cell_values(&self, cell: u32) -> impl Iterator<Item = Operand> {
        self.accesses(Opcode::SetCell, cell).map(|store| self.body.code.operands(store)[1])
    }

    /// The literal at `pc` as the environment of a group. It is made at `start`, and is itself each of `selves`.
    pub fn host(&self, pc: u32, start: u32, group: &[u32], selves: &[u32]) -> Option<Host> {
        let (heap, code, sites) = (self.heap, self.body.code, self.sites(pc));
        let is_closed = |&site: &SiteId| {
            !heap.has(site, Traits::ESCAPES) && heap.places.peek(heap.fixed_place(site, Part::Contents)).is_none()
        };
        // Literals with the same keys may have one site.
        let own = FxHashSet::from_iter(sites);
        let is_shared = |(&other, its): (&u32, &Vec<SiteId>)| other != pc && its.iter().any(|site| own.contains(site));
        (!sites.is_empty() && sites.iter().all(is_closed) && !self.sites.iter().any(is_shared)).then_some(())?;

        let mut values = FxHashMap::<TextId, Vec<Operand>>::default();
        for pair in self.pairs(pc) {
            values.entry(self.body.text(pair[0])?).or_default().push(pair[1]);
        }
        let fields_of = |key: TextId| sites.iter().map(move |&site| heap.fields.get(&(site, key)));
        let only_value = |key: &TextId| match values.get(key)?[..] {
            [value] if fields_of(*key).flatten().all(|field| !field.is_replaced) => Some(value),
            _ => None,
        };
        let is_method = |key: &TextId| {
            only_value(key).is_some_and(|value| is_among(value, selves))
                && fields_of(*key).all(|field| field.is_some_and(|it| heap.places.peek(it.place).is(Kinds::FUNCTION)))
        };
        let mut keys = Vec::from_iter(sites.iter().flat_map(|&site| heap.nodes[site].keys.iter().copied()));
        keys.sort_unstable();
        keys.dedup();
        let (methods, fields): (Vec<TextId>, _) = keys.into_iter().partition(is_method);
        let own_cell = group.iter().copied().find(|&cell| self.only_store(cell, pc).is_some());
        let captured = FxHashSet::from_iter(group.iter().flat_map(|&member| code.operands(member)).copied());
        let is_kept_anyway = |key: &TextId| {
            let is_there = |value: &Operand| captured.contains(value) || is_among(*value, group);
            fields_of(*key).flatten().all(|field| is_plain(heap.places.peek(field.place)))
                || only_value(key).as_ref().is_some_and(is_there)
        };
        let keeps_no_more =
            own_cell.is_some() || captured.contains(&Operand::result(pc)) || fields.iter().all(is_kept_anyway);
        let own_cell = own_cell.filter(|&cell| self.is_set_at_once(cell, pc, start));
        keeps_no_more.then(|| Host { pc, sites: sites.to_vec(), methods, fields, own_cell })
    }

    /// The store that gives the record to a cell which gets nothing else.
    fn only_store(&self, cell: u32, record: u32) -> Option<u32> {
        let mut stores = self.accesses(Opcode::SetCell, cell);
        let (Some(store), None) = (stores.next(), stores.next()) else { return None };
        (self.body.code.operands(store)[1] == Operand::result(record) && !self.has(cell, Traits::REPLACED))
            .then_some(store)
    }

    /// Whether that store comes before any closure that has the cell can run, or be left behind by a panic.
    fn is_set_at_once(&self, cell: u32, record: u32, start: u32) -> bool {
        self.only_store(cell, record).is_some_and(|store| {
            (start..store).all(|pc| self.teaches_nothing(pc))
                && self.accesses(Opcode::GetCell, cell).all(|read| read > store)
        })
    }
}

/// Whether a value keeps nothing alive.
pub(super) fn is_plain(held: Fact) -> bool {
    !held.may_be((Kinds::REFERENCE | Kinds::CELL) - Kinds::TEXT) && held.texts_are_unique()
}

fn is_among(value: Operand, pcs: &[u32]) -> bool {
    matches!(value.source(), Source::Result(pc) if pcs.contains(&pc))
}

//! The ways in which functions run, and the columns that hold what is known of each.

use std::ops::Range;

use cranelift_entity::EntityRef;
use pit_spine::{Body, FunctionId};
use pit_unit_format::{Op, Opcode};
use smallvec::SmallVec;

use crate::fact::Fact;
use crate::ids::{ContextId, FactId, SiteId};
use crate::table::FactTable;

/// Who calls a context, which decides how it is compiled.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// Any caller may, by the generic convention.
    Entry,
    /// The exact calls whose arguments are of certain kinds, by a convention of its own.
    Clone,
    /// One call in this context, where it is inlined.
    Inlined(ContextId),
    /// The `attempt` in this context.
    Guarded(ContextId),
}

impl Role {
    /// What an operation does here. Inlined code has no frame to give up, so its `go` is a call whose result it returns.
    pub(crate) fn opcode(self, op: Op) -> Opcode {
        match (self, op.opcode()) {
            (Self::Inlined(_), Opcode::TailCall) => Opcode::Call,
            (_, opcode) => opcode,
        }
    }
}

/// One way in which a function runs.
#[derive(Clone, Copy)]
pub struct Context {
    pub function: FunctionId,
    pub role: Role,
    /// Whether its code outside loops is not worth its size: it runs once in an actor, or is part of a huge function.
    pub is_cold: bool,
    /// If it is inlined, the pc of the call.
    pub(crate) call: u32,
    pub(crate) rows: Rows,
}

/// Where a context's rows are. Its facts are those of its closure, its result, its parameters and its operations.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    facts: u32,
    parameters: u32,
    links: u32,
}

impl Rows {
    pub fn closure(self) -> usize {
        self.facts as usize
    }

    pub fn result(self) -> usize {
        self.closure() + 1
    }

    pub fn parameters(self) -> Range<usize> {
        self.closure() + 2..self.operation(0)
    }

    pub fn operations(self, body: Body<'_>) -> Range<usize> {
        self.operation(0)..self.operation(body.code.ops.len() as u32)
    }

    pub fn operation(self, pc: u32) -> usize {
        self.closure() + 2 + (self.parameters + pc) as usize
    }
}

/// What an operation is tied to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Link<'columns> {
    None,
    /// The site of what it makes.
    Site(SiteId),
    /// The contexts that it calls. With several, it tests its callee to choose.
    Callees(&'columns [ContextId]),
}

/// A link is a tag above an index. All are stored as contexts, so that a lone callee can be lent as a slice.
const TAG_SHIFT: u32 = 30;
const CALLEE: u32 = 0;
const CASES: u32 = 1;
const SITE: u32 = 2;
const UNLINKED: u32 = 3;

fn pack(tag: u32, index: usize) -> ContextId {
    assert!(index < 1 << TAG_SHIFT, "no link has the memory for so many");
    ContextId::from_u32(tag << TAG_SHIFT | index as u32)
}

fn unpack(link: ContextId) -> (u32, usize) {
    (link.as_u32() >> TAG_SHIFT, link.index() & ((1 << TAG_SHIFT) - 1))
}

/// The rows of every context.
pub(crate) struct Columns {
    pub table: FactTable,
    facts: Vec<FactId>,
    links: Vec<ContextId>,
    cases: Vec<SmallVec<[ContextId; 4]>>,
}

impl Columns {
    /// With room for a program of this many operations, inlined as much as most are.
    pub fn with_capacity(operations: usize) -> Self {
        let (facts, links) = (Vec::with_capacity(12 * operations), Vec::with_capacity(4 * operations));
        Self { table: FactTable::with_capacity(operations / 4), facts, links, cases: Vec::new() }
    }

    pub fn add_rows(&mut self, body: Body<'_>) -> Rows {
        let parameters = body.code.record.parameters;
        let start = |length: usize| u32::try_from(length).expect("no link has the memory for so many");
        let rows = Rows { facts: start(self.facts.len()), parameters, links: start(self.links.len()) };
        self.facts.resize(rows.operation(body.code.ops.len() as u32), FactId::NONE);
        self.links.resize(self.links.len() + body.link_count() as usize, pack(UNLINKED, 0));
        rows
    }

    #[inline]
    pub fn fact(&self, row: usize) -> Fact {
        self.table[self.facts[row]]
    }

    pub fn facts(&self, rows: Range<usize>) -> impl ExactSizeIterator<Item = Fact> + Clone {
        self.facts[rows].iter().map(|&id| self.table[id])
    }

    #[inline(always)]
    pub fn set_fact(&mut self, row: usize, fact: Fact) {
        if self.fact(row) != fact {
            self.facts[row] = self.table.intern(fact);
        }
    }

    /// The rows that hold something, each with its offset from the first.
    pub fn filled(&self, rows: Range<usize>) -> impl Iterator<Item = (u32, Fact)> {
        (0..).zip(&self.facts[rows]).filter(|&(_, &id)| id != FactId::NONE).map(|(row, &id)| (row, self.table[id]))
    }

    #[inline]
    pub fn link(&self, rows: Rows, body: Body<'_>, pc: u32) -> Link<'_> {
        body.link_slot(pc).map_or(Link::None, |slot| self.unpack(&self.links[(rows.links + slot) as usize]))
    }

    /// The link of each operation that can have one.
    pub fn links(&self, rows: Rows, body: Body<'_>) -> impl Iterator<Item = Link<'_>> {
        self.links[rows.links as usize..][..body.link_count() as usize].iter().map(|link| self.unpack(link))
    }

    #[inline]
    fn unpack<'own>(&'own self, link: &'own ContextId) -> Link<'own> {
        match unpack(*link) {
            (CALLEE, _) => Link::Callees(std::slice::from_ref(link)),
            (CASES, index) => Link::Callees(&self.cases[index]),
            (SITE, index) => Link::Site(SiteId::new(index)),
            _ => Link::None,
        }
    }

    pub fn set_link(&mut self, rows: Rows, body: Body<'_>, pc: u32, link: Link<'_>) {
        if self.link(rows, body, pc) == link {
            return;
        }
        let slot = body.link_slot(pc).expect("the spine has a slot for each operation that is linked");
        self.links[(rows.links + slot) as usize] = match link {
            Link::None | Link::Callees([]) => pack(UNLINKED, 0),
            Link::Site(site) => pack(SITE, site.index()),
            Link::Callees([callee]) => pack(CALLEE, callee.index()),
            Link::Callees(cases) => {
                self.cases.push(cases.into());
                pack(CASES, self.cases.len() - 1)
            }
        };
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
            + size_of_val(self.facts.as_slice())
            + size_of_val(self.links.as_slice())
            + size_of_val(self.cases.as_slice())
    }
}

impl<'columns> Link<'columns> {
    pub fn site(self) -> Option<SiteId> {
        if let Self::Site(site) = self { Some(site) } else { None }
    }

    pub fn callees(self) -> &'columns [ContextId] {
        if let Self::Callees(callees) = self { callees } else { &[] }
    }
}

//! What the analysis keeps while it runs.

use std::collections::VecDeque;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use pit_abi::Kinds;
use pit_profile::Guide;
use pit_spine::{Body, FunctionId, Origin, Spine, TextId};
use pit_unit_format::Operand;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::heap::Heap;
use super::places::PlaceId;
use crate::context::{Columns, Context, Link, Rows};
use crate::fact::{Fact, NumberForm};
use crate::ids::{ContextId, SiteId};
use crate::options::Options;
use crate::scope::{Constants, Scratch};
use crate::walk::Walk;

pub(super) struct Solver<'spine> {
    pub spine: &'spine Spine<'spine>,
    /// Finding a body in its unit takes several loads that each wait for the last, and most walks are short.
    pub bodies: &'spine PrimaryMap<FunctionId, Body<'spine>>,
    pub constants: &'spine Constants,
    pub mended: &'spine FxHashSet<Origin>,
    pub guide: &'spine Guide,
    pub options: Options,
    pub heap: Heap,
    pub contexts: PrimaryMap<ContextId, Context>,
    pub progress: PrimaryMap<ContextId, Progress>,
    pub columns: Columns,
    pub accounts: SecondaryMap<FunctionId, Account>,
    pub clones: FxHashMap<CloneKey, ContextId>,
    /// The sites of record literals, by their function, their first keys and their owner.
    pub literal_sites: RecordSites<FunctionId>,
    /// The same for the records that intrinsics make, with the operation and the program's call for the function.
    pub intrinsic_sites: RecordSites<[Origin; 2]>,
    pub static_functions: SecondaryMap<FunctionId, PackedOption<SiteId>>,
    /// What `args` may be besides the command line's words.
    pub underling_arguments: PlaceId,
    pub queue: VecDeque<ContextId>,
    pub nesting: u32,
    pub scratches: Vec<Scratch>,
}

/// What only the analysis needs of a context.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    /// The first of its closures. An entry has no other.
    pub closure: SiteId,
    pub result: PlaceId,
    /// The context whose machine code holds this one's.
    pub host: ContextId,
    /// The function that pays for what is inlined in a host.
    pub payer: FunctionId,
    /// How many operations are inlined in a host, outside loops and in them.
    pub inlined_sizes: [u32; 2],
    /// How many inlined calls lie between it and its host.
    pub inline_depth: u16,
    /// How many loops of its host are around it.
    pub loop_depth: u16,
    /// For an inlined built-in function, the program's own call that led to it.
    pub outside_caller: Option<Origin>,
    /// See [`owners`](super::owners).
    pub owner: PackedOption<ContextId>,
    /// A hash of the calls that lead to it from its host.
    pub salt: u32,
    pub walks: u32,
    pub is_running: bool,
    pub is_stale: bool,
}

/// What a function has used of its budgets.
#[derive(Clone, Copy, Default)]
pub(super) struct Account {
    /// The operations that have been inlined or cloned for its sake.
    pub copied: u32,
    /// The operations of the functions inside those copies. Each copy's closures may get entries of their own.
    pub enclosed: u32,
    /// The clones of it that no caller has paid for.
    pub clones: u32,
}

type RecordSites<Maker> = FxHashMap<(Maker, Vec<TextId>, PackedOption<ContextId>), SiteId>;

/// What tells clones apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CloneKey {
    pub function: FunctionId,
    /// The first of the closures, and whether there are more.
    pub closure: Option<(SiteId, bool)>,
    pub arguments: SmallVec<[Sort; 4]>,
    pub owner: Option<ContextId>,
}

impl CloneKey {
    /// Whether some argument is a function, and none is a function from anywhere.
    pub fn has_only_known_callbacks(&self) -> bool {
        self.arguments.iter().any(|it| it.kinds.meets(Kinds::FUNCTION))
            && !self.arguments.iter().any(|it| it.is_stranger)
    }
}

/// As much of an argument as is worth a clone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sort {
    pub kinds: Kinds,
    pub form: NumberForm,
    /// One of its functions' sites, or else of its arrays'.
    pub site: PackedOption<SiteId>,
    /// It may be a function from anywhere. Whatever such a one is called with escapes.
    pub is_stranger: bool,
}

/// A walk over a context, in progress.
pub(super) struct Visit<'spine> {
    pub context: ContextId,
    pub body: Body<'spine>,
    pub rows: Rows,
    pub walk: Walk<'spine>,
}

impl Visit<'_> {
    pub fn facts(&self, operands: &[Operand]) -> SmallVec<[Fact; 4]> {
        let mut facts = SmallVec::new();
        operands.iter().for_each(|&operand| facts.push(self.walk.operand(operand)));
        facts
    }

    pub fn loop_depth(&self) -> u16 {
        self.body.code.blocks[self.walk.block() as usize].loop_depth
    }

    pub fn origin(&self, pc: u32) -> Origin {
        Origin { function: self.body.id, pc }
    }
}

impl Solver<'_> {
    pub fn link(&self, visit: &Visit<'_>, pc: u32) -> Link<'_> {
        self.columns.link(visit.rows, visit.body, pc)
    }

    pub fn set_link(&mut self, visit: &Visit<'_>, pc: u32, link: Link<'_>) {
        self.columns.set_link(visit.rows, visit.body, pc, link);
    }

    pub fn invalidate(&mut self, context: ContextId) {
        if !std::mem::replace(&mut self.progress[context].is_stale, true) {
            self.queue.push_back(context);
        }
    }
}

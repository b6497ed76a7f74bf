//! The facts of one program, asked for by places in its sources.

mod alignment;
mod repair;
mod roots;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pit_audit::warnings;
use pit_diagnostics::Diagnostics;
use pit_facts::{ContextId, Fact, Facts};
use pit_graph::Graph;
use pit_spine::{Body, FunctionId, ModuleId, Origin, Spine};
use pit_unit_format::{FunctionRecord, Opcode, Position, Program};
use rustc_hash::FxHashMap;
use self_cell::self_cell;

pub use self::alignment::Alignment;
pub use self::worker::{Job, Outcome, Progress, Worker};
use crate::file::File;

self_cell!(
    struct Loaded {
        owner: Graph,
        #[covariant]
        dependent: Program,
    }
);

self_cell!(
    struct Linked {
        owner: Loaded,
        #[covariant]
        dependent: Spine,
    }
);

pub struct Analysis {
    linked: Linked,
    pub facts: Facts,
    /// Each function's.
    contexts: Vec<Vec<ContextId>>,
    modules: FxHashMap<PathBuf, ModuleId>,
    /// For each module, its operations by their positions, each in the order that they run.
    operations: Vec<OnceLock<FxHashMap<Position, Vec<Origin>>>>,
    warnings: OnceLock<Diagnostics>,
}

impl Analysis {
    fn new(graph: Graph) -> Arc<Self> {
        let linked = Linked::new(Loaded::new(graph, |graph| graph.program()), |it| Spine::new(it.borrow_dependent()));
        let spine = linked.borrow_dependent();
        let facts = pit_facts::analyze(spine, warnings::OPTIONS);
        let mut contexts = vec![Vec::new(); spine.functions().len()];
        facts.contexts.iter().for_each(|(id, context)| contexts[context.function.as_u32() as usize].push(id));
        let operations = spine.modules().map(|_| OnceLock::new()).collect();
        let mut analysis =
            Self { linked, facts, contexts, modules: FxHashMap::default(), operations, warnings: OnceLock::new() };
        analysis.modules = analysis.spine().modules().map(|it| (analysis.path(it).to_owned(), it)).collect();
        Arc::new(analysis)
    }

    pub fn graph(&self) -> &Graph {
        self.linked.borrow_owner().borrow_owner()
    }

    pub fn spine(&self) -> &Spine<'_> {
        self.linked.borrow_dependent()
    }

    pub fn module(&self, path: &Path) -> Option<ModuleId> {
        self.modules.get(path).copied()
    }

    pub fn path(&self, module: ModuleId) -> &Path {
        self.graph().file(module.as_u32()).unwrap_or_else(|| self.spine().module(module).path.as_ref())
    }

    /// The text that was analysed, which may be older than the file's, or a repair of it.
    pub fn text(&self, module: ModuleId) -> &str {
        self.graph().source(module.as_u32())
    }

    /// Whether it has this very text of the file.
    pub fn is_of(&self, file: &File) -> bool {
        self.module(&file.path).is_some_and(|module| self.text(module) == file.text)
    }

    fn warnings(&self) -> &Diagnostics {
        let find = || warnings::render(self.graph(), warnings::find(self.graph(), self.spine(), &self.facts));
        self.warnings.get_or_init(find)
    }

    fn bodies(&self, module: ModuleId) -> impl Iterator<Item = Body<'_>> {
        let (spine, first) = (self.spine(), self.spine().top(module).as_u32());
        (0..spine.module(module).unit.function_count())
            .map(move |index| spine.body(FunctionId::from_u32(first + index)))
    }

    fn contexts(&self, function: FunctionId) -> impl Iterator<Item = ContextId> {
        self.contexts[function.as_u32() as usize].iter().copied()
    }

    /// What each context has for the `nth` of the operations at a position that are among `opcodes`. An operation has
    /// the position of its expression's first token, so `a.b.c` makes two at one place.
    pub fn values(&self, module: ModuleId, position: Position, opcodes: &[Opcode], nth: usize) -> Vec<Fact> {
        let operations = self.operations[module.as_u32() as usize].get_or_init(|| {
            let mut operations = FxHashMap::<_, Vec<_>>::default();
            for body in self.bodies(module) {
                for pc in 0..body.code.ops.len() as u32 {
                    operations.entry(body.position(pc)).or_default().push(Origin { function: body.id, pc });
                }
            }
            operations
        });
        let opcode = |origin: &Origin| self.spine().body(origin.function).code.ops[origin.pc as usize].opcode();
        let origin =
            operations.get(&position).into_iter().flatten().filter(|it| opcodes.contains(&opcode(it))).nth(nth);
        let values = |origin: &Origin| {
            let pc = origin.pc;
            self.contexts(origin.function).map(move |id| self.facts.code(self.spine(), id).result(pc))
        };
        origin.into_iter().flat_map(values).collect()
    }

    /// The parameters and the result of each context of the function that starts at a position.
    pub fn calls(&self, module: ModuleId, position: Position) -> impl Iterator<Item = (Vec<Fact>, Fact)> {
        let is_meant = move |body: &Body<'_>| {
            !body.is_top()
                && !body.code.has_flag(FunctionRecord::GUARDED)
                && body.module.unit.function_position(body.index) == position
        };
        let contexts = self.bodies(module).find(is_meant).into_iter().flat_map(|body| self.contexts(body.id));
        contexts.map(|id| (self.facts.parameters(id).collect(), self.facts.result(id)))
    }
}

//! Gives each name its meaning, checks the static rules, and finds out what lowering must know of each variable.

mod declare;
mod expressions;
mod statements;
mod timing;

use pit_diagnostics::{Code, Diagnostic, Span};
use pit_unit_format::Opcode;

use crate::globals::Global;
use crate::pool::{Arena, Id, List};
use crate::tree::{ExprId, ExprKind, FunctionId, Item, Name, Symbol, Tree};
use crate::{CAPTURE_LIMIT, Kind, Syntax};

pub type BindingId = Id<Binding>;

#[derive(Default)]
pub struct Scopes {
    pub bindings: Arena<Binding>,
    pub binding_lists: Arena<BindingId>,
    pub mentions: Arena<Mention>,
    /// For each `use` and `$start`: its path, and the expression whose position the unit records.
    pub imports: Vec<(Symbol, ImportKind, ExprId)>,
    /// One for each of the tree's items.
    pub steps: Vec<Step>,
    functions: Vec<Scope>,
    meanings: Vec<Meaning>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImportKind {
    Use,
    Start,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindingKind {
    Parameter,
    /// A `var` or a `def`.
    Variable,
    /// A function statement's name.
    Hoisted,
    /// A function expression's name for itself.
    OwnName,
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub name: Name,
    pub kind: BindingKind,
    pub owner: FunctionId,
    /// The index of the item that first declares a variable.
    pub step: usize,
    /// The function literal that its last declaration gives it.
    pub function: Option<FunctionId>,
    pub is_reassigned: bool,
    /// An inner function needs it, and not just as a name for itself.
    pub is_shared: bool,
    /// An inner function may read it before its declaration has run.
    pub is_read_early: bool,

    /// Where `def` makes it constant, and with what value.
    definition: Option<(Span, ExprId)>,
    /// Its last declaration is a `def`, and no inner function, which could run after that, assigns to it.
    is_settled: bool,
    is_used: bool,
    /// Its value may be or hold one of its owner's inner functions.
    holds_functions: bool,
    /// Code that may already have run names it.
    is_wanted: bool,
    hides: Option<BindingId>,
}

impl Binding {
    /// Whether it holds `function` whenever that is running.
    pub fn always_denotes(&self, function: FunctionId) -> bool {
        self.function == Some(function) && (self.is_settled || !self.is_reassigned)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Scope {
    /// Its parameters come first, in order.
    pub bindings: List<Binding>,
    /// The bindings of outer functions that it or its inner functions name.
    pub free: List<BindingId>,
    /// The earliest item of the function around it during which it may run; none if only after the last.
    first_run: Option<usize>,
    /// It names what it may itself be bound to.
    pub is_recursive: bool,
    pub is_variadic: bool,
}

/// What is known of one item.
#[derive(Clone, Copy, Default)]
pub struct Step {
    /// What it declares, or gives a default to.
    pub binding: Option<BindingId>,
    /// The function literals in it, and the names in it that may lead to one. For a handler, all its function's names.
    pub mentions: List<Mention>,
    activity: Activity,
}

#[derive(Clone, Copy)]
pub enum Mention {
    Binding(BindingId),
    Function(FunctionId),
}

/// The most that running an item can do toward running a function that exists by then.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
enum Activity {
    #[default]
    Inert,
    Panics,
    Stores,
    Imports,
    /// It calls or returns.
    Calls,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Local(BindingId),
    /// With the function, directly inside the binding's owner, that holds the name.
    Outer(BindingId, FunctionId),
    Global(&'static Global),
    /// The callee of the import with this index.
    Import(u32),
    /// A function of the prelude that only built-in units can name.
    Private,
    /// The callee of a built-in unit's `__name(...)`: an opcode and its immediate.
    Primitive(Opcode, u32),
    /// An error was reported.
    Unknown,
}

impl Scopes {
    pub fn of(&self, function: FunctionId) -> &Scope {
        &self.functions[function.index()]
    }

    /// What `expr` means, if it is a bare name.
    #[inline]
    pub fn meaning(&self, tree: &Tree, expr: ExprId) -> Option<Meaning> {
        match tree.kind(expr) {
            ExprKind::Name(_, index) => Some(self.meanings[index as usize]),
            _ => None,
        }
    }

    /// Whether `inner`, a function directly inside the binding's owner, may find it still undeclared.
    pub fn may_read_early(&self, binding: BindingId, inner: FunctionId) -> bool {
        let binding = &self.bindings[binding];
        binding.kind == BindingKind::Variable && self.of(inner).first_run.is_some_and(|run| run <= binding.step)
    }
}

/// A function whose items are being resolved.
struct Frame {
    function: FunctionId,
    step: usize,
    activity: Activity,
    in_handler: bool,
    /// Where its loops start in `Resolver::loops`.
    first_loop: usize,
}

struct Resolver<'tree> {
    syntax: &'tree Syntax,
    tree: &'tree Tree,
    kind: Kind,
    out: Scopes,
    errors: &'tree mut Vec<Diagnostic>,
    warnings: &'tree mut Vec<Diagnostic>,
    /// For each symbol, the innermost binding of that name.
    visible: Vec<Option<BindingId>>,
    /// For each symbol, whether it names one of this prelude's functions.
    exported: Vec<bool>,
    frame: Frame,
    /// The open functions, outermost first, and for each function its index here while it is open.
    open: Vec<FunctionId>,
    depths: Vec<u32>,
    /// The label of each open loop.
    loops: Vec<Option<Name>>,
}

pub(crate) fn resolve(
    syntax: &Syntax,
    kind: Kind,
    errors: &mut Vec<Diagnostic>,
    warnings: &mut Vec<Diagnostic>,
) -> Scopes {
    let tree = &syntax.tree;
    let out = Scopes {
        steps: vec![Step::default(); tree.items.len()],
        functions: vec![Scope::default(); tree.functions.len()],
        meanings: vec![Meaning::Unknown; tree.name_count as usize],
        ..Scopes::default()
    };
    let mut resolver = Resolver {
        syntax,
        tree,
        kind,
        out,
        errors,
        warnings,
        visible: vec![None; tree.symbols.count()],
        exported: Vec::new(),
        frame: Frame { function: Tree::TOP, step: 0, activity: Activity::Inert, in_handler: false, first_loop: 0 },
        open: Vec::new(),
        depths: vec![0; tree.functions.len()],
        loops: Vec::new(),
    };
    resolver.function(Tree::TOP);
    resolver.out
}

impl Resolver<'_> {
    fn error(&mut self, error: Diagnostic) {
        crate::report(self.errors, || error);
    }

    fn raise(&mut self, activity: Activity) {
        self.frame.activity = self.frame.activity.max(activity);
    }

    fn function(&mut self, id: FunctionId) {
        let function = &self.tree.functions[id];
        let frame =
            Frame { function: id, step: 0, activity: Activity::Inert, in_handler: false, first_loop: self.loops.len() };
        let outer = std::mem::replace(&mut self.frame, frame);
        self.depths[id.index()] = self.open.len() as u32;
        self.open.push(id);
        let free_mark = self.out.binding_lists.mark();

        self.declare_all(id);
        for item in function.items.ids() {
            (self.frame.step, self.frame.activity) = (item.index(), Activity::Inert);
            self.frame.in_handler = item.index() >= function.handler_start();
            self.item(self.tree.items[item]);
        }
        timing::find_first_runs(self.tree, &mut self.out, id);
        self.undeclare_all(id);

        self.open.pop();
        self.frame = outer;
        self.finish_free(id, free_mark);
    }

    fn item(&mut self, item: Item) {
        let mark = self.out.mentions.mark();
        match item {
            Item::Def(_, value) if self.frame.function == Tree::TOP && self.import(value) => {}
            Item::Default(_, value) | Item::Var(_, value) | Item::Def(_, value) => self.expression(value),
            Item::Function(_, function) => self.function(function),
            Item::Statement(statement) => self.statement(statement),
        }
        let step = &mut self.out.steps[self.frame.step];
        (step.mentions, step.activity) = (self.out.mentions.commit(mark), self.frame.activity);
        if let Some(binding) = step.binding {
            let binding = &mut self.out.bindings[binding];
            binding.holds_functions |= !step.mentions.is_empty();
            if binding.kind == BindingKind::Variable && binding.step != self.frame.step {
                step.activity = step.activity.max(Activity::Stores);
            }
        }
    }

    /// Keeps the outer bindings that were staged for `inner`, and passes on those that the current function lacks too.
    fn finish_free(&mut self, inner: FunctionId, mark: usize) {
        let lists = &mut self.out.binding_lists;
        let staged = &mut lists.staged[mark..];
        staged.sort_unstable_by_key(|binding| binding.index());
        let mut distinct = 0;
        for index in 0..staged.len() {
            if distinct == 0 || staged[distinct - 1] != staged[index] {
                staged[distinct] = staged[index];
                distinct += 1;
            }
        }
        lists.staged.truncate(mark + distinct);
        let free = lists.commit(mark);
        self.out.functions[inner.index()].free = free;
        if lists.len() > CAPTURE_LIMIT {
            if free.range().start <= CAPTURE_LIMIT {
                let message = format!("this file's closures capture more than {CAPTURE_LIMIT} variables");
                let error = Diagnostic::new(Code::Limit, None, message);
                self.error(error.help("gather the variables in a record, or nest the functions less deeply"));
            }
            return;
        }
        for id in free.ids() {
            let binding = lists[id];
            if self.out.bindings[binding].owner != self.frame.function {
                lists.stage(binding);
            }
        }
    }
}

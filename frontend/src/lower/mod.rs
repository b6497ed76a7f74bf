//! The tree to mcode, one function at a time. An inner function waits in a queue from when its maker is emitted, so
//! one that is only in dead code never reaches the unit.

mod calls;
mod conditions;
mod expressions;
mod fold;
mod literals;
mod statements;
mod variables;

use std::collections::VecDeque;

use pit_abi::Kinds;
use pit_diagnostics::{Code, Diagnostic, Span};
use pit_unit_format::builder::{Builder, Constants, Draft, Label, PHI_OPERAND_LIMIT, Signature, TooLarge, Variable};
use pit_unit_format::{FunctionRecord, Import, Opcode, Operand, OwnedUnit, Position};

use self::statements::OpenLoop;
use self::variables::Place;
use crate::nullness::Judge;
use crate::pool::{Arena, List};
use crate::scopes::{BindingId, ImportKind, Scopes};
use crate::tree::{ExprId, FunctionId, Item, Symbol, Tree};
use crate::{Compiled, Extras, Kind, counted_places};

/// A function of the unit that has its index but not yet its code.
struct Job {
    function: FunctionId,
    flags: u16,
    /// How the maker held each binding that the function captures or knows as a constant.
    captured: List<(BindingId, Place)>,
    /// Likewise for the parameters of a guarded function.
    given: List<(BindingId, Place)>,
}

struct Lowerer<'tree> {
    tree: &'tree Tree,
    scopes: &'tree Scopes,
    kind: Kind,
    extras: Extras<'tree>,
    /// The places that count their runs, in the order of their counters.
    counted: Vec<Position>,
    unit: Builder,
    jobs: VecDeque<Job>,
    job_count: u32,
    handed: Arena<(BindingId, Place)>,
    /// For each binding: where the current function holds it, its one constant value, and its module variable.
    places: Vec<Place>,
    constants: Vec<Option<Operand>>,
    variables: Vec<Option<u32>>,
    /// For each symbol: its text constant, and its indexes among the unit's names, bare and as a member.
    texts: Vec<Option<Operand>>,
    names: Vec<u32>,
    members: Vec<u32>,
    judge: Judge<'tree>,
    warnings: Vec<Diagnostic>,
    computed_defaults: Vec<(Position, Span)>,

    code: Draft,
    function: FunctionId,
    is_exported: bool,
    in_handler: bool,
    /// Where a self tail call goes, and the variables that it leaves its arguments in.
    restart: Option<Label>,
    arguments: Vec<Variable>,
    loops: Vec<OpenLoop>,
    /// Operands that wait for their operation.
    stack: Vec<Operand>,
    /// Expressions that wait for their left operand.
    spine: Vec<ExprId>,
}

pub fn lower(tree: &Tree, scopes: &Scopes, kind: Kind, extras: Extras<'_>) -> Result<Compiled, Diagnostic> {
    let (bindings, symbols) = (scopes.bindings.len(), tree.symbols.count());
    let mut lowerer = Lowerer {
        tree,
        scopes,
        kind,
        extras,
        counted: extras.first_counter.map(|_| counted_places(tree)).unwrap_or_default(),
        unit: start_unit(tree, scopes, kind.is_builtin()),
        jobs: VecDeque::new(),
        job_count: 0,
        handed: Arena::default(),
        places: vec![Place::Unset; bindings],
        constants: vec![None; bindings],
        variables: vec![None; bindings],
        texts: vec![None; symbols],
        names: vec![0; symbols],
        members: vec![0; symbols],
        judge: Judge::new(tree, scopes),
        warnings: Vec::new(),
        computed_defaults: Vec::new(),
        code: Draft::default(),
        function: Tree::TOP,
        is_exported: false,
        in_handler: false,
        restart: None,
        arguments: Vec::new(),
        loops: Vec::new(),
        stack: Vec::new(),
        spine: Vec::new(),
    };
    lowerer.enqueue(Job::plain(Tree::TOP, 0));
    while let Some(job) = lowerer.jobs.pop_front() {
        lowerer.function(&job).map_err(|TooLarge| {
            let line = tree.functions[job.function].position.line;
            let message = format!("with the function at line {line}, this file joins more than {PHI_OPERAND_LIMIT} values where its paths meet");
            Diagnostic::new(Code::Limit, None, message).help("split it into smaller functions")
        })?;
    }
    let Lowerer { unit, warnings, computed_defaults, .. } = lowerer;
    Ok(Compiled { unit: finish_unit(unit), warnings, computed_defaults })
}

/// The imports, and a body that does nothing.
pub fn outline(tree: &Tree, scopes: &Scopes) -> OwnedUnit {
    let (mut unit, mut code) = (start_unit(tree, scopes, false), Draft::default());
    code.exit(Opcode::Return, &[Constants::NULL], Position::default());
    unit.add_function(&mut code, Signature::default()).expect("it has no phi");
    finish_unit(unit)
}

fn start_unit(tree: &Tree, scopes: &Scopes, builtin: bool) -> Builder {
    let mut unit = Builder::new(builtin, tree.exprs.len());
    for &(path, kind, literal) in &scopes.imports {
        let position = tree.exprs[literal].position;
        unit.add_import(Import { path: tree.text(path), starts: kind == ImportKind::Start, position });
    }
    unit
}

fn finish_unit(unit: Builder) -> OwnedUnit {
    unit.finish().unwrap_or_else(|error| panic!("the front end made a bad unit: {error}"))
}

impl Job {
    fn plain(function: FunctionId, flags: u16) -> Self {
        Self { function, flags, captured: List::default(), given: List::default() }
    }
}

impl Lowerer<'_> {
    /// Gives the function's index in the unit.
    fn enqueue(&mut self, job: Job) -> u32 {
        self.jobs.push_back(job);
        self.job_count += 1;
        self.job_count - 1
    }

    fn text(&mut self, symbol: Symbol) -> Operand {
        *self.texts[symbol.0 as usize].get_or_insert_with(|| self.unit.constants.text(self.tree.text(symbol)))
    }

    fn builtin(&mut self, name: &str, position: Position) -> Operand {
        let name = self.unit.constants.text(name);
        self.code.op(Opcode::Builtin, name.constant_index(), &[], position)
    }

    /// An operation on all that was pushed since the stack was `start` high.
    fn op_of_stack(&mut self, opcode: Opcode, immediate: u32, start: usize, position: Position) -> Operand {
        let result = self.code.op(opcode, immediate, &self.stack[start..], position);
        self.stack.truncate(start);
        result
    }

    fn function(&mut self, job: &Job) -> Result<(), TooLarge> {
        let (function, scope) = (&self.tree.functions[job.function], self.scopes.of(job.function));
        let (position, items) = (function.position, function.items.range());
        (self.function, self.in_handler, self.restart) = (job.function, false, None);
        self.is_exported = job.flags == FunctionRecord::EXPORTED;
        self.places[scope.bindings.range()].fill(Place::Unset);

        let mut signature = Signature { name: self.title(), position, flags: job.flags, ..Signature::default() };
        if job.flags == FunctionRecord::GUARDED {
            signature.parameters = self.receive(job.given, Opcode::Parameter);
            signature.captures = self.receive(job.captured, Opcode::Capture);
            self.watch_handed(job);
            self.items(items.start..function.handler_start());
        } else {
            signature.length = self.length();
            signature.parameters = if scope.is_variadic { 1 } else { function.parameters.len() as u32 };
            signature.flags |= if scope.is_variadic { FunctionRecord::VARIADIC } else { 0 };
            for index in 0..signature.parameters {
                self.stack.push(self.code.op(Opcode::Parameter, index, &[], position));
            }
            signature.captures = self.receive(job.captured, Opcode::Capture);
            self.bind_parameters();
            self.watch_handed(job);
            match function.handler {
                _ if job.function == Tree::TOP => self.body_of_file(),
                None => self.items(items),
                Some(_) => self.attempt_and_handle(job),
            }
        }
        self.code.exit(Opcode::Return, &[Constants::NULL], position);
        self.unit.add_function(&mut self.code, signature)
    }

    fn length(&self) -> u16 {
        let parameters = &self.tree.parameters[self.tree.functions[self.function].parameters];
        let is_optional = |symbol| self.kind.is_builtin() && self.tree.text(symbol).ends_with('?');
        let required = parameters.iter().filter(|parameter| !is_optional(parameter.name.symbol)).count();
        required as u16 - u16::from(self.scopes.of(self.function).is_variadic)
    }

    /// Takes the arguments off the stack. If a self tail call is possible, it comes back to here with others.
    fn bind_parameters(&mut self) {
        let (function, scope) = (&self.tree.functions[self.function], self.scopes.of(self.function));
        let may_recur = scope.is_recursive || self.is_exported;
        if may_recur && function.handler.is_none() && !scope.is_variadic {
            self.arguments.clear();
            for &argument in &self.stack {
                let variable = self.code.variable();
                self.code.write(variable, argument);
                self.arguments.push(variable);
            }
            let restart = *self.restart.insert(self.code.label());
            self.code.jump(restart, function.position);
            self.code.enter(restart);
            self.stack.clear();
            self.stack.extend(self.arguments.iter().map(|&variable| self.code.read(variable)));
        }
        let parameters = self.tree.parameters[function.parameters].iter();
        for (index, (binding, parameter)) in scope.bindings.ids().zip(parameters).take(self.stack.len()).enumerate() {
            let value = self.stack[index];
            self.watch(binding, value, function.position);
            self.places[binding.index()] =
                if parameter.has_default { Place::Argument(value) } else { Place::Value(value) };
        }
        self.stack.clear();
    }

    fn body_of_file(&mut self) {
        let items = self.tree.functions[Tree::TOP].items;
        if self.kind != Kind::Prelude {
            self.hoist_top_level();
            return self.items(items.range());
        }
        for item in &self.tree.items[items] {
            if let Item::Function(_, function) = *item {
                self.enqueue(Job::plain(function, FunctionRecord::EXPORTED));
            }
        }
    }

    fn attempt_and_handle(&mut self, job: &Job) {
        let function = &self.tree.functions[self.function];
        let (handler, position) = (function.handler_start()..function.items.range().end, function.position);
        let given = self.share_with_handler(handler.clone());
        let guarded = self.enqueue(Job { flags: FunctionRecord::GUARDED, given, ..*job });
        let outcome = self.op_of_stack(Opcode::Attempt, guarded, 0, position);
        let disrupted = self.code.op(Opcode::Is, Kinds::DISRUPTED.0.into(), &[outcome], position);
        let (handle, finish) = (self.code.label(), self.code.label());
        self.code.branch(disrupted, handle, finish, position);
        self.code.enter(finish);
        self.code.exit(Opcode::Return, &[outcome], position);
        self.code.enter(handle);
        self.in_handler = true;
        self.items(handler);
    }
}

impl<'tree> Lowerer<'tree> {
    fn title(&self) -> &'tree str {
        match self.tree.functions[self.function].title {
            Some(title) => self.tree.text(title),
            None if self.function == Tree::TOP => "<top>",
            None => "<anonymous>",
        }
    }

    fn list(&self, list: List<ExprId>) -> &'tree [ExprId] {
        &self.tree.expr_lists[list]
    }

    fn position(&self, expr: ExprId) -> Position {
        self.tree.exprs[expr].position
    }
}

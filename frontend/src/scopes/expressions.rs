//! Resolving the names in expressions, and the static rules about how each may be used.

use pit_diagnostics::{Code, Diagnostic, Span, closest};
use pit_unit_format::Opcode;

use super::{Activity, BindingId, BindingKind, ImportKind, Meaning, Mention, Resolver};
use crate::globals::{self, Form};
use crate::pool::List;
use crate::tree::{Assignment, ExprId, ExprKind, Symbol};
use crate::{Keyword, REPORT_LIMIT, TokenKind, advice, report};

impl Resolver<'_> {
    /// Nothing here depends on the order of evaluation, so the left operand goes last, by a loop.
    pub(super) fn expression(&mut self, mut expr: ExprId) {
        while let Some(left) = self.all_but_left(expr) {
            expr = left;
        }
    }

    fn list(&mut self, list: List<ExprId>) {
        self.tree.expr_lists[list].iter().for_each(|&expr| self.expression(expr));
    }

    #[inline]
    fn all_but_left(&mut self, expr: ExprId) -> Option<ExprId> {
        let (left, right, activity) = match self.tree.kind(expr) {
            ExprKind::Null
            | ExprKind::Logical(_)
            | ExprKind::Number(_)
            | ExprKind::Text(_)
            | ExprKind::Regex { .. }
            | ExprKind::Functino(_)
            | ExprKind::Invalid => return None,
            ExprKind::Name(..) => {
                self.read(expr);
                return None;
            }
            ExprKind::Template(list)
            | ExprKind::Array(list)
            | ExprKind::Chain(_, list)
            | ExprKind::Conditional(list) => {
                self.list(list);
                return None;
            }
            ExprKind::Record(list) => {
                let mut keys = self.tree.expr_lists[list].iter().step_by(2);
                if keys.any(|&key| !matches!(self.tree.kind(key), ExprKind::Text(_))) {
                    self.raise(Activity::Panics);
                }
                self.list(list);
                return None;
            }
            ExprKind::Function(function) => {
                self.function(function);
                self.out.mentions.stage(Mention::Function(function));
                return None;
            }
            ExprKind::Call(callee, arguments) => {
                self.list(arguments);
                return self.callee(callee, arguments).then_some(callee);
            }
            ExprKind::Assign(assignment, target, value) => {
                self.raise(Activity::Stores);
                self.expression(value);
                return self.target(assignment, target);
            }
            ExprKind::Group(inner) => (inner, None, Activity::Inert),
            ExprKind::Unary(_, operand) => (operand, None, Activity::Panics),
            ExprKind::Member(container, key) => {
                self.warn_of_member(expr, container, key);
                (container, None, Activity::Panics)
            }
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) | ExprKind::NotEqual(left, right) => {
                (left, Some(right), Activity::Panics)
            }
            ExprKind::Pop(target) | ExprKind::Delete(target) => (target, None, Activity::Stores),
            ExprKind::Push(array, value) => {
                self.check_shape(array, None);
                (array, Some(value), Activity::Stores)
            }
        };
        self.raise(activity);
        if let Some(right) = right {
            self.expression(right);
        }
        Some(left)
    }

    /// What `expr` would mean here, if it is a bare name.
    fn look_up(&self, expr: ExprId) -> Option<Meaning> {
        let ExprKind::Name(symbol, _) = self.tree.kind(expr) else { return None };
        if let Some(id) = self.visible[symbol.0 as usize] {
            let inner = self.open.get(self.depths[self.out.bindings[id].owner.index()] as usize + 1);
            return Some(inner.map_or(Meaning::Local(id), |&inner| Meaning::Outer(id, inner)));
        }
        let name = self.tree.text(symbol);
        let is_private = || match self.exported.get(symbol.0 as usize) {
            Some(&is_exported) => is_exported,
            None => self.kind.is_builtin() && name.starts_with('_') && !name.starts_with("__"),
        };
        Some(match globals::global(name) {
            Some(global) => Meaning::Global(global),
            None if is_private() => Meaning::Private,
            None => Meaning::Unknown,
        })
    }

    fn form_of(&self, expr: ExprId) -> Option<Form> {
        match self.look_up(expr)? {
            Meaning::Global(global) => Some(global.form),
            _ => None,
        }
    }

    fn name_of(&self, expr: ExprId) -> (Symbol, u32) {
        match self.tree.kind(expr) {
            ExprKind::Name(symbol, index) => (symbol, index),
            _ => unreachable!("only a bare name has a meaning"),
        }
    }

    fn record(&mut self, expr: ExprId, meaning: Meaning) {
        let (_, index) = self.name_of(expr);
        self.out.meanings[index as usize] = meaning;
    }

    fn read(&mut self, expr: ExprId) {
        let (meaning, (symbol, _)) = (self.look_up(expr).unwrap_or(Meaning::Unknown), self.name_of(expr));
        self.record(expr, meaning);
        match meaning {
            Meaning::Local(id) | Meaning::Outer(id, _) => self.mention(id, self.tree.span(expr), true),
            Meaning::Global(global) => self.check_form(global.form, symbol, self.tree.span(expr)),
            Meaning::Unknown => self.unbound(Code::Unbound, symbol, self.tree.span(expr)),
            _ => {}
        }
    }

    fn mention(&mut self, id: BindingId, span: Span, reads: bool) {
        let (frame, binding) = (&self.frame, &mut self.out.bindings[id]);
        let names_itself = binding.function == Some(frame.function);
        self.out.functions[frame.function.index()].is_recursive |= names_itself;
        binding.is_used |= reads && !names_itself;
        if binding.owner != frame.function {
            binding.is_shared |= !names_itself;
            self.out.binding_lists.stage(id);
        } else if binding.kind == BindingKind::Variable && binding.step >= frame.step {
            let name = self.tree.text(binding.name.symbol);
            let help = match binding.hides.is_some() || globals::global(name).is_some() {
                true => "the declaration hides the outer name in its whole function; rename it",
                false => "move the declaration above this",
            };
            let error =
                Diagnostic::new(Code::ForwardReference, span, format!("`{name}` is used before it has a value"));
            let error = error.related(binding.name.span, "declared here").help(help);
            self.error(error);
        } else if binding.holds_functions || frame.in_handler {
            self.out.mentions.stage(Mention::Binding(id));
        }
    }

    /// Reports a global that is named outside the one form that it has.
    fn check_form(&mut self, form: Form, symbol: Symbol, span: Span) {
        let (code, fault, help) = match form {
            Form::Use => (
                Code::UseForm,
                "can only initialise a `def` at the top level of the file",
                "write `def name = use(\"path\")`, with one quoted text",
            ),
            Form::Log => (
                Code::LogForm,
                "is not a value",
                "call a channel, as in `log.console(...)`; logarithms are in `use(\"math\")`",
            ),
            Form::Start => (
                Code::StartForm,
                "must be called directly, with a quoted path",
                "write `$start(callback, \"path\")`: the linker must see every program",
            ),
            Form::Unsupported => (Code::Unsupported, "is not supported in this version", "do without it"),
            _ => return,
        };
        let error = Diagnostic::new(code, span, format!("`{}` {fault}", self.tree.text(symbol)));
        self.error(error.help_if_any((code != Code::Unsupported).then_some(help)));
    }

    #[cold]
    fn unbound(&mut self, code: Code, symbol: Symbol, span: Span) {
        if self.errors.len() >= REPORT_LIMIT {
            return;
        }
        let (tree, name) = (self.tree, self.tree.text(symbol));
        let declared = self.open.iter().flat_map(|&function| &self.out.bindings[self.out.of(function).bindings]);
        let declared = declared.map(|binding| tree.text(binding.name.symbol));
        let before_mark = name.split_once('?').filter(|(before, _)| declared.clone().any(|name| name == *before));
        let globals = globals::all().filter(|global| code == Code::Unbound && global.form != Form::Unsupported);
        let error = Diagnostic::new(code, span, format!("`{name}` is not declared"));
        self.error(if let Some((before, _)) = before_mark {
            error.help(format!(
                "`?` can be part of a name: write `{before} ? a : b` for a ternary, and a plain `.` for `?.`"
            ))
        } else if self.kind.is_builtin() && name.starts_with("__") {
            error.help("a native must be called directly, with one argument for each of its parameters")
        } else if let Some(advice) = advice::for_unbound(name).filter(|_| code == Code::Unbound) {
            let (error, top) = (error.help(advice), Span::at(self.syntax.tokens[0].span.start));
            match advice::is_core_module(name) {
                true => error.fix(format!("Import `{name}`"), top, format!("def {name} = use(\"{name}\")\n")),
                false => error.replace_if_any(span, advice::word_for(name)),
            }
        } else if let Some(near) = closest(name, declared.chain(globals.map(|global| global.name))) {
            error.suggest(span, near)
        } else if name.starts_with('$') {
            error.help("names that start with `$` are endowments, and there is none of this name")
        } else {
            error.help(format!("declare it with `var {name} = ...` at the top level of a function or of the file"))
        });
    }

    fn add_import(&mut self, callee: ExprId, path: Option<&ExprId>, kind: ImportKind) -> bool {
        let Some(&path) = path else { return false };
        let ExprKind::Text(symbol) = self.tree.kind(path) else { return false };
        self.record(callee, Meaning::Import(self.out.imports.len() as u32));
        self.out.imports.push((symbol, kind, path));
        true
    }

    /// Takes the initialiser of a top-level `def`, if it is a well-formed `use`.
    pub(super) fn import(&mut self, value: ExprId) -> bool {
        let ExprKind::Call(callee, arguments) = self.tree.kind(value) else { return false };
        let is_import = arguments.len() == 1
            && self.form_of(callee) == Some(Form::Use)
            && self.add_import(callee, self.tree.expr_lists[arguments].first(), ImportKind::Use);
        if is_import {
            self.raise(Activity::Imports);
        }
        is_import
    }

    /// Takes the callees that have a form of their own. Gives whether it is instead an expression like any other.
    fn callee(&mut self, callee: ExprId, arguments: List<ExprId>) -> bool {
        let meaning = self.look_up(callee);
        let is_quiet = matches!(meaning, Some(Meaning::Global(global)) if global.is_quiet);
        self.raise(if is_quiet { Activity::Panics } else { Activity::Calls });
        match (meaning, self.tree.kind(callee)) {
            (Some(Meaning::Global(global)), _) if global.form == Form::Start => {
                !self.add_import(callee, self.tree.expr_lists[arguments].get(1), ImportKind::Start)
            }
            (Some(Meaning::Unknown), ExprKind::Name(symbol, _)) if self.kind.is_builtin() => {
                let name = self.tree.text(symbol).strip_prefix("__");
                let primitive = name.and_then(|name| globals::primitive(name, arguments.len()));
                let meaning = primitive.map(|(opcode, immediate): (Opcode, u32)| Meaning::Primitive(opcode, immediate));
                meaning.map(|meaning| self.record(callee, meaning)).is_none()
            }
            (_, ExprKind::Member(receiver, _)) => match self.look_up(receiver) {
                Some(log @ Meaning::Global(global)) if global.form == Form::Log => {
                    self.record(receiver, log);
                    false
                }
                _ => true,
            },
            _ => true,
        }
    }

    /// Gives the container that is left to resolve, if the target has one.
    fn target(&mut self, assignment: Assignment, target: ExprId) -> Option<ExprId> {
        match self.tree.kind(target) {
            ExprKind::Member(container, key) => {
                self.check_shape(container, Some(ExprKind::Text(key)));
                Some(container)
            }
            ExprKind::Index(container, key) => {
                self.check_shape(container, Some(self.tree.kind(key)));
                self.expression(key);
                Some(container)
            }
            _ => {
                self.assign(target, assignment != Assignment::Plain);
                None
            }
        }
    }

    fn assign(&mut self, target: ExprId, reads: bool) {
        let (span, (symbol, _)) = (self.tree.span(target), self.name_of(target));
        let (meaning, name) = (self.look_up(target).unwrap_or(Meaning::Unknown), self.tree.text(symbol));
        let id = match meaning {
            Meaning::Local(id) | Meaning::Outer(id, _) => id,
            Meaning::Unknown => return self.unbound(Code::AssignUnbound, symbol, span),
            _ => {
                let error =
                    Diagnostic::new(Code::AssignUnbound, span, format!("`{name}` is built in, and is no variable"));
                return self.error(error.help("assign to a variable of your own, declared with `var`"));
            }
        };
        self.record(target, meaning);
        self.mention(id, span, reads);
        let binding = self.out.bindings[id];
        let (declared, label, help) = match (binding.kind, self.definition_at(id, span)) {
            (BindingKind::Variable, None) => {
                let binding = &mut self.out.bindings[id];
                binding.is_settled &= binding.owner == self.frame.function;
                return binding.is_reassigned = true;
            }
            (BindingKind::Variable, Some((declared, _))) => (declared, "declared with `def`", "declare it with `var`"),
            (BindingKind::Parameter, _) => (binding.name.span, "a parameter", "copy it into a `var`, and change that"),
            _ => (binding.name.span, "the name of a function", "hold the function in a `var`"),
        };
        let error =
            Diagnostic::new(Code::AssignConst, span, format!("`{name}` is a constant, and cannot be assigned to"));
        let error = error.related(declared, label).help(help);
        self.error(match self.syntax.tokens_before(declared.start).last() {
            Some(keyword) if keyword.kind == TokenKind::Keyword(Keyword::Def) => {
                error.fix(format!("Declare `{name}` with `var`"), keyword.span, "var")
            }
            _ => error,
        });
    }

    /// The `def` that makes the binding constant at `span`. One that follows a `var` counts only from where it stands.
    fn definition_at(&self, id: BindingId, span: Span) -> Option<(Span, ExprId)> {
        let binding = &self.out.bindings[id];
        binding.definition.filter(|&(declared, _)| declared == binding.name.span || declared.start < span.start)
    }

    /// The initialiser of the `def` that `expr` names.
    fn defined_value(&self, expr: ExprId) -> Option<ExprId> {
        let ExprKind::Name(symbol, _) = self.tree.kind(expr) else { return None };
        let (_, value) = self.definition_at(self.visible[symbol.0 as usize]?, self.tree.span(expr))?;
        Some(self.tree.ungrouped(value))
    }

    /// Checks a write with this key, or with none, a push.
    fn check_shape(&mut self, container: ExprId, key: Option<ExprKind>) {
        let Some(value) = self.defined_value(container) else { return };
        let (fault, help) = match (self.tree.kind(value), key) {
            (ExprKind::Array(_), Some(ExprKind::Text(_))) => {
                ("is an array, which takes no text key", "start with a record, `{}`, or index with a number")
            }
            (ExprKind::Record(_), Some(ExprKind::Number(_))) => {
                ("is a record, which takes no number key", "start with an array, `[]`, or quote the key")
            }
            (
                ExprKind::Null
                | ExprKind::Logical(_)
                | ExprKind::Number(_)
                | ExprKind::Text(_)
                | ExprKind::Template(_)
                | ExprKind::Regex { .. }
                | ExprKind::Record(_)
                | ExprKind::Function(_),
                None,
            ) => ("is not an array, so nothing can be pushed to it", "start with an array, `[]`"),
            _ => return,
        };
        let message = format!("`{}` {fault}", self.tree.text(self.name_of(container).0));
        let error = Diagnostic::new(Code::Shape, self.tree.span(container), message);
        self.error(error.related(self.tree.span(value), "its value").help(help));
    }

    fn warn_of_member(&mut self, expr: ExprId, container: ExprId, key: Symbol) {
        let kind = match self.tree.kind(self.defined_value(container).unwrap_or(container)) {
            ExprKind::Array(_) => "an array",
            ExprKind::Text(_) | ExprKind::Template(_) => "a text",
            ExprKind::Name(symbol, _)
                if self.visible[symbol.0 as usize].is_none() && self.tree.text(symbol) == "args" =>
            {
                "an array"
            }
            _ => return,
        };
        let (key, span) = (self.tree.text(key), self.tree.span(expr));
        report(self.warnings, || advice::no_member(kind, key, Some(span)));
    }
}

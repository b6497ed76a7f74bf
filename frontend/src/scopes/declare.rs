//! Entering and leaving a function's scope. A name belongs to its whole function, so all are declared on entry.

use pit_diagnostics::{Code, Diagnostic};

use super::{Binding, BindingId, BindingKind, Meaning, Resolver};
use crate::pool::List;
use crate::tree::{ExprId, ExprKind, FunctionId, Item, Name, Tree};
use crate::{Kind, report};

impl Resolver<'_> {
    pub(super) fn declare_all(&mut self, id: FunctionId) {
        if self.kind == Kind::Prelude && id == Tree::TOP {
            return self.export_all();
        }
        let (tree, start) = (self.tree, self.out.bindings.len());
        let function = &tree.functions[id];
        let parameters = &tree.parameters[function.parameters];
        let is_variadic =
            self.kind.is_builtin() && parameters.last().is_some_and(|last| tree.text(last.name.symbol) == "arguments");
        for parameter in &parameters[if is_variadic { parameters.len() - 1 } else { 0 }..] {
            self.declare(parameter.name, BindingKind::Parameter, 0);
        }
        for item in function.items.ids() {
            let step = item.index();
            match tree.items[item] {
                Item::Default(name, _) => self.out.steps[step].binding = self.own(name),
                Item::Var(name, value) => drop(self.declare_variable(name, value, step)),
                Item::Def(name, value) => {
                    let binding = self.declare_variable(name, value, step);
                    let binding = &mut self.out.bindings[binding];
                    binding.definition.get_or_insert((name.span, value));
                    binding.is_settled = true;
                }
                Item::Function(name, function) => {
                    let binding = self.declare(name, BindingKind::Hoisted, step);
                    let binding = &mut self.out.bindings[binding];
                    (binding.function, binding.holds_functions) = (Some(function), true);
                }
                Item::Statement(_) => {}
            }
        }
        if let Some(name) = function.own_name.filter(|&name| self.own(name).is_none()) {
            let binding = self.declare(name, BindingKind::OwnName, 0);
            self.out.bindings[binding].function = Some(id);
        }
        let scope = &mut self.out.functions[id.index()];
        (scope.bindings, scope.is_variadic) = (List::new(start, self.out.bindings.len()), is_variadic);
    }

    /// The prelude's functions are reached by name, as they are from any other unit, so they are no bindings.
    fn export_all(&mut self) {
        self.exported = vec![false; self.tree.symbols.count()];
        for item in &self.tree.items[self.tree.functions[Tree::TOP].items] {
            let span = match *item {
                Item::Function(name, _) if !std::mem::replace(&mut self.exported[name.symbol.0 as usize], true) => {
                    continue;
                }
                Item::Function(name, _) | Item::Default(name, _) | Item::Var(name, _) | Item::Def(name, _) => name.span,
                Item::Statement(statement) => self.tree.statements[statement].span,
            };
            let message = "the prelude holds only function statements, each with a name of its own";
            self.error(Diagnostic::new(Code::DeclPosition, span, message));
        }
    }

    /// The current function's own binding of the name.
    fn own(&self, name: Name) -> Option<BindingId> {
        self.visible[name.symbol.0 as usize].filter(|&binding| self.out.bindings[binding].owner == self.frame.function)
    }

    fn declare_variable(&mut self, name: Name, value: ExprId, step: usize) -> BindingId {
        let id = self.declare(name, BindingKind::Variable, step);
        let binding = &mut self.out.bindings[id];
        binding.function = self.tree.as_function(value);
        binding.is_reassigned = binding.step != step;
        self.out.steps[step].binding = Some(id);
        id
    }

    fn declare(&mut self, name: Name, kind: BindingKind, step: usize) -> BindingId {
        let text = self.tree.text(name.symbol);
        if text.starts_with('$') && !self.kind.is_builtin() {
            let message = format!("`{text}` cannot be declared: names that start with `$` are endowments");
            self.error(Diagnostic::new(Code::DeclEndowment, name.span, message).help("drop the `$`"));
        }
        if let Some(id) = self.own(name) {
            let earlier = self.out.bindings[id];
            if kind != BindingKind::Variable || earlier.kind != kind || earlier.definition.is_some() {
                let (code, message) = match kind {
                    BindingKind::Parameter => (Code::DuplicateParam, format!("two parameters are named `{text}`")),
                    _ => (Code::Redeclare, format!("`{text}` is already declared in this function")),
                };
                let first = earlier.definition.map_or(earlier.name.span, |(span, _)| span);
                let error = Diagnostic::new(code, name.span, message).related(first, "first declared here");
                self.error(error.help("give one of them another name"));
            }
            return id;
        }
        let visible = &mut self.visible[name.symbol.0 as usize];
        let id = self.out.bindings.add(Binding {
            name,
            kind,
            owner: self.frame.function,
            step,
            function: None,
            is_reassigned: false,
            is_shared: false,
            is_read_early: false,
            definition: None,
            is_settled: false,
            is_used: false,
            holds_functions: false,
            is_wanted: false,
            hides: *visible,
        });
        *visible.insert(id)
    }

    pub(super) fn undeclare_all(&mut self, function: FunctionId) {
        for id in self.out.of(function).bindings.ids() {
            let recursive = self.out.bindings[id].function.filter(|&inner| self.out.of(inner).is_recursive);
            let binding = &mut self.out.bindings[id];
            binding.is_shared |= recursive.is_some_and(|inner| !binding.always_denotes(inner));
            self.visible[binding.name.symbol.0 as usize] = binding.hides;
            if !binding.is_used {
                self.warn_unused(id);
            }
        }
    }

    fn warn_unused(&mut self, id: BindingId) {
        let (tree, binding) = (self.tree, &self.out.bindings[id]);
        let name = tree.text(binding.name.symbol);
        if name.starts_with('_') || matches!(binding.kind, BindingKind::Parameter | BindingKind::OwnName) {
            return;
        }
        let is_import = binding.definition.is_some_and(|(_, value)| match tree.kind(value) {
            ExprKind::Call(callee, _) => matches!(self.out.meaning(tree, callee), Some(Meaning::Import(_))),
            _ => false,
        });
        let message = match binding.function {
            _ if is_import => format!("the import `{name}` is never used"),
            Some(_) => format!("the function `{name}` is never used"),
            None => format!("the variable `{name}` is never read"),
        };
        let help = || format!("remove it, or name it `_{name}` to keep it");
        let is_named_once =
            !binding.is_reassigned && binding.function.is_none_or(|function| !self.out.of(function).is_recursive);
        report(self.warnings, || {
            let warning = Diagnostic::new(Code::Unused, binding.name.span, message).help(help());
            warning.replace_if_any(binding.name.span, is_named_once.then(|| format!("_{name}")).as_deref())
        });
    }
}

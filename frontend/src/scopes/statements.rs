//! The static rules of statements: loops, labels and `go`.

use pit_diagnostics::{Code, Diagnostic, Span, closest};

use super::{Activity, Resolver};
use crate::tree::{ExprId, ExprKind, Loop, Name, Statement, StatementId, StatementKind, Tree};

impl Resolver<'_> {
    pub(super) fn statement(&mut self, id: StatementId) {
        let tree = self.tree;
        let Statement { kind, span, .. } = tree.statements[id];
        match kind {
            StatementKind::Block(list) => tree.statement_lists[list].iter().for_each(|&inner| self.statement(inner)),
            StatementKind::If(arms) => {
                for arm in &tree.arms[arms] {
                    self.optional(arm.condition);
                    self.statement(arm.body);
                }
            }
            StatementKind::Loop(parts) => self.any_loop(parts),
            StatementKind::Break(label) => self.loop_control("break", span, label),
            StatementKind::Continue(label) => self.loop_control("continue", span, label),
            StatementKind::Return(value) => {
                self.raise(Activity::Calls);
                self.optional(value);
            }
            StatementKind::Go(call) => {
                self.raise(Activity::Calls);
                self.check_go(span, call);
                self.expression(call);
            }
            StatementKind::Disrupt => self.raise(Activity::Panics),
            StatementKind::Expr(expr) => self.expression(expr),
        }
    }

    fn optional(&mut self, expr: Option<ExprId>) {
        if let Some(expr) = expr {
            self.expression(expr);
        }
    }

    fn labels(&self) -> impl Iterator<Item = Name> {
        self.loops[self.frame.first_loop..].iter().copied().flatten()
    }

    fn find_label(&self, label: Name) -> Option<Name> {
        self.labels().find(|outer| outer.symbol == label.symbol)
    }

    fn any_loop(&mut self, parts: Loop) {
        if let Some(label) = parts.label
            && let Some(outer) = self.find_label(label)
        {
            let message = format!("a loop around this one is already labelled `{}`", self.tree.text(label.symbol));
            let error = Diagnostic::new(Code::Label, label.span, message).related(outer.span, "first used here");
            self.error(error.help("give one of them another label"));
        }
        [parts.start, parts.condition, parts.advance].into_iter().for_each(|clause| self.optional(clause));
        self.loops.push(parts.label);
        self.statement(parts.body);
        self.loops.pop();
    }

    fn loop_control(&mut self, keyword: &str, span: Span, label: Option<Name>) {
        if self.loops.len() == self.frame.first_loop {
            let help = match self.loops.is_empty() {
                true => "to leave a function, write `return`",
                false => "it cannot reach a loop outside its own function; write `return` to leave the function",
            };
            self.error(
                Diagnostic::new(Code::LoopControl, span, format!("`{keyword}` is not inside a loop")).help(help),
            );
        } else if let Some(label) = label.filter(|&label| self.find_label(label).is_none()) {
            let text = self.tree.text(label.symbol);
            let error = Diagnostic::new(Code::Label, label.span, format!("no loop around this is labelled `{text}`"));
            self.error(match closest(text, self.labels().map(|label| self.tree.text(label.symbol))) {
                Some(near) => error.suggest(label.span, near),
                None => error.help(format!("label a loop by writing `{text}:` before it")),
            });
        }
    }

    fn check_go(&mut self, span: Span, call: ExprId) {
        const RETURN: &str = "write `return` in place of `go`";
        if !matches!(self.tree.kind(call), ExprKind::Call(..)) {
            let error = Diagnostic::new(Code::GoNotCall, span, "`go` must be followed by a call, on the same line");
            return self.error(error.help("write `go f(x)`, or `return` for any other value"));
        }
        if self.frame.function == Tree::TOP {
            let error = Diagnostic::new(Code::GoTopLevel, span, "`go` is not inside a function");
            return self.error(error.help("drop the `go`, and make a plain call"));
        }
        let function = &self.tree.functions[self.frame.function];
        if let Some(handler) = function.handler {
            let error = Diagnostic::new(Code::GoWithHandler, span, "`go` cannot leave a function that has a handler");
            self.error(error.related(handler.keyword, "the handler").help(RETURN).replace(span, "return"));
        }
        if let Some(inner) = function.first_inner {
            let error =
                Diagnostic::new(Code::GoWithClosure, span, "`go` cannot leave a function that contains another");
            self.error(error.related(inner, "the inner function").help(RETURN).replace(span, "return"));
        }
    }
}

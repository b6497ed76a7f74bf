//! Items and statements.

use std::ops::Range;

use pit_unit_format::builder::{Constants, Label};
use pit_unit_format::{Opcode, Position};

use super::Lowerer;
use crate::Kind;
use crate::globals::{COUNT_LINE, PROGRAM_RESULT};
use crate::pool::{Id, List};
use crate::scopes::Meaning;
use crate::tree::{Arm, ExprId, ExprKind, Item, Link, Loop, Name, Statement, StatementId, StatementKind, Symbol, Tree};

#[derive(Clone, Copy)]
pub(super) struct OpenLoop {
    label: Option<Symbol>,
    next: Label,
    exit: Label,
}

impl Lowerer<'_> {
    pub(super) fn items(&mut self, steps: Range<usize>) {
        for step in steps {
            if !self.code.is_reachable() {
                return;
            }
            self.prepare(step);
            match (self.tree.items[Id::new(step)], self.scopes.steps[step].binding) {
                (Item::Default(_, default), Some(id)) => {
                    let position = self.position(default);
                    let argument = self.read(id, Meaning::Local(id), position);
                    let value = self.linked(Link::Default, argument, default, position);
                    self.initialise(id, value, position);
                }
                (Item::Var(_, initialiser) | Item::Def(_, initialiser), Some(id)) => {
                    self.count_run(self.position(initialiser));
                    let value = self.value(initialiser);
                    self.initialise(id, value, self.position(initialiser));
                }
                (Item::Statement(statement), _) => self.statement(statement),
                _ => {}
            }
        }
    }

    fn statement(&mut self, id: StatementId) {
        if !self.code.is_reachable() {
            return;
        }
        let Statement { kind, position, .. } = self.tree.statements[id];
        self.count_run(position);
        match kind {
            StatementKind::Block(list) => {
                self.tree.statement_lists[list].iter().for_each(|&inner| self.statement(inner))
            }
            StatementKind::If(arms) => self.if_chain(arms, position),
            StatementKind::Loop(parts) => self.any_loop(parts, position),
            StatementKind::Break(label) => self.code.jump(self.open_loop(label).exit, position),
            StatementKind::Continue(label) => self.code.jump(self.open_loop(label).next, position),
            StatementKind::Return(Some(value)) => self.give(value, position),
            StatementKind::Return(None) => self.code.exit(Opcode::Return, &[Constants::NULL], position),
            StatementKind::Go(call) => self.go(call, position),
            StatementKind::Disrupt => self.code.exit(Opcode::Disrupt, &[], position),
            StatementKind::Expr(expr) => self.effect(expr),
        }
    }

    #[inline]
    fn count_run(&mut self, position: Position) {
        if let Some(first) = self.extras.first_counter
            && let Ok(index) = self.counted.binary_search(&position)
        {
            let counter = self.unit.constants.number(f64::from(first + index as u32));
            let count = self.builtin(COUNT_LINE, position);
            self.code.op(Opcode::Call, 0, &[count, counter], position);
        }
    }

    fn open_loop(&self, label: Option<Name>) -> OpenLoop {
        let is_meant = |open: &&OpenLoop| label.is_none_or(|label| open.label == Some(label.symbol));
        *self.loops.iter().rfind(is_meant).expect("a jump to no loop is an error")
    }

    fn if_chain(&mut self, arms: List<Arm>, position: Position) {
        let done = self.code.label();
        for (index, arm) in self.tree.arms[arms].iter().enumerate() {
            let otherwise = if index + 1 == arms.len() { done } else { self.code.label() };
            if let Some(condition) = arm.condition {
                self.require(condition, otherwise);
            }
            self.statement(arm.body);
            self.code.jump(done, position);
            self.code.enter(otherwise);
        }
    }

    fn any_loop(&mut self, parts: Loop, position: Position) {
        let [header, next, exit] = [(); 3].map(|()| self.code.label());
        parts.start.into_iter().for_each(|start| self.effect(start));
        self.continue_in(header, position);
        if let Some(condition) = parts.condition.filter(|_| !parts.tests_last) {
            self.require(condition, exit);
        }
        self.loops.push(OpenLoop { label: parts.label.map(|label| label.symbol), next, exit });
        self.statement(parts.body);
        self.loops.pop();
        self.continue_in(next, position);
        parts.advance.into_iter().for_each(|advance| self.effect(advance));
        if let Some(condition) = parts.condition.filter(|_| parts.tests_last) {
            self.require(condition, exit);
        }
        self.code.jump(header, position);
        self.code.enter(exit);
    }

    /// `return expr`. Each arm of a ternary returns by itself.
    fn give(&mut self, expr: ExprId, position: Position) {
        let expr = self.tree.ungrouped(expr);
        if let ExprKind::Conditional(parts) = self.tree.kind(expr) {
            return self.each_arm(parts, |lowerer, arm| lowerer.give(arm, position));
        }
        if self.self_tail_call(expr) {
            return;
        }
        let mut value = self.value(expr);
        if self.kind == Kind::Program && self.function == Tree::TOP && value != Constants::NULL {
            let check = self.builtin(PROGRAM_RESULT, position);
            self.code.op(Opcode::Call, 0, &[check, value], position);
            value = Constants::NULL;
        }
        self.code.exit(Opcode::Return, &[value], position);
    }
}

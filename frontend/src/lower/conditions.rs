//! Operators that choose. Each test branches directly on the comparison that decides it, so that the branch tells the
//! linker something about the operands.

use pit_abi::Kinds;
use pit_unit_format::builder::{Label, Variable};
use pit_unit_format::{Constant, Opcode, Operand, Position};

use super::{Lowerer, fold};
use crate::nullness::Nullness;
use crate::pool::List;
use crate::tree::{ExprId, ExprKind, Link};
use crate::{advice, report};

impl Lowerer<'_> {
    pub(super) fn continue_in(&mut self, label: Label, position: Position) {
        self.code.jump(label, position);
        self.code.enter(label);
    }

    /// Carries on if the condition is truthy.
    pub(super) fn require(&mut self, condition: ExprId, otherwise: Label) {
        let next = self.code.label();
        self.test(condition, next, otherwise);
        self.code.enter(next);
    }

    fn branch(&mut self, value: Operand, truthy: Label, falsy: Label, position: Position) {
        match self.unit.constants.get(value) {
            Some(constant) => self.code.jump(if fold::is_truthy(constant) { truthy } else { falsy }, position),
            None => self.code.branch(value, truthy, falsy, position),
        }
    }

    fn test(&mut self, expr: ExprId, truthy: Label, falsy: Label) {
        let position = self.position(expr);
        if let Some(operand) = self.operand_of_logical(expr) {
            return self.test(operand, truthy, falsy);
        }
        match self.tree.kind(expr) {
            ExprKind::Group(inner) => self.test(inner, truthy, falsy),
            ExprKind::Unary(Opcode::Not, operand) => self.test(operand, falsy, truthy),
            ExprKind::NotEqual(left, right) => {
                let operands = [self.value(left), self.value(right)];
                let equal = self.operate(Opcode::Equal, &operands, position);
                self.branch(equal, falsy, truthy, position);
            }
            ExprKind::Conditional(parts) => self.each_arm(parts, |lowerer, arm| lowerer.test(arm, truthy, falsy)),
            ExprKind::Chain(link, operands) => {
                let (leading, last) = self.split_chain(operands);
                for &operand in leading {
                    let next = self.code.label();
                    match link {
                        Link::And => self.test(operand, next, falsy),
                        Link::Or => self.test(operand, truthy, next),
                        Link::Default => {
                            let value = self.value(operand);
                            self.review_default(operand, value, position);
                            self.decide(link, value, next, position);
                            self.branch(value, truthy, falsy, position);
                        }
                        Link::Comma => {
                            self.effect(operand);
                            self.code.jump(next, position);
                        }
                    }
                    self.code.enter(next);
                }
                self.test(last, truthy, falsy);
            }
            _ => {
                let value = self.value(expr);
                self.branch(value, truthy, falsy, position);
            }
        }
    }

    /// Carries on if `value` is the result of its chain, and otherwise goes to `next`.
    fn decide(&mut self, link: Link, value: Operand, next: Label, position: Position) {
        let decided = self.code.label();
        match link {
            Link::And => self.branch(value, next, decided, position),
            Link::Or => self.branch(value, decided, next, position),
            Link::Default => {
                let is_null = self.is(Kinds::NULL, value, position);
                self.branch(is_null, next, decided, position);
            }
            Link::Comma => self.code.jump(next, position),
        }
        self.code.enter(decided);
    }

    /// Warns if `left`, which has this value and is about to be tested at `position`, needs no default.
    pub(super) fn review_default(&mut self, left: ExprId, value: Operand, position: Position) {
        if !self.code.is_reachable() {
            return;
        }
        let span = self.tree.span(left);
        match (self.judge.nullness(left), self.unit.constants.get(value)) {
            (Nullness::Possible, _) | (_, Some(Constant::Null)) => {}
            (Nullness::Never, _) | (_, Some(_)) => report(&mut self.warnings, || advice::never_null(span)),
            // A chain's tests share its position, which therefore names only the first.
            (Nullness::Computed, None) if self.position(left) == position => {
                self.computed_defaults.push((position, span));
            }
            (Nullness::Computed, None) => {}
        }
    }

    /// Lowers each arm of a ternary under its conditions. `arm` must end its block.
    pub(super) fn each_arm(&mut self, parts: List<ExprId>, mut arm: impl FnMut(&mut Self, ExprId)) {
        let (pairs, last) = self.split_chain(parts);
        for &[condition, result] in pairs.as_chunks().0 {
            let otherwise = self.code.label();
            self.require(condition, otherwise);
            arm(self, result);
            self.code.enter(otherwise);
        }
        arm(self, last);
    }

    /// Evaluates an expression whose value is not needed.
    pub(super) fn effect(&mut self, expr: ExprId) {
        let position = self.position(expr);
        match self.tree.kind(self.tree.ungrouped(expr)) {
            ExprKind::Chain(link @ (Link::And | Link::Or), operands) => {
                let ((leading, last), done) = (self.split_chain(operands), self.code.label());
                for &operand in leading {
                    let next = self.code.label();
                    if link == Link::And {
                        self.test(operand, next, done)
                    } else {
                        self.test(operand, done, next)
                    }
                    self.code.enter(next);
                }
                self.effect(last);
                self.continue_in(done, position);
            }
            _ => drop(self.value(expr)),
        }
    }

    pub(super) fn conditional(&mut self, parts: List<ExprId>, position: Position) -> Operand {
        let mut choice = self.choice(position);
        self.each_arm(parts, |lowerer, arm| {
            let value = lowerer.value(arm);
            lowerer.choose(&mut choice, value);
        });
        self.chosen(choice)
    }

    pub(super) fn chain(&mut self, link: Link, operands: List<ExprId>, position: Position) -> Operand {
        let (leading, last) = self.split_chain(operands);
        if link == Link::Comma {
            leading.iter().for_each(|&operand| self.effect(operand));
            return self.value(last);
        }
        let mut choice = self.choice(position);
        for &(mut operand) in leading {
            let next = self.code.label();
            // In `a && b || c`, a falsy `a` is never the result, so it need only be tested.
            if let ExprKind::Chain(Link::And, inner) = self.tree.kind(self.tree.ungrouped(operand))
                && link == Link::Or
            {
                let (guards, last) = self.split_chain(inner);
                guards.iter().for_each(|&guard| self.require(guard, next));
                operand = last;
            }
            let value = self.value(operand);
            if link == Link::Default {
                self.review_default(operand, value, position);
            }
            self.choose_if_decisive(&mut choice, link, value, next);
        }
        let value = self.value(last);
        self.choose(&mut choice, value);
        self.chosen(choice)
    }

    /// `left LINK right`, where the left operand has been evaluated.
    pub(super) fn linked(&mut self, link: Link, left: Operand, right: ExprId, position: Position) -> Operand {
        let (mut choice, next) = (self.choice(position), self.code.label());
        self.choose_if_decisive(&mut choice, link, left, next);
        let value = self.value(right);
        self.choose(&mut choice, value);
        self.chosen(choice)
    }

    fn choice(&mut self, position: Position) -> Choice {
        Choice { result: self.code.variable(), done: self.code.label(), position, first: None, varies: false }
    }

    fn choose(&mut self, choice: &mut Choice, value: Operand) {
        if self.code.is_reachable() {
            choice.varies |= *choice.first.get_or_insert(value) != value;
        }
        self.code.write(choice.result, value);
        self.code.jump(choice.done, choice.position);
    }

    fn choose_if_decisive(&mut self, choice: &mut Choice, link: Link, value: Operand, next: Label) {
        self.decide(link, value, next, choice.position);
        self.choose(choice, value);
        self.code.enter(next);
    }

    fn chosen(&mut self, choice: Choice) -> Operand {
        self.code.enter(choice.done);
        choice.first.filter(|_| !choice.varies).unwrap_or_else(|| self.code.read(choice.result))
    }
}

impl<'tree> Lowerer<'tree> {
    fn split_chain(&self, list: List<ExprId>) -> (&'tree [ExprId], ExprId) {
        let (&last, leading) = self.list(list).split_last().expect("a chain has operands");
        (leading, last)
    }
}

/// A value that one of several paths supplies. If they all supply one constant, it can still be folded.
struct Choice {
    result: Variable,
    done: Label,
    position: Position,
    first: Option<Operand>,
    varies: bool,
}

//! Expressions that give a value: names, operators and assignments.

use pit_abi::Kinds;
use pit_unit_format::builder::Constants;
use pit_unit_format::{Constant, Opcode, Operand, Position};

use super::{Lowerer, fold};
use crate::globals::Form;
use crate::scopes::Meaning;
use crate::tree::{Assignment, ExprId, ExprKind, Link};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, mut expr: ExprId) -> Operand {
        let floor = self.spine.len();
        let mut value = loop {
            let left = match self.tree.kind(expr) {
                ExprKind::Binary(_, left, _)
                | ExprKind::NotEqual(left, _)
                | ExprKind::Member(left, _)
                | ExprKind::Index(left, _)
                | ExprKind::Pop(left) => left,
                ExprKind::Call(callee, arguments) => match self.special_call(expr, callee, arguments) {
                    Some(result) => break result,
                    None => self.begin_call(callee, arguments),
                },
                _ => break self.operand(expr),
            };
            self.spine.push(expr);
            expr = left;
        };
        while self.spine.len() > floor
            && let Some(waiting) = self.spine.pop()
        {
            value = self.complete(waiting, value);
        }
        value
    }

    /// The rest of an expression whose left operand has this value.
    fn complete(&mut self, expr: ExprId, left: Operand) -> Operand {
        let position = self.position(expr);
        match self.tree.kind(expr) {
            ExprKind::Binary(opcode, left_expr, right) => self.binary(opcode, left, [left_expr, right], position),
            ExprKind::NotEqual(left_expr, right) => {
                let equal = self.binary(Opcode::Equal, left, [left_expr, right], position);
                self.operate(Opcode::Not, &[equal], position)
            }
            ExprKind::Pop(_) => self.code.op(Opcode::Pop, 0, &[left], position),
            ExprKind::Call(callee, arguments) => {
                let start = self.finish_callee(callee, arguments, left);
                let (result, names) = (self.op_of_stack(Opcode::Call, 0, start, position), self.names_of_call(callee));
                self.code.name_operands(names);
                result
            }
            _ => {
                let key = self.key(expr);
                self.code.op(Opcode::Get, 0, &[left, key], position)
            }
        }
    }

    fn key(&mut self, access: ExprId) -> Operand {
        match self.tree.kind(access) {
            ExprKind::Member(_, name) => self.text(name),
            ExprKind::Index(_, key) => self.value(key),
            _ => unreachable!("only an access has a key"),
        }
    }

    /// The container and the key of `x.name` or `x[key]`.
    fn field(&mut self, access: ExprId) -> [Operand; 2] {
        match self.tree.kind(access) {
            ExprKind::Member(container, _) | ExprKind::Index(container, _) => [self.value(container), self.key(access)],
            _ => unreachable!("any other target is an error"),
        }
    }

    /// An expression that has no left operand.
    fn operand(&mut self, expr: ExprId) -> Operand {
        let position = self.position(expr);
        match self.tree.kind(expr) {
            ExprKind::Null => Constants::NULL,
            ExprKind::Logical(truth) => Constants::logical(truth),
            ExprKind::Number(number) => self.unit.constants.number(number),
            ExprKind::Text(text) => self.text(text),
            ExprKind::Template(parts) => self.template(parts, position),
            ExprKind::Regex { body, flags } => {
                let operands = [self.text(body), self.text(flags)];
                self.code.op(Opcode::Regex, 0, &operands, position)
            }
            ExprKind::Functino(name) => self.builtin(self.tree.text(name), position),
            ExprKind::Name(name, _) => match self.scopes.meaning(self.tree, expr) {
                Some(meaning @ (Meaning::Local(id) | Meaning::Outer(id, _))) => self.read(id, meaning, position),
                Some(Meaning::Global(global)) => self.global(global.form, global.function, position),
                _ => self.builtin(self.tree.text(name), position),
            },
            ExprKind::Group(inner) => self.value(inner),
            ExprKind::Array(elements) => self.array(elements, position),
            ExprKind::Record(fields) => self.record(fields, position),
            ExprKind::Function(function) => self.closure(function),
            ExprKind::Unary(opcode, operand) => {
                let operand = self.value(operand);
                self.operate(opcode, &[operand], position)
            }
            ExprKind::Chain(link, operands) => self.chain(link, operands, position),
            ExprKind::Conditional(parts) => self.conditional(parts, position),
            ExprKind::Assign(assignment, target, value) => self.assign(assignment, target, value, position),
            ExprKind::Push(array, value) => {
                let operands = [self.value(array), self.value(value)];
                self.code.op(Opcode::Push, 0, &operands, position);
                operands[1]
            }
            ExprKind::Delete(target) => {
                let field = self.field(target);
                self.code.op(Opcode::Delete, 0, &field, position);
                Constants::logical(true)
            }
            _ => unreachable!("the rest have a left operand, or are errors"),
        }
    }

    fn global(&mut self, form: Form, function: &str, position: Position) -> Operand {
        if form == Form::Pi {
            return self.unit.constants.number(std::f64::consts::PI);
        }
        let function = self.builtin(function, position);
        if form == Form::Getter { self.code.op(Opcode::Call, 0, &[function], position) } else { function }
    }

    /// An operator whose left operand has been evaluated.
    fn binary(&mut self, opcode: Opcode, left: Operand, written: [ExprId; 2], position: Position) -> Operand {
        let right = self.value(written[1]);
        let result = self.operate(opcode, &[left, right], position);
        let panic_names_operands = matches!(
            opcode,
            Opcode::Add
                | Opcode::Join
                | Opcode::JoinSpaced
                | Opcode::Less
                | Opcode::LessEqual
                | Opcode::Greater
                | Opcode::GreaterEqual
        );
        if panic_names_operands && !result.is_constant() && !self.kind.is_builtin() {
            let names = written.map(|operand| self.bare_name(operand));
            self.code.name_operands(names);
        }
        result
    }

    fn bare_name(&mut self, expr: ExprId) -> u32 {
        let ExprKind::Name(symbol, _) = self.tree.kind(expr) else { return 0 };
        let name = &mut self.names[symbol.0 as usize];
        if *name == 0 {
            *name = self.unit.name(self.tree.text(symbol));
        }
        *name
    }

    /// An operation with no immediate, folded if it can be.
    pub(super) fn operate(&mut self, opcode: Opcode, operands: &[Operand], position: Position) -> Operand {
        if let Some(folded) = fold::fold(&mut self.unit.constants, opcode, operands) {
            return folded;
        }
        if let (Opcode::Equal, &[left, right]) = (opcode, operands) {
            for (value, other) in [(left, right), (right, left)] {
                if let Some(constant @ (Constant::Null | Constant::Logical(_))) = self.unit.constants.get(other) {
                    return self.is(fold::kind(constant), value, position);
                }
            }
        }
        self.code.op(opcode, 0, operands, position)
    }

    pub(super) fn is(&mut self, kinds: Kinds, value: Operand, position: Position) -> Operand {
        match self.unit.constants.get(value) {
            Some(constant) => Constants::logical(kinds.meets(fold::kind(constant))),
            None => self.code.op(Opcode::Is, kinds.0.into(), &[value], position),
        }
    }

    fn assign(&mut self, assignment: Assignment, target: ExprId, value: ExprId, position: Position) -> Operand {
        if let Some(meaning @ (Meaning::Local(id) | Meaning::Outer(id, _))) = self.scopes.meaning(self.tree, target) {
            let read = |lowerer: &mut Self| lowerer.read(id, meaning, position);
            let (stored, result) = self.combine(assignment, [target, value], position, read);
            self.write(id, stored, position);
            return result;
        }
        let [container, key] = self.field(target);
        let read = |lowerer: &mut Self| lowerer.code.op(Opcode::Get, 0, &[container, key], lowerer.position(target));
        let (stored, result) = self.combine(assignment, [target, value], position, read);
        self.code.op(Opcode::Set, 0, &[container, key, stored], position);
        result
    }

    /// What an assignment stores, and what it gives.
    fn combine(
        &mut self,
        assignment: Assignment,
        written @ [target, value]: [ExprId; 2],
        position: Position,
        read: impl FnOnce(&mut Self) -> Operand,
    ) -> (Operand, Operand) {
        let old = if assignment == Assignment::Plain { Constants::NULL } else { read(self) };
        if assignment == Assignment::Linked(Link::Default) {
            self.review_default(target, old, position);
        }
        let new = match assignment {
            Assignment::Plain => self.value(value),
            Assignment::Compound(opcode) | Assignment::Postfix(opcode) => self.binary(opcode, old, written, position),
            Assignment::Linked(link) => self.linked(link, old, value, position),
        };
        (new, if matches!(assignment, Assignment::Postfix(_)) { old } else { new })
    }
}

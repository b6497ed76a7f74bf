//! Calls. The arguments are evaluated before the callee, so they wait on the stack above a slot for it.

use pit_abi::tables::MEMBER_MARK;
use pit_unit_format::builder::Constants;
use pit_unit_format::{Opcode, Operand, Position};

use super::Lowerer;
use crate::globals::{self, CHANNELS, Form, OTHER_CHANNEL};
use crate::pool::List;
use crate::scopes::{ImportKind, Meaning};
use crate::tree::{ExprId, ExprKind, Symbol};

impl Lowerer<'_> {
    /// Gives the height of the stack before them.
    fn push_all(&mut self, exprs: List<ExprId>) -> usize {
        let start = self.stack.len();
        for &expr in self.list(exprs) {
            let value = self.value(expr);
            self.stack.push(value);
        }
        start
    }

    /// Gives the index of the slot for the callee.
    fn push_arguments(&mut self, arguments: List<ExprId>) -> usize {
        self.stack.push(Constants::NULL);
        self.push_all(arguments) - 1
    }

    /// Evaluates the arguments, and gives what is next: the receiver of a dot call, or else the callee.
    pub(super) fn begin_call(&mut self, callee: ExprId, arguments: List<ExprId>) -> ExprId {
        self.push_arguments(arguments);
        if let ExprKind::Member(receiver, _) = self.tree.kind(callee) { receiver } else { callee }
    }

    /// Takes the value of what `begin_call` gave, and gives where the call's operands start on the stack.
    pub(super) fn finish_callee(&mut self, callee: ExprId, arguments: List<ExprId>, mut value: Operand) -> usize {
        if let ExprKind::Member(_, name) = self.tree.kind(callee) {
            let key = self.text(name);
            value = self.code.op(Opcode::Method, 0, &[value, key], self.position(callee));
        }
        let start = self.stack.len() - arguments.len() - 1;
        self.stack[start] = value;
        start
    }

    /// The operand names of a call, by which its panic says which member is no function.
    pub(super) fn names_of_call(&mut self, callee: ExprId) -> [u32; 2] {
        match self.tree.kind(callee) {
            ExprKind::Member(_, name) if !self.kind.is_builtin() => {
                let member = &mut self.members[name.0 as usize];
                if *member == 0 {
                    *member = self.unit.name(&format!("{MEMBER_MARK}{}", self.tree.text(name)));
                }
                [*member, 0]
            }
            _ => [0; 2],
        }
    }

    pub(super) fn form_of(&self, expr: ExprId) -> Option<Form> {
        match self.scopes.meaning(self.tree, expr)? {
            Meaning::Global(global) => Some(global.form),
            _ => None,
        }
    }

    /// The `x` of `logical(x)`.
    pub(super) fn operand_of_logical(&self, expr: ExprId) -> Option<ExprId> {
        let ExprKind::Call(callee, arguments) = self.tree.kind(expr) else { return None };
        (arguments.len() == 1 && self.form_of(callee) == Some(Form::Truth)).then(|| self.list(arguments)[0])
    }

    /// Lowers a call that is not the evaluation of its callee and a `call`; gives nothing for one that is.
    pub(super) fn special_call(&mut self, call: ExprId, callee: ExprId, arguments: List<ExprId>) -> Option<Operand> {
        let position = self.position(call);
        if let ExprKind::Member(receiver, channel) = self.tree.kind(callee) {
            self.form_of(receiver).filter(|&form| form == Form::Log)?;
            self.log(channel, arguments, position);
            return Some(Constants::NULL);
        }
        match self.scopes.meaning(self.tree, callee)? {
            Meaning::Global(global) => self.intrinsic(global.form, arguments, position),
            Meaning::Primitive(opcode, immediate) => {
                let start = self.push_all(arguments);
                Some(self.op_of_stack(opcode, immediate, start, position))
            }
            Meaning::Import(index) if self.scopes.imports[index as usize].1 == ImportKind::Use => {
                Some(self.code.op(Opcode::Import, index, &[], position))
            }
            Meaning::Import(index) => {
                let start = self.push_arguments(arguments);
                self.stack[start + 2] = self.code.op(Opcode::Program, index, &[], position);
                Some(self.call_builtin("$start", start, position))
            }
            _ => None,
        }
    }

    /// A call on a channel that is off leaves nothing, not even its arguments.
    fn log(&mut self, channel: Symbol, arguments: List<ExprId>, position: Position) {
        let name = self.tree.text(channel);
        if let Some((_, function)) = CHANNELS.iter().find(|(usual, _)| *usual == name) {
            let start = self.push_arguments(arguments);
            self.call_builtin(function, start, position);
        } else if self.extras.channels.iter().any(|chosen| chosen == name) {
            let (start, label) = (self.push_arguments(arguments), self.text(channel));
            self.stack.insert(start + 1, label);
            self.call_builtin(OTHER_CHANNEL, start, position);
        }
    }

    fn call_builtin(&mut self, name: &str, start: usize, position: Position) -> Operand {
        self.stack[start] = self.builtin(name, position);
        self.op_of_stack(Opcode::Call, 0, start, position)
    }

    fn intrinsic(&mut self, form: Form, arguments: List<ExprId>, position: Position) -> Option<Operand> {
        Some(match (form, self.list(arguments)) {
            (Form::Operation(opcode), arguments) if globals::takes(opcode, arguments.len()) => {
                let mut operands = [Constants::NULL; 2];
                for (operand, &argument) in operands.iter_mut().zip(arguments) {
                    *operand = self.value(argument);
                }
                let result = self.operate(opcode, &operands[..arguments.len()], position);
                if opcode.has_result() { result } else { Constants::NULL }
            }
            (Form::Operation(opcode @ (Opcode::Min | Opcode::Max)), [_, _, _, ..]) => {
                let start = self.push_all(arguments);
                let operands = self.stack.split_off(start);
                // The first meets itself, or an array before a null would pass for the only argument.
                operands.iter().fold(operands[0], |best, &next| self.operate(opcode, &[best, next], position))
            }
            (Form::Predicate(kinds), &[argument]) => {
                let value = self.value(argument);
                self.is(kinds, value, position)
            }
            (Form::Truth, &[argument]) => {
                let value = self.value(argument);
                let is_falsy = self.operate(Opcode::Not, &[value], position);
                self.operate(Opcode::Not, &[is_falsy], position)
            }
            _ => return None,
        })
    }

    /// Lowers a call in tail position as a jump back to the start, if it is sure to call the running function.
    pub(super) fn self_tail_call(&mut self, call: ExprId) -> bool {
        let (Some(restart), ExprKind::Call(callee, arguments)) = (self.restart, self.tree.kind(call)) else {
            return false;
        };
        let is_self = match (self.scopes.meaning(self.tree, callee), self.tree.kind(callee)) {
            (Some(Meaning::Local(id) | Meaning::Outer(id, _)), _) => {
                self.scopes.bindings[id].always_denotes(self.function)
            }
            (Some(Meaning::Private), ExprKind::Name(name, _)) => {
                self.is_exported && self.tree.functions[self.function].title == Some(name)
            }
            _ => false,
        };
        if is_self {
            let start = self.push_all(arguments);
            let values = self.stack.drain(start..).chain(std::iter::repeat(Constants::NULL));
            for (&variable, value) in self.arguments.iter().zip(values) {
                self.code.write(variable, value);
            }
            self.code.jump(restart, self.position(call));
        }
        is_self
    }

    pub(super) fn go(&mut self, call: ExprId, position: Position) {
        let ExprKind::Call(callee, arguments) = self.tree.kind(call) else {
            unreachable!("any other `go` is an error")
        };
        if self.self_tail_call(call) {
            return;
        }
        // `length` may call a record's function, and the rest of the special calls run none of the program's.
        let may_call_back = self.form_of(callee) == Some(Form::Operation(Opcode::Length));
        if !may_call_back && let Some(result) = self.special_call(call, callee, arguments) {
            return self.code.exit(Opcode::Return, &[result], position);
        }
        let first = self.begin_call(callee, arguments);
        let value = self.value(first);
        let start = self.finish_callee(callee, arguments, value);
        let names = self.names_of_call(callee);
        self.code.tail_call(&self.stack[start..], names, self.tree.exprs[call].position);
        self.stack.truncate(start);
    }
}

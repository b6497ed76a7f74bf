//! Arrays, records and templates. A long one is built in steps, so that few values are ever live at once.

use pit_unit_format::{Constant, LIST_LIMIT, Opcode, Operand, Position};

use super::Lowerer;
use crate::pool::List;
use crate::scopes::Meaning;
use crate::tree::{ExprId, ExprKind};

impl Lowerer<'_> {
    pub(super) fn array(&mut self, elements: List<ExprId>, position: Position) -> Operand {
        let (start, mut all_constant) = (self.stack.len(), true);
        let mut elements = self.list(elements).iter();
        let mut overflow = None;
        for &element in elements.by_ref() {
            let value = self.value(element);
            all_constant &= value.is_constant();
            if self.stack.len() - start >= LIST_LIMIT && !all_constant {
                overflow = Some(value);
                break;
            }
            self.stack.push(value);
        }
        let array = self.op_of_stack(Opcode::NewArray, 0, start, position);
        while let Some(value) = overflow {
            self.code.op(Opcode::Push, 0, &[array, value], position);
            overflow = elements.next().map(|&element| self.value(element));
        }
        array
    }

    pub(super) fn record(&mut self, fields: List<ExprId>, position: Position) -> Operand {
        let start = self.stack.len();
        let mut fields = self.list(fields).as_chunks().0.iter();
        let mut overflow = None;
        for &[key, value] in fields.by_ref() {
            let pair = [self.value(key), self.value(value)];
            if !self.insert_pair(start, pair) {
                overflow = Some(pair);
                break;
            }
        }
        let record = self.op_of_stack(Opcode::NewRecord, 0, start, position);
        while let Some([key, value]) = overflow {
            self.code.op(Opcode::Set, 0, &[record, key, value], position);
            overflow = fields.next().map(|pair| pair.map(|part| self.value(part)));
        }
        record
    }

    /// Adds to the sorted pairs on the stack from `start`, if the key is a constant text and there is room.
    fn insert_pair(&mut self, start: usize, pair @ [key, value]: [Operand; 2]) -> bool {
        let text = |key| match self.unit.constants.get(key) {
            Some(Constant::Text(text)) => Some(text),
            _ => None,
        };
        let (Some(wanted), (pairs, _)) = (text(key), self.stack[start..].as_chunks::<2>()) else { return false };
        match pairs.binary_search_by_key(&Some(wanted), |&[key, _]| text(key)) {
            Ok(index) => self.stack[start + 2 * index + 1] = value,
            Err(_) if pairs.len() == LIST_LIMIT => return false,
            Err(index) => {
                self.stack.extend(pair);
                self.stack[start + 2 * index..].rotate_right(2);
            }
        }
        true
    }

    pub(super) fn template(&mut self, parts: List<ExprId>, position: Position) -> Operand {
        let (start, parts) = (self.stack.len(), self.list(parts));
        let last_effect = parts.iter().rposition(|&part| !self.changes_nothing(part)).unwrap_or(0);
        for (index, &part) in parts.iter().enumerate() {
            let mut value = self.value(part);
            if index < last_effect && !value.is_constant() && !self.has_no_parts(part) {
                value = self.code.op(Opcode::Display, 0, &[value], position);
            }
            self.stack.push(value);
        }
        while self.stack.len() - start > LIST_LIMIT {
            let parts = self.stack.split_off(start);
            self.stack.extend(parts.chunks(LIST_LIMIT).map(|chunk| self.code.op(Opcode::Template, 0, chunk, position)));
        }
        match self.stack[start..] {
            [] => self.unit.constants.text(""),
            [only] if matches!(self.unit.constants.get(only), Some(Constant::Text(_))) => self.stack.remove(start),
            _ => self.op_of_stack(Opcode::Template, 0, start, position),
        }
    }

    /// Whether the value is surely no array, record or blob, so that its display form cannot change.
    fn has_no_parts(&self, expr: ExprId) -> bool {
        matches!(
            self.tree.kind(self.tree.ungrouped(expr)),
            ExprKind::Binary(..) | ExprKind::NotEqual(..) | ExprKind::Unary(..) | ExprKind::Template(_)
        )
    }

    /// Whether evaluating it surely leaves every array, record and blob as it was.
    fn changes_nothing(&self, mut expr: ExprId) -> bool {
        let all = |list| self.list(list).iter().all(|&expr| self.changes_nothing(expr));
        loop {
            expr = match self.tree.kind(expr) {
                ExprKind::Null
                | ExprKind::Logical(_)
                | ExprKind::Number(_)
                | ExprKind::Text(_)
                | ExprKind::Name(..) => {
                    return true;
                }
                ExprKind::Group(left) | ExprKind::Unary(_, left) | ExprKind::Member(left, _) => left,
                ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) | ExprKind::NotEqual(left, right)
                    if self.changes_nothing(right) =>
                {
                    left
                }
                ExprKind::Chain(_, list) | ExprKind::Conditional(list) => return all(list),
                ExprKind::Call(callee, arguments) => {
                    let callee = self.scopes.meaning(self.tree, callee);
                    return matches!(callee, Some(Meaning::Global(global)) if global.is_quiet) && all(arguments);
                }
                _ => return false,
            }
        }
    }
}

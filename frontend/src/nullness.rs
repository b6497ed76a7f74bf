//! Whether an expression can be null, going by the source alone. It shapes warnings, and no code.
//!
//! A parameter, a member or a function's result counts as possibly null even if this program never makes it so, since
//! a default for one is a fair precaution.

use pit_unit_format::Opcode;
use rustc_hash::FxHashMap;

use crate::globals::Form;
use crate::pool::Id;
use crate::scopes::{BindingId, BindingKind, Meaning, Scopes};
use crate::tree::{Assignment, ExprId, ExprKind, Item, Link, Tree};

/// How many expressions one question looks at.
const STEP_LIMIT: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nullness {
    Never,
    /// Only if arithmetic or an intrinsic fails on values that the source gives it.
    Computed,
    Possible,
}

pub struct Judge<'tree> {
    tree: &'tree Tree,
    scopes: &'tree Scopes,
    /// By a variable's index: its initialisers and assignments. Most files never need them.
    writes: Option<FxHashMap<usize, Vec<ExprId>>>,
    /// The variables whose writes are being judged.
    open: Vec<BindingId>,
    steps: u32,
}

impl<'tree> Judge<'tree> {
    pub fn new(tree: &'tree Tree, scopes: &'tree Scopes) -> Self {
        Self { tree, scopes, writes: None, open: Vec::new(), steps: 0 }
    }

    pub fn nullness(&mut self, expr: ExprId) -> Nullness {
        self.steps = 0;
        self.expression(expr)
    }

    fn expression(&mut self, expr: ExprId) -> Nullness {
        self.steps += 1;
        let tree = self.tree;
        match tree.kind(expr) {
            _ if self.steps > STEP_LIMIT => Nullness::Possible,
            ExprKind::Number(number) if !number.is_finite() => Nullness::Possible,
            ExprKind::Logical(_)
            | ExprKind::Number(_)
            | ExprKind::Text(_)
            | ExprKind::Template(_)
            | ExprKind::Regex { .. }
            | ExprKind::Functino(_)
            | ExprKind::Array(_)
            | ExprKind::Record(_)
            | ExprKind::Function(_)
            | ExprKind::Unary(..)
            | ExprKind::NotEqual(..)
            | ExprKind::Delete(_) => Nullness::Never,
            ExprKind::Null | ExprKind::Member(..) | ExprKind::Index(..) | ExprKind::Pop(_) | ExprKind::Invalid => {
                Nullness::Possible
            }
            ExprKind::Name(..) => match self.scopes.meaning(tree, expr) {
                Some(Meaning::Local(id) | Meaning::Outer(id, _)) => self.variable(id),
                Some(Meaning::Global(global)) if global.name != "$overling" => Nullness::Never,
                _ => Nullness::Possible,
            },
            ExprKind::Group(value) | ExprKind::Push(_, value) | ExprKind::Assign(Assignment::Plain, _, value) => {
                self.expression(value)
            }
            ExprKind::Binary(opcode, left, right)
            | ExprKind::Assign(Assignment::Compound(opcode) | Assignment::Postfix(opcode), left, right) => {
                self.operator(opcode, left, right)
            }
            ExprKind::Assign(Assignment::Linked(link), left, right) => self.chain(link, &[left, right]),
            ExprKind::Chain(link, operands) => self.chain(link, &tree.expr_lists[operands]),
            ExprKind::Conditional(parts) => {
                let parts = &tree.expr_lists[parts];
                self.worst(parts.iter().skip(1).step_by(2).chain(parts.last()))
            }
            ExprKind::Call(callee, arguments) => match self.scopes.meaning(tree, callee) {
                Some(Meaning::Global(global)) if matches!(global.form, Form::Predicate(_) | Form::Truth) => {
                    Nullness::Never
                }
                Some(Meaning::Global(global)) if global.is_quiet || global.form == Form::Operation(Opcode::Length) => {
                    self.worst(&tree.expr_lists[arguments]).max(Nullness::Computed)
                }
                _ => Nullness::Possible,
            },
        }
    }

    fn worst<'list>(&mut self, exprs: impl IntoIterator<Item = &'list ExprId>) -> Nullness {
        let mut worst = Nullness::Never;
        for &expr in exprs {
            worst = worst.max(self.expression(expr));
            if worst == Nullness::Possible {
                break;
            }
        }
        worst
    }

    fn chain(&mut self, link: Link, operands: &[ExprId]) -> Nullness {
        match link {
            Link::And => self.worst(operands),
            Link::Or | Link::Comma => self.worst(operands.last()),
            Link::Default => self.worst(operands.first()).min(self.worst(operands.last())),
        }
    }

    fn operator(&mut self, opcode: Opcode, left: ExprId, right: ExprId) -> Nullness {
        let operands = match opcode {
            Opcode::Add | Opcode::Subtract => Nullness::Computed,
            // A default is a fair guard for a product of two unknowns, which may overflow, or an unknown divisor.
            Opcode::Multiply => self.expression(right).min(self.expression(left)),
            Opcode::Divide | Opcode::Modulo => self.expression(right),
            Opcode::FloorDivide | Opcode::Power => self.worst(&[left, right]),
            _ => return Nullness::Never,
        };
        operands.max(Nullness::Computed)
    }

    fn variable(&mut self, id: BindingId) -> Nullness {
        let (tree, scopes) = (self.tree, self.scopes);
        let binding = &scopes.bindings[id];
        // A handler may run before any of its function's declarations has.
        let may_be_unset = binding.is_read_early || tree.functions[binding.owner].handler.is_some();
        if binding.kind != BindingKind::Variable || may_be_unset {
            return Nullness::Possible;
        }
        // A variable's own value adds nothing to what it may be.
        if self.open.contains(&id) {
            return Nullness::Never;
        }
        let writes = &self.writes.get_or_insert_with(|| writes(tree, scopes))[&id.index()];
        if writes.len() > STEP_LIMIT as usize {
            return Nullness::Possible;
        }
        let writes = writes.clone();
        self.open.push(id);
        let nullness = self.worst(&writes);
        self.open.pop();
        nullness
    }
}

fn writes(tree: &Tree, scopes: &Scopes) -> FxHashMap<usize, Vec<ExprId>> {
    let mut writes = FxHashMap::<usize, Vec<ExprId>>::default();
    for (index, step) in scopes.steps.iter().enumerate() {
        if let (Some(id), Item::Var(_, value) | Item::Def(_, value)) = (step.binding, tree.items[Id::new(index)]) {
            writes.entry(id.index()).or_default().push(value);
        }
    }
    for expr in (0..tree.exprs.len()).map(ExprId::new) {
        if let ExprKind::Assign(_, target, _) = tree.kind(expr)
            && let Some(Meaning::Local(id) | Meaning::Outer(id, _)) = scopes.meaning(tree, target)
        {
            writes.entry(id.index()).or_default().push(expr);
        }
    }
    writes
}

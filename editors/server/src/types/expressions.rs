//! The types of expressions, bindings and results.

use std::sync::Arc;

use pit_abi::Kinds;
use pit_facts::Fact;
use pit_frontend::globals::{Form, Global};
use pit_frontend::scopes::{BindingId, BindingKind, ImportKind, Meaning};
use pit_frontend::tree::{Assignment, ExprId, ExprKind, FunctionId, Link, Tree};
use pit_frontend::{Token, TokenKind};
use pit_packages::Embedding;
use pit_unit_format::Opcode;

use super::{Object, Subject, Type, Types};
use crate::file::File;

const ACCESSES: &[Opcode] = &[Opcode::Get, Opcode::Method];
/// With what calls of intrinsics become.
const CALLS: &[Opcode] =
    &[Opcode::Call, Opcode::Pop, Opcode::Length, Opcode::Floor, Opcode::Abs, Opcode::Min, Opcode::Max];
const LITERALS: &[Opcode] = &[Opcode::NewRecord, Opcode::NewArray];

fn global_of(file: &File, expr: ExprId) -> Option<&'static Global> {
    if let Meaning::Global(global) = file.scopes.meaning(file.tree(), expr)? { Some(global) } else { None }
}

/// The opcodes of which one is the expression's own, and the part of it that starts where it does.
fn operation(file: &File, expr: ExprId) -> Option<(&'static [Opcode], Option<ExprId>)> {
    Some(match file.tree().kind(expr) {
        ExprKind::Member(left, _) | ExprKind::Index(left, _) => (ACCESSES, Some(left)),
        ExprKind::Call(left, _) | ExprKind::Pop(left) => (CALLS, Some(left)),
        ExprKind::Record(_) | ExprKind::Array(_) => (LITERALS, None),
        _ if global_of(file, expr)?.form == Form::Getter => (CALLS, None),
        _ => return None,
    })
}

impl Types<'_> {
    pub fn of_expr(&mut self, file: &Arc<File>, expr: ExprId) -> Type {
        self.once(file, Subject::Expr(expr.index()), |types| match types.analysed(file, expr) {
            Some((found, true)) => found,
            // The fields of a literal may be the very thing that has changed.
            Some((found, false)) if matches!(file.tree().kind(expr), ExprKind::Record(_)) => {
                types.as_written(file, expr).or(found)
            }
            Some((found, false)) if !matches!(file.tree().kind(expr), ExprKind::Member(..)) => found,
            stale => {
                let written = types.as_written(file, expr);
                stale.map(|(found, _)| found).filter(|_| written.is_open).unwrap_or(written)
            }
        })
    }

    pub fn has_facts(&mut self, file: &File, expr: ExprId) -> bool {
        self.analysed(file, expr).is_some()
    }

    /// What the facts say, and whether they are of this very text.
    fn analysed(&mut self, file: &File, expr: ExprId) -> Option<(Type, bool)> {
        let (opcodes, left) = operation(file, expr)?;
        let counterpart = self.counterpart(file)?;
        let position = counterpart.to_old(file.tree().exprs[expr].position)?;
        let inner = std::iter::successors(left, |&part| operation(file, part)?.1);
        let nth = inner.filter(|&part| operation(file, part).is_some_and(|(others, _)| others == opcodes)).count();
        let facts = self.analyses[counterpart.analysis].values(counterpart.module, position, opcodes, nth);
        Some((self.of_facts(counterpart.analysis, facts).if_reached()?, counterpart.alignment.is_none()))
    }

    fn as_written(&mut self, file: &Arc<File>, expr: ExprId) -> Type {
        let tree = file.tree();
        match tree.kind(expr) {
            ExprKind::Null => Type::of(Kinds::NULL),
            ExprKind::Logical(_) | ExprKind::NotEqual(..) | ExprKind::Delete(_) => Type::of(Kinds::LOGICAL),
            ExprKind::Unary(Opcode::Not, _) => Type::of(Kinds::LOGICAL),
            ExprKind::Number(_) | ExprKind::Unary(..) => Type::of(Kinds::NUMBER),
            ExprKind::Text(_) | ExprKind::Template(_) => Type::of(Kinds::TEXT),
            ExprKind::Regex { .. } => Type::of(Kinds::REGEX),
            ExprKind::Functino(_) => Type::of(Kinds::FUNCTION),
            ExprKind::Array(_) => Type::object(Kinds::ARRAY, Object::Literal(Arc::clone(file), expr)),
            ExprKind::Record(_) => Type::object(Kinds::RECORD, Object::Literal(Arc::clone(file), expr)),
            ExprKind::Function(id) => Type::object(Kinds::FUNCTION, Object::Function(Arc::clone(file), id)),
            ExprKind::Name(..) => match (file.binding_of(expr), global_of(file, expr).map(|global| global.form)) {
                (Some(binding), _) => self.of_binding(file, binding),
                (_, Some(Form::Pi)) => Type::of(Kinds::NUMBER),
                (_, Some(Form::Getter) | None) => Type::any(),
                _ => Type::of(Kinds::FUNCTION),
            },
            ExprKind::Member(..) | ExprKind::Index(..) | ExprKind::Pop(_) => self.of_access(file, expr),
            ExprKind::Call(callee, arguments) => match file.import_of(expr) {
                Some(path) => self.of_import(file, path),
                None => self.of_call(file, callee, &tree.expr_lists[arguments]),
            },
            ExprKind::Binary(opcode, left, right)
            | ExprKind::Assign(Assignment::Compound(opcode) | Assignment::Postfix(opcode), left, right) => {
                self.of_operator(file, opcode, [left, right])
            }
            ExprKind::Group(value) | ExprKind::Assign(_, _, value) | ExprKind::Push(_, value) => {
                self.of_expr(file, value)
            }
            ExprKind::Chain(link, operands) => {
                let (&last, others) = tree.expr_lists[operands].split_last().expect("a chain has two operands");
                let passed_over = match link {
                    Link::Comma => return self.of_expr(file, last),
                    Link::Default | Link::Or => Kinds::NULL,
                    Link::And => Kinds::ANY - Kinds::NULL - Kinds::LOGICAL - Kinds::NUMBER - Kinds::TEXT,
                };
                let others: Type = others.iter().map(|&operand| self.of_expr(file, operand)).collect();
                others.without(passed_over).or(self.of_expr(file, last))
            }
            ExprKind::Conditional(parts) => {
                let results = tree.expr_lists[parts].chunks(2).filter_map(<[ExprId]>::last);
                results.map(|&result| self.of_expr(file, result)).collect()
            }
            ExprKind::Invalid => Type::any(),
        }
    }

    fn of_operator(&mut self, file: &Arc<File>, opcode: Opcode, [left, right]: [ExprId; 2]) -> Type {
        Type::of(match opcode {
            Opcode::Add => {
                let sums =
                    [right, left].into_iter().map(|it| self.of_expr(file, it).kinds & (Kinds::NUMBER | Kinds::TEXT));
                let mut sums = sums.filter(|&kinds| kinds == Kinds::NUMBER || kinds == Kinds::TEXT);
                sums.next().unwrap_or(Kinds::NUMBER | Kinds::TEXT)
            }
            Opcode::Join | Opcode::JoinSpaced => Kinds::TEXT,
            Opcode::Equal | Opcode::Less | Opcode::LessEqual | Opcode::Greater | Opcode::GreaterEqual | Opcode::In => {
                Kinds::LOGICAL
            }
            _ => Kinds::NUMBER,
        })
    }

    fn of_access(&mut self, file: &Arc<File>, expr: ExprId) -> Type {
        match (file.access(expr), file.tree().kind(expr)) {
            (Some((record, key, _)), _) => {
                let record = self.of_expr(file, record);
                self.field(&record, key)
            }
            (_, ExprKind::Index(container, _) | ExprKind::Pop(container)) => {
                let container = self.of_expr(file, container);
                self.element(&container)
            }
            _ => Type::any(),
        }
    }

    fn of_import(&mut self, file: &File, path: &str) -> Type {
        match Embedding::split(path) {
            Some((Embedding::Text, _)) => Type::of(Kinds::TEXT),
            Some((Embedding::Blob, _)) => Type::of(Kinds::BLOB),
            None => match self.snapshot.resolve(file, path, ImportKind::Use).and_then(|it| self.snapshot.file(&it)) {
                Some(module) => self.result(&module, Tree::TOP),
                None => Type::any(),
            },
        }
    }

    fn of_call(&mut self, file: &Arc<File>, callee: ExprId, arguments: &[ExprId]) -> Type {
        match global_of(file, callee).map(|global| global.function) {
            Some("stone" | "filter" | "sort" | "reverse") if !arguments.is_empty() => self.of_expr(file, arguments[0]),
            Some("record" | "meme") => {
                let parts: Type = arguments.iter().map(|&argument| self.of_expr(file, argument)).collect();
                Type { kinds: Kinds::RECORD, ..parts }
            }
            Some(name) if name.starts_with("is_") || name == "logical" => Type::of(Kinds::LOGICAL),
            Some(_) => Type::any(),
            None => {
                let callee = self.of_expr(file, callee);
                let functions = self.functions(&callee);
                let results: Type = functions.iter().map(|(file, function)| self.result(file, *function)).collect();
                if functions.is_empty() { Type::any() } else { results }
            }
        }
    }

    /// All that it holds at any time.
    pub fn of_binding(&mut self, file: &Arc<File>, id: BindingId) -> Type {
        self.once(file, Subject::Binding(id.index()), |types| {
            let binding = &file.scopes.bindings[id];
            let values: Type = file.values_of(id).iter().map(|&value| types.of_expr(file, value)).collect();
            match (binding.kind, binding.function) {
                (BindingKind::Parameter, _) => {
                    let index = id.index() - file.scopes.of(binding.owner).bindings.range().start;
                    let replaced = if file.values_of(id).is_empty() { Kinds::NONE } else { Kinds::NULL };
                    types.argument(file, binding.owner, index).without(replaced).or(values)
                }
                (BindingKind::Hoisted | BindingKind::OwnName, Some(function)) => {
                    Type::object(Kinds::FUNCTION, Object::Function(Arc::clone(file), function))
                }
                _ => values,
            }
        })
    }

    /// One part of each call that the facts have of a function.
    fn of_calls(
        &mut self,
        file: &File,
        function: FunctionId,
        part: impl Fn((Vec<Fact>, Fact)) -> Option<Fact>,
    ) -> Option<Type> {
        let counterpart = self.counterpart(file).filter(|_| function != Tree::TOP)?;
        let position = counterpart.to_old(file.tree().functions[function].position)?;
        let calls = self.analyses[counterpart.analysis].calls(counterpart.module, position);
        self.of_facts(counterpart.analysis, calls.filter_map(part)).if_reached()
    }

    fn argument(&mut self, file: &Arc<File>, function: FunctionId, index: usize) -> Type {
        let analysed = self.of_calls(file, function, |(parameters, _)| parameters.get(index).copied());
        analysed.or_else(|| self.argument_of_callback(file, function, index)).unwrap_or_else(Type::any)
    }

    /// A callback is most often completed while its call is still being written, before it can have facts.
    fn argument_of_callback(&mut self, file: &Arc<File>, function: FunctionId, index: usize) -> Option<Type> {
        let ExprKind::Call(callee, arguments) = file.tree().kind(file.call_that_takes(function)?) else { return None };
        match (global_of(file, callee)?.function, index) {
            ("array" | "arrfor" | "every" | "filter" | "find" | "some" | "sort", 0) | ("reduce", 1) => {
                let source = self.of_expr(file, file.tree().expr_lists[arguments][0]);
                source.kinds.meets(Kinds::ARRAY).then(|| self.element(&source))
            }
            _ => None,
        }
    }

    pub fn result(&mut self, file: &Arc<File>, function: FunctionId) -> Type {
        self.once(file, Subject::Result(function.index()), |types| {
            types.of_calls(file, function, |(_, result)| Some(result)).unwrap_or_else(|| {
                let returns = file.returns(function);
                let given = |value: Option<ExprId>| value.map_or(Type::of(Kinds::NULL), |it| types.of_expr(file, it));
                if returns.is_empty() { Type::of(Kinds::NULL) } else { returns.into_iter().map(given).collect() }
            })
        })
    }

    /// The type of the operand that ends with the last of these tokens, and that a `.` or a `(` follows.
    pub fn of_operand(&mut self, file: &Arc<File>, tokens: &[Token]) -> Type {
        let (tree, Some(last)) = (file.tree(), tokens.last()) else { return Type::any() };
        let parsed = tree.exprs.iter().find_map(|(_, expr)| match expr.kind {
            ExprKind::Member(left, _) | ExprKind::Call(left, _) if tree.span(left).end == last.span.end => Some(left),
            _ => None,
        });
        parsed.map(|operand| self.of_expr(file, operand)).unwrap_or_else(|| self.of_dotted_names(file, tokens))
    }

    /// What follows a syntax error in its statement is in no tree, but `a.b.c` can be read from its tokens.
    fn of_dotted_names(&mut self, file: &Arc<File>, mut tokens: &[Token]) -> Type {
        let mut keys = Vec::new();
        while let [rest @ .., Token { kind: TokenKind::Dot, .. }, key @ Token { kind: TokenKind::Name, .. }] = tokens {
            keys.push(file.slice(key.span));
            tokens = rest;
        }
        let first = tokens.last().and_then(|name| {
            file.bindings_at(name.span.start).find(|&binding| file.binding_name(binding) == file.slice(name.span))
        });
        let first = first.map_or_else(Type::any, |binding| self.of_binding(file, binding));
        keys.into_iter().rev().fold(first, |record, key| self.field(&record, key))
    }
}

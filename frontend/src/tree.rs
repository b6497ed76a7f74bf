//! The syntax tree.
//!
//! Runs of `&&`, `||`, `|`, commas, ternaries and `else if` are flat lists. What can still be deep without being nested
//! is the left side of a binary or postfix operator, so every walker follows that side with a loop. An expression comes
//! after all its parts in their arena, and a function before those inside it.

use pit_diagnostics::Span;
use pit_unit_format::{Opcode, Position, Strings};

use crate::pool::{Arena, Id, List};

/// An interned name or text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Symbol(pub u32);

#[derive(Clone, Copy)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub type ExprId = Id<Expr>;
pub type StatementId = Id<Statement>;
pub type FunctionId = Id<Function>;

#[derive(Default)]
pub struct Tree {
    pub symbols: Strings,
    pub exprs: Arena<Expr>,
    pub expr_lists: Arena<ExprId>,
    pub statements: Arena<Statement>,
    pub statement_lists: Arena<StatementId>,
    pub arms: Arena<Arm>,
    pub parameters: Arena<Parameter>,
    pub items: Arena<Item>,
    pub functions: Arena<Function>,
    /// How many [`ExprKind::Name`]s there are.
    pub name_count: u32,
}

impl Tree {
    /// The file's body.
    pub const TOP: FunctionId = Id::new(0);

    pub fn text(&self, symbol: Symbol) -> &str {
        self.symbols.get(symbol.0)
    }

    #[inline]
    pub fn kind(&self, expr: ExprId) -> ExprKind {
        self.exprs[expr].kind
    }

    pub fn span(&self, expr: ExprId) -> Span {
        self.exprs[expr].span
    }

    /// The expression inside any parentheses.
    pub fn ungrouped(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Group(inner) = self.kind(expr) {
            expr = inner;
        }
        expr
    }

    pub fn as_function(&self, expr: ExprId) -> Option<FunctionId> {
        match self.kind(self.ungrouped(expr)) {
            ExprKind::Function(function) => Some(function),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// Of its first token.
    pub position: Position,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    Null,
    Logical(bool),
    /// Not finite if the literal overflows.
    Number(f64),
    Text(Symbol),
    /// Its pieces of text that are not empty, and its expressions.
    Template(List<ExprId>),
    Regex {
        body: Symbol,
        flags: Symbol,
    },
    /// With the name of its function in the prelude.
    Functino(Symbol),
    /// With its number among all the names in expressions.
    Name(Symbol, u32),
    Group(ExprId),
    Array(List<ExprId>),
    /// Keys and values by turns.
    Record(List<ExprId>),
    Function(FunctionId),

    /// Its name is its last token, or is empty if none follows the dot.
    Member(ExprId, Symbol),
    Index(ExprId, ExprId),
    Pop(ExprId),
    Call(ExprId, List<ExprId>),
    /// `not`, `negate` or `plus`.
    Unary(Opcode, ExprId),
    Binary(Opcode, ExprId, ExprId),
    NotEqual(ExprId, ExprId),
    /// Two operands or more.
    Chain(Link, List<ExprId>),
    /// Conditions and results by turns, and then the last resort.
    Conditional(List<ExprId>),

    Assign(Assignment, ExprId, ExprId),
    Push(ExprId, ExprId),
    Delete(ExprId),
    /// Stands where an error was reported.
    Invalid,
}

/// An operator that decides whether, or only when, its next operand is evaluated.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Link {
    And,
    Or,
    /// `|`.
    Default,
    Comma,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Assignment {
    Plain,
    /// `+=` and its like, and a prefix `++` or `--`.
    Compound(Opcode),
    /// `&&=`, `||=` and `|=`.
    Linked(Link),
    /// A postfix `++` or `--`, whose result is the old value.
    Postfix(Opcode),
}

#[derive(Clone, Copy)]
pub struct Statement {
    pub kind: StatementKind,
    /// Both are of its first token.
    pub span: Span,
    pub position: Position,
    /// Where its last token ends.
    pub end: u32,
}

#[derive(Clone, Copy)]
pub enum StatementKind {
    Block(List<StatementId>),
    If(List<Arm>),
    Loop(Loop),
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Option<ExprId>),
    Go(ExprId),
    Disrupt,
    Expr(ExprId),
}

/// An `if` or an `else if`; or with no condition, the `else`.
#[derive(Clone, Copy)]
pub struct Arm {
    pub condition: Option<ExprId>,
    pub body: StatementId,
}

#[derive(Clone, Copy)]
pub struct Loop {
    pub label: Option<Name>,
    pub start: Option<ExprId>,
    pub condition: Option<ExprId>,
    pub advance: Option<ExprId>,
    pub body: StatementId,
    /// It is a `do`.
    pub tests_last: bool,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: Name,
    pub has_default: bool,
}

/// One step at the top level of a function. Steps run in order, and each at most once in a call.
#[derive(Clone, Copy)]
pub enum Item {
    Default(Name, ExprId),
    Var(Name, ExprId),
    Def(Name, ExprId),
    Function(Name, FunctionId),
    Statement(StatementId),
}

#[derive(Clone, Copy, Default)]
pub struct Function {
    /// The name by which a function expression knows itself.
    pub own_name: Option<Name>,
    /// The name that traces show.
    pub title: Option<Symbol>,
    pub parameters: List<Parameter>,
    /// Its defaults, its body and its handler.
    pub items: List<Item>,
    pub handler: Option<Handler>,
    /// The first token of the first function inside it.
    pub first_inner: Option<Span>,
    pub span: Span,
    pub position: Position,
}

#[derive(Clone, Copy)]
pub struct Handler {
    pub keyword: Span,
    pub item_count: u32,
}

impl Function {
    /// The index of the first item that is not one of the defaults or the body.
    pub fn handler_start(&self) -> usize {
        self.items.range().end - self.handler.map_or(0, |handler| handler.item_count as usize)
    }
}

//! What the optimizer made of a context, in terms of its cache key, so that it holds for any context with the same one.

use pit_abi::c::Signature;
use pit_facts::{CacheKey, ContextId, Digest, Id};
use pit_optimize::ir::{CallCounts, Frame, FrameId, Literal, Symbol};
use pit_optimize::{Footprint, Summaries, Summary};
use pit_spine::{Origin, Spine};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::optimized::OptimizedFunction;

/// A [`Symbol`], with numbers from the key for its ids.
#[derive(Serialize, Deserialize)]
enum Name<'text> {
    Code(u32),
    Text(&'text str),
    Key(&'text str),
    Shape(u32),
    ExpectedShape(pit_profile::Shape),
    FunctionShape(u32),
    StaticFunction(u32),
    Regex(#[serde(borrow)] [&'text str; 2]),
    Literals(#[serde(borrow)] Vec<Result<u64, &'text str>>),
    Steps(Vec<[u8; 4]>),
    FunctionOfC(&'text str),
    CallOfC(&'text str, String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Memo<'text> {
    /// The symbols that lead to code, before it was finished.
    leads: Vec<Name<'text>>,
    own: Summary,
    /// Each direct callee, and what it could do then.
    callees: Vec<(u32, Summary)>,
    #[serde(borrow)]
    symbols: Vec<Name<'text>>,
    /// A function, a pc and a caller.
    frames: Vec<(u32, u32, Option<u32>)>,
    calls: CallCounts,
    is_leaf: bool,
    #[serde(with = "postcard::fixint::le")]
    pub digest: Digest,
}

/// Goes from a key's numbers to one link's ids.
#[derive(Clone, Copy)]
pub(crate) struct Names<'link> {
    pub spine: &'link Spine<'link>,
    pub key: &'link CacheKey,
}

/// The id of this kind that a number stands for.
macro_rules! id {
    ($names:expr, $kind:ident, $number:expr) => {
        match $names.key.ids[$number as usize] {
            Id::$kind(id) => id,
            other => unreachable!("keys with one digest number alike, but this is {other:?}"),
        }
    };
}

/// The other way from [`Names`]: from a link's ids to a key's numbers.
struct Numbers<'link> {
    spine: &'link Spine<'link>,
    numbers: FxHashMap<Id, u32>,
}

impl<'link> Numbers<'link> {
    fn new(Names { spine, key }: Names<'link>) -> Self {
        let is_named = |(id, _): &(Id, u32)| !matches!(id, Id::Set(_) | Id::Name(_) | Id::Class(_));
        Self { spine, numbers: key.ids.iter().copied().zip(0..).filter(is_named).collect() }
    }

    fn number(&self, id: Id) -> u32 {
        *self.numbers.get(&id).expect("a key holds all that its function names")
    }

    fn name(&self, symbol: &Symbol) -> Name<'link> {
        let spine = self.spine;
        let literal = |&literal: &Literal| match literal {
            Literal::Word(bits) => Ok(bits),
            Literal::Text(text) => Err(spine.text(text)),
        };
        match *symbol {
            Symbol::Code(context) => Name::Code(self.number(Id::Context(context))),
            Symbol::Text(text) => Name::Text(spine.text(text)),
            Symbol::Key(text) => Name::Key(spine.text(text)),
            Symbol::Shape(layout) => Name::Shape(self.number(Id::Layout(layout))),
            Symbol::FunctionShape(site) => Name::FunctionShape(self.number(Id::Site(site))),
            Symbol::StaticFunction(site) => Name::StaticFunction(self.number(Id::Site(site))),
            Symbol::Regex(literal) => Name::Regex(literal.map(|text| spine.text(text))),
            Symbol::Literals(ref literals) => Name::Literals(literals.iter().map(literal).collect()),
            Symbol::ExpectedShape(ref shape) => Name::ExpectedShape(shape.clone()),
            Symbol::Steps(ref steps) => Name::Steps(steps.clone()),
            Symbol::FunctionOfC(name) => Name::FunctionOfC(spine.text(name)),
            Symbol::CallOfC(name, signature) => Name::CallOfC(spine.text(name), signature.to_string()),
        }
    }
}

impl Names<'_> {
    fn symbol(self, name: &Name<'_>) -> Symbol {
        let spine = self.spine;
        let text = |text| spine.text_id(text).expect("the same units have the same texts");
        let literal = |literal: &Result<u64, _>| literal.map_or_else(|long| Literal::Text(text(long)), Literal::Word);
        match *name {
            Name::Code(context) => Symbol::Code(id!(self, Context, context)),
            Name::Text(long) => Symbol::Text(text(long)),
            Name::Key(key) => Symbol::Key(text(key)),
            Name::Shape(layout) => Symbol::Shape(id!(self, Layout, layout)),
            Name::FunctionShape(site) => Symbol::FunctionShape(id!(self, Site, site)),
            Name::StaticFunction(site) => Symbol::StaticFunction(id!(self, Site, site)),
            Name::Regex(literal) => Symbol::Regex(literal.map(text)),
            Name::Literals(ref literals) => Symbol::Literals(literals.iter().map(literal).collect()),
            Name::ExpectedShape(ref shape) => Symbol::ExpectedShape(shape.clone()),
            Name::Steps(ref steps) => Symbol::Steps(steps.clone()),
            Name::FunctionOfC(name) => Symbol::FunctionOfC(text(name)),
            Name::CallOfC(name, ref signature) => {
                Symbol::CallOfC(text(name), Signature::parse(signature).expect("it was written from one"))
            }
        }
    }
}

impl<'text> Memo<'text> {
    pub fn new(
        names: Names<'text>,
        leads: &[Symbol],
        footprint: &Footprint,
        summaries: &Summaries,
        optimized: &OptimizedFunction,
    ) -> Self {
        let names = Numbers::new(names);
        let callees = footprint.callees.iter().map(|&callee| names.number(Id::Context(callee)));
        let frame = |&Frame { origin, caller }: &Frame| {
            (names.number(Id::Function(origin.function)), origin.pc, caller.map(FrameId::as_u32))
        };
        Self {
            leads: leads.iter().map(|symbol| names.name(symbol)).collect(),
            own: footprint.own,
            callees: callees.zip(summaries.of_callees(footprint)).collect(),
            symbols: optimized.symbols.values().map(|symbol| names.name(symbol)).collect(),
            frames: optimized.frames.values().map(frame).collect(),
            calls: optimized.calls,
            is_leaf: optimized.is_leaf,
            digest: optimized.digest,
        }
    }

    pub fn leads(&self, names: Names<'_>) -> Vec<Symbol> {
        self.leads.iter().map(|name| names.symbol(name)).collect()
    }

    pub fn footprint(&self, names: Names<'_>, context: ContextId) -> Footprint {
        let callees = self.callees.iter().map(|&(callee, _)| id!(names, Context, callee)).collect();
        Footprint { context, own: self.own, callees }
    }

    pub fn summaries(&self) -> Vec<Summary> {
        self.callees.iter().map(|&(_, summary)| summary).collect()
    }

    pub fn optimized(&self, names: Names<'_>, context: ContextId) -> OptimizedFunction {
        let frame = |&(function, pc, caller): &(u32, u32, Option<u32>)| Frame {
            origin: Origin { function: id!(names, Function, function), pc },
            caller: caller.map(FrameId::from_u32),
        };
        OptimizedFunction {
            context,
            symbols: self.symbols.iter().map(|name| names.symbol(name)).collect(),
            frames: self.frames.iter().map(frame).collect(),
            calls: self.calls,
            is_leaf: self.is_leaf,
            digest: self.digest,
            ir: None,
        }
    }
}

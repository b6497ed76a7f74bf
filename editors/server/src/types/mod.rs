//! What an expression may be.
//!
//! The facts are asked first. Where they have no answer, because the code is new, does not parse or is never run, the
//! answer is worked out from how the expression is written, down to parts that do have facts.

mod display;
mod expressions;
mod objects;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use pit_abi::Kinds;
use pit_facts::{Fact, SiteId, SiteKind};
use pit_frontend::tree::{ExprId, FunctionId};
use pit_spine::ModuleId;
use pit_unit_format::Position;
use rustc_hash::FxHashMap;

use crate::analysis::{Alignment, Analysis};
use crate::file::File;
use crate::workspace::Snapshot;

/// The most objects that one type tells apart.
const OBJECT_LIMIT: usize = 256;

#[derive(Clone, Default)]
pub struct Type {
    pub kinds: Kinds,
    /// It may be a record that is none of its `objects`.
    pub is_open: bool,
    objects: Vec<Object>,
}

/// Where a record, an array or a function may come from.
#[derive(Clone)]
enum Object {
    /// With the index of its analysis.
    Site(usize, SiteId),
    Literal(Arc<File>, ExprId),
    Function(Arc<File>, FunctionId),
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Site(left, a), Self::Site(right, b)) => (left, a) == (right, b),
            (Self::Literal(left, a), Self::Literal(right, b)) => Arc::ptr_eq(left, right) && a == b,
            (Self::Function(left, a), Self::Function(right, b)) => Arc::ptr_eq(left, right) && a == b,
            _ => false,
        }
    }
}

impl Type {
    pub fn any() -> Self {
        Self { is_open: true, ..Self::of(Kinds::ANY) }
    }

    fn of(kinds: Kinds) -> Self {
        Self { kinds, ..Self::default() }
    }

    fn object(kinds: Kinds, object: Object) -> Self {
        Self { objects: vec![object], ..Self::of(kinds) }
    }

    fn or(mut self, other: Self) -> Self {
        (self.kinds, self.is_open) = (self.kinds | other.kinds, self.is_open || other.is_open);
        other.objects.into_iter().for_each(|object| self.add(object));
        self
    }

    fn add(&mut self, object: Object) {
        if self.objects.len() == OBJECT_LIMIT {
            self.is_open = true;
        } else if !self.objects.contains(&object) {
            self.objects.push(object);
        }
    }

    fn without(self, kinds: Kinds) -> Self {
        Self { kinds: self.kinds - kinds, ..self }
    }

    /// Nothing if no value is known to get here.
    fn if_reached(self) -> Option<Self> {
        (!self.kinds.is_empty()).then_some(self)
    }
}

impl FromIterator<Self> for Type {
    fn from_iter<Types: IntoIterator<Item = Self>>(types: Types) -> Self {
        types.into_iter().fold(Self::default(), Self::or)
    }
}

/// A file as one analysis has it.
struct Counterpart {
    analysis: usize,
    module: ModuleId,
    /// Absent if the two texts are the same.
    alignment: Option<Alignment>,
}

impl Counterpart {
    fn to_old(&self, position: Position) -> Option<Position> {
        self.alignment.as_ref().map_or(Some(position), |alignment| alignment.to_old(position))
    }

    fn to_new(&self, position: Position) -> Option<Position> {
        self.alignment.as_ref().map_or(Some(position), |alignment| alignment.to_new(position))
    }
}

/// Answers the questions of one request.
pub struct Types<'request> {
    pub snapshot: &'request Snapshot<'request>,
    /// A file gets its facts from the first that has it.
    analyses: &'request [Arc<Analysis>],
    counterparts: FxHashMap<(usize, PathBuf), Option<Rc<Counterpart>>>,
    /// The type of each binding and each function's result so far. One that is being worked out has none.
    known: FxHashMap<(*const File, Subject), Type>,
    depth: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Binding(usize),
    Result(usize),
    Expr(usize),
}

impl<'request> Types<'request> {
    pub fn new(snapshot: &'request Snapshot<'request>, analyses: &'request [Arc<Analysis>]) -> Self {
        Self { snapshot, analyses, counterparts: FxHashMap::default(), known: FxHashMap::default(), depth: 0 }
    }

    fn counterpart(&mut self, file: &File) -> Option<Rc<Counterpart>> {
        (0..self.analyses.len()).find_map(|analysis| self.counterpart_in(analysis, file))
    }

    fn counterpart_in(&mut self, index: usize, file: &File) -> Option<Rc<Counterpart>> {
        let analysis = &self.analyses[index];
        let find = || {
            let module = analysis.module(&file.path)?;
            let alignment =
                (analysis.text(module) != file.text).then(|| Alignment::new(analysis.text(module), &file.text));
            Some(Rc::new(Counterpart { analysis: index, module, alignment }))
        };
        self.counterparts.entry((index, file.path.clone())).or_insert_with(find).clone()
    }

    fn of_facts(&self, analysis: usize, facts: impl IntoIterator<Item = Fact>) -> Type {
        let (all, mut found) = (&self.analyses[analysis].facts, Type::default());
        for fact in facts {
            found.kinds |= fact.kinds & Kinds::ANY;
            found.is_open |= all.sites(fact, SiteKind::Record).is_none();
            for kind in [SiteKind::Record, SiteKind::Array, SiteKind::Function] {
                all.known_sites(fact, kind).for_each(|site| found.add(Object::Site(analysis, site)));
            }
        }
        found
    }

    /// Works each thing out once. What depends on itself adds nothing to itself.
    fn once(&mut self, file: &File, subject: Subject, work: impl FnOnce(&mut Self) -> Type) -> Type {
        const DEPTH_LIMIT: u32 = 300;
        let key = (std::ptr::from_ref(file), subject);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        if self.depth == DEPTH_LIMIT {
            return Type::any();
        }
        self.known.insert(key, Type::default());
        self.depth += 1;
        let found = work(self);
        self.depth -= 1;
        self.known.insert(key, found.clone());
        found
    }
}

//! What the records, arrays and functions of a type hold, and where they are written.

use std::collections::BTreeSet;
use std::sync::Arc;

use pit_abi::Kinds;
use pit_facts::{SiteId, SiteKind};
use pit_frontend::tree::{ExprId, ExprKind, FunctionId};
use pit_unit_format::Position;

use super::{Object, Type, Types};
use crate::file::File;

/// How many elements of an array literal stand for them all.
const SAMPLE: usize = 32;

impl Types<'_> {
    fn kinds_of(&self, object: &Object) -> Kinds {
        match object {
            Object::Site(analysis, site) => self.analyses[*analysis].facts.site(*site).kind.kinds(),
            Object::Literal(file, expr) if matches!(file.tree().kind(*expr), ExprKind::Array(_)) => Kinds::ARRAY,
            Object::Literal(..) => Kinds::RECORD,
            Object::Function(..) => Kinds::FUNCTION,
        }
    }

    fn objects(&self, of: &Type, kinds: Kinds) -> Vec<Object> {
        of.objects.iter().filter(|object| self.kinds_of(object).meets(kinds & of.kinds)).cloned().collect()
    }

    /// A record, and then its prototypes.
    fn lineage(&self, record: Object) -> Vec<Object> {
        let Object::Site(analysis, site) = record else { return vec![record] };
        let (facts, mut sites, mut next) = (&self.analyses[analysis].facts, vec![site], 0);
        while let Some(&site) = sites.get(next) {
            let parents: Vec<_> = facts.known_sites(facts.prototype(site), SiteKind::Record).collect();
            sites.extend(Vec::from_iter(parents.into_iter().filter(|parent| !sites.contains(parent))));
            next += 1;
        }
        sites.into_iter().map(|site| Object::Site(analysis, site)).collect()
    }

    fn records(&self, of: &Type) -> Vec<Object> {
        self.objects(of, Kinds::RECORD).into_iter().flat_map(|record| self.lineage(record)).collect()
    }

    /// Those that any of its records has or inherits.
    pub fn keys(&self, of: &Type) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        for record in self.records(of) {
            match record {
                Object::Site(analysis, site) => {
                    let analysis = &self.analyses[analysis];
                    keys.extend(analysis.facts.keys(site).map(|key| analysis.spine().text(key).to_owned()));
                }
                Object::Literal(file, record) => keys.extend(file.fields(record).map(|field| field.name.to_owned())),
                Object::Function(..) => {}
            }
        }
        keys
    }

    pub fn field(&mut self, of: &Type, key: &str) -> Type {
        let mut found = Type::default();
        for record in self.objects(of, Kinds::RECORD) {
            let lineage = self.lineage(record);
            let values: Vec<_> = lineage.iter().filter_map(|record| self.own_field(record, key)).collect();
            let is_sure = values.iter().any(|value| !value.kinds.meets(Kinds::NULL));
            let value = values.into_iter().collect::<Type>();
            found = found.or(if is_sure { value.without(Kinds::NULL) } else { value.or(Type::of(Kinds::NULL)) });
        }
        if of.is_open || found.kinds.is_empty() { found.or(Type::any()) } else { found }
    }

    fn own_field(&mut self, record: &Object, key: &str) -> Option<Type> {
        match record {
            Object::Site(index, site) => {
                let analysis = &self.analyses[*index];
                Some(self.of_facts(*index, analysis.facts.own_field_parts(*site, analysis.spine().text_id(key)?)))
            }
            Object::Literal(file, record) => {
                let field = file.fields(*record).filter(|field| field.name == key).last()?;
                Some(self.of_expr(file, field.value))
            }
            Object::Function(..) => None,
        }
    }

    /// What its arrays hold, if anything is known to be in them.
    pub(super) fn contents(&mut self, of: &Type) -> Option<Type> {
        let contents = |array| match array {
            Object::Site(analysis, site) => self.of_facts(analysis, [self.analyses[analysis].facts.contents(site)]),
            Object::Literal(file, array) => {
                let ExprKind::Array(elements) = file.tree().kind(array) else { return Type::default() };
                file.tree().expr_lists[elements].iter().take(SAMPLE).map(|&it| self.of_expr(&file, it)).collect()
            }
            Object::Function(..) => Type::default(),
        };
        of.objects.iter().cloned().map(contents).collect::<Type>().if_reached()
    }

    /// What a computed key may find in it.
    pub(super) fn element(&mut self, of: &Type) -> Type {
        let by_name: Type = self.keys(of).iter().take(SAMPLE).map(|key| self.field(of, key)).collect();
        let holders = Type { objects: self.objects(of, Kinds::ARRAY | Kinds::RECORD), ..Type::default() };
        let found = by_name.or(self.contents(&holders).unwrap_or_default()).or(Type::of(of.kinds & Kinds::TEXT));
        if of.is_open || found.kinds.is_empty() { found.or(Type::any()) } else { found }
    }

    pub(super) fn arrays(&self, of: &Type) -> Type {
        Type { objects: self.objects(of, Kinds::ARRAY), ..Type::of(Kinds::ARRAY) }
    }

    /// The file that a site is in, and its place in the text as it is now.
    fn place(&mut self, index: usize, site: SiteId) -> Option<(Arc<File>, Position)> {
        let analysis = &self.analyses[index];
        let (site, spine) = (analysis.facts.site(site), analysis.spine());
        let body = spine.body(site.origin.function);
        let position = match site.kind {
            SiteKind::Function => body.module.unit.function_position(body.index),
            _ => body.position(site.origin.pc),
        };
        let file = self.snapshot.file(analysis.path(spine.summary(body.id).module))?;
        let position = self.counterpart_in(index, &file)?.to_new(position)?;
        Some((file, position))
    }

    /// Those that are written in a source, which the prelude's are not.
    pub fn functions(&mut self, of: &Type) -> Vec<(Arc<File>, FunctionId)> {
        let mut functions: Vec<(Arc<File>, FunctionId)> = Vec::new();
        for function in self.objects(of, Kinds::FUNCTION) {
            let found = match function {
                Object::Function(file, function) => Some((file, function)),
                Object::Site(analysis, site) => self
                    .place(analysis, site)
                    .and_then(|(file, position)| file.function_starting_at(position).map(|function| (file, function))),
                Object::Literal(..) => None,
            };
            let is_new = |(file, id): &_| !functions.iter().any(|other| Arc::ptr_eq(file, &other.0) && *id == other.1);
            functions.extend(found.filter(is_new));
        }
        functions
    }

    /// The literals that make its records and their prototypes, and whether it can be no other record.
    pub fn literals(&mut self, of: &Type) -> (Vec<(Arc<File>, ExprId)>, bool) {
        let records = self.records(of);
        let literal = |record: &Object| match record {
            Object::Literal(file, record) => Some((Arc::clone(file), *record)),
            Object::Site(analysis, site) => {
                let (file, position) = self.place(*analysis, *site)?;
                file.record_starting_at(position).map(|record| (file, record))
            }
            Object::Function(..) => None,
        };
        let literals: Vec<_> = records.iter().filter_map(literal).collect();
        let is_all = !of.is_open && literals.len() == records.len();
        (literals, is_all)
    }
}

//! A digest of all that the optimizer can learn of a context, so that a link can tell that it would do the same again.
//!
//! Dense ids change with every edit, so a brief numbers what it meets in the order of meeting it. The structures are
//! taken apart without `..`, so that a new field cannot be left out by accident.

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use pit_spine::{FunctionId, Spine, Summary, VariableId};
use pit_unit_format::Opcode;
use rustc_hash::FxBuildHasher;

use crate::Facts;
use crate::context::{Context, ContextId, Role, linked};
use crate::digest::{Digest, Gatherer};
use crate::fact::Fact;
use crate::layout::{Layout, LayoutId};
use crate::sites::{Site, SiteId, SiteKind, SiteSet};

const USUAL_SITES: usize = 12;

pub type Numbering<Id> = IndexSet<Id, FxBuildHasher>;

/// Two briefs with one digest differ only in which ids their numbers stand for.
#[derive(Default)]
pub struct Brief {
    pub digest: Digest,
    /// Also covers where the module variables are, which matters only if the finished function still names one.
    pub placed_digest: Digest,
    pub contexts: Numbering<ContextId>,
    pub functions: Numbering<FunctionId>,
    pub sites: Numbering<SiteId>,
    pub layouts: Numbering<LayoutId>,
}

/// Makes briefs, on any thread, and keeps the digests that many of them share.
pub struct Briefer<'link> {
    spine: &'link Spine<'link>,
    facts: &'link Facts,
    sites: Vec<OnceLock<Digest>>,
    /// The keys that each record has a field for.
    fields: Vec<Vec<pit_spine::TextId>>,
    unknown_stores: Digest,
}

struct Writer<'link> {
    briefer: &'link Briefer<'link>,
    brief: Brief,
    sets: Numbering<SiteSet>,
    classes: Numbering<SiteId>,
    variables: Numbering<u32>,
    gatherer: Gatherer,
}

impl<'link> Briefer<'link> {
    pub fn new(spine: &'link Spine<'link>, facts: &'link Facts) -> Self {
        let mut fields = vec![Vec::new(); facts.heap.sites.len()];
        facts.heap.field_keys().for_each(|(site, key)| fields[site.index()].push(key));
        let stores =
            facts.heap.unknown_stores().map(|(key, fact)| (key.map(|key| spine.text(key)), fact.without_sites()));
        Self {
            spine,
            facts,
            sites: facts.heap.sites.keys().map(|_| OnceLock::new()).collect(),
            fields,
            unknown_stores: in_any_order(stores.map(Gatherer::digest_of)),
        }
    }

    pub fn brief(&self, context: ContextId) -> Brief {
        let ((mut brief, mut sets), classes, variables): ((Brief, Numbering<_>), _, _) = Default::default();
        brief.sites.reserve(USUAL_SITES);
        sets.reserve(USUAL_SITES);
        let mut writer =
            Writer { briefer: self, brief, sets, classes, variables, gatherer: Gatherer::with_capacity(1 << 12) };
        writer.brief.contexts.insert(context);
        writer.brief.sites.insert(self.facts.root);
        for index in 0.. {
            let Some(&next) = writer.brief.contexts.get_index(index) else { break };
            writer.context(next, index == 0);
        }
        for index in 0.. {
            let Some(&next) = writer.brief.sites.get_index(index) else { break };
            writer.site(next);
        }
        let digest = writer.gatherer.digest();
        Brief { digest, placed_digest: Gatherer::digest_of((digest, writer.variables.as_slice())), ..writer.brief }
    }

    /// What a caller can know of a function.
    fn signature(&self, function: FunctionId) -> impl std::hash::Hash + use<> {
        let Summary { parameters, length, is_variadic, is_builtin, has_tail_call, .. } = self.spine.summary(function);
        (parameters, length, is_variadic, is_builtin, has_tail_call)
    }

    /// All of a site but its ties to other sites.
    fn site(&self, id: SiteId) -> Digest {
        let Self { spine, facts, .. } = *self;
        let Site {
            kind,
            origin,
            escapes,
            may_be_stone,
            shrinks,
            has_any_shape,
            is_static,
            elements,
            layout: _,
            class,
            // These only lead to the rest, or matter only to the linker.
            is_generic: _,
            is_indexed: _,
            meets_unknown: _,
            maker: _,
            entry: _,
            keys: _,
            places: _,
            salt: _,
        } = *facts.site(id);
        let Layout { keys, words, raw, is_open, inherits, is_searched: _ } = facts.layout(id);
        let mut gatherer = Gatherer::with_capacity(1 << 8);
        gatherer.add((
            kind as u8,
            escapes,
            may_be_stone,
            shrinks,
            has_any_shape,
            is_static,
            words,
            raw,
            is_open,
            inherits,
        ));
        match kind {
            SiteKind::Function => gatherer.add(self.signature(origin.function)),
            SiteKind::Cell => gatherer.add(origin.pc),
            SiteKind::Array => {
                let opcode = spine.body(origin.function).code.ops[origin.pc as usize].opcode;
                gatherer.add((
                    opcode,
                    elements,
                    class.map(|class| facts.site(class).salt),
                    facts.contents(id).without_sites(),
                ));
            }
            SiteKind::Record => {
                keys.iter().for_each(|&key| gatherer.add(spine.text(key)));
                let field = |&key| {
                    let fact = facts.own_field(id, key).without_sites();
                    Gatherer::digest_of((spine.text(key), fact, facts.is_unused_export(id, key)))
                };
                let fields = in_any_order(self.fields[id.index()].iter().map(field));
                gatherer.add((fields, facts.contents(id).without_sites(), escapes.then_some(self.unknown_stores)));
            }
        }
        gatherer.digest()
    }
}

fn in_any_order(digests: impl Iterator<Item = Digest>) -> Digest {
    digests.fold(0, Digest::wrapping_add)
}

fn number<Id: std::hash::Hash + Eq>(numbering: &mut Numbering<Id>, id: Id) -> u32 {
    numbering.insert_full(id).0 as u32
}

impl Writer<'_> {
    #[inline]
    fn fact(&mut self, fact: Fact) {
        self.gatherer.add(fact.without_sites());
        if fact.sites == SiteSet::EMPTY {
            return self.gatherer.add(u32::MAX);
        }
        let (index, is_new) = self.sets.insert_full(fact.sites);
        self.gatherer.add(index as u32);
        if is_new {
            let members = self.briefer.facts.heap.sets.members(fact.sites);
            self.gatherer.add(members.len());
            members.iter().for_each(|&site| self.gatherer.add(number(&mut self.brief.sites, site)));
        }
    }

    fn variable(&mut self, variable: VariableId) {
        let word = self.briefer.facts.variables.word(variable);
        self.gatherer.add(word.map(|word| number(&mut self.variables, word)));
    }

    fn context(&mut self, id: ContextId, is_own: bool) {
        let Briefer { spine, facts, .. } = *self.briefer;
        let Context {
            function,
            closure,
            role,
            ref parameters,
            ref values,
            ref links,
            is_cold,
            cases: _,
            result: _,
            // These only guide the analysis.
            host: _,
            call: _,
            inlined_size: _,
            inline_depth: _,
            loop_depth: _,
            outside_caller: _,
            salt: _,
            walks: _,
            is_running: _,
            is_stale: _,
        } = facts.contexts[id];
        let closure = number(&mut self.brief.sites, closure);
        self.gatherer.add((std::mem::discriminant(&role), closure, self.briefer.signature(function)));
        parameters.iter().copied().chain([facts.result(id)]).for_each(|fact| self.fact(fact));
        if !is_own && !matches!(role, Role::Inlined(_)) {
            return;
        }
        let body = spine.body(function);
        let function = number(&mut self.brief.functions, function);
        self.gatherer.add((function, body.module.unit.hash(), body.index, is_cold, values.len()));
        for (pc, ((op, &fact), &link)) in (0..).zip(body.code.ops.iter().zip(values).zip(links)) {
            use Opcode::*;
            self.fact(fact);
            match op.opcode() {
                GetVariable | SetVariable => self.variable(body.variable(op.immediate)),
                Import => self.variable(spine.result_variable(body.import(op.immediate))),
                _ => {}
            }
            if matches!(op.opcode(), Import | Call | TailCall | Callback | Apply | Attempt | Length | Method) {
                let cases = facts.contexts[id].cases(pc);
                self.gatherer.add((linked(link).map(|callee| number(&mut self.brief.contexts, callee)), cases.len()));
                cases.iter().for_each(|&case| self.gatherer.add(number(&mut self.brief.contexts, case)));
            } else {
                self.gatherer.add(linked(link).map_or(u32::MAX, |site| number(&mut self.brief.sites, site)));
            }
        }
    }

    fn site(&mut self, id: SiteId) {
        let site = self.briefer.facts.site(id);
        let digest = *self.briefer.sites[id.index()].get_or_init(|| self.briefer.site(id));
        let class = site.class.map(|class| number(&mut self.classes, class));
        self.gatherer.add((digest, class, number(&mut self.brief.layouts, site.layout)));
        if site.kind == SiteKind::Record {
            self.fact(self.briefer.facts.prototype(id));
        }
    }
}

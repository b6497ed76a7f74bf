//! All that is known of a program, as packed columns.

use cranelift_entity::PrimaryMap;
use pit_abi::Kinds;
use pit_profile::{Guide, Hints};
use pit_spine::{Body, FunctionId, Spine, TextId};
use pit_unit_format::{Function, Opcode, Operand};
use rustc_hash::FxHashMap;

use crate::context::{Columns, Context, Role, Rows};
use crate::environment::{Environment, Membership};
use crate::fact::Fact;
use crate::ids::{ContextId, LayoutId, Point, SiteId};
use crate::layout::Layout;
use crate::reasons::{Reasons, Refusal};
use crate::scope::Constants;
use crate::sets::SiteSets;
use crate::site::{Field, Pool, Site, SiteKind, Traits};
use crate::variables::Variables;
use crate::walk::Walk;

/// The linker and the audits may ask it anything. The optimizer sees it only through a [`Reader`](crate::Reader).
pub struct Facts {
    pub contexts: PrimaryMap<ContextId, Context>,
    pub layouts: PrimaryMap<LayoutId, Layout>,
    pub variables: Variables,
    /// The root actor's program, as a function.
    pub root: SiteId,
    pub guide: Guide,
    pub(crate) columns: Columns,
    pub(crate) sites: PrimaryMap<SiteId, Site>,
    pub(crate) sets: SiteSets,
    pub(crate) pools: Vec<Pool>,
    /// Each site's are together, by key.
    pub(crate) fields: Vec<Field>,
    /// What is stored in unknown records, by key; `None` stands for computed keys.
    pub(crate) unknown_stores: FxHashMap<Option<TextId>, Fact>,
    /// By the functions that make them.
    pub(crate) environments: FxHashMap<FunctionId, Environment>,
    pub(crate) tenants: FxHashMap<SiteId, Tenant>,
    pub(crate) constants: Constants,
    pub(crate) reasons: Reasons,
}

/// A site whose operation is a member of its function's environment.
#[derive(Clone, Copy)]
pub(crate) struct Tenant {
    pub maker: FunctionId,
    pub pc: u32,
    pub host: SiteId,
}

/// A context's operations, and what is known of each.
#[derive(Clone, Copy)]
pub struct Code<'facts> {
    pub function: FunctionId,
    pub mcode: Function<'facts>,
    pub is_cold: bool,
    role: Role,
    pub(crate) body: Body<'facts>,
    spine: &'facts Spine<'facts>,
    facts: &'facts Facts,
    pub(crate) rows: Rows,
}

impl<'facts> Code<'facts> {
    pub fn walk(&self) -> Walk<'facts> {
        Walk::new(self.body, &self.facts.constants, self.results(), Default::default())
    }

    /// As the unit has it, but that an inlined `tail_call` is a `call`, which still ends its block.
    pub fn opcode(&self, pc: u32) -> Opcode {
        self.role.opcode(self.mcode.ops[pc as usize])
    }

    /// What an operation gives. Only those that a walk reaches count.
    pub fn result(&self, pc: u32) -> Fact {
        self.facts.columns.fact(self.rows.operation(pc))
    }

    pub fn results(&self) -> impl Iterator<Item = Fact> + use<'facts> {
        self.facts.columns.facts(self.rows.operations(self.body))
    }

    /// The contexts that an operation calls directly. With several, it tests its callee to choose.
    pub fn callees(&self, pc: u32) -> &'facts [ContextId] {
        self.facts.columns.link(self.rows, self.body, pc).callees()
    }

    /// The one context that an operation calls, if it is exact.
    pub fn callee(&self, pc: u32) -> Option<ContextId> {
        if let &[only] = self.callees(pc) { Some(only) } else { None }
    }

    /// The site of what an operation makes, if the analysis reached it.
    pub fn made(&self, pc: u32) -> Option<SiteId> {
        self.facts.columns.link(self.rows, self.body, pc).site()
    }

    /// The site of what an operation makes.
    pub fn site(&self, pc: u32) -> SiteId {
        self.made(pc).expect("the analysis gives a site to each allocation that it reaches")
    }

    /// What a profile suggests for its function.
    pub fn hints(&self) -> Option<&'facts Hints> {
        self.facts.guide.hints(self.function)
    }

    /// What stands for some of the closures and cells that it makes.
    pub fn environment(&self) -> Option<&'facts Environment> {
        self.facts.environments.get(&self.function)
    }

    /// The word below the actor that holds an operation's module variable, or the result of the module that it imports.
    pub fn variable(&self, pc: u32) -> Option<u32> {
        self.facts.variables.word(self.spine.variable_at(self.body, pc)?)
    }

    /// The text that an operand is, if it is a text constant.
    pub fn text(&self, operand: Operand) -> Option<TextId> {
        self.body.text(operand)
    }
}

impl Facts {
    pub fn code<'facts>(&'facts self, spine: &'facts Spine<'facts>, context: ContextId) -> Code<'facts> {
        let Context { function, role, is_cold, rows, .. } = self.contexts[context];
        let body = spine.body(function);
        Code { function, mcode: body.code, is_cold, role, body, spine, facts: self, rows }
    }

    /// The closures that a context runs as. All are of its function, and have one layout.
    pub fn closure(&self, context: ContextId) -> Fact {
        self.columns.fact(self.contexts[context].rows.closure())
    }

    pub fn parameters(&self, context: ContextId) -> impl ExactSizeIterator<Item = Fact> + Clone {
        self.columns.facts(self.contexts[context].rows.parameters())
    }

    /// What a context gives to its callers.
    pub fn result(&self, context: ContextId) -> Fact {
        self.columns.fact(self.contexts[context].rows.result())
    }

    pub fn site(&self, site: SiteId) -> &Site {
        &self.sites[site]
    }

    /// The sites and the pools of a value's objects of one kind.
    pub(crate) fn members(&self, fact: Fact, kind: SiteKind) -> impl Iterator<Item = &SiteId> + Clone {
        let members = if fact.may_be(kind.kinds()) { self.sets.members(fact.sites) } else { &[] };
        members.iter().filter(move |&&site| self.sites[site].kind == kind)
    }

    /// Those of a value's sites that are known, with each pool spelt out. It may also be an object from anywhere.
    pub fn known_sites(&self, fact: Fact, kind: SiteKind) -> impl Iterator<Item = SiteId> + Clone {
        let members = self.members(fact, kind);
        members.flat_map(|site| self.pool(*site).map_or(std::slice::from_ref(site), |pool| &pool.sites)).copied()
    }

    /// The sites of the objects of one kind that a value may be, or `None` if it may be one from anywhere, or of any shape.
    pub fn sites(&self, fact: Fact, kind: SiteKind) -> Option<impl Iterator<Item = SiteId> + Clone> {
        let sites = self.known_sites(fact, kind);
        let has_any_shape = |site| self.site(site).has(Traits::ANY_SHAPE);
        (!fact.unknown().meets(kind.kinds()) && !sites.clone().any(has_any_shape)).then_some(sites)
    }

    /// Whether a value may be a record whose keys come from data.
    pub fn may_have_any_shape(&self, fact: Fact) -> bool {
        self.known_sites(fact, SiteKind::Record).any(|site| self.site(site).has(Traits::ANY_SHAPE))
    }

    pub(crate) fn pool(&self, site: SiteId) -> Option<&Pool> {
        self.sites[site].pool.map(|index| &self.pools[index as usize])
    }

    /// The static function that a value is, if it can be nothing else.
    pub(crate) fn static_site(&self, fact: Fact) -> Option<SiteId> {
        if fact.kinds != Kinds::FUNCTION || !fact.unknown().is_empty() {
            return None;
        }
        let mut members = self.members(fact, SiteKind::Function).copied();
        let is_static = |&site: &SiteId| self.sites[site].has(Traits::STATIC) && self.sites[site].pool.is_none();
        members.next().filter(is_static).filter(|_| members.next().is_none())
    }

    /// Whether a fact allows one value, which code can name.
    pub(crate) fn is_constant(&self, fact: Fact) -> bool {
        fact.value().is_some() || self.static_site(fact).is_some()
    }

    pub(crate) fn membership(&self, site: SiteId) -> Option<Membership<'_>> {
        matches!(self.sites[site].kind, SiteKind::Function | SiteKind::Cell).then_some(())?;
        let &Tenant { maker, pc, host } = self.tenants.get(&site)?;
        let environment = &self.environments[&maker];
        let member = environment.member(pc)?;
        let (layout, is_satellite, parts) = (environment.layout, member.is_satellite, &member.parts[..]);
        Some(Membership {
            host,
            layout,
            is_satellite,
            has_own_shape: is_satellite || environment.face == Some(pc) || environment.record.is_some(),
            parts,
        })
    }

    pub fn layout(&self, site: SiteId) -> &Layout {
        &self.layouts[self.site(site).layout]
    }

    pub(crate) fn fields(&self, site: SiteId) -> &[Field] {
        let rows = &self.sites[site].fields;
        &self.fields[rows.start as usize..rows.end as usize]
    }

    /// The keys that a site's records are made with, or later given by name.
    pub fn keys(&self, site: SiteId) -> impl Iterator<Item = TextId> {
        self.fields(site).iter().filter(|field| field.is_stored).map(|field| field.key)
    }

    pub(crate) fn field(&self, site: SiteId, key: TextId) -> Option<Field> {
        let fields = self.fields(site);
        fields.binary_search_by_key(&key, |field| field.key).ok().map(|index| fields[index])
    }

    /// What a record's own field may hold, without its sites.
    pub fn own_field(&self, site: SiteId, key: TextId) -> Fact {
        self.own_field_parts(site, key).fold(Fact::NONE, |all, fact| all.or(fact.untracked()))
    }

    /// The same in parts, which keep their sites.
    pub fn own_field_parts(&self, site: SiteId, key: TextId) -> impl Iterator<Item = Fact> {
        // A pool gathers only the fields that are read through it.
        let absent = if self.sites[site].pool.is_some() { Fact::ANY } else { Fact::NULL };
        let named = self.field(site, key).map_or(absent, |field| self.columns.table[field.fact]);
        let unknown = [Some(key), None].into_iter().filter(move |_| self.sites[site].has(Traits::ESCAPES));
        unknown.filter_map(|key| self.unknown_stores.get(&key).copied()).chain([self.contents(site), named])
    }

    pub fn prototype(&self, site: SiteId) -> Fact {
        self.columns.table[self.site(site).prototype]
    }

    /// What a cell holds, or an array's elements.
    pub fn contents(&self, site: SiteId) -> Fact {
        self.columns.table[self.site(site).contents]
    }

    /// The operation at which the analysis lost track of a site's objects, or of an object that holds them.
    pub fn escape(&self, site: SiteId) -> Option<Point> {
        self.reasons.escapes.get(&site).copied()
    }

    pub fn refusal(&self, caller: ContextId, callee: FunctionId) -> Option<Refusal> {
        self.reasons.refusals.get(&(caller, callee)).copied()
    }

    /// The operations that lead to a point through inlined calls, from the point itself out to its host.
    pub fn inlined_at(&self, point: Point) -> impl Iterator<Item = Point> + Clone {
        std::iter::successors(Some(point), |inner| {
            let Context { role: Role::Inlined(context), call, .. } = self.contexts[inner.context] else { return None };
            Some(Point { context, pc: call })
        })
    }

    /// All that it retains.
    pub fn bytes(&self) -> usize {
        let Self {
            contexts,
            layouts,
            variables,
            root: _,
            guide: _,
            columns,
            sites,
            sets,
            pools,
            fields,
            unknown_stores,
            environments,
            tenants,
            constants,
            reasons,
        } = self;
        let pooled: usize = pools.iter().map(|pool| pool.sites.len() + pool.samples.len()).sum();
        let lists = layouts.values().map(|it| size_of_val(it.keys.as_slice()) + size_of_val(it.methods.as_slice()));
        size_of_val(contexts.as_values_slice())
            + size_of_val(layouts.as_values_slice())
            + lists.sum::<usize>()
            + size_of_val(sites.as_values_slice())
            + size_of_val(pools.as_slice())
            + pooled * size_of::<SiteId>()
            + size_of_val(fields.as_slice())
            + unknown_stores.capacity() * size_of::<(Option<TextId>, Fact)>()
            + environments.values().map(Environment::bytes).sum::<usize>()
            + tenants.capacity() * size_of::<(SiteId, Tenant)>()
            + [variables.bytes(), columns.bytes(), sets.bytes(), constants.bytes(), reasons.bytes()]
                .iter()
                .sum::<usize>()
    }
}

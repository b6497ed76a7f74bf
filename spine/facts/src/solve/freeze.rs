//! Packs what the analysis found, and drops what only it needed.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use pit_abi::Kinds;
use pit_profile::Guide;
use pit_spine::Spine;
use rustc_hash::{FxHashMap, FxHashSet};

use super::environments::{self, Environments};
use super::exports::{self, Unused};
use super::heap::{Heap, Node, Part};
use super::layouts::{self, Layouts, Plan, RecordSurvey};
use crate::context::{Columns, Context};
use crate::fact::Fact;
use crate::facts::Facts;
use crate::ids::{ContextId, SiteId};
use crate::options::Options;
use crate::scope::Constants;
use crate::site::{Field, Pool, Site, SiteKind, Traits};
use crate::variables::Variables;

/// The most shapes of a pool that are listed. Long before this, code looks keys up rather than test for shapes.
const SAMPLE_LIMIT: usize = 32;
/// Of a record with more prototypes above it than this, the first is not told. Code follows only a few in line.
const HEIGHT_LIMIT: u32 = 16;

pub(super) struct Solution {
    pub contexts: PrimaryMap<ContextId, Context>,
    pub columns: Columns,
    pub heap: Heap,
    pub constants: Constants,
    pub root: SiteId,
    pub guide: Guide,
}

pub(super) fn freeze(spine: &Spine<'_>, options: Options, solution: Solution) -> Facts {
    let Solution { contexts, mut columns, heap, constants, root, guide } = solution;
    let unused = if options.keep_variables { Unused::default() } else { exports::unused(spine, &heap) };
    let (mut layouts, classes) = (Layouts::default(), layouts::classes(&heap));
    let records = RecordSurvey::new(&heap, &unused, &classes);
    let environments = match options.whole_program && options.unbox {
        true => environments::plan(spine, &heap, (contexts.values(), &columns), &records, &mut layouts),
        false => Environments::default(),
    };
    let plan = layouts::plan(spine, &records, (&environments, layouts), options);
    let fields = fields(&heap, &unused, &mut columns);
    let mut sites = sites(&heap, &plan, &fields, &mut columns);
    let pools = heap.pools.iter().map(|pool| Pool { sites: pool.sites.clone(), samples: samples(&sites, &pool.sites) });
    let mut pools: Vec<Pool> = pools.collect();
    for site in sites.values_mut() {
        if let Some(Pool { samples, .. }) = site.pool.map(|index| &mut pools[index as usize])
            && samples.len() > SAMPLE_LIMIT
        {
            samples.truncate(SAMPLE_LIMIT);
            site.traits |= Traits::ANY_SHAPE;
        }
    }
    let unknown_stores = heap.unknown_stores.iter().map(|(&key, &place)| (key, heap.places.peek(place))).collect();
    let reads: Vec<Fact> = spine.variables().map(|variable| heap.reads_of(variable)).collect();
    let Heap { mut sets, reasons, .. } = heap;
    columns.table.freeze();
    sets.freeze();
    let mut facts = Facts {
        contexts,
        layouts: plan.layouts,
        variables: Variables::default(),
        root,
        guide,
        columns,
        sites,
        sets,
        pools,
        fields: fields.into_iter().map(|(_, field)| field).collect(),
        unknown_stores,
        environments: environments.by_maker,
        tenants: environments.tenants,
        constants,
        reasons,
    };
    let is_needed = |reads: Fact| options.keep_variables || !reads.is_none() && !facts.is_constant(reads);
    facts.variables = Variables::plan(spine, reads.into_iter().map(is_needed).collect());
    facts
}

/// Those of every site and pool, in order.
fn fields(heap: &Heap, unused: &Unused, columns: &mut Columns) -> Vec<(SiteId, Field)> {
    let own = heap.fields.iter().map(|(&(site, key), field)| (site, key, field.place, field.is_stored));
    let gathered = heap.nodes.keys().filter_map(|site| Some((site, heap.pool(site)?))).flat_map(|(site, pool)| {
        let field =
            move |(&part, &place)| if let Part::Field(key) = part { Some((site, key, place, false)) } else { None };
        pool.gathered.iter().filter_map(field)
    });
    let mut fields: Vec<_> = own.chain(gathered).collect();
    fields.sort_unstable_by_key(|&(site, key, ..)| (site, key));
    let pack = |(site, key, place, is_stored)| {
        let fact = columns.table.intern(heap.places.peek(place));
        (site, Field { key, fact, is_stored, is_unused: unused.contains(&(site, key)) })
    };
    fields.into_iter().map(pack).collect()
}

fn sites(heap: &Heap, plan: &Plan, fields: &[(SiteId, Field)], columns: &mut Columns) -> PrimaryMap<SiteId, Site> {
    let (mut shapes, mut heights, mut end) = (FxHashMap::default(), SecondaryMap::<SiteId, u32>::new(), 0);
    let site = |(id, node): (SiteId, &Node)| {
        let part = |part, unread: Fact| match heap.pool(id) {
            Some(pool) => pool.gathered.get(&part).map_or(unread, |&place| heap.places.peek(place)),
            None => heap.places.peek(heap.fixed_place(id, part)),
        };
        let unknown_prototype = Fact::of(Kinds::RECORD | Kinds::NULL);
        let contents = if node.kind == SiteKind::Function { Fact::NONE } else { part(Part::Contents, Fact::ANY) };
        let mut prototype = Fact::NONE;
        if node.kind == SiteKind::Record && node.traits.contains(Traits::GENERIC) {
            prototype = part(Part::Prototype, unknown_prototype);
            let parents = heap.members(prototype, SiteKind::Record);
            heights[id] = 1 + parents.iter().map(|&parent| heights[parent]).max().unwrap_or(0);
            if heights[id] > HEIGHT_LIMIT {
                prototype = unknown_prototype;
            }
        }
        let start = end;
        end += fields[start..].iter().take_while(|&&(site, _)| site == id).count();
        let (layout, elements, class) = plan.sites[id];
        let is_plain_closure = node.kind == SiteKind::Function && node.pool.is_none() && node.entry.is_none();
        Site {
            kind: node.kind,
            origin: node.origin,
            traits: node.traits,
            entry: node.entry.expand(),
            layout,
            elements,
            class,
            shape: if is_plain_closure { *shapes.entry((node.origin.function, layout)).or_insert(id) } else { id },
            contents: columns.table.intern(contents),
            prototype: columns.table.intern(prototype),
            fields: start as u32..end as u32,
            pool: node.pool,
        }
    };
    heap.nodes.iter().map(site).collect()
}

/// One site of each shape, and no more than one past the limit.
fn samples(all: &PrimaryMap<SiteId, Site>, sites: &[SiteId]) -> Vec<SiteId> {
    let mut seen = FxHashSet::default();
    let is_new = |&id: &SiteId| {
        let Site { kind, layout, class, shape, .. } = all[id];
        seen.insert((layout, class.map(|class| class.first), (kind == SiteKind::Function).then_some(shape)))
    };
    sites.iter().copied().filter(is_new).map(|id| all[id].shape).take(SAMPLE_LIMIT + 1).collect()
}

//! Finds the closures and cells that may outlive their companions, and would then keep too much alive in an environment.
//!
//! ```text
//! function reader(file) {
//!   var count = 0
//!   return {next: () => count += 1, size: () => length(file)}
//! }
//! counters[] = reader(big).next
//! ```
//!
//! The array keeps `next`, which cannot reach `file`. So `next` is a *stray*: it and `count` stay out of the environment.
//! A frame is no keeper, since what it holds goes when it returns.

use pit_abi::Kinds;
use pit_spine::{Spine, TextId, VariableId};
use pit_unit_format::{Opcode, Operand};
use rustc_hash::{FxHashMap, FxHashSet};

use super::companions::{Companions, Group, results};
use super::heap::{Heap, Part};
use super::hosts::{Maker, is_plain};
use super::layouts::words;
use crate::fact::Fact;
use crate::ids::SiteId;
use crate::site::{SiteKind, Traits};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Keeper {
    Variable,
    Object(SiteId, Part),
}

/// For each site or pool of closures or cells, what holds them and may last.
pub(super) struct Keepers(FxHashMap<SiteId, Vec<Keeper>>);

impl Keepers {
    pub fn new(spine: &Spine<'_>, heap: &Heap) -> Self {
        let mut search = Search { heap, keepers: FxHashMap::default(), pending: Vec::new() };
        for variable in (0..spine.variable_count()).map(VariableId::from_u32) {
            search.keep(Keeper::Variable, heap.places.peek(Heap::variable(variable)));
        }
        for (&(site, key), field) in heap.fields.iter().filter(|((site, _), _)| heap.pool(*site).is_none()) {
            search.keep(Keeper::Object(site, Part::Field(key)), heap.places.peek(field.place));
        }
        let lasts = |site: &SiteId| {
            matches!(heap.nodes[*site].kind, SiteKind::Array | SiteKind::Record) || heap.has(*site, Traits::ESCAPES)
        };
        search.pending.extend(heap.nodes.keys().filter(lasts));
        let mut is_seen = vec![false; heap.nodes.len()];
        while let Some(site) = search.pending.pop() {
            if std::mem::replace(&mut is_seen[site.as_u32() as usize], true) {
                continue;
            }
            match heap.pool(site) {
                Some(pool) => search.pending.extend(&pool.sites),
                None => words(spine, &heap.nodes[site]).for_each(|part| {
                    search.keep(Keeper::Object(site, part), heap.places.peek(heap.fixed_place(site, part)));
                }),
            }
        }
        Self(search.keepers)
    }

    /// A group less its strays and all that they name. The `holder` is the record or the `return` that takes the group.
    pub fn without_strays(
        &self,
        maker: &Maker<'_>,
        companions: &Companions<'_>,
        group: Group,
        holder: Option<u32>,
    ) -> Group {
        let household = Household::new(maker, &group, holder);
        let mut staying = group.clone();
        for &member in &group {
            let is_kept_alone = |&site: &SiteId| {
                let mut keepers = maker.heap.lineage(site).filter_map(|site| self.0.get(&site)).flatten();
                maker.heap.has(site, Traits::ESCAPES) || keepers.any(|&keeper| !household.is_own(keeper, member))
            };
            if staying.contains(&member) && maker.sites(member).iter().any(is_kept_alone) {
                let named = companions.with_all_named(vec![member]);
                if household.holds_more_than(&named) {
                    staying.retain(|pc| !named.contains(pc));
                }
            }
        }
        staying
    }
}

struct Search<'link> {
    heap: &'link Heap,
    keepers: FxHashMap<SiteId, Vec<Keeper>>,
    /// Sites that may last, and whose words are yet to be looked at.
    pending: Vec<SiteId>,
}

impl Search<'_> {
    fn keep(&mut self, keeper: Keeper, held: Fact) {
        for site in [SiteKind::Function, SiteKind::Cell].into_iter().flat_map(|kind| self.heap.members(held, kind)) {
            self.keepers.entry(site).or_default().push(keeper);
            self.pending.push(site);
        }
    }
}

/// How the members of a group hold each other, and what else they hold.
struct Household<'link> {
    maker: &'link Maker<'link>,
    holder: Option<Operand>,
    /// The members that the holder has, with their keys.
    methods: Vec<(TextId, u32)>,
    /// The words of members that hold other members and nothing else.
    ties: FxHashSet<Keeper>,
    /// The other values in the heap that members have: each a captured operand, or the cell that it is in.
    burdens: Vec<Operand>,
}

impl<'link> Household<'link> {
    fn new(maker: &'link Maker<'link>, group: &Group, holder: Option<u32>) -> Self {
        let (heap, code) = (maker.heap, maker.body.code);
        let member = |value: &Operand| results(&[*value]).find(|pc| group.contains(pc));
        let pairs = holder.into_iter().flat_map(|holder| maker.pairs(holder));
        let methods = pairs.filter_map(|pair| maker.body.text(pair[0]).zip(member(&pair[1]))).collect();
        let (mut ties, mut burdens) = (FxHashSet::default(), Vec::new());
        for &pc in group {
            let mut add = |part: Part, value: Operand, is_tie: bool| {
                let mut sites = maker.sites(pc).iter();
                if is_tie {
                    ties.extend(sites.map(|&site| Keeper::Object(site, part)));
                } else if sites.any(|&site| !is_plain(heap.places.peek(heap.fixed_place(site, part)))) {
                    burdens.push(value);
                }
            };
            if maker.opcode(pc) == Opcode::Closure {
                for (index, value) in (0..).zip(code.operands(pc)) {
                    add(Part::Capture(index), *value, member(value).is_some());
                }
            } else {
                let is_tie = maker.cell_values(pc).all(|value| value.is_constant() || member(&value).is_some());
                add(Part::Contents, Operand::result(pc), is_tie && !maker.has(pc, Traits::REPLACED));
            }
        }
        Self { maker, holder: holder.map(Operand::result), methods, ties, burdens }
    }

    /// Whether a keeper of a member is another member, the holder, or a copy of the holder with all its methods.
    fn is_own(&self, keeper: Keeper, member: u32) -> bool {
        let Keeper::Object(record, Part::Field(key)) = keeper else { return self.ties.contains(&keeper) };
        let has_method =
            |&(key, _): &(TextId, u32)| self.maker.heap.stored_by_name(record, key).may_be(Kinds::FUNCTION);
        self.methods.contains(&(key, member)) && self.methods.iter().all(has_method)
    }

    /// Whether the group has anything in the heap that these members cannot reach.
    fn holds_more_than(&self, named: &Group) -> bool {
        let mut reached = FxHashSet::default();
        for &pc in named {
            reached.extend(self.maker.body.code.operands(pc).iter().copied().chain([Operand::result(pc)]));
            if self.maker.opcode(pc) == Opcode::NewCell {
                reached.extend(self.maker.cell_values(pc).filter(|&value| Some(value) == self.holder));
            }
        }
        !self.holder.is_some_and(|holder| reached.contains(&holder))
            && !self.burdens.iter().all(|it| reached.contains(it))
    }
}

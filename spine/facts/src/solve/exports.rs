//! The exports that nothing uses, which a module's record can go without.
//!
//! The analysis sees each read by key. Anything else that could notice a field, such as printing the record or listing
//! its keys, *exposes* the record and all that it holds, and an exposed record keeps every field.

use cranelift_entity::EntitySet;
use pit_abi::Kinds;
use pit_spine::{FunctionId, Origin, Spine, TextId};
use pit_unit_format::Opcode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::Heap;
use crate::ids::SiteId;
use crate::site::{SiteKind, Traits};

/// Being exported freezes these, which the module's own code could notice.
const FREEZABLE: Kinds = Kinds::ARRAY.or(Kinds::RECORD).or(Kinds::BLOB);

pub(super) type Unused = FxHashSet<(SiteId, TextId)>;

pub(super) fn unused(spine: &Spine<'_>, heap: &Heap) -> Unused {
    let (exposed, mut last_imports) = (exposed(heap), FxHashMap::default());
    let is_private_export = |&id: &SiteId| {
        let site = &heap.nodes[id];
        let is_private = !heap.has(id, Traits::ESCAPES | Traits::INDEXED) && !exposed.contains(id);
        let is_pooled = site.pool.is_some() || site.parent.is_some();
        site.kind == SiteKind::Record
            && heap.has(id, Traits::STONE)
            && !is_pooled
            && is_private
            && is_late_literal(spine, &mut last_imports, site.origin)
    };
    let fields = heap.nodes.keys().filter(is_private_export);
    let fields = fields.flat_map(|id| heap.nodes[id].keys.iter().map(move |&key| (id, key)));
    fields
        .filter(|&(id, key)| !heap.fields[&(id, key)].is_read && !heap.settled_field(id, key).may_be(FREEZABLE))
        .collect()
}

/// Whether a site's first literal is at a file's top level, after every `use`. Nothing that does not expose such a record can
/// freeze it before the file ends, so the stores that fill it cannot panic.
fn is_late_literal(
    spine: &Spine<'_>,
    last_imports: &mut FxHashMap<FunctionId, Option<usize>>,
    Origin { function, pc }: Origin,
) -> bool {
    let body = spine.body(function);
    if !body.is_top() || body.code.ops[pc as usize].opcode() != Opcode::NewRecord {
        return false;
    }
    let last_import = last_imports.entry(function);
    *last_import.or_insert_with(|| body.code.ops.iter().rposition(|op| op.opcode() == Opcode::Import))
        < Some(pc as usize)
}

fn exposed(heap: &Heap) -> EntitySet<SiteId> {
    let (mut exposed, mut pending) = (EntitySet::new(), Vec::from_iter(heap.exposures.iter().copied()));
    while let Some(set) = pending.pop() {
        for &id in heap.sets.members(set) {
            if exposed.insert(id) {
                match heap.pool(id) {
                    Some(pool) => pending.extend(pool.sites.iter().map(|&site| heap.nodes[site].set)),
                    None => pending.extend(heap.holdings(id).into_iter().map(|held| held.sites)),
                }
            }
        }
    }
    exposed
}

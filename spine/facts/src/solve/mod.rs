//! The analysis itself.
//!
//! [`worklist`] walks each context until nothing changes, and [`transfer`] says what one operation does. Calls go
//! through [`calls`] and [`plan`]; objects are in the [`heap`]. At the end [`layouts`] and [`freeze`] make the [`Facts`].

mod calls;
mod companions;
mod containers;
mod environments;
mod exports;
mod first_keys;
mod freeze;
mod guidance;
mod heap;
mod hosts;
mod keepers;
mod layouts;
mod methods;
mod owners;
mod places;
mod plan;
mod pools;
mod receivers;
mod state;
mod transfer;
mod worklist;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use pit_profile::Guide;
use pit_spine::{Origin, Spine};
use rustc_hash::FxHashSet;

pub use self::calls::CASE_LIMIT;
pub use self::plan::{CLONE_LIMIT, HUGE};
use crate::context::Columns;
use crate::fact::Fact;
use crate::facts::Facts;
use crate::options::Options;
use crate::scope::Constants;
use crate::site::Traits;
use heap::Heap;
use state::Solver;

pub fn analyze(spine: &Spine<'_>, options: Options) -> Facts {
    analyze_with_guide(spine, options, Guide::default())
}

/// A guide changes the plan, and so how sharp the facts are. They are true whatever it says.
pub fn analyze_with_guide(spine: &Spine<'_>, options: Options, guide: Guide) -> Facts {
    solve(spine, options, guide, &FxHashSet::default())
}

/// The facts of another program: one in which the `mended` reads of members, which give null, give something. They
/// let a search for mistakes see past the first, and no code may be generated from them.
pub fn analyze_as_if_mended(spine: &Spine<'_>, options: Options, mended: &FxHashSet<Origin>) -> Facts {
    solve(spine, options, Guide::default(), mended)
}

fn solve(spine: &Spine<'_>, options: Options, guide: Guide, mended: &FxHashSet<Origin>) -> Facts {
    let (constants, mut heap) = (Constants::new(spine), Heap::new(spine.operation_count(), spine.variable_count()));
    let bodies = spine.functions().map(|function| spine.body(function)).collect();
    // Room that is never used costs nothing, and growing would copy everything.
    let room = spine.operation_count() / 2;
    let mut solver = Solver {
        spine,
        bodies: &bodies,
        constants: &constants,
        mended,
        guide: &guide,
        options,
        underling_arguments: heap.places.add(1, Fact::NONE),
        heap,
        contexts: PrimaryMap::with_capacity(room),
        progress: PrimaryMap::with_capacity(room),
        columns: Columns::with_capacity(spine.operation_count()),
        accounts: SecondaryMap::new(),
        clones: Default::default(),
        literal_sites: Default::default(),
        intrinsic_sites: Default::default(),
        static_functions: SecondaryMap::new(),
        queue: Default::default(),
        nesting: 0,
        scratches: Vec::new(),
    };
    let root = solver.static_function(spine.top(spine.root()));
    solver.heap.add_traits(root, Traits::ESCAPES);
    solver.run();
    let Solver { contexts, progress, mut columns, heap, .. } = solver;
    for (context, progress) in contexts.values().zip(progress.values()) {
        columns.set_fact(context.rows.result(), heap.places.peek(progress.result));
    }
    freeze::freeze(spine, options, freeze::Solution { contexts, columns, heap, constants, root, guide })
}

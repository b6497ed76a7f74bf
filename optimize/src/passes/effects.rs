//! Narrows each direct call to what its callee can do.
//!
//! ```text
//! v1: word = call.symbol0.collects v0 @all at 0    =>    v1: word = call.symbol0 v0 @field3 at 0
//! ```
//!
//! It is sound because a [summary](crate::Summaries) joins the rows of all the callee's instructions, and of all that
//! those call; and no later pass makes a function write or allocate where it did not.

use crate::ir::{Function, Op, Regions};
use crate::summary::direct_callee;
use crate::{Options, Pass, Summaries};

/// Gives whether it may have freed a read that follows a call.
pub(crate) fn effects(function: &mut Function, summaries: &Summaries, options: &Options) -> bool {
    let mut has_narrowed = false;
    for value in function.placed().collect::<Vec<_>>() {
        if let Some(callee) = direct_callee(function, &function.insts[value])
            && options.allows(Pass::Effects)
        {
            let (summary, inst) = (summaries.of(callee), &mut function.insts[value]);
            if let Op::Call { collects, .. } | Op::Attempt { collects, .. } = &mut inst.op {
                *collects = summary.may_collect;
            }
            inst.regions = summary.writes;
            has_narrowed |= summary.writes != Regions::ALL;
        }
    }
    has_narrowed && function.insts.values().any(|inst| !inst.always_calls() && !inst.behavior().reads.is_empty())
}

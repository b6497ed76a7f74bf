//! Holds a pass to the order of stores, panics and reads that it found.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::behavior::May;
use crate::ir::{Block, Function, Inst, Op, Value};

/// Whether the instruction's place among the others can matter.
fn is_ordered(inst: &Inst) -> bool {
    let behavior = inst.behavior();
    behavior.is_required() || !behavior.reads.is_empty() || behavior.needs_proof() || inst.op == Op::Reached
}

/// Two instructions that came from one block, and are in one block still, must be in their old order unless they may
/// swap. An instruction that was made to do an older one's work stands for that one.
pub(crate) fn keeps_order(before: &Function, after: &Function) -> Result<(), String> {
    let mut places = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    for &block in &before.order {
        let ordered = before.blocks[block].insts.iter().enumerate().filter(|&(_, &it)| is_ordered(&before.insts[it]));
        ordered.for_each(|(index, &value)| places[value] = Some((block, index)));
    }
    let mut ancestors = SecondaryMap::<Value, SmallVec<[Value; 1]>>::new();
    after.descents.iter().for_each(|&(new, old)| ancestors[new].push(old));
    for &block in &after.order {
        // Those met so far, and the old places that they stand for, in the order of those places.
        let mut met: Vec<((Block, usize), Value)> = Vec::new();
        for &value in after.blocks[block].insts.iter().filter(|&&value| is_ordered(&after.insts[value])) {
            let own = places[value].map(|_| value);
            for old in own.into_iter().chain(ancestors[value].iter().copied()) {
                let Some(place) = places[old] else { continue };
                let later = met.partition_point(|&(other, _)| other < place);
                let mut overtakers = met[later..].iter().take_while(|&&((home, _), _)| home == place.0);
                let may_precede = |&((home, index), new): &((Block, usize), Value)| {
                    let (earlier, later) = (&before.insts[old], &before.insts[before.blocks[home].insts[index]]);
                    // What has had its check assumed moves as what is left of it.
                    let is_calmed = |old: &Inst, new: Value, things| {
                        old.behavior().may(May::PANIC) && !after.insts[new].behavior().may(things)
                    };
                    match is_calmed(earlier, value, May::STOP) || is_calmed(later, new, May::PANIC) {
                        _ if new == value => true,
                        true => after.may_swap(&after.insts[value], &after.insts[new]),
                        false => before.may_swap(earlier, later),
                    }
                };
                if let Some(&(_, overtaker)) = overtakers.find(|it| !may_precede(it)) {
                    return Err(format!("`{}` has overtaken `{}`", after.line(overtaker), after.line(value)));
                }
                met.insert(later, (place, value));
            }
        }
    }
    Ok(())
}

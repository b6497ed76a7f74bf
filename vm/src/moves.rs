//! Orders the moves of a jump, which mean to happen all at once.

use rustc_hash::FxHashMap;

use crate::code::{Input, Slot};

/// Moves that, done one by one, have the effect of `moves` done together. No two of those have the same target.
pub(crate) fn sequence(mut moves: Vec<(Slot, Input)>, scratch: Slot) -> Vec<(Slot, Input)> {
    moves.retain(|&(target, input)| input != target.into());
    let mut pending: FxHashMap<Slot, Input> = moves.iter().copied().collect();
    let mut readers: FxHashMap<Input, usize> = FxHashMap::default();
    for &(_, input) in &moves {
        *readers.entry(input).or_default() += 1;
    }

    // A slot that no pending move reads can be written, which may free the slot that it is written from.
    let mut ordered = Vec::with_capacity(moves.len());
    for &(first, _) in &moves {
        let mut next = Some(first);
        while let Some(target) = next.filter(|&target| readers.get(&target.into()).is_none_or(|&count| count == 0))
            && let Some(input) = pending.remove(&target)
        {
            ordered.push((target, input));
            readers.entry(input).and_modify(|count| *count -= 1);
            next = input.slot();
        }
    }

    // Only cycles are left.
    for &(first, _) in &moves {
        if pending.contains_key(&first) {
            ordered.push((scratch, first.into()));
            let mut next = Some(first);
            while let Some((target, input)) = next.and_then(|target| pending.remove_entry(&target)) {
                ordered.push((target, if input == first.into() { scratch.into() } else { input }));
                next = input.slot();
            }
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shuffle_of_five_slots_is_kept() {
        const COUNT: u32 = 5;
        for shuffle in 0..COUNT.pow(COUNT) {
            let sources: Vec<u32> = (0..COUNT).map(|target| shuffle / COUNT.pow(target) % COUNT).collect();
            let moves = (0..).zip(&sources).map(|(target, &source)| (Slot(target), Slot(source).into())).collect();
            let mut frame: Vec<u32> = (0..=COUNT).collect();
            for (target, input) in sequence(moves, Slot(COUNT)) {
                frame[target.0 as usize] = frame[input.slot().unwrap().0 as usize];
            }
            assert_eq!(frame[..COUNT as usize], sources);
        }
    }
}

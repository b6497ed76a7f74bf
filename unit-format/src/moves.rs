//! Orders the moves from a jump to its phis, which mean to happen all at once.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Moves that, done one by one, have the effect of `moves` done together. Each is a target and an input, and no two of
/// those given have the same target.
pub fn sequence<Place: Copy + Eq + Hash>(mut moves: Vec<(Place, Place)>, scratch: Place) -> Vec<(Place, Place)> {
    moves.retain(|&(target, input)| input != target);
    if moves.len() < 2 {
        return moves;
    }
    let mut pending: FxHashMap<Place, Place> = moves.iter().copied().collect();
    let mut readers: FxHashMap<Place, usize> = FxHashMap::default();
    for &(_, input) in &moves {
        *readers.entry(input).or_default() += 1;
    }

    // A slot that no pending move reads can be written, which may free the slot that it is written from.
    let mut ordered = Vec::with_capacity(moves.len());
    for &(first, _) in &moves {
        let mut target = first;
        while readers.get(&target).is_none_or(|&count| count == 0)
            && let Some(input) = pending.remove(&target)
        {
            ordered.push((target, input));
            readers.entry(input).and_modify(|count| *count -= 1);
            target = input;
        }
    }

    // Only cycles are left.
    for &(first, _) in &moves {
        if pending.contains_key(&first) {
            ordered.push((scratch, first));
            let mut target = first;
            while let Some(input) = pending.remove(&target) {
                ordered.push((target, if input == first { scratch } else { input }));
                target = input;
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
            let moves = (0..).zip(sources.iter().copied()).collect();
            let mut frame: Vec<u32> = (0..=COUNT).collect();
            for (target, input) in sequence(moves, COUNT) {
                frame[target as usize] = frame[input as usize];
            }
            assert_eq!(frame[..COUNT as usize], sources);
        }
    }
}

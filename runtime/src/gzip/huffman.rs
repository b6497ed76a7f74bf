//! The lengths of the codes that make some symbols shortest.

use super::format::{LONGEST_CODE, MAIN_SYMBOLS, each_used};

/// A leaf is a count, above this many bits of its symbol.
const SYMBOL_BITS: u32 = 9;

/// A symbol that does not occur gets no code, unless it is needed to make two: some readers refuse a lone code.
pub fn code_lengths(counts: &[u32], longest: usize, lengths: &mut [u8]) {
    lengths.iter_mut().zip(counts).for_each(|(length, &count)| *length = u8::from(count != 0));
    let (mut leaves, mut used) = ([0; MAIN_SYMBOLS], 0);
    each_used(lengths, |symbol| {
        leaves[used] = counts[symbol] << SYMBOL_BITS | symbol as u32;
        used += 1;
    });
    if used < 2 {
        let lacking = if lengths[2..].contains(&1) { 1 } else { 2 };
        return lengths[..lacking].fill(1);
    }
    let leaves = &mut leaves[..used];
    leaves.sort_unstable();
    let mut rarest_first = leaves.iter();
    for (length, &count) in census(leaves, longest).iter().enumerate().rev() {
        for leaf in rarest_first.by_ref().take(count) {
            lengths[(leaf % (1 << SYMBOL_BITS)) as usize] = length as u8;
        }
    }
}

/// How many codes have each length, given the leaves in order.
fn census(leaves: &[u32], longest: usize) -> [usize; LONGEST_CODE + 1] {
    // Branches are made in order of weight too, so the lightest node is at the head of one of two queues.
    let (mut weights, mut parents) = ([u32::MAX; MAIN_SYMBOLS], [0u16; MAIN_SYMBOLS]);
    let (mut next_leaf, mut next_branch, root) = (0, 0, leaves.len() - 2);
    for branch in 0..=root {
        let mut take_lightest = || {
            let (of_leaf, of_branch) =
                (leaves.get(next_leaf).map_or(u32::MAX, |leaf| leaf >> SYMBOL_BITS), weights[next_branch]);
            // This is written again unless the branch is taken.
            parents[next_branch] = branch as u16;
            next_leaf += usize::from(of_leaf <= of_branch);
            next_branch += usize::from(of_leaf > of_branch);
            of_leaf.min(of_branch)
        };
        weights[branch] = take_lightest() + take_lightest();
    }

    // From the root down, each branch turns a leaf into two. One that would be too deep takes the deepest that is not.
    let (mut census, mut depths) = ([0; LONGEST_CODE + 1], [0u16; MAIN_SYMBOLS]);
    census[1] = 2;
    for branch in (0..root).rev() {
        depths[branch] = depths[usize::from(parents[branch])] + 1;
        let mut depth = usize::from(depths[branch]).min(longest - 1);
        while census[depth] == 0 {
            depth -= 1;
        }
        census[depth] -= 1;
        census[depth + 1] += 2;
    }
    census
}

//! What would leave the image if something did.

use crate::atoms::Atoms;

/// The bytes of the chosen nodes, and of all that only they keep.
pub fn of_group(atoms: &Atoms<'_>, members: &[usize]) -> u64 {
    let mut is_seen = vec![false; atoms.nodes.len()];
    members.iter().for_each(|&member| is_seen[member] = true);
    let mut pending: Vec<usize> = atoms.roots().filter(|&root| !std::mem::replace(&mut is_seen[root], true)).collect();
    let mut bytes: u64 = atoms.nodes.iter().map(|node| node.file_bytes()).sum();
    while let Some(index) = pending.pop() {
        let node = &atoms.nodes[index];
        bytes -= node.file_bytes();
        pending.extend(node.references.iter().filter(|&&target| !std::mem::replace(&mut is_seen[target], true)));
    }
    bytes
}

/// [`of_group`] for every node alone, which is the size of its tree of dominated nodes.
pub fn of_each(atoms: &Atoms<'_>) -> Vec<u64> {
    let roots: Vec<usize> = atoms.roots().collect();
    let successors: Vec<&[usize]> = atoms.nodes.iter().map(|node| &node.references[..]).chain([&roots[..]]).collect();
    let mut bytes: Vec<u64> = atoms.nodes.iter().map(|node| node.file_bytes()).chain([0]).collect();
    for (node, dominator) in dominators(&successors) {
        bytes[dominator] += bytes[node];
    }
    bytes.pop();
    bytes
}

/// Each node that the last one reaches, with its immediate dominator, in postorder. This is the iteration of Cooper,
/// Harvey and Kennedy.
fn dominators(successors: &[&[usize]]) -> Vec<(usize, usize)> {
    let start = successors.len() - 1;
    let (mut order, mut ranks) = (Vec::new(), vec![0; successors.len()]);
    let mut predecessors = vec![Vec::new(); successors.len()];
    let mut stack = vec![(start, successors[start].iter())];
    while let Some((node, rest)) = stack.last_mut() {
        if let Some(&target) = rest.next() {
            predecessors[target].push(*node);
            if predecessors[target].len() == 1 {
                stack.push((target, successors[target].iter()));
            }
        } else {
            ranks[*node] = order.len();
            order.push(*node);
            stack.pop();
        }
    }
    order.pop();

    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; successors.len()];
    parents[start] = start;
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &node in order.iter().rev() {
            let known = predecessors[node].iter().copied().filter(|&other| parents[other] != UNKNOWN);
            let common = known.reduce(|mut left, mut right| {
                while left != right {
                    if ranks[left] < ranks[right] { left = parents[left] } else { right = parents[right] }
                }
                left
            });
            let common = common.expect("its parent in the search comes before it");
            has_changed |= std::mem::replace(&mut parents[node], common) != common;
        }
    }
    order.into_iter().map(|node| (node, parents[node])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_two_paths_share_belongs_to_neither() {
        let mut found = dominators(&[&[1, 2], &[3, 4], &[3], &[1], &[4], &[], &[0]]);
        found.sort_unstable();
        assert_eq!(found, [(0, 6), (1, 0), (2, 0), (3, 0), (4, 1)]);
    }
}

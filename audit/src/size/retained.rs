//! What would leave the image if something did.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::atoms::Atoms;

/// Who refers to each node, and a tree of shortest ways from the roots. Only what lies below a group in that tree can
/// leave with it, so a small group costs little to ask about.
pub struct Keepers<'atoms> {
    atoms: &'atoms Atoms<'atoms>,
    referrers: Vec<Vec<usize>>,
    children: Vec<Vec<usize>>,
}

impl<'atoms> Keepers<'atoms> {
    pub fn new(atoms: &'atoms Atoms<'atoms>) -> Self {
        let (mut referrers, mut children) = (vec![Vec::new(); atoms.nodes.len()], vec![Vec::new(); atoms.nodes.len()]);
        let mut is_seen = vec![false; atoms.nodes.len()];
        let mut pending: VecDeque<usize> =
            atoms.roots().filter(|&root| !std::mem::replace(&mut is_seen[root], true)).collect();
        while let Some(index) = pending.pop_front() {
            for &target in &atoms.nodes[index].references {
                referrers[target].push(index);
                if !std::mem::replace(&mut is_seen[target], true) {
                    children[index].push(target);
                    pending.push_back(target);
                }
            }
        }
        Self { atoms, referrers, children }
    }

    /// The bytes of the chosen nodes, and of all that only they keep.
    pub fn retained_by(&self, members: FxHashSet<usize>) -> u64 {
        let (mut leaving, mut pending) = (members.clone(), Vec::from_iter(members.iter().copied()));
        while let Some(index) = pending.pop() {
            pending.extend(self.children[index].iter().filter(|&&child| leaving.insert(child)));
        }
        let is_kept = |node: &usize| self.referrers[*node].iter().any(|referrer| !leaving.contains(referrer));
        let mut kept: Vec<usize> = leaving.iter().copied().filter(is_kept).collect();
        while let Some(index) = kept.pop() {
            if !members.contains(&index) && leaving.remove(&index) {
                kept.extend(&self.atoms.nodes[index].references);
            }
        }
        leaving.into_iter().map(|index| self.atoms.nodes[index].file_bytes()).sum()
    }
}

/// [`Keepers::retained_by`] for every node alone, which is the size of its tree of dominated nodes.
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

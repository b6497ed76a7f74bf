//! Finds in a function's code the closures that are likely to live and die together: the methods of one record, or a
//! function that is returned, or those that their maker calls; and all the closures and cells that these name.

use std::collections::{BTreeMap, BTreeSet};

use pit_unit_format::{Function, Opcode, Operand, Source};
use rustc_hash::FxHashMap;

/// Operations that make closures or cells, by their pcs.
pub(super) type Group = BTreeSet<u32>;

/// Closures by where they go.
pub(super) struct Companions<'link> {
    code: Function<'link>,
    /// By the record or the `return` that takes them.
    held: BTreeMap<u32, Vec<u32>>,
    /// By the cell that they are stored in.
    stored: FxHashMap<u32, Vec<u32>>,
    called: Vec<u32>,
}

impl<'link> Companions<'link> {
    pub fn new(code: Function<'link>) -> Self {
        let mut all = Self { code, held: BTreeMap::new(), stored: FxHashMap::default(), called: Vec::new() };
        for (pc, op) in (0..).zip(code.ops) {
            let operands = || code.operands(pc);
            let (list, closures) = match op.opcode() {
                Opcode::NewRecord | Opcode::Return => (all.held.entry(pc).or_default(), operands()),
                Opcode::Set if let Source::Result(record) = operands()[0].source() => {
                    (all.held.entry(record).or_default(), &operands()[2..])
                }
                Opcode::SetCell if let Source::Result(cell) = operands()[0].source() => {
                    (all.stored.entry(cell).or_default(), &operands()[1..])
                }
                Opcode::Call => (&mut all.called, &operands()[..1]),
                _ => continue,
            };
            list.extend(results(closures).filter(|&pc| opcode(code, pc) == Opcode::Closure));
        }
        all
    }

    /// The largest group that one record or one `return` takes, and that operation.
    pub fn held(&self) -> Option<(u32, Group)> {
        let groups = self.held.iter().map(|(&holder, closures)| (holder, self.with_all_named(closures.clone())));
        groups.max_by_key(|(_, group)| group.len())
    }

    pub fn called(&self) -> Group {
        self.with_all_named(self.called.clone())
    }

    pub fn with_all_named(&self, mut pending: Vec<u32>) -> Group {
        let mut group = Group::new();
        while let Some(pc) = pending.pop() {
            if matches!(opcode(self.code, pc), Opcode::Closure | Opcode::NewCell) && group.insert(pc) {
                let stored = self.stored.get(&pc).into_iter().flatten().copied();
                pending.extend(results(self.code.operands(pc)).chain(stored));
            }
        }
        group
    }
}

pub(super) fn opcode(code: Function<'_>, pc: u32) -> Opcode {
    code.ops[pc as usize].opcode()
}

pub(super) fn results(operands: &[Operand]) -> impl Iterator<Item = u32> {
    operands.iter().filter_map(|operand| if let Source::Result(pc) = operand.source() { Some(pc) } else { None })
}

//! Jump tables, for long chains of tests of one word against constants: numbers, or short texts.
//!
//! ```text
//! if (op == "push") ... else if (op == "load") ... else if (op == "add") ...
//! ```
//!
//! The table leads to the one test that the word can pass. That test is still made, and if it fails, so would all the
//! others. So any index will do that gives each constant a place of its own.

use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, BlockCall, InstBuilder, JumpTableData};
use pit_optimize::ir::{Block, Comparison, Exit, Op, Value};

use super::Translator;

/// A shorter chain is no slower than a table.
const LEAST_CASES: usize = 12;
/// The rest of a longer chain gets another table, since a hash without collisions becomes hard to find.
const MOST_SPARSE_CASES: usize = 40;
const PLACES_PER_CASE: usize = 4;
const MULTIPLIER_TRIALS: usize = 1000;

/// A block that does nothing but test a word, or the last test of the block that starts a chain.
#[derive(Clone, Copy)]
struct Case {
    block: Block,
    word: Value,
    constant: u64,
    otherwise: Block,
}

#[derive(Clone, Copy)]
enum Index {
    DistanceFrom(u64),
    TopOfProduct { multiplier: u64, shift: u32 },
}

impl Index {
    fn of(self, word: u64) -> usize {
        match self {
            Self::DistanceFrom(least) => word.wrapping_sub(least) as usize,
            Self::TopOfProduct { multiplier, shift } => (word.wrapping_mul(multiplier) >> shift) as usize,
        }
    }

    /// One that suits the cases, if need be without the last of them.
    fn choose(cases: &mut Vec<Case>) -> Option<Self> {
        let constants = cases.iter().map(|case| case.constant as i64);
        let (least, most) = (constants.clone().min()?, constants.max()?);
        let is_dense = most.abs_diff(least) < (PLACES_PER_CASE * cases.len()) as u64;
        cases.truncate(if is_dense { cases.len() } else { MOST_SPARSE_CASES });
        let size = (PLACES_PER_CASE * cases.len()).next_power_of_two();
        let separates = |index: &Self| {
            let mut is_taken = vec![false; size];
            cases.iter().all(|case| !std::mem::replace(&mut is_taken[index.of(case.constant)], true))
        };
        if is_dense {
            return Some(Self::DistanceFrom(least as u64)).filter(separates);
        }
        let multipliers = std::iter::successors(Some(1u64), |it| Some(it.wrapping_mul(pit_abi::text::MULTIPLIER | 1)));
        let hashes = multipliers.map(|multiplier| Self::TopOfProduct { multiplier, shift: u64::BITS - size.ilog2() });
        hashes.take(MULTIPLIER_TRIALS).find(separates)
    }
}

impl Translator<'_, '_> {
    /// Where a block's branch goes. If the block starts a chain, this jumps through a table, and goes on at its own test.
    pub(super) fn branch_targets(&mut self, block: Block, [if_true, if_false]: [Block; 2]) -> [ir::Block; 2] {
        if !self.chain_ends.contains_key(&block) {
            self.start_chain(block);
        }
        [if_true, self.chain_ends.remove(&block).unwrap_or(if_false)].map(|target| self.target(target))
    }

    fn start_chain(&mut self, first: Block) -> Option<()> {
        let next = |case: &Case| {
            let is_bare = self.function.blocks[case.otherwise].insts.len() == 1;
            self.case(case.otherwise).filter(|next| is_bare && next.word == case.word)
        };
        let chain = std::iter::successors(self.case(first).filter(|_| !self.is_cold), next);
        chain.clone().nth(LEAST_CASES - 1)?;
        let mut cases: Vec<Case> = chain.take(u8::MAX.into()).collect();
        let index = Index::choose(&mut cases)?;
        let (own, end) = (self.block(), cases.last()?.otherwise);
        let mut places = vec![self.target(end); cases.iter().map(|case| index.of(case.constant)).max()? + 1];
        for case in &cases {
            places[index.of(case.constant)] = if case.block == first { own } else { self.target(case.block) };
            self.chain_ends.insert(case.block, end);
        }
        let word = self.value(cases[0].word);
        self.jump_through(&places, word, index, self.target(end));
        self.enter(own);
        Some(())
    }

    /// A table skips the other tests, so nothing else may use their outcomes.
    fn case(&self, block: Block) -> Option<Case> {
        let data = &self.function.blocks[block];
        let Exit::Branch(flag, [_, otherwise]) = data.exit else { return None };
        let test = &self.function.insts[flag];
        let (Op::Compare(Comparison::Equal), &[word, constant]) = (test.op, &test.args[..]) else { return None };
        (data.insts.last() == Some(&flag) && self.uses[flag].all == 1 && self.function.insts[word].ty.is_word())
            .then_some(Case { block, word, constant: self.function.bits(constant)?, otherwise })
    }

    fn jump_through(&mut self, places: &[ir::Block], word: ir::Value, index: Index, otherwise: ir::Block) {
        let place = match index {
            Index::DistanceFrom(least) => self.add(word, least.wrapping_neg()),
            Index::TopOfProduct { multiplier, shift } => {
                let product = self.ins().imul_imm_u(word, multiplier as i64);
                self.ins().ushr_imm_u(product, i64::from(shift))
            }
        };
        let place = self.ins().ireduce(I32, place);
        let mut call = |block| BlockCall::new(block, [], &mut self.emitter.builder.func.dfg.value_lists);
        let table = JumpTableData::new(call(otherwise), &Vec::from_iter(places.iter().copied().map(call)));
        let table = self.builder.create_jump_table(table);
        self.ins().br_table(place, table);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The places of those of the constants that get a table.
    fn places(constants: impl Iterator<Item = u64>) -> Option<Vec<usize>> {
        let (block, word) = (Block::from_u32(0), Value::from_u32(0));
        let mut cases = constants.map(|constant| Case { block, word, constant, otherwise: block }).collect();
        let index = Index::choose(&mut cases)?;
        Some(cases.iter().map(|case| index.of(case.constant)).collect())
    }

    #[test]
    fn close_numbers_are_their_own_index() {
        assert_eq!(places([-2i64, 5, 0].into_iter().map(|number| number as u64)), Some(vec![0, 7, 2]));
    }

    #[test]
    fn texts_get_places_of_their_own() {
        for count in [LEAST_CASES, 32, MOST_SPARSE_CASES, 100] {
            let texts = (0..count).map(|number| pit_abi::text::short(&format!("op{number}")).unwrap().0);
            let distinct = std::collections::BTreeSet::from_iter(places(texts).unwrap());
            assert_eq!(distinct.len(), count.min(MOST_SPARSE_CASES));
        }
    }

    #[test]
    fn a_constant_that_comes_twice_gets_no_table() {
        assert_eq!(places([1, 2, 1].into_iter()), None);
        assert_eq!(places([1, 1 << 40, 1].into_iter()), None);
    }
}

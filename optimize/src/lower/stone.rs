//! `stone` of a record that has just been made.
//!
//! ```text
//! def vector = (x, y) => stone({x, y})
//! ```
//!
//! If nothing but its own loads and stores has seen the record, no code can tell when it was frozen. So it is born stone, and
//! the pass `escape` may still do without it. Whatever it holds by now is frozen here, as the native would.

use pit_abi::{Kinds, Native};
use pit_facts::Fact;

use super::{Known, Lowering};
use crate::ir::{Op, Type, Value, Values};

/// How many instructions back the record may have been made.
const DISTANCE_LIMIT: usize = 64;
/// The most parts of it that are tested in line.
const PART_LIMIT: usize = 3;
const CONTAINER: Kinds = Kinds::ARRAY.or(Kinds::RECORD);

impl Lowering<'_> {
    pub fn make_stone(&mut self, record: Known) -> Option<Value> {
        let mut parts = self.words_of_unseen(record.value)?;
        let inst = |part: Value| &self.function.insts[part];
        let is_new_and_mutable = |part: Value| matches!(inst(part).op, Op::New { stone: false, .. } | Op::NewArray(..));
        let can_change =
            |part: Value| inst(part).ty == Type::Reference && inst(part).kinds.meets(CONTAINER | Kinds::BLOB);
        parts.retain(|&mut part| can_change(part) && !matches!(inst(part).op, Op::New { stone: true, .. }));
        let is_likely_stone =
            |&part: &Value| inst(part).kinds.within(CONTAINER | Kinds::NULL) && !is_new_and_mutable(part);
        (parts.len() <= PART_LIMIT && parts.iter().all(is_likely_stone)).then_some(())?;
        if let Op::New { stone, .. } = &mut self.function.insts[record.value].op {
            *stone = true;
        }
        parts.into_iter().for_each(|part| self.freeze_if_mutable(part));
        Some(record.value)
    }

    /// What a new record of this block holds now, unless something else may have it or have looked at it.
    fn words_of_unseen(&self, record: Value) -> Option<Values> {
        let (function, insts) = (&self.function, &self.function.blocks[self.block].insts);
        let later = insts.iter().rev().take(DISTANCE_LIMIT).position(|&value| value == record)?;
        let made = &function.insts[record];
        (matches!(made.op, Op::New { compact: false, .. }) && made.kinds == Kinds::RECORD).then_some(())?;
        let mut words = made.args.clone();
        for inst in insts[insts.len() - later..].iter().map(|&value| &function.insts[value]) {
            let is_record = |&arg: &Value| function.unnarrowed(arg) == record;
            match (inst.op, &inst.args[..]) {
                (Op::Narrow, _) => {}
                (Op::Load { index, .. }, _) if index != Op::ITSELF => {}
                (Op::Store { index }, [object, word]) if is_record(object) && !is_record(word) => {
                    *words.get_mut(index as usize)? = *word;
                }
                (_, args) if args.iter().any(is_record) => return None,
                _ => {}
            }
        }
        Some(words)
    }

    fn freeze_if_mutable(&mut self, value: Value) {
        let part = Known { value, fact: Fact::of(self.function.insts[value].kinds) };
        let (is_container, is_mutable) = (self.is(part, CONTAINER), self.is_mutable_if(part, CONTAINER));
        let is_mutable = self.both(is_container, is_mutable);
        self.choose(is_mutable, Fact::NULL, |this, is_mutable| {
            if is_mutable {
                this.mark_cold();
                this.native(Native::Stone, &[part], part.fact);
            }
            Some(this.function.word(pit_abi::Value::NULL.0))
        });
    }
}

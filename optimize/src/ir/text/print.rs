//! From a function to its text.

use std::fmt;

use pit_abi::Kinds;

use super::syntax::Word;
use crate::ir::{Exit, Family, Function, Inst, Op, Symbol, Type, Value, Words};

/// The words that are spelt by name. `true` and `false` are flags.
pub(super) const NAMED_WORDS: [(&str, pit_abi::Value); 3] =
    [("null", pit_abi::Value::NULL), ("logical_true", pit_abi::Value::TRUE), ("logical_false", pit_abi::Value::FALSE)];

/// The kinds that a claim of an interval admits besides, unless it says otherwise.
pub(super) fn usual_others(kinds: Kinds) -> Kinds {
    if kinds == Inst::UNKNOWN_KINDS { Kinds::NONE } else { kinds - Kinds::NUMBER }
}

impl Function {
    fn operand(&self, value: Value) -> String {
        let inst = &self.insts[value];
        match (inst.op, inst.ty) {
            (Op::Constant(bits), Type::Float) => format!("{:?}", f64::from_bits(bits)),
            (Op::Constant(bits), Type::Flag) => (bits != 0).to_string(),
            (Op::Constant(bits), _) if pit_abi::Value(bits).is_integer() => (bits as i64).to_string(),
            (Op::Constant(bits), _) => {
                NAMED_WORDS.iter().find(|(_, word)| word.0 == bits).map_or(bits.spell(), |(name, _)| (*name).to_owned())
            }
            (Op::Address(..), _) => inst.op.spell(),
            _ => value.to_string(),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.operand(value)).collect::<Vec<_>>().join(", ")
    }

    fn definition(&self, value: Value) -> String {
        let Inst { ty, kinds, words, family, is_total, is_read, .. } = self.insts[value];
        let mut text = format!("{value}: {}", ty.spell());
        if kinds != Inst::UNKNOWN_KINDS {
            text += &format!(" is {kinds}");
        }
        let (low, high, others) = words.parts();
        if others != Inst::UNKNOWN_KINDS && words != Words::ALL.only(kinds) {
            text += &if low <= high { format!(" in {low}..{high}") } else { " in nothing".to_owned() };
            if others != usual_others(kinds) {
                text += &format!(" or {others}");
            }
        }
        if family != Family::UNCLAIMED {
            text += &format!(" from {}", family.0);
        }
        text + if is_total { " total" } else { "" } + if is_read { " read" } else { "" }
    }

    /// One instruction as a line of text.
    pub fn line(&self, value: Value) -> String {
        let inst = &self.insts[value];
        let parts = [
            (inst.ty != Type::Unit).then(|| format!("{} =", self.definition(value))),
            Some(inst.op.spell()),
            (!inst.args.is_empty()).then(|| self.operands(&inst.args)),
            (!inst.regions.is_empty()).then(|| format!("@{}", inst.regions.spell())),
            (inst.subject != Family::UNCLAIMED).then(|| format!("of {}", inst.subject.0)),
            inst.proof.map(|proof| format!("given {proof}")),
            inst.frame.map(|frame| format!("at {}", frame.as_u32())),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "function -> {}", self.returns.spell())?;
        for (id, symbol) in self.symbols.iter() {
            if let Symbol::Steps(steps) = symbol {
                let steps: Vec<_> = steps.iter().map(|&step| u64::from(u32::from_be_bytes(step)).spell()).collect();
                writeln!(formatter, "steps {id} {}", steps.join(", "))?;
            }
        }
        for &id in &self.order {
            let block = &self.blocks[id];
            let params: Vec<_> = block.params.iter().map(|&param| self.definition(param)).collect();
            let (cold, likely) =
                (if block.is_cold { " cold" } else { "" }, if block.is_likely { " likely" } else { "" });
            writeln!(formatter, "{id}({}){cold}{likely}:", params.join(", "))?;
            block.insts.iter().try_for_each(|&value| writeln!(formatter, "    {}", self.line(value)))?;
            let args = self.operands(block.exit.args());
            match &block.exit {
                Exit::Unreachable => writeln!(formatter, "    unreachable")?,
                Exit::Jump(target, _) => writeln!(formatter, "    jump {target}({args})")?,
                Exit::Branch(_, [first, second]) => writeln!(formatter, "    branch {args}, {first}, {second}")?,
                Exit::Return(_) => writeln!(formatter, "    return {args}")?,
            }
        }
        Ok(())
    }
}

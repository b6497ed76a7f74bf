//! What a function does with each of its values.

use pit_spine::Body;
use pit_unit_format::{Opcode, Operand};

use super::values::{intrinsic, opcode, pc_of};

/// An operation that takes a value as one of its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    value: u32,
    pub pc: u32,
    pub index: usize,
}

/// How a use takes it if the value is null.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attitude {
    /// It tests the value's type, or whether it is null.
    AsksKind,
    /// It tests whether the value is truthy.
    AsksTruth,
    /// It panics, or shows the word `null`.
    Needs,
    /// It does no harm, or hands the value to code that may ask.
    Tolerates,
}

/// Sorted.
pub struct Uses(Vec<Use>);

impl Uses {
    pub fn new(body: Body<'_>) -> Self {
        let of = |pc| {
            let operands = body.code.operands(pc).iter().enumerate();
            operands.filter_map(move |(index, &operand)| Some(Use { value: pc_of(operand)?, pc, index }))
        };
        let mut uses: Vec<Use> = (0..body.code.ops.len() as u32).flat_map(of).collect();
        uses.sort_unstable();
        Self(uses)
    }

    pub fn of(&self, value: Operand) -> &[Use] {
        let Some(value) = pc_of(value) else { return &[] };
        &self.0[self.0.partition_point(|it| it.value < value)..self.0.partition_point(|it| it.value <= value)]
    }
}

impl Use {
    pub fn attitude(self, body: Body<'_>) -> Attitude {
        use Opcode::*;
        match opcode(body, self.pc) {
            Is => Attitude::AsksKind,
            Branch | Not => Attitude::AsksTruth,
            Add | Subtract | Multiply | Divide | Modulo | Power | Negate | Plus | Join | JoinSpaced => Attitude::Needs,
            Less | LessEqual | Greater | GreaterEqual | Display | Template => Attitude::Needs,
            Call | TailCall | Set | Delete | Push | Pop | Method if self.index == 0 => Attitude::Needs,
            Call | TailCall if intrinsic(body, self.pc) == Some("print") => Attitude::Needs,
            _ => Attitude::Tolerates,
        }
    }
}

//! The one check that a unit gets. After it:
//!
//! - every index is in range, and every text starts and ends on a character;
//! - blocks are in the documented order, with the right dominators and loops, and no branch leads to a join;
//! - each operation has the operands and the immediate that its opcode asks for, and each operand dominates its use;
//! - every jump gives one operand to each phi of its successor;
//! - each function but the body and the exported ones is made by exactly one operation, in an earlier function;
//! - cells go only where cells belong, and a function's captures and parameters are what its maker supplies;
//! - an `attempt` is followed at once by `is DISRUPTED` and a branch on that, and used only where that was false;
//! - only a built-in unit holds privileged operations, or variadic or exported functions.
//!
//! It takes on trust the content hash, and that a read without [`Op::EARLY`](crate::Op::EARLY) follows a write.

mod code;

use crate::{ConstantRecord, OpenError, Unit};

type Checked<T = ()> = Result<T, &'static str>;

#[inline]
fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

pub(crate) fn validate(unit: &Unit<'_>) -> Result<(), OpenError> {
    tables(unit).and_then(|()| side_tables(unit)).map_err(|rule| OpenError::Invalid { rule, function: None })?;
    let mut checker = code::Checker::new(unit);
    (0..unit.function_count()).try_for_each(|function| {
        checker.function(function).map_err(|rule| OpenError::Invalid { rule, function: Some(function) })
    })
}

/// Whether `ends` divides `total` rows into runs of at least `shortest`.
fn divides(mut ends: impl Iterator<Item = u32>, total: usize, shortest: u64) -> bool {
    let last = ends.try_fold(0, |start, end| (u64::from(end) >= start + shortest).then_some(u64::from(end)));
    last == Some(total as u64)
}

fn is_text(unit: &Unit<'_>, constant: u32) -> bool {
    unit.constants.get(constant as usize).is_some_and(|constant| constant.kind == ConstantRecord::TEXT)
}

fn tables(unit: &Unit<'_>) -> Checked {
    let functions = || unit.functions.iter();
    require(!unit.functions.is_empty(), "it has no body")?;
    require(divides(functions().map(|row| row.ops_end), unit.ops.len(), 1), "functions do not divide the operations")?;
    require(
        divides(functions().map(|row| row.blocks_end), unit.blocks.len(), 1),
        "functions do not divide the blocks",
    )?;
    let operand_ends = unit.ops.iter().map(|op| op.operands_end);
    require(divides(operand_ends, unit.operands.len(), 0), "operations do not divide the operands")?;
    for &ConstantRecord { kind, length, payload } in unit.constants {
        let valid = match kind {
            ConstantRecord::NULL => payload == 0,
            ConstantRecord::LOGICAL => payload <= 1,
            ConstantRecord::NUMBER => f64::from_bits(payload).is_finite() && payload != (-0.0f64).to_bits(),
            ConstantRecord::TEXT => {
                unit.texts.get(payload as usize..).is_some_and(|rest| rest.is_char_boundary(length as usize))
            }
            _ => false,
        };
        require(valid && (length == 0 || kind == ConstantRecord::TEXT), "a constant is malformed")?;
    }
    require(unit.imports.iter().all(|row| is_text(unit, row.path) && row.starts <= 1), "an import is malformed")
}

fn side_tables(unit: &Unit<'_>) -> Checked {
    let complete = unit.op_positions.len() == unit.ops.len()
        && unit.function_positions.len() == unit.functions.len()
        && unit.import_positions.len() == unit.imports.len()
        && unit.function_names.len() == unit.functions.len()
        && unit.variable_names.len() == unit.variables as usize;
    require(complete, "a table of positions or names has the wrong length")?;
    let names_are_whole = unit.name_ends.first() == Some(&0)
        && divides(unit.name_ends.iter().copied(), unit.names.len(), 0)
        && unit.name_ends.iter().all(|&end| unit.names.is_char_boundary(end as usize));
    require(names_are_whole, "the names are malformed")?;
    let operand_names = unit.operand_names.iter().flat_map(|row| &row.names);
    let mut names = unit.function_names.iter().chain(unit.variable_names).chain(operand_names);
    require(names.all(|&name| (name as usize) < unit.name_ends.len()), "a name is out of range")?;
    let in_order = unit.operand_names.is_sorted_by(|a, b| a.op < b.op)
        && unit.operand_names.last().is_none_or(|row| (row.op as usize) < unit.ops.len());
    require(in_order, "operand names are out of order")
}

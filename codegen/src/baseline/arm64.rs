//! The quick build's instructions on arm64.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use dynasmrt::aarch64::{Aarch64Relocation, encode_logical_immediate_64bit};
use dynasmrt::{DynasmApi, DynasmLabelApi};
use pit_image::RelocationKind;
use pit_optimize::ir::IntOp;

use super::machine::{Destination, Label, Machine, Operand, Register, Width};
use crate::code::Reference;

type Output = super::machine::Output<Aarch64Relocation>;

pub(super) struct Arm64;

/// For operands that an instruction cannot hold, and for a quotient on its way to a remainder.
const SPARE: [Register; 2] = [Register(16), Register(17)];
/// An addition or a comparison can hold a constant below this.
const IMMEDIATE_LIMIT: u64 = 1 << 12;

macro_rules! emit {
    ($output:ident; $($line:tt)*) => { dynasmrt::dynasm!($output.code; .arch aarch64; $($line)*) };
}

/// An instruction on `[base, offset]`, by its two names.
macro_rules! access {
    ($output:ident, $near:ident | $indexed:ident, $size:ident($register:expr), $base:expr, $offset:expr) => {
        if (-256..256).contains(&$offset) {
            emit!($output; $near $size($register), [XSP($base), $offset]);
        } else {
            let index = in_register($output, Operand::Constant(i64::from($offset) as u64));
            emit!($output; $indexed $size($register), [XSP($base), X(index)]);
        }
    };
}

fn in_register(output: &mut Output, operand: Operand) -> Register {
    match operand {
        Operand::Register(register) => register,
        Operand::Constant(bits) => {
            constant(output, SPARE[0], bits);
            SPARE[0]
        }
    }
}

/// Starts from all zeros or all ones, and sets each 16 bits that differ.
fn constant(output: &mut Output, to: Register, bits: u64) {
    let part = |shift: u32| u32::from((bits >> shift) as u16);
    let background = if part(32) == 0xFFFF { 0xFFFF } else { 0 };
    let mut shifts = [0, 16, 32, 48].into_iter().filter(|&shift| part(shift) != background);
    match shifts.next().unwrap_or(0) {
        shift if background == 0 => emit!(output; movz X(to), part(shift), LSL shift),
        shift => emit!(output; movn X(to), part(shift) ^ background, LSL shift),
    }
    shifts.for_each(|shift| emit!(output; movk X(to), part(shift), LSL shift));
}

fn branch_on_flags(output: &mut Output, condition: IntCC, target: Label) {
    match condition {
        IntCC::Equal => emit!(output; b.eq =>target),
        IntCC::NotEqual => emit!(output; b.ne =>target),
        IntCC::SignedLessThan => emit!(output; b.lt =>target),
        IntCC::SignedLessThanOrEqual => emit!(output; b.le =>target),
        IntCC::SignedGreaterThan => emit!(output; b.gt =>target),
        IntCC::SignedGreaterThanOrEqual => emit!(output; b.ge =>target),
        IntCC::UnsignedLessThan => emit!(output; b.lo =>target),
        IntCC::UnsignedLessThanOrEqual => emit!(output; b.ls =>target),
        IntCC::UnsignedGreaterThan => emit!(output; b.hi =>target),
        IntCC::UnsignedGreaterThanOrEqual => emit!(output; b.hs =>target),
    }
}

/// Gives whether one instruction could hold the constant.
fn integer_with(output: &mut Output, op: IntOp, to: Register, left: Register, bits: u64) -> bool {
    match op {
        IntOp::Add if bits < IMMEDIATE_LIMIT => emit!(output; add XSP(to), XSP(left), bits as u32),
        IntOp::Subtract if bits < IMMEDIATE_LIMIT => emit!(output; sub XSP(to), XSP(left), bits as u32),
        IntOp::And if encode_logical_immediate_64bit(bits).is_some() => emit!(output; and XSP(to), X(left), bits),
        IntOp::ShiftLeft => emit!(output; lsl X(to), X(left), bits as u32),
        IntOp::ShiftRight => emit!(output; lsr X(to), X(left), bits as u32),
        IntOp::ShiftRightSigned => emit!(output; asr X(to), X(left), bits as u32),
        _ => return false,
    }
    true
}

impl Machine for Arm64 {
    type Encoding = Aarch64Relocation;

    const ACTOR: Register = Register(21);
    const FRAME: Register = Register(29);
    const STACK: Register = Register(31);
    const ROUTINE_ARGUMENTS: [Register; 6] =
        [Register(0), Register(1), Register(2), Register(3), Register(4), Register(5)];
    const RESULT: Register = Register(0);
    const FUNCTION_ARGUMENTS: [Register; 6] =
        [Register(2), Register(3), Register(4), Register(5), Register(6), Register(7)];
    const FUNCTION_RESULT: Register = Register(2);
    const SCRATCH: [Register; 3] = [Register(9), Register(10), Register(11)];

    fn enter(output: &mut Output, size: u32) {
        emit!(output; stp x29, x30, [sp, -16]!; mov x29, sp);
        if size > 0 && !integer_with(output, IntOp::Subtract, Self::STACK, Self::STACK, size.into()) {
            let size = in_register(output, Operand::Constant(size.into()));
            emit!(output; sub sp, sp, X(size));
        }
    }

    fn leave(output: &mut Output) {
        emit!(output; mov sp, x29; ldp x29, x30, [sp], 16);
    }

    fn ret(output: &mut Output) {
        emit!(output; ret);
    }

    fn trap(output: &mut Output) {
        emit!(output; udf 0);
    }

    fn call(output: &mut Output, destination: Destination) {
        match destination {
            Destination::In(register) => emit!(output; blr X(register)),
            Destination::Named(reference) => {
                emit!(output; bl 0);
                output.refer(reference, RelocationKind::Arm64Call26, 0);
            }
        }
    }

    fn tail_call(output: &mut Output, destination: Destination) {
        match destination {
            Destination::In(register) => emit!(output; br X(register)),
            Destination::Named(reference) => {
                emit!(output; b 0);
                output.refer(reference, RelocationKind::Arm64Call26, 0);
            }
        }
    }

    fn jump(output: &mut Output, target: Label) {
        emit!(output; b =>target);
    }

    fn branch(output: &mut Output, condition: IntCC, left: Register, right: Operand, target: Label) {
        match right {
            Operand::Constant(bits @ ..IMMEDIATE_LIMIT) => emit!(output; cmp XSP(left), bits as u32),
            _ => {
                let right = in_register(output, right);
                emit!(output; cmp X(left), X(right));
            }
        }
        if output.is_long {
            let next = output.label();
            branch_on_flags(output, condition.complement(), next);
            Self::jump(output, target);
            output.bind(next);
        } else {
            branch_on_flags(output, condition, target);
        }
    }

    fn copy(output: &mut Output, to: Register, from: Operand) {
        match from {
            Operand::Register(from) if from == to => {}
            Operand::Register(Self::STACK) => emit!(output; mov XSP(to), sp),
            Operand::Register(from) => emit!(output; mov X(to), X(from)),
            Operand::Constant(bits) => constant(output, to, bits),
        }
    }

    fn address_of(output: &mut Output, to: Register, reference: Reference) {
        emit!(output; adrp X(to), 0);
        output.refer(reference, RelocationKind::Arm64Page21, 0);
        emit!(output; add XSP(to), XSP(to), 0);
        output.refer(reference, RelocationKind::Arm64Low12, 0);
    }

    fn load(output: &mut Output, width: Width, to: Register, base: Register, offset: i32) {
        match width {
            Width::Byte => access!(output, ldurb | ldrb, W(to), base, offset),
            Width::Half => access!(output, ldurh | ldrh, W(to), base, offset),
            Width::Word => access!(output, ldur | ldr, X(to), base, offset),
        }
    }

    fn store(output: &mut Output, from: Register, base: Register, offset: i32) {
        access!(output, stur | str, X(from), base, offset);
    }

    fn integer(output: &mut Output, op: IntOp, to: Register, left: Register, right: Operand) {
        if matches!(right, Operand::Constant(bits) if integer_with(output, op, to, left, bits)) {
            return;
        }
        let [to, left, right, quotient] = [to, left, in_register(output, right), SPARE[1]];
        match op {
            IntOp::Add => emit!(output; add X(to), X(left), X(right)),
            IntOp::Subtract => emit!(output; sub X(to), X(left), X(right)),
            IntOp::Multiply => emit!(output; mul X(to), X(left), X(right)),
            IntOp::Divide => emit!(output; udiv X(to), X(left), X(right)),
            IntOp::Remainder => {
                emit!(output; udiv X(quotient), X(left), X(right); msub X(to), X(quotient), X(right), X(left));
            }
            IntOp::And => emit!(output; and X(to), X(left), X(right)),
            IntOp::Or => emit!(output; orr X(to), X(left), X(right)),
            IntOp::Xor => emit!(output; eor X(to), X(left), X(right)),
            IntOp::Min => emit!(output; cmp X(left), X(right); csel X(to), X(left), X(right), lt),
            IntOp::Max => emit!(output; cmp X(left), X(right); csel X(to), X(left), X(right), gt),
            _ => unreachable!("only a release build has this {op:?}"),
        }
    }
}

//! The quick build's instructions on x86-64.

use cranelift_codegen::ir::condcodes::IntCC;
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi};
use pit_image::RelocationKind;
use pit_optimize::ir::IntOp;

use super::machine::{Destination, Label, Machine, Operand, Register, Width};
use crate::code::{Code, Reference};

type Output = super::machine::Output<X64Relocation>;

pub(super) struct X86;

const RAX: Register = Register(0);
const RDX: Register = Register(2);
/// For operands that an instruction cannot hold.
const SPARE: Register = Register(11);

macro_rules! emit {
    ($output:ident; $($line:tt)*) => { dynasmrt::dynasm!($output.code; .arch x64; $($line)*) };
}

/// An instruction on `[base + offset]`, in its shortest form.
macro_rules! access {
    ($output:ident, $base:expr, $offset:expr; $($before:tt)*) => { access!($output, $base, $offset, [$($before)*], []) };
    ($output:ident, $base:expr, $offset:expr, [$($before:tt)*], [$($after:tt)*]) => {
        match i8::try_from($offset) {
            Ok(near) if $base == X86::FRAME => emit!($output; $($before)* [BYTE rbp + near] $($after)*),
            Ok(near) => emit!($output; $($before)* [BYTE Rq($base) + near] $($after)*),
            Err(_) => emit!($output; $($before)* [Rq($base) + $offset] $($after)*),
        }
    };
}

/// An instruction on a register and any operand, in its shortest form. The assembler has no short form of `cmp`.
macro_rules! combine {
    ($output:ident, $name:ident, $left:expr, $right:expr $(, or $byte:ident)?) => {
        match $right {
            $(Operand::Constant(bits) if let Ok(small) = i8::try_from(bits as i64) => {
                emit!($output; $name Rq($left), $byte small)
            })?
            Operand::Constant(bits) if let Ok(medium) = i32::try_from(bits as i64) => {
                emit!($output; $name Rq($left), DWORD medium)
            }
            other => {
                let right = in_register($output, other);
                emit!($output; $name Rq($left), Rq(right))
            }
        }
    };
}

/// Code that goes on to a variadic C function. That expects `al` to be no less than the number of vector registers that
/// hold arguments, and Cranelift cannot set it.
pub(crate) fn variadic_entry(callee: Reference) -> Code<'static> {
    const VECTOR_REGISTERS: u64 = 8;
    let mut output = Output { code: dynasmrt::VecAssembler::new(0), relocations: Vec::new(), is_long: false };
    X86::copy(&mut output, RAX, VECTOR_REGISTERS.into());
    X86::tail_call(&mut output, Destination::Named(callee));
    let bytes = output.code.finalize().expect("it has no labels").into();
    Code { bytes, relocations: output.relocations.into(), ..Code::default() }
}

fn in_register(output: &mut Output, operand: Operand) -> Register {
    match operand {
        Operand::Register(register) => register,
        Operand::Constant(_) => {
            X86::copy(output, SPARE, operand);
            SPARE
        }
    }
}

/// The field just emitted counts from its own end.
fn refer(output: &mut Output, reference: Reference) {
    output.refer(reference, RelocationKind::Relative32, -4);
}

impl Machine for X86 {
    type Encoding = X64Relocation;

    const ACTOR: Register = Register(15);
    const FRAME: Register = Register(5);
    const STACK: Register = Register(4);
    const ROUTINE_ARGUMENTS: [Register; 6] = [Register(7), Register(6), RDX, Register(1), Register(8), Register(9)];
    const RESULT: Register = RAX;
    const FUNCTION_ARGUMENTS: [Register; 6] = Self::ROUTINE_ARGUMENTS;
    const FUNCTION_RESULT: Register = RAX;
    const SCRATCH: [Register; 3] = [Register(10), Register(9), Register(8)];

    fn enter(output: &mut Output, size: u32) {
        emit!(output; push rbp; mov rbp, rsp);
        if size > 0 {
            combine!(output, sub, Self::STACK, Operand::Constant(size.into()), or BYTE);
        }
    }

    fn leave(output: &mut Output) {
        emit!(output; leave);
    }

    fn ret(output: &mut Output) {
        emit!(output; ret);
    }

    fn trap(output: &mut Output) {
        emit!(output; ud2);
    }

    fn call(output: &mut Output, destination: Destination) {
        match destination {
            Destination::In(register) => emit!(output; call Rq(register)),
            Destination::Named(reference) => {
                emit!(output; call DWORD 0);
                refer(output, reference);
            }
        }
    }

    fn tail_call(output: &mut Output, destination: Destination) {
        match destination {
            Destination::In(register) => emit!(output; jmp Rq(register)),
            Destination::Named(reference) => {
                emit!(output; jmp DWORD 0);
                refer(output, reference);
            }
        }
    }

    fn jump(output: &mut Output, target: Label) {
        emit!(output; jmp =>target);
    }

    fn branch(output: &mut Output, condition: IntCC, left: Register, right: Operand, target: Label) {
        match right {
            // This sets the flags as comparing with zero does.
            Operand::Constant(0) => emit!(output; test Rq(left), Rq(left)),
            _ => combine!(output, cmp, left, right),
        }
        match condition {
            IntCC::Equal => emit!(output; je =>target),
            IntCC::NotEqual => emit!(output; jne =>target),
            IntCC::SignedLessThan => emit!(output; jl =>target),
            IntCC::SignedLessThanOrEqual => emit!(output; jle =>target),
            IntCC::SignedGreaterThan => emit!(output; jg =>target),
            IntCC::SignedGreaterThanOrEqual => emit!(output; jge =>target),
            IntCC::UnsignedLessThan => emit!(output; jb =>target),
            IntCC::UnsignedLessThanOrEqual => emit!(output; jbe =>target),
            IntCC::UnsignedGreaterThan => emit!(output; ja =>target),
            IntCC::UnsignedGreaterThanOrEqual => emit!(output; jae =>target),
        }
    }

    fn copy(output: &mut Output, to: Register, from: Operand) {
        match from {
            Operand::Register(from) if from == to => {}
            Operand::Register(from) => emit!(output; mov Rq(to), Rq(from)),
            Operand::Constant(bits) => match i32::try_from(bits as i64) {
                Ok(natural @ 0..) => emit!(output; mov Rd(to), natural),
                _ => emit!(output; mov Rq(to), QWORD bits as i64),
            },
        }
    }

    fn address_of(output: &mut Output, to: Register, reference: Reference) {
        emit!(output; lea Rq(to), [rip + 0]);
        refer(output, reference);
    }

    fn load(output: &mut Output, width: Width, to: Register, base: Register, offset: i32) {
        match width {
            Width::Byte => access!(output, base, offset; movzx Rd(to), BYTE),
            Width::Half => access!(output, base, offset; movzx Rd(to), WORD),
            Width::Word => access!(output, base, offset; mov Rq(to),),
        }
    }

    fn store(output: &mut Output, from: Register, base: Register, offset: i32) {
        access!(output, base, offset, [mov], [, Rq(from)]);
    }

    fn integer(output: &mut Output, op: IntOp, to: Register, left: Register, right: Operand) {
        if matches!(op, IntOp::Divide | IntOp::Remainder) {
            Self::copy(output, SPARE, right);
            Self::copy(output, RAX, left.into());
            emit!(output; xor edx, edx; div Rq(SPARE));
            return Self::copy(output, to, if op == IntOp::Divide { RAX } else { RDX }.into());
        }
        Self::copy(output, to, left.into());
        match (op, right) {
            (IntOp::Add, _) => combine!(output, add, to, right, or BYTE),
            (IntOp::Subtract, _) => combine!(output, sub, to, right, or BYTE),
            (IntOp::And, _) => combine!(output, and, to, right, or BYTE),
            (IntOp::Or, _) => combine!(output, or, to, right, or BYTE),
            (IntOp::Xor, _) => combine!(output, xor, to, right, or BYTE),
            (IntOp::ShiftLeft, Operand::Constant(count)) => emit!(output; shl Rq(to), count as i8),
            (IntOp::ShiftRight, Operand::Constant(count)) => emit!(output; shr Rq(to), count as i8),
            (IntOp::ShiftRightSigned, Operand::Constant(count)) => emit!(output; sar Rq(to), count as i8),
            _ => {
                let right = in_register(output, right);
                match op {
                    IntOp::Multiply => emit!(output; imul Rq(to), Rq(right)),
                    IntOp::Min => emit!(output; cmp Rq(to), Rq(right); cmovg Rq(to), Rq(right)),
                    IntOp::Max => emit!(output; cmp Rq(to), Rq(right); cmovl Rq(to), Rq(right)),
                    _ => unreachable!("only a release build has this {op:?}"),
                }
            }
        }
    }
}

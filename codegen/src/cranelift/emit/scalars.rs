//! Arithmetic, tests, and the slow paths behind them.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use pit_abi::helpers::Helper;
use pit_abi::value::INTEGER_LIMIT;
use pit_abi::{Kinds, Native};
use pit_optimize::ir::{Comparison, FloatOp, Inst, IntOp, Op, Routine, SymbolRef, Type, Value};

use super::{Translator, machine_type};
use crate::code::{Note, Reference};
use crate::kinds;

impl Translator<'_, '_> {
    pub(super) fn scalar(&mut self, inst: &Inst) -> ir::Value {
        let mut args = self.values(&inst.args);
        // Only the operand that x86 does not overwrite, or compares with, can be read from memory.
        let in_register = if matches!(inst.op, Op::Compare(_)) { args.len() - 1 } else { 0 };
        if self.function.insts[inst.args[in_register]].ty == Type::Float
            && let Some(bits) = self.function.bits(inst.args[in_register]).filter(|&bits| bits != 0)
        {
            args[in_register] = self.float_constant(bits);
        }
        let (first, last) = (args[0], args[args.len() - 1]);
        let is_float = self.function.insts[inst.args[0]].ty == Type::Float;
        match inst.op {
            Op::Int(op) => match self.function.bits(inst.args[1]) {
                Some(divisor)
                    if matches!(op, IntOp::Divide | IntOp::Remainder)
                        && divisor > 0
                        && !divisor.is_power_of_two()
                        && self.function.bits(inst.args[0]).is_none() =>
                {
                    self.divide_by_constant(op, first, divisor)
                }
                // Processors can move a half with no delay, but cannot name its mask in an instruction.
                Some(mask) if op == IntOp::And && mask == u64::from(u32::MAX) => {
                    let half = self.ins().ireduce(I32, first);
                    self.ins().uextend(I64, half)
                }
                None if op == IntOp::Remainder && self.is_step(inst.args[0]) => self.wrap(first, last),
                _ => self.integer(op, first, last),
            },
            Op::Float(op) => self.float(op, first, last),
            Op::Compare(comparison) => {
                let for_floats = match comparison {
                    Comparison::Equal => FloatCC::Equal,
                    Comparison::Less | Comparison::Below => FloatCC::LessThan,
                    Comparison::LessEqual => FloatCC::LessThanOrEqual,
                };
                if is_float {
                    self.ins().fcmp(for_floats, first, last)
                } else {
                    self.ins().icmp(kinds::condition(comparison), first, last)
                }
            }
            Op::Select => {
                // Cranelift finds a minimum or a maximum only if the very values that it selects are those compared.
                let test = &self.function.insts[inst.args[0]];
                let arm = |compared: Value| {
                    inst.args[1..].iter().position(|&arm| arm == compared).map(|index| args[1 + index])
                };
                let flag = match (test.op, inst.ty, &test.args[..]) {
                    (Op::Compare(Comparison::Less), Type::Float, &[left, right])
                        if let (Some(left), Some(right)) = (arm(left), arm(right)) =>
                    {
                        self.ins().fcmp(FloatCC::LessThan, left, right)
                    }
                    _ => first,
                };
                self.ins().select(flag, args[1], last)
            }
            Op::Is(wanted, known) => self.is(first, wanted, known),
            Op::Truthy { kinds, integers } => self.truthy(first, kinds, integers),
            _ => self.is_finite(first),
        }
    }

    fn integer(&mut self, op: IntOp, left: ir::Value, right: ir::Value) -> ir::Value {
        let ins = self.ins();
        match op {
            IntOp::Add => ins.iadd(left, right),
            IntOp::Subtract => ins.isub(left, right),
            IntOp::Multiply => ins.imul(left, right),
            IntOp::MultiplyHigh => ins.umulhi(left, right),
            IntOp::Divide => ins.udiv(left, right),
            IntOp::Remainder => ins.urem(left, right),
            IntOp::And => ins.band(left, right),
            IntOp::Or => ins.bor(left, right),
            IntOp::Xor => ins.bxor(left, right),
            IntOp::ShiftLeft => ins.ishl(left, right),
            IntOp::ShiftRight => ins.ushr(left, right),
            IntOp::ShiftRightSigned => ins.sshr(left, right),
            IntOp::RotateHalf => {
                let half = ins.ireduce(I32, left);
                let rotated = self.ins().rotr(half, right);
                self.ins().uextend(I64, rotated)
            }
            IntOp::Min => ins.smin(left, right),
            IntOp::Max => ins.smax(left, right),
        }
    }

    /// Whether an integer is a sum with no product in it, as an index is after a step round a ring.
    fn is_step(&self, value: Value) -> bool {
        let usual = |value: Value| match &self.function.insts[value] {
            Inst { op: Op::Fallback(_) | Op::NumericFallback(_), args, .. } => &self.function.insts[args[1]],
            inst => inst,
        };
        let is_product = |&term: &Value| usual(term).op == Op::Int(IntOp::Multiply);
        usual(value).op == Op::Int(IntOp::Add) && !usual(value).args.iter().any(is_product)
    }

    /// The remainder of an index that has taken a step round a ring, and so is seldom past its end.
    fn wrap(&mut self, index: ir::Value, size: ir::Value) -> ir::Value {
        let (far, (done, result)) = (self.block(), self.merge_block(I64));
        let (excess, is_inside) = (self.ins().isub(index, size), self.ins().icmp(IntCC::UnsignedLessThan, index, size));
        let wrapped = self.ins().select(is_inside, index, excess);
        self.require_below(wrapped, size, far);
        self.jump(done, &[wrapped]);
        self.enter(far);
        let remainder = self.ins().urem(index, size);
        self.jump(done, &[remainder]);
        self.enter(done);
        result
    }

    /// Multiplies by the reciprocal, rounded up. Its error is below the divisor, which is too little to show in the
    /// quotient of an integer.
    fn divide_by_constant(&mut self, op: IntOp, dividend: ir::Value, divisor: u64) -> ir::Value {
        let shift = if divisor <= u64::MAX / INTEGER_LIMIT as u64 { 0 } else { divisor.ilog2() };
        let reciprocal = self.word((1u128 << (u64::BITS + shift)).div_ceil(divisor.into()) as u64);
        let high = self.ins().umulhi(dividend, reciprocal);
        let quotient = if shift == 0 { high } else { self.ins().ushr_imm_u(high, i64::from(shift)) };
        if op == IntOp::Divide {
            return quotient;
        }
        let multiple = self.ins().imul_imm_u(quotient, divisor as i64);
        self.ins().isub(dividend, multiple)
    }

    fn float(&mut self, op: FloatOp, left: ir::Value, right: ir::Value) -> ir::Value {
        if self.is_x86 && matches!(op, FloatOp::Negate | FloatOp::Abs) {
            let sign = (-0f64).to_bits();
            let mask = self.float_constant(if op == FloatOp::Abs { !sign } else { sign });
            return if op == FloatOp::Abs { self.ins().band(left, mask) } else { self.ins().bxor(left, mask) };
        }
        let ins = self.ins();
        match op {
            FloatOp::Add => ins.fadd(left, right),
            FloatOp::Subtract => ins.fsub(left, right),
            FloatOp::Multiply => ins.fmul(left, right),
            FloatOp::Divide => ins.fdiv(left, right),
            FloatOp::Negate => ins.fneg(left),
            FloatOp::Abs => ins.fabs(left),
            FloatOp::Sqrt => ins.sqrt(left),
            FloatOp::Floor => ins.floor(left),
            FloatOp::Ceiling => ins.ceil(left),
            FloatOp::Trunc => ins.trunc(left),
            FloatOp::CopySign => ins.fcopysign(left, right),
        }
    }

    fn truthy(&mut self, word: ir::Value, kinds: Kinds, has_only_integers: bool) -> ir::Value {
        let mut tests = smallvec::SmallVec::<[ir::Value; 4]>::new();
        if kinds.meets(kinds::ALWAYS_FALSY) {
            tests.push(self.is(word, kinds - kinds::ALWAYS_FALSY, kinds));
        }
        tests.extend(kinds::tests_for_substance(kinds, has_only_integers).map(|test| self.passes(word, test)));
        tests.into_iter().reduce(|all, test| self.ins().band(all, test)).expect("some value is falsy")
    }

    pub(super) fn conversion(&mut self, inst: &Inst) -> ir::Value {
        let arg = self.value(inst.args[0]);
        match inst.op {
            Op::FromFlag => self.box_flag(arg),
            Op::IntToFloat => self.ins().fcvt_from_sint(F64, arg),
            Op::FloatToInt => self.ins().fcvt_to_sint_sat(I64, arg),
            Op::FromFloat { nullable } => self.box_float(arg, nullable),
            _ => self.unbox_float(arg),
        }
    }

    /// Ends the block. A conjunction becomes a branch for each part, so no flag needs a register.
    pub(super) fn branch_on(&mut self, flag: Value, [if_true, if_false]: [ir::Block; 2]) {
        let inst = &self.function.insts[flag];
        match inst.op {
            Op::Not => self.branch_on(inst.args[0], [if_false, if_true]),
            Op::Both => {
                self.require_flag(inst.args[0], if_false);
                self.branch_on(inst.args[1], [if_true, if_false]);
            }
            _ => {
                let flag = self.value_aside(flag);
                self.branch(flag, if_true, if_false);
            }
        }
    }

    /// Goes to `otherwise` unless the flag is true, and goes on in a new block if it is.
    pub(super) fn require_flag(&mut self, flag: Value, otherwise: ir::Block) {
        if self.function.bits(flag) != Some(1) {
            let next = self.block();
            self.branch_on(flag, [next, otherwise]);
            self.enter(next);
        }
    }

    pub(super) fn fallback(&mut self, value: Value, routine: Routine) -> ir::Value {
        let inst = &self.function.insts[value];
        let (slow, fast, (done, result)) = (self.cold_block(), self.block(), self.merge_block(machine_type(inst.ty)));
        self.branch_on(inst.args[0], [fast, slow]);
        self.enter(fast);
        let guess = self.value_aside(inst.args[1]);
        self.jump(done, &[guess]);
        self.slow_path(slow, value, routine, |this| this.boxed(&inst.args[2..]));
        let given = self.slow_result(inst.ty);
        self.jump(done, &[given]);
        self.enter(done);
        result
    }

    /// A guessed comparison that a branch tests: each path branches for itself.
    pub(super) fn branch_on_fallback(&mut self, value: Value, routine: Routine, targets: [ir::Block; 2]) {
        let inst = &self.function.insts[value];
        let slow = self.cold_block();
        self.require_flag(inst.args[0], slow);
        self.branch_on(inst.args[1], targets);
        self.slow_path(slow, value, routine, |this| this.boxed(&inst.args[2..]));
        let flag = self.slow_result(Type::Flag);
        // Cranelift would split these edges with blocks of its own, and leave those in the middle of the hot path.
        let edges = targets.map(|_| self.cold_block());
        self.branch(flag, edges[0], edges[1]);
        for (edge, target) in edges.into_iter().zip(targets) {
            self.enter(edge);
            self.jump(target, &[]);
        }
    }

    pub(super) fn guard(&mut self, native: Native, inst: &Inst) -> Option<ir::Value> {
        let (fails, next) = (self.cold_block(), self.block());
        self.branch_on(inst.args[0], [next, fails]);
        self.enter(fails);
        let args = self.boxed(&inst.args[1..]);
        self.call_for_good(Routine::Native(native), &args, Some(Note::new(inst.frame.expand())));
        self.enter(next);
        None
    }

    pub(super) fn replay(&mut self, steps: SymbolRef, checks: u8, inst: &Inst) -> Option<ir::Value> {
        let (tested, doubt, next) = (self.value(inst.args[0]), self.cold_block(), self.block());
        let is_finite = self.is_finite(tested);
        self.branch(is_finite, next, doubt);
        self.enter(doubt);
        let args = [self.address_of(Reference::Symbol(steps)), self.fill_buffer(&inst.args[1..])];
        let note = Note { frame_count: checks.into(), ..Note::new(inst.frame.expand()) };
        self.call_preserving(Routine::Helper(Helper::Replay), &args, Some(note));
        self.jump(next, &[]);
        self.enter(next);
        None
    }
}

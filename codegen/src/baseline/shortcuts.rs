//! The commonest cases of the commonest routines, done in line.
//!
//! A shortcut finds the routine's arguments in their registers, and leaves them there if it gives up.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use pit_abi::object::{Array, Header, Storage, WORD};
use pit_abi::shape::{Entry, Shape, in_entry};
use pit_abi::value::INTEGER_BITS;
use pit_abi::{Kinds, Native};
use pit_optimize::ir::{Function, IntOp, Op, Routine, Type, Value};
use smallvec::SmallVec;

use super::Generator;
use super::machine::{Label, Machine, Operand, Register, Width};

const NULL: u64 = pit_abi::Value::NULL.0;

#[derive(Clone, Copy)]
pub(super) enum Shortcut {
    /// For integers that are not negative, since one test covers several of those.
    Arithmetic(IntOp),
    Comparison(IntCC),
    /// For an array and an index inside it.
    Element {
        is_store: bool,
    },
    /// For a record whose shape has a constant key in the first place that it could be.
    Field {
        is_store: bool,
    },
    /// For an array.
    Length,
}

impl Shortcut {
    /// None if the arguments are known to be of other kinds.
    pub fn find(function: &Function, routine: Routine, args: &[Value]) -> Option<Self> {
        let native = match routine {
            Routine::Native(native) => native,
            Routine::Helper(_) => routine.operator()?,
        };
        let may_be = |index: usize, kinds| function.insts[args[index]].kinds.meets(kinds);
        let may_be_natural =
            |index: usize| may_be(index, Kinds::NUMBER) && function.bits(args[index]).is_none_or(is_natural);
        let on_naturals = match native {
            Native::Add => Self::Arithmetic(IntOp::Add),
            Native::Subtract => Self::Arithmetic(IntOp::Subtract),
            Native::Multiply => Self::Arithmetic(IntOp::Multiply),
            Native::FloorDivide => Self::Arithmetic(IntOp::Divide),
            Native::Modulo => Self::Arithmetic(IntOp::Remainder),
            Native::Min => Self::Arithmetic(IntOp::Min),
            Native::Max => Self::Arithmetic(IntOp::Max),
            Native::Equal => Self::Comparison(IntCC::Equal),
            Native::Less => Self::Comparison(IntCC::SignedLessThan),
            Native::LessEqual => Self::Comparison(IntCC::SignedLessThanOrEqual),
            Native::Greater => Self::Comparison(IntCC::SignedGreaterThan),
            Native::GreaterEqual => Self::Comparison(IntCC::SignedGreaterThanOrEqual),
            Native::Length => return may_be(0, Kinds::ARRAY).then_some(Self::Length),
            Native::Get | Native::Field | Native::Set => {
                let (is_store, key) = (native == Native::Set, &function.insts[args[1]]);
                return match key.is_constant() && key.kinds == Kinds::TEXT {
                    true => may_be(0, Kinds::RECORD).then_some(Self::Field { is_store }),
                    false => (may_be(0, Kinds::ARRAY) && may_be_natural(1)).then_some(Self::Element { is_store }),
                };
            }
            _ => return None,
        };
        (may_be_natural(0) && may_be_natural(1)).then_some(on_naturals)
    }
}

fn is_natural(bits: u64) -> bool {
    bits >> INTEGER_BITS == 0
}

impl<M: Machine> Generator<'_, M> {
    /// Leaves the routine's result in its register, or goes to `slow`.
    pub(super) fn shortcut(&mut self, shortcut: Shortcut, args: &[Value], slow: Label) {
        let [_, first, second, ..] = M::ROUTINE_ARGUMENTS;
        match shortcut {
            Shortcut::Arithmetic(op) => self.arithmetic(op, args, slow),
            Shortcut::Comparison(condition) => {
                self.require_operands(args, INTEGER_BITS, None, slow);
                self.logical(|this, end| this.branch(condition.complement(), first, second, end));
            }
            Shortcut::Length => {
                let array = self.require_object(args[0], Kinds::ARRAY, slow);
                self.load(M::RESULT, array, offset_of!(Array, length));
            }
            Shortcut::Element { is_store } => self.element(args, is_store, slow),
            Shortcut::Field { is_store } => self.field(args, is_store, slow),
        }
    }

    fn arithmetic(&mut self, op: IntOp, args: &[Value], slow: Label) {
        let [_, left, right, ..] = M::ROUTINE_ARGUMENTS;
        match op {
            IntOp::Add | IntOp::Subtract => {
                self.integer(op, M::RESULT, left, right);
                self.require_operands(args, INTEGER_BITS, Some(M::RESULT), slow);
            }
            IntOp::Multiply => {
                // The product of these cannot wrap.
                self.require_operands(args, u32::BITS, None, slow);
                self.integer(op, M::RESULT, left, right);
                self.require_operands(&[], INTEGER_BITS, Some(M::RESULT), slow);
            }
            _ => {
                self.require_operands(args, INTEGER_BITS, None, slow);
                if matches!(op, IntOp::Divide | IntOp::Remainder) && self.bits(args[1]).is_none_or(|bits| bits == 0) {
                    self.branch(IntCC::Equal, right, 0, slow);
                }
                self.integer(op, M::RESULT, left, right);
            }
        }
    }

    /// Goes to `slow` unless the operands, and any result, all fit in this many bits.
    fn require_operands(&mut self, args: &[Value], width: u32, result: Option<Register>, slow: Label) {
        let (operands, union) = (M::ROUTINE_ARGUMENTS[1..].iter().copied().zip(args), M::SCRATCH[0]);
        let is_in_doubt = |&(_, &arg): &(Register, &Value)| self.bits(arg).is_none_or(|bits| bits >> width != 0);
        let words: SmallVec<[Register; 3]> =
            operands.filter(is_in_doubt).map(|(register, _)| register).chain(result).collect();
        let Some(all) = words.into_iter().reduce(|all, word| {
            self.integer(IntOp::Or, union, all, word);
            union
        }) else {
            return;
        };
        self.integer(IntOp::ShiftRight, union, all, u64::from(width));
        self.branch(IntCC::NotEqual, union, 0, slow);
    }

    /// Goes to `slow` unless the first argument is of this kind. Gives the register that then holds its address.
    fn require_object(&mut self, object: Value, kind: Kinds, slow: Label) -> Register {
        let (word, address) = (M::ROUTINE_ARGUMENTS[1], M::SCRATCH[1]);
        self.jump_if_kind(word, kind, self.function.insts[object].kinds, false, slow);
        self.address_in(address, word);
        address
    }

    /// Goes to `slow` if the object is stone, or if the collector must hear of storing the third argument in it.
    fn require_plain_store(&mut self, address: Register, value: Value, slow: Label) {
        self.jump_if_marked(address, Header::STONE, slow);
        if self.function.insts[value].ty == Type::Reference {
            self.jump_if_barrier(address, M::ROUTINE_ARGUMENTS[3], slow);
        }
    }

    /// Reads the word at `[place + offset]`, or writes the third argument there.
    fn access(&mut self, place: Register, offset: usize, is_store: bool) {
        if is_store {
            self.store(M::ROUTINE_ARGUMENTS[3], place, offset);
            self.copy(M::RESULT, M::ROUTINE_ARGUMENTS[3]);
        } else {
            self.load(M::RESULT, place, offset);
        }
    }

    /// Every array of a quick build holds words.
    fn element(&mut self, args: &[Value], is_store: bool, slow: Label) {
        let (array, index, spare) =
            (self.require_object(args[0], Kinds::ARRAY, slow), M::ROUTINE_ARGUMENTS[2], M::SCRATCH[0]);
        // Any word that is no integer is out of range too.
        self.load(spare, array, offset_of!(Array, length));
        self.branch(IntCC::UnsignedGreaterThanOrEqual, index, spare, slow);
        if is_store {
            self.require_plain_store(array, args[2], slow);
        }
        self.load(array, array, offset_of!(Array, storage));
        self.integer(IntOp::ShiftLeft, spare, index, u64::from(WORD.ilog2()));
        self.integer(IntOp::Add, spare, spare, array);
        self.access(spare, size_of::<Storage>(), is_store);
    }

    /// No slot of a quick build is raw.
    fn field(&mut self, args: &[Value], is_store: bool, slow: Label) {
        let (record, key) = (self.require_object(args[0], Kinds::RECORD, slow), M::ROUTINE_ARGUMENTS[2]);
        let [spare, _, entry] = M::SCRATCH;
        if is_store {
            self.require_plain_store(record, args[2], slow);
        }
        let hash = match self.function.insts[args[1]].op {
            Op::Constant(short) => Operand::Constant((pit_abi::text::hash_short(pit_abi::Value(short)) as u8).into()),
            _ => {
                self.address_in(M::RESULT, key);
                self.load_part(Width::Byte, M::RESULT, M::RESULT, 0);
                M::RESULT.into()
            }
        };
        self.shape_at(entry, record);
        self.load_part(Width::Byte, spare, entry, offset_of!(Shape, mask));
        self.integer(IntOp::And, spare, spare, hash);
        self.integer(IntOp::ShiftLeft, spare, spare, u64::from(size_of::<Entry>().ilog2()));
        self.integer(IntOp::Add, entry, entry, spare);
        self.load(spare, entry, in_entry(offset_of!(Entry, key)));
        self.branch(IntCC::NotEqual, spare, key, slow);
        self.load_part(Width::Half, spare, entry, in_entry(offset_of!(Entry, offset)));
        self.integer(IntOp::Add, spare, spare, record);
        self.access(spare, 0, is_store);
        if !is_store {
            // A prototype may have it.
            self.branch(IntCC::Equal, M::RESULT, NULL, slow);
        }
    }
}

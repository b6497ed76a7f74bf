//! An instruction, the type of its result, and what it claims of that result.

use cranelift_entity::packed_option::PackedOption;
use pit_abi::Kinds;
use pit_facts::Point;

use super::behavior::May;
use super::{FrameId, Miss, Op, Regions, Value, Values, Words};

/// The kinds that come from sites.
pub(crate) const OBJECTS: Kinds = pit_facts::TRACKED;
/// The kinds that are always in the heap. Short texts, static functions and regex literals are words.
pub(crate) const MOVABLE: Kinds = Kinds(Kinds::REFERENCE.0 & !Kinds::TEXT.0 & !Kinds::FUNCTION.0 & !Kinds::REGEX.0);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Type {
    /// No result.
    Unit,
    /// Evidence that tests have passed. It has no bits.
    Proof,
    /// The outcome of a test.
    Flag,
    /// A double. One that is not finite stands for null.
    Float,
    /// Bits that the collector ignores: a value that does not point into the heap, or a raw integer.
    Word,
    /// A real value, which may point into the heap, so the collector must see it. It can stand wherever a word can.
    Reference,
    /// An array's length and storage as they are now, even after a slow path has moved or grown it.
    View,
}

impl Type {
    pub fn is_word(self) -> bool {
        matches!(self, Self::Word | Self::Reference)
    }
}

/// Names a set of allocation sites within one function.
///
/// A read is lowered for the layouts and the contents of one family. A pass may give it an operand from another, on a
/// path that is never taken; so kinds alone never show that it can leave its path.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Family(pub u32);

impl Family {
    pub const UNCLAIMED: Self = Self(0);
}

#[derive(Clone, PartialEq, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    /// What makes it safe to run, if its row needs that.
    pub(crate) proof: PackedOption<Value>,
    /// The memory that it is about. Its row says whether it reads or writes that.
    pub regions: Regions,
    pub ty: Type,
    /// A claim: the result is a value of these kinds. With [`Self::UNKNOWN_KINDS`], a word may be any bits.
    pub kinds: Kinds,
    /// A claim: the result is one of these words.
    pub(crate) words: Words,
    /// A claim: if the result is an array, a record, a function or a cell, it is of this family.
    pub(crate) family: Family,
    /// For a read of an object or a push, the family that it is right for.
    pub(crate) subject: Family,
    /// A claim: the place that it reads never holds null, so it gives null only if it misses.
    pub(crate) is_total: bool,
    /// It is a parameter that stands for a read. Its claims are about the place, and not about what it is passed.
    pub(crate) is_read: bool,
    /// Where in the source it can panic or call.
    pub frame: PackedOption<FrameId>,
    /// The operation that it was lowered from, for reports. It does not shape the code.
    pub source: Option<Point>,
}

impl Inst {
    pub const UNKNOWN_KINDS: Kinds = Kinds(u16::MAX);

    /// It claims nothing.
    pub(crate) fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        Self {
            op,
            args: Values::from_slice(args),
            proof: None.into(),
            regions: Regions::NONE,
            ty,
            kinds: Self::UNKNOWN_KINDS,
            words: Words::ALL,
            family: Family::UNCLAIMED,
            subject: Family::UNCLAIMED,
            is_total: false,
            is_read: false,
            frame: None.into(),
            source: None,
        }
    }

    pub(crate) fn reached() -> Self {
        Self::new(Op::Reached, Type::Proof, &[])
    }

    /// A parameter with the type and the claims of this result.
    pub(crate) fn as_parameter(&self) -> Self {
        Self { kinds: self.kinds, words: self.words, family: self.family, ..Self::new(Op::Parameter, self.ty, &[]) }
    }

    /// The same, to take the place of this read.
    pub(crate) fn as_read_parameter(&self) -> Self {
        Self { is_read: true, ..self.as_parameter() }
    }

    /// A parameter with a constant's bits among the claims too, for one that will [admit](Self::admit) more.
    pub(crate) fn as_variable(&self) -> Self {
        Self { words: self.possible_words(), ..self.as_parameter() }
    }

    /// Weakens the claims until they hold of another result too.
    pub(crate) fn admit(&mut self, other: &Self) {
        self.family = match (self.kinds.meets(OBJECTS), other.kinds.meets(OBJECTS)) {
            (false, _) => other.family,
            (true, true) if self.family != other.family => Family::UNCLAIMED,
            (true, _) => self.family,
        };
        self.words = self.possible_words().or(other.possible_words());
        (self.ty, self.kinds) = (self.ty.max(other.ty), self.kinds | other.kinds);
    }

    /// The state starts with its fork.
    pub(crate) fn assumption(flag: Value, state: &[Value]) -> Self {
        Self::new(Op::Assume, Type::Proof, &[&[flag], state].concat())
    }

    /// One of the operations that give a length.
    pub(crate) fn length(op: Op, of: Value) -> Self {
        Self { kinds: Kinds::NUMBER, words: Words::LENGTHS, ..Self::new(op, Type::Word, &[of]) }
    }

    /// Turns an access into its form with no test, which this proof shows to be needless.
    pub(crate) fn drop_check(&mut self, proof: Value) {
        self.op = match self.op {
            Op::Load { index, .. } => Op::Load { index, guarded: false },
            Op::View { .. } => Op::View { guarded: false },
            Op::Element(elements, _) => Op::Element(elements, Miss::Never),
            Op::CheckedSetElement { elements, .. } => {
                self.args.pop();
                self.regions = self.regions & Regions::ELEMENTS;
                Op::SetElement(elements)
            }
            op => unreachable!("{op:?} has no check to drop"),
        };
        self.proof = self.behavior().needs_proof().then_some(proof).into();
    }

    /// Its arguments and its proof.
    pub(crate) fn operands(&self) -> impl Iterator<Item = Value> {
        self.args.iter().copied().chain(self.proof.expand())
    }

    pub(crate) fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        self.args.iter_mut().for_each(|arg| *arg = map(*arg));
        self.proof = self.proof.map(map).into();
    }

    pub(crate) fn possible_words(&self) -> Words {
        match self.op {
            Op::Constant(bits) if bits == pit_abi::Value::NULL.0 => Words::ALL.only(Kinds::NULL),
            Op::Constant(bits) if self.ty != Type::Float => Words::between(bits as i64, bits as i64),
            _ => self.words.only(self.kinds),
        }
    }

    /// Whether it is a read that cannot miss, of a place that never holds null.
    pub(crate) fn is_present(&self) -> bool {
        self.is_total && matches!(self.op, Op::Load { guarded: false, .. } | Op::Element(_, Miss::Never))
    }

    /// Whether a float's claims show that it is a number.
    pub(crate) fn is_finite(&self) -> bool {
        self.kinds == Kinds::NUMBER || self.is_present() && self.kinds == Kinds::NUMBER | Kinds::NULL
    }

    /// Whether its result is surely a value of the language, and not raw bits that might look like one.
    pub(crate) fn is_real(&self) -> bool {
        self.ty != Type::Word || self.kinds != Self::UNKNOWN_KINDS
    }

    /// Whether it must run even if nothing uses its result.
    pub fn is_required(&self) -> bool {
        self.behavior().is_required()
    }

    pub fn may_collect(&self) -> bool {
        self.behavior().may(May::COLLECT)
    }

    /// Whether it calls every time that it runs, rather than on a slow path.
    pub fn always_calls(&self) -> bool {
        self.behavior().may(May::CALL)
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.op, Op::Constant(_) | Op::Address(..))
    }
}

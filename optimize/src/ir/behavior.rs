//! The table of what each operation reads, writes and may do, when it is safe to run, and where its result comes from.
//!
//! Passes, the verifier, the interpreter and the code generators all believe it, so a wrong row is a miscompile. The
//! match has no default, and a row has no optional column.

use bitflags::bitflags;
use pit_abi::Kinds;
use pit_abi::natives::Effects;

use super::{Inst, IntOp, Miss, OBJECTS, Op, Regions, Routine, Type};

#[derive(Clone, Copy, Debug)]
pub struct Behavior {
    pub reads: Regions,
    pub writes: Regions,
    pub may: May,
    pub needs: Needs,
    pub gives: Gives,
}

bitflags! {
    /// What an instruction may do besides reading, writing and giving a result.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct May: u8 {
        const PANIC = 1;
        /// Objects may move, and views are refreshed.
        const COLLECT = 1 << 1;
        /// It may leave an optimistic copy for the loop behind it.
        const LEAVE = 1 << 2;
        /// It may deal with the world outside memory, or never come back.
        const OBSERVE = 1 << 3;
        /// Each run may give a new object, which can be told from the last.
        const CREATE = 1 << 4;
        /// It calls every time that it runs, rather than on a slow path.
        const CALL = 1 << 5;

        /// What follows it can rest on its not having happened.
        const STOP = Self::PANIC.bits() | Self::LEAVE.bits() | Self::OBSERVE.bits();
    }
}

/// When an instruction is safe to run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Needs {
    /// Always. Operands that it was not meant for give a meaningless result, but do no harm.
    Nothing,
    /// Only where it stands, from which nothing moves it past a test.
    ItsPlace,
    /// Under its proof; or anywhere, if its operands' own claims show this.
    ProofOr(Condition),
}

/// What the claims of an instruction's operands can show, with no help from tests.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Condition {
    /// Claims cannot say it: a layout, or that an index is in range.
    Unclaimable,
    PositiveDivisor,
    /// The first operand is of these kinds.
    FirstIs(Kinds),
    /// The first operand is of these kinds, and of the family that the instruction is right for.
    FirstIsSubject(Kinds),
    /// The first operand is a view of null, or of an array of that family.
    ViewsSubject,
    /// The operands from this index on are real values.
    RealFrom(usize),
    /// The operands from this index on are numbers.
    NumbersFrom(usize),
}

/// Where a result comes from, which decides whether it can be a reference and what is true of it in any place.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Gives {
    Nothing,
    /// Bits that it computes. They mean something only for the operands that it was meant for.
    Bits,
    /// What memory holds, so its claims are those of that memory. It is null too if it `may_miss`.
    Contents {
        may_miss: bool,
    },
    /// The length of its operand, unless that is null.
    Length,
    /// One of its operands after the flag.
    Choice,
    /// A real value: from the runtime, the allocator, a caller or a jump.
    Value,
}

const NONE: Regions = Regions::NONE;

fn row(reads: Regions, writes: Regions, may: May, needs: Needs, gives: Gives) -> Behavior {
    Behavior { reads, writes, may, needs, gives }
}

impl Inst {
    #[inline]
    pub fn behavior(&self) -> Behavior {
        use Condition::*;
        use Gives::{Bits, Choice, Contents};
        use Needs::{ItsPlace, ProofOr};
        let (its, calm, always) = (self.regions, May::empty(), Needs::Nothing);
        let (collects, lengths) = (May::COLLECT, Regions::GROWTH | Regions::VIEWS);
        let (makes, calls) = (May::CREATE | May::COLLECT, May::CALL | May::PANIC | May::OBSERVE | May::CREATE);
        let or_null = Contents { may_miss: true };
        match self.op {
            Op::Parameter | Op::Replaced | Op::Resumed(_) => row(NONE, NONE, calm, ItsPlace, Gives::Value),
            Op::Constant(_) | Op::Address(..) => row(NONE, NONE, calm, always, Bits),
            Op::Reached => row(NONE, NONE, calm, ItsPlace, Gives::Nothing),
            Op::Narrow => row(NONE, NONE, calm, ProofOr(Unclaimable), Gives::Value),

            Op::Int(IntOp::Divide | IntOp::Remainder) => row(NONE, NONE, calm, ProofOr(PositiveDivisor), Bits),
            Op::Int(IntOp::Add | IntOp::Subtract | IntOp::Multiply | IntOp::MultiplyHigh | IntOp::Min | IntOp::Max)
            | Op::Int(IntOp::And | IntOp::Or | IntOp::Xor)
            | Op::Int(IntOp::ShiftLeft | IntOp::ShiftRight | IntOp::ShiftRightSigned | IntOp::RotateHalf)
            | Op::Float(_)
            | Op::Compare(_)
            | Op::Not
            | Op::Both
            | Op::Together
            | Op::Is(..)
            | Op::Truthy { .. }
            | Op::IsFinite
            | Op::IsStatic(_)
            | Op::FromFlag
            | Op::IntToFloat
            | Op::FloatToInt
            | Op::ToFloat
            | Op::FromFloat { .. }
            | Op::NumericFallback(_) => row(NONE, NONE, calm, always, Bits),
            // The collector follows the result, so the wrong arm must not be raw bits.
            Op::Select if self.ty == Type::Reference => row(NONE, NONE, calm, ProofOr(RealFrom(1)), Choice),
            Op::Select => row(NONE, NONE, calm, always, Choice),

            Op::Fallback(routine) => {
                let Behavior { reads, writes, may, .. } = called(routine, its);
                let needs = if routine.effects() == Effects::NONE { ProofOr(NumbersFrom(2)) } else { ItsPlace };
                row(reads, writes, may - May::CALL - May::CREATE, needs, Gives::Value)
            }
            Op::Guard(_) | Op::Finite { .. } | Op::Replay { .. } => {
                row(NONE, NONE, May::PANIC, ItsPlace, Gives::Nothing)
            }

            Op::Fork => row(NONE, its, May::OBSERVE, ItsPlace, Bits),
            Op::Assume | Op::AssumeFinite { .. } => row(NONE, NONE, May::LEAVE, ItsPlace, Gives::Nothing),

            Op::New { compact, .. } => row(NONE, NONE, makes | May::CALL.when(compact), ItsPlace, Gives::Value),
            Op::Load { guarded: true, .. } => row(its, NONE, calm, ProofOr(FirstIsSubject(RECORD_OR_NULL)), or_null),
            // A cell is null until its declaration has run.
            Op::Load { guarded: false, .. } => {
                let contents = Contents { may_miss: its.meets(Regions::VARIABLES) };
                row(its, NONE, calm, ProofOr(FirstIsSubject(OBJECTS)), contents)
            }
            Op::Store { .. } | Op::SetVariable(_) | Op::SetElement(_) => row(NONE, its, calm, ItsPlace, Gives::Nothing),
            Op::Lookup(_) | Op::ExpectedLookup { .. } => {
                row(its, NONE, calm, ProofOr(FirstIsSubject(Kinds::ANY)), or_null)
            }
            Op::Watch(_) => row(NONE, NONE, May::OBSERVE, ItsPlace, Gives::Nothing),
            Op::Probe | Op::ProbeTable => row(Regions::FIELDS, NONE, calm, ProofOr(Unclaimable), or_null),
            Op::Update => row(its, its, calm, ItsPlace, Gives::Value),
            Op::Method(_) => {
                row(NONE, NONE, calm, ProofOr(FirstIsSubject(Kinds::RECORD)), Contents { may_miss: false })
            }
            Op::HasShape(_) | Op::HasExpectedShape(_) | Op::Arity => row(NONE, NONE, calm, ProofOr(Unclaimable), Bits),
            Op::IsStone => row(Regions::STONE, NONE, calm, ProofOr(FirstIs(OBJECTS)), Bits),
            Op::GetVariable(_) => row(its, NONE, calm, always, or_null),

            Op::NewArray(..) => row(NONE, NONE, makes, ItsPlace, Gives::Value),
            Op::View { guarded: true } => row(its, NONE, calm, ProofOr(RealFrom(0)), Bits),
            Op::View { guarded: false } => row(its, NONE, calm, ProofOr(FirstIs(Kinds::ARRAY)), Bits),
            Op::Length => row(Regions::GROWTH, NONE, calm, always, Gives::Length),
            // Any length that the view has had will do, so growth does not outdate it.
            Op::InRange => row(NONE, NONE, calm, always, Bits),
            Op::Element(_, Miss::Never) => row(its, NONE, calm, ProofOr(Unclaimable), or_null),
            Op::Element(_, Miss::GivesNull) => row(its, NONE, calm, ProofOr(ViewsSubject), or_null),
            Op::Element(_, Miss::Calls(containers)) => {
                let (reads, may) = getting(containers);
                row(its | reads, NONE, may, ProofOr(ViewsSubject), or_null)
            }
            Op::CheckedSetElement { .. } => {
                row(Regions::STONE, its | Regions::GROWTH, May::PANIC | collects, ItsPlace, Gives::Nothing)
            }
            Op::Push(_) | Op::PushIf(_) => row(NONE, its | Regions::GROWTH, collects, ItsPlace, Gives::Nothing),
            Op::Pop(_) => row(its, its, calm, ItsPlace, or_null),
            Op::TextLength => row(NONE, NONE, calm, ProofOr(FirstIs(TEXT_OR_NULL)), Gives::Length),
            Op::Size => row(lengths, NONE, calm, ProofOr(Unclaimable), Gives::Length),
            Op::Character(containers) => {
                let (reads, may) = getting(containers);
                row(reads, NONE, may, ProofOr(FirstIs(TEXT_OR_NULL)), Gives::Value)
            }
            Op::Get(containers) => {
                let (reads, may) = getting(containers);
                row(reads | Regions::ARRAYS, NONE, may | May::CALL, ItsPlace, Gives::Value)
            }
            Op::Concatenate => row(NONE, NONE, collects | May::CALL, ItsPlace, Gives::Value),

            Op::Routine(routine) => called(routine, its),
            Op::Spread(helper, _) => called(Routine::Helper(helper), its),
            Op::Call { collects, .. } | Op::Attempt { collects, .. } => {
                row(Regions::ALL, its, calls | May::COLLECT.when(collects), ItsPlace, Gives::Value)
            }
            // C is given no way back into the program, so it cannot panic, collect or reach any memory of ours but the
            // blobs among its arguments. The instruction takes their addresses itself, so none is held across a collection.
            Op::CallC { .. } => row(Regions::ALL, its, May::CALL | May::OBSERVE, ItsPlace, Gives::Value),
            // No region has that memory, so they keep their order with calls of C as all that observes does.
            Op::StoreC(_) | Op::LoadC(_) => row(NONE, NONE, May::OBSERVE, ItsPlace, Gives::Value),
            // No region has a blob's size or a handle's state either, and whatever changes those stays in order with these.
            Op::CheckHandle | Op::BlobSize => {
                row(Regions::ALL, NONE, May::PANIC | May::OBSERVE, ItsPlace, Gives::Value)
            }
            Op::TailCall(_) => row(Regions::ALL, its, calls | collects, ItsPlace, Gives::Value),
        }
    }
}

const RECORD_OR_NULL: Kinds = Kinds::RECORD.or(Kinds::NULL);
const TEXT_OR_NULL: Kinds = Kinds::TEXT.or(Kinds::NULL);

/// The row for a call of the runtime, from the runtime's own table.
fn called(routine: Routine, its: Regions) -> Behavior {
    let has = |effects| routine.effects().has(effects);
    let may = May::CALL
        | May::PANIC.when(has(Effects::PANICS))
        | (May::COLLECT | May::CREATE).when(has(Effects::ALLOCATES))
        | May::OBSERVE.when(has(Effects::OBSERVES.or(Effects::KEEPS)));
    row(Regions::ALL.when(!routine.reads_nothing()), its.when(has(Effects::WRITES)), may, Needs::ItsPlace, Gives::Value)
}

/// What the runtime reads and may do to get something from one of these containers.
fn getting(containers: Kinds) -> (Regions, May) {
    let may = May::PANIC.when(containers.meets(Kinds::FUNCTION));
    (Regions::FIELDS.when(containers.meets(Kinds::RECORD)), may)
}

impl May {
    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

impl Behavior {
    /// Whether it may do any of these.
    pub fn may(self, things: May) -> bool {
        self.may.intersects(things)
    }

    /// Whether it must run even if nothing uses its result.
    pub fn is_required(self) -> bool {
        self.may(May::STOP) || !self.writes.is_empty()
    }

    /// Whether running it twice would show.
    pub fn is_irrevocable(self) -> bool {
        self.may(May::OBSERVE) || !self.writes.is_empty()
    }

    pub fn needs_proof(self) -> bool {
        matches!(self.needs, Needs::ProofOr(_))
    }
}

//! The types that each operation takes and gives.

use pit_abi::object::Elements;

use super::{FloatOp, Inst, Op, Type};

/// What an argument or a result must be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Need {
    /// A word or a reference.
    Word,
    Exactly(Type),
    /// Anything that a slow path can box.
    Boxable,
}

impl Need {
    pub fn like(ty: Type) -> Self {
        if ty.is_word() { Self::Word } else { Self::Exactly(ty) }
    }

    pub fn admits(self, ty: Type) -> bool {
        match self {
            Self::Word => ty.is_word(),
            Self::Exactly(needed) => ty == needed,
            Self::Boxable => ty.is_word() || matches!(ty, Type::Flag | Type::Float),
        }
    }
}

pub(crate) struct Signature {
    pub fixed: Vec<Need>,
    /// What any further arguments must be.
    pub rest: Option<Need>,
    pub result: Need,
}

impl Signature {
    /// `first` is the type of the instruction's first argument, if it has one.
    pub fn of(inst: &Inst, first: Option<Type>) -> Self {
        use Need::{Boxable, Exactly, Word};
        let [unit, proof, flag, float, view] =
            [Type::Unit, Type::Proof, Type::Flag, Type::Float, Type::View].map(Exactly);
        let (own, first) = (Need::like(inst.ty), first.map_or(Boxable, Need::like));
        let element = |elements| if elements == Elements::Float { float } else { Word };
        let takes = |fixed: &[Need], result| Self { fixed: fixed.to_vec(), rest: None, result };
        let takes_more = |fixed: &[Need], rest, result| Self { rest: Some(rest), ..takes(fixed, result) };
        match inst.op {
            Op::Parameter | Op::Constant(_) => takes(&[], Boxable),
            Op::Address(..) | Op::GetVariable(_) => takes(&[], Word),
            Op::Replaced => takes(&[first], unit),
            Op::Reached => takes(&[], proof),
            Op::Narrow => takes(&[own], Boxable),

            Op::Int(_) | Op::Lookup(_) | Op::Character(_) | Op::Get(_) | Op::Concatenate => takes(&[Word, Word], Word),
            Op::ExpectedLookup { .. } => takes(&[Word, Word], Word),
            Op::HasExpectedShape(_) => takes(&[Word], flag),
            Op::Probe => takes(&[Word, Word], Boxable),
            Op::ProbeTable => takes(&[Word, Word], Word),
            Op::Update => takes(&[Word, Word, Word], flag),
            Op::Float(FloatOp::Add | FloatOp::Subtract | FloatOp::Multiply | FloatOp::Divide | FloatOp::CopySign) => {
                takes(&[float, float], float)
            }
            Op::Float(FloatOp::Negate | FloatOp::Abs | FloatOp::Sqrt)
            | Op::Float(FloatOp::Floor | FloatOp::Ceiling | FloatOp::Trunc) => takes(&[float], float),
            Op::Compare(_) => takes(&[Boxable, first], flag),
            Op::Not => takes(&[flag], flag),
            Op::Both | Op::Together => takes(&[flag, flag], flag),
            Op::Select => takes(&[flag, own, own], Boxable),
            Op::Is(..) | Op::Truthy { .. } | Op::HasShape(_) | Op::IsStatic(_) | Op::IsStone => takes(&[Word], flag),
            Op::IsFinite => takes(&[float], flag),
            Op::FromFlag => takes(&[flag], Word),
            Op::IntToFloat | Op::ToFloat => takes(&[Word], float),
            Op::FloatToInt | Op::FromFloat { .. } => takes(&[float], Word),

            Op::Fallback(routine) | Op::NumericFallback(routine) => {
                takes(&[vec![flag, own], vec![Boxable; routine.arity()]].concat(), Boxable)
            }
            // The native panics before it looks at the arguments that are left out.
            Op::Guard(_) => takes_more(&[flag], Boxable, proof),
            Op::Finite { .. } => takes(&[float, float], unit),
            Op::Replay { .. } => takes_more(&[float], float, unit),

            Op::Fork => takes_more(&[], Boxable, flag),
            Op::Assume => takes_more(&[flag, flag], Boxable, proof),
            Op::AssumeFinite { .. } => takes_more(&[float, float, flag], Boxable, unit),
            Op::Resumed(_) => takes(&[flag], Boxable),

            Op::New { .. } => takes_more(&[], Boxable, Exactly(Type::Reference)),
            Op::Load { .. } => takes(&[Word], Boxable),
            Op::Store { .. } => takes(&[Word, Boxable], unit),
            Op::Method(_) | Op::Arity | Op::TextLength | Op::Size => takes(&[Word], Word),
            Op::SetVariable(_) | Op::Watch(_) => takes(&[Word], unit),

            Op::NewArray(elements, _) => takes_more(&[], element(elements), Exactly(Type::Reference)),
            Op::View { .. } => takes(&[Word], view),
            Op::Length => takes(&[view], Word),
            Op::InRange => takes(&[view, Word], flag),
            Op::Element(elements, _) => takes(&[view, Word], element(elements)),
            Op::SetElement(elements) => takes(&[view, Word, element(elements)], unit),
            Op::CheckedSetElement { elements, .. } => takes(&[view, Word, element(elements), flag], unit),
            Op::Push(elements) => takes(&[view, element(elements)], unit),
            Op::PushIf(elements) => takes(&[view, element(elements), flag], unit),
            Op::Pop(elements) => takes(&[Word], element(elements)),

            Op::Routine(routine) => takes(&vec![Word; routine.arity()], Word),
            Op::Spread(..) | Op::TailCall(_) => takes_more(&[], Word, Word),
            Op::StoreC(_) => takes(&[Word, Boxable], Word),
            Op::CheckHandle | Op::BlobSize => takes(&[Word, Word, Word], Word),
            Op::LoadC(_) => takes(&[Word], Boxable),
            Op::Call { .. } | Op::Attempt { .. } | Op::CallC { .. } => takes_more(&[], Boxable, Boxable),
        }
    }
}

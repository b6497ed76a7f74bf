//! The work that an instruction stands for at run time.

use pit_abi::natives::Effects;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, Point, SiteKind};
use pit_optimize::ir::{Inst, Miss, Op, Routine};
use pit_unit_format::Opcode;

use super::advice::{self, Generality};
use super::flow::{Channel, sites};
use super::loss::Doubt;
use super::remarks::{Observer, object};
use super::{Cause, Kind, Said};
use crate::walk::symbol;

fn is_computation(opcode: Opcode) -> bool {
    use Opcode::*;
    symbol(opcode).is_some() || matches!(opcode, Floor | Abs | Min | Max | Equal | Native)
}

fn is_access(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Get | Element | Method | Set | Delete | Push | Pop)
}

impl Observer<'_> {
    pub(super) fn instruction(&self, inst: &Inst, point: Point) -> Option<Said> {
        let (opcode, operation) = (self.subject.opcode(point), || self.subject.operation(point));
        let check = |what: &str, cause| Some(Said { cause, ..Said::new(Kind::Check, what) });
        let numbers = || self.operand_cause(point);
        let operands = self.tracer.flow.operands(point);
        match inst.op {
            Op::New { .. } | Op::NewArray { .. } => Some(self.allocation(point, object(opcode).unwrap_or("an array"))),
            Op::Push(_) | Op::PushIf(_) => Some(self.allocation(point, "room in an array, when it is full")),
            op if let Some(routine) = op.routine() => self.routine(routine, inst, point),
            Op::Spread(helper, _) => self.routine(Routine::Helper(helper), inst, point),
            Op::Lookup(_) => Some(self.generic(point, "looks the key up")),
            Op::ExpectedLookup { .. } | Op::HasExpectedShape(_) => {
                check("that the record has the keys that the profile saw", None)
            }
            Op::Guard(Native::CannotCall) => {
                check("that the callee is a function", self.type_cause(point, Kinds::FUNCTION, 0..1))
            }
            Op::Guard(_) if symbol(opcode).is_some() => {
                check(&format!("that the operands of {} are numbers", operation()), numbers())
            }
            Op::Guard(_) | Op::View { guarded: true } | Op::Load { guarded: true, .. } => {
                let is_sure = operands.first().is_some_and(|it| it.is(Kinds::ARRAY) || it.is(Kinds::RECORD));
                check("the container's type", self.type_cause(point, Kinds::ARRAY | Kinds::RECORD, 0..1))
                    .filter(|_| !is_sure)
            }
            Op::Fallback(routine) | Op::NumericFallback(routine) => match opcode {
                // Whatever takes a whole number that is held as a float converts it so.
                _ if routine == Routine::Native(Native::Floor) => check("that a whole number is not too large", None),
                // Work that was put off until its result was used has the place of that use.
                _ if !is_computation(opcode) => check("the types in a computation that ends here", None),
                _ if operands.iter().all(|operand| operand.is(Kinds::NUMBER)) => {
                    check(&format!("that {} can take its fast path", operation()), None)
                }
                Opcode::Equal => check("the types of the operands of `==`", None),
                _ => check(&format!("the types of the operands of {}", operation()), numbers()),
            },
            Op::Replay { checks: 1, .. } => check("that a fraction is not null", numbers()),
            Op::Replay { checks, .. } => {
                check(&format!("that fractions are not null, once for {checks} operations"), numbers())
            }
            Op::Element(_, Miss::GivesNull | Miss::Calls(_)) | Op::CheckedSetElement { .. } | Op::Character(_) => {
                check("that the index is in range", None)
            }
            Op::ToFloat => check("whether a number is held as a whole one", numbers()),
            Op::HasShape { .. } => check("which of several layouts the record has", None),
            Op::IsStone => check("that the container is not stone", None),
            _ => None,
        }
    }

    /// For a check that a run was seen to fail.
    pub(super) fn slow_path(&self, inst: &Inst, point: Point, cause: Option<Cause>) -> Option<Said> {
        let opcode = self.subject.opcode(point);
        let has_slow_path = inst.op.fallback().is_some()
            || matches!(inst.op, Op::Element(..) | Op::CheckedSetElement { .. } | Op::Character(_));
        let is_own = if inst.op.fallback().is_some() { is_computation(opcode) } else { is_access(opcode) };
        let operation = if is_own { self.subject.operation(point) } else { "arithmetic that ends here".to_owned() };
        has_slow_path.then(|| Said {
            cause,
            advice: Some(advice::for_slow_path(inst.op, &operation, self.tracer.flow.operands(point))),
            ..Said::new(Kind::SlowPath, &format!("{operation} left its fast path"))
        })
    }

    fn allocation(&self, point: Point, made: &str) -> Said {
        let advice = advice::for_allocation(self.subject.opcode(point), &self.subject.operation(point));
        Said { advice, ..Said::new(Kind::Allocation, made) }
    }

    fn routine(&self, routine: Routine, inst: &Inst, point: Point) -> Option<Said> {
        let opcode = self.subject.opcode(point);
        let allocates = routine.effects().has(Effects::ALLOCATES);
        if opcode == Opcode::Native && !allocates {
            return self.finishes(point).then(|| Said::new(Kind::Generic, "a call of the runtime"));
        }
        let is_text = self.tracer.flow.operands(point).iter().any(|operand| operand.is(Kinds::TEXT));
        if is_access(opcode) || opcode == Opcode::In || symbol(opcode).is_some() && !is_text {
            return Some(self.generic(point, "goes through the runtime"));
        }
        let made = object(opcode).unwrap_or(match inst.kinds - Kinds::NULL {
            Kinds::TEXT => "a text",
            Kinds::ARRAY => "an array",
            Kinds::REGEX => "a regex",
            Kinds::BLOB => "a blob",
            _ => "memory",
        });
        allocates.then(|| self.allocation(point, made))
    }

    fn generic(&self, point: Point, what: &str) -> Said {
        let (operation, (generality, cause)) = (self.subject.operation(point), self.generality(point));
        let message = format!("{operation} {what}: {}", generality.reason());
        Said { cause, advice: generality.advice(&operation), ..Said::new(Kind::Generic, &message) }
    }

    fn generality(&self, point: Point) -> (Generality, Option<Cause>) {
        let (opcode, operands) = (self.subject.opcode(point), self.tracer.flow.operands(point));
        let (body, containers) = (self.subject.body(point.context), Kinds::ARRAY | Kinds::RECORD);
        let is_keyed = is_access(opcode) && !matches!(opcode, Opcode::Push | Opcode::Pop);
        let is_computed = |index: usize| body.text(body.code.operands(point.pc)[index]).is_none();
        match *operands {
            _ if !self.subject.options.release => (Generality::QuickBuild, None),
            _ if self.runs_once(point) => (Generality::RunsOnce, None),
            _ if self.is_compact(point) => (Generality::HugeFunction, None),
            _ if opcode == Opcode::In => {
                (if is_computed(0) { Generality::ComputedKey } else { Generality::HashTable }, None)
            }
            _ if !is_access(opcode) => (Generality::UnknownOperands, self.operand_cause(point)),
            [container, key, ..]
                if is_keyed && is_computed(1) && container.may_be(Kinds::RECORD) && key.may_be(Kinds::TEXT) =>
            {
                (Generality::ComputedKey, None)
            }
            [container, ..] if container.unknown().meets(containers) => {
                (Generality::UnknownContainer, self.cause(point, Doubt::Unknown(containers), 0..1))
            }
            _ if !is_keyed || is_computed(1) => {
                (Generality::UnknownKindOfContainer, self.type_cause(point, Kinds::ARRAY, 0..1))
            }
            [container, ..] if self.tracer.holds(Doubt::AnyShape, container) => {
                (Generality::KeysFromData, self.cause(point, Doubt::AnyShape, 0..1))
            }
            _ => match operands.first().and_then(|&container| self.computed_store(container)) {
                Some(cause) => (Generality::HashTable, Some(cause)),
                None => (Generality::ManyLayouts, None),
            },
        }
    }

    /// Why one of these operands may be something else than it should. Null is the likeliest and says the least.
    fn type_cause(&self, point: Point, wanted: Kinds, operands: std::ops::Range<usize>) -> Option<Cause> {
        let doubts = [Kinds::ANY - wanted - Kinds::NULL, Kinds::NULL].map(Doubt::Kinds);
        doubts.into_iter().find_map(|doubt| self.cause(point, doubt, operands.clone()))
    }

    /// The same for an operator, which wants numbers unless it can only have texts.
    fn operand_cause(&self, point: Point) -> Option<Cause> {
        let may_have = |kinds| self.tracer.flow.operands(point).iter().all(|operand| operand.may_be(kinds));
        let wanted = if may_have(Kinds::TEXT) && !may_have(Kinds::NUMBER) { Kinds::TEXT } else { Kinds::NUMBER };
        self.type_cause(point, wanted, 0..2)
    }

    /// A store under a computed key in the records that an operation reads, which is what gives them a hash table.
    fn computed_store(&self, container: Fact) -> Option<Cause> {
        let is_computed = |&store: &Point| {
            let body = self.subject.body(store.context);
            self.subject.opcode(store) == Opcode::Set && body.text(body.code.operands(store.pc)[1]).is_none()
        };
        let records = sites(self.subject, container, &[SiteKind::Record]);
        let stores = records.into_iter().flat_map(|site| self.tracer.flow.feeders(Channel::Site(site)));
        let store = stores.filter(is_computed).find_map(|store| self.subject.users_point(store))?;
        Some(Cause { place: self.subject.place(store), message: "this stores in it under a computed key".to_owned() })
    }
}

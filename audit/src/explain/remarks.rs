//! What is worth saying of an operation, from its facts and from the instructions that are left of it.

use std::collections::{BTreeMap, BTreeSet};

use pit_abi::natives::Effects;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, Point, Refusal, Role, SiteKind, Traits};
use pit_optimize::ir::{Inst, Miss, Op, Routine};
use pit_spine::{ModuleId, Origin};
use pit_unit_format::{FunctionRecord, Opcode, Position, Source};
use rustc_hash::FxHashSet;

use super::flow::{Channel, Flow, sites};
use super::loss::{Doubt, Tracer};
use super::{Cause, Kind, Remark};
use crate::walk::{block_of, either, symbol};
use crate::{Subject, start_of};

/// How many of a dynamic call's possible callees are named.
const CALLEE_LIMIT: usize = 4;
const NEVER_ALLOCATED: &str = " is never allocated";

type Said = (Kind, String, Option<Cause>);

/// The remarks on the chosen modules, in order.
pub fn gather(subject: Subject<'_>, is_wanted: impl Fn(ModuleId) -> bool) -> BTreeSet<(ModuleId, Remark)> {
    let (link, flow) = (subject.link, Flow::new(subject));
    let observer = Observer { subject, tracer: Tracer { subject, flow: &flow } };
    let origin = |point: Point| Origin { function: link.facts.contexts[point.context].function, pc: point.pc };
    let module = |origin: Origin| link.spine.summary(origin.function).module;
    let mut remarks = BTreeSet::new();
    let mut say = |origin: Origin, position: Option<Position>, (kind, message, cause): Said| {
        let Position { line, column } =
            position.unwrap_or_else(|| link.spine.body(origin.function).position(origin.pc));
        remarks.insert((module(origin), Remark { line, column, kind, message, cause }));
    };

    let (mut allocating, mut calling_runtime) = (FxHashSet::default(), FxHashSet::default());
    for inst in link
        .functions
        .iter()
        .map(pit_linker::Outline::ir)
        .flat_map(|function| function.placed().map(|value| &function.insts[value]))
    {
        let Some((point, shown)) = inst.source.and_then(|point| Some((point, subject.users_point(point)?))) else {
            continue;
        };
        if matches!(inst.op, Op::Routine(_) | Op::Spread(..)) && point != shown && observer.finishes(point) {
            calling_runtime.insert(origin(shown));
        }
        if is_wanted(module(origin(shown)))
            && let Some((kind, mut message, cause)) = observer.instruction(inst, point)
        {
            if kind == Kind::Allocation {
                allocating.insert(origin(point));
            }
            if let Some(&[inner, _]) =
                link.facts.inlined_at(point).collect::<Vec<_>>().array_windows().find(|[_, call]| *call == shown)
            {
                message += &format!(", in `{}`", subject.body(inner.context).name());
            }
            say(origin(shown), None, (kind, message, cause));
        }
    }

    let mut types = BTreeMap::<Origin, (Point, Fact)>::new();
    let mut reached = FxHashSet::default();
    for &point in flow.reached.iter().filter(|&&point| is_wanted(module(origin(point)))) {
        let (body, context) = (subject.body(point.context), subject.code(point.context));
        reached.insert(body.id);
        if point.pc == 0 && !body.is_top() && !body.code.has_flag(FunctionRecord::GUARDED) {
            say(origin(point), Some(start_of(body)), observer.function(point));
        }
        let made = match observer.opcode(point) {
            Opcode::Call | Opcode::TailCall => {
                if let Some(said) = observer.call(point, calling_runtime.contains(&origin(point))) {
                    say(origin(point), None, said);
                }
                None
            }
            Opcode::Closure if link.facts.site(context.site(point.pc)).has(Traits::STATIC) => None,
            opcode => object(opcode),
        };
        if let Some(made) = made.filter(|_| !allocating.contains(&origin(point))) {
            say(origin(point), None, (Kind::Optimized, format!("{made}{NEVER_ALLOCATED}"), None));
        }
        let is_store = observer.opcode(point) == Opcode::SetVariable;
        let fact = if is_store { flow.operands(point)[0] } else { context.result(point.pc) };
        let (_, all) = types.entry(origin(point)).or_insert((point, Fact::NONE));
        *all = either(*all, fact);
    }
    for (origin, (point, fact)) in types {
        if let Some(name) = value_name(subject, point).filter(|_| fact.kinds != Kinds::FUNCTION) {
            say(origin, None, (Kind::Type, format!("{name}: {fact}"), None));
        }
    }
    for function in link.spine.functions().filter(|function| !reached.contains(function)) {
        let (origin, body) = (Origin { function, pc: 0 }, link.spine.body(function));
        if is_wanted(module(origin)) && !body.code.has_flag(FunctionRecord::GUARDED) {
            say(
                origin,
                Some(start_of(body)),
                (Kind::Function, format!("{} is never called, and is left out", body.name()), None),
            );
        }
    }
    with_columns_where_needed(remarks)
}

/// Where a line has two objects of a kind, and only one is allocated, each remark says which it means.
fn with_columns_where_needed(remarks: BTreeSet<(ModuleId, Remark)>) -> BTreeSet<(ModuleId, Remark)> {
    let subject = |(module, remark): &(ModuleId, Remark)| {
        let object = remark.message.split(',').next().unwrap_or_default().trim_end_matches(NEVER_ALLOCATED);
        (*module, remark.line, object.to_owned())
    };
    let of_kind = |kind| remarks.iter().filter(|(_, it)| it.kind == kind).map(subject).collect::<BTreeSet<_>>();
    let in_doubt = &of_kind(Kind::Allocation) & &of_kind(Kind::Optimized);
    let clarify = |mut entry: (ModuleId, Remark)| {
        let key = subject(&entry);
        if matches!(entry.1.kind, Kind::Allocation | Kind::Optimized) && in_doubt.contains(&key) {
            entry.1.message.insert_str(key.2.len(), &format!(" at column {}", entry.1.column));
        }
        entry
    };
    remarks.into_iter().map(clarify).collect()
}

/// What the source calls an operation's value, if its type is of interest.
fn value_name(subject: Subject<'_>, point: Point) -> Option<String> {
    let (body, pc) = (subject.body(point.context), point.pc);
    let op = body.code.ops[pc as usize];
    Some(match op.opcode() {
        Opcode::SetVariable => body.module.unit.variable_name(op.immediate).to_owned(),
        Opcode::Get => match body.text(body.code.operands(pc)[1]) {
            Some(key) => format!(".{}", subject.link.spine.text(key)),
            None => "[]".to_owned(),
        },
        Opcode::Call => format!("{}()", callee_name(subject, point).unwrap_or_default()),
        Opcode::Length | Opcode::Floor | Opcode::Abs | Opcode::Min | Opcode::Max | Opcode::Pop => {
            op.opcode().name().to_owned()
        }
        Opcode::Less | Opcode::LessEqual | Opcode::Greater | Opcode::GreaterEqual => return None,
        opcode => symbol(opcode)?.to_owned(),
    })
}

/// What a call's callee is written as if it is a member, or else its own name if it is known.
fn callee_name(subject: Subject<'_>, Point { context, pc }: Point) -> Option<&str> {
    let body = subject.body(context);
    if let Source::Result(callee) = body.code.operands(pc)[0].source()
        && body.code.ops[callee as usize].opcode() == Opcode::Method
    {
        return Some(subject.link.spine.text(body.text(body.code.operands(callee)[1])?));
    }
    Some(subject.body(subject.code(context).callee(pc)?).name())
}

fn object(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        Opcode::NewRecord | Opcode::Inherit => "a record",
        Opcode::NewArray | Opcode::Reserve => "an array",
        Opcode::Closure => "a closure",
        Opcode::NewCell => "a box for a captured variable",
        _ => return None,
    })
}

fn is_computation(opcode: Opcode) -> bool {
    use Opcode::*;
    symbol(opcode).is_some() || matches!(opcode, Floor | Abs | Min | Max | Equal | Native)
}

fn is_access(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Get | Opcode::Method | Opcode::Set | Opcode::Delete | Opcode::Push | Opcode::Pop)
}

struct Observer<'link> {
    subject: Subject<'link>,
    tracer: Tracer<'link>,
}

impl Observer<'_> {
    fn opcode(&self, point: Point) -> Opcode {
        self.subject.body(point.context).code.ops[point.pc as usize].opcode()
    }

    fn finishes(&self, point: Point) -> bool {
        !self.subject.code(point.context).result(point.pc).is_none()
    }

    fn function(&self, point: Point) -> Said {
        let (subject, facts) = (self.subject, &self.subject.link.facts);
        let how = match facts.contexts[point.context].role {
            Role::Inlined(_) => "inlined",
            Role::Clone => "a clone",
            Role::Entry | Role::Guarded(_) => "for any caller",
        };
        let (name, signature) = (subject.body(point.context).name(), subject.signature(point.context));
        (Kind::Function, format!("{name}{signature} -> {}, {how}", facts.result(point.context)), None)
    }

    /// `calls_runtime` says whether the built-in code that is inlined there does.
    fn call(&self, point: Point, calls_runtime: bool) -> Option<Said> {
        let (subject, facts) = (self.subject, &self.subject.link.facts);
        let Some(id) = subject.code(point.context).callee(point.pc) else { return self.dynamic_call(point) };
        let (callee, name) = (&facts.contexts[id], subject.body(id).name());
        let reason = match facts.refusal(point.context, callee.function) {
            _ if self.opcode(point) == Opcode::TailCall => "; `go` is never inlined".to_owned(),
            Some(Refusal::TooLarge { size, limit }) => {
                format!("; not inlined: it has {size} operations, and the limit here is {limit}")
            }
            Some(Refusal::CallerIsFull) => "; not inlined: the caller has used up its budget".to_owned(),
            Some(Refusal::HasTailCall) => "; not inlined: it uses `go`".to_owned(),
            Some(Refusal::Recursive) => "; not inlined: it is recursive".to_owned(),
            None => String::new(),
        };
        Some(match callee.role {
            Role::Inlined(_) if calls_runtime => (Kind::Inlined, format!("`{name}`, which calls the runtime"), None),
            Role::Inlined(_) => (Kind::Inlined, format!("`{name}`"), None),
            Role::Clone => (Kind::Cloned, format!("`{name}` for {}{reason}", subject.signature(id)), None),
            Role::Entry | Role::Guarded(_) => (Kind::Exact, format!("`{name}`{reason}"), None),
        })
    }

    /// Nothing for a copy in which the callee is no function: the analysis may reach such a copy though no run does.
    fn dynamic_call(&self, point: Point) -> Option<Said> {
        let (subject, callee) = (self.subject, self.tracer.flow.operands(point)[0]);
        if callee.unknown().meets(Kinds::FUNCTION) {
            let cause = self.cause(point, Doubt::Unknown(Kinds::FUNCTION), 0..1);
            return Some((Kind::Dynamic, "the callee is not known".into(), cause));
        }
        let targets = sites(subject, callee, &[SiteKind::Function]);
        let name = |&site: &_| {
            let body = subject.link.spine.body(subject.link.facts.site(site).function());
            format!("`{}` (line {})", body.name(), start_of(body).line)
        };
        let mut names: Vec<String> = targets.iter().take(CALLEE_LIMIT).map(name).collect();
        names.extend((targets.len() > CALLEE_LIMIT).then(|| "...".to_owned()));
        let message = match targets.len() {
            0 => return None,
            count => format!("one of {count} functions: {}", names.join(", ")),
        };
        Some((Kind::Dynamic, message, self.cause(point, Doubt::SeveralFunctions, 0..1)))
    }

    /// Why the first of these operands that is in doubt is so. A quick build knows nothing, and needs no reason.
    fn cause(&self, point: Point, doubt: Doubt, operands: std::ops::Range<usize>) -> Option<Cause> {
        let facts = self.tracer.flow.operands(point).iter().enumerate().take(operands.end).skip(operands.start);
        let (index, _) =
            facts.filter(|_| self.subject.options.release).find(|&(_, &fact)| self.tracer.holds(doubt, fact))?;
        self.tracer.cause((point, index), doubt)
    }

    /// Why one of these operands may be something else than it should. Null is the likeliest and says the least.
    fn type_cause(&self, point: Point, wanted: Kinds, operands: std::ops::Range<usize>) -> Option<Cause> {
        let doubts = [Kinds::ANY - wanted - Kinds::NULL, Kinds::NULL].map(Doubt::Kinds);
        doubts.into_iter().find_map(|doubt| self.cause(point, doubt, operands.clone()))
    }

    /// The same for an operator, which wants numbers unless it can only have texts.
    fn operand_cause(&self, point: Point) -> Option<Cause> {
        let may_have = |kinds| self.tracer.flow.operands(point).iter().all(|operand| operand.may_be(kinds));
        self.type_cause(
            point,
            if may_have(Kinds::TEXT) && !may_have(Kinds::NUMBER) { Kinds::TEXT } else { Kinds::NUMBER },
            0..2,
        )
    }

    /// A store under a computed key in the records that an operation reads, which is what gives them a hash table.
    fn computed_store(&self, container: Fact) -> Option<Cause> {
        let is_computed = |&store: &Point| {
            let body = self.subject.body(store.context);
            self.opcode(store) == Opcode::Set && body.text(body.code.operands(store.pc)[1]).is_none()
        };
        let records = sites(self.subject, container, &[SiteKind::Record]);
        let stores = records.into_iter().flat_map(|site| self.tracer.flow.feeders(Channel::Site(site)));
        let store = stores.filter(is_computed).find_map(|store| self.subject.users_point(store))?;
        Some(Cause { place: self.subject.place(store), message: "this stores in it under a computed key".to_owned() })
    }

    fn instruction(&self, inst: &Inst, point: Point) -> Option<Said> {
        let opcode = self.opcode(point);
        let check = |what: &str, cause| Some((Kind::Check, what.to_owned(), cause));
        let name = inst.op.fallback().map_or(opcode.name(), Routine::name);
        let operator = symbol(opcode).unwrap_or(if opcode == Opcode::Equal { "==" } else { name });
        let numbers = || self.operand_cause(point);
        let all_numbers = self.tracer.flow.operands(point).iter().all(|operand| operand.is(Kinds::NUMBER));
        match inst.op {
            Op::New { .. } | Op::NewArray { .. } => {
                Some((Kind::Allocation, object(opcode).unwrap_or("an array").to_owned(), None))
            }
            Op::Push(_) | Op::PushIf(_) => {
                Some((Kind::Allocation, "room in an array, when it is full".to_owned(), None))
            }
            op if let Some(routine) = op.routine() => self.routine(routine, inst, point),
            Op::Lookup(_) => {
                let (reason, cause) = self.why_generic(point)?;
                Some((Kind::Generic, format!("the key is looked up: {reason}"), cause))
            }
            Op::Spread(helper, _) => self.routine(Routine::Helper(helper), inst, point),
            Op::Guard(Native::CannotCall) => {
                check("that the callee is a function", self.type_cause(point, Kinds::FUNCTION, 0..1))
            }
            Op::Guard(_) if symbol(opcode).is_some() => {
                check(&format!("that the operands of `{operator}` are numbers"), numbers())
            }
            Op::Guard(_) | Op::View { guarded: true } | Op::Load { guarded: true, .. } => {
                let cause = self.type_cause(point, Kinds::ARRAY | Kinds::RECORD, 0..1);
                let is_sure = self
                    .tracer
                    .flow
                    .operands(point)
                    .first()
                    .is_some_and(|it| it.is(Kinds::ARRAY) || it.is(Kinds::RECORD));
                check("the container's type", cause).filter(|_| !is_sure)
            }
            // Whatever takes a whole number that is held as a float converts it so.
            op if op.fallback() == Some(Routine::Native(Native::Floor)) => {
                check("that a whole number is not too large", None)
            }
            // Work that was put off until its result was used has the place of that use.
            Op::Fallback(_) | Op::NumericFallback(_) if !is_computation(opcode) => {
                check("the types in a computation that ends here", None)
            }
            Op::Fallback(_) | Op::NumericFallback(_) if all_numbers => {
                check(&format!("that `{operator}` can take its fast path"), None)
            }
            Op::Fallback(_) | Op::NumericFallback(_) if opcode == Opcode::Equal => {
                check("the types of the operands of `==`", None)
            }
            Op::Fallback(_) | Op::NumericFallback(_) => {
                check(&format!("the types of the operands of `{operator}`"), numbers())
            }
            Op::Replay { checks, .. } => {
                check(&format!("that floats are not null, once for {checks} operations"), numbers())
            }
            Op::Element(_, Miss::GivesNull | Miss::Calls(_)) | Op::CheckedSetElement { .. } | Op::Character(_) => {
                check("that the index is in range", None)
            }
            Op::HasShape { .. } => check("which of several layouts the record has", None),
            Op::IsStone => check("that the container is not stone", None),
            _ => None,
        }
    }

    fn routine(&self, routine: Routine, inst: &Inst, point: Point) -> Option<Said> {
        let opcode = self.opcode(point);
        let operands = self.tracer.flow.operands(point);
        let is_text = operands.iter().any(|operand| operand.is(Kinds::TEXT));
        if opcode == Opcode::Native && !routine.effects().has(Effects::ALLOCATES) {
            let message = format!("a call of the runtime's `{}`", routine.name());
            return (self.finishes(point) && !self.runs_once(point)).then_some((Kind::Generic, message, None));
        }
        if !is_access(opcode) && (symbol(opcode).is_none() || is_text) {
            let made = object(opcode).unwrap_or(match inst.kinds - Kinds::NULL {
                Kinds::TEXT => "a text",
                Kinds::ARRAY => "an array",
                _ => "memory",
            });
            let message = format!("{made}, by the runtime's `{}`", routine.name());
            return routine.effects().has(Effects::ALLOCATES).then_some((Kind::Allocation, message, None));
        }
        let (reason, cause) = self.why_generic(point)?;
        Some((Kind::Generic, format!("`{}` goes through the runtime: {reason}", routine.name()), cause))
    }

    fn runs_once(&self, point: Point) -> bool {
        let body = self.subject.body(point.context);
        let block = body.code.blocks[block_of(body, point.pc) as usize];
        self.subject.link.facts.contexts[point.context].is_cold && block.loop_depth == 0
    }

    /// Nothing if the operation runs too seldom for it to matter.
    fn why_generic(&self, point: Point) -> Option<(&'static str, Option<Cause>)> {
        let (opcode, operands) = (self.opcode(point), self.tracer.flow.operands(point));
        let body = self.subject.body(point.context);
        let containers = Kinds::ARRAY | Kinds::RECORD;
        Some(match operands {
            _ if !self.subject.options.release => ("a quick build does only the commonest cases in line", None),
            _ if self.runs_once(point) => return None,
            _ if !is_access(opcode) => ("its operands' types are not known", self.operand_cause(point)),
            [container, ..] if container.unknown().meets(containers) => {
                ("the container could be from anywhere", self.cause(point, Doubt::Unknown(containers), 0..1))
            }
            [_, _, ..] if opcode != Opcode::Push && body.text(body.code.operands(point.pc)[1]).is_none() => {
                ("the key is computed", None)
            }
            [container, ..] if self.tracer.holds(Doubt::AnyShape, *container) => {
                ("the record's keys come from data", self.cause(point, Doubt::AnyShape, 0..1))
            }
            _ => match operands.first().and_then(|&container| self.computed_store(container)) {
                Some(cause) => ("the key may be in the record's hash table", Some(cause)),
                None => ("the records here have too many layouts", None),
            },
        })
    }
}

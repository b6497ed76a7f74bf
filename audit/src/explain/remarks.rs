//! Gathers what is worth saying of each operation, from its facts and from the instructions that are left of it.

use std::collections::{BTreeMap, BTreeSet};

use pit_abi::Kinds;
use pit_facts::{Fact, Point, Traits};
use pit_optimize::ir::Op;
use pit_spine::{ModuleId, Origin};
use pit_unit_format::{FunctionRecord, Opcode, Position, Source};
use rustc_hash::FxHashSet;

use super::flow::Flow;
use super::loss::{Doubt, Tracer};
use super::{Cause, Kind, Measurements, Remark, Said, advice};
use crate::profile::Cost;
use crate::walk::{block_of, either, symbol};
use crate::words::{function_name, type_name};
use crate::{Subject, start_of};

const NEVER_ALLOCATED: &str = " is never allocated";

/// The remarks on the chosen modules, in order.
pub fn gather(
    subject: Subject<'_>,
    is_wanted: &dyn Fn(ModuleId) -> bool,
    measured: Option<&Measurements>,
) -> Vec<(ModuleId, Remark)> {
    let (flow, nothing) = (Flow::new(subject), Measurements::default());
    let (found, allocating, calling_runtime) = Default::default();
    let mut gatherer = Gatherer {
        observer: Observer { subject, tracer: Tracer { subject, flow: &flow } },
        is_wanted,
        measured: measured.unwrap_or(&nothing),
        found,
        allocating,
        calling_runtime,
    };
    gatherer.instructions();
    gatherer.operations();
    gatherer.types();
    gatherer.unreached_functions();
    let remark = |((module, line, _, column, said), (is_hot, cost)): (Key, (bool, Cost))| {
        (module, Remark { line, column, said, cold: !is_hot, cost: measured.map(|_| cost) })
    };
    with_columns_where_needed(gatherer.found.into_iter().map(remark).collect())
}

/// A remark by its module, line, kind and column.
type Key = (ModuleId, u32, Kind, u32, Said);

struct Gatherer<'link> {
    observer: Observer<'link>,
    is_wanted: &'link dyn Fn(ModuleId) -> bool,
    measured: &'link Measurements,
    /// For each, whether any of the copies that it is true of may run often, and what they cost together.
    found: BTreeMap<Key, (bool, Cost)>,
    allocating: FxHashSet<Origin>,
    /// The calls whose inlined built-in code does.
    calling_runtime: FxHashSet<Origin>,
}

impl Gatherer<'_> {
    fn origin(&self, point: Point) -> Origin {
        Origin { function: self.observer.subject.link.facts.contexts[point.context].function, pc: point.pc }
    }

    fn module(&self, origin: Origin) -> ModuleId {
        self.observer.subject.link.spine.summary(origin.function).module
    }

    fn reached(&self) -> Vec<Point> {
        let reached = self.observer.tracer.flow.reached.iter().copied();
        reached.filter(|&point| (self.is_wanted)(self.module(self.origin(point)))).collect()
    }

    fn say_at(&mut self, origin: Origin, Position { line, column }: Position, said: Said) -> &mut (bool, Cost) {
        self.found.entry((self.module(origin), line, said.kind, column, said)).or_default()
    }

    fn say(&mut self, point: Point, said: Said, is_cold: bool, cost: Cost) {
        let position = self.observer.subject.body(point.context).position(point.pc);
        let is_hot = !is_cold || !said.kind.is_work();
        let entry = self.say_at(self.origin(point), position, said);
        *entry = (entry.0 || is_hot, entry.1 + cost);
    }

    fn instructions(&mut self) {
        let (subject, measured) = (self.observer.subject, self.measured);
        for (index, function) in subject.link.functions.iter().map(pit_linker::OptimizedFunction::ir).enumerate() {
            let blocks = function.order.iter().map(|&block| &function.blocks[block]);
            for (block, &value) in blocks.flat_map(|block| block.insts.iter().map(move |value| (block, value))) {
                let inst = &function.insts[value];
                let Some((point, shown)) = inst.source.and_then(|point| Some((point, subject.users_point(point)?)))
                else {
                    continue;
                };
                let calls = inst.op.routine().is_some() || matches!(inst.op, Op::Spread(..));
                if calls && point != shown && self.observer.finishes(point) {
                    self.calling_runtime.insert(self.origin(shown));
                }
                let is_wanted = (self.is_wanted)(self.module(self.origin(shown)));
                let Some(mut said) = is_wanted.then(|| self.observer.instruction(inst, point)).flatten() else {
                    continue;
                };
                if said.kind == Kind::Allocation {
                    self.allocating.insert(self.origin(point));
                }
                let mut slow_path = None;
                let [mut own, called] = measured.instructions.get(&(index, value)).copied().unwrap_or_default();
                if said.kind == Kind::Check && called.samples > 0 {
                    slow_path = self.observer.slow_path(inst, point, said.cause.clone());
                }
                if slow_path.is_none() {
                    own = own + called;
                }
                if point != shown {
                    // The advice on built-in code is that on its call.
                    said.advice = None;
                    let built_in = subject.built_in_at(point);
                    for said in
                        [&mut said].into_iter().chain(&mut slow_path).filter(|it| !it.message.contains(&built_in))
                    {
                        said.message += &format!(", in {built_in}");
                    }
                }
                let is_cold = block.is_cold || self.observer.runs_once(point) || !self.observer.finishes(point);
                self.say(shown, said, is_cold, own);
                slow_path.into_iter().for_each(|said| self.say(shown, said, false, called));
            }
        }
    }

    fn operations(&mut self) {
        let (subject, facts) = (self.observer.subject, &self.observer.subject.link.facts);
        for point in self.reached() {
            let (body, origin) = (subject.body(point.context), self.origin(point));
            if point.pc == 0 && !body.is_top() {
                let function =
                    (!body.code.has_flag(FunctionRecord::GUARDED)).then(|| self.observer.function(point.context));
                for said in function.into_iter().chain(self.observer.size_limit(point.context)) {
                    self.say_at(origin, start_of(body), said).0 = true;
                }
            }
            let [own, with_callbacks] = self.measured.operations.get(&point).copied().unwrap_or_default();
            let made = match subject.opcode(point) {
                Opcode::Call | Opcode::TailCall => {
                    let searches = self.observer.built_in_callee(point).is_some_and(|name| advice::searches(&name));
                    if let Some(said) = self.observer.call(point, self.calling_runtime.contains(&origin)) {
                        let cost = if searches { with_callbacks } else { own };
                        self.say(point, said, self.observer.runs_once(point), cost);
                    }
                    None
                }
                // These run built-in code that is not inlined, and that only a profile can speak for.
                Opcode::Import | Opcode::Length | Opcode::Method if own.allocated_bytes > 0 => {
                    self.say(point, Said::new(Kind::Allocation, "memory, in built-in code"), true, own);
                    None
                }
                Opcode::Closure if facts.site(subject.code(point.context).site(point.pc)).has(Traits::STATIC) => None,
                opcode => object(opcode),
            };
            if let Some(made) = made.filter(|_| !self.allocating.contains(&origin)) {
                let said = Said::new(Kind::Optimized, &format!("{made}{NEVER_ALLOCATED}"));
                self.say(point, said, false, Cost { samples: 0, ..own });
            }
        }
    }

    /// One remark for all of an operation's copies.
    fn types(&mut self) {
        let (subject, mut types) = (self.observer.subject, BTreeMap::<Origin, (Point, Fact)>::new());
        for point in self.reached() {
            let fact = match subject.opcode(point) {
                Opcode::SetVariable => self.observer.tracer.flow.operands(point)[0],
                _ => subject.code(point.context).result(point.pc),
            };
            let (_, all) = types.entry(self.origin(point)).or_insert((point, Fact::NONE));
            *all = either(*all, fact);
        }
        for (point, fact) in types.into_values().filter(|(_, fact)| fact.kinds != Kinds::FUNCTION) {
            if let Some(name) = value_name(subject, point) {
                self.say(point, Said::new(Kind::Type, &format!("{name}: {}", type_name(fact))), false, Cost::default());
            }
        }
    }

    fn unreached_functions(&mut self) {
        let spine = &self.observer.subject.link.spine;
        let reached: FxHashSet<_> = self.reached().into_iter().map(|point| self.origin(point).function).collect();
        for function in spine.functions().filter(|function| !reached.contains(function)) {
            let (origin, body) = (Origin { function, pc: 0 }, spine.body(function));
            if (self.is_wanted)(self.module(origin)) && !body.code.has_flag(FunctionRecord::GUARDED) {
                let said = Said::new(Kind::Function, &format!("{} is never called, and is left out", body.name()));
                self.say_at(origin, start_of(body), said).0 = true;
            }
        }
    }
}

/// Where a line has two objects of a kind, and only one is allocated, each remark says which it means.
fn with_columns_where_needed(mut remarks: Vec<(ModuleId, Remark)>) -> Vec<(ModuleId, Remark)> {
    let subject = |(module, remark): &(ModuleId, Remark)| {
        let object = remark.said.message.split(',').next().unwrap_or_default().trim_end_matches(NEVER_ALLOCATED);
        (*module, remark.line, object.to_owned())
    };
    let of_kind = |kind| remarks.iter().filter(|(_, it)| it.said.kind == kind).map(subject).collect::<BTreeSet<_>>();
    let in_doubt = &of_kind(Kind::Allocation) & &of_kind(Kind::Optimized);
    for entry in remarks.iter_mut().filter(|(_, it)| matches!(it.said.kind, Kind::Allocation | Kind::Optimized)) {
        let key = subject(entry);
        if in_doubt.contains(&key) {
            entry.1.said.message.insert_str(key.2.len(), &format!(" at column {}", entry.1.column));
        }
    }
    remarks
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
fn callee_name(subject: Subject<'_>, Point { context, pc }: Point) -> Option<String> {
    let body = subject.body(context);
    if let Source::Result(callee) = body.code.operands(pc)[0].source()
        && body.code.ops[callee as usize].opcode() == Opcode::Method
    {
        return Some(subject.link.spine.text(body.text(body.code.operands(callee)[1])?).to_owned());
    }
    Some(function_name(subject.body(subject.code(context).callee(pc)?)))
}

pub(super) fn object(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        Opcode::NewRecord | Opcode::Inherit => "a record",
        Opcode::NewArray | Opcode::Reserve => "an array",
        Opcode::Closure => "a closure",
        Opcode::NewCell => "a box for a captured variable",
        _ => return None,
    })
}

pub(super) struct Observer<'link> {
    pub subject: Subject<'link>,
    pub tracer: Tracer<'link>,
}

impl Observer<'_> {
    pub fn finishes(&self, point: Point) -> bool {
        !self.subject.code(point.context).result(point.pc).is_none()
    }

    /// Whether the operation was compiled to be small rather than fast.
    pub fn is_compact(&self, point: Point) -> bool {
        let body = self.subject.body(point.context);
        let block = body.code.blocks[block_of(body, point.pc) as usize];
        self.subject.link.facts.contexts[point.context].is_cold && block.loop_depth == 0
    }

    pub fn runs_once(&self, point: Point) -> bool {
        let host = self.subject.link.facts.inlined_at(point).last().unwrap_or(point);
        self.is_compact(point) && self.subject.body(host.context).is_top()
    }

    /// Why the first of these operands that is in doubt is so. A quick build knows nothing, and needs no reason.
    pub fn cause(&self, point: Point, doubt: Doubt, operands: std::ops::Range<usize>) -> Option<Cause> {
        let facts = self.tracer.flow.operands(point).iter().enumerate().take(operands.end).skip(operands.start);
        let (index, _) =
            facts.filter(|_| self.subject.options.release).find(|&(_, &fact)| self.tracer.holds(doubt, fact))?;
        self.tracer.cause((point, index), doubt)
    }
}

//! Follows a doubt about a value back to the place where it first came in.

use std::collections::VecDeque;

use pit_abi::Kinds;
use pit_facts::{Fact, Point, Role, SiteId, SiteKind};
use pit_spine::Body;
use pit_unit_format::{Op, Opcode, Source};
use rustc_hash::FxHashSet;

use super::Cause;
use super::flow::{Channel, Flow, callees, sites};
use crate::walk::{block_of, symbol};
use crate::words::{function_name, is_private};
use crate::{Subject, start_of};

/// How many operands one search looks at.
const SEARCH_LIMIT: usize = 2000;

/// What the optimizer would have liked to rule out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Doubt {
    /// The value may be of one of these kinds.
    Kinds(Kinds),
    /// It may be an object of one of these kinds that could come from anywhere.
    Unknown(Kinds),
    SeveralFunctions,
    /// It may be a record whose keys come from data.
    AnyShape,
}

/// An operation, and the index of one of its operands.
type Use = (Point, usize);

/// How an operation comes to give a doubtful value.
struct Derivation {
    /// The operands that its value may be, and what would be doubtful in each.
    inputs: Vec<(Use, Doubt)>,
    /// What to say if none of those is.
    reason: String,
    /// Where that reason lies, if not at the operation itself.
    place: Option<Point>,
    /// The reason points at nothing in the source, so it reads the same when it lies in built-in code.
    stands_alone: bool,
}

pub struct Tracer<'link> {
    pub subject: Subject<'link>,
    pub flow: &'link Flow,
}

impl Tracer<'_> {
    pub fn holds(&self, doubt: Doubt, fact: Fact) -> bool {
        match doubt {
            Doubt::Kinds(kinds) => fact.may_be(kinds),
            Doubt::Unknown(kinds) => fact.unknown().meets(kinds),
            Doubt::SeveralFunctions => sites(self.subject, fact, &[SiteKind::Function]).len() > 1,
            Doubt::AnyShape => self.subject.link.facts.may_have_any_shape(fact),
        }
    }

    /// The nearest place that brings the doubt in rather than passing it on.
    pub fn cause(&self, start: Use, doubt: Doubt) -> Option<Cause> {
        let subject = self.subject;
        // Built-in code is not the user's to read, so each step keeps the last point that is.
        let mut pending = VecDeque::from([(start, doubt, start.0)]);
        let mut seen = FxHashSet::from_iter([(start, doubt)]);
        let mut first_meeting = None;
        while let Some(((user, index), doubt, shown)) = pending.pop_front().filter(|_| seen.len() < SEARCH_LIMIT) {
            let shown = subject.users_point(user).unwrap_or(shown);
            let cause = |point: Point, message, stands_alone: bool| {
                let outer = subject.users_point(point).unwrap_or(shown);
                let message =
                    if stands_alone || outer == point { message } else { self.inside_built_in(outer, point, message) };
                Cause { place: subject.place(outer), message }
            };
            let Source::Result(pc) = subject.body(user.context).code.operands(user.pc)[index].source() else {
                return Some(cause(user, self.constant((user, index)), false));
            };
            let point = Point { pc, ..user };
            let Derivation { mut inputs, reason, place, stands_alone } = self.derivation(point, doubt);
            let (place, is_meeting) = (place.unwrap_or(point), inputs.len() > 1);
            inputs.retain(|&((user, index), doubt)| {
                self.flow.operands(user).get(index).is_some_and(|&it| self.holds(doubt, it))
            });
            if inputs.is_empty() {
                return Some(cause(place, reason, stands_alone));
            }
            // A loop hands the doubt round for ever, and then it began where values first met.
            if is_meeting && first_meeting.is_none() {
                first_meeting = Some(cause(place, reason, stands_alone));
            }
            let shown = subject.users_point(point).unwrap_or(shown);
            pending.extend(
                inputs.into_iter().filter(|&input| seen.insert(input)).map(|(input, doubt)| (input, doubt, shown)),
            );
        }
        first_meeting
    }

    /// A constant has no place of its own, so this speaks of the operation that takes it.
    fn constant(&self, (user, index): Use) -> String {
        let (body, kinds) = (self.subject.body(user.context), self.flow.operands(user)[index].kinds);
        let value = if kinds.within(Kinds::NULL | Kinds::LOGICAL) { kinds.to_string() } else { format!("a {kinds}") };
        match self.opcode(user) {
            Opcode::Return if body.is_builtin() => format!("the result may be {value}"),
            Opcode::Return if kinds == Kinds::NULL && body.position(user.pc) == start_of(body) => {
                format!("`{}` may end without giving a value, which gives null", body.name())
            }
            Opcode::Return => format!("this gives {value}"),
            Opcode::Jump => format!("on one of the paths that meet after this, it is {value}"),
            Opcode::Call | Opcode::TailCall | Opcode::Callback | Opcode::Attempt => format!("this passes {value}"),
            Opcode::Closure => format!("this function captures {value}"),
            Opcode::SetVariable
            | Opcode::SetCell
            | Opcode::Set
            | Opcode::Push
            | Opcode::NewArray
            | Opcode::NewRecord => {
                format!("this stores {value}")
            }
            _ => format!("an operand of this is {value}"),
        }
    }

    /// A reason that lies in built-in code, as it is told at the user's operation that leads there.
    fn inside_built_in(&self, outer: Point, inner: Point, reason: String) -> String {
        let is_call = matches!(self.opcode(outer), Opcode::Call | Opcode::TailCall);
        let callee = self.subject.code(outer.context).callee(outer.pc).filter(|_| is_call);
        let name = match callee.map(|callee| self.subject.body(callee)).filter(Body::is_builtin) {
            Some(called) => format!("`{}`", function_name(called)),
            None => self.subject.built_in_at(inner),
        };
        format!("inside {name}, {}", reason.replace("this `", "a `"))
    }

    fn derivation(&self, point: Point, doubt: Doubt) -> Derivation {
        use Opcode::*;
        let (subject, flow) = (self.subject, self.flow);
        let (body, context) = (subject.body(point.context), &subject.link.facts.contexts[point.context]);
        let (op, operands) = (body.code.ops[point.pc as usize], flow.operands(point));
        let index = op.immediate as usize;
        let from = |inputs: Vec<Use>, holder: &str, null: &str| Derivation {
            inputs: inputs.into_iter().map(|input| (input, doubt)).collect(),
            reason: match doubt {
                Doubt::SeveralFunctions => format!("different functions meet in {holder}"),
                Doubt::Unknown(_) => format!("objects that cannot be followed are in {holder}"),
                Doubt::AnyShape => format!("a record whose keys come from data is in {holder}"),
                Doubt::Kinds(kinds) if kinds.meets(Kinds::NULL) && !null.is_empty() => null.to_owned(),
                Doubt::Kinds(_) => format!("values of different types meet in {holder}"),
            },
            place: None,
            stands_alone: false,
        };
        let closures = || subject.link.facts.known_sites(subject.link.facts.closure(point.context), SiteKind::Function);
        let fed = |channel, index| -> Vec<_> { flow.feeders(channel).map(|feeder| (feeder, index)).collect() };
        let through_unknown = |kinds: Kinds| {
            let is_unknown = operands[0].unknown().meets(kinds);
            is_unknown.then(|| Derivation { inputs: vec![((point, 0), Doubt::Unknown(kinds))], ..own(String::new()) })
        };
        let early = if op.flags & Op::EARLY != 0 { "this variable may be read before it is set" } else { "" };
        match op.opcode() {
            Parameter => {
                let first = |call: Point| usize::from(self.opcode(call) != Attempt);
                let calls = flow.feeders(Channel::Calls(point.context)).map(|call| (call, first(call) + index));
                let name =
                    if is_private(body) { subject.built_in_at(point) } else { format!("`{}`", function_name(body)) };
                let escape = closures()
                    .next()
                    .and_then(|closure| self.escape(closure, &format!("{name} may be called with anything")));
                let holder = if body.is_builtin() {
                    "an argument".to_owned()
                } else {
                    format!("parameter {} of {name}", index + 1)
                };
                escape
                    .filter(|_| context.role == Role::Entry)
                    .unwrap_or_else(|| from(calls.collect(), &holder, &format!("a call leaves out {holder}")))
            }
            Phi => {
                let block = block_of(body, point.pc);
                let position = point.pc - body.code.pcs(block).start;
                from(fed(Channel::Jumps(point.context, block), position as usize), "a variable here", "")
            }
            Capture => {
                from(closures().flat_map(|site| fed(Channel::Site(site), index)).collect(), "a captured variable", "")
            }
            GetVariable => {
                let holder = format!("`{}`", body.module.unit.variable_name(op.immediate));
                from(fed(Channel::Variable(body.variable(op.immediate)), 0), &holder, early)
            }
            GetCell => {
                from(self.stored(point, &sites(subject, operands[0], &[SiteKind::Cell])), "a captured variable", early)
            }
            Call | Callback | Apply | Attempt | Import => {
                let (is_call, exact) =
                    (!matches!(op.opcode(), Attempt | Import), subject.code(point.context).callee(point.pc));
                let targets = if is_call { callees(subject, point, operands[0]) } else { exact.into_iter().collect() };
                let returns = targets.into_iter().flat_map(|callee| fed(Channel::Returns(callee), 0)).collect();
                let unknown = is_call.then(|| through_unknown(Kinds::FUNCTION)).flatten();
                unknown.unwrap_or_else(|| from(returns, "the result of this call", ""))
            }
            Get | Method | Element | Pop if doubt != Doubt::AnyShape && self.holds(Doubt::AnyShape, operands[0]) => {
                Derivation { inputs: vec![((point, 0), Doubt::AnyShape)], ..own(String::new()) }
            }
            Get | Method | Element | Pop => through_unknown(Kinds::ARRAY | Kinds::RECORD).unwrap_or_else(|| {
                let holders = sites(subject, operands[0], &[SiteKind::Array, SiteKind::Record]);
                let null = match self.key(point) {
                    _ if !operands[0].is(Kinds::ARRAY | Kinds::RECORD | Kinds::TEXT) => {
                        "what it is read from may be null"
                    }
                    Some(_) => "the member may be missing here, which gives null",
                    None => "the element may be missing here, which gives null",
                };
                let mut stored = from(self.stored(point, &holders), "the container that this reads", null);
                let filler = holders.iter().find_map(|&site| self.filler(site, doubt));
                stored.stands_alone = filler.is_some();
                stored.reason =
                    filler.map_or(stored.reason, |filler| format!("it may be an element of what {filler} gives"));
                let escape = holders.iter().find_map(|&site| self.escape(site, "its container may hold anything"));
                escape
                    .filter(|_| doubt != Doubt::SeveralFunctions && doubt != Doubt::Kinds(Kinds::NULL))
                    .unwrap_or(stored)
            }),
            Native => match pit_abi::Native::ALL[index] {
                pit_abi::Native::Stone => from(vec![(point, 0)], "", ""),
                _ => standing_alone(format!(
                    "it comes from {}, which gives {}",
                    subject.built_in_at(point),
                    subject.code(point.context).result(point.pc).kinds
                )),
            },
            Add if !matches!(doubt, Doubt::Kinds(kinds) if kinds.meets(Kinds::NULL)) => {
                from(vec![(point, 0), (point, 1)], "this sum", "")
            }
            opcode => own(match (symbol(opcode), doubt) {
                (Some(symbol), Doubt::Kinds(kinds)) if kinds.meets(Kinds::NULL) => {
                    format!("this `{symbol}` gives null if its result is not finite, and nothing bounds its operands")
                }
                _ => {
                    format!("{} gives {}", subject.operation(point), subject.code(point.context).result(point.pc).kinds)
                }
            }),
        }
    }

    fn opcode(&self, point: Point) -> Opcode {
        self.subject.opcode(point)
    }

    fn key(&self, point: Point) -> Option<pit_spine::TextId> {
        let body = self.subject.body(point.context);
        body.text(*body.code.operands(point.pc).get(1)?)
    }

    /// The values put in these sites that a read could give.
    fn stored(&self, read: Point, holders: &[SiteId]) -> Vec<Use> {
        let matches = |key| self.key(read).zip(key).is_none_or(|(read, stored)| read == stored);
        let values = |store: Point| {
            let body = self.subject.body(store.context);
            let operands = body.code.operands(store.pc);
            let is_wanted = move |&index: &usize| match self.opcode(store) {
                Opcode::NewArray => true,
                Opcode::NewRecord => index % 2 == 1 && matches(body.text(operands[index - 1])),
                Opcode::Set => index == 2 && matches(body.text(operands[1])),
                _ => index + 1 == operands.len(),
            };
            (0..operands.len()).filter(is_wanted).map(move |index| (store, index))
        };
        holders
            .iter()
            .flat_map(|&site| self.flow.feeders(Channel::Site(site)))
            .flat_map(values)
            .take(SEARCH_LIMIT)
            .collect()
    }

    /// The built-in function whose runtime fills a site's arrays, if their elements are in doubt.
    fn filler(&self, site: SiteId, doubt: Doubt) -> Option<String> {
        let (facts, origin) = (&self.subject.link.facts, self.subject.link.facts.site(site).origin);
        let body = self.subject.link.spine.body(origin.function);
        let name =
            if is_private(body) { "a built-in function".to_owned() } else { format!("`{}`", function_name(body)) };
        (body.code.ops[origin.pc as usize].opcode() == Opcode::Native && self.holds(doubt, facts.contents(site)))
            .then_some(name)
    }

    fn escape(&self, site: SiteId, consequence: &str) -> Option<Derivation> {
        let point = self.subject.link.facts.escape(site)?;
        let how = match self.opcode(point) {
            Opcode::Native => format!("is handed to {}", self.subject.built_in_at(point)),
            Opcode::Call | Opcode::TailCall | Opcode::Callback | Opcode::Apply => {
                "is passed to code that is not known".into()
            }
            Opcode::Return => "is returned to code that is not known".into(),
            Opcode::Set | Opcode::Push | Opcode::NewRecord | Opcode::NewArray => {
                "is stored where it cannot be followed".into()
            }
            _ => "goes where it cannot be followed".to_owned(),
        };
        Some(Derivation {
            place: Some(point),
            ..standing_alone(format!("{consequence}, since it or what holds it {how}"))
        })
    }
}

fn own(reason: String) -> Derivation {
    Derivation { inputs: Vec::new(), reason, place: None, stands_alone: false }
}

fn standing_alone(reason: String) -> Derivation {
    Derivation { stands_alone: true, ..own(reason) }
}

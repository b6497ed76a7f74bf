//! How each function is compiled, and how each call reaches its callee.

use std::collections::BTreeSet;

use pit_abi::Kinds;
use pit_facts::{CASE_LIMIT, CLONE_LIMIT, ContextId, HUGE, Point, Refusal, Role, SiteKind};
use pit_unit_format::Opcode;

use super::flow::sites;
use super::loss::Doubt;
use super::remarks::Observer;
use super::{Kind, Said, advice};
use crate::start_of;
use crate::words::{function_name, type_name};

/// How many of a dynamic call's possible callees are named.
const CALLEE_LIMIT: usize = 4;

impl Observer<'_> {
    pub(super) fn function(&self, context: ContextId) -> Said {
        let (subject, facts) = (self.subject, &self.subject.link.facts);
        let how = match facts.contexts[context].role {
            Role::Inlined(_) => "inlined",
            Role::Clone => "a clone",
            Role::Entry | Role::Guarded(_) => "for any caller",
        };
        let (name, signature) = (subject.body(context).name(), subject.signature(context));
        Said::new(Kind::Function, &format!("{name}{signature} -> {}, {how}", type_name(facts.result(context))))
    }

    pub(super) fn size_limit(&self, context: ContextId) -> Option<Said> {
        let (body, release) = (self.subject.body(context), self.subject.options.release);
        let (name, size) = (body.name(), self.subject.link.spine.summary(body.id).size);
        let message =
            format!("`{name}` has {size} operations: past {HUGE}, only a function's loops are compiled for speed");
        (release && size > HUGE).then(|| Said::new(Kind::Limit, &message))
    }

    /// The built-in function that a call is known to be of.
    pub(super) fn built_in_callee(&self, point: Point) -> Option<String> {
        let callee = self.subject.body(self.subject.code(point.context).callee(point.pc)?);
        callee.is_builtin().then(|| function_name(callee))
    }

    /// `calls_runtime` says whether the built-in code that is inlined there does.
    pub(super) fn call(&self, point: Point, calls_runtime: bool) -> Option<Said> {
        let (subject, facts) = (self.subject, &self.subject.link.facts);
        let Some(id) = subject.code(point.context).callee(point.pc) else { return self.dynamic_call(point) };
        let (callee, name) = (&facts.contexts[id], function_name(subject.body(id)));
        let is_tail_call = subject.opcode(point) == Opcode::TailCall;
        let reason = match facts.refusal(point.context, callee.function) {
            _ if !subject.options.release => String::new(),
            _ if is_tail_call => "; `go` is never inlined".to_owned(),
            Some(Refusal::TooLarge { size, limit }) => {
                format!("; not inlined: it has {size} operations, and the limit here is {limit}")
            }
            Some(Refusal::CallerIsFull) => "; not inlined: the caller has reached its limit of inlined code".to_owned(),
            Some(Refusal::HasTailCall) => "; not inlined: it uses `go`".to_owned(),
            Some(Refusal::Recursive) => "; not inlined: it is recursive".to_owned(),
            None => String::new(),
        };
        let (kind, message) = match callee.role {
            Role::Inlined(_) if calls_runtime => (Kind::Inlined, format!("`{name}`, which calls the runtime")),
            Role::Inlined(_) => (Kind::Inlined, format!("`{name}`")),
            Role::Clone => (Kind::Cloned, format!("`{name}` for {}{reason}", subject.signature(id))),
            _ if subject.options.release && !is_tail_call && !subject.body(id).is_variadic() => {
                let limit = format!("it has reached its limit of clones, which is {CLONE_LIMIT} for a small function");
                (Kind::Exact, format!("`{name}`{reason}; not cloned: {limit}"))
            }
            Role::Entry | Role::Guarded(_) => (Kind::Exact, format!("`{name}`{reason}")),
        };
        let arguments = &self.tracer.flow.operands(point)[1..];
        let advice = self.built_in_callee(point).and_then(|name| advice::for_built_in(&name, arguments));
        Some(Said { advice, ..Said::new(kind, &message) })
    }

    /// Nothing for a copy in which the callee is no function: the analysis may reach such a copy though no run does.
    fn dynamic_call(&self, point: Point) -> Option<Said> {
        let (subject, callee) = (self.subject, self.tracer.flow.operands(point)[0]);
        let dynamic = |message: &str, doubt, advice| Said {
            cause: self.cause(point, doubt, 0..1),
            advice,
            ..Said::new(Kind::Dynamic, message)
        };
        if callee.unknown().meets(Kinds::FUNCTION) {
            let advice = Some(advice::for_dynamic_call());
            return Some(dynamic("the callee is not known", Doubt::Unknown(Kinds::FUNCTION), advice));
        }
        let closures = sites(subject, callee, &[SiteKind::Function]).into_iter();
        let targets = BTreeSet::from_iter(closures.map(|site| subject.link.facts.site(site).function()));
        let name = |&function: &_| match subject.link.spine.body(function) {
            body if body.is_builtin() => format!("`{}`", function_name(body)),
            body => format!("`{}` (line {})", body.name(), start_of(body).line),
        };
        let mut names: Vec<String> = targets.iter().take(CALLEE_LIMIT).map(name).collect();
        names.extend((targets.len() > CALLEE_LIMIT).then(|| "...".to_owned()));
        let (count, names) = (targets.len(), names.join(", "));
        let how = match count {
            0 => return None,
            _ if !subject.code(point.context).callees(point.pc).is_empty() => "; it tests for each".to_owned(),
            1..=CASE_LIMIT => String::new(),
            _ => format!("; past the limit of {CASE_LIMIT}, none is inlined"),
        };
        let functions = if count == 1 { "function" } else { "functions" };
        let advice = (count > CASE_LIMIT).then(advice::for_dynamic_call);
        Some(dynamic(&format!("one of {count} {functions}: {names}{how}"), Doubt::SeveralFunctions, advice))
    }
}

//! Reads of a member that can only give null: `no-export`, `no-key` and `no-member`.

use pit_abi::{Kinds, Native};
use pit_diagnostics::{Code, Diagnostic, Span};
use pit_facts::{Fact, Role, SiteId, SiteKind, Traits};
use pit_frontend::advice;
use pit_spine::{Body, ModuleId, TextId};
use pit_unit_format::{Constant, Opcode, Operand};
use rustc_hash::FxHashSet;

use super::reach::Guard;
use super::spelling::{Likeness, likeliest};
use super::uses::{Attitude, Use};
use super::values::{Values, constant, intrinsic, opcode, pc_of};
use super::{Finding, Inspector, Sighting, groups, kinds_of, warning};

pub fn find<'link>(inspector: &Inspector<'link>, values: &Values<'link>, body: Body<'link>) -> Vec<Finding> {
    let read = |pc| match (opcode(body, pc), body.code.operands(pc)) {
        (Opcode::Get | Opcode::Method, &[container, key]) => {
            Some(Read { inspector, values, body, pc, container, key: body.text(key)? })
        }
        _ => None,
    };
    let sightings = inspector.sightings(body, |pc| read(pc).is_some() && inspector.results(body, pc) == Kinds::NULL);
    let finding = |read: Read<'_, 'link>| {
        let warning = match (values.module_of(body, read.container), sightings.get(&read.pc)) {
            (Some(module), _) if kinds_of_result(inspector, module) == Kinds::RECORD => read.missing_export(module),
            (_, Some(sightings)) if kinds_of(sightings, 0).meets(Kinds::RECORD) => read.missing_key(sightings),
            (_, sightings) => read.memberless(sightings?),
        };
        Some(Finding { member: Some(read.name().to_owned()), ..Finding::new(values, body, read.pc, warning?) })
    };
    (0..body.code.ops.len() as u32).filter_map(read).filter_map(finding).collect()
}

/// `container.key`, or a call of that.
struct Read<'inspector, 'link> {
    inspector: &'inspector Inspector<'link>,
    values: &'inspector Values<'link>,
    body: Body<'link>,
    pc: u32,
    container: Operand,
    key: TextId,
}

impl<'link> Read<'_, 'link> {
    fn name(&self) -> &'link str {
        self.inspector.spine.text(self.key)
    }

    fn uses(&self) -> &[Use] {
        self.values.uses(self.body).of(Operand::result(self.pc))
    }

    fn has_use(&self, attitude: Attitude) -> bool {
        self.uses().iter().any(|it| it.attitude(self.body) == attitude)
    }

    /// Whether the program is sure to come to a use that needs the member, but for guards up to the one given.
    fn is_surely_needed(&self, sightings: &[Sighting], allowed: Guard) -> bool {
        let mut needs = self.uses().iter().filter(|it| it.attitude(self.body) == Attitude::Needs);
        needs.any(|need| self.inspector.reach().guard(self.body, need.pc, sightings) <= allowed)
    }

    /// Whether the member is passed to a function that tests it, or gives it a default.
    fn is_tested_by_callee(&self) -> bool {
        let is_tested = |call: &Use| {
            let callee = self.values.function_of(self.body, self.body.code.operands(call.pc)[0])?;
            let parameter = (call.index as u32).checked_sub(1).filter(|&it| it < callee.code.record.parameters)?;
            let uses = self.values.uses(callee).of(Operand::result(parameter));
            Some(uses.iter().any(|it| matches!(it.attitude(callee), Attitude::AsksKind | Attitude::AsksTruth)))
        };
        self.uses().iter().filter(|it| opcode(self.body, it.pc) == Opcode::Call).any(|it| is_tested(it) == Some(true))
    }

    /// Whether the container is what a loop or a callback is going through, and nothing has picked among those records.
    fn is_each_element(&self, sightings: &[Sighting]) -> bool {
        let (body, facts) = (self.body, self.inspector.facts);
        let is_element = pc_of(self.container).is_some_and(|pc| match opcode(body, pc) {
            Opcode::Get => body.text(body.code.operands(pc)[1]).is_none(),
            Opcode::Parameter => body.name() == "<anonymous>",
            _ => false,
        });
        let mut sites = sightings.iter().flat_map(|it| facts.known_sites(it.operands[0], SiteKind::Record));
        is_element && !sites.any(|site| self.inspector.reach().is_selected(site))
    }

    /// It needs no facts of the read itself, so it is found in code that never runs too.
    fn missing_export(&self, module: ModuleId) -> Option<Diagnostic> {
        let (keys, near) = (|| self.inspector.keys(), self.absent_from([result_of(self.inspector, module)?])?);
        if keys().is_optional(Some(module), self.key) && !matches!(near, Some((Likeness::Swap, _))) {
            return None;
        }
        let (path, name) = (self.inspector.spine.module(module).path, self.name());
        let message = format!("{path} does not export `{name}`, so this is always null");
        Some(
            near.into_iter()
                .fold(warning(Code::NoExport, message), |warning, (_, near)| warning.suggest(Span::default(), near)),
        )
    }

    fn missing_key(&self, sightings: &[Sighting]) -> Option<Diagnostic> {
        let near = self.absent_from(sightings.iter().map(|sighting| sighting.operands[0]))?;
        let keys = self.inspector.keys();
        // A record that is written here is all that there will ever be, and another caller could pass a richer one.
        let is_literal = self.values.outermost_holder(self.body, self.container).is_some_and(|(body, pc)| {
            matches!(opcode(body, pc), Opcode::NewRecord | Opcode::Import) || intrinsic(body, pc) == Some("stone")
        });
        let is_mistake = match near.filter(|_| !keys.is_written(self.key)) {
            Some((Likeness::Swap, _)) => true,
            _ if keys.is_optional(None, self.key) || self.is_tested_by_callee() => false,
            Some((Likeness::Typo, _)) => true,
            Some(_) if is_literal && self.inspector.reach().guard(self.body, self.pc, sightings) <= Guard::Size => true,
            _ if is_literal || self.is_each_element(sightings) => self.is_surely_needed(sightings, Guard::Loop),
            _ => self.is_surely_needed(sightings, Guard::None),
        };
        let name = self.name();
        let help = match name {
            "length" | "size" => "count a record's keys with `length(array(r))`".to_owned(),
            "hasOwnProperty" | "has" => "write `key in r`".to_owned(),
            "keys" => "write `array(r)`".to_owned(),
            _ => format!("store it first; or if it is optional, give it a default with `.{name} | value`"),
        };
        let message = format!("no record here ever has the key `{name}`, so this is always null");
        let warning = warning(Code::NoKey, message).help(help);
        is_mistake.then(|| near.into_iter().fold(warning, |warning, (_, near)| warning.suggest(Span::default(), near)))
    }

    /// If none of these values' records has the key, of its own or by inheritance: the key that was likeliest meant.
    fn absent_from(&self, containers: impl IntoIterator<Item = Fact>) -> Option<Option<(Likeness, &'link str)>> {
        let Inspector { facts, spine, .. } = self.inspector;
        let (mut pending, mut seen) = (Vec::from_iter(containers), FxHashSet::<SiteId>::default());
        while let Some(records) = pending.pop() {
            for site in facts.sites(records, SiteKind::Record)?.filter(|&site| seen.insert(site)) {
                // A key that is written as null is absent too, but it is no mistake to read it.
                if facts.keys(site).any(|key| key == self.key) || !facts.own_field(site, self.key).is(Kinds::NULL) {
                    return None;
                }
                pending.push(facts.prototype(site));
            }
        }
        // Callers that are not at hand may add to whatever they are given, unless it is a module's result.
        let is_import = self.values.module_of(self.body, self.container).is_some();
        if !is_import
            && seen.iter().any(|&site| facts.site(site).has(Traits::ESCAPES))
            && self.inspector.program().is_none()
        {
            return None;
        }
        let present: Vec<&str> = seen.iter().flat_map(|&site| facts.keys(site)).map(|key| spine.text(key)).collect();
        Some(likeliest(self.name(), &present))
    }

    fn memberless(&self, sightings: &[Sighting]) -> Option<Diagnostic> {
        let what = match kinds_of(sightings, 0) - Kinds::NULL {
            Kinds::ARRAY => "an array",
            Kinds::TEXT => "a text",
            Kinds::NUMBER => "a number",
            Kinds::REGEX => "a regex",
            Kinds::BLOB => "a blob",
            kinds if kinds == Kinds::ARRAY | Kinds::TEXT => "an array or a text",
            _ => return None,
        };
        let warning = advice::no_member(what, self.name(), None);
        if let Some(help) = self.group_advice(sightings) {
            return Some(warning.help(help));
        }
        let source = self.values.source(self.body, self.container);
        if source.is_some_and(|(body, pc)| intrinsic(body, pc) == Some("find")) {
            return Some(warning.help("`find` gives an index; the element is `a[find(a, f)]`"));
        }
        let is_plain = source.is_some() && self.values.has_plain_kind(self.body, self.container);
        (is_plain || self.is_no_duck_typing(sightings)).then_some(warning)
    }

    /// Whether a value from elsewhere is taken for what it is not, rather than being allowed to be a record.
    fn is_no_duck_typing(&self, sightings: &[Sighting]) -> bool {
        let (keys, is_length) = (self.inspector.keys(), self.name() == "length");
        if advice::for_javascript_member(self.name()).is_none() {
            return !keys.is_optional(None, self.key) && self.is_surely_needed(sightings, Guard::Size);
        }
        let siblings = self.values.uses(self.body).of(self.container);
        let knows_better = is_length && siblings.iter().any(|it| opcode(self.body, it.pc) == Opcode::Length);
        let may_mean_record = knows_better || keys.is_written(self.key);
        // `if (xs.length)` asks whether it is empty, and `if (xs.map)` whether it has the method.
        let is_probed =
            self.has_use(Attitude::AsksKind) || self.has_use(Attitude::AsksTruth) && (!is_length || may_mean_record);
        let is_sure = || self.inspector.reach().guard(self.body, self.pc, sightings) <= Guard::Size;
        !is_probed && (!may_mean_record && (is_length || !keys.is_optional(None, self.key)) || is_sure())
    }

    /// For `match.year` or `match.groups.year`, where `year` names a group.
    fn group_advice(&self, sightings: &[Sighting]) -> Option<String> {
        let Inspector { facts, spine, .. } = self.inspector;
        let is_match = |site| {
            let origin = facts.site(site).origin;
            let op = spine.body(origin.function).code.ops[origin.pc as usize];
            op.opcode() == Opcode::Native
                && matches!(Native::ALL[op.immediate as usize], Native::Extract | Native::ExtractRegex)
        };
        let are_matches =
            |it: &Sighting| facts.sites(it.operands[0], SiteKind::Array).is_some_and(|mut it| it.all(is_match));
        if kinds_of(sightings, 0) - Kinds::NULL != Kinds::ARRAY {
            return None;
        }
        let next = self.uses().iter().find(|it| opcode(self.body, it.pc) == Opcode::Get && self.name() == "groups");
        let key = next.and_then(|next| self.body.text(self.body.code.operands(next.pc)[1])).unwrap_or(self.key);
        let name = spine.text(key);
        let numbers = match self.pattern() {
            Some(pattern) => Vec::from_iter(groups::number(pattern, name)),
            None => groups::numbers_in_program(spine, name),
        };
        // `regex.all` gives copies of matches, which only the key's name tells from other arrays.
        let is_sure =
            sightings.iter().all(are_matches) || !numbers.is_empty() && !self.inspector.keys().is_written(key);
        let advice = match numbers[..] {
            [number] => format!("the group `{name}` is `match[{number}]`"),
            [] if self.name() != "groups" => return None,
            _ => "its groups are `match[1]`, `match[2]` and so on, in the order of their `(`".to_owned(),
        };
        is_sure.then(|| format!("a match is an array, even with named groups: {advice}"))
    }

    /// The literal regex, if the container is what `extract` gives for one.
    fn pattern(&self) -> Option<&'link str> {
        let (body, call) = self.values.source(self.body, self.container)?;
        let target = body.code.operands(call).get(2).filter(|_| intrinsic(body, call) == Some("extract"))?;
        let (body, regex) =
            self.values.source(body, *target).filter(|&(body, pc)| opcode(body, pc) == Opcode::Regex)?;
        let Constant::Text(pattern) = constant(body, body.code.operands(regex)[0])? else { return None };
        Some(pattern)
    }
}

fn result_of(inspector: &Inspector<'_>, module: ModuleId) -> Option<Fact> {
    let mut contexts = inspector.contexts(inspector.spine.body(inspector.spine.top(module)));
    contexts.find(|(_, context)| context.role == Role::Entry).map(|(id, _)| inspector.facts.result(id))
}

fn kinds_of_result(inspector: &Inspector<'_>, module: ModuleId) -> Kinds {
    result_of(inspector, module).map_or(Kinds::NONE, |result| result.kinds - Kinds::NULL)
}

//! Suites of kernels. A kernel is a small function with a loop or two, and a driver that calls it with several inputs.
//!
//! Most rewrites apply only to a short loop that makes no call, and go wrong only where a few features meet. So a
//! kernel has a handful of names, a handful of forms, and says the same thing again under other conditions. It keeps
//! to no types: a panic ends only one call, and the driver prints what that call had done.

use super::{Generator, binding::Bindings, units::with_preamble};
use crate::{
    rules::{Kind, PHRASES, Rule},
    tree::{Node, Program},
};

/// Enough that starting `pit` is a small part of the cost.
const KERNELS: u32 = 8;
/// Each is called with `#k` from 0 up to this, and picks its inputs by that.
const CALLS: u32 = 8;
/// With `#k`, they are the most parameters that a function can have.
const PASSED_INPUTS: usize = 3;

/// The themes that say what a kernel does. It has one, and now and then more.
const SUBJECTS: [&str; 7] = ["mixed", "resizing", "records", "memory", "scans", "stages", "calls"];
/// The themes that say what its values are like, each with its chance as a percentage.
const FLAVOURS: [(&str, u32); 5] =
    [("parsed", 50), ("identities", 35), ("fractions", 30), ("edges", 25), ("texts", 20)];

/// The constants of a kernel, with the phrase for each one's value. A value mentions only the names before its own.
const INPUTS: [(char, &str); 9] = [
    ('a', "array"),
    ('r', "record"),
    ('b', "second_array"),
    ('q', "second_record"),
    ('x', "input"),
    ('y', "input"),
    ('c', "flag"),
    ('o', "object"),
    ('m', "word"),
];
/// Likewise its variables, which come after the constants.
const VARIABLES: [(char, &str); 11] = [
    ('d', "named_array"),
    ('n', "size"),
    ('s', "start"),
    ('t', "start"),
    ('u', "start"),
    ('i', "nought"),
    ('j', "nought"),
    ('v', "nought"),
    ('z', "nought"),
    ('w', "empty"),
    ('g', "helper"),
];
/// The names whose values a kernel does not give back, since they cannot change or show.
const UNREPORTED: &str = "xycomg";

/// What the kernel being written favours, and what it has said.
#[derive(Default)]
pub(super) struct Kernel {
    /// The weight of each of [`PHRASES`].
    weights: Vec<u32>,
    themes: Vec<&'static str>,
    /// The chance, as a percentage, that an expression is one of `said`.
    repeats: u32,
    /// Its expressions so far, each under the name of its phrase.
    said: Vec<(&'static str, Node)>,
}

impl Kernel {
    fn random(rng: &mut fastrand::Rng) -> Kernel {
        let mut themes: Vec<_> = SUBJECTS.into_iter().filter(|_| rng.u8(..10) == 0).collect();
        themes.extend(rng.choice(SUBJECTS));
        themes.extend(FLAVOURS.into_iter().filter(|flavour| rng.u32(..100) < flavour.1).map(|flavour| flavour.0));
        let mut one_of = |choices: &[u32]| choices[rng.usize(..choices.len())];
        // No weight is zero, so that every phrase keeps a form.
        let weights = PHRASES.iter().map(|rule| rule.weight * one_of(&[1, 1, 30, 30, 100])).collect();
        Kernel { weights, themes, repeats: one_of(&[10, 30, 50]), said: Vec::new() }
    }

    pub(super) fn has(&self, theme: &str) -> bool {
        self.themes.contains(&theme)
    }
}

impl Generator {
    pub(super) fn suite(mut self) -> Program {
        let mut statements = Vec::new();
        let mut drivers = Vec::new();
        for _ in 0..KERNELS {
            let driver = self.fresh_name("driver");
            statements.extend(self.kernel_and_driver(&driver));
            drivers.push(vec![driver.into()]);
        }
        let calls = format!("], driver => arrfor(array({CALLS}), (unused, k) => driver(k)))");
        statements.push(Node::Pinned(Node::list("arrfor([", drivers, &calls)));
        Program { units: vec![with_preamble(Program::ROOT.into(), statements)] }
    }

    fn kernel_and_driver(&mut self, driver: &str) -> Vec<Node> {
        self.kernel = Kernel::random(&mut self.rng);
        let bindings = &mut Bindings::default();
        let (kernel, selector) = (self.fresh_name("kernel"), self.name('k', bindings));
        let work = self.phrase_lines("work", bindings);
        let variables = self.definitions(&VARIABLES, bindings);
        let mut inputs = self.definitions(&INPUTS, bindings);
        let own_inputs = inputs.split_off(inputs.len().min(PASSED_INPUTS));
        // Module variables outlast a panic, and every store to one is a store to memory.
        let is_global = self.percent(12);
        let (globals, locals): (Vec<_>, Vec<_>) = variables.iter().partition(|_| is_global);

        let names: Vec<_> = inputs.iter().map(|input| input.name.as_str()).chain([selector.as_str()]).collect();
        let call = format!("{kernel}({})", names.join(", "));
        let result = Node::Statement(Node::list("return [", reported(own_inputs.iter().chain(locals)), "]"));
        let mut body: Vec<_> = own_inputs.iter().map(|input| input.statement("def ")).collect();
        body.extend(variables.iter().map(|variable| variable.statement(if is_global { "" } else { "var " })));
        body.extend(work.into_iter().chain([result.clone()]));
        let handler = self.percent(10).then_some(result);

        let state = reported(inputs.iter().chain(globals.iter().copied()));
        let report = |outcome: &str| {
            let items = [vec![outcome.into()]].into_iter().chain(state.iter().cloned());
            Node::Statement(Node::list(&format!("print(\"{kernel}\", {selector}, "), items, ")"))
        };
        let driving = inputs.iter().map(|input| input.statement("def ")).chain([report(&call)]).collect();

        let mut statements: Vec<_> = globals.iter().map(|it| Node::line(format!("var {} = 0", it.name))).collect();
        statements.push(function(&call, body, handler));
        statements.push(function(&format!("{driver}({selector})"), driving, Some(report("\"disrupted\""))));
        statements
    }

    /// Values for those of the names that the kernel mentions.
    fn definitions(&mut self, names: &[(char, &'static str)], bindings: &mut Bindings) -> Vec<Definition> {
        let mut definitions = Vec::new();
        // Last first, since a value may be the only mention of an earlier name.
        for &(letter, phrase) in names.iter().rev() {
            if let Some(name) = bindings.name(letter).cloned() {
                definitions.insert(0, Definition { letter, name, value: self.phrase(phrase, bindings) });
            }
        }
        definitions
    }

    /// A phrase within a line.
    pub(super) fn phrase(&mut self, name: &'static str, bindings: &mut Bindings) -> Vec<Node> {
        if self.percent(self.kernel.repeats) {
            let earlier: Vec<_> = self.kernel.said.iter().filter(|(phrase, _)| *phrase == name).collect();
            if let Some((_, expression)) = self.rng.choice(earlier) {
                return vec![expression.clone()];
            }
        }
        let rule = self.choose_phrase(name, bindings);
        let parts = self.lines(&rule.lines, bindings).iter().flat_map(Node::children).cloned().collect();
        let Kind::Phrase(_, Some(pattern)) = &rule.kind else { return parts };
        let expression = Node::Expression(self.resolve(pattern, bindings), parts);
        self.kernel.said.push((name, expression.clone()));
        vec![expression]
    }

    /// A phrase that is made of statements.
    pub(super) fn phrase_lines(&mut self, name: &str, bindings: &mut Bindings) -> Vec<Node> {
        let rule = self.choose_phrase(name, bindings);
        self.lines(&rule.lines, bindings)
    }

    fn choose_phrase(&mut self, name: &str, bindings: &mut Bindings) -> &'static Rule {
        let mut weights = self.kernel.weights.clone();
        for (rule, weight) in PHRASES.iter().zip(&mut weights) {
            let fits = matches!(rule.kind, Kind::Phrase(phrase, _) if phrase == name)
                && rule.needs.iter().all(|need| self.meet(need, bindings).is_some());
            *weight *= u32::from(fits);
        }
        &PHRASES[self.draw(weights.into_iter()).unwrap_or_else(|| panic!("no form of `<{name}>` fits"))]
    }
}

/// One of a kernel's names, with its first value.
struct Definition {
    letter: char,
    name: String,
    value: Vec<Node>,
}

impl Definition {
    fn statement(&self, keyword: &str) -> Node {
        Node::Statement([&[format!("{keyword}{} = ", self.name).into()], &self.value[..]].concat())
    }
}

fn reported<'a>(definitions: impl Iterator<Item = &'a Definition>) -> Vec<Vec<Node>> {
    definitions.filter(|it| !UNREPORTED.contains(it.letter)).map(|it| vec![Node::from(&it.name)]).collect()
}

fn function(head: &str, body: Vec<Node>, handler: Option<Node>) -> Node {
    let mut parts = vec![format!("function {head} {{").into(), Node::Block(body)];
    parts.extend(handler.into_iter().flat_map(|handler| ["} disruption {".into(), Node::Block(vec![handler])]));
    parts.push("}".into());
    Node::Statement(parts)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::rules::Need;

    /// A misspelt theme would silently keep a rule out, or let it in.
    #[test]
    fn the_rules_name_exactly_the_themes_that_are_drawn() {
        let needs = PHRASES.iter().flat_map(|rule| &rule.needs);
        let named: BTreeSet<_> =
            needs.filter_map(|need| if let Need::Theme(theme, _) = need { Some(*theme) } else { None }).collect();
        assert_eq!(named, SUBJECTS.into_iter().chain(FLAVOURS.map(|flavour| flavour.0)).collect());
    }
}

//! Each optimization fires where it should, and not where it would be wrong.
//!
//! The tests count instructions of a kind rather than match whole listings, so that tuning one pass does not disturb
//! the tests of another.

mod calls;
mod checked;
mod checks;
mod closures;
mod control;
mod memory;
mod methods;
mod numbers;
mod objects;
mod texts;

use std::fmt::Write;

use pit_facts::{Facts, Role};
use pit_image::Target;
use pit_linker::{OptimizedFunction, Options, Pass, Report};
use pit_optimize::cfg::Cfg;
use pit_optimize::ir::{Function, Inst, Op};

/// `n` is an integer from 0 to 999 and `x` is a float, and the compiler knows no more of either.
const INPUTS: &str = "def n = length(text(args, '') | '') % 1000\ndef x = n / 8";

/// What `--release` made of a program.
struct Optimized {
    /// Each function of the image, with its name in the source.
    functions: Vec<(String, Function)>,
    facts: Facts,
    report: Report,
}

/// A program that calls its function `f`, whose code the tests then look at.
struct Case {
    files: Vec<(&'static str, String)>,
}

/// Calls `f` through a table, so that it stays a function of its own.
fn case(source: &str, arguments: &str) -> Case {
    Case { files: vec![("main.ce", format!("{INPUTS}\n{source}\nprint([f, () => null][n]({arguments}))"))] }
}

impl Case {
    fn with(mut self, name: &'static str, source: &str) -> Self {
        self.files.push((name, source.into()));
        self
    }

    fn release(&self) -> Optimized {
        self.link(Vec::new(), false)
    }

    fn without(&self, pass: &str) -> Optimized {
        self.link(vec![Pass::NAMES.into_iter().find(|&(name, _)| name == pass).expect("it is a pass").1], false)
    }

    fn link(&self, disabled: Vec<Pass>, check_facts: bool) -> Optimized {
        let directory = tempfile::tempdir().unwrap();
        self.files.iter().for_each(|(name, source)| std::fs::write(directory.path().join(name), source).unwrap());
        let graph = pit_graph::load(directory.path(), &pit_graph::Options::uncached());
        let graph = graph.unwrap_or_else(|errors| panic!("{errors}"));
        let program = graph.program();
        let options =
            Options { verify: true, check_passes: true, check_facts, disabled, ..Options::new(Target::host(), true) };
        let files = pit_linker::ObjectFiles::default();
        let link = pit_linker::link(&program, &files, "test", &options, None, &()).unwrap();
        let name = |function: &Function| link.spine.body(link.facts.contexts[function.context].function).name().into();
        let functions = link
            .functions
            .iter()
            .map(OptimizedFunction::ir)
            .map(|function| (name(function), function.clone()))
            .collect();
        Optimized { functions, facts: link.facts, report: link.report }
    }
}

impl Optimized {
    fn copies(&self, name: &str) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(move |(other, _)| other == name).map(|(_, function)| function)
    }

    fn clones(&self, name: &str) -> usize {
        self.copies(name).filter(|function| self.facts.contexts[function.context].role == Role::Clone).count()
    }

    fn f(&self) -> &Function {
        self.copies("f").next().expect("the program calls `f`")
    }

    fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.f().placed().map(|value| &self.f().insts[value])
    }

    fn count(&self, is_wanted: fn(Op) -> bool) -> usize {
        self.insts().filter(|inst| is_wanted(inst.op)).count()
    }

    fn count_in_loops(&self, is_wanted: fn(Op) -> bool) -> usize {
        let (function, cfg) = (self.f(), Cfg::new(self.f()));
        let blocks = function.order.iter().filter(|&&block| cfg.loops(block).next().is_some());
        blocks
            .flat_map(|&block| &function.blocks[block].insts)
            .filter(|&&value| is_wanted(function.insts[value].op))
            .count()
    }

    fn listing(&self) -> String {
        let mut listing = self.f().to_string();
        self.functions.iter().for_each(|(name, _)| write!(listing, "{name} ").unwrap());
        listing
    }
}

/// Asserts how many of `f`'s instructions match each pattern, anywhere or in its loops.
macro_rules! assert_ops {
    (@$counter:ident, $optimized:expr, $($count:pat => $op:pat),+) => {{
        let optimized = &$optimized;
        $(
            let count = optimized.$counter(|op| matches!(op, $op));
            assert!(matches!(count, $count), "{count} of {} in:\n{}", stringify!($op), optimized.listing());
        )+
    }};
    ($optimized:expr, in loops, $($count:pat => $op:pat),+) => { assert_ops!(@count_in_loops, $optimized, $($count => $op),+) };
    ($optimized:expr, $($count:pat => $op:pat),+) => { assert_ops!(@count, $optimized, $($count => $op),+) };
}
use assert_ops;

/// Statements that run `n` times in `f(n, a, b)`, which returns `t`.
fn in_loop(statements: &str) -> String {
    format!("function f(n, a, b) {{ var i = 0, t = 0\nfor (i = 0; i < n; i++) {{ {statements} }}\nreturn t }}")
}

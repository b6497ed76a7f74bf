//! Damaged sources give diagnostics that can be shown, or a unit that validates; never a panic.

use fastrand::Rng;
use pit_diagnostics::Diagnostics;
use pit_frontend::{Kind, Syntax, compile};
use pit_library::{CORE_MODULES, PRELUDE};

const PIECES: &[&str] = &[
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "`",
    "${",
    "'",
    "/",
    "//",
    "/*",
    "\\",
    "\n",
    "\r",
    " ",
    ",",
    ".",
    "?",
    ":",
    "=>",
    "=",
    "!",
    "++",
    "|",
    "0x",
    "é",
    "var ",
    "def ",
    "let ",
    "function ",
    "disruption ",
    "return ",
    "go ",
    "break ",
    "else ",
    "log",
    "use",
    "$start",
    "~",
    "\\u",
];

fn rounds() -> u64 {
    std::env::var("PIT_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap())
}

#[test]
fn damaged_sources() {
    let texts = CORE_MODULES.iter().map(|&(_, text)| text).chain([PRELUDE]);
    let paragraphs: Vec<_> = texts.flat_map(|text| text.split("\n\n")).collect();
    for seed in 0..rounds() {
        let mut random = Rng::with_seed(seed);
        let mut source = random.choice(&paragraphs).unwrap().as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=source.len());
            let end = if random.u8(..) < 20 { source.len() } else { source.len().min(start + random.usize(..4)) };
            source.splice(start..end, random.choice(PIECES).unwrap().bytes());
        }
        let found = compile(&source, Kind::CoreModule).map_or_else(|errors| errors, |compiled| compiled.warnings);
        let found = Diagnostics::of_file("test.cm", &source, found);
        if let Ok(text) = str::from_utf8(&source) {
            let syntax = Syntax::parse(text);
            assert!(syntax.is_whole || found.has_errors(), "seed {seed}");
            assert!(syntax.tree.exprs.iter().all(|(_, expr)| text.get(expr.span.range()).is_some()), "seed {seed}");
            assert!(nothing_is_lost(text, &syntax), "seed {seed}");
        }
        assert!(found.is_empty() || found.render(false).starts_with("test.cm:"), "seed {seed}");
    }
}

/// Whether all but white space is in a token or a comment.
fn nothing_is_lost(text: &str, syntax: &Syntax) -> bool {
    let mut rest = text.as_bytes().to_vec();
    let spans = syntax.tokens.iter().map(|token| token.span).chain(syntax.comments.iter().copied());
    spans.for_each(|span| rest[span.range()].fill(b' '));
    rest.trim_ascii().is_empty()
}

/// Programs that are valid by construction, and dense in closures, handlers, defaults and jumps.
struct Writer {
    random: Rng,
    /// Each name in scope, and whether it can be assigned to.
    names: Vec<(String, bool)>,
    /// Variables that are declared further down, which only inner functions may name.
    later: Vec<String>,
    count: usize,
}

impl Writer {
    fn fresh(&mut self) -> String {
        self.count += 1;
        format!("n{}", self.count)
    }

    fn expr(&mut self, depth: u32) -> String {
        let (name, is_variable) = self.random.choice(&self.names).unwrap().clone();
        let choice = self.random.u32(..if depth == 0 { 3 } else { 11 });
        let mut inner = || self.expr(depth - 1);
        match choice {
            0 => ["0", "1", "null", "'t'"][self.random.usize(..4)].to_owned(),
            3 => format!("({} && {} || {})", inner(), inner(), inner()),
            4 => format!("({} ? {} : {} | {})", inner(), inner(), inner(), inner()),
            5 => format!("{name}({})", inner()),
            6 | 7 if is_variable => format!("({name} {}= {})", ["", "||"][choice as usize - 6], inner()),
            8 => format!("[{} + {}]", inner(), inner()),
            9 | 10 => format!("(function {})", self.function(depth - 1)),
            _ => name,
        }
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> String {
        let (expr, choice) = (self.expr(depth.min(2)), self.random.u32(..if depth == 0 { 6 } else { 11 }));
        let mut inner = |in_loop| self.statement(depth - 1, in_loop);
        match choice {
            0 => format!("return {expr};"),
            1 | 2 if in_loop => ["break;", "continue;"][choice as usize - 1].to_owned(),
            6 => format!("if ({expr}) {{ {} {} }}", inner(in_loop), inner(in_loop)),
            7 => format!("if ({expr}) {{ {} }} else {}", inner(in_loop), inner(in_loop)),
            8 => format!("while ({expr}) {{ {} {} }}", inner(true), inner(true)),
            9 => format!("do {{ {} }} while ({expr});", inner(true)),
            _ => format!("{expr};"),
        }
    }

    fn items(&mut self, depth: u32, variables: &[String], functions: &[String]) -> String {
        let mut text = String::new();
        for variable in variables {
            text += &format!("var {variable} = {};", self.expr(depth));
            self.later.retain(|later| later != variable);
            self.names.push((variable.clone(), self.random.bool()));
            text += &self.statement(depth, false);
        }
        for function in functions {
            text += &format!("function {function}{}\n", self.function(depth.saturating_sub(1)));
        }
        text
    }

    fn function(&mut self, depth: u32) -> String {
        let (outer_names, outer_later) = (self.names.clone(), std::mem::take(&mut self.later));
        self.names.extend(outer_later.iter().map(|name| (name.clone(), false)));
        let (parameter, has_handler) = (self.fresh(), self.random.u8(..3) == 0);
        let mut some = |most: u32| (0..self.random.u32(..=most)).map(|_| self.fresh()).collect::<Vec<_>>();
        let (variables, functions) = (some(2), some(depth.min(2)));
        let handler = has_handler.then(|| (some(1), some(depth.min(1))));
        let (more_variables, more_functions) = handler.clone().unwrap_or_default();
        self.later = [&variables[..], &more_variables].concat();
        self.names
            .extend(functions.iter().chain(&more_functions).chain([&parameter]).map(|name| (name.clone(), false)));
        let default = if self.random.bool() { format!(" = {}", self.expr(depth)) } else { String::new() };
        let mut text = format!("({parameter}{default}) {{ {} }}", self.items(depth, &variables, &functions));
        if has_handler {
            let items = self.items(depth, &more_variables, &more_functions);
            text += &format!(" disruption {{ {items} {} }}", self.statement(depth, false));
        }
        (self.names, self.later) = (outer_names, outer_later);
        text
    }
}

#[test]
fn tangled_programs() {
    for seed in 0..rounds() / 3 {
        let mut writer =
            Writer { random: Rng::with_seed(seed), names: vec![("print".into(), false)], later: vec![], count: 0 };
        let source = format!("return function{}", writer.function(3));
        assert!(crate::unit_of(&source, Kind::Module).view().function_count() > 1);
    }
}

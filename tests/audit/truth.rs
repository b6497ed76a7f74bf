//! Holds every remark against what a program did: in the interpreter, which infers nothing and shows each value, and
//! in the release build, with every allocation counted.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use pit_abi::helpers::Helper;
use pit_abi::{Native, Value};
use pit_unit_format::{FunctionRecord, Module, Opcode, Position, Source};
use pit_vm::{Moment, Probe, Sight};
use serde_json::Value as Json;

use crate::project::{Project, json};
use crate::support::{finish, isolate, pit, repository};
use crate::{list, number};

/// Has the file of the program's remarks, and on a second line its arguments.
const JOB_VARIABLE: &str = "PIT_OBSERVED_RUN";
const GENERATED_PROGRAMS: u64 = 30;

/// How many places bore out each sort of claim.
type Tally = BTreeMap<String, u64>;

#[test]
fn in_the_examples() {
    let mut tally = Tally::new();
    for example in ["hello", "ledger", "tally"].map(|name| repository().join("examples").join(name)) {
        let source = std::fs::read_to_string(example.join("main.ce")).unwrap();
        let words = source.lines().find_map(|line| line.strip_prefix("// args:")).unwrap_or_default();
        hold(&example, words, &mut tally);
    }
    assert_thorough(&tally);
}

#[test]
fn in_the_benchmarks() {
    let mut tally = Tally::new();
    for entry in
        ["programs", "styles"].into_iter().flat_map(|set| repository().join("benches").join(set).read_dir().unwrap())
    {
        let directory = entry.unwrap().path();
        if let Ok(case) = std::fs::read_to_string(directory.join("case.txt")) {
            hold(&directory, case.lines().find_map(|line| line.strip_prefix("small:")).unwrap(), &mut tally);
        }
    }
    assert_thorough(&tally);
}

#[test]
fn in_generated_programs() {
    let mut tally = Tally::new();
    for seed in 0..GENERATED_PROGRAMS {
        let project = Project::new(&[]);
        let directory = project.path(&format!("seed-{seed}"));
        pit_generator::generate(seed).write(&directory).unwrap();
        hold(&directory, "", &mut tally);
    }
    assert_thorough(&tally);
}

#[test]
fn a_false_remark_is_caught() {
    let source = "function twice(n) { return n * 2 }\nvar i = 0\nfor (; i < 9; i++) print(twice(i))\n";
    let project = Project::new(&[("main.ce", source)]);
    let (true_remarks, _) = profile(&project.path(""), "");
    for (truth, lie) in
        [("*: number (whole 0..", "*: number (whole 1.."), ("`twice`", "`thrice`"), ("twice(number", "twice(text")]
    {
        let remarks = true_remarks.to_string().replace(truth, lie);
        assert!(observe(&project.path(""), "", &json(&remarks)).contains("\nFALSE "), "{lie} in {remarks}");
    }
}

fn assert_thorough(tally: &Tally) {
    eprintln!("{tally:?}");
    for sort in ["allocation", "callee", "function", "never allocated", "parameter", "result", "type"] {
        assert!(tally.get(sort).is_some_and(|&count| count >= 10), "{sort}: {tally:?}");
    }
}

/// Every file with its remarks and their costs, as the page has them, and the profile.
fn profile(directory: &Path, words: &str) -> (Json, Json) {
    let scratch = Project::new(&[]);
    let mut command = pit(directory);
    command.args(["profile", "--every-allocation", "--html"]).arg(scratch.path("page.html")).arg(".");
    finish(command.args(words.split_whitespace()));
    let mut data = crate::page::data_in(&scratch.read("page.html"));
    (data["explain"]["files"].take(), data["profile"].take())
}

fn observe(directory: &Path, words: &str, files: &Json) -> String {
    let scratch = Project::new(&[("remarks.json", &files.to_string())]);
    let mut command = Command::new(std::env::current_exe().unwrap());
    isolate(command.args(["--exact", "truth::observed_run", "--ignored", "--nocapture"]), directory);
    finish(command.env(JOB_VARIABLE, format!("{}\n{words}", scratch.path("remarks.json").display()))).stderr
}

fn hold(directory: &Path, words: &str, tally: &mut Tally) {
    let (files, profile) = profile(directory, words);
    let mut count = |sort: &str| *tally.entry(sort.to_owned()).or_default() += 1;
    let verdicts = observe(directory, words, &files);
    assert!(verdicts.contains("\nHELD function"), "{}: {verdicts}", directory.display());
    let lies = Vec::from_iter(verdicts.lines().filter(|line| line.starts_with("FALSE ")));
    assert!(lies.is_empty(), "{}:\n{}", directory.display(), lies.join("\n"));
    verdicts.lines().filter_map(|line| line.strip_prefix("HELD ")).for_each(&mut count);

    let sources =
        String::from_iter(list(&files).iter().flat_map(|file| list(&file["lines"])).map(|it| text(&it["text"])));
    let routines = Native::ALL.iter().map(|it| it.name()).chain(Helper::ALL.map(Helper::name));
    let internal = Vec::from_iter(
        routines
            .filter(|name| !sources.contains(name) && pit_frontend::globals::global(name).is_none())
            .map(|name| format!("`{name}`")),
    );
    for (file, line) in list(&files).iter().flat_map(|file| list(&file["lines"]).iter().map(move |line| (file, line))) {
        let place = format!("{}/{}:{}", directory.display(), text(&file["path"]), line["line"]);
        let mut explained = 0;
        for remark in list(&line["remarks"]) {
            let (bytes, words) =
                (number(&remark["allocated_bytes"]), format!("{} {}", remark["message"], remark["cause"]["message"]));
            if remark["kind"] == "optimized" {
                assert_eq!(bytes, 0, "{place}: {remark}");
                count("never allocated");
            }
            explained += bytes;
            let longest_number =
                words.split(|it: char| !it.is_ascii_digit()).filter(|it| !sources.contains(it)).map(str::len).max();
            assert!(
                longest_number.unwrap_or(0) <= 12 && !internal.iter().any(|name| words.contains(name)),
                "{place}: {words}"
            );
            assert!(!words.contains("`_") || sources.contains(" _"), "{place}: {words}");
        }
        let measured =
            list(&profile["lines"]).iter().find(|it| it["file"] == file["path"] && it["line"] == line["line"]);
        if let Some(bytes) = measured.map(|it| number(&it["allocated_bytes"])).filter(|&bytes| bytes > 0) {
            assert!(explained >= bytes, "{place} allocated {bytes} bytes, and no remark says so: {line:#}");
            count("allocation");
        }
    }
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap()
}

#[test]
#[ignore = "`observe` starts it, since a process can interpret only one program"]
fn observed_run() {
    let Ok(job) = std::env::var(JOB_VARIABLE) else { return };
    let (remarks, words) = job.split_once('\n').unwrap();
    let files = json(&std::fs::read_to_string(remarks).unwrap());
    let graph = Box::leak(Box::new(pit_graph::load(Path::new("."), &pit_graph::Options::uncached()).ok().unwrap()));
    let observer = Box::new(move |moment| probe(&files, moment));
    pit_vm::run_observed(graph.program(), words.split_whitespace().map(str::as_bytes), Some(observer));
}

/// The messages of the remarks of these kinds at a position.
fn said(files: &Json, module: &Module<'_>, position: Position, kinds: &[&str]) -> Vec<String> {
    let line = &crate::only(files, "path", module.path)["lines"][position.line as usize - 1];
    let is_meant = |remark: &&Json| remark["column"] == position.column && kinds.contains(&text(&remark["kind"]));
    list(&line["remarks"]).iter().filter(is_meant).map(|remark| text(&remark["message"]).to_owned()).collect()
}

/// What tests the claims about one moment. Several copies or operations may share a position, and one claim must hold.
fn probe(files: &Json, Moment { module, function, pc, sight }: Moment) -> Option<Probe> {
    let (unit, code) = (module.unit, module.unit.function(function));
    if unit.is_builtin() {
        return None;
    }
    let (op, position) = (code.ops[pc as usize], unit.position(&code, pc));
    let has_signature = function != 0 && !code.has_flag(FunctionRecord::GUARDED);
    let signatures = || {
        let all = said(files, module, unit.function_position(function), &["function"]);
        let parts = |it: &String| {
            Some(it.split_once('(')?.1.split_once(") -> ")).flatten().map(|(a, b)| (a.to_owned(), b.to_owned()))
        };
        Vec::from_iter(all.iter().filter_map(parts))
    };
    let types = |name: &str| {
        let all = said(files, module, position, &["type"]);
        let is_meant = |named: &str| named == name || name == "()" && named.ends_with(name);
        Vec::from_iter(
            all.iter().filter_map(|it| it.rsplit_once(": ").filter(|it| is_meant(it.0))).map(|it| it.1.to_owned()),
        )
    };
    let (sort, claims): (_, Vec<String>) = match (sight, op.opcode()) {
        (Sight::Entry, _) if has_signature => ("function", signatures().into_iter().map(|it| it.0).collect()),
        (Sight::Entry, _) => ("function", vec![String::new()]),
        (Sight::Result, Opcode::Parameter) if has_signature => {
            ("parameter", signatures().iter().map(|it| it.0.split(", ").nth(pc as usize).unwrap().to_owned()).collect())
        }
        (Sight::Operand, Opcode::Return) if has_signature => {
            ("result", signatures().iter().map(|it| it.1.rsplit_once(", ").unwrap().0.to_owned()).collect())
        }
        (Sight::Operand, Opcode::Call | Opcode::TailCall) => {
            ("callee", said(files, module, position, &["inlined", "cloned", "exact", "dynamic"]))
        }
        (Sight::Operand, Opcode::SetVariable) => ("type", types(unit.variable_name(op.immediate))),
        (Sight::Result, Opcode::Get) => match code.operands(pc)[1].source() {
            Source::Constant(index) if let pit_unit_format::Constant::Text(key) = unit.constant(index) => {
                ("type", types(&format!(".{key}")))
            }
            _ => ("type", types("[]")),
        },
        (Sight::Result, opcode) => ("type", types(written(opcode)?)),
        _ => return None,
    };
    let place = format!("{}:{}:{}", module.path, position.line, position.column);
    let (types, verdicts) = (Vec::from_iter(claims.iter().map(|it| Type::parse(it))), [false; 2].map(AtomicBool::new));
    Some(Box::new(move |value, callee| {
        let name = callee.map(|(module, index)| {
            let own = module.unit.function_name(index);
            let written =
                (module.path == "core/prelude.cm").then(|| pit_frontend::globals::written_name(own)).flatten();
            written.as_deref().unwrap_or(own).replace('_', "")
        });
        let holds = match (sort, &name) {
            ("function", _) => !claims.is_empty(),
            ("callee", None) => return,
            ("callee", Some(name)) => claims.iter().any(|claim| {
                let names = claim.replace(['_', ' '], "");
                claim.contains("not known")
                    || claim.contains(", ...")
                    || ["`", "."].iter().any(|it| names.contains(&format!("{it}{name}`")))
            }),
            // No remark gives the type of what can only be a function.
            ("type", Some(_)) if claims.is_empty() => true,
            _ => types.iter().any(|it| it.admits(value)),
        };
        match (verdicts[usize::from(holds)].swap(true, Ordering::Relaxed), holds) {
            (true, _) => {}
            (false, true) => eprintln!("\nHELD {sort}"),
            (false, false) => eprintln!(
                "\nFALSE {place}: the {sort} is {} {:?} {name:?}, and not {claims:?}",
                value.kind(),
                value.as_number()
            ),
        }
    }))
}

/// What a `type` remark calls an operation.
fn written(opcode: Opcode) -> Option<&'static str> {
    use Opcode::*;
    Some(match opcode {
        Call => "()",
        Length | Floor | Abs | Min | Max | Pop => opcode.name(),
        Add | Plus => "+",
        Subtract | Negate => "-",
        Multiply => "*",
        Divide => "/",
        FloorDivide => "//",
        Modulo => "%",
        Power => "**",
        _ => return None,
    })
}

/// As in `null|number (whole 0..9)`.
struct Type {
    kinds: pit_abi::Kinds,
    is_whole: bool,
    range: std::ops::RangeInclusive<f64>,
}

impl Type {
    fn parse(words: &str) -> Self {
        let (names, numbers) = words.trim_end_matches(')').split_once(" (").unwrap_or((words, ""));
        let is_named = |kind: &pit_abi::Kinds| {
            let is_logical = kind.within(pit_abi::Kinds::LOGICAL);
            names.split('|').any(|name| name == "any" || name == kind.to_string() || name == "logical" && is_logical)
        };
        let kinds =
            (0..12).map(|bit| pit_abi::Kinds(1 << bit)).filter(is_named).fold(pit_abi::Kinds::NONE, |all, it| all | it);
        let bounds = numbers.trim_start_matches("whole").trim();
        let (low, high) = bounds.split_once("..").unwrap_or((bounds, bounds));
        Self {
            kinds,
            is_whole: numbers.starts_with("whole"),
            range: low.parse().unwrap_or(f64::MIN)..=high.parse().unwrap_or(f64::MAX),
        }
    }

    fn admits(&self, value: Value) -> bool {
        let fits = |number: f64| self.range.contains(&number) && (!self.is_whole || number.fract() == 0.0);
        value.kind().within(self.kinds) && value.as_number().is_none_or(fits)
    }
}

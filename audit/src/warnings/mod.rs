//! The warnings that only a view of the whole program can give.
//!
//! None may be false. Facts are supersets, so "cannot be a number" is a proof; but one context's facts speak only for
//! its own callers, so a warning needs every context that reaches the operation to agree.
//!
//! Nor may one blame a correct program, and there a proof is not enough. A field may be optional, and a branch may be
//! for a shape of data that this program never makes. So each warning also needs a sign that the writer meant something
//! else: the mistake is plain whoever calls, or it is a misspelling or a habit of JavaScript's, or it is sure to be run.

mod comments;
mod defaults;
mod groups;
mod indexes;
mod keys;
mod members;
mod panics;
mod reach;
mod spelling;
mod stone;
mod uses;
mod values;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use pit_abi::Kinds;
use pit_diagnostics::{Code, Diagnostic, Diagnostics, Fix, Location, SourceFile, Span};
use pit_facts::{Context, ContextId, Fact, Facts};
use pit_graph::Graph;
use pit_spine::{Body, ModuleId, Origin, Spine};
use pit_unit_format::Position;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::keys::Keys;
use self::reach::Reach;
use self::values::Values;

/// Those of a release build, so that every command gives the same warnings.
pub const OPTIONS: pit_facts::Options =
    pit_facts::Options { whole_program: true, inline: true, clone: true, unbox: false, keep_variables: true };
/// How many times a program is analysed again, to see past the missing members that have been found.
const RETRY_LIMIT: usize = 12;

/// A warning about one of a program's modules.
pub struct Finding {
    pub module: u32,
    pub position: Position,
    origin: Origin,
    /// The member that it is about, if it is about one.
    member: Option<String>,
    diagnostic: Diagnostic,
}

impl Finding {
    fn new(values: &Values<'_>, body: Body<'_>, pc: u32, diagnostic: Diagnostic) -> Self {
        let origin = Origin { function: body.id, pc };
        Self { module: values.module.as_u32(), position: body.position(pc), origin, member: None, diagnostic }
    }

    /// A fix is always of the member's name, whose place is known only now.
    fn placed(&self, file: &SourceFile) -> Diagnostic {
        let span = self.diagnostic.span.unwrap_or_else(|| self.span(file));
        let member = self.member.as_ref().filter(|member| file.text[span.range()].ends_with(&format!(".{member}")));
        let name = member.map(|member| Span { start: span.end - member.len() as u32, ..span });
        let fix = self.diagnostic.fix.clone().zip(name).map(|(fix, span)| Box::new(Fix { span, ..*fix }));
        Diagnostic { span: Some(span), fix, ..self.diagnostic.clone() }
    }

    /// From its position to the end of its member, if that is on the same line, or else of its first name.
    fn span(&self, file: &SourceFile) -> Span {
        let start = file.offset(Location { line: self.position.line as usize, column: self.position.column as usize });
        let line = file.text[start..].lines().next().unwrap_or_default();
        let member = self.member.as_ref().and_then(|name| Some(line.find(&format!(".{name}"))? + 1 + name.len()));
        let name = || line.find(|next: char| !next.is_alphanumeric() && !"_.$".contains(next)).unwrap_or(line.len());
        Span::from(start..start + line.ceil_char_boundary(member.unwrap_or_else(name).max(1)))
    }
}

/// Analyses the program just far enough to warn.
pub fn analyze(graph: &Graph) -> Vec<Finding> {
    let program = graph.program();
    let spine = Spine::new(&program);
    find(graph, &spine, &pit_facts::analyze(&spine, OPTIONS))
}

/// The facts must be those of the whole program.
pub fn find(graph: &Graph, spine: &Spine<'_>, facts: &Facts) -> Vec<Finding> {
    let (mut findings, mut mended) = (Vec::new(), FxHashSet::default());
    let mut latest = Inspector::new(graph, spine, facts).findings();
    // A missing member's null causes panics that are no mistakes of their own, and they hide all that comes after.
    for _ in 0..RETRY_LIMIT {
        let known = findings.len();
        findings.extend(latest.extract_if(.., |finding| finding.member.is_some() && mended.insert(finding.origin)));
        if findings.len() == known {
            break;
        }
        latest = Inspector::new(graph, spine, &pit_facts::analyze_as_if_mended(spine, OPTIONS, &mended)).findings();
    }
    findings.append(&mut latest);
    findings.sort_by_key(|finding| (finding.module, finding.position, finding.member.is_none(), finding.origin));
    findings.dedup_by_key(|finding| (finding.module, finding.position));
    findings
}

/// Leaves out what compiling a file alone has warned of.
pub fn render(graph: &Graph, findings: Vec<Finding>) -> Diagnostics {
    let of_module = |findings: &[Finding]| {
        let (module, source) = (findings[0].module, graph.source(findings[0].module).as_bytes());
        let name = pit_packages::shown(graph.file(module).expect("a built-in module has no warnings"));
        let file = SourceFile::new(String::new(), source);
        let earlier = compile_again(graph, module).map(|compiled| compiled.warnings).unwrap_or_default();
        let place = |warning: &Diagnostic| (warning.code, warning.span.map(|span| span.start));
        let placed = findings.iter().map(|finding| finding.placed(&file));
        let new = placed.filter(|warning| earlier.iter().all(|other| place(other) != place(warning)));
        Diagnostics::of_file(name, source, new.take(pit_frontend::REPORT_LIMIT).collect())
    };
    findings.chunk_by(|left, right| left.module == right.module).map(of_module).collect()
}

/// A unit keeps only what code needs, so whatever else the front end knows of a file is asked for again.
fn compile_again(graph: &Graph, module: u32) -> Option<pit_frontend::Compiled> {
    let is_module = graph.file(module)?.extension().is_some_and(|extension| extension == "cm");
    let kind = if is_module { pit_frontend::Kind::Module } else { pit_frontend::Kind::Program };
    pit_frontend::compile(graph.source(module).as_bytes(), kind).ok()
}

/// A program and its facts. What only a suspected mistake calls for is worked out when it is first asked for.
struct Inspector<'link> {
    graph: &'link Graph,
    spine: &'link Spine<'link>,
    facts: &'link Facts,
    /// Each function's.
    contexts: Vec<Vec<ContextId>>,
    /// Each module's.
    values: Vec<OnceLock<Values<'link>>>,
    keys: OnceLock<Keys>,
    reach: OnceLock<Reach>,
}

/// An operation's first two operands in one of the contexts that reach it.
struct Sighting {
    context: ContextId,
    operands: [Fact; 2],
}

impl<'link> Inspector<'link> {
    fn new(graph: &'link Graph, spine: &'link Spine<'link>, facts: &'link Facts) -> Self {
        let mut contexts = vec![Vec::new(); spine.functions().len()];
        facts.contexts.iter().for_each(|(id, context)| contexts[context.function.as_u32() as usize].push(id));
        let values = spine.modules().map(|_| OnceLock::new()).collect();
        Self { graph, spine, facts, contexts, values, keys: OnceLock::new(), reach: OnceLock::new() }
    }

    fn findings(&self) -> Vec<Finding> {
        // Fetched and built-in files are not the user's to fix.
        let packages = self.graph.packages().all();
        let fetched: Vec<_> = packages.into_iter().filter(|package| package.checkout.is_some()).collect();
        let is_own = |module: &ModuleId| {
            let file = self.graph.file(module.as_u32());
            file.is_some_and(|file| !fetched.iter().any(|package| file.starts_with(&package.root)))
        };
        let modules: Vec<ModuleId> = self.spine.modules().filter(is_own).collect();
        modules.into_par_iter().flat_map_iter(|module| self.module(self.values(module))).collect()
    }

    fn module(&self, values: &Values<'link>) -> Vec<Finding> {
        let mut findings = defaults::find(self, values);
        for body in values.bodies() {
            findings.extend(members::find(self, values, body));
            findings.extend(indexes::find(values, body));
            findings.extend(comments::find(self, values, body));
            findings.extend(stone::find(self, values, body));
            findings.extend(panics::find(self, values, body));
        }
        findings
    }

    fn values(&self, module: ModuleId) -> &Values<'link> {
        self.values[module.as_u32() as usize].get_or_init(|| Values::new(self.spine, module))
    }

    fn keys(&self) -> &Keys {
        self.keys.get_or_init(|| Keys::new(self))
    }

    fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| Reach::new(self))
    }

    /// The root program's name, unless it was made up to stand for callers that are not at hand.
    fn program(&self) -> Option<&str> {
        self.graph.root_file().exists().then(|| self.spine.module(self.spine.root()).path)
    }

    fn contexts(&self, body: Body<'_>) -> impl Iterator<Item = (ContextId, &Context)> + Clone {
        self.contexts[body.id.as_u32() as usize].iter().map(|&id| (id, &self.facts.contexts[id]))
    }

    /// The kinds that an operation gives in any context: none, if it never finishes.
    fn results(&self, body: Body<'_>, pc: u32) -> Kinds {
        let results = self.contexts(body).map(|(id, _)| self.facts.code(self.spine, id).result(pc));
        results.fold(Kinds::NONE, |all, result| all | result.kinds)
    }

    /// How the contexts see each suspect operation that any of them reaches. Most functions have none, and need no walk.
    fn sightings(&self, body: Body<'_>, is_suspect: impl Fn(u32) -> bool) -> BTreeMap<u32, Vec<Sighting>> {
        let suspects: Vec<u32> = (0..body.code.ops.len() as u32).filter(|&pc| is_suspect(pc)).collect();
        let mut sightings = BTreeMap::<u32, Vec<Sighting>>::new();
        for (id, _) in self.contexts(body).filter(|_| !suspects.is_empty()) {
            self.facts.code(self.spine, id).walk().for_each(|pc, operands| {
                if suspects.binary_search(&pc).is_ok() {
                    let operands = [0, 1].map(|index| operands.get(index).copied().unwrap_or(Fact::NONE));
                    sightings.entry(pc).or_default().push(Sighting { context: id, operands });
                }
            });
        }
        sightings
    }
}

/// The kinds that one of the operands has in any of the sightings.
fn kinds_of(sightings: &[Sighting], operand: usize) -> Kinds {
    sightings.iter().fold(Kinds::NONE, |all, sighting| all | sighting.operands[operand].kinds)
}

fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(code, None, message)
}

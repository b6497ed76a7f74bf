//! The warnings that only a view of the whole program can give.
//!
//! None may be false. Facts are supersets, so "cannot be a number" is a proof; but one context's facts speak only for
//! its own callers, so a warning needs every context that reaches the operation to agree.

mod panics;
mod values;

use pit_abi::Kinds;
use pit_diagnostics::{Code, Diagnostic, Diagnostics, Location, SourceFile, Span};
use pit_facts::{ContextId, Facts, Role, SiteId, SiteKind};
use pit_graph::Graph;
use pit_spine::{Body, ModuleId, Spine, TextId};
use pit_unit_format::{Opcode, Position};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::values::Values;

/// A warning about one of a program's modules.
pub struct Finding {
    pub module: u32,
    pub position: Position,
    diagnostic: Diagnostic,
}

impl Finding {
    /// Whether it holds whichever program uses the module.
    pub fn holds_for_any_program(&self) -> bool {
        self.diagnostic.code != Code::AlwaysPanics
    }
}

/// Analyses the program just far enough to warn.
pub fn analyze(graph: &Graph) -> Vec<Finding> {
    let program = graph.program();
    let spine = Spine::new(&program);
    let options =
        pit_facts::Options { whole_program: true, inline: false, clone: true, unbox: false, keep_variables: true };
    find(graph, &spine, &pit_facts::analyze(&spine, options))
}

/// The facts must be those of the whole program.
pub fn find(graph: &Graph, spine: &Spine<'_>, facts: &Facts) -> Vec<Finding> {
    let mut contexts = vec![Vec::new(); spine.functions().len()];
    facts.contexts.iter().for_each(|(id, context)| contexts[context.function.as_u32() as usize].push(id));
    let inspector = Inspector { spine, facts, contexts };
    // Fetched and built-in files are not the user's to fix.
    let fetched: Vec<_> = graph.packages().all().into_iter().filter(|package| package.checkout.is_some()).collect();
    let is_own = |module: &ModuleId| {
        graph.file(module.as_u32()).is_some_and(|file| !fetched.iter().any(|package| file.starts_with(&package.root)))
    };
    let modules: Vec<ModuleId> = spine.modules().filter(is_own).collect();
    modules.into_par_iter().flat_map_iter(|module| inspector.module(module)).collect()
}

pub fn render(graph: &Graph, findings: Vec<Finding>) -> Diagnostics {
    let of_module = |findings: &[Finding]| {
        let (module, source) = (findings[0].module, graph.source(findings[0].module).as_bytes());
        let name = pit_packages::shown(graph.file(module).expect("a built-in module has no warnings"));
        let file = SourceFile::new(String::new(), source);
        let placed = findings.iter().map(|Finding { position, diagnostic, .. }| {
            let start = file.offset(Location { line: position.line as usize, column: position.column as usize });
            let rest = &file.text[start..];
            let word = rest.find(|next: char| !next.is_alphanumeric() && !"_.$".contains(next)).unwrap_or(rest.len());
            Diagnostic {
                span: Some(Span::from(start..start + rest.ceil_char_boundary(word.max(1)))),
                ..diagnostic.clone()
            }
        });
        Diagnostics::of_file(name, source, placed.collect())
    };
    findings.chunk_by(|left, right| left.module == right.module).map(of_module).collect()
}

struct Inspector<'link> {
    spine: &'link Spine<'link>,
    facts: &'link Facts,
    /// Each function's.
    contexts: Vec<Vec<ContextId>>,
}

impl Inspector<'_> {
    fn module(&self, module: ModuleId) -> Vec<Finding> {
        let values = Values::new(self.spine, module);
        let program = self.spine.module(self.spine.root()).path;
        let mut findings = Vec::new();
        for body in values.bodies() {
            let contexts = self.contexts[body.id.as_u32() as usize].iter().map(|&id| &self.facts.contexts[id]);
            let mut found: FxHashMap<u32, Diagnostic> =
                panics::find(self.facts, body, contexts, program).into_iter().collect();
            for (pc, op) in (0..).zip(body.code.ops) {
                let warning = match op.opcode() {
                    Opcode::Get | Opcode::Method => self.missing_export(&values, body, pc),
                    Opcode::Set | Opcode::Delete | Opcode::Push | Opcode::Pop => stone_write(&values, body, pc),
                    _ => None,
                };
                found.extend(warning.map(|warning| (pc, warning)));
            }
            let finding =
                |(pc, diagnostic)| Finding { module: module.as_u32(), position: body.position(pc), diagnostic };
            findings.extend(found.into_iter().map(finding));
        }
        // A call of a missing export panics too, and one warning says enough.
        findings.sort_by_key(|finding| (finding.position, !finding.holds_for_any_program()));
        findings.dedup_by_key(|finding| finding.position);
        findings
    }

    fn missing_export(&self, values: &Values<'_>, body: Body<'_>, pc: u32) -> Option<Diagnostic> {
        let &[container, key] = body.code.operands(pc) else { return None };
        let (key, module) = (body.text(key)?, values.module_of(body, container)?);
        let sites = self.export_sites(module)?;
        // A key that is written as null is absent too, but it is no mistake to read it.
        let may_have =
            |site| self.facts.layout(site).slot(key).is_some() || !self.facts.own_field(site, key).is(Kinds::NULL);
        if sites.iter().copied().any(may_have) {
            return None;
        }
        let (path, name) = (self.spine.module(module).path, self.spine.text(key));
        let exports =
            sites.iter().flat_map(|&site| &self.facts.layout(site).keys).map(|&key: &TextId| self.spine.text(key));
        let help = pit_diagnostics::closest(name, exports.filter(|&export| export != name));
        let message = format!("{path} does not export `{name}`, so this is always null");
        Some(
            Diagnostic::new(Code::NoExport, None, message)
                .help_if_any(help.map(|near| format!("did you mean `{near}`?"))),
        )
    }

    /// Where a module's result is made, if it is surely a record with no prototype.
    fn export_sites(&self, module: ModuleId) -> Option<Vec<SiteId>> {
        let contexts = &self.contexts[self.spine.top(module).as_u32() as usize];
        let result = self.facts.result(*contexts.iter().find(|&&id| self.facts.contexts[id].role == Role::Entry)?);
        let sites: Vec<SiteId> = self.facts.sites(result, SiteKind::Record)?.collect();
        let inherits = sites.iter().any(|&site| !self.facts.prototype(site).is(Kinds::NULL));
        (result.kinds - Kinds::NULL == Kinds::RECORD && !inherits).then_some(sites)
    }
}

fn stone_write(values: &Values<'_>, body: Body<'_>, pc: u32) -> Option<Diagnostic> {
    let reason = values.stone_at(body, pc, body.code.operands(pc)[0])?;
    let warning =
        Diagnostic::new(Code::StoneWrite, None, format!("this changes a value that is always stone, since {reason}"));
    Some(warning.help("it will panic; change a copy, made with `array(value)` or `record(value)`"))
}

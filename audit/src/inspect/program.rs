//! A linked program's spine and facts, and a function's way down to machine code.

use std::fmt;

use pit_facts::{ContextId, Role};
use pit_image::Content;
use pit_spine::FunctionId;
use serde::Serialize;

use super::disassembly::disassemble;
use crate::atoms::{Atoms, Node};
use crate::text::{LINE_WIDTH, grouped, table};
use crate::{Heading, NotFound, Place, Subject, place_in, start_of};

#[derive(Serialize)]
pub struct Overview {
    #[serde(flatten)]
    heading: Heading,
    #[serde(flatten)]
    figures: pit_linker::Report,
    modules: Vec<Module>,
    /// Each function in the image, with the facts of its parameters and its result.
    contexts_compiled: Vec<Context>,
}

#[derive(Serialize)]
struct Module {
    package: String,
    path: String,
    hash: String,
    first_function: u32,
    functions: u32,
    operations: usize,
    imports: Vec<String>,
}

#[derive(Serialize)]
struct Context {
    id: u32,
    name: String,
    #[serde(flatten)]
    place: Place,
    role: &'static str,
    parameters: Vec<String>,
    result: String,
}

#[derive(Serialize)]
pub struct Listing {
    #[serde(flatten)]
    heading: Heading,
    /// Each copy of the function that the image has or, if it is inlined everywhere, each function that holds it.
    functions: Vec<Function>,
    only_inlined: bool,
}

#[derive(Serialize)]
struct Function {
    #[serde(flatten)]
    context: Context,
    /// The mcode that is reached.
    operations: Vec<Operation>,
    ir: String,
    instructions: Vec<Instruction>,
}

#[derive(Serialize)]
struct Operation {
    text: String,
    fact: Option<String>,
}

#[derive(Serialize)]
struct Instruction {
    address: u64,
    text: String,
    /// What it calls or names.
    refers_to: Option<String>,
    /// Its line, unless that is the line of the instruction before.
    source: Option<String>,
}

pub fn overview(subject: Subject<'_>) -> Overview {
    let (link, spine) = (subject.link, &subject.link.spine);
    let module = |id| {
        let pit_unit_format::Module { unit, package, path, imports } = *spine.module(id);
        Module {
            package: package.to_owned(),
            path: path.to_owned(),
            hash: unit.show_hash().to_string(),
            first_function: spine.top(id).as_u32(),
            functions: unit.function_count(),
            operations: unit.op_count(),
            imports: imports
                .iter()
                .map(|&import| spine.module(pit_spine::ModuleId::from_u32(import)).path.into())
                .collect(),
        }
    };
    Overview {
        heading: subject.heading("program"),
        figures: link.report,
        modules: spine.modules().map(module).collect(),
        contexts_compiled: link.functions.iter().map(|function| describe(subject, function.context)).collect(),
    }
}

pub fn listing(subject: Subject<'_>, name: &str) -> Result<Listing, NotFound> {
    let (link, wanted) = (subject.link, subject.functions_named(name));
    if wanted.is_empty() {
        return Err(NotFound::new("function", name, link.spine.functions().map(|it| link.spine.body(it).name())));
    }
    let atoms = Atoms::new(subject);
    let is_wanted = |context: ContextId| wanted.contains(&link.facts.contexts[context].function);
    let nodes = || atoms.nodes.iter().filter_map(|node| Some((node, node.function?)));
    let mut chosen: Vec<_> = nodes().filter(|&(_, index)| is_wanted(link.functions[index].context)).collect();
    let only_inlined = chosen.is_empty();
    if only_inlined {
        let holds =
            |index| link.sources(index).any(|(_, point)| link.facts.inlined_at(point).any(|it| is_wanted(it.context)));
        chosen = nodes().filter(|&(_, index)| holds(index)).collect();
    }
    let function = |(node, index): (&Node<'_>, usize)| Function {
        context: describe(subject, link.functions[index].context),
        operations: operations(subject, link.functions[index].context),
        ir: link.functions[index].ir().to_string(),
        instructions: instructions(subject, &atoms, node, index),
    };
    Ok(Listing {
        heading: subject.heading("function"),
        functions: chosen.into_iter().map(function).collect(),
        only_inlined,
    })
}

fn describe(subject: Subject<'_>, id: ContextId) -> Context {
    let (body, facts) = (subject.body(id), &subject.link.facts);
    Context {
        id: id.as_u32(),
        name: body.name().to_owned(),
        place: place_in(body, start_of(body)),
        role: match facts.contexts[id].role {
            Role::Entry => "entry",
            Role::Clone => "clone",
            Role::Inlined(_) => "inlined",
            Role::Guarded(_) => "guarded",
        },
        parameters: facts.parameters(id).map(|fact| fact.to_string()).collect(),
        result: facts.result(id).to_string(),
    }
}

fn operations(subject: Subject<'_>, id: ContextId) -> Vec<Operation> {
    let (body, context) = (subject.body(id), subject.code(id));
    let mut operations = Vec::new();
    context.walk().for_each(|pc, _| {
        let block = body.code.blocks.partition_point(|block| block.end <= pc) as u32;
        if pc == body.code.pcs(block).start {
            operations.push(Operation { text: format!("b{block}:"), fact: None });
        }
        operations.push(Operation {
            text: format!("  {}", body.module.unit.show_op(&body.code, block, pc)),
            fact: body.code.ops[pc as usize].opcode().has_result().then(|| context.result(pc).to_string()),
        });
    });
    operations
}

fn instructions(subject: Subject<'_>, atoms: &Atoms<'_>, node: &Node<'_>, index: usize) -> Vec<Instruction> {
    let link = subject.link;
    let span = link.image.spans().into_iter().find(|span| span.content == Content::Atom(node.atom.id));
    let span = span.expect("code is in the file");
    let code = &link.image.bytes[span.offset as usize..][..span.size as usize];
    let texts = disassemble(subject.target().arch, code, node.atom.address);
    let mut instructions: Vec<Instruction> = texts
        .iter()
        .map(|(offset, text)| Instruction {
            address: node.atom.address + offset,
            text: text.clone(),
            refers_to: None,
            source: None,
        })
        .collect();
    let at = |offset: u64| texts.partition_point(|&(start, _)| start <= offset) - 1;
    for (relocation, &target) in link.code(index).relocations.iter().zip(&node.references) {
        instructions[at(relocation.offset.into())].refers_to = Some(atoms.nodes[target].atom.name.to_owned());
    }
    let mut lines = rustc_hash::FxHashMap::<FunctionId, Vec<&str>>::default();
    let mut last = None;
    for (range, point) in link.sources(index) {
        let point = subject.users_point(point).unwrap_or(point);
        let (body, Place { file, line, .. }) = (subject.body(point.context), subject.place(point));
        if last.replace((body.id, line)) != Some((body.id, line)) {
            let lines =
                lines.entry(body.id).or_insert_with(|| subject.source_lines(link.spine.summary(body.id).module));
            let text = lines.get((line as usize).wrapping_sub(1)).map_or("", |text| text.trim());
            instructions[at(range.start)].source = Some(format!("{file}:{line}: {text:.LINE_WIDTH$}"));
        }
    }
    instructions
}

impl fmt::Display for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, place, parameters, result, .. } = self;
        write!(formatter, "{place} {name}({}) -> {result}", parameters.join(", "))
    }
}

impl fmt::Display for Overview {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pit_linker::Report { units, operations, spine_bytes, contexts, clones, .. } = self.figures;
        let pit_linker::Report { call_sites, exact_call_sites, inlined_call_sites, .. } = self.figures;
        writeln!(formatter, "{}", self.heading)?;
        writeln!(formatter, "spine: {units} units, {operations} operations, {} bytes", grouped(spine_bytes as u64))?;
        writeln!(
            formatter,
            "facts: {contexts} contexts, of which {} are compiled, {clones} as clones",
            self.contexts_compiled.len()
        )?;
        writeln!(
            formatter,
            "calls: {call_sites}, of which {exact_call_sites} are exact, {inlined_call_sites} inlined"
        )?;
        let module = |it: &Module| {
            let imports =
                if it.imports.is_empty() { String::new() } else { format!(" uses {}", it.imports.join(", ")) };
            let ids = format!("{}..{}", it.first_function, it.first_function + it.functions);
            [ids, it.operations.to_string(), format!("{:.12}", it.hash), format!("{}{imports}", it.path)]
        };
        table(formatter, ["functions", "operations", "hash", "module"], self.modules.iter().map(module))?;
        let context = |it: &Context| [it.id.to_string(), it.role.to_owned(), it.to_string()];
        table(formatter, ["context", "role", "function"], self.contexts_compiled.iter().map(context))
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}", self.heading)?;
        match self.functions[..] {
            [] => writeln!(formatter, "The image has no code of that function.")?,
            _ if self.only_inlined => {
                writeln!(formatter, "That function is inlined wherever it is called. These hold its code.")?
            }
            _ => {}
        }
        for Function { context, operations, ir, instructions } in &self.functions {
            writeln!(formatter, "\n{} {}: {context}\n\nmcode and facts:", context.role, context.id)?;
            for Operation { text, fact } in operations {
                match fact {
                    Some(fact) => writeln!(formatter, "  {text:<47} : {fact}")?,
                    None => writeln!(formatter, "  {text}")?,
                }
            }
            writeln!(formatter, "\noptimized IR:")?;
            ir.lines().try_for_each(|line| writeln!(formatter, "  {line}"))?;
            writeln!(formatter, "\nmachine code:")?;
            for Instruction { address, text, refers_to, source } in instructions {
                source.iter().try_for_each(|source| writeln!(formatter, "  // {source}"))?;
                let target = refers_to.as_ref().map(|name| format!("  ; {name}")).unwrap_or_default();
                writeln!(formatter, "  {address:>8x}  {text}{target}")?;
            }
        }
        Ok(())
    }
}

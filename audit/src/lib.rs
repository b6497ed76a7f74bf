//! Inspection, size, remark and profile reports. They read what the real link decided, and never change an image.
//!
//! Each report is plain data, whose `Display` is its form for a terminal and whose `Serialize` is its JSON.

mod atoms;
pub mod explain;
pub mod html;
pub mod inspect;
mod part;
pub mod profile;
pub mod size;
mod text;
mod walk;
pub mod warnings;
pub mod why;
mod words;

use std::fmt;

use pit_facts::{ContextId, Point, Role};
use pit_graph::Graph;
use pit_image::Target;
use pit_linker::{Link, Options};
use pit_spine::{Body, FunctionId, ModuleId};
use pit_unit_format::Position;
use serde::Serialize;

pub use text::printable;

/// Of every JSON document. It changes when a field goes or changes its meaning.
const VERSION: u32 = 1;

/// A linked program, with its sources.
#[derive(Clone, Copy)]
pub struct Subject<'link> {
    pub graph: &'link Graph,
    pub link: &'link Link<'link>,
    pub options: &'link Options,
}

/// A place in a source file, which is named as traces name it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    file: String,
    line: u32,
    column: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// What every report on a linked program starts with.
#[derive(Serialize)]
struct Heading {
    version: u32,
    kind: &'static str,
    program: String,
    target: &'static str,
    /// An executable does not say.
    release: Option<bool>,
}

impl fmt::Display for Heading {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, {}", self.program, self.build())
    }
}

impl Heading {
    fn build(&self) -> String {
        build_name(self.release, self.target)
    }
}

fn build_name(release: Option<bool>, target: &str) -> String {
    format!(
        "{} for {target}",
        release.map_or("executable", |release| if release { "release build" } else { "quick build" })
    )
}

/// The user gave a name that stands for nothing in the program, or for unrelated things.
#[derive(Debug)]
pub struct NotFound(String);

impl NotFound {
    fn new<'name>(what: &str, name: &str, candidates: impl IntoIterator<Item = &'name str>) -> Self {
        let advice = pit_diagnostics::closest(name, candidates).map(|near| format!("; did you mean `{near}`?"));
        Self(printable(&format!("the program has no {what} named `{name}`{}", advice.unwrap_or_default())))
    }

    fn ambiguous(name: &str, meanings: impl IntoIterator<Item = String>) -> Self {
        let meanings: Vec<String> = meanings.into_iter().map(|meaning| format!("`{meaning}`")).collect();
        Self(printable(&format!("`{name}` is ambiguous: write {}", meanings.join(" or "))))
    }
}

impl fmt::Display for NotFound {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for NotFound {}

impl<'link> Subject<'link> {
    fn heading(self, kind: &'static str) -> Heading {
        let program = self.link.spine.module(self.link.spine.root()).path.to_owned();
        Heading { version: VERSION, kind, program, target: self.target().triple(), release: Some(self.options.release) }
    }

    fn target(self) -> Target {
        self.options.target
    }

    fn body(self, context: ContextId) -> Body<'link> {
        self.link.spine.body(self.link.facts.contexts[context].function)
    }

    fn place(self, point: Point) -> Place {
        let body = self.body(point.context);
        place_in(body, body.position(point.pc))
    }

    /// The operation of the user's that a point is, or that it is inlined in.
    fn users_point(self, point: Point) -> Option<Point> {
        self.link.facts.inlined_at(point).find(|outer| !self.body(outer.context).is_builtin())
    }

    fn code(self, id: ContextId) -> pit_facts::Code<'link> {
        self.link.facts.code(&self.link.spine, id)
    }

    /// What tells a context from the others of its function.
    fn signature(self, id: ContextId) -> String {
        let context = &self.link.facts.contexts[id];
        let parameters: Vec<String> = self.link.facts.parameters(id).map(words::type_name).collect();
        let role = if matches!(context.role, Role::Guarded(_)) { "guarded part " } else { "" };
        format!("{role}({})", parameters.join(", "))
    }

    fn source_lines(self, module: ModuleId) -> Vec<&'link str> {
        self.graph.source(module.as_u32()).lines().collect()
    }

    fn functions_named(self, name: &str) -> Vec<FunctionId> {
        let matches = |&function: &FunctionId| {
            let body = self.link.spine.body(function);
            part::is_function_named(body.module.path, body.name(), start_of(body).line, name)
        };
        self.link.spine.functions().filter(matches).collect()
    }
}

fn place_in(body: Body<'_>, Position { line, column }: Position) -> Place {
    Place { file: body.module.path.to_owned(), line, column }
}

fn start_of(body: Body<'_>) -> Position {
    body.module.unit.function_position(body.index)
}

/// A module goes by its path, with or without its extension and its leading directories.
fn is_module_named(path: &str, name: &str) -> bool {
    let stem = path.strip_suffix(".cm").or_else(|| path.strip_suffix(".ce")).unwrap_or(path);
    let ends = |whole: &str| whole.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    ends(path) || ends(stem)
}

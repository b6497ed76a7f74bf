//! The files of an application: modules, perhaps a second package and an underling, and the root.

use super::{
    Generator,
    binding::Bindings,
    scope::{Budget, Place},
};
use crate::{
    rules::{Access, Kind, Pattern, RULES},
    tree::{Node, Program, Unit},
    types::Type,
};

/// The fuel of one part of the root program, and of a file's top level.
const PART_FUEL: u32 = 6000;

/// Names that rules use freely. A file declares those that it mentions.
const PREAMBLE: [(&str, &str); 6] = [
    ("digest", "var digest = 0\n$delay(() => print(\"digest\", digest))"),
    ("blank", "def blank = repeat(\"-\", zero)"),
    ("zero", "def zero = length(args)"),
    ("math.", "def math = use(\"math\")"),
    ("json.", "def json = use(\"json\")"),
    ("fit.", "def fit = use(\"fit\")"),
];

struct Module {
    /// What `use` calls it.
    path: String,
    exports: Vec<Place>,
}

impl Generator {
    pub(super) fn application(mut self) -> Program {
        let mut units = Vec::new();
        let mut modules = Vec::new();
        for index in 0..self.pick(&[0, 1, 1, 1, 1, 2, 2, 3]) {
            // Only the first module may be in the other package, which cannot see the root's files.
            let in_dependency = index == 0 && self.percent(25);
            let path = if in_dependency { "dep/base".into() } else { format!("lib{index}") };
            if in_dependency {
                units.push(manifest("cell.toml", "package = \"app\"\n[dependencies]\ndep = \"./dep\""));
                units.push(manifest("dep/cell.toml", "package = \"dep\""));
            }
            let mut exports = Vec::new();
            units.push(self.unit(format!("{path}.cm"), &modules, |this| this.module_body(&mut exports)));
            modules.push(Module { path, exports });
        }
        let mut protocol = None;
        if self.percent(20) {
            let mut bindings = Bindings::default();
            for variable in ['P', 'Q'] {
                self.resolve(&Pattern::Variable(variable), &mut bindings);
            }
            units.push(self.unit("worker.ce".into(), &modules, |this| {
                [this.variables(2), this.required_rule(Kind::Serve, &bindings)].concat()
            }));
            protocol = Some(bindings);
        }
        units.push(self.unit(Program::ROOT.into(), &modules, |this| this.root_body(protocol)));
        Program { units }
    }

    fn unit(&mut self, path: String, modules: &[Module], write: impl FnOnce(&mut Generator) -> Vec<Node>) -> Unit {
        let statements = self.in_function(Budget::Own(PART_FUEL), None, |this| {
            let mut statements = Vec::new();
            for module in modules {
                let name = this.fresh_name('m');
                statements.push(Node::line(format!("def {name} = use(\"{}\")", module.path)));
                for export in &module.exports {
                    this.expose(format!("{name}.{}", export.text), export.ty.clone(), Access::Frozen);
                }
            }
            statements.extend(write(this));
            statements
        });
        with_preamble(path, statements)
    }

    fn module_body(&mut self, exports: &mut Vec<Place>) -> Vec<Node> {
        let first = self.places.len();
        let count = self.rng.usize(1..=3);
        let mut statements = self.variables(count);
        let mut fields = Vec::new();
        for _ in 0..self.rng.u32(1..=2) {
            let (declaration, function) = self.named_function();
            statements.push(declaration);
            fields.push(Node::line(format!("{},", function.text)));
            exports.push(function);
        }
        // A constant made of nothing else in scope, since all that it reaches turns to stone.
        let constant =
            Place { text: self.fresh_name('c'), ty: self.palette.pick(&mut self.rng), access: Access::Frozen };
        let visible = std::mem::take(&mut self.places);
        fields.push(Node::Statement(vec![
            format!("{}: ", constant.text).into(),
            self.literal(&constant.ty),
            ",".into(),
        ]));
        self.places = visible;
        exports.push(constant);
        // The module's state is private, so it prints that itself, once the root's first turn is over.
        if let Some(report) = self.report("module", first) {
            statements.push(Node::Statement(vec!["$delay(() => {".into(), Node::Block(vec![report]), "})".into()]));
        }
        statements.push(Node::Pinned(vec!["return {".into(), Node::Block(fields), "}".into()]));
        statements
    }

    fn root_body(&mut self, protocol: Option<Bindings>) -> Vec<Node> {
        let first = self.places.len();
        let count = self.rng.usize(3..=6);
        let mut statements = self.variables(count);
        for _ in 0..self.rng.u32(1..=2) {
            statements.push(self.named_function().0);
        }
        for _ in 0..self.pick(&[1, 2, 2, 2]) {
            statements.extend(self.part(|this| {
                this.room = 20;
                let count = this.rng.usize(1..=3);
                [this.variables(count), this.statements(8)].concat()
            }));
            statements.extend(self.report("state", first));
        }
        statements.extend(self.part(Generator::call_every_function));
        if self.percent(30) {
            self.room = 6;
            self.careful = true;
            statements.extend(self.statements(2));
            self.careful = false;
        }
        if self.percent(30) {
            self.careful = true;
            statements.extend(self.required_rule(Kind::Top, &Bindings::default()));
            self.careful = false;
        }
        statements.extend(self.report("end", first));
        if let Some(protocol) = protocol {
            statements.extend(self.required_rule(Kind::Start, &protocol));
        } else if self.percent(25) {
            statements.extend(self.required_rule(Kind::Later, &Bindings::default()));
        }
        statements
    }

    /// A function that runs once or twice and prints its variables. A panic ends only this part.
    fn part(&mut self, write: impl FnOnce(&mut Generator) -> Vec<Node>) -> Vec<Node> {
        let name = self.fresh_name("part");
        let first = self.places.len();
        let mut handler = vec![Node::line(format!("print(\"{name} disrupted\")"))];
        let handles_itself = self.percent(self.swarm.handlers);
        let body = self.in_function(Budget::Own(PART_FUEL), None, |this| {
            let mut body = write(this);
            this.frame.fuel = PART_FUEL;
            let report = this.report(&name, first);
            handler.extend(report.clone().filter(|_| handles_itself));
            body.extend(report);
            body
        });
        let handler = ["} disruption {".into(), Node::Block(handler), "}".into()];
        let mut function = vec![format!("function {name}() {{").into(), Node::Block(body)];
        let mut statements = Vec::new();
        let mut entry = name.clone();
        if handles_itself {
            function.extend(handler);
        } else {
            function.push("}".into());
            entry = format!("try_{name}");
            let guard = [format!("function {entry}() {{").into(), Node::Block(vec![Node::line(format!("{name}()"))])];
            statements.push(Node::Statement([&guard[..], &handler].concat()));
        }
        statements.insert(0, Node::Statement(function));
        statements.extend(vec![Node::line(format!("{entry}()")); self.pick(&[1, 1, 2])]);
        statements
    }

    /// Leaves no function of the top level unreached.
    fn call_every_function(&mut self) -> Vec<Node> {
        self.room = 0;
        let mut calls = Vec::new();
        for place in self.places.clone() {
            if let Type::Function(signature) = place.ty
                && place.allows(Access::Read)
            {
                let callee = format!("print({}(", place.text);
                calls.push(Node::Statement(vec![callee.into(), self.arguments(signature), "))".into()]));
            }
        }
        calls
    }

    /// Variables of different types, set to literals.
    fn variables(&mut self, count: usize) -> Vec<Node> {
        let careful = std::mem::replace(&mut self.careful, true);
        let mut types = self.palette.types.clone();
        self.rng.shuffle(&mut types);
        types.truncate(count);
        let mut declarations = Vec::new();
        for ty in types {
            let name = self.fresh_name('v');
            let constant = !ty.is_scalar() && self.rng.bool();
            let (keyword, access) = if constant { ("def", Access::Read) } else { ("var", Access::Assign) };
            declarations.push(Node::Statement(vec![format!("{keyword} {name} = ").into(), self.literal(&ty)]));
            self.expose(name, ty, access);
        }
        self.careful = careful;
        declarations
    }

    fn named_function(&mut self) -> (Node, Place) {
        self.room = 8;
        let index = self.rng.usize(..self.palette.signatures.len());
        let signature = self.palette.signatures[index].clone();
        let name = self.fresh_name('f');
        let (binding, own_name, access) = match self.rng.u8(..4) {
            0 => (format!("var {name} = "), "", Access::Assign),
            1 => (format!("def {name} = "), "", Access::Read),
            _ => (String::new(), name.as_str(), Access::Read),
        };
        let function =
            self.function(own_name, &signature.parameters, &signature.result, Budget::Own(signature.cost - 1));
        let place = Place { text: name, ty: Type::Function(index), access };
        self.places.push(place.clone());
        (Node::Statement([vec![binding.into()], function].concat()), place)
    }

    /// One rule of a kind that the swarm may not leave out.
    fn required_rule(&mut self, kind: Kind, bindings: &Bindings) -> Vec<Node> {
        self.room = 14;
        self.frame.fuel = PART_FUEL;
        let rules: Vec<_> = RULES.iter().filter(|rule| rule.kind == kind).collect();
        let rule = self.pick(&rules);
        self.lines(&rule.lines, &mut bindings.clone())
    }
}

/// A file of these statements, after what they need of [`PREAMBLE`].
pub(super) fn with_preamble(path: String, mut statements: Vec<Node>) -> Unit {
    for (mention, declaration) in PREAMBLE {
        if statements.iter().any(|statement| statement.source().contains(mention)) {
            statements.insert(0, Node::line(declaration));
        }
    }
    Unit { path, body: Node::Block(statements) }
}

fn manifest(path: &str, contents: &str) -> Unit {
    Unit { path: path.into(), body: Node::Block(vec![Node::Pinned(vec![contents.into()])]) }
}

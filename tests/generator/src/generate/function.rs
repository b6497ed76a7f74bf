//! Functions, callbacks and argument lists.

use super::{
    Generator,
    scope::{Budget, MAX_NESTING},
};
use crate::{
    rules::{Access, CALLBACK_REPEATS, PRINT_COST},
    tree::Node,
    types::{Signature, Type},
};

impl Generator {
    /// A function literal, or an intrinsic or functino with the same signature.
    pub(super) fn function_value(&mut self, signature: usize) -> Vec<Node> {
        let Signature { parameters, result, cost } = self.palette.signatures[signature].clone();
        let built_in: &[&str] = match (parameters.as_slice(), &result) {
            ([Type::Whole, Type::Whole], Type::Whole) | ([Type::Number, Type::Number], Type::Number) => {
                &["(+!)", "(-!)", "min", "max"]
            }
            ([first], Type::Whole | Type::Number) if first.is_numeric() => &["floor", "round", "sign"],
            ([Type::Text], Type::Text) => &["upper", "reverse", "trim"],
            ([Type::Text | Type::Array(_), ..], Type::Whole) => &["length"],
            ([_, _], Type::Logical) => &["(=!)", "(!=!)", "(&&!)"],
            ([_, ..], Type::Logical) => &["is_number", "is_text", "logical"],
            _ => &[],
        };
        if !built_in.is_empty() && self.percent(25) {
            return vec![self.pick(built_in).into()];
        }
        self.anonymous(&parameters, &result, Budget::Own(cost - 1))
    }

    /// A function for an intrinsic to call with these arguments.
    pub(super) fn callback(&mut self, arguments: &[Type], result: &Type) -> Vec<Node> {
        let cost_as_callback = |this: &Generator, ty: &Type| {
            let Type::Function(signature) = ty else { return None };
            let signature = &this.palette.signatures[*signature];
            let cost = signature.cost * CALLBACK_REPEATS;
            (arguments.starts_with(&signature.parameters) && signature.result == *result && this.frame.affords(cost))
                .then_some(cost)
        };
        if let Some(place) =
            self.find_place(|this, place| place.allows(Access::Read) && cost_as_callback(this, &place.ty).is_some())
            && let Some(cost) = cost_as_callback(self, &place.ty)
            && self.rng.bool()
        {
            self.frame.spend(cost);
            return vec![place.text.into()];
        }
        let taken = if self.percent(70) { arguments.len() } else { self.rng.usize(..=arguments.len()) };
        self.anonymous(&arguments[..taken], result, Budget::Shared(CALLBACK_REPEATS))
    }

    fn anonymous(&mut self, parameters: &[Type], result: &Type, budget: Budget) -> Vec<Node> {
        let may_nest = self.frame.nesting + 1 < MAX_NESTING;
        if may_nest && self.room > 0 && self.percent(40) {
            return self.function("", parameters, result, budget);
        }
        let mut head = Vec::new();
        let mut body = self.in_function(budget, None, |this| {
            head = this.parameters(parameters);
            vec![if may_nest { this.expression(result) } else { this.leaf(result) }]
        });
        // Only a function with a body has somewhere to declare the locals that its expression asked for.
        let value = body.pop().expect("the expression comes last");
        let rest = if body.is_empty() {
            vec![" => (".into(), value, "))".into()]
        } else {
            body.push(Node::Statement(vec!["return ".into(), value]));
            vec![" => {".into(), Node::Block(body), "})".into()]
        };
        [vec!["(".into()], head, rest].concat()
    }

    /// `function name(...) {...}`, perhaps with a handler.
    pub(super) fn function(&mut self, name: &str, parameters: &[Type], result: &Type, budget: Budget) -> Vec<Node> {
        let depth = std::mem::take(&mut self.depth);
        let careful = std::mem::take(&mut self.careful);
        self.room -= 3;
        let mut head = Vec::new();
        let mut handler = Vec::new();
        let body = self.in_function(budget, Some(result.clone()), |this| {
            let visible = this.places.len();
            head = this.parameters(parameters);
            let count = this.rng.u32(1..=4);
            let mut body = this.statements(count);
            if this.percent(this.swarm.handlers) {
                handler.extend(this.report("handled", visible));
                let condition = this.expression(&Type::Logical);
                body.push(Node::Statement(vec!["if (".into(), condition, ") disrupt".into()]));
                // The body's variables may not be set yet when the handler runs.
                let inner = this.places.split_off(visible);
                handler.push(Node::Statement(vec!["return ".into(), this.leaf(result)]));
                this.places.extend(inner);
            } else if this.rng.bool() {
                body.extend(this.report(if name.is_empty() { "call" } else { name }, visible));
            }
            body.push(Node::Statement(vec!["return ".into(), this.expression(result)]));
            body
        });
        (self.depth, self.careful) = (depth, careful);
        let mut parts = [vec![format!("function {name}").into()], head, vec![" {".into(), Node::Block(body)]].concat();
        if !handler.is_empty() {
            parts.extend(["} disruption {".into(), Node::Block(handler)]);
        }
        parts.push("}".into());
        parts
    }

    /// Declares the parameters. The last sometimes has a default.
    fn parameters(&mut self, types: &[Type]) -> Vec<Node> {
        let mut parameters = Vec::new();
        for (position, ty) in types.iter().enumerate() {
            let name = self.fresh_name('p');
            let mut parameter = vec![Node::from(&name)];
            if position + 1 == types.len() && ty.is_scalar() && self.percent(30) {
                parameter.extend([" = ".into(), self.leaf(ty)]);
            }
            self.expose(name, ty.clone(), Access::Read);
            parameters.push(parameter);
        }
        vec!["(".into(), Node::tuple(parameters), ")".into()]
    }

    /// The arguments of a call, without brackets: now and then one too many, or one too few.
    pub(super) fn arguments(&mut self, signature: usize) -> Node {
        let mut types = self.palette.signatures[signature].parameters.clone();
        if self.percent(4) {
            types.push(Type::Whole);
        } else if !self.careful && self.percent(self.swarm.careless) {
            types.pop();
        }
        self.depth += 1;
        let arguments = Node::tuple(types.iter().map(|ty| vec![self.expression(ty)]));
        self.depth -= 1;
        arguments
    }

    /// Prints what has come into scope since `first`, if there is any and the fuel allows.
    pub(super) fn report(&mut self, label: &str, first: usize) -> Option<Node> {
        let mut items = vec![vec![format!("\"{label}\"").into()]];
        for place in &self.places[first..] {
            let shown = match place.ty {
                Type::Function(_) => continue,
                _ if !place.ty.is_container() || self.rng.u32(..100) < self.swarm.printed_containers => {
                    place.text.clone()
                }
                Type::Array(_) => format!("length({0}), {0}[0]", place.text),
                _ => continue,
            };
            items.push(vec![Node::atom(&Type::Any, shown)]);
        }
        (items.len() > 1 && self.frame.affords(PRINT_COST)).then(|| {
            self.frame.spend(PRINT_COST);
            Node::Statement(Node::list("print(", items, ")"))
        })
    }
}

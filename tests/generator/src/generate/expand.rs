//! Expressions and statements, made by filling in rules.

use super::{
    Generator,
    binding::Bindings,
    scope::{Budget, MAX_NESTING},
};
use crate::{
    rules::{Access, Fill, Kind, Line, Note, Pattern, Piece},
    tree::Node,
    types::Type,
};

/// Values for an expression that breaks its type. None can make a program run or grow for long:
/// the text is empty, since `n = n + n` would double any other.
const DEVIANTS: [&str; 10] = ["null", "null", "0.5", "3", "\"\"", "true", "[1]", "({x: 2})", "abs", "1e308"];

impl Generator {
    /// An expression that is not null, but for the program's deliberate lapses.
    pub(super) fn expression(&mut self, ty: &Type) -> Node {
        if !self.careful && self.rng.u32(..1000) < self.swarm.deviation {
            let deviant = self.pick(&DEVIANTS);
            let condition = self.expression(&Type::Logical);
            let usual = self.leaf(ty);
            return Node::Expression(
                ty.clone(),
                vec!["(".into(), condition, format!(" ? {deviant} : ").into(), usual, ")".into()],
            );
        }
        match self.try_expression(ty) {
            (node, true) => self.defaulted(node, ty),
            (node, false) => node,
        }
    }

    /// An expression, and whether it may be null.
    fn try_expression(&mut self, ty: &Type) -> (Node, bool) {
        if self.depth >= self.swarm.depth || (self.depth > 0 && self.percent(30)) {
            return (self.leaf(ty), false);
        }
        if *ty == Type::Any && self.percent(60) {
            let concrete = self.concrete_type();
            return self.try_expression(&concrete);
        }
        let chosen = self.choose_rule(|this, kind| {
            let mut bindings = Bindings::default();
            matches!(kind, Kind::Expression { result, .. } if this.unify(result, ty, &mut bindings)).then_some(bindings)
        });
        let Some((rule, mut bindings)) = chosen else { return (self.leaf(ty), false) };
        self.depth += 1;
        let parts = self.lines(&rule.lines, &mut bindings).iter().flat_map(Node::children).cloned().collect();
        self.depth -= 1;
        (Node::Expression(ty.clone(), parts), matches!(rule.kind, Kind::Expression { nullable: true, .. }))
    }

    /// A type for a value of [`Type::Any`] to have.
    pub(super) fn concrete_type(&mut self) -> Type {
        let ty = self.palette.pick(&mut self.rng);
        // A function's result may be `Any` again, so deep down only scalars will do.
        if self.frame.nesting >= MAX_NESTING || self.palette.mentions(&ty, |ty| *ty == Type::Any) {
            self.pick(&[Type::Whole, Type::Number, Type::Text, Type::Logical])
        } else {
            ty
        }
    }

    fn lapses(&mut self) -> bool {
        !self.careful && self.percent(self.swarm.careless)
    }

    fn defaulted(&mut self, nullable: Node, ty: &Type) -> Node {
        if *ty == Type::Any || self.lapses() {
            return nullable;
        }
        let default = match self.find_place(|_, place| place.ty == *ty && place.allows(Access::Change)) {
            Some(place) if !ty.is_scalar() => Node::atom(ty, place.text),
            _ => self.literal(ty),
        };
        Node::Expression(ty.clone(), vec!["(".into(), nullable, " | ".into(), default, ")".into()])
    }

    /// A place or a literal.
    pub(super) fn leaf(&mut self, ty: &Type) -> Node {
        let takes_stone = !ty.is_container() || self.lapses();
        let place = self.find_place(|_, place| ty.admits(&place.ty) && (takes_stone || place.access != Access::Frozen));
        match place {
            Some(place) if self.percent(if ty.is_scalar() { 72 } else { 88 }) => {
                let read = Node::atom(ty, place.text);
                if place.access == Access::Optional { self.defaulted(read, ty) } else { read }
            }
            _ => self.literal(ty),
        }
    }

    /// The statements of `count` rules, or of fewer if room runs out.
    pub(super) fn statements(&mut self, count: u32) -> Vec<Node> {
        let depth = std::mem::take(&mut self.depth);
        let mut statements = Vec::new();
        for _ in 0..count {
            let may_declare = !self.frame.in_block && self.room > 0;
            statements.extend(self.apply_rule(&Bindings::default(), |kind| {
                *kind == Kind::Statement || (may_declare && *kind == Kind::Declaration)
            }));
            if self.room <= 0 {
                break;
            }
        }
        self.depth = depth;
        statements
    }

    /// The statements of one rule of a wanted kind, or none if none fits.
    pub(super) fn apply_rule(&mut self, bindings: &Bindings, wanted: impl Fn(&Kind) -> bool) -> Vec<Node> {
        self.frame.spend(1);
        match self.choose_rule(|_, kind| wanted(kind).then(|| bindings.clone())) {
            Some((rule, mut bindings)) => {
                self.room -= rule.lines.len() as i32;
                self.lines(&rule.lines, &mut bindings)
            }
            None => Vec::new(),
        }
    }

    pub(super) fn lines(&mut self, lines: &[Line], bindings: &mut Bindings) -> Vec<Node> {
        let mut statements = Vec::new();
        for line in lines {
            match line {
                Line::Generated => {
                    let count = self.rng.u32(1..=3);
                    statements.extend(self.statements(count));
                }
                Line::Phrases(name, counts) => {
                    for _ in 0..self.rng.u32(counts.clone()) {
                        statements.extend(self.phrase_lines(name, bindings));
                    }
                }
                Line::Written { pinned, pieces, after } => {
                    let parts = self.pieces(pieces, bindings);
                    statements.push(if *pinned { Node::Pinned(parts) } else { Node::Statement(parts) });
                    self.expose_noted(after, bindings);
                }
            }
        }
        statements
    }

    fn pieces(&mut self, pieces: &[Piece], bindings: &mut Bindings) -> Vec<Node> {
        let mut parts = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text("") => {}
                Piece::Text(text) => parts.push((*text).into()),
                Piece::Name(letter) => parts.push(self.name(*letter, bindings).into()),
                Piece::Choice(words) => {
                    let word = &words[self.rng.usize(..words.len())];
                    parts.extend(self.pieces(word, bindings));
                }
                Piece::Hole(fill, pattern) => {
                    let ty = self.resolve(pattern, bindings);
                    parts.push(match fill {
                        Fill::Expression => self.expression(&ty),
                        Fill::Nullable => self.try_expression(&ty).0,
                        Fill::Leaf => self.leaf(&ty),
                        Fill::Literal => self.literal(&ty),
                    });
                }
                Piece::Phrase(name) => parts.extend(self.phrase(name, bindings)),
                Piece::Callback(parameters, result) => {
                    let parameters: Vec<_> = parameters.iter().map(|pattern| self.resolve(pattern, bindings)).collect();
                    let result = self.resolve(result, bindings);
                    parts.extend(self.callback(&parameters, &result));
                }
                Piece::Arguments => {
                    let Some(Type::Function(signature)) = bindings.ty('F') else { panic!("`@C` without an `F`") };
                    parts.push(self.arguments(*signature));
                }
                Piece::ManySites => {
                    let record = self.resolve(&Pattern::Variable('R'), bindings);
                    parts.extend(self.many_sites(&record));
                }
                Piece::Block(notes, lines) => parts.push(self.block(notes, lines, bindings)),
            }
        }
        parts
    }

    pub(super) fn name(&mut self, letter: char, bindings: &mut Bindings) -> String {
        bindings.name(letter).cloned().unwrap_or_else(|| {
            let name = self.fresh_name(letter);
            bindings.names.push((letter, name.clone()));
            name
        })
    }

    fn block(&mut self, notes: &[Note], lines: &[Line], bindings: &mut Bindings) -> Node {
        let times = notes.iter().map(|note| if let Note::Repeats(times) = note { *times } else { 1 }).product();
        self.room -= lines.len() as i32 + 1;
        let mut write = |this: &mut Generator| {
            this.expose_noted(notes, bindings);
            this.lines(lines, bindings)
        };
        if notes.iter().any(|note| matches!(note, Note::Function)) {
            return Node::Block(self.in_function(Budget::Shared(times), None, write));
        }
        let outer = (self.places.len(), self.frame.repeats, self.frame.in_loop, self.frame.in_block);
        self.frame.repeats *= times;
        self.frame.in_loop |= notes.iter().any(|note| matches!(note, Note::Loop));
        self.frame.in_block = true;
        self.frame.nesting += 1;
        let statements = write(self);
        self.frame.nesting -= 1;
        self.places.truncate(outer.0);
        (_, self.frame.repeats, self.frame.in_loop, self.frame.in_block) = outer;
        Node::Block(statements)
    }

    fn expose_noted(&mut self, notes: &[Note], bindings: &mut Bindings) {
        for note in notes {
            if let Note::Place(pieces, access, pattern) = note {
                let text = self.pieces(pieces, bindings).iter().map(Node::source).collect();
                let ty = self.resolve(pattern, bindings);
                self.expose(text, ty, *access);
            }
        }
    }
}

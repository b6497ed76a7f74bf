//! Chooses a rule that fits the current position, and settles its names and type variables.

use super::{Generator, scope::MAX_NESTING};
use crate::{
    rules::{Kind, Need, Pattern, RULES, Rule},
    tree::Node,
    types::Type,
};

/// How many rules to try before settling for something simpler.
const ATTEMPTS: usize = 24;

#[derive(Clone, Default)]
pub(super) struct Bindings {
    pub names: Vec<(char, String)>,
    pub types: Vec<(char, Type)>,
}

impl Bindings {
    pub(super) fn name(&self, letter: char) -> Option<&String> {
        self.names.iter().find(|entry| entry.0 == letter).map(|entry| &entry.1)
    }

    pub(super) fn ty(&self, variable: char) -> Option<&Type> {
        self.types.iter().find(|entry| entry.0 == variable).map(|entry| &entry.1)
    }
}

impl Generator {
    /// Draws from the rules that `start` gives bindings for, until one's needs are met.
    pub(super) fn choose_rule(
        &mut self,
        start: impl Fn(&Generator, &Kind) -> Option<Bindings>,
    ) -> Option<(&'static Rule, Bindings)> {
        let may_nest = self.room > 0 && self.frame.nesting < MAX_NESTING;
        let mut candidates: Vec<_> = (RULES.iter().zip(&self.swarm.weights))
            .filter(|(rule, weight)| **weight > 0 && self.frame.affords(rule.cost))
            .filter(|(rule, _)| (may_nest || !rule.nests) && !(self.careful && rule.risky))
            .filter_map(|(rule, weight)| Some((*weight, rule, start(self, &rule.kind)?)))
            .collect();
        for _ in 0..ATTEMPTS.min(candidates.len()) {
            let drawn = self.draw(candidates.iter().map(|candidate| candidate.0))?;
            let (_, rule, mut bindings) = candidates.swap_remove(drawn);
            if rule.needs.iter().all(|need| self.meet(need, &mut bindings).is_some()) {
                self.commit(rule, &mut bindings);
                return Some((rule, bindings));
            }
        }
        None
    }

    pub(super) fn meet(&mut self, need: &Need, bindings: &mut Bindings) -> Option<()> {
        match need {
            Need::Place(letter, access, pattern) => {
                let place = self.find_place(|this, place| {
                    place.allows(*access) && this.unify(pattern, &place.ty, &mut bindings.clone())
                })?;
                self.unify(pattern, &place.ty, bindings);
                bindings.names.push((*letter, place.text));
            }
            Need::Word(letter, words) => bindings.names.push((*letter, self.pick(words).into())),
            Need::Constant(letter, pattern) => {
                let ty = self.resolve(pattern, bindings);
                bindings.names.push((*letter, self.literal(&ty).source()));
            }
            Need::Loop => self.frame.in_loop.then_some(())?,
            Need::Return => bindings.types.push(('T', self.frame.result.clone()?)),
            Need::Theme(theme, wanted) => (self.kernel.has(theme) == *wanted).then_some(())?,
            Need::Local(_) => {}
        }
        Some(())
    }

    /// Declares the rule's locals and pays for its call, now that it is sure to be used.
    fn commit(&mut self, rule: &Rule, bindings: &mut Bindings) {
        for need in &rule.needs {
            if let Need::Local(letter) = need {
                let name = self.fresh_name(letter);
                self.frame.locals.push(Node::line(format!("var {name} = 0")));
                self.room -= 1;
                bindings.names.push((*letter, name));
            }
        }
        if let Some(Type::Function(signature)) = bindings.ty('F') {
            self.frame.spend(self.palette.signatures[*signature].cost);
        }
        self.frame.spend(rule.cost);
    }

    /// Whether `ty` is an instance of `pattern`, binding variables on the way.
    pub(super) fn unify(&self, pattern: &Pattern, ty: &Type, bindings: &mut Bindings) -> bool {
        match (pattern, ty) {
            (Pattern::Exactly(exact), _) => exact == ty,
            (Pattern::Array(inner), Type::Array(element)) | (Pattern::Table(inner), Type::Table(element)) => {
                self.unify(inner, element, bindings)
            }
            (Pattern::Array(_) | Pattern::Table(_), _) => false,
            (Pattern::Variable(variable), _) => {
                if let Some(bound) = bindings.ty(*variable) {
                    return bound == ty;
                }
                bindings.types.push((*variable, ty.clone()));
                match (variable, ty) {
                    ('F', Type::Function(signature)) => {
                        let signature = &self.palette.signatures[*signature];
                        self.frame.affords(signature.cost)
                            && self.unify(&Pattern::Variable('T'), &signature.result, bindings)
                    }
                    _ => self.ranges_over(*variable, ty),
                }
            }
        }
    }

    fn ranges_over(&self, variable: char, ty: &Type) -> bool {
        match variable {
            'S' => ty.is_scalar(),
            'N' => ty.is_numeric(),
            'R' => matches!(ty, Type::Record(_)),
            'P' | 'Q' => !self.palette.mentions(ty, |ty| matches!(ty, Type::Function(_))),
            'F' => false,
            _ => true,
        }
    }

    /// The type that `pattern` stands for. Free variables take one from the palette.
    pub(super) fn resolve(&mut self, pattern: &Pattern, bindings: &mut Bindings) -> Type {
        match pattern {
            Pattern::Exactly(ty) => ty.clone(),
            Pattern::Array(element) => Type::Array(Box::new(self.resolve(element, bindings))),
            Pattern::Table(element) => Type::Table(Box::new(self.resolve(element, bindings))),
            Pattern::Variable(variable) => bindings.ty(*variable).cloned().unwrap_or_else(|| {
                let range: Vec<_> =
                    self.palette.types.iter().filter(|ty| self.ranges_over(*variable, ty)).cloned().collect();
                let ty = self.pick(&range);
                bindings.types.push((*variable, ty.clone()));
                ty
            }),
        }
    }
}

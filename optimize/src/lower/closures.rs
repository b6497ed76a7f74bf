//! Making closures and cells, and reading what they hold, which may be in an [`Environment`].

use pit_abi::Kinds;
use pit_abi::value::Tag;
use pit_facts::{Environment, Fact, Membership, SiteKind, Slot, Word};
use pit_unit_format::{Opcode, Operand};

use super::{Activation, Known, Knowns, Lowering};
use crate::ir::{Inst, Op, Regions, Symbol, Type, Value};

const FUNCTION: Fact = Fact::of(Kinds::FUNCTION);

impl<'program> Lowering<'program> {
    fn membership(&self, fact: Fact, kind: SiteKind) -> Option<Membership<'program>> {
        self.reader.membership(self.sample(fact, kind))
    }

    /// Whether a value is a cell that an environment stands for, and so has a function's tag.
    pub fn is_shared_cell(&self, fact: Fact) -> bool {
        fact.kinds == Kinds::CELL && fact.unknown().is_empty() && self.membership(fact, SiteKind::Cell).is_some()
    }

    pub fn new_cell(&mut self, activation: &mut Activation<'program>, pc: u32) -> Value {
        let Some(environment) = activation.code.environment().filter(|it| it.member(pc).is_some()) else {
            return self.new_object(activation.code.site(pc), &[], Tag::Internal);
        };
        // Up to the start, the cells are in a stand-in. Nothing else sees it, so the pass `escape` removes it.
        *activation.environment.get_or_insert_with(|| {
            let shape = self.symbol(Symbol::Shape(environment.layout));
            self.new_shaped(shape, self.reader.layout(environment.layout), &[], Tag::Function, Kinds::FUNCTION)
        })
    }

    pub fn new_closure(&mut self, activation: &mut Activation<'program>, pc: u32, captures: &[Known]) -> Option<Value> {
        let (code, site) = (activation.code, activation.code.site(pc));
        if self.is_static(site) {
            return Some(self.static_function(site));
        }
        let Some((environment, member)) = code.environment().and_then(|it| Some((it, it.member(pc)?))) else {
            return Some(self.new_object(site, captures, Tag::Function));
        };
        if pc == environment.start {
            self.make_environment(activation, environment)?;
        }
        let object = activation.environment.expect("the start dominates the other members");
        for (part, &capture) in member.parts.iter().zip(captures) {
            let Some(part) = part.filter(|part| environment.words[part.index as usize].stored_at == Some(pc)) else {
                continue;
            };
            let slot = self.reader.layout(environment.layout).word(part.index);
            self.store(object, slot, region(part.variable), capture);
        }
        Some(match member.is_satellite {
            true => self.new_object(site, &[Known { value: object, fact: FUNCTION }], Tag::Function),
            false => object,
        })
    }

    fn make_environment(&mut self, activation: &mut Activation<'program>, environment: &Environment) -> Option<()> {
        let (code, layout) = (activation.code, self.reader.layout(environment.layout));
        let (mut words, mut cells) = (Knowns::new(), Vec::new());
        for (index, &Word { source, stored_at }) in (0..).zip(&environment.words) {
            let is_cell = code.mcode.ops[source as usize].opcode() == Opcode::NewCell;
            words.push(match activation.results[source as usize] {
                _ if stored_at.is_some() || source > environment.start => self.literal(pit_abi::Value::NULL),
                Some(stand_in) if is_cell && environment.member(source).is_some() => {
                    cells.push(source);
                    let inst = Self::load_inst(stand_in, layout.word(index), region(Some(source)), Fact::ANY, false);
                    Known { value: self.emit(inst), fact: Fact::ANY }
                }
                _ => self.operand(activation, Operand::result(source))?,
            });
        }
        let face = environment.face.and_then(|pc| code.made(pc));
        let shape = face.map(|site| self.shape(site)).unwrap_or_else(|| self.symbol(Symbol::Shape(environment.layout)));
        let object = self.new_shaped(shape, layout, &words, Tag::Function, Kinds::FUNCTION);
        self.function.insts[object].family = self.environment_family(code.result(environment.start));
        activation.environment = Some(object);
        cells.into_iter().for_each(|cell| activation.results[cell as usize] = Some(object));
        Some(())
    }

    pub fn capture(&mut self, closure: Known, index: u32, result: Fact) -> Value {
        let held = if self.is_shared_cell(result) { FUNCTION } else { result };
        let Some(Membership { layout, is_satellite, parts, .. }) = self.membership(closure.fact, SiteKind::Function)
        else {
            let slot = self.layout(self.sample(closure.fact, SiteKind::Function)).word(index);
            return self.load(closure, slot, Regions::NONE, held);
        };
        let (mut environment, mut subject) = (closure.value, self.family(closure.fact));
        if is_satellite {
            let (op, family) = (Op::Load { index: 0, guarded: false }, self.environment_family(closure.fact));
            let load = Inst::new(op, Type::Reference, &[environment]);
            (environment, subject) = (self.emit(Inst { kinds: Kinds::FUNCTION, family, subject, ..load }), family);
        }
        let Some(part) = parts[index as usize] else { return environment };
        let slot = self.reader.layout(layout).word(part.index);
        self.emit(Inst { subject, ..Self::load_inst(environment, slot, region(part.variable), held, false) })
    }

    /// Where the cells that an operation takes keep their values.
    pub fn cell_word(&self, cells: Fact) -> (Slot, Regions) {
        let site = self.sample(cells, SiteKind::Cell);
        let objects = self.reader.objects(site);
        let index = objects.membership.and_then(|it| it.parts[0]).map_or(0, |part| part.index);
        (self.layout(site).word(index), region(objects.variable))
    }
}

fn region(variable: Option<u32>) -> Regions {
    variable.map_or(Regions::NONE, Regions::variable)
}

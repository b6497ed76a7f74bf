//! Making closures and cells, and reading what they hold, which may be in an [`Environment`].

use pit_abi::Kinds;
use pit_abi::value::Tag;
use pit_facts::{Code, Environment, Fact, Membership, SiteKind, Slot, Word};
use pit_spine::TextId;
use pit_unit_format::{Opcode, Operand, Source};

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
        let object = self.environment_at(activation, environment, pc)?;
        for (part, &capture) in member.parts.iter().zip(captures) {
            let Some(part) = part.filter(|&part| environment.word(part).is_some_and(|word| word.stored_at == Some(pc)))
            else {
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

    /// The literal of the record that is also the environment.
    pub fn new_host(
        &mut self,
        activation: &mut Activation<'program>,
        environment: &Environment,
        pc: u32,
    ) -> Option<Value> {
        let object = self.environment_at(activation, environment, pc)?;
        let record = self.function.insts[object].args[0];
        for (key, slot, operand) in self.literal_slots(activation.code, environment) {
            if !is_ready(operand, environment) {
                let value = self.operand(activation, operand)?;
                self.store(record, slot, Regions::field(self.reader.text(key)), value);
            }
        }
        Some(record)
    }

    /// The fields that the literal of an environment's record gives, where they have words.
    fn literal_slots(&self, code: Code<'program>, environment: &Environment) -> Vec<(TextId, Slot, Operand)> {
        let layout = self.reader.layout(environment.layout);
        let pairs = environment.record.iter().flat_map(|&pc| code.mcode.operands(pc).chunks_exact(2));
        let field = |pair: &[Operand]| {
            let key = code.text(pair[0]).expect("a literal's keys are texts");
            Some((key, layout.slot(key).filter(|&slot| slot != Slot::ITSELF)?, pair[1]))
        };
        pairs.filter_map(field).collect()
    }

    /// The environment, for an operation that it stands for. The start dominates all the others.
    fn environment_at(
        &mut self,
        activation: &mut Activation<'program>,
        environment: &Environment,
        pc: u32,
    ) -> Option<Value> {
        if pc != environment.start {
            return activation.environment;
        }
        let (code, layout) = (activation.code, self.reader.layout(environment.layout));
        let mut words = Knowns::from_elem(self.literal(pit_abi::Value::NULL), environment.slots as usize);
        for (_, slot, operand) in self.literal_slots(code, environment) {
            if is_ready(operand, environment) {
                words[slot.index as usize] = self.operand(activation, operand)?;
            }
        }
        for (index, &Word { source, stored_at }) in (environment.slots..).zip(&environment.words) {
            let is_cell = code.mcode.ops[source as usize].opcode() == Opcode::NewCell;
            words.push(match activation.results[source as usize] {
                _ if stored_at.is_some() || source > environment.start => self.literal(pit_abi::Value::NULL),
                Some(stand_in) if is_cell && environment.member(source).is_some() => {
                    let inst = Self::load_inst(stand_in, layout.word(index), region(Some(source)), Fact::ANY, false);
                    Known { value: self.emit(inst), fact: Fact::ANY }
                }
                _ => self.operand(activation, Operand::result(source))?,
            });
        }
        let face = environment.face.and_then(|pc| code.made(pc));
        let shape = face.map(|site| self.shape(site)).unwrap_or_else(|| self.symbol(Symbol::Shape(environment.layout)));
        let object = match environment.record {
            Some(literal) => {
                let value = self.new_shaped(shape, layout, &words, Tag::Record, Kinds::RECORD);
                self.function.insts[value].family = self.family(code.result(literal));
                self.load(Known { value, fact: code.result(literal) }, Slot::ITSELF, Regions::NONE, FUNCTION)
            }
            None => self.new_shaped(shape, layout, &words, Tag::Function, Kinds::FUNCTION),
        };
        let mut members = environment.members.iter().map(|member| member.pc);
        let first_closure = members.clone().find(|&pc| code.opcode(pc) == Opcode::Closure).expect("it has a closure");
        self.function.insts[object].family = self.environment_family(code.result(first_closure));
        while let Some(cell) = members.next().filter(|&pc| pc < environment.start) {
            activation.results[cell as usize] = Some(object);
        }
        activation.environment = Some(object);
        Some(object)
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

    /// A `get_cell` or, with a second operand, a `set_cell`.
    pub fn access_cell(&mut self, operands: &[Known], result: Fact) -> Value {
        let (slot, region) = self.cell_word(operands[0].fact);
        match operands.get(1) {
            Some(&value) => self.store(operands[0].value, slot, region, value),
            // No read of such a cell is early.
            None if slot == Slot::ITSELF => self.load(operands[0], slot, region, result.without(Kinds::NULL)),
            None => self.load(operands[0], slot, region, result),
        }
    }

    /// Where the cells that an operation takes keep their values.
    fn cell_word(&self, cells: Fact) -> (Slot, Regions) {
        let site = self.sample(cells, SiteKind::Cell);
        let objects = self.reader.objects(site);
        let index = objects.membership.and_then(|it| it.parts[0]).map_or(0, |part| part.index);
        (self.layout(site).word(index), region(objects.variable))
    }
}

/// Whether an operand of the record's literal is there when the environment is made. Less may be known of it there, but
/// narrowing never changes how a value is held.
fn is_ready(operand: Operand, environment: &Environment) -> bool {
    !matches!(operand.source(), Source::Result(pc) if pc >= environment.start)
}

fn region(variable: Option<u32>) -> Regions {
    variable.map_or(Regions::NONE, Regions::variable)
}

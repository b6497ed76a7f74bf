//! The operations on objects, arrays and variables.

use pit_abi::object::Elements;
use pit_abi::value::Tag;
use pit_abi::{Kinds, Value};

use super::heap::{Address, Cell, is_new};
use super::scalars::unboxed;
use super::world::{is_object, real};
use super::{Datum, Machine, Step, Stop, meant};
use crate::ir::{Inst, Miss, Op, Regions, Routine, Type};

/// The lengths of the world's arrays and texts.
const LENGTHS: [u64; 8] = [0, 1, 2, 3, 4, 5, 8, 8];

fn object(datum: Datum, kinds: Kinds) -> Step<u64> {
    let word = Value(meant(datum)?);
    if is_object(word) && kinds.meets(word.kind()) {
        Ok(word.0)
    } else {
        Err(Stop::Undefined("no such object is there"))
    }
}

/// An object that has a shape. A record may be a function too, so the two go by one name.
fn shaped(datum: Datum) -> Step<u64> {
    let word = Value(object(datum, Kinds::RECORD | Kinds::FUNCTION | Kinds::CELL)?);
    Ok(if word.has_tag(Tag::Function) { word.0 ^ Tag::RECORD_OR_FUNCTION } else { word.0 })
}

/// A whole number as an index. A negative one is beyond any length.
fn index_in(key: Value) -> Option<u64> {
    key.as_number().filter(|number| number.fract() == 0.0).map(|whole| whole as i64 as u64)
}

fn null(inst: &Inst) -> u64 {
    let is_logical = matches!(inst.op, Op::Element(Elements::Logical, _) | Op::Pop(Elements::Logical));
    if is_logical { 0 } else { unboxed(Value::NULL, inst.ty) }
}

impl Machine<'_> {
    pub(super) fn access(&mut self, inst: &Inst, args: &[Datum]) -> Step<Datum> {
        let first = args.first().copied().unwrap_or_default();
        let is = |kinds: Kinds| real(first.bits).map(|word| kinds.meets(word.kind()));
        // What can be speculated gives poison for poison, so long as that is real.
        let is_poison = !inst.is_required() && args.iter().any(|arg| arg.is_poison);
        let bits = match inst.op {
            Op::New { shape, tag, stone, .. } => {
                let cells = self.cells(&inst.args)?;
                self.heap.allocate_shaped(tag, shape, stone, cells).0
            }
            Op::NewArray(elements, _) => {
                let cells = inst.args.iter().map(|&arg| self.element_cell(arg, elements)).collect::<Step<Vec<_>>>()?;
                self.heap.allocate_array(cells).0
            }
            Op::Load { guarded: true, .. } | Op::Lookup(_) | Op::ExpectedLookup { .. } if !is(Kinds::RECORD)? => {
                null(inst)
            }
            Op::Load { index: Op::ITSELF, .. } => {
                let other = object(first.bits.into(), Kinds::RECORD | Kinds::FUNCTION)? ^ Tag::RECORD_OR_FUNCTION;
                if inst.kinds.meets(Value(other).kind()) { other } else { return Err(Stop::Misfit) }
            }
            Op::Load { index, .. } => {
                self.read(Address { object: shaped(first.bits.into())?, index: index.into() }, inst)?
            }
            Op::Store { index } => {
                let (place, cell) = (Address { object: shaped(first)?, index: index.into() }, self.cell(inst.args[1])?);
                if is_new(place.object) && self.heap.get(place).is_none_or(|old| old.is_float != cell.is_float) {
                    return Err(Stop::Misfit);
                }
                self.write(place, cell, inst)?
            }
            Op::GetVariable(index) => self.read(Address { object: 0, index: index.into() }, inst)?,
            Op::SetVariable(index) => {
                self.write(Address { object: 0, index: index.into() }, self.cell(inst.args[0])?, inst)?
            }
            Op::Lookup(_) | Op::ExpectedLookup { .. } | Op::Probe | Op::ProbeTable => {
                self.look_up(object(first.bits.into(), Kinds::RECORD)?, args[1], inst)?
            }
            Op::Update => {
                let operands =
                    [Value(object(first, Kinds::RECORD)?), self.boxed(inst.args[1])?, self.boxed(inst.args[2])?];
                self.unknown(inst, &operands)?.0
            }
            Op::Method(index) => match object(first.bits.into(), Kinds::RECORD)? {
                new if is_new(new) => self.world.answer((self.heap.shape(new), index), inst)?,
                old => self.world.answer(("method", old, index), inst)?,
            },
            Op::HasShape(shape) => match shaped(first).or_else(|_| object(first, Kinds::REFERENCE))? {
                new if is_new(new) => (self.heap.shape(new) == Some(shape)).into(),
                old => (self.world.choice((old, shape), 2) == 0).into(),
            },
            Op::HasExpectedShape(shape) => {
                let record = object(first, Kinds::RECORD)?;
                (!is_new(record) && self.world.choice((record, shape), 2) == 0).into()
            }
            Op::IsStone => self.is_stone(object(first.bits.into(), Kinds::REFERENCE)?).into(),
            Op::Arity => {
                self.world.choice(self.heap.digest_of(self.world, Value(object(first, Kinds::FUNCTION)?)), 4) as u64
            }

            // A view is its array, or else has no elements.
            Op::View { guarded: true } if !is(Kinds::ARRAY)? => first.bits,
            Op::View { .. } => self.array(object(first.bits.into(), Kinds::ARRAY)?, inst)?,
            Op::Length => self.length(first.bits),
            Op::InRange => (args[1].bits < self.length(first.bits)).into(),
            Op::Element(_, miss) => self.element(inst, miss, first.bits, args[1])?,
            Op::SetElement(elements) if meant(args[1])? < self.length(first.bits) => {
                self.set_element(first.bits, args[1].bits, self.element_cell(inst.args[2], elements)?, inst)?
            }
            Op::SetElement(_) => return Err(Stop::Undefined("a store is out of range")),
            Op::CheckedSetElement { elements, .. } => self.set(inst, elements, args)?,
            Op::PushIf(_) if meant(args[2])? == 0 => object(first, Kinds::ARRAY)?,
            Op::Push(elements) | Op::PushIf(elements) => {
                let array = object(first, Kinds::ARRAY)?;
                self.set_element(array, self.length(array), self.element_cell(inst.args[1], elements)?, inst)?
            }
            Op::Pop(_) => self.pop(object(first, Kinds::ARRAY)?, inst)?,
            Op::TextLength if first.bits == Value::NULL.0 => return Ok(Datum { bits: u64::MAX, is_poison: true }),
            Op::Size if is(Kinds::ARRAY)? => self.length(first.bits),
            Op::TextLength | Op::Size if is(Kinds::TEXT)? => {
                LENGTHS[self.world.choice(self.world.characters(Value(first.bits)), LENGTHS.len())]
            }
            Op::TextLength | Op::Size => return Err(Stop::Undefined("what has no length is measured")),
            Op::Character(_) => self.get(inst, real(first.bits)?, args[1])?,

            Op::Concatenate if !args.iter().all(|arg| Value(arg.bits).is_text()) => {
                return Err(Stop::Undefined("what is no text is concatenated"));
            }
            Op::Routine(_) | Op::Concatenate => self.call(inst, inst.op.routine())?,
            Op::Spread(helper, _) => self.call(inst, Some(Routine::Helper(helper)))?,
            Op::Get(_) | Op::Call { .. } | Op::Attempt { .. } => self.call(inst, None)?,
            Op::CallC { .. } | Op::StoreC(_) | Op::LoadC(_) => self.call(inst, None)?,
            Op::CheckHandle | Op::BlobSize => self.call(inst, None)?,
            Op::TailCall(_) => return self.call(inst, None).and(Err(Stop::Finished)),
            op => unreachable!("{op:?} is no operation on memory"),
        };
        Ok(Datum { bits, is_poison })
    }

    fn cell(&self, value: crate::ir::Value) -> Step<Cell> {
        let (bits, is_float) = (meant(self.datum(value))?, self.function.insts[value].ty == Type::Float);
        Ok(Cell { bits: if is_float { bits } else { real(bits)?.0 }, is_float })
    }

    fn cells(&self, values: &[crate::ir::Value]) -> Step<Vec<Cell>> {
        values.iter().map(|&value| self.cell(value)).collect()
    }

    fn element_cell(&self, value: crate::ir::Value, elements: Elements) -> Step<Cell> {
        let cell = self.cell(value)?;
        Ok(if elements == Elements::Logical { Cell { bits: cell.bits & u64::from(u8::MAX), ..cell } } else { cell })
    }

    /// The region that an instruction sees its own place in.
    fn claim(&mut self, place: Address, inst: &Inst) -> Step<Regions> {
        let is_element = Value(place.object).kind() == Kinds::ARRAY;
        let regions = if is_element { inst.regions & Regions::ELEMENTS } else { inst.regions };
        if self.heap.is_in(place, regions) { Ok(regions) } else { Err(Stop::Misfit) }
    }

    fn read(&mut self, place: Address, inst: &Inst) -> Step<u64> {
        let regions = self.claim(place, inst)?;
        let bits = match self.heap.get(place) {
            Some(cell) if cell.is_float == (inst.ty == Type::Float) => cell.bits,
            None if !is_new(place.object) => self.world.answer((place, self.heap.era(regions)), inst)?,
            _ => return Err(Stop::Misfit),
        };
        let is_null = if inst.ty == Type::Float { !f64::from_bits(bits).is_finite() } else { bits == Value::NULL.0 };
        if is_null && inst.is_total { Err(Stop::Misfit) } else { Ok(bits) }
    }

    fn write(&mut self, place: Address, cell: Cell, inst: &Inst) -> Step<u64> {
        self.claim(place, inst)?;
        self.heap.set(place, cell);
        Ok(0)
    }

    /// What the runtime finds under a key. It may change with any store in the regions that the instruction reads.
    fn look_up(&mut self, record: u64, key: Datum, inst: &Inst) -> Step<u64> {
        if is_new(record) {
            return Err(Stop::Misfit);
        }
        let contents = self.heap.digest_in(self.world, record, inst.behavior().reads & Regions::FIELDS);
        self.world.answer((record, self.heap.digest_of(self.world, real(key.bits)?), contents), inst)
    }

    fn is_stone(&self, object: u64) -> bool {
        let has_been_frozen =
            || (0..=self.heap.era(Regions::STONE)).any(|era| self.world.choice((object, era), 40) == 0);
        self.heap.is_born_stone(object).unwrap_or_else(has_been_frozen)
    }

    /// An array, which must only ever be seen as of one class.
    fn array(&mut self, array: u64, inst: &Inst) -> Step<u64> {
        let whole = Address { object: array, index: u64::MAX };
        if self.heap.is_in(whole, inst.regions.as_views()) { Ok(array) } else { Err(Stop::Misfit) }
    }

    fn length(&self, view: u64) -> u64 {
        if Value(view).kind() != Kinds::ARRAY {
            return 0;
        }
        self.heap.length(view).unwrap_or_else(|| LENGTHS[self.world.choice(view, LENGTHS.len())])
    }

    fn element(&mut self, inst: &Inst, miss: Miss, view: u64, key: Datum) -> Step<u64> {
        let index = if matches!(miss, Miss::Calls(_)) { index_in(Value(key.bits)) } else { Some(key.bits) };
        match (index.filter(|&index| index < self.length(view)), miss) {
            (Some(index), _) => self.read(Address { object: view, index }, inst),
            (None, Miss::Never) => Err(Stop::Undefined("a read is out of range")),
            (None, Miss::GivesNull) => Ok(null(inst)),
            (None, Miss::Calls(_)) => self.get(inst, Value(view), key),
        }
    }

    /// The runtime's `get`, for anything but an element of an array.
    fn get(&mut self, inst: &Inst, container: Value, key: Datum) -> Step<u64> {
        let (Op::Element(_, Miss::Calls(expected)) | Op::Character(expected)) = inst.op else {
            unreachable!("it gets")
        };
        let (kind, index) = (container.kind(), index_in(Value(key.bits)));
        let finds = kind == Kinds::TEXT && index.is_some() || kind == Kinds::RECORD && Value(key.bits).is_text();
        match kind {
            Kinds::FUNCTION => self.fail(inst, &[]),
            _ if !finds => Ok(null(inst)),
            _ if !expected.meets(kind) => Err(Stop::Undefined("a container is of a kind that was not expected")),
            Kinds::TEXT => self.world.answer((self.world.characters(container), index), inst),
            _ => self.look_up(container.0, key, inst),
        }
    }

    fn set_element(&mut self, array: u64, index: u64, cell: Cell, inst: &Inst) -> Step<u64> {
        let place = Address { object: array, index };
        if index < self.length(array) {
            return self.write(place, cell, inst);
        }
        self.claim(place, inst)?;
        self.heap.push(place, cell);
        Ok(0)
    }

    fn set(&mut self, inst: &Inst, elements: Elements, args: &[Datum]) -> Step<u64> {
        let (container, key) = (Value(meant(args[0])?), real(meant(args[1])?)?);
        let is_quick = meant(args[3])? != 0 && key.0 < self.length(container.0);
        match (container.kind(), index_in(key)) {
            (Kinds::ARRAY, Some(index))
                if is_quick || index <= self.length(container.0) && !self.is_stone(container.0) =>
            {
                self.set_element(container.0, index, self.element_cell(inst.args[2], elements)?, inst)
            }
            (Kinds::RECORD, _) if key.is_text() => {
                self.unknown(inst, &[container, key, self.boxed(inst.args[2])?]).map(|_| 0)
            }
            _ => self.fail(inst, &[container, key]),
        }
    }

    fn pop(&mut self, array: u64, inst: &Inst) -> Step<u64> {
        let array = self.array(array, inst)?;
        let Some(index) = self.length(array).checked_sub(1) else { return Ok(null(inst)) };
        let last = self.read(Address { object: array, index }, inst)?;
        self.heap.pop(Address { object: array, index });
        Ok(last)
    }
}

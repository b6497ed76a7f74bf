//! Arrays, and access by a computed key.

use pit_abi::helpers::Helper;
use pit_abi::object::Elements;
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, NumberForm, SiteKind, Traits};

use super::build::word_type;
use super::{Known, Lowering};
use crate::ir::{Inst, IntOp, Literal, Miss, Op, Regions, Routine, Symbol, Type, Value, Values};

/// The longest array literal that is filled in line.
const INLINE_LITERAL_LIMIT: usize = 8;
/// The room in an empty literal, which is nearly always about to be pushed to.
pub(super) const EMPTY_CAPACITY: u8 = 4;
const ARRAY: Fact = Fact::of(Kinds::ARRAY);

/// What all of a container's arrays have in common.
#[derive(Clone, Copy)]
struct Arrays {
    elements: Elements,
    may_shrink: bool,
    may_be_stone: bool,
    may_hold_null: bool,
    /// Some start as a literal, rather than with their length.
    is_literal: bool,
    /// Arrays of different classes are never the same array.
    class: Option<u32>,
}

impl Arrays {
    fn region(self, span: Regions) -> Regions {
        span.for_class(self.class)
    }
}

impl Lowering<'_> {
    /// Gives `None` where the runtime should do the whole operation.
    fn arrays(&self, container: Fact) -> Option<Arrays> {
        if self.cursor.is_compact || !container.may_be(Kinds::ARRAY) {
            return None;
        }
        if container.unknown().meets(Kinds::ARRAY) {
            return Some(Arrays {
                elements: Elements::Any,
                may_shrink: true,
                may_be_stone: true,
                may_hold_null: true,
                is_literal: false,
                class: None,
            });
        }
        let sites = self.sites(container, SiteKind::Array)?;
        let mut samples = self.samples(&sites).into_iter().map(|site| self.reader.objects(site));
        let first = samples.next()?;
        samples.all(|other| other.class == first.class).then(|| Arrays {
            elements: first.elements,
            may_shrink: self.any_has(&sites, Traits::SHRINKS),
            may_be_stone: self.any_has(&sites, Traits::STONE),
            may_hold_null: sites.iter().any(|&site| self.reader.objects(site).contents.may_be(Kinds::NULL)),
            is_literal: self.any_has(&sites, Traits::LITERAL),
            class: first.class.map(|class| class.salt),
        })
    }

    /// The same for an access by a computed key, which is better off without an array's fast path if it would seldom take it.
    fn arrays_to_index(&self, container: Known, key: Known) -> Option<Arrays> {
        let is_by_name = container.fact.may_be(Kinds::RECORD) && self.expects_name();
        self.arrays(container.fact).filter(|_| key.fact.may_be(Kinds::NUMBER) && !is_by_name)
    }

    fn for_element(&mut self, value: Known, elements: Elements) -> Value {
        if elements == Elements::Float { self.float(value) } else { self.word(value) }
    }

    pub fn new_array(&mut self, elements: Elements, values: &[Known]) -> Value {
        if values.len() <= INLINE_LITERAL_LIMIT && !self.cursor.is_compact {
            let args: Values = values.iter().map(|&value| self.for_element(value, elements)).collect();
            let capacity = if values.is_empty() { EMPTY_CAPACITY } else { values.len() as u8 };
            let inst = Inst::new(Op::NewArray(elements, capacity), Type::Reference, &args);
            return self.emit(Inst { kinds: Kinds::ARRAY, ..inst });
        }
        let words = self.words(values);
        let literal = |&word: &Value| match self.function.insts[word].op {
            Op::Constant(bits) => Some(Literal::Word(bits)),
            Op::Address(symbol, _) => match self.function.symbols[symbol] {
                Symbol::Text(text) => Some(Literal::Text(text)),
                _ => None,
            },
            _ => None,
        };
        let Some(literals) = words.iter().map(literal).collect() else {
            return self.spread(Helper::NewArray, elements as u8, values, ARRAY);
        };
        let table = Op::Address(self.symbol(Symbol::Literals(literals)), 0);
        let table = self.function.constant(table, Type::Word, Kinds::NONE);
        let args = [table, self.function.word(values.len() as u64), self.function.word(elements as u64)];
        self.op(Op::Routine(Routine::Helper(Helper::NewArray)), Type::Reference, &args)
    }

    pub fn reserve(&mut self, elements: Elements, capacity: Known) -> Value {
        if let Some(capacity) = small_count(capacity.fact).filter(|_| !self.cursor.is_compact) {
            let inst = Inst::new(Op::NewArray(elements, capacity), Type::Reference, &[]);
            return self.emit(Inst { kinds: Kinds::ARRAY, ..inst });
        }
        let elements = self.literal(pit_abi::Value::integer(elements as i64));
        self.routine(Routine::Helper(Helper::Reserve), &[capacity, elements], ARRAY)
    }

    /// The native `fill`, if it fills up the empty array that has just been made. Nothing has seen that yet, so it can be
    /// made a little later instead, with its elements.
    pub fn fill_new_array(&mut self, arguments: &[Known]) -> Option<Value> {
        let &[Known { value: array, .. }, count, value] = arguments else { return None };
        let Inst { op, ref args, .. } = self.function.insts[array];
        let can_fill = match op {
            Op::NewArray(_, capacity) => args.is_empty() && small_count(count.fact) == Some(capacity),
            // The routine may collect before it has used the value.
            Op::Routine(Routine::Helper(Helper::Reserve)) => {
                args[0] == count.value && self.function.insts[value.value].ty != Type::Reference
            }
            _ => false,
        };
        self.function.blocks[self.block].insts.pop_if(|last| can_fill && *last == array)?;
        if let Op::NewArray(elements, capacity) = op {
            self.function.insts[array].args = Values::from_elem(self.for_element(value, elements), capacity.into());
        } else {
            let word = self.word(value);
            self.function.insts[array].op = Op::Routine(Routine::Helper(Helper::Repeat));
            self.function.insts[array].args.push(word);
        }
        self.function.blocks[self.block].insts.push(array);
        Some(array)
    }

    fn view(&mut self, container: Known, arrays: Arrays) -> Value {
        let (op, word) = (Op::View { guarded: !container.fact.is(Kinds::ARRAY) }, self.word(container));
        self.emit(Inst { regions: arrays.region(Regions::VIEWS), ..Inst::new(op, Type::View, &[word]) })
    }

    /// The length of anything but a record.
    pub fn length(&mut self, container: Known, result: Fact) -> Value {
        let sized = Kinds::ARRAY | Kinds::TEXT;
        if self.cursor.is_compact && !container.fact.is(sized) {
            return self.native(Native::Length, &[container], result);
        }
        let is_sized = self.is(container, sized);
        let has_no_other_length = !container.fact.may_be(Kinds::TEXT | Kinds::FUNCTION | Kinds::BLOB);
        if let Some(arrays) = self.arrays(container.fact).filter(|_| has_no_other_length) {
            let view = self.view(container, arrays);
            let length = self.emit(Inst::length(Op::Length, view));
            let null = self.function.word(pit_abi::Value::NULL.0);
            return self.select(is_sized, length, null);
        }
        let arm = |this: &mut Self, is_sized: bool| {
            Some(match is_sized {
                true => {
                    let op = if container.fact.may_be(Kinds::ARRAY) { Op::Size } else { Op::TextLength };
                    this.emit(Inst::length(op, container.value))
                }
                false if container.fact.may_be(Kinds::FUNCTION | Kinds::BLOB) => {
                    this.native(Native::Length, &[container], result)
                }
                false => this.function.word(pit_abi::Value::NULL.0),
            })
        };
        self.choose(is_sized, result, arm).expect("both arms finish")
    }

    pub fn get(&mut self, container: Known, key: Known, was_in_range: bool, result: Fact) -> Value {
        let may_be_text = container.fact.may_be(Kinds::TEXT) && key.fact.may_be(Kinds::NUMBER);
        let is_lookup = container.fact.may_be(Kinds::RECORD) && key.fact.may_be(Kinds::TEXT);
        let when = |condition: bool, kinds| if condition { kinds } else { Kinds::NONE };
        let others =
            container.fact.kinds & Kinds::FUNCTION | when(may_be_text, Kinds::TEXT) | when(is_lookup, Kinds::RECORD);
        let arrays = self.arrays_to_index(container, key).filter(|_| !result.is_none());
        match arrays {
            Some(arrays @ Arrays { elements, may_shrink, .. })
                if !is_converted(elements) || !may_be_text && !is_lookup =>
            {
                let args = [self.view(container, arrays), self.guessed_word(key).value];
                let is_in_range =
                    was_in_range && !may_shrink && container.fact.is(Kinds::ARRAY) && key.fact.is_integer();
                let is_plain = key.fact.form == NumberForm::Whole && others.is_empty();
                let miss = if is_plain { Miss::GivesNull } else { Miss::Calls(others) };
                let op = Op::Element(elements, if is_in_range { Miss::Never } else { miss });
                let ty = if elements == Elements::Float { Type::Float } else { word_type(result) };
                let (regions, is_total) = (arrays.region(Regions::ELEMENTS), !arrays.may_hold_null);
                let subject = self.family(container.fact.only(Kinds::ARRAY));
                self.element(Inst { regions, is_total, subject, ..Inst::new(op, ty, &args) }, elements, result)
            }
            _ if may_be_text && !self.cursor.is_compact && !container.fact.may_be(Kinds::ARRAY) && !is_lookup => {
                let args = [self.word(container), self.guessed_word(key).value];
                self.op(Op::Character(others), Type::Word, &args)
            }
            _ => self.probe_first(container, key, result, |this| {
                let args = this.words(&[container, key]);
                this.emit(Inst { kinds: result.kinds, ..Inst::new(Op::Get(others), word_type(result), &args) })
            }),
        }
    }

    pub fn set(&mut self, operands: &[Known], was_in_range: bool) -> Value {
        let [container, key, value] = operands[..] else { unreachable!("`set` has three operands") };
        let fields = Regions::FIELDS.when(container.fact.may_be(Kinds::RECORD));
        let Some(arrays) = self.arrays_to_index(container, key) else {
            return self.update_first(operands, |this| {
                let inst = this.routine_inst(Routine::Native(Native::Set), operands, Fact::NULL);
                let regions = if container.fact.may_be(Kinds::ARRAY) { inst.regions } else { fields };
                this.emit(Inst { regions, ..inst })
            });
        };
        let Arrays { elements, may_shrink, may_be_stone, .. } = arrays;
        if elements == Elements::Float && !container.fact.is(Kinds::ARRAY | Kinds::NULL) {
            return self.native(Native::Set, operands, Fact::NULL);
        }
        let mut args = Values::from_slice(&[
            self.view(container, arrays),
            self.guessed_word(key).value,
            self.for_element(value, elements),
        ]);
        let is_in_range = was_in_range && !may_shrink && container.fact.is(Kinds::ARRAY) && key.fact.is_integer();
        let mut op = Op::SetElement(elements);
        if !is_in_range || may_be_stone {
            args.push(if may_be_stone {
                self.is_mutable_if(container, Kinds::ARRAY)
            } else {
                self.function.flag(true)
            });
            let appends = arrays.is_literal && !is_in_range && container.fact.is(Kinds::ARRAY);
            op = Op::CheckedSetElement { elements, appends };
        }
        self.emit(Inst { regions: fields | arrays.region(Regions::ELEMENTS), ..Inst::new(op, Type::Unit, &args) })
    }

    /// A value that is not of these kinds of object may give either answer.
    pub fn is_mutable_if(&mut self, container: Known, kinds: Kinds) -> Value {
        let is_object = self.is(container, kinds);
        // Any object will do in its place, so long as its header can be read.
        let stand_in = self.static_function(self.reader.root());
        let object = self.select(is_object, container.value, stand_in);
        self.is_not_stone(object)
    }

    /// Panics as the native does unless its first operand is a mutable array.
    fn require_mutable_array(&mut self, native: Native, operands: &[Known], arrays: Arrays) {
        let is_array = self.is(operands[0], Kinds::ARRAY);
        self.guard(is_array, native, operands);
        if arrays.may_be_stone {
            let is_mutable = self.is_not_stone(operands[0].value);
            self.guard(is_mutable, native, operands);
        }
    }

    pub fn push(&mut self, operands: &[Known]) -> Value {
        let Some(arrays @ Arrays { elements, .. }) = self.arrays(operands[0].fact) else {
            return self.native(Native::Push, operands, Fact::NULL);
        };
        self.require_mutable_array(Native::Push, operands, arrays);
        let array = Known { fact: operands[0].fact.only(Kinds::ARRAY), ..operands[0] };
        let args = [self.view(array, arrays), self.for_element(operands[1], elements)];
        let subject = self.family(array.fact);
        self.emit(Inst {
            subject,
            regions: arrays.region(Regions::ELEMENTS),
            ..Inst::new(Op::Push(elements), Type::Unit, &args)
        })
    }

    pub fn pop(&mut self, array: Known, result: Fact) -> Value {
        let Some(arrays @ Arrays { elements, .. }) = self.arrays(array.fact) else {
            return self.native(Native::Pop, &[array], result);
        };
        self.require_mutable_array(Native::Pop, &[array], arrays);
        let ty = if elements == Elements::Float { Type::Float } else { word_type(result) };
        let regions = arrays.region(Regions::VIEWS) | arrays.region(Regions::ELEMENTS);
        self.element(Inst { regions, ..Inst::new(Op::Pop(elements), ty, &[array.value]) }, elements, result)
    }

    /// Emits an instruction that gives an element, and gives the element's value.
    fn element(&mut self, inst: Inst, elements: Elements, result: Fact) -> Value {
        if elements == Elements::Logical {
            let byte = self.emit(Inst { ty: Type::Word, ..inst });
            return self.int_with(IntOp::Add, byte, pit_abi::Value::NULL.0 as i64);
        }
        let value = self.emit(Inst { kinds: result.kinds, ..inst });
        self.as_promised(value, result)
    }
}

/// The one number that a count can be, if so many elements are made in line.
fn small_count(count: Fact) -> Option<u8> {
    let is_small = (1.0..=INLINE_LITERAL_LIMIT as f64).contains(&count.low);
    (count.is_integer() && count.low == count.high && is_small).then_some(count.low as u8)
}

/// Whether an element is read in another form than its word, so that a slow path could not give any value in its place.
fn is_converted(elements: Elements) -> bool {
    matches!(elements, Elements::Float | Elements::Logical)
}

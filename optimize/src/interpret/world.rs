//! All that lies outside the function. It makes up an answer the first time that it is asked, and gives the same from then
//! on, to both of the functions that are being compared.

use std::hash::{BuildHasher, Hash};

use pit_abi::object::Elements;
use pit_abi::value::{DOUBLE_BIAS, INTEGER_LIMIT, Tag};
use pit_abi::{Kinds, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Step, Stop, holds_claims};
use crate::ir::{Inst, Op, SymbolRef, Type};

/// Objects are this far apart, so a sum with an address is seldom another.
const SPACING: u32 = 16;
/// The numbers of objects, by who makes them.
const FIRST_STATIC: u64 = 1 << 29;
pub(super) const FIRST_NEW: u64 = 1 << 30;

const USUAL_INTEGERS: [i64; 8] = [0, 1, 1, 2, 2, 3, 4, 7];
const EDGE_INTEGERS: [i64; 7] = [-1, -3, 255, 256, i32::MAX as i64, INTEGER_LIMIT - 1, -INTEGER_LIMIT];
const USUAL_FLOATS: [f64; 6] = [0.5, 1.0, 1.5, 2.0, 2.5, 0.25];
const EDGE_FLOATS: [f64; 6] = [0.0, -0.5, -2.0, 1e308, -1e308, INTEGER_LIMIT as f64];
const TAGS: [Tag; 7] = [Tag::Array, Tag::Record, Tag::Function, Tag::Blob, Tag::Regex, Tag::Actor, Tag::Internal];

/// A text's characters, as a polynomial hash and the power of its base. So joining is associative, as it is for texts.
pub(super) type Characters = (u64, u64);

pub(super) struct World {
    seed: u64,
    answers: FxHashMap<u64, u64>,
    /// For reports.
    pub arguments: Vec<u64>,
    objects: Vec<Value>,
    texts: FxHashMap<Characters, Value>,
    characters: FxHashMap<Value, Characters>,
}

pub(super) fn digest(thing: impl Hash) -> u64 {
    let hash = FxBuildHasher.hash_one(thing);
    (hash ^ hash >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32)
}

pub(super) fn object(tag: u64, number: u64) -> Value {
    Value(tag | number << SPACING)
}

pub(super) fn number_of(object: Value) -> u64 {
    object.address() as u64 >> SPACING
}

pub(super) fn static_object(symbol: SymbolRef, tag: u64) -> u64 {
    object(tag, FIRST_STATIC + u64::from(symbol.as_u32())).0
}

pub(super) fn is_object(word: Value) -> bool {
    word.is_reference() && word.address() != 0 && word.address().trailing_zeros() >= SPACING
}

/// Bits that the runtime or the collector is about to follow, if they look like a reference.
pub(super) fn real(bits: u64) -> Step<Value> {
    Some(Value(bits)).filter(|&it| !it.is_reference() || is_object(it)).ok_or(Stop::Undefined("a bad pointer is used"))
}

/// What a word that the collector did not see has become. Only static objects stay where they are.
pub(super) fn after_collection(bits: u64) -> u64 {
    let has_moved = is_object(Value(bits)) && !(FIRST_STATIC..FIRST_NEW).contains(&number_of(Value(bits)));
    bits | u64::from(has_moved)
}

/// Takes the next choice out of a hash.
struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = digest(self.0);
        (self.0 % count as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

impl World {
    pub fn new(seed: u64) -> Self {
        let (answers, arguments, objects, texts, characters) = Default::default();
        Self { seed, answers, arguments, objects, texts, characters }
    }

    /// A number below `count` that depends on nothing but the question.
    pub fn choice(&self, question: impl Hash, count: usize) -> usize {
        Dice(digest((self.seed, question))).below(count)
    }

    pub fn make_up_argument(&mut self, index: usize, param: &Inst) -> Step<u64> {
        let bits = self.answer(("argument", index), param)?;
        self.arguments.extend((index == self.arguments.len()).then_some(bits));
        Ok(bits)
    }

    /// The first instruction to ask decides, by its type and its claims, what the answer is.
    pub fn answer(&mut self, question: impl Hash, asker: &Inst) -> Step<u64> {
        let key = digest((question, asker.ty == Type::Float));
        if let Some(&known) = self.answers.get(&key) {
            return Ok(known);
        }
        let mut dice = Dice(digest((self.seed, key)));
        let mut attempts = (0..24).map(|attempt| self.candidate(&mut dice, asker, attempt));
        let answer = attempts.find(|&bits| suits(asker, bits)).ok_or(Stop::Misfit)?;
        Ok(*self.answers.entry(key).or_insert(answer))
    }

    /// Some worlds are tame, so that loops get far, and others are full of edge values.
    fn candidate(&mut self, dice: &mut Dice, asker: &Inst, attempt: u32) -> u64 {
        let is_edge = attempt > 4 || dice.below([40, 10, 3][(self.seed % 3) as usize]) == 0;
        let float = |dice: &mut Dice| dice.pick(if is_edge { &EDGE_FLOATS } else { &USUAL_FLOATS });
        let unknown = if asker.ty == Type::Reference { Kinds::ANY } else { Kinds::NUMBER };
        let kinds = if asker.kinds == Inst::UNKNOWN_KINDS { unknown } else { asker.kinds };
        let kinds = if is_edge || kinds == Kinds::NULL { kinds } else { kinds - Kinds::NULL };
        let is_number = kinds.meets(Kinds::NUMBER) && (!is_edge || dice.below(2) == 0);
        match (asker.ty, asker.op) {
            (Type::Flag, _) => dice.below(2) as u64,
            (Type::Float, _) => if is_number { float(dice) } else { f64::NAN }.to_bits(),
            (_, Op::Element(Elements::Logical, _) | Op::Pop(Elements::Logical)) => {
                dice.pick(&[Value::NULL, Value::FALSE, Value::TRUE, Value::TRUE]).0 - Value::NULL.0
            }
            _ if is_number || kinds == Kinds::NUMBER => {
                let (low, high, _) = asker.possible_words().parts();
                match dice.below(6) {
                    0 if is_edge => Value::integer(dice.pick(&[low, high]).clamp(-INTEGER_LIMIT, INTEGER_LIMIT)).0,
                    // A whole number may be held as a double.
                    1 if is_edge || self.seed % 2 == 1 => float(dice).to_bits() + DOUBLE_BIAS,
                    _ => dice.pick(if is_edge { &EDGE_INTEGERS[..] } else { &USUAL_INTEGERS }) as u64,
                }
            }
            _ => self.other_than_number(dice, kinds).0,
        }
    }

    fn other_than_number(&mut self, dice: &mut Dice, kinds: Kinds) -> Value {
        let plain = [Value::NULL, Value::FALSE, Value::TRUE, Value::DISRUPTED, Value::EMPTY_TEXT];
        let texts = [b"a", b"b"].map(|text| Value::short_text(text).expect("it is short"));
        let samples =
            plain.into_iter().chain(texts).chain([Tag::Text].into_iter().chain(TAGS).map(|it| Value(it.bits())));
        let samples: Vec<Value> = samples.filter(|sample| kinds.meets(sample.kind())).collect();
        let sample = if samples.is_empty() { Value::NULL } else { dice.pick(&samples) };
        if !sample.is_reference() {
            return sample;
        }
        // In half of the worlds, objects have several names.
        let earlier = self.objects.iter().rfind(|earlier| earlier.kind() == sample.kind()).copied();
        earlier.filter(|_| self.seed % 2 == 1 && dice.below(2) == 0).unwrap_or_else(|| self.new_object(sample.0))
    }

    fn new_object(&mut self, tag: u64) -> Value {
        let number = self.objects.len() as u64 + 1;
        *self.objects.push_mut(object(tag, number))
    }

    pub fn characters(&self, text: Value) -> Characters {
        match self.characters.get(&text) {
            Some(&characters) => characters,
            None if text == Value::EMPTY_TEXT => (0, 1),
            None => character(digest(text)),
        }
    }

    /// The one text with these pieces in this order.
    pub fn join(&mut self, pieces: impl IntoIterator<Item = Characters>) -> Value {
        let append = |(hash, power): Characters, (more, its): Characters| {
            (hash.wrapping_mul(its).wrapping_add(more), power.wrapping_mul(its))
        };
        let characters = pieces.into_iter().fold((0, 1), append);
        if !self.texts.contains_key(&characters) {
            let text = object(Tag::Text.bits(), FIRST_STATIC - 1 - self.texts.len() as u64);
            self.texts.insert(characters, text);
            self.characters.insert(text, characters);
        }
        self.texts[&characters]
    }
}

/// A piece of text that is never taken apart.
pub(super) fn character(hash: u64) -> Characters {
    (hash, 0x0000_0100_0000_01B3)
}

fn suits(asker: &Inst, bits: u64) -> bool {
    let is_null = if asker.ty == Type::Float { !f64::from_bits(bits).is_finite() } else { bits == Value::NULL.0 };
    let is_hidden = asker.ty == Type::Word && Value(bits).is_reference();
    holds_claims(asker, bits) && !(is_null && asker.is_total) && !is_hidden
}

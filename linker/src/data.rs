//! The program's read-only data: texts, shapes, static functions and literal tables, laid out as `pit_abi` says.

use std::mem::offset_of;

use bytemuck::NoUninit;
use pit_abi::object::{Form, Header, Text, WORD};
use pit_abi::shape::{self, Entry, Shape};
use pit_abi::tables::InitialValue;
use pit_abi::value::Tag;
use pit_abi::{Value, text};
use pit_facts::{Facts, Layout};
use pit_image::{Atom, AtomId, Relocation, RelocationKind, Section};
use pit_optimize::ir::{Literal, Symbol};
use pit_spine::TextId;

use crate::assembler::{Assembler, Owner};

/// How much of a text or a regex names its atom.
pub(crate) const NAME_LENGTH: usize = 40;

/// A datum being filled in. Every target is little-endian, and so is every host.
#[derive(Default)]
pub(crate) struct Data {
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl Data {
    pub fn zeroed(size: usize) -> Self {
        Self { bytes: vec![0; size], relocations: Vec::new() }
    }

    pub fn put(&mut self, offset: usize, value: impl NoUninit) {
        self.bytes[offset..][..size_of_val(&value)].copy_from_slice(bytemuck::bytes_of(&value));
    }

    pub fn reserve(&mut self, size: usize) {
        self.bytes.reserve(size);
    }

    /// Gives the offset of what it appends.
    pub fn append(&mut self, values: &[impl NoUninit]) -> usize {
        self.bytes.extend_from_slice(bytemuck::cast_slice(values));
        self.bytes.len() - size_of_val(values)
    }

    fn extend(&mut self, other: Self) {
        let start = self.append(&other.bytes) as u32;
        self.relocations.extend(other.relocations.into_iter().map(|it| Relocation { offset: start + it.offset, ..it }));
    }

    pub fn point(&mut self, offset: usize, target: AtomId, tag: u64) {
        self.relocate(offset, RelocationKind::Absolute64, target, tag as i64);
    }

    pub fn relocate(&mut self, offset: usize, kind: RelocationKind, target: AtomId, addend: i64) {
        self.relocations.push(Relocation { offset: offset as u32, kind, target, addend });
    }

    pub fn into_atom(mut self, name: String) -> Atom<'static> {
        let has_pointers = self.relocations.iter().any(|relocation| relocation.kind == RelocationKind::Absolute64);
        let section = if has_pointers { Section::ReadOnlyPointers } else { Section::ReadOnly };
        self.bytes.resize(self.bytes.len().next_multiple_of(WORD), 0);
        Atom::new(name, section, WORD as u32, self.bytes).with_relocations(self.relocations)
    }

    pub fn put_text(&mut self, assembler: &mut Assembler<'_, '_>, offset: usize, id: TextId) {
        match text::short(assembler.inputs.spine.text(id)) {
            Some(short) => self.put(offset, short.0),
            None => self.point(offset, assembler.symbol(&Symbol::Text(id)), Tag::Text.bits()),
        }
    }
}

pub(crate) fn define(assembler: &mut Assembler<'_, '_>, symbol: &Symbol) -> Atom<'static> {
    let (spine, facts) = (assembler.inputs.spine, assembler.inputs.facts);
    let function_name = |site| {
        let body = spine.body(facts.site(site).function());
        format!("{}:{}", body.module.path, body.name())
    };
    let (name, data) = match *symbol {
        Symbol::Code(_) | Symbol::Key(_) => unreachable!("code is no datum, and a key is a text"),
        Symbol::FunctionOfC(_) | Symbol::CallOfC(..) => unreachable!("C's functions are no data"),
        Symbol::ExpectedShape(_) => unreachable!("the expected shapes are defined together"),
        Symbol::Regex(_) => unreachable!("the regexes are defined together"),
        Symbol::Text(id) => (
            format!("text {:?}", spine.text(id).chars().take(NAME_LENGTH).collect::<String>()),
            long_text(spine.text(id)),
        ),
        Symbol::Shape(id) => {
            let keys: Vec<&str> = facts.layouts[id].keys.iter().map(|&key| spine.text(key)).collect();
            let mut data = methods(assembler, &facts.layouts[id]);
            data.extend(record_shape(assembler, &facts.layouts[id]));
            (format!("shape {{{}}}", keys.join(", ")), data)
        }
        Symbol::FunctionShape(site) => {
            let (body, mut data) = (spine.body(facts.site(site).function()), plain_shape(facts.layout(site)));
            data.put(offset_of!(Shape, length), body.code.record.length as u8);
            data.put(offset_of!(Shape, flags), if body.is_builtin() { Shape::BUILTIN } else { 0 });
            if let Some(entry) = facts.site(site).entry {
                data.point(offset_of!(Shape, code), assembler.symbol(&Symbol::Code(entry)), 0);
            }
            (format!("shape of {}", function_name(site)), data)
        }
        Symbol::StaticFunction(site) => {
            let mut data = Data::zeroed(size_of::<Header>());
            data.point(0, assembler.symbol(&Symbol::FunctionShape(site)), Header::STATIC);
            (format!("closure of {}", function_name(site)), data)
        }
        Symbol::Literals(ref literals) => {
            let mut data = Data::zeroed(literals.len() * WORD);
            for (index, &literal) in literals.iter().enumerate() {
                match literal {
                    Literal::Word(bits) => data.put(index * WORD, bits),
                    Literal::Text(id) => data.put_text(assembler, index * WORD, id),
                }
            }
            ("array literal".into(), data)
        }
        Symbol::Steps(ref steps) => {
            let mut data = Data::default();
            data.append(steps);
            ("float checks".into(), data)
        }
    };
    data.into_atom(name)
}

pub(crate) fn initial_values(values: &[pit_image::InitialValue]) -> Atom<'static> {
    let values = Vec::from_iter(values.iter().filter(|value| value.size > 0));
    let mut data = Data::zeroed((values.len() + 1) * size_of::<InitialValue>());
    for (start, value) in (0..).step_by(size_of::<InitialValue>()).zip(values) {
        let fields = [offset_of!(InitialValue, variable), offset_of!(InitialValue, constant)];
        for (field, target) in fields.into_iter().zip([value.variable, value.constant]) {
            data.relocate(start + field, RelocationKind::Relative32, target, field as i64);
        }
        data.put(start + offset_of!(InitialValue, size), value.size as u32);
    }
    data.into_atom("initial values".into())
}

pub(crate) fn long_text(text: &str) -> Data {
    let points: Vec<u32> = text.chars().map(u32::from).collect();
    match points.iter().map(|&point| u8::try_from(point)).collect::<Result<Vec<u8>, _>>() {
        Ok(narrow) => narrow_text(&narrow),
        Err(_) => text_object(u64::from(text::hash_wide(&points)) | Header::WIDE, &points),
    }
}

pub(crate) fn narrow_text(characters: &[u8]) -> Data {
    text_object(text::hash_narrow(characters).into(), characters)
}

fn text_object(hash_and_width: u64, characters: &[impl NoUninit]) -> Data {
    let mut data = Data::zeroed(size_of::<Text>());
    data.put(offset_of!(Text, header), Header::new(Form::Text, hash_and_width | Header::STATIC).0);
    data.put(offset_of!(Text, length), characters.len() as u64);
    data.append(characters);
    data
}

fn plain_shape(layout: &Layout) -> Data {
    let mut data = Data::zeroed(size_of::<Shape>());
    data.put(offset_of!(Shape, raw), layout.raw);
    data.put(offset_of!(Shape, words), layout.words);
    data
}

/// How far into its atom a thing's address is.
pub(crate) fn offset_in_atom(facts: &Facts, owner: &Owner) -> usize {
    if let &Owner::Symbol(Symbol::Shape(id)) = owner { facts.layouts[id].methods.len() * WORD } else { 0 }
}

fn methods(assembler: &mut Assembler<'_, '_>, layout: &Layout) -> Data {
    let mut data = Data::default();
    for method in layout.methods.iter().rev() {
        let offset = data.append(&[0u64]);
        match method.and_then(|method| method.function) {
            Some(site) => data.point(offset, assembler.symbol(&Symbol::StaticFunction(site)), 0),
            None => data.put(offset, Value::NULL.0.wrapping_sub(Tag::Function.bits())),
        }
    }
    data
}

/// A cell's shape is that of a record with no keys.
fn record_shape(assembler: &mut Assembler<'_, '_>, layout: &Layout) -> Data {
    let keys: Vec<&str> = layout.keys.iter().map(|&key| assembler.inputs.spine.text(key)).collect();
    let hashes: Vec<u32> = keys.iter().map(|key| text::hash(key)).collect();
    let (places, mask) = shape::place_entries(&hashes, if layout.is_searched { 0..=2 } else { 0..=0 });

    let mut data = plain_shape(layout);
    data.put(offset_of!(Shape, slots), keys.len() as u8);
    let stored = layout.hosting.map_or(keys.len(), |hosting| hosting.slots as usize);
    data.put(offset_of!(Shape, length), (keys.len() - stored) as u8);
    let flags = u8::from(layout.is_open) * Shape::OPEN + u8::from(layout.inherits) * Shape::INHERITS;
    data.put(offset_of!(Shape, flags), flags);
    data.put(offset_of!(Shape, mask), mask);
    for place in 0..=mask {
        let (start, slot) = (data.append(&[0u8; size_of::<Entry>()]), places.iter().position(|&other| other == place));
        let occupied = |slot: usize| {
            Entry::new(Value::NULL, hashes[slot], slot, slot >= stored || layout.word(slot as u32).is_raw)
        };
        let entry = slot.map_or(Entry::empty(keys.len(), flags), occupied);
        match slot {
            Some(slot) => data.put_text(assembler, start + offset_of!(Entry, key), layout.keys[slot]),
            None => data.put(start + offset_of!(Entry, key), entry.key.0),
        }
        data.put(start + offset_of!(Entry, hash), entry.hash);
        data.put(start + offset_of!(Entry, slot), entry.slot);
        data.put(start + offset_of!(Entry, offset), entry.offset);
    }
    // The order of UTF-8 is the order of code points.
    let mut sorted: Vec<(&str, u8)> = keys.into_iter().zip(places).collect();
    sorted.sort_unstable();
    sorted.into_iter().for_each(|(_, place)| _ = data.append(&[place]));
    data
}

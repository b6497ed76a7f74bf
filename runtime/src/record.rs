//! Records: the slots of a shape, a table for other keys, and a prototype.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use pit_abi::Value;
use pit_abi::object::Header;
use pit_abi::shape::Shape;
use pit_abi::text::hash_short;
use pit_abi::value::Tag;

use crate::heap::object::Object;
use crate::table::Table;
use crate::{Actor, Array, shapes, text};

/// A key and its value.
pub type Field = (Value, Value);

/// A view of a record. Keys must be texts, and the methods that change it leave the stone check to the caller.
#[derive(Clone, Copy)]
pub struct Record(pub(crate) Object);

enum FieldLocation {
    Slot(usize),
    Entry(Table, usize),
    Nowhere,
}

impl Record {
    #[inline(always)]
    pub fn of(value: Value) -> Option<Self> {
        Object::tagged(value, Tag::Record).map(Self)
    }

    /// An empty record that will keep its keys in a table.
    #[inline]
    pub fn new(actor: &mut Actor) -> Self {
        Self::with_shape(actor, shapes::dictionary(), [])
    }

    /// An empty record whose prototype is a record or null.
    pub fn inheriting(actor: &mut Actor, prototype: Value) -> Self {
        Self::with_shape(actor, shapes::heir(), [Value::NULL, prototype])
    }

    /// A record whose first slots hold these values, and whose other words are null. The shape has no raw slots.
    #[inline]
    pub fn with_shape(actor: &mut Actor, shape: &'static Shape, slots: impl IntoIterator<Item = Value>) -> Self {
        Self(actor.new_shaped(shape, slots))
    }

    /// A record of these fields, with a cached shape if there is one. The last of equal keys wins, and null removes.
    #[inline]
    pub fn from_fields(actor: &mut Actor, fields: &[Field]) -> Self {
        match shapes::cached(fields.iter().map(|field| field.0)) {
            Some(shape) => Self::with_shape(actor, shape, fields.iter().map(|field| field.1)),
            None => {
                let record = Self::new(actor);
                record.set_all(actor, fields);
                record
            }
        }
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        self.0.reference(Tag::Record)
    }

    #[inline(always)]
    pub fn shape(self) -> &'static Shape {
        self.0.shape()
    }

    #[inline(always)]
    pub fn is_stone(self) -> bool {
        self.0.has(Header::STONE)
    }

    #[inline(always)]
    pub fn prototype(self) -> Option<Self> {
        if self.shape().flags & Shape::INHERITS == 0 { None } else { Self::of(self.last_word()) }
    }

    #[inline(always)]
    pub(crate) fn last_word(self) -> Value {
        Value(self.0.word(self.shape().words as usize))
    }

    /// The value under a key, own or inherited, or null.
    #[inline(always)]
    pub fn get(self, key: Value) -> Value {
        if key.is_reference() { self.get_long(key) } else { self.get_at(self.locate_short(key), key) }
    }

    #[inline(never)]
    fn get_long(self, key: Value) -> Value {
        self.get_at(self.locate_long(key), key)
    }

    #[inline(always)]
    fn get_at(self, location: Option<FieldLocation>, key: Value) -> Value {
        let found = match location {
            Some(FieldLocation::Slot(slot)) => self.slot(slot),
            Some(FieldLocation::Entry(table, entry)) => return table.value(entry),
            Some(FieldLocation::Nowhere) => Value::NULL,
            None => return self.get_in_general(key),
        };
        if found.is_null() && self.shape().flags & Shape::INHERITS != 0 { self.get_in_general(key) } else { found }
    }

    #[inline(always)]
    fn locate_short(self, key: Value) -> Option<FieldLocation> {
        self.try_locate(key, hash_short(key), |_| Some(false))
    }

    /// It serves the program's own keys, and most others of up to 16 characters.
    #[inline(always)]
    fn locate_long(self, key: Value) -> Option<FieldLocation> {
        let hash = text::try_hash(key)?;
        let equals = |other: Value| if other.is_reference() { text::try_equal(key, hash, other) } else { Some(false) };
        self.try_locate(key, hash, equals)
    }

    /// Where a key is, if `equals` can tell it from other words. It makes no call, so that its callers save few registers.
    #[inline(always)]
    fn try_locate(self, key: Value, hash: u32, equals: impl Fn(Value) -> Option<bool> + Copy) -> Option<FieldLocation> {
        if let Some(slot) = shapes::try_slot_of(self.shape(), key, hash, equals)? {
            return Some(FieldLocation::Slot(slot));
        }
        let Some(table) = self.table() else { return Some(FieldLocation::Nowhere) };
        let entry = table.try_entry(key, hash, equals)?;
        Some(entry.map_or(FieldLocation::Nowhere, |entry| FieldLocation::Entry(table, entry)))
    }

    #[inline(never)]
    fn get_in_general(mut self, key: Value) -> Value {
        let hash = text::hash(key);
        loop {
            let value = self.lookup(key, hash);
            if !value.is_null() {
                return value;
            }
            match self.prototype() {
                Some(prototype) => self = prototype,
                None => return value,
            }
        }
    }

    /// The record's own value under a key, or null.
    #[inline]
    pub fn own(self, key: Value) -> Value {
        self.lookup(key, text::hash(key))
    }

    #[inline(always)]
    fn lookup(self, key: Value, hash: u32) -> Value {
        match shapes::slot_of(self.shape(), key, hash) {
            Some(slot) => self.slot(slot),
            None => self.table().map_or(Value::NULL, |table| table.get(key, hash)),
        }
    }

    /// Stores a value, or with null, removes the key. Removing does not allocate.
    #[inline(always)]
    pub fn set(self, actor: &mut Actor, key: Value, value: Value) {
        if key.is_reference() {
            self.set_long(actor, key, value)
        } else {
            self.set_at(actor, self.locate_short(key), key, value)
        }
    }

    #[inline(never)]
    fn set_long(self, actor: &mut Actor, key: Value, value: Value) {
        self.set_at(actor, self.locate_long(key), key, value);
    }

    #[inline(always)]
    fn set_at(self, actor: &mut Actor, location: Option<FieldLocation>, key: Value, value: Value) {
        match location {
            Some(FieldLocation::Slot(slot)) => self.set_slot(actor, slot, value),
            Some(FieldLocation::Entry(table, entry)) if !value.is_null() => table.set_value(actor, entry, value),
            _ => self.set_in_general(actor, key, value),
        }
    }

    #[inline(never)]
    fn set_in_general(self, actor: &mut Actor, key: Value, value: Value) {
        let hash = text::hash(key);
        if let Some(slot) = shapes::slot_of(self.shape(), key, hash) {
            return self.set_slot(actor, slot, value);
        }
        match self.table() {
            Some(table) if value.is_null() => _ = table.remove(actor, key, hash),
            Some(table) if table.try_set(actor, key, hash, value) => {}
            None if value.is_null() => {}
            _ => self.set_in_larger_table(actor, key, value),
        }
    }

    #[inline(never)]
    fn set_in_larger_table(self, actor: &mut Actor, key: Value, value: Value) {
        assert!(self.is_open(), "a key was stored in a record that has no room for it");
        let table = Table::insert(actor, self.table_word(), key, value);
        self.set_table_word(actor, table);
    }

    /// Stores the fields in order.
    #[inline(never)]
    pub fn set_all(self, actor: &mut Actor, fields: &[Field]) {
        self.reserve(actor, fields.len());
        fields.iter().for_each(|&(key, value)| self.set(actor, key, value));
    }

    /// Makes room for this many keys. Filling a table in another's order is quadratic if it has to grow meanwhile.
    pub fn reserve(self, actor: &mut Actor, count: usize) {
        let beyond_slots = count.saturating_sub(self.shape().slots.into());
        if self.is_open() && beyond_slots > 0 {
            let table = Table::with_room(actor, self.table_word(), beyond_slots);
            self.set_table_word(actor, table.word());
        }
    }

    /// The value in a slot that the shape has. Null means that the key is absent.
    #[inline(always)]
    pub fn slot(self, slot: usize) -> Value {
        if self.is_own_method(slot) {
            return self.0.reference(Tag::Function);
        }
        let word = self.0.word(1 + slot);
        if self.is_raw(slot) { Value::number(f64::from_bits(word)) } else { Value(word) }
    }

    #[inline(always)]
    fn is_own_method(self, slot: usize) -> bool {
        slot + usize::from(self.shape().length) >= self.shape().slots.into()
    }

    #[inline(always)]
    fn is_null_at(self, slot: usize) -> bool {
        if self.is_own_method(slot) {
            return false;
        }
        let word = self.0.word(1 + slot);
        if self.is_raw(slot) { !f64::from_bits(word).is_finite() } else { word == Value::NULL.0 }
    }

    #[inline(always)]
    pub fn set_slot(self, actor: &mut Actor, slot: usize, value: Value) {
        if self.is_raw(slot) {
            self.0.set_word(1 + slot, value.as_number().unwrap_or(f64::NAN).to_bits());
        } else {
            self.0.set_word(1 + slot, value.0);
            actor.stored_value(self.0, slot, value);
        }
    }

    #[inline(always)]
    fn is_raw(self, slot: usize) -> bool {
        self.shape().raw >> slot & 1 != 0
    }

    #[inline(always)]
    fn is_open(self) -> bool {
        self.shape().flags & Shape::OPEN != 0
    }

    #[inline(always)]
    fn table_word(self) -> Value {
        Value(self.0.word(1 + usize::from(self.shape().slots)))
    }

    fn set_table_word(self, actor: &mut Actor, table: Value) {
        self.0.set_word(1 + usize::from(self.shape().slots), table.0);
        actor.stored_value(self.0, 0, table);
    }

    #[inline(always)]
    fn table(self) -> Option<Table> {
        if self.is_open() { Table::of(self.table_word()) } else { None }
    }

    #[inline(always)]
    pub(crate) fn has_table(self) -> bool {
        self.table().is_some()
    }

    #[inline]
    fn slot_fields(self) -> impl Iterator<Item = Field> {
        let fields = shapes::sorted_entries(self.shape()).map(move |entry| (entry.key, self.slot(entry.slot as usize)));
        fields.filter(|(_, value)| !value.is_null())
    }

    /// The array of the own keys, in order.
    #[inline]
    pub fn keys(self, actor: &mut Actor) -> Array {
        #[inline(never)]
        fn in_general(actor: &mut Actor, record: Record) -> Array {
            Array::collect(actor, record.count(), record.sorted_fields().map(|(key, _)| key))
        }
        // Most records have all the keys of their shape and no others, so no key needs a look at its slot.
        let shape = self.shape();
        if self.has_table() || (0..shape.slots.into()).any(|slot| self.is_null_at(slot)) {
            return in_general(actor, self);
        }
        Array::mapped(actor, shapes::sorted_entries(shape), |_, entry| entry.key)
    }

    /// The number of own fields.
    pub fn count(self) -> usize {
        (0..self.shape().slots.into()).filter(|&slot| !self.is_null_at(slot)).count()
            + self.table().map_or(0, Table::count)
    }

    /// Whether it may hold or inherit from something that passes a test. It looks only at the record's own words.
    #[inline(always)]
    pub(crate) fn may_hold(self, test: impl Fn(Value) -> bool) -> bool {
        let mut slots = 0..self.shape().slots.into();
        self.has_table()
            || slots.any(|slot| !self.is_raw(slot) && test(self.slot(slot)))
            || self.prototype().is_some_and(|it| test(it.value()))
    }

    /// The own fields, in no order.
    #[inline]
    pub fn fields(self) -> impl Iterator<Item = Field> {
        self.slot_fields().chain(self.table().into_iter().flat_map(Table::entries))
    }

    /// The own fields, in the order of their keys.
    #[inline]
    pub fn sorted_fields(self) -> impl Iterator<Item = Field> {
        let has_table = self.has_table();
        let mut sorted = if has_table { self.sort_fields() } else { Vec::new() }.into_iter();
        let mut slots = self.slot_fields();
        core::iter::from_fn(move || if has_table { sorted.next().map(|(_, field)| field) } else { slots.next() })
    }

    #[inline(never)]
    fn sort_fields(self) -> Vec<(u64, Field)> {
        let mut fields = Vec::with_capacity(self.count());
        self.fields().for_each(|field| fields.push((text::sort_prefix(field.0), field)));
        merge_sort(
            fields,
            |left, right| if left.0 == right.0 { key_precedes(left.1, right.1) } else { left.0 < right.0 },
        )
    }
}

#[inline(never)]
fn key_precedes(left: Field, right: Field) -> bool {
    text::compare(left.0, right.0).is_lt()
}

/// Every image can display a record, and the standard sort is ten times the size of this one.
#[inline(always)]
fn merge_sort<T: Copy>(mut items: Vec<T>, precedes: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let (mut merged, mut width) = (items.clone(), 1);
    while width < items.len() {
        for (pair, places) in items.chunks(2 * width).zip(merged.chunks_mut(2 * width)) {
            // Each step waits for the last, so a whole pair is merged from both ends at once.
            let (front, back) = places.split_at_mut(if pair.len() == 2 * width { width } else { pair.len() });
            let ((mut left, mut right), mut ends) = ((0, width), (width, pair.len()));
            let mut back = back.iter_mut().rev();
            for place in front {
                let takes_right = right < pair.len() && (left == width || precedes(&pair[right], &pair[left]));
                *place = pair[select_unpredictable(takes_right, right, left)];
                (left, right) = (left + usize::from(!takes_right), right + usize::from(takes_right));
                let Some(place) = back.next() else { continue };
                let takes_left = precedes(&pair[ends.1 - 1], &pair[ends.0 - 1]);
                *place = pair[select_unpredictable(takes_left, ends.0, ends.1) - 1];
                ends = (ends.0 - usize::from(takes_left), ends.1 - usize::from(!takes_left));
            }
        }
        core::mem::swap(&mut items, &mut merged);
        width *= 2;
    }
    items
}

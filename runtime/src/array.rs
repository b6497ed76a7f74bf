//! Arrays, of every kind of element.

use core::mem::MaybeUninit;
use core::ops::Range;
use core::slice;

use pit_abi::Value;
use pit_abi::object::{self, Elements, Form, Header, Storage, WORD};
use pit_abi::value::{DOUBLE_BIAS, Tag};

use crate::heap::object::Object;
use crate::system::{memory, out_of_memory, vectors};
use crate::{Actor, LONGEST};

const STORAGE: usize = core::mem::offset_of!(object::Array, storage) / WORD;
const KINDS: [Elements; 5] = [Elements::Any, Elements::Float, Elements::Int32, Elements::Byte, Elements::Logical];
const LEAST_CAPACITY: usize = 4;
/// The most elements in a [small](Array::small) array.
const SMALL: usize = 16;

/// A view of an array. The methods that change it leave the stone check to the caller.
#[derive(Clone, Copy)]
pub struct Array(pub(crate) Object);

impl Array {
    pub(crate) const SIZE: usize = size_of::<object::Array>();

    #[inline(always)]
    pub fn of(value: Value) -> Option<Self> {
        Object::tagged(value, Tag::Array).map(Self)
    }

    /// An empty array with room for this many values.
    #[inline]
    pub fn new(actor: &mut Actor, capacity: usize) -> Self {
        Self::with_elements(actor, Elements::Any, capacity)
    }

    #[inline]
    pub fn with_elements(actor: &mut Actor, elements: Elements, capacity: usize) -> Self {
        let array = Self(actor.allocate(Self::SIZE));
        array.0.set_word(0, Header::new(Form::Array, elements as u64).0);
        array.set_len(0);
        array.set_storage(if capacity == 0 {
            Self::empty_storage(elements)
        } else {
            new_storage(actor, elements, capacity)
        });
        array
    }

    /// [`Self::with_elements`] for an engine, which has its roots in order: this may collect first.
    #[inline]
    pub fn reserve(actor: &mut Actor, elements: Elements, capacity: usize) -> Self {
        actor.make_room(storage_size(elements, capacity));
        Self::with_elements(actor, elements, capacity)
    }

    /// An empty array, if the capacity is an integer from 1 to `SMALL` and the nursery has room for the largest such.
    #[inline(always)]
    pub fn small(actor: &mut Actor, elements: Elements, capacity: Value) -> Option<Self> {
        let capacity = Some(capacity.0 as usize).filter(|capacity| (1..=SMALL).contains(capacity))?;
        let most = Self::SIZE + Storage::size(Elements::Any, SMALL);
        let array = Self(actor.try_allocate(Self::SIZE + Storage::size(elements, capacity), most)?);
        let storage = Object(array.0.0 + Self::SIZE);
        array.0.set_word(0, Header::new(Form::Array, elements as u64).0);
        storage.set_word(0, Storage::header(elements, capacity).0);
        array.set_len(0);
        array.set_storage(storage);
        Some(array)
    }

    /// The same, filled with a value.
    #[inline(always)]
    pub fn small_of(actor: &mut Actor, count: Value, value: Value) -> Option<Self> {
        let array = Self::small(actor, Elements::Any, count)?;
        // SAFETY: what lies past the storage is free room in the nursery. Filling it too saves a branch on the count.
        unsafe { array.data::<[Value; SMALL]>().write([value; SMALL]) };
        array.set_len(count.0 as usize);
        Some(array)
    }

    #[inline]
    pub fn from_slice(actor: &mut Actor, values: &[Value]) -> Self {
        let array = Self::new(actor, values.len());
        // SAFETY: the storage is new, and has room for the values.
        unsafe { memory::copy(values.as_ptr().cast(), array.data(), size_of_val(values)) };
        array.set_len(values.len());
        array
    }

    /// An array of values that exist already, or need no object.
    #[inline]
    pub(crate) fn collect(actor: &mut Actor, capacity: usize, values: impl Iterator<Item = Value>) -> Self {
        let array = Self::new(actor, capacity);
        // SAFETY: the storage is new, and has room for that many values.
        let room = unsafe { slice::from_raw_parts_mut(array.data::<MaybeUninit<Value>>(), capacity) };
        array.set_len(
            room.iter_mut().zip(values).map(|(place, value)| place.write(value)).fold(0, |count, _| count + 1),
        );
        array
    }

    /// An array of what `make` gives for each item.
    #[inline(always)]
    pub(crate) fn mapped<Item>(
        actor: &mut Actor,
        items: impl ExactSizeIterator<Item = Item>,
        mut make: impl FnMut(&mut Actor, Item) -> Value,
    ) -> Self {
        let (capacity, mut length) = (items.len(), 0);
        let array = Self::new(actor, capacity);
        let data = array.data::<Value>();
        for item in items.take(capacity) {
            // SAFETY: the storage has room for that many values. It is young, so it needs no barrier.
            unsafe { data.add(length).write(make(actor, item)) };
            length += 1;
        }
        array.set_len(length);
        array
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        self.0.reference(Tag::Array)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.length()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn is_stone(self) -> bool {
        self.0.has(Header::STONE)
    }

    #[inline(always)]
    pub fn elements(self) -> Elements {
        // SAFETY: the low byte of an array's header is its `Elements`.
        unsafe { core::mem::transmute::<u8, Elements>(self.0.word(0) as u8) }
    }

    /// The element at an index, or null if there is none.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        if index >= self.len() {
            return Value::NULL;
        }
        // SAFETY: the elements below the length are initialised, and of the array's kind.
        unsafe {
            if self.elements() == Elements::Any {
                return *self.data::<Value>().add(index);
            }
            match self.elements() {
                Elements::Float => Value::number(*self.data::<f64>().add(index)),
                Elements::Int32 => Value::integer((*self.data::<i32>().add(index)).into()),
                Elements::Byte => Value::integer((*self.data::<u8>().add(index)).into()),
                _ => Value(Value::NULL.0 | u64::from(*self.data::<u8>().add(index))),
            }
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |index| self.get(index))
    }

    /// The elements, if they are held as values. The slice is good until the array changes.
    #[inline]
    pub fn as_values(&self) -> Option<&[Value]> {
        // SAFETY: the elements below the length are initialised values.
        (self.elements() == Elements::Any).then(|| unsafe { slice::from_raw_parts(self.data(), self.len()) })
    }

    /// The first index, at or after `from`, of an element that equals a finite number.
    pub(crate) fn position(self, number: f64, from: usize) -> Option<usize> {
        fn rest<'a, T>(array: Array, from: usize) -> Option<&'a [T]> {
            // SAFETY: the elements below the length are initialised, and `T` is their type.
            unsafe { slice::from_raw_parts(array.data::<T>(), array.len()) }.get(from..)
        }
        let whole = Some(number as i32).filter(|&whole| f64::from(whole) == number);
        let distance = match self.elements() {
            Elements::Int32 => {
                let whole = whole?;
                vectors::position::<64, i32>(rest(self, from)?, move |element| element == whole)
            }
            Elements::Byte => memchr::memchr(whole?.try_into().ok()?, rest(self, from)?),
            Elements::Logical => None,
            kind @ (Elements::Any | Elements::Float) => {
                // A whole number may be held as an integer or as a double, and a zero with either sign.
                let bias = if kind == Elements::Any { DOUBLE_BIAS } else { 0 };
                let double = if number == 0.0 { bias } else { number.to_bits() + bias };
                let (usual, sign) =
                    (if bias == 0 { double } else { Value::number(number).0 }, u64::from(number == 0.0) << 63);
                let is_equal = move |word: u64| (word == usual) | (word & !sign == double);
                vectors::position::<32, u64>(rest(self, from)?, is_equal)
            }
        };
        Some(from + distance?)
    }

    /// Replaces an element that exists.
    #[inline(always)]
    pub fn set(self, actor: &mut Actor, index: usize, value: Value) {
        assert!(index < self.len());
        self.write(index..index + 1, value);
        actor.stored_value(self.0, index, value);
    }

    #[inline(always)]
    pub fn push(self, actor: &mut Actor, value: Value) {
        let index = self.lengthen(actor, 1).start;
        self.write(index..index + 1, value);
        actor.stored_value(self.0, index, value);
    }

    /// Appends integers to an array that holds values.
    #[inline(always)]
    pub(crate) fn push_indexes<const N: usize>(self, actor: &mut Actor, indexes: [usize; N]) {
        assert!(self.elements() == Elements::Any);
        let start = self.lengthen(actor, N).start;
        // SAFETY: the array now has those elements. An integer is its own value, and needs no barrier.
        unsafe { self.data::<Value>().add(start).cast::<[usize; N]>().write(indexes) };
    }

    /// Removes the last element. An empty array gives null.
    #[inline]
    pub fn pop(self) -> Value {
        let length = self.len().saturating_sub(1);
        let last = self.get(length);
        self.set_len(length);
        last
    }

    /// Appends copies of a value.
    pub fn fill(self, actor: &mut Actor, count: usize, value: Value) {
        let added = self.lengthen(actor, count);
        self.write(added.clone(), value);
        if value.is_reference() {
            actor.stored(self.0, added);
        }
    }

    /// Appends some elements of an array, which may be this one.
    pub fn extend(self, actor: &mut Actor, source: Self, range: Range<usize>) {
        assert!(range.start <= range.end && range.end <= source.len());
        let added = self.lengthen(actor, range.len());
        if self.elements() == source.elements() {
            let shift = self.elements().size_shift();
            // SAFETY: both runs are within their storages, and the new one lies past any old element.
            unsafe {
                let (from, to) = (source.data::<u8>().add(range.start << shift), self.data::<u8>());
                memory::copy(from, to.add(added.start << shift), range.len() << shift);
            }
        } else {
            added.clone().zip(range).for_each(|(to, from)| self.write(to..to + 1, source.get(from)));
        }
        if source.elements() == Elements::Any {
            actor.stored(self.0, added);
        }
    }

    /// Adds uninitialised elements, and gives their indexes.
    #[inline(always)]
    pub(crate) fn lengthen(self, actor: &mut Actor, count: usize) -> Range<usize> {
        let added = self.len()..self.len() + count;
        if added.end > self.capacity() {
            self.grow(actor, added.end);
        }
        self.set_len(added.end);
        added
    }

    #[inline(never)]
    pub(crate) fn grow(self, actor: &mut Actor, needed: usize) {
        let elements = self.elements();
        // A small array that grows at all mostly goes on, and each step is a call.
        let factor = if self.capacity() <= 2 * LEAST_CAPACITY { 4 } else { 2 };
        let capacity = (factor * self.capacity()).clamp(2 * LEAST_CAPACITY, LONGEST).max(needed);
        let (old_size, size) = (Storage::size(elements, self.capacity()), storage_size(elements, capacity));
        if let Some(storage) = actor.grow_in_place(self.storage(), old_size, size) {
            storage.set_word(
                0,
                storage.word(0) - storage.header().payload() + Storage::header(elements, capacity).payload(),
            );
            return self.set_storage(storage);
        }
        let storage = new_storage(actor, elements, capacity);
        // SAFETY: the new storage is larger than the old.
        unsafe { memory::copy(self.data(), storage.at(1), self.len() << elements.size_shift()) };
        self.set_storage(storage);
        actor.rewrote(self.0);
    }

    /// Sets elements that are below the length, with no barrier. The linker has proved that the value fits the kind.
    #[inline(always)]
    fn write(self, range: Range<usize>, value: Value) {
        #[inline(always)]
        fn fill<T: Copy>(array: Array, range: Range<usize>, element: T) {
            // Reading the address once, outside the loop, lets the compiler use `memset` or vector stores.
            let data = array.data::<T>();
            // SAFETY: the range is within the storage, whose elements are of this type.
            range.for_each(|index| unsafe { data.add(index).write(element) });
        }
        if self.elements() == Elements::Any {
            return fill(self, range, value);
        }
        let number = value.as_number().unwrap_or(f64::NAN);
        match self.elements() {
            Elements::Float => fill(self, range, number),
            Elements::Int32 => fill(self, range, number as i32),
            Elements::Byte => fill(self, range, number as u8),
            _ => fill(self, range, value.0 as u8),
        }
    }

    #[inline(always)]
    pub(crate) fn set_len(self, length: usize) {
        self.0.set_word(1, length as u64);
    }

    #[inline(always)]
    pub(crate) fn capacity(self) -> usize {
        (self.storage().header().payload() >> Storage::CAPACITY_SHIFT) as usize
    }

    #[inline(always)]
    pub(crate) fn data<T>(self) -> *mut T {
        self.storage().at(1)
    }

    #[inline(always)]
    pub(crate) fn storage(self) -> Object {
        Object(self.0.word(STORAGE) as usize)
    }

    #[inline(always)]
    pub(crate) fn set_storage(self, storage: Object) {
        self.0.set_word(STORAGE, storage.0 as u64);
    }

    /// The storage that all arrays of no capacity can share.
    #[inline]
    pub(crate) fn empty_storage(elements: Elements) -> Object {
        static EMPTY: [u64; KINDS.len()] = {
            let (mut headers, mut index) = ([0; KINDS.len()], 0);
            while index < KINDS.len() {
                headers[KINDS[index] as usize] = Storage::header(KINDS[index], 0).0 | Header::STATIC;
                index += 1;
            }
            headers
        };
        Object(&raw const EMPTY[elements as usize] as usize)
    }
}

#[inline]
fn storage_size(elements: Elements, capacity: usize) -> usize {
    if capacity > LONGEST { out_of_memory() } else { Storage::size(elements, capacity) }
}

#[inline]
fn new_storage(actor: &mut Actor, elements: Elements, capacity: usize) -> Object {
    let storage = actor.allocate(storage_size(elements, capacity));
    storage.set_word(0, Storage::header(elements, capacity).0);
    storage
}

//! The memory of one run: what the function has made and stored. The world supplies the rest.

use std::collections::BTreeMap;

use pit_abi::Value;
use pit_abi::value::Tag;
use rustc_hash::FxHashMap;

use super::world::{self, FIRST_NEW, World, digest};
use crate::ir::{Regions, SymbolRef};

/// How far a digest follows references from new objects.
const DIGEST_DEPTH: u32 = 3;

/// What a word of memory holds.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub bits: u64,
    pub is_float: bool,
}

/// A word of an object, an element of an array or, with no object, a module variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Address {
    pub object: u64,
    pub index: u64,
}

struct NewObject {
    /// An array has none.
    shape: Option<SymbolRef>,
    is_stone: bool,
    cells: Vec<Cell>,
}

#[derive(Default)]
pub(super) struct Heap {
    /// What the function has stored in the world's objects and variables.
    changes: BTreeMap<Address, Cell>,
    /// The one set of regions through which each place, or each array as a whole, has been seen.
    regions: FxHashMap<Address, Regions>,
    /// The lengths of the world's arrays that the function has resized.
    lengths: BTreeMap<u64, u64>,
    made: Vec<NewObject>,
    /// The regions that each call so far may have written.
    overwrites: Vec<Regions>,
}

pub(super) fn is_new(object: u64) -> bool {
    new_index(object).is_some()
}

fn new_index(object: u64) -> Option<usize> {
    world::number_of(Value(object)).checked_sub(FIRST_NEW).map(|index| index as usize)
}

impl Heap {
    pub fn allocate_shaped(&mut self, tag: Tag, shape: SymbolRef, is_stone: bool, cells: Vec<Cell>) -> Value {
        self.allocate(tag, NewObject { shape: Some(shape), is_stone, cells })
    }

    pub fn allocate_array(&mut self, cells: Vec<Cell>) -> Value {
        self.allocate(Tag::Array, NewObject { shape: None, is_stone: false, cells })
    }

    fn allocate(&mut self, tag: Tag, new: NewObject) -> Value {
        let object = world::object(tag.bits(), FIRST_NEW + self.made.len() as u64);
        self.made.push(new);
        object
    }

    fn new_object(&self, object: u64) -> Option<&NewObject> {
        new_index(object).map(|index| &self.made[index])
    }

    pub fn shape(&self, new_object: u64) -> Option<SymbolRef> {
        self.new_object(new_object)?.shape
    }

    /// Gives `None` for one of the world's objects.
    pub fn is_born_stone(&self, object: u64) -> Option<bool> {
        Some(self.new_object(object)?.is_stone)
    }

    /// The length of an array that the function has made or resized.
    pub fn length(&self, array: u64) -> Option<u64> {
        self.new_object(array).map(|new| new.cells.len() as u64).or_else(|| self.lengths.get(&array).copied())
    }

    /// Whether a place has only ever been seen through these regions. In a real program it has.
    pub fn is_in(&mut self, place: Address, regions: Regions) -> bool {
        *self.regions.entry(place).or_insert(regions) == regions
    }

    pub fn get(&self, place: Address) -> Option<Cell> {
        match self.new_object(place.object) {
            Some(new) => new.cells.get(place.index as usize).copied(),
            None => self.changes.get(&place).copied(),
        }
    }

    pub fn set(&mut self, place: Address, cell: Cell) {
        match new_index(place.object) {
            Some(index) => self.made[index].cells[place.index as usize] = cell,
            None => _ = self.changes.insert(place, cell),
        }
    }

    /// Adds an element to an array, at the place just past its end.
    pub fn push(&mut self, end: Address, cell: Cell) {
        if let Some(index) = new_index(end.object) {
            return self.made[index].cells.push(cell);
        }
        self.lengths.insert(end.object, end.index + 1);
        self.changes.insert(end, cell);
    }

    pub fn pop(&mut self, last: Address) {
        if let Some(index) = new_index(last.object) {
            return self.made[index].cells.truncate(last.index as usize);
        }
        self.lengths.insert(last.object, last.index);
        self.changes.remove(&last);
    }

    /// Lets a call change what it may of the world's objects. It leaves new objects and all lengths alone.
    pub fn overwrite(&mut self, writes: Regions) {
        self.overwrites.push(writes);
        let Self { changes, regions, .. } = self;
        changes.retain(|place, _| !regions[place].meets(writes));
    }

    /// How many calls may have written any of the regions.
    pub fn era(&self, regions: Regions) -> usize {
        self.overwrites.iter().filter(|writes| writes.meets(regions)).count()
    }

    /// Of what the function has stored in some regions of one of the world's objects.
    pub fn digest_in(&self, world: &World, object: u64, regions: Regions) -> u64 {
        let cells = self.changes.range(Address { object, index: 0 }..=Address { object, index: u64::MAX });
        let cells = cells.filter(|(place, _)| self.regions[place].meets(regions));
        digest((self.era(regions), cells.map(|(place, &cell)| (place, self.cell(world, cell, 1))).collect::<Vec<_>>()))
    }

    /// Of all that the function has changed in the world.
    pub fn digest(&self, world: &World) -> u64 {
        let cells = self
            .changes
            .iter()
            .fold(0, |all, (place, &cell)| digest((all, place, self.cell(world, cell, DIGEST_DEPTH))));
        self.lengths.iter().fold(cells, |all, length| digest((all, length)))
    }

    /// Of what a value means. A new object counts by its contents, since two runs need not make the same ones.
    pub fn digest_of(&self, world: &World, value: Value) -> u64 {
        self.cell(world, Cell { bits: value.0, is_float: false }, DIGEST_DEPTH)
    }

    fn cell(&self, world: &World, cell: Cell, depth: u32) -> u64 {
        let value = if cell.is_float { Value::number(f64::from_bits(cell.bits)) } else { Value(cell.bits) };
        match value.as_number() {
            Some(number) => digest(Value::number(number)),
            None if value.is_text() => digest(world.characters(value)),
            None if !world::is_object(value) || !is_new(value.0) => digest(value),
            None if depth == 0 => digest(value.kind()),
            None => {
                let NewObject { shape, is_stone, cells } = self.new_object(value.0).expect("it is new");
                cells.iter().fold(digest((value.kind(), shape, is_stone)), |all, &cell| {
                    digest((all, self.cell(world, cell, depth - 1)))
                })
            }
        }
    }
}

//! The memory of one run: what the function has made and stored. The world supplies the rest.

use std::collections::BTreeMap;

use pit_abi::Value;
use pit_abi::value::Tag;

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

#[derive(Default)]
pub(super) struct Heap {
    cells: BTreeMap<Address, Cell>,
    /// The one set of regions through which each place, or each array as a whole, has been seen.
    regions: BTreeMap<Address, Regions>,
    /// The lengths of the arrays that the function has made or resized.
    pub lengths: BTreeMap<u64, u64>,
    /// For each new object, its shape unless it is an array.
    shapes: Vec<Option<SymbolRef>>,
    /// The regions that each call so far may have written.
    overwrites: Vec<Regions>,
}

pub(super) fn is_new(object: u64) -> bool {
    world::number_of(Value(object)) >= FIRST_NEW
}

impl Heap {
    pub fn allocate(&mut self, tag: Tag, shape: Option<SymbolRef>, cells: impl IntoIterator<Item = Cell>) -> Value {
        let object = world::object(tag.bits(), FIRST_NEW + self.shapes.len() as u64);
        self.shapes.push(shape);
        let before = self.cells.len();
        self.cells.extend((0..).zip(cells).map(|(index, cell)| (Address { object: object.0, index }, cell)));
        if tag == Tag::Array {
            self.lengths.insert(object.0, (self.cells.len() - before) as u64);
        }
        object
    }

    pub fn shape(&self, new_object: u64) -> Option<SymbolRef> {
        self.shapes[(world::number_of(Value(new_object)) - FIRST_NEW) as usize]
    }

    /// Whether a place has only ever been seen through these regions. In a real program it has.
    pub fn is_in(&mut self, place: Address, regions: Regions) -> bool {
        *self.regions.entry(place).or_insert(regions) == regions
    }

    pub fn get(&self, place: Address) -> Option<Cell> {
        self.cells.get(&place).copied()
    }

    pub fn set(&mut self, place: Address, cell: Cell) {
        self.cells.insert(place, cell);
    }

    pub fn remove(&mut self, place: Address) {
        self.cells.remove(&place);
    }

    /// Lets a call change what it may of the world's objects. It leaves new objects and all lengths alone.
    pub fn overwrite(&mut self, writes: Regions) {
        self.overwrites.push(writes);
        let Self { cells, regions, .. } = self;
        cells.retain(|place, _| is_new(place.object) || !regions.get(place).is_some_and(|it| it.meets(writes)));
    }

    /// How many calls may have written any of the regions.
    pub fn era(&self, regions: Regions) -> usize {
        self.overwrites.iter().filter(|writes| writes.meets(regions)).count()
    }

    fn cells_of(&self, object: u64) -> impl Iterator<Item = (&Address, &Cell)> {
        self.cells.range(Address { object, index: 0 }..=Address { object, index: u64::MAX })
    }

    /// Of what the function has stored in some regions of one of the world's objects.
    pub fn digest_in(&self, world: &World, object: u64, regions: Regions) -> u64 {
        let cells = self.cells_of(object).filter(|(place, _)| self.regions[place].meets(regions));
        digest((self.era(regions), cells.map(|(place, &cell)| (place, self.cell(world, cell, 1))).collect::<Vec<_>>()))
    }

    /// Of all that the function has changed in the world.
    pub fn digest(&self, world: &World) -> u64 {
        let cells = self.cells.iter().filter(|(place, _)| !is_new(place.object));
        let cells = cells.fold(0, |all, (place, &cell)| digest((all, place, self.cell(world, cell, DIGEST_DEPTH))));
        self.lengths.iter().filter(|&(&array, _)| !is_new(array)).fold(cells, |all, length| digest((all, length)))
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
                let start = digest((value.kind(), self.shape(value.0)));
                self.cells_of(value.0).fold(start, |all, (_, &cell)| digest((all, self.cell(world, cell, depth - 1))))
            }
        }
    }
}

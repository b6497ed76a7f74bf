//! Makes the same random changes to a heap and to its model.

use std::rc::Rc;

use pit_runtime::{Actor, Array, Blob, Cell, Record, Value, text};

use crate::model::{Container, Item, assert_same};

pub const ROOTS: usize = 24;

pub struct Mutator<'a> {
    actor: &'a mut Actor,
    state: u64,
    roots: Vec<Item>,
    containers: Vec<Container>,
}

impl<'a> Mutator<'a> {
    pub fn new(actor: &'a mut Actor, seed: u64) -> Self {
        Self { actor, state: seed, roots: vec![Item::Null; ROOTS], containers: Vec::new() }
    }

    pub fn run(&mut self, steps: usize) {
        for step in 1..=steps {
            self.step();
            if self.actor.collection_due() || self.below(40) == 0 {
                self.actor.collect(&mut []);
            }
            if step % (steps / 20) == 0 {
                let roots = (0..ROOTS).map(|root| self.root(root)).collect();
                assert_same(&self.containers, roots);
            }
        }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % limit
    }

    /// Mostly small, but now and then up to the limit.
    fn size(&mut self, limit: usize) -> usize {
        let limit = [limit, limit / 16, 40].get(self.below(64)).copied().unwrap_or(8);
        self.below(limit)
    }

    fn root(&mut self, index: usize) -> (Value, Item) {
        (*self.actor.variable(index), self.roots[index].clone())
    }

    fn any_root(&mut self) -> (Value, Item) {
        let index = self.below(ROOTS);
        self.root(index)
    }

    fn text(&mut self, string: String) -> (Value, Item) {
        (text::from_str(self.actor, &string), Item::Text(string.into()))
    }

    fn key(&mut self, variety: usize) -> (Value, Rc<str>) {
        let number = self.below(variety);
        let key = format!("{}{number}", ["", "a longer key ", "é", "ƿ", "ÿÿÿÿÿÿÿÿ"][number % 5]);
        (text::from_str(self.actor, &key), key.into())
    }

    fn container(&mut self, value: Value, container: Container) -> (Value, Item) {
        self.containers.push(container);
        (value, Item::Container(self.containers.len() - 1))
    }

    fn operand(&mut self) -> (Value, Item) {
        match self.below(12) {
            0 => (Value::NULL, Item::Null),
            1 => {
                let number = self.below(1000) as f64 / 4.0;
                (Value::number(number), Item::Number(number))
            }
            2 | 3 => {
                let piece = ["a", "é", "xyz", "ƿ"][self.below(4)];
                let count = self.size(20_000);
                self.text(piece.repeat(count))
            }
            4 => {
                let array = Array::new(self.actor, 0);
                self.container(array.value(), Container::Array(Vec::new()))
            }
            5 => {
                let keys: Vec<_> = (0..self.below(5)).map(|_| self.key(6)).collect();
                let fields: Vec<_> = keys.iter().map(|key| (key.0, key.0)).collect();
                let record = Record::from_fields(self.actor, &fields);
                let model = keys.into_iter().map(|(_, key)| (key.clone(), Item::Text(key))).collect();
                self.container(record.value(), Container::Record(model))
            }
            6 if self.below(2) == 0 => {
                let cell = Cell::new(self.actor);
                self.container(cell.value(), Container::Cell(Item::Null))
            }
            6 => {
                let blob = Blob::new(self.actor, 0);
                self.container(blob.value(), Container::Blob(Vec::new()))
            }
            _ => self.any_root(),
        }
    }

    fn step(&mut self) {
        let index = self.below(ROOTS);
        let (target, item) = self.root(index);
        let (value, operand) = self.operand();
        // The higher roots last longer, so that their containers grow old and large.
        let replaces = self.below(2 + index * index) == 0;
        (*self.actor.variable(index), self.roots[index]) = match (item, operand) {
            (Item::Container(container), operand) if !replaces => {
                return self.change(target, container, (value, operand));
            }
            (Item::Text(left), Item::Text(right)) if left.len() < 100_000 => {
                (text::concatenate(self.actor, target, value), Item::Text(format!("{left}{right}").into()))
            }
            (Item::Text(_), _) if !replaces && index.is_multiple_of(4) => return,
            (_, operand) => (value, operand),
        };
    }

    fn change(&mut self, target: Value, index: usize, (value, item): (Value, Item)) {
        let mut container = std::mem::replace(&mut self.containers[index], Container::Cell(Item::Null));
        match &mut container {
            Container::Array(items) => self.change_array(Array::of(target).unwrap(), items, value, item),
            Container::Record(fields) => {
                let record = Record::of(target).unwrap();
                for _ in 0..1 + self.size(6_000) {
                    let (key, name) = self.key(8 + 2 * fields.len().min(1_000));
                    record.set(self.actor, key, value);
                    if item == Item::Null {
                        fields.remove(&name)
                    } else {
                        fields.insert(name, item.clone())
                    };
                }
                if self.below(100) == 0 {
                    for (name, _) in fields.extract_if(.., |name, _| !name.ends_with("11")) {
                        let key = text::from_str(self.actor, &name);
                        record.set(self.actor, key, Value::NULL);
                    }
                }
            }
            Container::Cell(held) => {
                Cell::of(target).unwrap().set(self.actor, value);
                *held = item;
            }
            Container::Blob(bytes) => {
                let (count, byte) = (self.size(300_000), self.below(256) as u8);
                Blob::of(target).unwrap().lengthen(self.actor, 8 * count)[bytes.len()..].fill(byte);
                bytes.resize(bytes.len() + count, byte);
            }
        }
        self.containers[index] = container;
    }

    fn change_array(&mut self, array: Array, items: &mut Vec<Item>, value: Value, item: Item) {
        match self.below(8) {
            0 => {
                array.pop();
                items.pop();
            }
            1 if !matches!(&item, Item::Text(text) if text.len() > 20) => {
                let count = self.size(70_000);
                array.fill(self.actor, count, value);
                items.resize(items.len() + count, item);
            }
            2 => {
                let range = items.len().saturating_sub(self.size(100))..items.len();
                array.extend(self.actor, array, range.clone());
                items.extend_from_within(range);
            }
            3..6 if !items.is_empty() => {
                let index = self.below(items.len());
                array.set(self.actor, index, value);
                items[index] = item;
            }
            _ => {
                array.push(self.actor, value);
                items.push(item);
            }
        }
    }
}

//! What a heap should hold, in plain Rust.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use pit_runtime::{Array, Blob, Cell, Record, Value, text};

#[derive(Clone, PartialEq, Debug)]
pub enum Item {
    Null,
    Number(f64),
    Text(Rc<str>),
    /// An index among the model's containers.
    Container(usize),
}

pub enum Container {
    Array(Vec<Item>),
    Record(BTreeMap<Rc<str>, Item>),
    Cell(Item),
    Blob(Vec<u8>),
}

fn string_of(text: Value) -> Rc<str> {
    String::from_utf8(text::chars(&text).to_utf8()).unwrap().into()
}

/// Asserts that the values are the items, in all their parts, and that they share exactly what the items do.
pub fn assert_same(containers: &[Container], mut pairs: Vec<(Value, Item)>) {
    let mut seen = HashMap::new();
    while let Some((value, item)) = pairs.pop() {
        let index = match item {
            Item::Container(index) => index,
            _ if value.is_text() => {
                assert_eq!(Item::Text(string_of(value)), item);
                continue;
            }
            _ => {
                assert_eq!(value.as_number().map_or(Item::Null, Item::Number), item);
                continue;
            }
        };
        if let Some(earlier) = seen.insert(index, value) {
            assert_eq!(earlier, value);
            continue;
        }
        match &containers[index] {
            Container::Array(items) => {
                let array = Array::of(value).unwrap();
                assert_eq!(array.len(), items.len());
                pairs.extend(array.iter().zip(items.iter().cloned()));
            }
            Container::Record(fields) => {
                let record = Record::of(value).unwrap();
                assert!(record.sorted_fields().map(|(key, _)| string_of(key)).eq(fields.keys().cloned()));
                pairs.extend(record.sorted_fields().map(|(key, _)| record.get(key)).zip(fields.values().cloned()));
            }
            Container::Cell(item) => pairs.push((Cell::of(value).unwrap().get(), item.clone())),
            Container::Blob(bytes) => assert_eq!(Blob::of(value).unwrap().bytes(), bytes),
        }
    }
}

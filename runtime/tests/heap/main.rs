//! Drives the runtime through a mock engine, changing a heap at random and comparing it with a model.

mod model;
mod mutator;

use std::process::Command;

use pit_abi::object::{Elements, Form, Header, Storage};
use pit_abi::value::Tag;
use pit_runtime::natives::access;
use pit_runtime::{Actor, Array, Engine, Function, OwnedActor, Record, Value, shapes, stone, template, text};

use self::mutator::{Mutator, ROOTS};

static ENGINE: Engine = Engine { variables: ROOTS, call: mutate, visit_roots: |_, _| {} };

fn mutate(actor: &mut Actor, _: Value, _: &[Value]) -> Result<Value, pit_runtime::Disrupted> {
    Mutator::new(actor, 99).run(3_000);
    Ok(Value::NULL)
}

#[test]
fn random_changes_agree_with_a_model() {
    for seed in 0..6 {
        Mutator::new(&mut OwnedActor::new(&ENGINE), seed).run(30_000);
    }
}

/// Stress is a setting of the whole process, so this test runs itself again to have one of its own.
#[test]
fn random_changes_agree_under_stress() {
    if std::env::var_os("PIT_GC_STRESS").is_some() {
        let root = Function::immortal(shapes::function(std::ptr::null(), 0, 0, 0));
        return assert_eq!(pit_runtime::run(&ENGINE, root.value(), []), 0);
    }
    for interval in ["1", "7"] {
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child.arg("random_changes_agree_under_stress").env("PIT_GC_STRESS", interval).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}

fn root_array(actor: &mut Actor) -> Array {
    Array::of(*actor.variable(0)).unwrap()
}

#[test]
fn a_large_array_from_generated_code_is_promoted_in_place() {
    const LENGTH: usize = 100_000;
    let actor = &mut *OwnedActor::new(&ENGINE);
    let address = actor.allocate_young(24 + Storage::size(Elements::Any, LENGTH));
    let (array, storage) = (Header::new(Form::Array, 0), Storage::header(Elements::Any, LENGTH));
    // SAFETY: the memory was just allocated, with room for an array and its storage.
    unsafe { (address as *mut [u64; 4]).write([array.0, 0, address as u64 + 24, storage.0]) };
    *actor.variable(0) = Value::reference(Tag::Array, address);
    root_array(actor).fill(actor, LENGTH, Value::TRUE);
    for round in 0..40 {
        let young = text::from_str(actor, &format!("stored in round {round}"));
        root_array(actor).set(actor, round * 2_000, young);
        actor.collect(&mut []);
    }
    let array = root_array(actor);
    assert_eq!(array.as_values().unwrap().as_ptr() as usize, address + 32);
    assert_eq!(text::chars(&array.get(34_000)).to_utf8(), b"stored in round 17");
}

#[test]
fn a_million_links_are_collected_and_frozen_without_recursion() {
    let actor = &mut *OwnedActor::new(&ENGINE);
    for _ in 0..1_000_000 {
        let rest = *actor.variable(0);
        *actor.variable(0) = Array::from_slice(actor, &[rest]).value();
        if actor.collection_due() {
            actor.collect(&mut []);
        }
    }
    stone(*actor.variable(0));
    let links = std::iter::successors(Some(root_array(actor)), |link| Array::of(link.get(0)));
    assert_eq!(links.filter(|link| link.is_stone()).count(), 1_000_000);
}

/// The array takes many slices to mark, and its texts keep crossing from the part that is still to come.
#[test]
fn old_values_that_move_while_a_large_heap_is_marked_are_kept() {
    const LENGTH: usize = 1_000_000;
    let actor = &mut *OwnedActor::new(&ENGINE);
    let name = |id: usize| format!("the text of number {id}");
    let mut ids: Vec<_> = (0..LENGTH).collect();
    let texts: Vec<_> = ids.iter().map(|&id| text::from_str(actor, &name(id))).collect();
    *actor.variable(0) = Array::from_slice(actor, &texts).value();
    for round in 0..100 {
        // This is promoted, and so drives the collections, and then fills whatever they have freed.
        let filler: Vec<_> = (0..16_000).map(|_| text::from_str(actor, "filler that dies old")).collect();
        *actor.variable(1) = Array::from_slice(actor, &filler).value();
        actor.collect(&mut []);
        for (near, far) in (100 * round..100 * (round + 1)).map(|index| (index, LENGTH - 1 - index)) {
            let array = root_array(actor);
            let (first, second) = (array.get(near), array.get(far));
            array.set(actor, near, second);
            array.set(actor, far, first);
            ids.swap(near, far);
        }
    }
    assert!(root_array(actor).iter().zip(ids).all(|(it, id)| text::chars(&it).to_utf8() == name(id).as_bytes()));
}

#[test]
fn appending_shares_a_buffer_but_never_changes_a_text() {
    let actor = &mut *OwnedActor::new(&ENGINE);
    let start = text::from_str(actor, &"x".repeat(200));
    let stem = text::concatenate(actor, start, text::short("-"));
    let [first, second] = ["a", "b"].map(|end| text::concatenate(actor, stem, text::short(end)));
    let address = |text: &Value| match text::chars(text) {
        text::Chars::Narrow(narrow) => narrow.as_ptr(),
        text::Chars::Wide(_) => panic!("the text is narrow"),
    };
    assert_eq!(address(&first), address(&stem));
    let ends = [stem, first, second].map(|text| text::chars(&text).to_utf8().split_off(199));
    assert_eq!(ends, [&b"x-"[..], b"x-a", b"x-b"]);
}

#[test]
fn templates_and_json_strings_are_right_at_every_length() {
    let actor = &mut *OwnedActor::new(&ENGINE);
    let string_of = |text: Value| String::from_utf8(text::chars(&text).to_utf8()).unwrap();
    for length in 0..300 {
        for (odd, escaped) in [("", ""), ("\"", "\\\""), ("\\", "\\\\"), ("\x1F", "\\u001f"), ("ÿ", "ÿ"), ("ƿ", "ƿ")]
        {
            let (head, tail) = ("h".repeat(length % 19), "t".repeat(length / 19 * (length % 23)));
            let string = format!("{head}{odd}{tail}");
            let (part, number) = (text::from_str(actor, &string), length.pow(length as u32 % 5) as i64 - 2);
            let filled = template(actor, &[part, Value::integer(number), part, Value::number(0.25)]);
            assert_eq!(string_of(filled), format!("{string}{number}{string}0.25"));
            let count = 10i64.pow(length as u32 % 10) - length as i64 % 2;
            let counted = template(actor, &[Value::integer(count), part, Value::integer(7)]);
            assert!(text::equal(counted, text::from_str(actor, &format!("{count}{string}7"))));
            let array = Array::from_slice(actor, &[part, part]).value();
            let shown = template(actor, &[part, array]);
            assert_eq!(string_of(shown), format!("{string}[\"{head}{escaped}{tail}\",\"{head}{escaped}{tail}\"]"));
        }
    }
}

#[test]
fn narrow_arrays_read_back_what_was_stored() {
    let actor = &mut *OwnedActor::new(&ENGINE);
    let cases = [
        (Elements::Float, [Value::number(-0.5), Value::NULL, Value::integer(3)]),
        (Elements::Int32, [i32::MIN, -1, i32::MAX].map(|whole| Value::integer(whole.into()))),
        (Elements::Byte, [0, 128, 255].map(Value::integer)),
        (Elements::Logical, [Value::NULL, Value::FALSE, Value::TRUE]),
    ];
    for (elements, values) in cases {
        *actor.variable(0) = Array::with_elements(actor, elements, 0).value();
        for value in values.repeat(100) {
            let array = *actor.variable(0);
            access::push(actor, array, value).unwrap();
            actor.collect(&mut []);
        }
        let (narrow, copy) = (root_array(actor), Array::new(actor, 0));
        narrow.extend(actor, narrow, 0..300);
        copy.extend(actor, narrow, 0..600);
        assert_eq!(copy.as_values().unwrap(), values.repeat(200), "{elements:?}");
    }
}

#[test]
fn a_raw_slot_that_looks_like_a_reference_is_left_alone() {
    let actor = &mut *OwnedActor::new(&ENGINE);
    let keys = ["a", "b", "c"].map(text::short);
    let shape = shapes::record(&keys, 0);
    let record = Record::with_shape(actor, shape, []);
    // SAFETY: the shape is this test's own, in writable memory, and `raw` is its first field.
    unsafe { (std::ptr::from_ref(shape) as usize as *mut u64).write_volatile(0b010) };
    let long = text::from_str(actor, "a text on each side");
    let values = [long, Value::number(-5e-324 * 8.0), long];
    keys.into_iter().zip(values).for_each(|(key, value)| record.set(actor, key, value));
    let mut roots = [record.value(), long];
    actor.collect(&mut roots);
    assert_eq!(keys.map(|key| Record::of(roots[0]).unwrap().get(key)), [roots[1], values[1], roots[1]]);
}

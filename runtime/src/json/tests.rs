//! Round trips of seeded documents, whose records often repeat and often almost do.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

use super::*;
use crate::library::testing::{Generator, actor};
use crate::text::{self, Chars};
use crate::{Actor, Array, Value};

fn read(actor: &mut Actor, text: Value) -> Option<Value> {
    let source = Source::of(&text);
    let value = super::read(actor, &source);
    assert_eq!(value.is_some(), source.outline().is_ok(), "{:?}", String::from_utf8(source.chars.to_utf8()));
    value
}

/// In sorted order, as the writer gives them.
const KEYS: [&str; 9] = [
    "",
    "a",
    "a key of over sixteen",
    "a key of over sixteen and even of thirty-two",
    "a\\\"b",
    "ab",
    "seven77",
    "ÿ",
    "€",
];

fn document(generator: &mut Generator, depth: u32) -> String {
    let draw = generator.draw() >> 8;
    let (choice, size) = (draw % if depth == 0 { 4 } else { 8 }, draw / 8);
    match choice {
        0 => ["true", "false", "0", "-1", "1e+21", "0.000001", "-12.5"][size as usize % 7].into(),
        1 => (size % 10u64.pow((size % 16) as u32)).to_string(),
        2 => ((size % 1_000_000_000) as f64 / 10u64.pow((size % 7) as u32) as f64).to_string(),
        3 => {
            let mut pieces = vec!["x"; size as usize % 40];
            let odd = ["", "", "", "\\\"", "\\\\", "\\n", "\\u001f", "é", "€"][generator.draw() as usize % 9];
            pieces.insert(generator.draw() as usize % (pieces.len() + 1), odd);
            format!("\"{}\"", pieces.concat())
        }
        4 | 5 => format!("[{}]", (0..size % 7).map(|_| document(generator, depth - 1)).collect::<Vec<_>>().join(",")),
        _ => {
            let chosen = [0b110_0110, 0b110_0110, 0b110, 0b110_1110, size / 8][size as usize % 5];
            let keys = KEYS.iter().enumerate().filter(|(index, _)| chosen >> index & 1 != 0);
            let members: Vec<_> =
                keys.map(|(_, key)| format!("\"{key}\":{}", document(generator, depth - 1))).collect();
            format!("{{{}}}", members.join(","))
        }
    }
}

#[test]
fn documents_survive_both_forms_and_none_of_their_beginnings_is_one() {
    let mut generator = Generator::new(7);
    for _ in 0..1500 {
        let actor = &mut *actor();
        let source = text::from_str(actor, &format!("[{}]", document(&mut generator, 4)));
        let chars = text::chars(&source);
        let value = read(actor, source).unwrap();
        let indented = encode(actor, value, Chars::Narrow(b"  ")).unwrap();
        let value = read(actor, indented).unwrap();
        let compact = encode(actor, value, Chars::EMPTY).unwrap();
        assert_eq!(String::from_utf8(text::chars(&compact).to_utf8()), String::from_utf8(chars.to_utf8()));
        let beginning = text::part(actor, source, 0..generator.draw() as usize % chars.len());
        assert_eq!(read(actor, beginning), None);
    }
}

#[test]
fn an_expected_record_is_still_checked() {
    let actor = &mut *actor();
    let mut reads = |second: &str| {
        let source = text::from_str(actor, &format!(r#"[{{"a":1,"b":2}},{second}]"#));
        read(actor, source).is_some()
    };
    for good in ["{}", r#"{"a":1}"#, r#"{ "a" : 1 , "b" : 2 }"#, r#"{"a":1,"b":2,"a":3}"#] {
        assert!(reads(good), "{good}");
    }
    for bad in [r#"{,"a":1}"#, r#"{"a":1,}"#, r#"{"a":1"b":2}"#, r#"{"a":1,"b":2,}"#, r#"{"a":1,"b":}"#, r#"{"a":01}"#]
    {
        assert!(!reads(bad), "{bad}");
    }
}

#[test]
fn both_readers_agree_on_damaged_documents() {
    let mut generator = Generator::new(11);
    for _ in 0..20_000 {
        let mut characters: Vec<char> = document(&mut generator, 2).chars().collect();
        let (at, damage) = (generator.draw() as usize % characters.len(), b"\"\\{}[],:-+.e0un \n\0");
        characters[at] = damage[generator.draw() as usize % damage.len()].into();
        let actor = &mut *actor();
        let source = text::from_str(actor, &characters.into_iter().collect::<String>());
        read(actor, source);
    }
}

#[test]
fn an_edit_that_changes_nothing_gives_the_same_text() {
    let mut generator = Generator::new(13);
    for _ in 0..1000 {
        let actor = &mut *actor();
        let document = document(&mut generator, 4).replace("false", "null").replace("\"ab\"", "\"\\u0061\" ");
        let text = text::from_str(actor, &format!(" [ {document},1.0\n]\n"));
        let (source, origins, value) = (Source::of(&text), Array::new(actor, 0), read(actor, text).unwrap());
        let root = source.outline().unwrap();
        list_origins(actor, &source, &root, value, origins);
        let rewritten = rewrite(actor, &source, &root, origins).unwrap();
        assert_eq!(String::from_utf8(text::chars(&rewritten).to_utf8()), String::from_utf8(source.chars.to_utf8()));
    }
}

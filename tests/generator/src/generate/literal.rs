//! Literals of every type. A container's literal is an allocation site, and its parts are leaves.

use super::Generator;
use crate::{tree::Node, types::Type};

/// The powers of two at which a whole number changes representation or stops being exact or fit.
const EDGE_POWERS: [u32; 12] = [7, 8, 8, 16, 31, 31, 32, 32, 50, 53, 55, 63];
const FRACTIONS: [&str; 10] = ["0.5", "1.5", "0.1", "2.25", "(-0.75)", "(-3.5)", "0.001", "100.125", "2", "0"];
const EDGE_NUMBERS: [&str; 14] = [
    "1e308",
    "(-1e308)",
    "1.7976931348623157e308",
    "1e154",
    "1e-308",
    "5e-324",
    "(-5e-324)",
    "(-0)",
    "255.5",
    "2147483647.5",
    "(-2147483648.5)",
    "4503599627370495.5",
    "1e21",
    "0.9999999999999999",
];
const SHORT_TEXTS: [&str; 12] = ["", "a", "b", "x", "id", "ab", "7", "-12", "a,b", "size", "Hello", "abcdef"];
const UNUSUAL_TEXTS: [&str; 12] = [
    "abcdefg",
    "payload",
    "a_longer_key",
    " two words, and more ",
    "é",
    "ÿÿÿÿÿÿ",
    "a\\0",
    "\\\"\\n",
    "Ā",
    "λόγος",
    "a😀b",
    "日本語のテキストです",
];
/// More than a fixed layout has slots for.
const WIDE_RECORD_KEYS: usize = 70;

impl Generator {
    pub(super) fn literal(&mut self, ty: &Type) -> Node {
        let parts = match ty {
            Type::Whole => {
                let whole = self.whole();
                self.perhaps_hidden(whole, "+ zero")
            }
            Type::Number => {
                let number =
                    if self.percent(self.swarm.edges) { self.pick(&EDGE_NUMBERS) } else { self.pick(&FRACTIONS) };
                self.perhaps_hidden(number.into(), "- zero")
            }
            Type::Logical => {
                let logical = self.pick(&["true", "false"]);
                self.perhaps_hidden(logical.into(), "== (zero == 0)")
            }
            Type::Text => {
                let text = self.quoted_text();
                self.perhaps_hidden(text, "& blank")
            }
            Type::Any if self.percent(15) => vec!["null".into()],
            Type::Any => {
                let concrete = self.concrete_type();
                vec![self.literal(&concrete)]
            }
            Type::Array(element) => {
                let count = self.rng.usize(1..=if element.is_scalar() { 6 } else { 3 }) - usize::from(self.percent(10));
                Node::list("[", (0..count).map(|_| vec![self.leaf(element)]), "]")
            }
            Type::Table(value) => {
                let count = self.rng.usize(..=3);
                Node::list("{", (0..count).map(|_| vec![(self.quoted_text() + ": ").into(), self.leaf(value)]), "}")
            }
            Type::Record(shape) => {
                let extras = match self.percent(self.swarm.extra_fields) {
                    true if self.percent(4) => 0..WIDE_RECORD_KEYS,
                    true => self.rng.usize(..6)..6,
                    false => 0..0,
                };
                self.record(*shape, extras)
            }
            Type::Function(signature) => self.function_value(*signature),
        };
        Node::Expression(ty.clone(), parts)
    }

    fn whole(&mut self) -> String {
        let value = if self.percent(self.swarm.edges) {
            let magnitude = (1i128 << self.pick(&EDGE_POWERS)) + self.rng.i128(-2..=1);
            if self.percent(25) { -magnitude } else { magnitude }
        } else if self.percent(80) {
            self.rng.i128(-2..=9)
        } else {
            self.rng.i128(-100..=300)
        };
        if value < 0 { format!("({value})") } else { value.to_string() }
    }

    fn quoted_text(&mut self) -> String {
        let texts = if self.percent(self.swarm.unusual_text) { &UNUSUAL_TEXTS } else { &SHORT_TEXTS };
        format!("\"{}\"", self.pick(texts))
    }

    /// `identity` is an operation that changes nothing, though only the running program can tell.
    fn perhaps_hidden(&mut self, constant: String, identity: &str) -> Vec<Node> {
        vec![if self.percent(self.swarm.opaque) { format!("({constant} {identity})") } else { constant }.into()]
    }

    /// `extras` numbers further keys, which sort before and after the shape's own and so move their slots.
    fn record(&mut self, shape: usize, extras: std::ops::Range<usize>) -> Vec<Node> {
        let mut fields = Vec::new();
        for field in self.palette.shapes[shape].clone() {
            let value = match field.optional {
                true if self.rng.bool() => continue,
                // An existing record, since a literal of a recursive shape need not end.
                true if field.ty == Type::Record(shape) => match self.find_place(|_, place| place.ty == field.ty) {
                    Some(place) => Node::atom(&field.ty, place.text),
                    None => continue,
                },
                _ => self.leaf(&field.ty),
            };
            fields.push(vec![format!("{}: ", field.key).into(), value]);
        }
        fields.extend(extras.map(|extra| vec![format!("{}{extra}: {extra}", ["a", "k", "z"][extra % 3]).into()]));
        self.rng.shuffle(&mut fields);
        Node::list("{", fields, "}")
    }

    /// An array of records of one shape, each with a site and a layout of its own.
    pub(super) fn many_sites(&mut self, ty: &Type) -> Vec<Node> {
        let Type::Record(shape) = *ty else { unreachable!("`R` ranges over records") };
        let count = self.pick(&[3, 5, 9, 17, 33, 40]);
        self.room -= count as i32;
        let sites = (0..count).map(|site| {
            Node::Statement(vec![Node::Expression(ty.clone(), self.record(shape, site..site + 1)), ",".into()])
        });
        vec!["[".into(), Node::Block(sites.collect()), "]".into()]
    }
}

//! The display form of values, and templates.

use pit_abi::{Kinds, Value};
use smallvec::SmallVec;

use crate::text::{self, Builder, Chars, Digits};
use crate::{Actor, Blob, Regex, json};

impl Builder {
    /// Appends the display form of any value.
    #[inline(never)]
    pub fn push_display(&mut self, value: Value) {
        if let Some(blob) = Blob::of(value) {
            self.push_str("<blob ");
            self.push_display(Value::integer(blob.bits() as i64));
            return self.push_str(">");
        }
        if let Some(regex) = Regex::of(value) {
            let slash = const { text::short("/") };
            return [slash, regex.body(), slash, regex.flags()].into_iter().for_each(|part| self.push_display(part));
        }
        let word = match value.kind() {
            Kinds::TEXT => return self.push_text(value),
            Kinds::NUMBER => return self.push_number(value),
            Kinds::ARRAY | Kinds::RECORD => return json::display(self, value),
            Kinds::TRUE => "true",
            Kinds::FALSE => "false",
            Kinds::FUNCTION => "<function>",
            Kinds::ACTOR => "<actor>",
            _ => "null",
        };
        self.push_latin1(word.as_bytes());
    }
}

/// The display form of any value, as a text.
#[inline]
pub fn display(actor: &mut Actor, value: Value) -> Value {
    if value.is_text() {
        value
    } else if value.is_number() {
        text::from_number(actor, value)
    } else {
        display_by_builder(actor, &[value])
    }
}

#[inline(never)]
fn display_by_builder(actor: &mut Actor, values: &[Value]) -> Value {
    let mut builder = Builder::new();
    values.iter().for_each(|&value| builder.push_display(value));
    builder.finish(actor)
}

/// The display forms of the values, as one text. Texts and numbers are copied once, straight into the result.
pub fn template(actor: &mut Actor, values: &[Value]) -> Value {
    const USUAL_PARTS: usize = 16;
    // A leading text is kept apart, so that a template that extends a long one can append to it in place.
    let (first, rest) = match values {
        [first, rest @ ..] if first.is_text() => (*first, rest),
        _ => (Value::EMPTY_TEXT, values),
    };
    let mut digits: [Digits; USUAL_PARTS] = core::array::from_fn(|_| Digits::new());
    let mut digits = digits.iter_mut();
    let mut parts = SmallVec::<[Chars<'_>; USUAL_PARTS]>::new();
    for value in rest {
        if let Some(chars) = text::of(value) {
            parts.push(chars);
        } else if let Some(digits) = value.is_number().then(|| digits.next()).flatten() {
            parts.push(Chars::Narrow(digits.of(*value)));
        } else {
            let rest = display_by_builder(actor, rest);
            return text::concatenate(actor, first, rest);
        }
    }
    text::append(actor, first, &parts)
}

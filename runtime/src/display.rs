//! The display form of values, and templates.

use pit_abi::{Kinds, Value};

use crate::text::{self, Builder};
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
        self.push_str(word);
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
        display_by_builder(actor, value)
    }
}

#[inline(never)]
fn display_by_builder(actor: &mut Actor, value: Value) -> Value {
    let mut builder = Builder::new();
    builder.push_display(value);
    builder.finish(actor)
}

const USUAL_PARTS: usize = 16;

/// The display forms of the values, as one text.
#[inline]
pub fn template(actor: &mut Actor, values: &[Value]) -> Value {
    template_with(actor, values, |actor, values| {
        text::join_with_counts(actor, values).unwrap_or_else(|| join_converted(actor, values))
    })
}

/// The same for values that are all texts.
#[cfg(feature = "compiled")]
#[inline]
pub(crate) fn template_of_texts(actor: &mut Actor, texts: &[Value]) -> Value {
    template_with(actor, texts, join_texts)
}

#[inline(always)]
fn template_with(actor: &mut Actor, values: &[Value], join: fn(&mut Actor, &[Value]) -> Value) -> Value {
    // A long leading text is kept apart, so that a template that extends it can append to it in place.
    let empty_parts = values.iter().take_while(|value| value.0 == Value::EMPTY_TEXT.0).count();
    if let [first, rest @ ..] = &values[empty_parts..]
        && first.is_text()
        && text::length(*first) >= text::SHARED_LENGTH
    {
        let rest = join(actor, rest);
        return text::concatenate(actor, *first, rest);
    }
    join(actor, values)
}

#[inline(never)]
fn join_texts(actor: &mut Actor, texts: &[Value]) -> Value {
    text::join_narrow(actor, texts, Value::EMPTY_TEXT).unwrap_or_else(|| text::join_wide(actor, texts))
}

#[inline(never)]
fn join_converted(actor: &mut Actor, values: &[Value]) -> Value {
    let (mut few, mut many) = ([Value::NULL; USUAL_PARTS], alloc::vec::Vec::new());
    let texts = few.get_mut(..values.len()).unwrap_or_else(|| {
        many = values.to_vec();
        &mut many
    });
    texts.iter_mut().zip(values).for_each(|(text, &value)| *text = display(actor, value));
    join_texts(actor, texts)
}

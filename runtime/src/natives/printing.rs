//! Lines on stdout and stderr.

use pit_abi::Value;

use crate::output::{self, Stream};
use crate::text::{self, Builder};
use crate::{Actor, Array, Outcome};

/// Ends a line with an array's elements, one space apart, and writes it.
#[inline(never)]
fn write_array(stream: Stream, mut line: Builder, values: Value, push: fn(&mut Builder, Value)) -> Outcome {
    if let Some(values) = Array::of(values) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                push(&mut line, const { text::short(" ") });
            }
            push(&mut line, value);
        }
    }
    push(&mut line, const { text::short("\n") });
    output::write_chars(stream, line.chars());
    Ok(Value::NULL)
}

pub fn print(_: &mut Actor, values: Value) -> Outcome {
    write_array(Stream::Output, Builder::new(), values, Builder::push_display)
}

pub fn print_texts(_: &mut Actor, texts: Value) -> Outcome {
    write_array(Stream::Output, Builder::new(), texts, Builder::push_text)
}

pub fn log(_: &mut Actor, label: Value, values: Value) -> Outcome {
    let mut line = Builder::new();
    line.push_display(label);
    line.push_str(": ");
    write_array(Stream::Error, line, values, Builder::push_display)
}

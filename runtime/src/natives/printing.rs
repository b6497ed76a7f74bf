//! Lines on stdout and stderr.

use pit_abi::Value;

use crate::output::{self, Stream};
use crate::text::{self, Builder};
use crate::{Actor, Array, Outcome};

/// Writes the display forms of an array's elements, one space apart, as a line.
fn write_array(stream: Stream, prefix: &str, values: Value) -> Outcome {
    let mut line = Builder::new();
    line.push_str(prefix);
    for (index, value) in Array::of(values).into_iter().flat_map(Array::iter).enumerate() {
        if index > 0 {
            line.push_display(const { text::short(" ") });
        }
        line.push_display(value);
    }
    line.push_display(const { text::short("\n") });
    output::write_chars(stream, line.chars());
    Ok(Value::NULL)
}

pub fn print(_: &mut Actor, values: Value) -> Outcome {
    write_array(Stream::Output, "", values)
}

pub fn log_error(_: &mut Actor, values: Value) -> Outcome {
    write_array(Stream::Error, "error: ", values)
}

pub fn log_panic(_: &mut Actor, values: Value) -> Outcome {
    write_array(Stream::Error, "panic: ", values)
}

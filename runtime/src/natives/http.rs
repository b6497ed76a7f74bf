//! HTTP's messages on a stream, by the conventions of [`streams`](super::streams).

use alloc::vec::Vec;

use pit_abi::Value;
use smallvec::SmallVec;

use super::blobs::with_bytes;
use super::streams::{attempt_on, piece};
use super::texts::count_of;
use crate::library::radix::UPPER_DIGITS;
use crate::world::handles::Belongings;
use crate::world::http::{Body, Expected, Head, StartLine, writer};
use crate::world::stream::Stream;
use crate::world::{Attempt, Setback};
use crate::{Actor, Array, Field, Outcome, Record, text};

/// Null if the peer has left between messages, and otherwise: the method or the status; the target; the headers; the
/// body's length, or null if that is not known; whether the connection persists; and whether it is of HTTP/1.0.
pub fn read_head(actor: &mut Actor, handle: Value, is_request: Value, limit: Value) -> Outcome {
    let expected = if is_request == Value::TRUE { Expected::Request } else { Expected::Response };
    attempt_on(actor, handle, |actor, stream: &mut Stream| {
        Ok(stream.read_head(expected, count_of(limit), |head| head_value(actor, head))?.unwrap_or(Value::NULL))
    })
}

fn head_value(actor: &mut Actor, head: &Head<'_, '_>) -> Value {
    let [first, target] = match head.start {
        StartLine::Request { method, target } => [method, target].map(|word| text::from_str(actor, word)),
        StartLine::Response { status } => [Value::integer(status.into()), Value::NULL],
    };
    let length = if let Body::Bytes(length) = head.body { Value::number(length as f64) } else { Value::NULL };
    let values =
        [first, target, headers(actor, head), length, Value::logical(head.persists), Value::logical(head.is_old)];
    Array::from_slice(actor, &values).value()
}

/// The names are in lower case, and a repeated one's values are joined. Those of `set-cookie` cannot be, so they are
/// always an array.
fn headers(actor: &mut Actor, head: &Head<'_, '_>) -> Value {
    let mut fields = SmallVec::<[Field; 16]>::new();
    for (index, header) in head.headers.iter().enumerate() {
        let is_namesake = |other: &&httparse::Header<'_>| other.name.eq_ignore_ascii_case(header.name);
        if head.headers[..index].iter().any(|other| is_namesake(&other)) {
            continue;
        }
        let mut name = SmallVec::<[u8; 32]>::from_slice(header.name.as_bytes());
        name.make_ascii_lowercase();
        let values = head.headers[index..].iter().filter(is_namesake).map(|it| it.value);
        let value = if *name == *b"set-cookie" {
            let cookies: Vec<_> = values.map(|value| header_text(actor, value)).collect();
            Array::from_slice(actor, &cookies).value()
        } else if head.headers[index + 1..].iter().any(|other| is_namesake(&other)) {
            let separator: &[u8] = if *name == *b"cookie" { b"; " } else { b", " };
            header_text(actor, &values.collect::<Vec<_>>().join(separator))
        } else {
            header_text(actor, header.value)
        };
        fields.push((text::from_latin1(actor, &name), value));
    }
    Record::from_fields(actor, &fields).value()
}

/// What is not UTF-8 is Latin-1, as HTTP first had it.
fn header_text(actor: &mut Actor, bytes: &[u8]) -> Value {
    text::from_utf8(actor, bytes).unwrap_or_else(|| text::from_latin1(actor, bytes))
}

/// The next piece, or null at the body's end.
pub fn read_body(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |actor, stream: &mut Stream| {
        let mut content = Vec::new();
        stream.read_body(&mut content)?;
        Ok(piece(actor, &content))
    })
}

/// The status that the latest failure calls for, or null if the connection itself has failed.
pub fn rejection_status(actor: &mut Actor) -> Outcome {
    Ok(match Belongings::of(actor).setback {
        Setback::Rejected(status, _) => Value::integer(status.into()),
        _ => Value::NULL,
    })
}

/// Puts all of a head but its end, or else nothing. `headers` is the program's record, or null; the two texts are the
/// module's own.
pub fn put_head(actor: &mut Actor, handle: Value, start: Value, headers: Value, defaults: Value) -> Outcome {
    /// Enough for most small messages, which then need one allocation.
    const USUAL_SIZE: usize = 512;
    attempt_on(actor, handle, |actor, stream: &mut Stream| {
        let (before, head) = (stream.outbox.len(), &mut stream.outbox);
        head.reserve(USUAL_SIZE);
        text::chars(&start).append_utf8(head);
        let given = head.len();
        let mut fields = Record::of(headers).into_iter().flat_map(Record::sorted_fields);
        fields.try_for_each(|field| put_header(actor, head, field)).inspect_err(|_| head.truncate(before))?;
        with_bytes(defaults, |lines| writer::defaults(head, given, lines));
        Ok(Value::NULL)
    })
}

fn put_header(actor: &mut Actor, head: &mut Vec<u8>, (name, value): Field) -> Attempt<()> {
    let mut put = |value: Value| {
        let value = if value.as_number().is_some() { text::from_number(actor, value) } else { value };
        text::of(&value).ok_or(Setback::Failed("a header's value is not a text or a number"))?;
        with_bytes(name, |name| with_bytes(value, |value| writer::header(head, name, value)))
    };
    match Array::of(value) {
        Some(values) => values.iter().try_for_each(put),
        None => put(value),
    }
}

/// Ends a head with the length of a body, and then puts that body if it is wanted.
pub fn put_body(actor: &mut Actor, handle: Value, data: Value, is_wanted: Value) -> Outcome {
    attempt_on(actor, handle, |_, stream: &mut Stream| {
        with_bytes(data, |bytes| {
            writer::content_length(&mut stream.outbox, bytes.len());
            stream.outbox.extend_from_slice(if is_wanted == Value::TRUE { bytes } else { &[] });
        });
        Ok(Value::NULL)
    })
}

pub fn put_chunk(actor: &mut Actor, handle: Value, data: Value) -> Outcome {
    attempt_on(actor, handle, |_, stream: &mut Stream| {
        with_bytes(data, |bytes| writer::chunk(&mut stream.outbox, bytes));
        Ok(Value::NULL)
    })
}

/// Writes each byte as `%XX`, but for letters, digits and the ASCII characters of `kept`.
pub fn percent_encode(actor: &mut Actor, source: Value, kept: Value) -> Outcome {
    let (kept, mut encoded) = (text::chars(&kept).to_utf8(), Vec::new());
    for byte in text::chars(&source).to_utf8() {
        if byte.is_ascii_alphanumeric() || kept.contains(&byte) {
            encoded.push(byte);
        } else {
            encoded.extend([b'%', UPPER_DIGITS[usize::from(byte >> 4)], UPPER_DIGITS[usize::from(byte & 0xF)]]);
        }
    }
    Ok(text::from_latin1(actor, &encoded))
}

/// Null if an escape is malformed, or the bytes are not UTF-8.
pub fn percent_decode(actor: &mut Actor, source: Value) -> Outcome {
    let decoded = with_bytes(source, |bytes| {
        let (mut bytes, mut decoded) = (bytes.iter().copied(), Vec::new());
        while let Some(byte) = bytes.next() {
            let mut digit = || char::from(bytes.next()?).to_digit(16);
            decoded.push(if byte == b'%' { (digit()? << 4 | digit()?) as u8 } else { byte });
        }
        alloc::string::String::from_utf8(decoded).ok()
    });
    Ok(decoded.map_or(Value::NULL, |string| text::from_str(actor, &string)))
}

//! Waiting, and streams. The core modules have checked the kinds of the arguments.
//!
//! A native that works on the outside world gives false if it would block, and true if it has failed. Then
//! `await_change` or `setback_reason` applies. No result of its own is a logical.

use alloc::boxed::Box;
use core::any::Any;

use pit_abi::Value;

use super::blobs::with_bytes;
use super::files::c_string;
use super::texts::count_of;
use crate::actors::Effect;
use crate::world::handles::{self, Belongings};
use crate::world::stream::Stream;
use crate::world::{Attempt, Setback};
use crate::{Actor, Blob, Outcome, text};

pub(super) fn attempt(actor: &mut Actor, work: impl FnOnce(&mut Actor) -> Attempt<Value>) -> Outcome {
    Ok(work(actor).unwrap_or_else(|setback| {
        Belongings::of(actor).setback = setback;
        Value::logical(!matches!(setback, Setback::Blocked(_)))
    }))
}

/// An attempt on what a handle names.
pub(super) fn attempt_on<R: Any>(
    actor: &mut Actor,
    handle: Value,
    work: impl FnOnce(&mut Actor, &mut R) -> Attempt<Value>,
) -> Outcome {
    attempt(actor, |actor| handles::with(actor, count_of(handle), work))
}

pub(super) fn new_handle(actor: &mut Actor, resource: impl Any + Send) -> Value {
    Value::integer(handles::open(actor, Box::new(resource)) as i64)
}

/// A stone blob, or null for no bytes.
pub(super) fn piece(actor: &mut Actor, bytes: &[u8]) -> Value {
    if bytes.is_empty() { Value::NULL } else { Blob::from_bytes(actor, bytes).stone() }
}

/// Calls the function once the operation that would have blocked is worth another try. Gives the number that
/// `cancel_delay` takes.
pub fn await_change(actor: &mut Actor, function: Value) -> Outcome {
    let callback = actor.keep_callback(function);
    let effect = match Belongings::of(actor).setback {
        Setback::Blocked(interest) => Effect::Wait(callback, interest),
        _ => Effect::Delay(callback, 0.0),
    };
    actor.post.request(effect);
    Ok(callback.value())
}

pub fn setback_reason(actor: &mut Actor) -> Outcome {
    Ok(match Belongings::of(actor).setback {
        Setback::Refused(refusal) => text::from_name(actor, refusal.reason()),
        Setback::Failed(reason) | Setback::Rejected(_, reason) => text::from_str(actor, reason),
        Setback::Blocked(_) => text::short(""),
    })
}

pub fn close_handle(_: &mut Actor, handle: Value) -> Outcome {
    handles::close(count_of(handle));
    Ok(Value::NULL)
}

/// `path` is null for stdin.
pub fn open_stream(actor: &mut Actor, path: Value) -> Outcome {
    attempt(actor, |actor| {
        let path = (!path.is_null()).then(|| c_string(path)).transpose()?;
        Ok(new_handle(actor, Stream::open(path.as_deref())?))
    })
}

/// Null at the end.
pub fn read_stream(actor: &mut Actor, handle: Value, most: Value) -> Outcome {
    attempt_on(actor, handle, |actor, stream: &mut Stream| Ok(piece(actor, stream.read(count_of(most))?)))
}

/// A text of whole lines, or null at the end.
pub fn read_stream_lines(actor: &mut Actor, handle: Value, longest: Value) -> Outcome {
    attempt_on(actor, handle, |actor, stream: &mut Stream| match stream.read_lines(count_of(longest))? {
        [] => Ok(Value::NULL),
        lines => Ok(text::from_utf8_lossy(actor, lines)),
    })
}

/// The text of a blob's UTF-8, with U+FFFD for what is not valid.
pub fn lossy_text(actor: &mut Actor, data: Value) -> Outcome {
    Ok(with_bytes(data, |bytes| text::from_utf8_lossy(actor, bytes)))
}

/// Adds to what `send_stream` is to write.
pub fn put_stream(actor: &mut Actor, handle: Value, data: Value) -> Outcome {
    attempt_on(actor, handle, |_, stream: &mut Stream| {
        with_bytes(data, |bytes| stream.outbox.extend_from_slice(bytes));
        Ok(Value::NULL)
    })
}

pub fn send_stream(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |_, stream: &mut Stream| stream.send().map(|()| Value::NULL))
}

pub fn finish_stream(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |_, stream: &mut Stream| Ok(stream.finish().map(|()| Value::NULL)?))
}

/// Whether some bytes have been read and not given out. It is no attempt, so a wait may follow it.
pub fn has_input(_: &mut Actor, handle: Value) -> Outcome {
    let has_input = handles::with_shared(count_of(handle), |stream: &mut Stream| Ok(stream.has_input()));
    Ok(Value::logical(has_input.unwrap_or(false)))
}

/// Whether a connection that has lain idle is fit to use.
pub fn is_quiet(_: &mut Actor, handle: Value) -> Outcome {
    let is_quiet = handles::with_shared(count_of(handle), |stream: &mut Stream| Ok(stream.is_quiet()));
    Ok(Value::logical(is_quiet.unwrap_or(false)))
}

//! Children and signals, by the conventions of [`streams`](super::streams).

use alloc::ffi::CString;
use alloc::vec::Vec;

use pit_abi::Value;

use super::blobs::with_bytes;
use super::files::c_string;
use super::streams::{attempt, attempt_on, new_handle};
use crate::system::descriptors::Answer;
use crate::world::children::{self, Child, Command, Ending, Plumbing};
use crate::world::signals::{self, Heed};
use crate::world::{Attempt, Setback};
use crate::{Actor, Array, Outcome, text};

fn c_strings(words: Value) -> Answer<Vec<CString>> {
    Array::of(words).into_iter().flat_map(Array::iter).map(c_string).collect()
}

fn signal_of(name: Value) -> Attempt<i32> {
    with_bytes(name, signals::named).ok_or(Setback::Failed("there is no such signal"))
}

/// Each variable, as `NAME=value`.
pub fn whole_environment(actor: &mut Actor) -> Outcome {
    let entries: Vec<_> = children::environment().map(|entry| text::from_name(actor, entry)).collect();
    Ok(Array::from_slice(actor, &entries).value())
}

pub fn may_execute(actor: &mut Actor, path: Value) -> Outcome {
    attempt(actor, |_| Ok(children::may_execute(&c_string(path)?).map(|()| Value::NULL)?))
}

/// `plumbing` has the first letter of where each standard stream leads. Gives the child's handle, its id, and the handle
/// of each stream that is a pipe.
pub fn start_child(
    actor: &mut Actor,
    path: Value,
    words: Value,
    environment: Value,
    directory: Value,
    plumbing: Value,
) -> Outcome {
    attempt(actor, |actor| {
        let (child, streams) = Child::start(&Command {
            path: c_string(path)?,
            words: c_strings(words)?,
            environment: c_strings(environment)?,
            directory: (!directory.is_null()).then(|| c_string(directory)).transpose()?,
            plumbing: core::array::from_fn(|stream| match text::chars(&plumbing).at(stream) as u8 {
                b'p' => Plumbing::Pipe,
                b'i' => Plumbing::Inherit,
                b'o' => Plumbing::Output,
                _ => Plumbing::Null,
            }),
        })?;
        let (id, handle) = (Value::integer(child.id.into()), new_handle(actor, child));
        let [input, output, errors] = streams.map(|end| end.map_or(Value::NULL, |end| new_handle(actor, end)));
        Ok(Array::from_slice(actor, &[handle, id, input, output, errors]).value())
    })
}

/// The status, or the name of the signal that ended it.
pub fn child_ending(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |actor, child: &mut Child| {
        Ok(match child.ending()? {
            Ending::Status(status) => Value::integer(status.into()),
            Ending::Signal(signal) => {
                text::from_str(actor, signals::name_of(signal).unwrap_or(itoa::Buffer::new().format(signal)))
            }
        })
    })
}

pub fn signal_child(actor: &mut Actor, handle: Value, name: Value) -> Outcome {
    attempt_on(actor, handle, |_, child: &mut Child| Ok(child.signal(signal_of(name)?).map(|()| Value::NULL)?))
}

pub fn is_signal(_: &mut Actor, name: Value) -> Outcome {
    Ok(Value::logical(signal_of(name).is_ok()))
}

pub fn heed_signal(actor: &mut Actor, name: Value) -> Outcome {
    attempt(actor, |actor| Ok(new_handle(actor, Heed::new(signal_of(name)?)?)))
}

pub fn next_signal(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |_, heed: &mut Heed| heed.next().map(|()| Value::NULL))
}

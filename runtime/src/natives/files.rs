//! Files, streams and the process. The core modules have checked the kinds of the arguments.
//!
//! When the system refuses, a native gives the error's number, which `refusal_reason` puts into words.

use alloc::boxed::Box;
use alloc::ffi::CString;
use alloc::vec::Vec;

use pit_abi::Value;

use super::blobs::with_bytes;
use super::texts::count_of;
use crate::library::files::{self, File, Status};
use crate::library::reader::Reader;
use crate::library::writing;
use crate::output::{self, Stream};
use crate::system::descriptors::{self, Answer, Refusal};
use crate::system::{self, Mutex};
use crate::{Actor, Array, Blob, Outcome, elapsed_nanoseconds, text, unheard};

static INPUT: Mutex<Reader> = Mutex::new(Reader::new(File::INPUT));

fn give(answer: Answer<Value>) -> Outcome {
    Ok(answer.unwrap_or_else(|refusal| Value::integer(refusal.0.into())))
}

fn give_null(answer: Answer<()>) -> Outcome {
    give(answer.map(|()| Value::NULL))
}

pub(super) fn c_string(path: Value) -> Answer<CString> {
    files::c_string(text::to_name(text::chars(&path)))
}

fn open(path: Value) -> Answer<Reader> {
    // Opening a pipe waits for its other end.
    output::flush();
    File::open(&c_string(path)?).map(Reader::new)
}

pub fn refusal_reason(actor: &mut Actor, number: Value) -> Outcome {
    Ok(text::from_name(actor, Refusal(count_of(number) as i32).reason()))
}

/// Keeps the report of a refusal, which the actor's next call of `settle_refusal` is about.
pub fn note_refusal(actor: &mut Actor, report: Value) -> Outcome {
    unheard::note(actor.post.address.id.number, text::chars(&report).to_utf8());
    Ok(Value::NULL)
}

pub fn settle_refusal(actor: &mut Actor, is_heard: Value) -> Outcome {
    let settle = if is_heard == Value::TRUE { unheard::forget } else { unheard::report };
    settle(actor.post.address.id.number);
    Ok(Value::NULL)
}

/// A stone blob.
pub fn read_file(actor: &mut Actor, path: Value) -> Outcome {
    give(open(path).and_then(|mut reader| Ok(Blob::from_bytes(actor, reader.take(usize::MAX)?).stone())))
}

pub fn read_file_text(actor: &mut Actor, path: Value) -> Outcome {
    give(open(path).and_then(|mut reader| Ok(text::from_utf8_lossy(actor, reader.text()?))))
}

pub fn write_file(_: &mut Actor, path: Value, data: Value) -> Outcome {
    give_null(c_string(path).and_then(|path| with_bytes(data, |bytes| writing::replace(&path, bytes))))
}

pub fn append_file(_: &mut Actor, path: Value, data: Value) -> Outcome {
    give_null(c_string(path).and_then(|path| with_bytes(data, |bytes| writing::append(&path, bytes))))
}

/// The kind, the size, the time of the last change, the permissions, and a text that only this file has.
pub fn file_status(actor: &mut Actor, path: Value, follows_links: Value) -> Outcome {
    let status_of = if follows_links == Value::TRUE { Status::of } else { Status::of_link };
    give(c_string(path).and_then(|path| status_of(&path)).map(|status| {
        let identity = [status.identity.0, status.identity.1].map(u64::to_le_bytes);
        let (kind, identity) =
            (text::from_str(actor, status.kind()), text::from_latin1(actor, identity.as_flattened()));
        let [size, mode] = [status.size as i64, status.permissions().into()].map(Value::integer);
        Array::from_slice(actor, &[kind, size, Value::number(status.modified), mode, identity]).value()
    }))
}

pub fn set_mode(_: &mut Actor, path: Value, mode: Value) -> Outcome {
    give_null(c_string(path).and_then(|path| files::set_permissions(&path, count_of(mode) as libc::mode_t)))
}

pub fn make_link(_: &mut Actor, path: Value, target: Value) -> Outcome {
    give_null(c_string(path).and_then(|path| files::make_link(&path, &c_string(target)?)))
}

pub fn read_link(actor: &mut Actor, path: Value) -> Outcome {
    give(c_string(path).and_then(|path| files::read_link(&path)).map(|target| text::from_name(actor, &target)))
}

pub fn working_directory(actor: &mut Actor) -> Outcome {
    give(files::working_directory().map(|path| text::from_name(actor, &path)))
}

pub fn change_directory(_: &mut Actor, path: Value) -> Outcome {
    give_null(c_string(path).and_then(|path| files::change_directory(&path)))
}

pub fn make_temporary(actor: &mut Actor, prefix: Value, is_directory: Value) -> Outcome {
    let path = c_string(prefix).and_then(|prefix| files::make_temporary(&prefix, is_directory == Value::TRUE));
    give(path.map(|path| text::from_name(actor, &path)))
}

pub fn remove_directory(_: &mut Actor, path: Value) -> Outcome {
    give_null(c_string(path).and_then(|path| files::remove_directory(&path)))
}

/// The names, in no order.
pub fn list_directory(actor: &mut Actor, path: Value) -> Outcome {
    give(c_string(path).and_then(|path| files::list_directory(&path)).map(|names| {
        let names: Vec<Value> = names.iter().map(|name| text::from_name(actor, name)).collect();
        Array::from_slice(actor, &names).value()
    }))
}

pub fn make_directories(_: &mut Actor, path: Value) -> Outcome {
    give_null(c_string(path).and_then(|path| files::make_directories(&path)))
}

pub fn remove_file(_: &mut Actor, path: Value) -> Outcome {
    give_null(c_string(path).and_then(|path| files::remove_file(&path)))
}

pub fn rename_file(_: &mut Actor, from: Value, to: Value) -> Outcome {
    give_null(c_string(from).and_then(|from| files::rename(&from, &c_string(to)?)))
}

/// A stone blob of the next bytes of stdin. `count` is null for all the rest.
pub fn read_input(actor: &mut Actor, count: Value) -> Outcome {
    give(INPUT.lock().take(count_of(count)).map(|bytes| Blob::from_bytes(actor, bytes).stone()))
}

pub fn read_input_text(actor: &mut Actor) -> Outcome {
    give(INPUT.lock().text().map(|bytes| text::from_utf8_lossy(actor, bytes)))
}

pub fn read_input_line(actor: &mut Actor) -> Outcome {
    next_line(actor, &mut INPUT.lock())
}

fn next_line(actor: &mut Actor, reader: &mut Reader) -> Outcome {
    give(reader.line().map(|line| line.map_or(Value::NULL, |line| text::from_utf8_lossy(actor, line))))
}

/// A handle, which is an address, or the negative of an error's number. Its holder must pass it to `close_reader` once,
/// and show it to no program.
pub fn open_reader(_: &mut Actor, path: Value) -> Outcome {
    Ok(Value::integer(match open(path) {
        Ok(reader) => Box::into_raw(Box::new(reader)) as i64,
        Err(refusal) => (-refusal.0).into(),
    }))
}

pub fn read_reader_line(actor: &mut Actor, handle: Value) -> Outcome {
    // SAFETY: the handle came from `open_reader` and is still open, and only this actor has it.
    next_line(actor, unsafe { &mut *(count_of(handle) as *mut Reader) })
}

pub fn close_reader(_: &mut Actor, handle: Value) -> Outcome {
    // SAFETY: the handle came from `open_reader`, and is not used again.
    drop(unsafe { Box::from_raw(count_of(handle) as *mut Reader) });
    Ok(Value::NULL)
}

/// Writes to stream 1 or 2, and gives the number of bytes.
pub fn write_stream(_: &mut Actor, stream: Value, data: Value) -> Outcome {
    with_bytes(data, |bytes| {
        output::write(if count_of(stream) == 1 { Stream::Output } else { Stream::Error }, bytes);
        Ok(Value::integer(bytes.len() as i64))
    })
}

pub fn is_terminal(_: &mut Actor, stream: Value) -> Outcome {
    Ok(Value::logical(descriptors::is_terminal(count_of(stream) as i32)))
}

pub fn environment_variable(actor: &mut Actor, name: Value) -> Outcome {
    let name = c_string(name).ok().filter(|name| !name.to_bytes().contains(&b'='));
    Ok(name.and_then(|name| system::environment(&name)).map_or(Value::NULL, |bytes| text::from_name(actor, bytes)))
}

/// Seconds since 1970.
pub fn wall_clock(_: &mut Actor) -> Outcome {
    Ok(Value::number(system::calendar_seconds()))
}

/// Nanoseconds since the process began.
pub fn monotonic_clock(_: &mut Actor) -> Outcome {
    Ok(Value::integer(elapsed_nanoseconds() as i64))
}

pub fn exit_process(_: &mut Actor, status: Value) -> Outcome {
    system::exit(count_of(status) as i32)
}

//! Files that stay open between calls, by the conventions of [`streams`](super::streams). None of these would block.

use pit_abi::Value;

use super::blobs::with_bytes;
use super::files::c_string;
use super::streams::{attempt, attempt_on, new_handle};
use super::texts::count_of;
use crate::library::files::File;
use crate::library::reader::Reader;
use crate::library::writing::USUAL_MODE;
use crate::system::descriptors::write_all;
use crate::{Actor, Blob, Outcome, output, text};

type OpenFile = Reader<File>;

pub fn open_file(actor: &mut Actor, path: Value, mode: Value) -> Outcome {
    let flags = with_bytes(mode, |mode| match mode {
        b"write" => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        b"append" => libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND,
        b"update" => libc::O_RDWR | libc::O_CREAT,
        b"new" => libc::O_RDWR | libc::O_CREAT | libc::O_EXCL,
        _ => libc::O_RDONLY,
    });
    // Opening a pipe waits for its other end.
    output::flush();
    attempt(actor, |actor| Ok(new_handle(actor, Reader::new(File::open_with(&c_string(path)?, flags, USUAL_MODE)?))))
}

/// `count` is null for all the rest.
pub fn read_open_file(actor: &mut Actor, handle: Value, count: Value) -> Outcome {
    attempt_on(actor, handle, |actor, file: &mut OpenFile| {
        Ok(Blob::from_bytes(actor, file.take(count_of(count))?).stone())
    })
}

pub fn read_open_line(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |actor, file: &mut OpenFile| {
        Ok(file.unmarked_line()?.map_or(Value::NULL, |line| text::from_utf8_lossy(actor, line)))
    })
}

pub fn write_open_file(actor: &mut Actor, handle: Value, data: Value) -> Outcome {
    attempt_on(actor, handle, |_, file: &mut OpenFile| {
        file.give_back()?;
        with_bytes(data, |mut bytes| write_all(file.input().descriptor(), &mut bytes))?;
        Ok(Value::NULL)
    })
}

/// `base` is 0 for the start, 1 for here and 2 for the end. Gives the new position.
pub fn seek_open_file(actor: &mut Actor, handle: Value, offset: Value, base: Value) -> Outcome {
    let base = [libc::SEEK_SET, libc::SEEK_CUR, libc::SEEK_END][count_of(base)];
    attempt_on(actor, handle, |_, file: &mut OpenFile| {
        Ok(Value::integer(file.seek(offset.as_number().unwrap_or(0.0) as i64, base)?))
    })
}

pub fn flush_open_file(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |_, file: &mut OpenFile| Ok(file.input().flush().map(|()| Value::NULL)?))
}

/// Reports what closing would, which a file system on a network may only do then. The handle stays open.
pub fn check_open_file(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |_, file: &mut OpenFile| {
        Ok(File::copy_of(file.input().descriptor())?.close().map(|()| Value::NULL)?)
    })
}

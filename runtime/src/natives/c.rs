//! What the module of a C library does before and after a call. Only such modules call these, with sound arguments.
//!
//! A `complaint` is a text that says what an argument must be. A `slot` is the address of a [`Slot`]. An address is an
//! integer, and 0 is C's null.

use core::ffi::CStr;

use pit_abi::Value;
use pit_abi::c::Type;

use crate::c::handle::Handle;
use crate::c::ledger::{Destructor, Ownership};
use crate::c::slot::Slot;
use crate::c::{self, Holdings};
use crate::text::{self, Builder};
use crate::{Actor, Blob, Fault, LONGEST, Outcome, system};

pub fn c_begin(actor: &mut Actor) -> Outcome {
    c::begin(actor);
    Ok(Value::NULL)
}

/// The slot for the parameter at this index, in any function.
pub fn c_slot(actor: &mut Actor, index: Value) -> Outcome {
    Ok(Value(Holdings::of(actor).slot(index.0 as usize) as u64))
}

#[cold]
fn refusal(actor: &mut Actor, complaint: Value, describe: impl FnOnce(&mut Builder)) -> Fault {
    let mut message = Builder::new();
    message.push_text(complaint);
    message.push_str(", not ");
    describe(&mut message);
    Fault::Text(message.finish(actor))
}

#[cold]
fn refusal_of(actor: &mut Actor, complaint: Value, description: &str) -> Fault {
    refusal(actor, complaint, |message| message.push_str(description))
}

#[cold]
pub fn c_refuse(actor: &mut Actor, value: Value, complaint: Value) -> Outcome {
    Err(refusal(actor, complaint, |message| match Handle::of(value) {
        Some(handle) if handle.ty().is_null() => message.push_str("a closed handle"),
        Some(_) => message.push_str("a handle of another type"),
        None if value.is_number() => message.push_number(value),
        None => message.push_str(value.kind().type_name()),
    }))
}

fn type_of(number: Value) -> Type {
    Type::numbered(number).expect("the module numbers types as the runtime does")
}

pub fn c_integer(actor: &mut Actor, value: Value, ty: Value, complaint: Value) -> Outcome {
    let (least, greatest) = type_of(ty).range().expect("it is a type of integers");
    // The greatest of 64 bits is no double, but the next integer is.
    let range = least as f64..(greatest / 2 + 1) as f64 * 2.0;
    match value.as_number().filter(|&number| range.contains(&number) && libm::trunc(number) == number) {
        Some(whole) => Ok(Value::number(whole)),
        None => c_refuse(actor, value, complaint),
    }
}

pub fn c_blob_size(actor: &mut Actor, value: Value, is_written: Value, complaint: Value) -> Outcome {
    match Blob::of(value) {
        None => c_refuse(actor, value, complaint),
        Some(_) if Handle::of(value).is_some() => Err(refusal_of(actor, complaint, "a handle")),
        Some(blob) if !blob.bits().is_multiple_of(8) => Err(refusal_of(actor, complaint, "one with part of a byte")),
        Some(blob) if is_written == Value::TRUE && blob.is_stone() => Err(refusal_of(actor, complaint, "a stone one")),
        Some(blob) => Ok(Value(blob.bytes().len() as u64)),
    }
}

fn with_slot<T>(_: &mut Actor, slot: Value, work: impl FnOnce(&mut Slot) -> T) -> T {
    // SAFETY: the address is one that `c_slot` gave this actor, and nothing else is using the slot.
    work(unsafe { &mut *(slot.0 as *mut Slot) })
}

fn address_in(slot: &mut Slot) -> Value {
    Value(slot.bytes.as_mut_ptr() as u64)
}

/// Copies a text's UTF-8 to the slot, and gives the address. With a complaint, the text may hold no NUL.
#[inline]
pub fn c_copy_text(actor: &mut Actor, slot: Value, source: Value, complaint: Value) -> Outcome {
    match with_slot(actor, slot, |slot| (slot.put_text(text::chars(&source)), address_in(slot))) {
        (true, _) if !complaint.is_null() => Err(refusal_of(actor, complaint, "one with a NUL in it")),
        (_, address) => Ok(address),
    }
}

pub fn c_copy_blob(actor: &mut Actor, slot: Value, source: Value) -> Outcome {
    let source = Blob::of(source).expect("it has been checked");
    with_slot(actor, slot, |slot| slot.put_bytes(source.bytes()));
    Ok(with_slot(actor, slot, address_in))
}

/// How many bytes the last of those two put in the slot, before the NUL.
pub fn c_copied_size(actor: &mut Actor, slot: Value) -> Outcome {
    Ok(Value(with_slot(actor, slot, |slot| slot.bytes.len() as u64 - 1)))
}

/// Puts this many zeros in the slot, and gives their address.
pub fn c_reserve(actor: &mut Actor, slot: Value, size: Value, complaint: Value) -> Outcome {
    if size.0 > LONGEST as u64 {
        return c_refuse(actor, size, complaint);
    }
    with_slot(actor, slot, |slot| slot.put_zeros(size.0 as usize));
    Ok(with_slot(actor, slot, address_in))
}

/// Puts a number at the slot's own address.
pub fn c_store(actor: &mut Actor, slot: Value, ty: Value, number: Value) -> Outcome {
    with_slot(actor, slot, |slot| slot.word = type_of(ty).encode(number));
    Ok(Value::NULL)
}

/// What C has left there.
pub fn c_load(actor: &mut Actor, slot: Value, ty: Value) -> Outcome {
    Ok(with_slot(actor, slot, |slot| type_of(ty).decode(slot.word)))
}

pub fn c_clear_errno(_: &mut Actor) -> Outcome {
    system::set_errno(0);
    Ok(Value::NULL)
}

pub fn c_errno(_: &mut Actor) -> Outcome {
    Ok(Value::integer(system::errno().into()))
}

/// A pointer from C, unless it is null. One that is held as a double has lost its low bits.
fn pointer_in(address: Value) -> Result<Option<usize>, Fault> {
    match address.0 {
        _ if !address.is_integer() => Err(Fault::Message("C gave a pointer that is no address")),
        0 => Ok(None),
        pointer => Ok(Some(pointer as usize)),
    }
}

/// The bytes that C points to: `size` of them, or with null those before a NUL. A null pointer or a negative size gives
/// nothing. If they are in a buffer of ours, `room` is its size.
///
/// # Safety
/// The declaration must be true, and nothing may have freed the bytes.
unsafe fn bytes_at<'c>(address: Value, size: Value, room: Value) -> Result<Option<&'c [u8]>, Fault> {
    let Some(pointer) = pointer_in(address)? else { return Ok(None) };
    let Some(size) = size.as_number() else {
        // SAFETY: the caller's promise. A buffer of ours ends with a NUL that C was not told of.
        return Ok(Some(unsafe { CStr::from_ptr(pointer as *const _) }.to_bytes()));
    };
    match room.as_number().map_or(size, |room| size.min(room)) {
        ..0.0 => Ok(None),
        size if size > LONGEST as f64 => Err(Fault::Message("C gave more bytes than a blob or a text can hold")),
        // SAFETY: the caller's promise.
        size => Ok(Some(unsafe { core::slice::from_raw_parts(pointer as *const u8, size as usize) })),
    }
}

pub fn c_text(actor: &mut Actor, address: Value, size: Value, room: Value) -> Outcome {
    // SAFETY: the module copies what a call has given before it frees or reuses anything.
    Ok(match unsafe { bytes_at(address, size, room) }? {
        Some(bytes) if bytes.is_ascii() => text::from_latin1(actor, bytes),
        Some(bytes) => text::from_utf8_lossy(actor, bytes),
        None => Value::NULL,
    })
}

pub fn c_blob(actor: &mut Actor, address: Value, size: Value, room: Value) -> Outcome {
    // SAFETY: as for `c_text`.
    Ok(unsafe { bytes_at(address, size, room) }?.map_or(Value::NULL, |bytes| Blob::from_bytes(actor, bytes).stone()))
}

/// The `destructor` is its address, 0 if there is none, or null if the handle is only borrowed.
pub fn c_handle(actor: &mut Actor, address: Value, ty: Value, destructor: Value) -> Outcome {
    if pointer_in(address)?.is_none() {
        return Ok(Value::NULL);
    }
    let ownership = match destructor {
        Value::NULL => Ownership::Borrowed,
        // SAFETY: the declaration says that the function takes the pointer. Any result that it has is in a register.
        Value(address) => Ownership::Owned(unsafe { core::mem::transmute::<u64, Option<Destructor>>(address) }),
    };
    let serial = Holdings::of(actor).ledger.next_serial;
    let handle = Handle::new(actor, address, ty, serial);
    if let Some(weight) = Holdings::of(actor).ledger.open(handle, ownership) {
        actor.heap.hasten_collection(weight);
    }
    Ok(handle.value())
}

#[inline]
pub fn c_check_handle(actor: &mut Actor, value: Value, ty: Value, complaint: Value) -> Outcome {
    match Handle::of(value) {
        Some(handle) if handle.ty() == ty => Ok(Value::NULL),
        _ => c_refuse(actor, value, complaint),
    }
}

/// This and the rest take null for a handle, and then do nothing.
pub fn c_check_owned(actor: &mut Actor, handle: Value, complaint: Value) -> Outcome {
    match Handle::of(handle).is_some_and(|handle| Holdings::of(actor).ledger.is_borrowed(handle.serial())) {
        true => Err(refusal_of(actor, complaint, "one that was given without `new`")),
        false => Ok(Value::NULL),
    }
}

pub fn c_check_distinct(actor: &mut Actor, handle: Value, other: Value, complaint: Value) -> Outcome {
    match handle == other && !handle.is_null() {
        true => Err(refusal_of(actor, complaint, "one that the call already frees")),
        false => Ok(Value::NULL),
    }
}

fn with_serial(actor: &mut Actor, handle: Value, work: impl FnOnce(&mut Holdings, u64)) -> Outcome {
    if let Some(handle) = Handle::of(handle) {
        work(Holdings::of(actor), handle.serial());
    }
    Ok(Value::NULL)
}

pub fn c_needs(actor: &mut Actor, dependant: Value, needed: Value) -> Outcome {
    let Some(needed) = Handle::of(needed) else { return Ok(Value::NULL) };
    with_serial(actor, dependant, |holdings, serial| holdings.ledger.add_need(serial, needed.serial()))
}

pub fn c_keep_handle(actor: &mut Actor, keeper: Value, kept: Value) -> Outcome {
    let Some(kept) = Handle::of(kept) else { return Ok(Value::NULL) };
    with_serial(actor, keeper, |holdings, serial| holdings.ledger.keep_handle(serial, kept.serial()))
}

/// Gives the slot's buffer to the handle. Its bytes stay where they are.
pub fn c_keep(actor: &mut Actor, handle: Value, slot: Value) -> Outcome {
    let bytes = with_slot(actor, slot, Slot::take);
    with_serial(actor, handle, |holdings, serial| holdings.ledger.keep(serial, bytes))
}

/// Before a call that frees the handle.
pub fn c_free_dependants(actor: &mut Actor, handle: Value) -> Outcome {
    with_serial(actor, handle, |holdings, serial| holdings.ledger.free_dependants(serial))
}

/// After it. The heir takes over what the handle kept.
pub fn c_forget(actor: &mut Actor, handle: Value, heir: Value) -> Outcome {
    let heir = Handle::of(heir).map(Handle::serial);
    with_serial(actor, handle, |holdings, serial| holdings.ledger.forget(serial, heir))
}

/// A use of the handle, so that no collection before this frees it.
pub fn c_touch(_: &mut Actor, _handle: Value) -> Outcome {
    Ok(Value::NULL)
}

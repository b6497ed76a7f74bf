//! Sockets and names, by the conventions of [`streams`](super::streams). A place is a host's address and a port, or a
//! Unix socket's path and null.

use alloc::string::ToString;
use core::net::IpAddr;

use pit_abi::Value;

use super::blobs::with_bytes;
use super::files::c_string;
use super::streams::{attempt, attempt_on, new_handle};
use super::texts::count_of;
use crate::world::addresses::Address;
use crate::world::sockets::{self, Listener};
use crate::world::stream::Stream;
use crate::world::{Attempt, Setback, handles, lookup};
use crate::{Actor, Array, Outcome, text};

fn host_of(host: Value) -> Option<IpAddr> {
    with_bytes(host, |bytes| str::from_utf8(bytes).ok()?.parse().ok())
}

fn address_of(place: Value, port: Value) -> Attempt<Address> {
    if port.is_null() {
        return Ok(Address::unix(c_string(place)?.to_bytes())?);
    }
    Ok(Address::internet(host_of(place).ok_or(Setback::Failed("it is not an address"))?, count_of(port) as u16))
}

/// The handle, the host and the port. The last two are null for a Unix socket.
fn described(actor: &mut Actor, handle: Value, address: &Address) -> Value {
    let [host, port] = address.as_internet().map_or([Value::NULL; 2], |address| {
        [text::from_str(actor, &address.ip().to_string()), Value::integer(address.port().into())]
    });
    Array::from_slice(actor, &[handle, host, port]).value()
}

pub fn is_host_address(_: &mut Actor, host: Value) -> Outcome {
    Ok(Value::logical(host_of(host).is_some()))
}

/// The stream of the answer.
pub fn begin_lookup(actor: &mut Actor, name: Value) -> Outcome {
    attempt(actor, |actor| Ok(new_handle(actor, lookup::begin(c_string(name)?)?)))
}

pub fn begin_connection(actor: &mut Actor, place: Value, port: Value) -> Outcome {
    attempt(actor, |actor| Ok(new_handle(actor, sockets::connect(&address_of(place, port)?)?)))
}

pub fn confirm_connection(actor: &mut Actor, handle: Value) -> Outcome {
    attempt_on(actor, handle, |_, stream: &mut Stream| stream.confirm_connection().map(|()| Value::NULL))
}

pub fn begin_listening(actor: &mut Actor, place: Value, port: Value) -> Outcome {
    attempt(actor, |actor| {
        let (listener, address) = match port.is_null() {
            true => Listener::at_path(&c_string(place)?)?,
            false => Listener::new(&address_of(place, port)?)?,
        };
        let handle = new_handle(actor, listener);
        Ok(described(actor, handle, &address))
    })
}

/// Null once the listener has stopped and has no connection left.
pub fn accept_connection(actor: &mut Actor, handle: Value) -> Outcome {
    attempt(actor, |actor| match handles::with_shared(count_of(handle), |listener| Ok(Listener::accept(listener))) {
        Ok(Ok(Some((stream, peer)))) => {
            let handle = new_handle(actor, stream);
            Ok(described(actor, handle, &peer))
        }
        Ok(Err(setback)) => Err(setback),
        Ok(Ok(None)) | Err(_) => {
            handles::close(count_of(handle));
            Ok(Value::NULL)
        }
    })
}

pub fn stop_listening(_: &mut Actor, handle: Value) -> Outcome {
    if let Ok(false) = handles::with_shared(count_of(handle), |listener| Ok(Listener::stop(listener))) {
        handles::close(count_of(handle));
    }
    Ok(Value::NULL)
}

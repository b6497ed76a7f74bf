//! The module `json`, without its callbacks.

use pit_abi::Value;

use crate::{Actor, Fault, Outcome, json, text};

/// An empty indent means the compact form.
pub fn json_encode(actor: &mut Actor, value: Value, indent: Value) -> Outcome {
    json::encode(actor, value, text::chars(&indent)).map_err(|_| Fault::InvalidArgument("json.encode"))
}

pub fn json_decode(actor: &mut Actor, source: Value) -> Outcome {
    json::read(actor, source).ok_or(Fault::InvalidArgument("json.decode"))
}

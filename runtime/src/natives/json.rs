//! The module `json`, without its callbacks.

use pit_abi::Value;

use crate::library::json_reader;
use crate::text::{self, Builder};
use crate::{Actor, Fault, Outcome, json};

/// An empty indent means the compact form.
pub fn json_encode(actor: &mut Actor, value: Value, indent: Value) -> Outcome {
    let mut encoded = Builder::with_capacity(512);
    json::encode(&mut encoded, value, text::chars(&indent), None).map_err(|_| Fault::InvalidArgument("json.encode"))?;
    Ok(encoded.finish(actor))
}

pub fn json_decode(actor: &mut Actor, source: Value) -> Outcome {
    text::of(&source).and_then(|source| json_reader::read(actor, source)).ok_or(Fault::InvalidArgument("json.decode"))
}

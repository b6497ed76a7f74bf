//! Every native, as a C function that collects after it and unwinds if it fails.

use pit_abi::{Native, Value};

use super::stack;
use crate::{Actor, Outcome, natives};

/// Gives a new value, after the collection that making it may have made due.
#[inline(always)]
pub fn settled(actor: &mut Actor, value: Value) -> Value {
    #[cold]
    #[inline(never)]
    fn collect(actor: &mut Actor, value: Value) -> Value {
        let mut roots = [value];
        actor.collect(&mut roots);
        roots[0]
    }
    if actor.collection_due() { collect(actor, value) } else { value }
}

#[inline(always)]
pub fn succeeded(actor: &mut Actor, outcome: Outcome) -> Value {
    outcome.unwrap_or_else(|fault| stack::panic(actor, fault, 0))
}

macro_rules! shims {
    ($($variant:ident $module:ident::$name:ident($($parameter:ident),*) -> $gives:expr, [$($effect:ident),*];)*) => {$(
        #[unsafe(export_name = concat!("pit_", stringify!($name)))]
        extern "C" fn $name(actor: &mut Actor, $($parameter: Value),*) -> Value {
            let outcome = natives::$module::$name(actor, $($parameter),*);
            let value = succeeded(actor, outcome);
            // Generated code describes its frame to the collector only where the table says that it must.
            if const { Native::$variant.effects().has(pit_abi::natives::Effects::ALLOCATES) } {
                settled(actor, value)
            } else {
                value
            }
        }
    )*};
}

pit_abi::for_each_native!(shims);

//! Calls any native by its number.

use pit_abi::{Native, Value, for_each_native};
use pit_runtime::{Actor, Outcome, natives};

/// As many values as any native takes. Those past its arity are ignored.
pub(crate) type Arguments = [Value; 5];

macro_rules! table {
    ($($variant:ident $module:ident::$name:ident($($parameter:ident),*) -> $gives:expr, [$($effect:ident),*];)*) => {
        const TABLE: &[fn(&mut Actor, &Arguments) -> Outcome] =
            &[$(|actor, &[$($parameter,)* ..]| natives::$module::$name(actor $(, $parameter)*)),*];
    };
}

for_each_native!(table);

#[inline]
pub(crate) fn call(native: Native, actor: &mut Actor, arguments: &Arguments) -> Outcome {
    TABLE[native as usize](actor, arguments)
}

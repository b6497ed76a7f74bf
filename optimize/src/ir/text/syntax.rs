//! How operations and their immediates are spelt. One list serves for both printing and parsing.

use std::fmt::Debug;
use std::iter::Peekable;
use std::str::Split;

use cranelift_entity::EntityRef;
use pit_abi::c::{Signature, Type as CType};
use pit_abi::helpers::Helper;
use pit_abi::object::Elements;
use pit_abi::value::Tag;
use pit_abi::{Kinds, Native};

use crate::ir::{Callee, Comparison, FloatOp, IntOp, Miss, Op, Regions, Routine, SymbolRef, Type};

/// Something that is spelt as one word.
pub(super) trait Word: Sized {
    fn spell(self) -> String;
    fn read(word: &str) -> Option<Self>;
}

/// A variant's name in lower case, with underscores.
fn variant_name(variant: impl Debug) -> String {
    let spelt = |(index, letter): (usize, char)| {
        (index > 0 && letter.is_uppercase()).then_some('_').into_iter().chain(letter.to_lowercase())
    };
    format!("{variant:?}").chars().enumerate().flat_map(spelt).collect()
}

fn find<T: Word + Copy>(all: impl IntoIterator<Item = T>, word: &str) -> Option<T> {
    all.into_iter().find(|it| it.spell() == word)
}

macro_rules! by_variant {
    ($($type:ident: $($variant:ident)*;)*) => {$(
        impl Word for $type {
            fn spell(self) -> String {
                match self { $(Self::$variant)|* => variant_name(self) }
            }

            fn read(word: &str) -> Option<Self> {
                find([$(Self::$variant),*], word)
            }
        }
    )*};
}

by_variant! {
    Type: Unit Proof Flag Float Word Reference View;
    IntOp: Add Subtract Multiply MultiplyHigh Divide Remainder And Or Xor ShiftLeft ShiftRight ShiftRightSigned
        RotateHalf Min Max;
    FloatOp: Add Subtract Multiply Divide Negate Abs Sqrt Floor Ceiling Trunc CopySign;
    Comparison: Equal Less LessEqual Below;
    Elements: Any Float Int32 Byte Logical;
    Tag: Text Array Record Function Blob Regex Actor Internal;
}

macro_rules! by_functions {
    ($($type:ty: $spell:expr, $read:expr;)*) => {$(
        impl Word for $type {
            fn spell(self) -> String {
                let spell: fn(Self) -> String = $spell;
                spell(self)
            }

            fn read(word: &str) -> Option<Self> {
                let read: fn(&str) -> Option<Self> = $read;
                read(word)
            }
        }
    )*};
}

by_functions! {
    u8: |number| number.to_string(), |word| word.parse().ok();
    u32: |number| number.to_string(), |word| word.parse().ok();
    u64: |bits| format!("{bits:#x}"), |word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    SymbolRef: |symbol| symbol.to_string(), |word| numbered(word, "symbol");
    Native: |native| native.name().into(), Native::from_name;
    Signature: |signature| signature.to_string(), Signature::parse;
    CType: |ty| ty.name().into(), CType::named;
    Helper: |helper| helper.name().into(), |word| find(Helper::ALL, word);
    Routine: |routine| routine.name().into(),
        |word| Word::read(word).map(Routine::Native).or_else(|| Word::read(word).map(Routine::Helper));
    Kinds: |kinds| kinds.to_string(), |word| word.split('|').try_fold(Kinds::NONE, |all, name| {
        let singles = (0..=Kinds::DISRUPTED.0.ilog2()).map(|bit| Kinds(1 << bit));
        Some(all | find(singles.chain([Kinds::NONE, Kinds::LOGICAL, Kinds::ANY]), name)?)
    });
    [bool; 2]: |needed| ["neither", "left", "right", "both"][usize::from(needed[0]) + 2 * usize::from(needed[1])].into(),
        |word| find([[false, false], [true, false], [false, true], [true, true]], word);
    Miss: |miss| if let Miss::Calls(containers) = miss { format!("gets_{containers}") } else { variant_name(miss) },
        |word| word.strip_prefix("gets_").and_then(Word::read).map(Miss::Calls).or(find([Miss::Never, Miss::GivesNull], word));
    Callee: |callee| if let Callee::Direct(symbol) = callee { symbol.spell() } else { variant_name(callee) },
        |word| Word::read(word).map(Callee::Direct).or(find([Callee::Closure], word));
}

/// An entity from its prefix and its number.
pub(super) fn numbered<Entity: EntityRef>(word: &str, prefix: &str) -> Option<Entity> {
    Some(Entity::new(word.strip_prefix(prefix)?.parse::<u32>().ok().filter(|&number| number < u32::MAX)? as usize))
}

/// The name of each set of regions that has one, largest first.
fn named_regions() -> impl Iterator<Item = (String, Regions)> {
    let spans = [
        ("view", Regions::VIEWS),
        ("element", Regions::ELEMENTS),
        ("field", Regions::FIELDS),
        ("variable", Regions::VARIABLES),
    ];
    let wholes =
        [("all", Regions::ALL), ("arrays", Regions::ARRAYS), ("growth", Regions::GROWTH), ("stone", Regions::STONE)];
    let singles = |(name, span): (&'static str, Regions)| {
        (0..span.indexes().count() as u64).map(move |number| (format!("{name}{number}"), span.nth(number)))
    };
    (wholes.into_iter().map(|(name, regions)| (name.to_owned(), regions)))
        .chain(spans.into_iter().map(|(name, span)| (format!("{name}s"), span)))
        .chain(spans.into_iter().flat_map(singles))
}

impl Word for Regions {
    fn spell(mut self) -> String {
        let mut names = Vec::new();
        for (name, regions) in named_regions() {
            if self & regions == regions {
                names.push(name);
                self = self - regions;
            }
        }
        names.join("+")
    }

    fn read(word: &str) -> Option<Self> {
        word.split('+').try_fold(Self::NONE, |all, name| Some(all | named_regions().find(|it| it.0 == name)?.1))
    }
}

/// Something after a dot in an operation.
trait Immediate: Sized {
    fn part(self, field: &str) -> Option<String>;
    fn from_parts(field: &str, parts: &mut Peekable<Split<'_, char>>) -> Option<Self>;
}

impl<T: Word> Immediate for T {
    fn part(self, _: &str) -> Option<String> {
        Some(self.spell())
    }

    fn from_parts(_: &str, parts: &mut Peekable<Split<'_, char>>) -> Option<Self> {
        T::read(parts.next()?)
    }
}

/// True is spelt as the name of its field, and false as nothing.
impl Immediate for bool {
    fn part(self, field: &str) -> Option<String> {
        self.then(|| field.to_owned())
    }

    fn from_parts(field: &str, parts: &mut Peekable<Split<'_, char>>) -> Option<Self> {
        Some(parts.next_if_eq(&field).is_some())
    }
}

macro_rules! operations {
    ($($name:literal $variant:ident $(($($item:ident),*))? $({$($field:ident),*})?,)*) => {
        impl Word for Op {
            fn spell(self) -> String {
                let parts = match self {$(
                    Self::$variant $(($($item),*))? $({$($field),*})? => vec![
                        Some($name.to_owned()),
                        $($($item.part(stringify!($item))),*)?
                        $($($field.part(stringify!($field))),*)?
                    ],
                )*};
                parts.into_iter().flatten().collect::<Vec<_>>().join(".")
            }

            fn read(word: &str) -> Option<Self> {
                let parts = &mut word.split('.').peekable();
                let op = match parts.next()? {
                    $($name => Self::$variant
                        $(($(Immediate::from_parts(stringify!($item), parts)?),*))?
                        $({$($field: Immediate::from_parts(stringify!($field), parts)?),*})?,)*
                    _ => return None,
                };
                parts.next().is_none().then_some(op)
            }
        }
    };
}

operations! {
    "parameter" Parameter,
    "constant" Constant(bits),
    "address" Address(symbol, bits),
    "replaced" Replaced,
    "reached" Reached,
    "narrow" Narrow,
    "int" Int(op),
    "float" Float(op),
    "compare" Compare(comparison),
    "not" Not,
    "both" Both,
    "together" Together,
    "select" Select,
    "is" Is(wanted, known),
    "truthy" Truthy { kinds, integers },
    "is_finite" IsFinite,
    "from_flag" FromFlag,
    "int_to_float" IntToFloat,
    "float_to_int" FloatToInt,
    "to_float" ToFloat,
    "from_float" FromFloat { nullable },
    "fallback" Fallback(routine),
    "numeric_fallback" NumericFallback(routine),
    "guard" Guard(native),
    "finite" Finite { native, needed },
    "replay" Replay { steps, checks },
    "fork" Fork,
    "assume" Assume,
    "assume_finite" AssumeFinite { native, needed },
    "resumed" Resumed(index),
    "new" New { shape, tag, compact, stone },
    "load" Load { index, guarded },
    "store" Store { index },
    "lookup" Lookup(hash),
    "expected_lookup" ExpectedLookup { hash, shape, slot },
    "probe" Probe,
    "probe_table" ProbeTable,
    "update" Update,
    "method" Method(index),
    "has_shape" HasShape(shape),
    "has_expected_shape" HasExpectedShape(shape),
    "is_static" IsStatic(symbol),
    "is_stone" IsStone,
    "arity" Arity,
    "get_variable" GetVariable(index),
    "set_variable" SetVariable(index),
    "watch" Watch(index),
    "new_array" NewArray(elements, capacity),
    "view" View { guarded },
    "length" Length,
    "in_range" InRange,
    "element" Element(elements, miss),
    "set_element" SetElement(elements),
    "checked_set_element" CheckedSetElement { elements, appends },
    "push" Push(elements),
    "push_if" PushIf(elements),
    "pop" Pop(elements),
    "text_length" TextLength,
    "size" Size,
    "character" Character(containers),
    "get" Get(containers),
    "concatenate" Concatenate,
    "routine" Routine(routine),
    "spread" Spread(helper, last),
    "call" Call { callee, collects },
    "call_c" CallC { callee, signature },
    "store_c" StoreC(ty),
    "load_c" LoadC(ty),
    "check_handle" CheckHandle,
    "blob_size" BlobSize,
    "tail_call" TailCall(callee),
    "attempt" Attempt { code, collects },
}

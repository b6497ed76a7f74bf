//! Why a kind of operation is costly, and what to write instead.

use pit_abi::{Kinds, Native};
use pit_facts::{CASE_LIMIT, Fact};
use pit_optimize::ir::{Op, Routine};
use pit_unit_format::Opcode;
use serde::Serialize;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Advice {
    pub why: String,
    pub fix: String,
}

fn advice(why: impl Into<String>, fix: impl Into<String>) -> Advice {
    Advice { why: why.into(), fix: fix.into() }
}

fn capitalized(words: &str) -> String {
    let mut characters = words.chars();
    characters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(characters).collect()
}

const NUMBERED_KEYS: &str = "If a key is made of whole numbers, index an array with them instead, as in \
    `cells[y * width + x]`.";

/// For an operation of the program's own.
pub fn for_allocation(opcode: Opcode, operation: &str) -> Option<Advice> {
    use Opcode::*;
    Some(match opcode {
        NewRecord => advice(
            "This makes a new record each time.",
            "Store in the fields of a record that you already have, or keep the values in variables.",
        ),
        NewArray => advice(
            "This makes a new array each time.",
            "Make the array once, outside the loop, and store in it; or keep the values in variables.",
        ),
        Closure | NewCell => advice(
            "This makes a new closure each time, with the variables that it captures.",
            "Declare the function once, further out, and pass it those values as arguments.",
        ),
        Push => advice(
            "Appending copies the array each time that it outgrows its room.",
            "If the length is known, make it with `array(length, 0)` and store by index; or use one array again.",
        ),
        Add => advice(
            "`+` copies both texts, unless it appends to the text that it last made.",
            "Build the text from left to right, or append the pieces to an array and join them once with `text(pieces)`.",
        ),
        Template | Display | Join | JoinSpaced => advice(
            format!("A new text is made each time, by {operation}."),
            format!("{NUMBERED_KEYS} Otherwise make the text once, outside the loop, or only when it is needed."),
        ),
        _ => return None,
    })
}

/// Why an operation's code does not go straight to its data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generality {
    QuickBuild,
    RunsOnce,
    HugeFunction,
    UnknownOperands,
    UnknownContainer,
    ComputedKey,
    UnknownKindOfContainer,
    KeysFromData,
    HashTable,
    ManyLayouts,
}

impl Generality {
    pub fn reason(self) -> &'static str {
        match self {
            Self::QuickBuild => "a quick build does only the commonest cases in line",
            Self::RunsOnce => "code that runs once is compiled to be small",
            Self::HugeFunction => "the function is too large to be compiled for speed outside its loops",
            Self::UnknownOperands => "its operands are not known to be plain numbers",
            Self::UnknownContainer => "the container could be from anywhere",
            Self::ComputedKey => "the key is computed",
            Self::UnknownKindOfContainer => {
                "the container and the index are not known to be one kind of array and a number"
            }
            Self::KeysFromData => "the record's keys come from data",
            Self::HashTable => "the key may be in the record's hash table",
            Self::ManyLayouts => "no one layout is known for the containers here",
        }
    }

    pub fn advice(self, operation: &str) -> Option<Advice> {
        let fix = match self {
            Self::QuickBuild | Self::RunsOnce => return None,
            Self::HugeFunction => "Split the function.".to_owned(),
            Self::UnknownOperands => {
                "Give each variable one type, and compute outside the loop what does not change in it.".into()
            }
            Self::UnknownContainer => {
                "Make these objects in one function, and keep them apart from other kinds; or read \
                the field into a variable once, before the loop."
                    .into()
            }
            Self::ComputedKey => {
                format!("{NUMBERED_KEYS} Otherwise look each key up once, and keep the result in a variable.")
            }
            Self::UnknownKindOfContainer => {
                "Keep one type of container in this variable, and index it with whole numbers.".into()
            }
            Self::KeysFromData => {
                "Copy the fields once into a record literal, as in `{x: data.x / 1, name: data.name}`, \
                and have the loop read that. The `/ 1` shows that a field is a number, and may be a fraction."
                    .into()
            }
            Self::HashTable => "Keep the keys that are computed in a record of their own.".into(),
            Self::ManyLayouts => {
                "Make all these records with the same keys, using null for those that do not apply.".into()
            }
        };
        Some(advice(format!("{} is slow, because {}.", capitalized(operation), self.reason()), fix))
    }
}

pub fn for_dynamic_call() -> Advice {
    advice(
        format!(
            "The callee is found at run time and cannot be inlined, which needs it to be one of at most {CASE_LIMIT}."
        ),
        "Test for the commonest cases first, and call their functions by name.",
    )
}

/// For an instruction that has often left its fast path. The operands are those of its operation.
pub fn for_slow_path(op: Op, operation: &str, operands: &[Fact]) -> Advice {
    use Native::*;
    let slow = |quick: &str, fix: &str| {
        advice(format!("Here {operation} is quick only {quick}, and it often had other values."), fix)
    };
    let native = op.fallback().map(|routine| match routine {
        Routine::Native(native) => native,
        Routine::Helper(_) => Add,
    });
    const SMALLER: &str = "Keep each result within 15 digits: take the remainder sooner, or use smaller factors.";
    match (op, native) {
        (_, Some(Add)) if operands.iter().all(|operand| operand.may_be(Kinds::TEXT)) => slow(
            "for whole numbers of up to 15 digits",
            "Show the type where the value is read: `x / 1` for a fraction, or a template for a text.",
        ),
        (_, Some(Add | Subtract | Multiply | Less | LessEqual | Greater | GreaterEqual | Min | Max | Floor | Abs)) => {
            slow(
                "for whole numbers of up to 15 digits",
                &format!(
                    "{SMALLER} If the values are fractions, write `x / 1` where they are read, to have them compiled as such."
                ),
            )
        }
        (_, Some(Modulo | FloorDivide | Remainder)) => slow(
            "for whole numbers of up to 15 digits that are not negative",
            &format!("{SMALLER} Add the divisor to a negative one."),
        ),
        (_, Some(Equal)) => slow(
            "for whole numbers, for texts of one character or up to six of Latin-1, and for one and the same object",
            "Compare whole numbers or short texts that stand for the values. For fractions, write `x / 1` where they are read.",
        ),
        (Op::Element(..) | Op::CheckedSetElement { .. }, _) => slow(
            "for a whole index inside an array",
            "Make the array at its full length, test the index first, and compute it with `//` rather than `/`.",
        ),
        (Op::Character(_), _) => {
            slow("for a whole index inside a text", "Test the index first, and compute it with `//` rather than `/`.")
        }
        _ => slow("for small whole numbers", SMALLER),
    }
}

/// Whether the time in a built-in function's callback is also down to the choice of that function.
pub fn searches(name: &str) -> bool {
    matches!(name, "find" | "filter" | "some" | "every")
}

/// For a call of a built-in function with these arguments. Those that only loop have none.
pub fn for_built_in(name: &str, arguments: &[Fact]) -> Option<Advice> {
    let kinds = |index: usize| arguments.get(index).map_or(Kinds::NONE, |fact| fact.kinds - Kinds::NULL);
    let is = |index, wanted| kinds(index) != Kinds::NONE && kinds(index).within(wanted);
    let (does, fix) = match name {
        "arrfor" | "reduce" | "call" | "apply" => return None,
        _ if searches(name) => (
            "goes through the array one element at a time",
            "If it searches the same array again and again, build a record once, as in `by_id[item.id] = item`, and \
             read that. A key must be a text.",
        ),
        "sort" => (
            "sorts a copy of the whole array each time",
            "Sort once, after the loop. For the least or the greatest, one pass that keeps the best so far is enough.",
        ),
        "array" if is(1, Kinds::FUNCTION) || is(0, Kinds::NUMBER) => {
            ("makes a new array each time", "Make the array once, and store in it by index.")
        }
        "array" if is(1, Kinds::ARRAY) => ("copies both arrays", "Append in place, with `items[] = item`."),
        "array" if is(0, Kinds::RECORD) => (
            "lists and sorts all the record's keys each time",
            "List them once, outside the loop. To count them, keep a count.",
        ),
        "array" if is(0, Kinds::TEXT) => {
            ("splits the whole text each time", "Split it once, outside the loop, or read characters with `t[i]`.")
        }
        "array" if is(0, Kinds::ARRAY) => (
            "copies the elements each time",
            "Work on the one array: keep the index of its first element instead of dropping it, and pop with `items[]`.",
        ),
        "record" | "meme" => {
            ("copies every field each time", "Store in the record that you have, as in `totals[key] = value`.")
        }
        "json.decode" | "json.parse" | "json.encode" | "toml.decode" => (
            "goes through the whole document each time",
            "Do it once and keep the result. `record(r)` and `array(a)` make shallow copies much sooner.",
        ),
        "search" | "extract" | "replace" if is(1, Kinds::REGEX) => (
            "runs a regex",
            "Where plain text will do, use `starts_with`, `search(t, \"...\")` or `array(t, \",\")`; or test for such text first.",
        ),
        "send" => ("copies the whole message", "Send fewer messages, and only what has changed."),
        _ => (
            "itself takes this time",
            "Call it less often: move it out of the loop if its arguments do not change, or keep its results.",
        ),
    };
    Some(advice(format!("`{name}` {does}."), fix))
}

/// For a line with nothing else to blame.
pub(crate) fn for_plain_work() -> Advice {
    advice(
        "No one operation stands out: the line simply runs very often.",
        "Run it less: keep results that repeat in an array or a record, or leave the loop sooner.",
    )
}

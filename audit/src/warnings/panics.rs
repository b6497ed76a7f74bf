//! Operations whose operands can only make them panic.

use std::collections::BTreeMap;

use pit_abi::Kinds;
use pit_diagnostics::{Code, Diagnostic};
use pit_facts::{Context, Fact, Facts};
use pit_spine::Body;
use pit_unit_format::Opcode;

use crate::walk::{symbol, walk};

/// The pcs of those in one function, given all its contexts.
pub fn find<'facts>(
    facts: &Facts,
    body: Body<'_>,
    contexts: impl Iterator<Item = &'facts Context> + Clone,
    program: &str,
) -> Vec<(u32, Diagnostic)> {
    // An operation that has finished anywhere is cleared, so most functions need no walk.
    let is_suspect = |pc: usize| {
        body.code.ops[pc].opcode().effects().has(pit_abi::natives::Effects::PANICS)
            && contexts.clone().all(|context| context.values.get(pc).is_none_or(|value| value.is_none()))
    };
    if !(0..body.code.ops.len()).any(is_suspect) {
        return Vec::new();
    }
    let mut seen = BTreeMap::<u32, [Kinds; 2]>::new();
    for context in contexts.clone() {
        walk(facts, body, context, |pc, operands: &[Fact]| {
            if context.values[pc as usize].is_none() {
                let kinds = seen.entry(pc).or_default();
                kinds.iter_mut().zip(operands).for_each(|(kinds, operand)| *kinds |= operand.kinds);
            }
        });
    }
    let warn = |(pc, kinds): (u32, _)| {
        let fault = fault(body.code.ops[pc as usize].opcode(), kinds).filter(|_| is_suspect(pc as usize))?;
        Some((
            pc,
            Diagnostic::new(Code::AlwaysPanics, None, format!("this panics whenever {program} reaches it: {fault}")),
        ))
    };
    seen.into_iter().filter_map(warn).collect()
}

/// What is wrong, if no values of these kinds will do as the first two operands.
fn fault(opcode: Opcode, [first, second]: [Kinds; 2]) -> Option<String> {
    use Opcode::*;
    let both = |kinds| first.meets(kinds) && second.meets(kinds);
    let operator = symbol(opcode).unwrap_or_default();
    Some(match opcode {
        Add | Less | LessEqual | Greater | GreaterEqual if !both(Kinds::NUMBER) && !both(Kinds::TEXT) => {
            format!("`{operator}` needs two numbers or two texts, and gets {first} and {second}")
        }
        Subtract | Multiply | Divide | Modulo | Power if !both(Kinds::NUMBER) => {
            format!("`{operator}` needs two numbers, and gets {first} and {second}")
        }
        Negate | Plus if !first.meets(Kinds::NUMBER) => format!("`{operator}` needs a number, and gets {first}"),
        Join | JoinSpaced if !both(Kinds::NUMBER | Kinds::TEXT) => {
            format!("joining needs texts or numbers, and gets {first} and {second}")
        }
        Call | TailCall if !first.meets(Kinds::FUNCTION) => format!("it calls {first}, not a function"),
        Get if first == Kinds::FUNCTION => "it reads a member of a function".to_owned(),
        Set if !first.meets(Kinds::RECORD | Kinds::ARRAY) => format!("it stores in {first}, not a record or an array"),
        Set if !(first.meets(Kinds::RECORD) && second.meets(Kinds::TEXT)
            || first.meets(Kinds::ARRAY) && second.meets(Kinds::NUMBER)) =>
        {
            format!("it stores in {first} under a key that is {second}")
        }
        Delete if !first.meets(Kinds::RECORD) => format!("it deletes from {first}, not a record"),
        Push if !first.meets(Kinds::ARRAY) => format!("it pushes to {first}, not an array"),
        Pop if !first.meets(Kinds::ARRAY) => format!("it pops from {first}, not an array"),
        _ => return None,
    })
}

//! Operations whose operands can only make them panic.

use pit_abi::Kinds;
use pit_abi::natives::Effects;
use pit_diagnostics::Code;
use pit_spine::Body;
use pit_unit_format::Opcode;

use super::reach::Guard;
use super::values::{Values, opcode};
use super::{Finding, Inspector, Sighting, kinds_of, warning};
use crate::walk::symbol;

pub fn find<'link>(inspector: &Inspector<'link>, values: &Values<'link>, body: Body<'link>) -> Vec<Finding> {
    let never_finishes = |pc| {
        let opcode = opcode(body, pc);
        opcode.effects().has(Effects::PANICS) && inspector.results(body, pc).is_empty()
    };
    let finding = |(pc, sightings): (u32, Vec<Sighting>)| {
        let (opcode, kinds) = (opcode(body, pc), [0, 1].map(|operand| kinds_of(&sightings, operand)));
        let (fault_here, reach) = (fault(opcode, kinds)?, inspector.reach());
        if sightings.iter().any(|sighting| reach.is_handled(sighting.context)) {
            return None;
        }
        // What is left of the fault if the operands that pass this test were anything at all.
        let fault_without = |is_excused: &dyn Fn(usize) -> bool| {
            fault(opcode, [0, 1].map(|index| if is_excused(index) { Kinds::ANY } else { kinds[index] }))
        };
        let is_null = |index: usize| kinds[index].within(Kinds::NULL);
        let is_given = |index| is_null(index) || !values.has_plain_kind(body, body.code.operands(pc)[index]);
        let is_plain = fault_without(&is_given).is_some();
        let allowed = if fault_without(&is_null).is_some() { Guard::Size } else { Guard::None };
        if !is_plain && reach.guard(body, pc, &sightings) > allowed {
            return None;
        }
        let message = match inspector.program().filter(|_| !is_plain) {
            Some(program) => format!("this panics whenever {program} reaches it: {fault_here}"),
            None => format!("this panics whenever it is reached: {fault_here}"),
        };
        let warning = warning(Code::AlwaysPanics, message).help_if_any(advice(opcode, kinds));
        Some(Finding::new(values, body, pc, warning))
    };
    inspector.sightings(body, never_finishes).into_iter().filter_map(finding).collect()
}

fn advice(opcode: Opcode, [first, second]: [Kinds; 2]) -> Option<&'static str> {
    let (either, is_operator) = (first | second, symbol(opcode).is_some());
    Some(match opcode {
        _ if is_operator && (first == Kinds::NULL || second == Kinds::NULL) => {
            "give the null a default with `value | 0`, or test for it first"
        }
        Opcode::Add if either.meets(Kinds::TEXT) => "make a text with a template or `&`, or a number with `number(t)`",
        Opcode::Add if either.meets(Kinds::ARRAY) => "join arrays with `array(a, b)`, and append with `a[] = v`",
        _ if is_operator && either.meets(Kinds::TEXT) => "read a number from a text with `number(t)`",
        Opcode::Join | Opcode::JoinSpaced if either.meets(Kinds::LOGICAL) => "`&` joins texts; write `&&` for \"and\"",
        Opcode::Join | Opcode::JoinSpaced => "a template takes a value of any type",
        Opcode::Set if first == Kinds::RECORD => "a record's keys are texts: write `text(key)`",
        _ => return None,
    })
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

//! A `//` that divides what are no numbers, which gives null and does not panic. It was most likely meant as a comment.

use pit_abi::Kinds;
use pit_diagnostics::Code;
use pit_spine::Body;
use pit_unit_format::Opcode;

use super::reach::Guard;
use super::values::{Values, opcode};
use super::{Finding, Inspector, Sighting, kinds_of, warning};

pub fn find<'link>(inspector: &Inspector<'link>, values: &Values<'link>, body: Body<'link>) -> Vec<Finding> {
    let is_suspect = |pc| opcode(body, pc) == Opcode::FloorDivide && inspector.results(body, pc) == Kinds::NULL;
    let finding = |(pc, sightings): (u32, Vec<Sighting>)| {
        let kinds @ [left, right] = [0, 1].map(|operand| kinds_of(&sightings, operand));
        // Null may stand for a number that this program never supplies, and `//` then passes it on by design.
        let mut wrong = (0..2).filter(|&index| !kinds[index].meets(Kinds::NUMBER) && kinds[index] != Kinds::NULL);
        let is_sure = |index: usize| {
            values.has_plain_kind(body, body.code.operands(pc)[index])
                || inspector.reach().guard(body, pc, &sightings) <= Guard::Size
        };
        let message = format!("the `//` here divides {left} by {right}, which is always null");
        let warning = warning(Code::NotAComment, message).help("if it is a comment, put two spaces before it");
        wrong.any(is_sure).then(|| Finding::new(values, body, pc, warning))
    };
    inspector.sightings(body, is_suspect).into_iter().filter_map(finding).collect()
}

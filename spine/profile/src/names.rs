//! The names by which a profile knows functions, such as `shapes.cm:area:5c1f09e2b7d3a844`.
//!
//! The last part is a digest of the function's outline. So an edit elsewhere leaves a name alone, and an edit that would
//! put the counts on the wrong operations changes it.

use std::hash::Hasher;

use pit_spine::{Body, FunctionId, Spine};
use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;

/// Functions that would have one name, as two like callbacks do, are numbered in the order of the source.
pub(crate) fn names(spine: &Spine<'_>) -> impl Iterator<Item = (FunctionId, String)> {
    let mut counts = FxHashMap::<String, u32>::default();
    spine.functions().map(move |function| {
        let body = spine.body(function);
        let name = format!("{}:{}:{:016x}", body.module.path, body.name(), outline(spine, body));
        let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        (function, if count == 1 { name } else { format!("{name}:{count}") })
    })
}

/// Of the blocks, the opcodes and the texts. Immediates are indexes in the unit, which other edits shift.
fn outline(spine: &Spine<'_>, body: Body<'_>) -> u64 {
    let mut hasher = XxHash3_64::new();
    for block in 0..body.code.blocks.len() as u32 {
        for pc in body.code.pcs(block) {
            hasher.write(&body.code.ops[pc as usize].opcode.to_le_bytes());
            let texts = body.code.operands(pc).iter().filter_map(|&operand| body.text(operand));
            texts.for_each(|text| hasher.write(spine.text(text).as_bytes()));
        }
        body.code.successors(block).iter().for_each(|successor| hasher.write(&successor.to_le_bytes()));
    }
    hasher.finish()
}

//! Finds which slots can still decide whether matching succeeds from each instruction.
//!
//! In `(a+)(b+)+\1`, the loop's outcome depends on group 1 and not on group 2. So a failure there holds for every way of
//! sharing the `b`s among the iterations.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::tables::Tables;
use crate::form::Instruction::{self, *};
use crate::form::{Liveness, Plain};

/// Gives the offset of a [`Liveness`], unless the program reads more slots than a mask has bits.
pub(super) fn add(program: &[Instruction], tables: &mut Tables) -> Option<u32> {
    let mut slots = Vec::new();
    for slot in program.iter().flat_map(read) {
        if !slots.contains(&slot) {
            (slots.len() < u64::BITS as usize).then(|| slots.push(slot))?;
        }
    }
    let mask = |range: Range<u32>| slots.iter().rev().fold(0, |mask, slot| mask << 1 | u64::from(range.contains(slot)));
    let effect = |step| (mask(read(step)), written(step).into_iter().fold(0, |all, range| all | mask(range)));
    let effects: Vec<_> = program.iter().map(effect).collect();

    let (mut live, mut has_grown) = (vec![0; program.len()], true);
    while core::mem::take(&mut has_grown) {
        for (pc, &(read, written)) in effects.iter().enumerate().rev() {
            let after = successors(&program[pc], pc as u32 + 1).fold(0, |all, next| all | live[next as usize]);
            let before = read | after & !written;
            has_grown |= core::mem::replace(&mut live[pc], before) != before;
        }
    }

    let arrivals = program.iter().filter(|step| matches!(step, Arrive { .. }));
    let departures = halves(arrivals.fold(0, |all, arrival| all | mask(read(arrival))));
    let masks: Vec<_> = live.into_iter().map(halves).collect();
    let liveness = Liveness { slots: tables.list(&slots), departures, masks: tables.list(masks.as_flattened()) };
    Some(tables.add(liveness.words()))
}

fn halves(mask: u64) -> [u32; 2] {
    [mask as u32, (mask >> u32::BITS) as u32]
}

fn read(instruction: &Instruction) -> Range<u32> {
    match *instruction {
        Arrive { slot } | JumpIfBelow { slot, .. } | CountAndJump { slot, .. } => slot..slot + 1,
        TakeAgain { group, .. } => 2 * group..2 * group + 2,
        // A look-around's slot says only where its frame is.
        CloseLook { .. } | OpenLook { .. } => 0..0,
        Take { .. } | TakeRow { .. } | TakeAll { .. } | TakeMost { .. } | TakeFewest { .. } | TakeBehind { .. } => 0..0,
        Peek { .. } | Boundary { .. } | Fork { .. } | Jump { .. } | Match {} => 0..0,
        Save { .. } | SaveOnce { .. } | Clear { .. } | Depart { .. } | OpenCount { .. } | CloseCount { .. } => 0..0,
    }
}

/// To leave out a slot here is safe.
fn written(instruction: &Instruction) -> [Range<u32>; 2] {
    match *instruction {
        Save { slot } | Depart { slot } | OpenCount { slot, .. } => [slot..slot + 1, 0..0],
        SaveOnce { slot, other_slot, .. } => [slot..slot + 1, other_slot..other_slot + 1],
        Clear { from, to } => [from..to, 0..0],
        _ => [0..0, 0..0],
    }
}

/// The body of a look-around succeeds or fails on its own, so nothing follows its end.
fn successors(instruction: &Instruction, next: u32) -> impl Iterator<Item = u32> {
    let targets = match *instruction {
        Match {} | CloseLook { .. } => None,
        Fork { first, second, .. } => Some([first, second]),
        Jump { target } | CountAndJump { target, .. } => Some([target; 2]),
        JumpIfBelow { target, .. } | OpenLook { after: target, .. } => Some([next, target]),
        _ => Some([next; 2]),
    };
    targets.into_iter().flatten()
}

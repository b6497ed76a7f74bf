//! Turns a tree into a [`Form`].

mod buckets;
mod emit;
mod follow;
mod landmarks;
mod liveness;
mod outline;
mod simplify;
mod starts;
mod tables;

use alloc::vec::Vec;

use self::emit::Program;
use self::starts::Starts;
use self::tables::Tables;
use crate::form::{Form, Header, INSTRUCTION_WORDS, NONE, Plain, UNGUIDED, is_straight, state_counts};
use crate::syntax::{self, Flags, Malformed};

/// The most words that the threads of a simulation could ever need at one position.
const SIMULATION_LIMIT: u64 = 1 << 23;

/// The words of a form.
pub struct Compiled(Vec<u32>);

impl Compiled {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: words have no padding.
        unsafe { core::slice::from_raw_parts(self.0.as_ptr().cast(), size_of_val(&*self.0)) }
    }

    pub fn form(&self) -> Form<'_> {
        // SAFETY: these are the words of a `Compiled`.
        unsafe { Form::at(self.0.as_ptr()) }
    }
}

pub fn compile(body: &str, flags: Flags) -> Result<Compiled, Malformed> {
    let mut tree = syntax::parse(body, flags)?;
    tree.root = simplify::simplify(tree.root);
    let groups = tree.names.len() as u32 + 1;
    let mut tables = Tables::new();
    let Program { instructions, slots, has_optional_groups, after_leading_run } = emit::emit(&tree, flags, &mut tables);

    let Starts { is_anchored, farthest_from_end, filter, landmarks } = starts::plan(&tree.root, &instructions);
    let unguided = match landmarks[..] {
        [None] => NONE,
        [None, ..] => UNGUIDED,
        _ => 0,
    };
    let landmarks: Vec<_> =
        landmarks.iter().map(|place| place.as_ref().map_or(0, |place| place.add(&mut tables))).collect();
    let landmarks = tables.list(&landmarks);
    let names: Vec<u32> = tree.names.iter().flat_map(|name| name.chars().map(u32::from).chain([0])).collect();
    let names = tables.list(&names);
    let states: u64 = state_counts(&instructions).map(u64::from).sum();
    let can_be_simulated = states.saturating_mul(2 * u64::from(groups) + 3) <= SIMULATION_LIMIT;
    let liveness = if can_be_simulated { None } else { liveness::add(&instructions, &mut tables) };

    let mut words = tables.finish();
    let header = Header {
        groups,
        slots,
        has_optional_groups: has_optional_groups.into(),
        program: words.len() as u32,
        instructions: instructions.len() as u32,
        after_leading_run,
        is_straight: (groups == 1 && is_straight(&instructions)).into(),
        states: if can_be_simulated { states as u32 } else { 0 },
        liveness: liveness.unwrap_or(0),
        is_anchored: is_anchored.into(),
        farthest_from_end,
        landmarks,
        unguided,
        names,
        starts: filter,
    };
    words[..header.words().len()].copy_from_slice(header.words());
    words.reserve_exact(instructions.len() * INSTRUCTION_WORDS);
    instructions.iter().for_each(|instruction| words.extend(instruction.words()));
    Ok(Compiled(words))
}

//! Keeps the words of a record, closure or cell in registers, if nothing but loads and stores ever sees the object.
//!
//! ```text
//! v1: reference = new.symbol0.record v0
//! store.0 v1, v2 @field3
//! v3: word = load.0 v1 @field3 given v9    =>    return v2
//! return v3
//! ```
//!
//! An object that is never stored, passed or merged has no other name, so its own loads and stores are all that can touch
//! it. Each word is then an ordinary variable, which the making of the object defines before any use. Objects that
//! meet at a parameter are left to [`merges`].

mod merges;

use cranelift_entity::SecondaryMap;

use crate::ir::{Function, Op, Type, Value};
use crate::variables::Variables;
use crate::{Options, Pass};

/// Gives whether it changed anything.
pub(crate) fn escape(function: &mut Function, options: &Options) -> bool {
    remove_local_objects(function, options) | merges::split(function, options)
}

fn remove_local_objects(function: &mut Function, options: &Options) -> bool {
    let is_local = find_local_objects(function, options);
    if !is_local.values().any(|&is_local| is_local) {
        return false;
    }
    // Each is named by its object and its index.
    let mut words = Variables::<(Value, u32)>::new(function);
    let (mut removed, mut exposed_loads) = (Vec::new(), Vec::new());
    let [nothing, truth] = [false, true].map(|flag| function.flag(flag));
    for &block in &function.order {
        for &value in &function.blocks[block].insts {
            let inst = &function.insts[value];
            let mut replacement = nothing;
            let object = inst.args.first().map(|&first| function.unnarrowed(first)).filter(|&first| is_local[first]);
            match (inst.op, object) {
                (Op::New { .. }, _) if is_local[value] => {
                    (0..)
                        .zip(&inst.args)
                        .for_each(|(index, &initial)| words.define(function, (value, index), block, initial));
                }
                (_, None) => continue,
                (Op::Store { index }, Some(object)) => words.define(function, (object, index), block, inst.args[1]),
                (Op::Load { index, .. }, Some(object)) => {
                    let Some(stored) = words.latest((object, index), block) else {
                        exposed_loads.push((value, (object, index), block));
                        continue;
                    };
                    replacement = stored;
                }
                // Only something that sees an object can make it stone later.
                (Op::IsStone, Some(object)) if matches!(function.insts[object].op, Op::New { stone: true, .. }) => {
                    replacement = truth
                }
                _ => {}
            }
            removed.push((value, replacement));
        }
    }
    for (load, word, block) in exposed_loads {
        removed.push((load, words.on_entry(function, word, block)));
    }
    words.finish(function);
    for &block in &function.order.clone() {
        function.map_expectations(block, |this, leaf| Some(leaf).filter(|&leaf| !is_local[this.unnarrowed(leaf)]));
    }
    removed.into_iter().for_each(|(old, new)| function.replace(old, new));
    function.resolve_all();
    true
}

fn find_local_objects(function: &Function, options: &Options) -> SecondaryMap<Value, bool> {
    let mut is_local = SecondaryMap::<Value, bool>::with_capacity(function.insts.len());
    for &block in &function.order {
        for &value in &function.blocks[block].insts {
            let inst = &function.insts[value];
            let fits = |index, ty: Type| function.initial_word(function.unnarrowed(inst.args[0]), index, ty).is_some();
            let is_access = match inst.op {
                Op::Load { index, .. } => fits(index, inst.ty),
                Op::Store { index } => fits(index, function.insts[inst.args[1]].ty),
                op => matches!(op, Op::IsStone | Op::Narrow),
            };
            inst.args.iter().skip(is_access.into()).for_each(|&arg| is_local[function.unnarrowed(arg)] = false);
            is_local[value] = matches!(inst.op, Op::New { .. });
        }
        function.blocks[block].exit.args().iter().for_each(|&arg| is_local[function.unnarrowed(arg)] = false);
    }
    is_local.values_mut().filter(|is_local| **is_local).for_each(|is_local| *is_local = options.allows(Pass::Escape));
    is_local
}

//! Keeps the words of a record, closure or cell in registers, if nothing but loads and stores ever sees the object.

use cranelift_entity::SecondaryMap;

use super::variables::Variables;
use crate::ir::{Function, Op, Type, Value};
use crate::{Options, Pass};

/// Gives whether it removed any object.
pub(crate) fn escape(function: &mut Function, options: &Options) -> bool {
    let is_local = find_local_objects(function, options);
    if !is_local.values().any(|&is_local| is_local) {
        return false;
    }
    // Each is named by its object and its index.
    let mut words = Variables::<(Value, u32)>::new(function);
    let (mut removed, mut exposed_loads) = (Vec::new(), Vec::new());
    // What has no result, and the test for stone: only something that sees an object can make it that.
    let nothing = function.flag(false);
    for &block in &function.order {
        for &value in &function.blocks[block].insts {
            let inst = &function.insts[value];
            let mut replacement = nothing;
            match inst.op {
                Op::New { .. } if is_local[value] => {
                    (0..)
                        .zip(&inst.args)
                        .for_each(|(index, &initial)| words.define(function, (value, index), block, initial));
                }
                _ if !inst.args.first().is_some_and(|&object| is_local[object]) => continue,
                Op::Store { index } => words.define(function, (inst.args[0], index), block, inst.args[1]),
                Op::Load { index, .. } => {
                    let Some(stored) = words.latest((inst.args[0], index), block) else {
                        exposed_loads.push((value, (inst.args[0], index), block));
                        continue;
                    };
                    replacement = stored;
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
    removed.into_iter().for_each(|(old, new)| function.replace(old, new));
    function.resolve_all();
    true
}

fn find_local_objects(function: &Function, options: &Options) -> SecondaryMap<Value, bool> {
    let mut is_local = SecondaryMap::<Value, bool>::with_capacity(function.insts.len());
    for &block in &function.order {
        for &value in &function.blocks[block].insts {
            let inst = &function.insts[value];
            // Code that expects another shape can remain on a path that is never taken.
            let fits = |index: u32, ty: Type| {
                let initial = function.insts[inst.args[0]].args.get(index as usize);
                initial.is_some_and(|&initial| (function.insts[initial].ty == Type::Float) == (ty == Type::Float))
            };
            let is_access = match inst.op {
                Op::Load { index, .. } => fits(index, inst.ty),
                Op::Store { index } => fits(index, function.insts[inst.args[1]].ty),
                op => op == Op::IsStone,
            };
            inst.args.iter().skip(is_access.into()).for_each(|&arg| is_local[arg] = false);
            is_local[value] = matches!(inst.op, Op::New { .. });
        }
        function.blocks[block].exit.args().iter().for_each(|&arg| is_local[arg] = false);
    }
    is_local.values_mut().filter(|is_local| **is_local).for_each(|is_local| *is_local = options.allows(Pass::Escape));
    is_local
}

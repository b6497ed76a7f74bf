//! Merges the words of new objects rather than the objects, if they are only ever read.
//!
//! ```text
//! block1:                                       block1:
//!     v1: reference = new.symbol0.record v0         jump block3(v0)
//!     jump block3(v1)                     =>
//! block3(v2: reference):                        block3(v4: word):
//!     v3: word = load.0 v2 @field3 given v9         return v4
//!     return v3
//! ```
//!
//! A *web* is some new objects and all the parameters that they are passed to, which get nothing else. If loads are all
//! that see them, each keeps the words that it was made with, and nothing can tell it from a copy. So the function may
//! also return one: it makes the object then.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::ir::{Block, Exit, Family, Function, Inst, Op, Type, Value, Values};
use crate::{Options, Pass};

/// The words of a larger object would not fit the registers.
const WORD_LIMIT: usize = 12;

/// What the function does with its references.
#[derive(Default)]
struct Flows {
    /// Both ways, between a parameter and each of its arguments.
    links: FxHashMap<Value, Values>,
    loads: FxHashMap<Value, Values>,
    /// Those that some other instruction takes.
    seen: EntitySet<Value>,
}

/// Gives whether it changed anything. What it leaves unused is for others to remove.
pub(super) fn split(function: &mut Function, options: &Options) -> bool {
    let is_new = |&value: &Value| matches!(function.insts[value].op, Op::New { .. });
    let jumps =
        function.order.iter().map(|&block| &function.blocks[block].exit).filter(|it| matches!(it, Exit::Jump(..)));
    let seeds: Vec<Value> = jumps.flat_map(Exit::args).copied().filter(is_new).collect();
    if seeds.is_empty() {
        return false;
    }
    let (mut flows, mut splits) = (Flows::new(function), FxHashMap::default());
    for seed in seeds {
        let web = flows.take_web(seed);
        let Some(whole) = flows.whole(function, &web).filter(|_| options.allows(Pass::Escape)) else { continue };
        let params = web.into_iter().filter(|&member| function.insts[member].op == Op::Parameter);
        splits.extend(params.map(|param| (param, whole.clone())));
    }
    if !splits.is_empty() {
        rewrite(function, &flows, &splits);
    }
    !splits.is_empty()
}

/// What the objects of a web have in common.
#[derive(Clone)]
struct Whole {
    making: Inst,
    /// A parameter that could take each word of them all.
    words: Vec<Inst>,
}

impl Flows {
    fn new(function: &Function) -> Self {
        let mut flows = Self::default();
        function.blocks[Function::ENTRY].params.iter().for_each(|&param| _ = flows.seen.insert(param));
        for value in function.placed() {
            let mut args = function.insts[value].args.iter().map(|&arg| function.unnarrowed(arg));
            match function.insts[value].op {
                Op::Narrow => {}
                Op::Load { .. } => flows.loads.entry(args.next().expect("it has an object")).or_default().push(value),
                _ => args.for_each(|arg| _ = flows.seen.insert(arg)),
            }
        }
        for &block in &function.order {
            let Exit::Jump(target, args) = &function.blocks[block].exit else { continue };
            for (&arg, &param) in args.iter().zip(&function.blocks[*target].params) {
                let arg = function.unnarrowed(arg);
                if [arg, param].iter().any(|&end| function.insts[end].ty == Type::Reference) {
                    flows.links.entry(arg).or_default().push(param);
                    flows.links.entry(param).or_default().push(arg);
                }
            }
        }
        flows
    }

    /// All that a value is linked to, unless that has been taken before.
    fn take_web(&mut self, seed: Value) -> Vec<Value> {
        let (mut web, mut pending) = (Vec::new(), vec![seed]);
        while let Some(value) = pending.pop() {
            if let Some(linked) = self.links.remove(&value) {
                web.push(value);
                pending.extend(linked);
            }
        }
        web
    }

    /// Gives `None` unless the web can be split, and some load would gain by it.
    fn whole(&self, function: &Function, web: &[Value]) -> Option<Whole> {
        // Only the links of references are complete.
        web.iter().all(|&member| function.insts[member].ty == Type::Reference).then_some(())?;
        let (params, objects): (Vec<Value>, _) = web.iter().partition(|&&it| function.insts[it].op == Op::Parameter);
        let shape = |object: Value| match function.insts[object].op {
            Op::New { shape, tag, stone, .. } => Some((shape, tag, stone)),
            _ => None,
        };
        let &sample = objects.iter().min_by_key(|&&object| function.insts[object].always_calls())?;
        let is_alike = |&object: &Value| shape(object).is_some() && shape(object) == shape(sample);
        let fits = |&load: &Value| {
            let Inst { op, ty, .. } = function.insts[load];
            matches!(op, Op::Load { index, .. } if function.initial_word(sample, index, ty).is_some())
        };
        let mut loads = params.iter().filter_map(|param| self.loads.get(param)).flatten().peekable();
        let is_unseen = !web.iter().any(|&member| self.seen.contains(member));
        let is_small = function.insts[sample].args.len() <= WORD_LIMIT;
        (is_unseen && is_small && objects.iter().all(is_alike) && loads.peek().is_some() && loads.all(fits)).then(
            || {
                let word = |index: usize| {
                    let mut all = function.insts[function.insts[sample].args[index]].as_variable();
                    objects.iter().for_each(|&object| all.admit(&function.insts[function.insts[object].args[index]]));
                    all
                };
                let making = Inst { family: Family::UNCLAIMED, ..function.insts[sample].clone() };
                Whole { words: (0..making.args.len()).map(word).collect(), making }
            },
        )
    }
}

fn rewrite(function: &mut Function, flows: &Flows, splits: &FxHashMap<Value, Whole>) {
    let split_in = |function: &Function, block: Block| -> Vec<(usize, Value)> {
        function.blocks[block].params.iter().copied().enumerate().filter(|(_, it)| splits.contains_key(it)).collect()
    };
    let (order, mut parts) = (function.order.clone(), FxHashMap::<Value, Values>::default());
    for &block in &order {
        for (_, param) in split_in(function, block) {
            let words = splits[&param].words.iter().map(|word| function.add_parameter(block, word.clone()));
            parts.insert(param, words.collect());
        }
    }
    for &block in &order {
        match function.blocks[block].exit.clone() {
            Exit::Jump(target, mut args) => {
                for (position, _) in split_in(function, target) {
                    let object = function.unnarrowed(args[position]);
                    args.extend_from_slice(parts.get(&object).unwrap_or(&function.insts[object].args));
                }
                function.blocks[block].exit = Exit::Jump(target, args);
            }
            Exit::Return(result) if let Some(whole) = splits.get(&function.unnarrowed(result)) => {
                let making = Inst { args: parts[&function.unnarrowed(result)].clone(), ..whole.making.clone() };
                function.blocks[block].exit = Exit::Return(function.fill(block, |it, insts| it.append(insts, making)));
            }
            _ => {}
        }
    }
    for (param, words) in &parts {
        for &load in flows.loads.get(param).into_iter().flatten() {
            let Op::Load { index, .. } = function.insts[load].op else { unreachable!("it is a load") };
            function.replace(load, words[index as usize]);
        }
    }
    function.resolve_all();
}

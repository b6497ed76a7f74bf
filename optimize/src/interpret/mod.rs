//! The IR's interpreter, which tells whether a pass has changed what a function does.
//!
//! It runs one function alone. All that lies outside it is made up on demand by a [`World`]: arguments, what memory
//! holds, what calls give. A run leaves a trace of [`Event`]s, and two functions agree if, in the same world, they leave the
//! same trace.
//!
//! It is stricter than a machine. A collection happens wherever one may, and spoils each word that is a copy of a
//! reference. An operation that gets operands which it was not meant for gives *poison*, which may be carried about but
//! not acted on. Every claim is tested.

mod heap;
mod memory;
mod operators;
mod scalars;
mod world;

use cranelift_entity::SecondaryMap;
use pit_abi::Kinds;
use smallvec::SmallVec;

use crate::ir::behavior::{Gives, May};
use crate::ir::{Block, Exit, Frame, Function, Inst, Op, Type, Value};
use heap::Heap;
use world::World;

/// How many worlds a comparison between passes tries.
pub(crate) const TRIALS: u64 = 6;
/// How many instructions and jumps the first function may run.
const STEP_LIMIT: u32 = 1500;
/// The second may run this many times more, since an optimistic loop can start all over again.
const SLACK: u32 = 8;

/// Something that the rest of a program could notice. Values and memory are digests.
#[derive(Clone, PartialEq, Debug)]
enum Event {
    Act { op: Op, frame: Option<Frame>, args: Vec<u64>, memory: u64 },
    Panic { frame: Option<Frame>, args: Vec<u64>, memory: u64 },
    Return { value: u64, memory: u64 },
}

/// Why a run stops.
#[derive(Clone, PartialEq, Debug)]
enum Stop {
    Finished,
    OutOfSteps,
    /// The world has made up something that no program could have given the function.
    Misfit,
    /// The function has done what has no meaning.
    Undefined(&'static str),
}

type Step<T> = Result<T, Stop>;

/// A value at run time.
#[derive(Clone, Copy, Default)]
struct Datum {
    bits: u64,
    is_poison: bool,
}

impl From<u64> for Datum {
    fn from(bits: u64) -> Self {
        Self { bits, is_poison: false }
    }
}

struct Machine<'run> {
    function: &'run Function,
    world: &'run mut World,
    heap: Heap,
    /// Each value, and how many collections there had been when it was defined.
    values: SecondaryMap<Value, (Datum, u32)>,
    collections: u32,
    events: Vec<Event>,
    /// Where each fork's original loop is entered, and the state that it is entered with.
    resumptions: SecondaryMap<Value, Option<Block>>,
    state: Vec<Datum>,
    /// The pass has made assumptions into branches, or let them wait past branches. Either way of such a branch is right,
    /// so it tests the bits that it has, even of poison.
    may_branch_on_poison: bool,
    /// The instruction that is running.
    current: Option<Value>,
}

/// Runs both functions in several worlds. Gives in how many they both ran to their end.
///
/// Where the first has no meaning, the second may do anything. Where it has, the second must do the same.
pub(crate) fn compare(before: &Function, after: &Function, trials: u64) -> Result<u64, String> {
    let has =
        |function: &Function, is_wanted: fn(Op) -> bool| function.placed().any(|it| is_wanted(function.insts[it].op));
    let is_gone = |is_wanted| has(before, is_wanted) && !has(after, is_wanted);
    let has_moved_assumptions = is_gone(|op| op == Op::Fork) || is_gone(|op| matches!(op, Op::AssumeFinite { .. }));
    let mut finished = 0;
    for seed in 0..trials {
        let mut world = World::new(seed);
        let (expected, first_stop, _) = Machine::run(before, &mut world, STEP_LIMIT, false);
        let (found, second_stop, last) = Machine::run(after, &mut world, SLACK * STEP_LIMIT, has_moved_assumptions);
        let inputs = || format!("the arguments {:x?} in world {seed}", world.arguments);
        if let Some((expected, found)) = expected.iter().zip(&found).find(|(expected, found)| expected != found) {
            return Err(format!("with {}, it gives {found:?} in place of {expected:?}", inputs()));
        }
        match (first_stop, second_stop) {
            (Stop::Finished, Stop::Finished) => finished += 1,
            (Stop::Finished, Stop::OutOfSteps) => return Err(format!("with {}, it does not end", inputs())),
            (Stop::Finished, Stop::Undefined(fault)) => {
                let line = last.map(|value| after.line(value)).unwrap_or_default();
                return Err(format!("with {}, {fault} at or after `{line}`", inputs()));
            }
            _ => {}
        }
    }
    Ok(finished)
}

impl<'run> Machine<'run> {
    /// Gives the trace, why it ends, and the last instruction.
    fn run(
        function: &'run Function,
        world: &'run mut World,
        steps: u32,
        may_branch_on_poison: bool,
    ) -> (Vec<Event>, Stop, Option<Value>) {
        let (heap, events, resumptions, state) = Default::default();
        let values = SecondaryMap::with_capacity(function.insts.len());
        let mut machine = Self {
            function,
            world,
            heap,
            values,
            collections: 0,
            events,
            resumptions,
            state,
            may_branch_on_poison,
            current: None,
        };
        let Err(stop) = machine.blocks(steps);
        (machine.events, stop, machine.current)
    }

    fn blocks(&mut self, mut steps: u32) -> Step<std::convert::Infallible> {
        let function = self.function;
        let mut block = Function::ENTRY;
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let bits = self.world.make_up_argument(index, &function.insts[param])?;
            self.define(param, bits.into())?;
        }
        'blocks: loop {
            let data = &function.blocks[block];
            steps = steps.checked_sub(1).ok_or(Stop::OutOfSteps)?;
            for &value in &data.insts {
                steps = steps.checked_sub(1).ok_or(Stop::OutOfSteps)?;
                if let Some(resumption) = self.instruction(value)? {
                    block = resumption;
                    continue 'blocks;
                }
            }
            let args = self.data(data.exit.args());
            block = match data.exit {
                // Only the facts say that nothing comes here, and the world does not know them all.
                Exit::Unreachable => return Err(Stop::Misfit),
                Exit::Jump(target, _) => {
                    function.blocks[target].params.iter().zip(args).try_for_each(|(&it, arg)| self.define(it, arg))?;
                    target
                }
                Exit::Branch(flag, [if_true, if_false]) => {
                    if function.insts[flag].op == Op::Fork {
                        self.resumptions[flag] = Some(if_false);
                    }
                    let truth = if self.may_branch_on_poison { args[0].bits } else { meant(args[0])? };
                    if truth != 0 { if_true } else { if_false }
                }
                Exit::Return(value) => {
                    let (value, memory) = (self.digests(&[value])?[0], self.heap.digest(self.world));
                    self.events.push(Event::Return { value, memory });
                    return Err(Stop::Finished);
                }
            };
        }
    }

    /// Gives the block to go on in, if the instruction leaves its own.
    fn instruction(&mut self, value: Value) -> Step<Option<Block>> {
        let inst = &self.function.insts[value];
        self.current = Some(value);
        let args = self.data(&inst.args);
        let is_finite = |index: usize| f64::from_bits(args[index].bits).is_finite();
        let result = match inst.op {
            // A machine tests the bits that it has, even of poison.
            Op::Assume if args[0].bits == 0 => return self.leave(inst.args[1], &args[2..]),
            Op::AssumeFinite { .. } if !is_finite(0) || !is_finite(1) => return self.leave(inst.args[2], &args[3..]),
            Op::Assume | Op::AssumeFinite { .. } | Op::Reached => Datum::default(),
            Op::Fork => 1.into(),
            Op::Resumed(index) => self.state[index as usize],
            Op::Narrow => args[0],
            _ => match self.scalar(inst, &args)? {
                Some(result) => result,
                None => self.access(inst, &args)?,
            },
        };
        self.collections += u32::from(inst.behavior().may(May::COLLECT));
        self.define(value, result).map(|()| None)
    }

    fn leave(&mut self, fork: Value, state: &[Datum]) -> Step<Option<Block>> {
        self.state = state.to_vec();
        self.resumptions[fork].map(Some).ok_or(Stop::Undefined("an assumption fails before its fork"))
    }

    fn define(&mut self, value: Value, datum: Datum) -> Step<()> {
        let inst = &self.function.insts[value];
        let word = pit_abi::Value(datum.bits);
        if inst.ty == Type::Reference && word.is_reference() && !world::is_object(word) {
            return Err(Stop::Undefined("the collector is given a bad pointer"));
        }
        if !datum.is_poison && !holds_claims(inst, datum.bits) {
            // What comes from outside may have been made up to suit another instruction's claims.
            let is_from_outside = inst.is_read
                || !matches!(inst.op, Op::Parameter | Op::Resumed(_) | Op::Narrow)
                    && matches!(inst.behavior().gives, Gives::Contents { .. } | Gives::Value | Gives::Length);
            return Err(if is_from_outside { Stop::Misfit } else { Stop::Undefined("a claim is false") });
        }
        self.values[value] = (datum, self.collections);
        Ok(())
    }

    fn datum(&self, value: Value) -> Datum {
        let (inst, (datum, collections)) = (&self.function.insts[value], self.values[value]);
        match inst.op {
            Op::Constant(bits) => bits.into(),
            Op::Address(symbol, tag) => world::static_object(symbol, tag).into(),
            _ if inst.ty == Type::Word && collections != self.collections => {
                Datum { bits: world::after_collection(datum.bits), ..datum }
            }
            _ => datum,
        }
    }

    fn data(&self, values: &[Value]) -> SmallVec<[Datum; 4]> {
        values.iter().map(|&value| self.datum(value)).collect()
    }

    /// A value as a slow path would box it.
    fn boxed(&self, value: Value) -> Step<pit_abi::Value> {
        let bits = meant(self.datum(value))?;
        Ok(match self.function.insts[value].ty {
            Type::Flag => pit_abi::Value::logical(bits != 0),
            Type::Float => pit_abi::Value::number(f64::from_bits(bits)),
            _ => world::real(bits)?,
        })
    }

    fn digests(&self, values: &[Value]) -> Step<Vec<u64>> {
        values.iter().map(|&value| Ok(self.heap.digest_of(self.world, self.boxed(value)?))).collect()
    }

    fn frame(&self, inst: &Inst, offset: usize) -> Option<Frame> {
        inst.frame.map(|frame| self.function.frames.as_values_slice()[frame.as_u32() as usize + offset])
    }

    /// Ends the run with a panic about these values.
    fn panic<T>(&mut self, frame: Option<Frame>, culprits: &[pit_abi::Value]) -> Step<T> {
        let args = culprits.iter().map(|&value| self.heap.digest_of(self.world, value)).collect();
        self.events.push(Event::Panic { frame, args, memory: self.heap.digest(self.world) });
        Err(Stop::Finished)
    }

    /// Panics, as the instruction's row must allow.
    fn fail<T>(&mut self, inst: &Inst, culprits: &[pit_abi::Value]) -> Step<T> {
        if !inst.behavior().may(May::PANIC) {
            return Err(Stop::Undefined("what cannot panic does"));
        }
        self.panic(self.frame(inst, 0), culprits)
    }
}

/// The bits of a value that is about to be acted on.
fn meant(datum: Datum) -> Step<u64> {
    if datum.is_poison { Err(Stop::Undefined("poison is acted on")) } else { Ok(datum.bits) }
}

fn holds_claims(inst: &Inst, bits: u64) -> bool {
    let word = pit_abi::Value(bits);
    match inst.ty {
        Type::Unit | Type::Proof | Type::View => true,
        Type::Flag => inst.kinds.meets(pit_abi::Value::logical(bits != 0).kind()),
        Type::Float => inst.kinds.meets(if f64::from_bits(bits).is_finite() { Kinds::NUMBER } else { Kinds::NULL }),
        Type::Word | Type::Reference => inst.kinds.meets(word.kind()) && inst.possible_words().has(word),
    }
}

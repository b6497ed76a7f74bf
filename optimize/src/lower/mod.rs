//! From mcode and facts to typed instructions. Each operation is lowered last, to no more than its facts leave open.

mod arithmetic;
mod arrays;
mod build;
mod c;
mod calls;
mod closures;
mod expected;
mod fits;
mod frequency;
mod intrinsics;
mod methods;
mod probes;
mod quotients;
mod records;
mod room;
mod sites;
mod stone;
mod training;

use cranelift_entity::EntityRef;
use pit_abi::helpers::Helper;
use pit_abi::{Kinds, Native};
use pit_facts::{Code, ContextId, Fact, NumberForm, Point, Reader, SiteId, SiteKind, Walk};
use pit_profile::Hints;
use pit_spine::Origin;
use pit_unit_format::{Block as SourceBlock, Opcode, Operand, Source};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::frequency::Frequency;
use crate::Options;
use crate::ir::{
    Block, Exit, Expectation, Family, FloatOp, FrameId, Function, Inst, MOVABLE, Regions, Routine, Symbol, SymbolRef,
    Term, Truth, Type, Value, Words,
};

/// An instruction's result, with what is known of it at one use.
#[derive(Clone, Copy)]
struct Known {
    value: Value,
    fact: Fact,
}

type Knowns = SmallVec<[Known; 4]>;

#[derive(Clone, Copy)]
enum AsFloat {
    /// The operands are integers, so the guess is good: convert its fast result.
    Guessed,
    /// Do the operation on floats, with no guess.
    Computed(FloatOp, [Known; 2]),
}

/// Where objects come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Provenance {
    Site(SiteId),
    /// The environments that this site is the host of.
    Environment(SiteId),
}

/// A block that has no exit yet, and the values that it has for where it goes.
struct Edge {
    from: Block,
    values: Knowns,
}

/// Where in the source the lowering is.
#[derive(Clone, Copy)]
struct Cursor<'program> {
    origin: Origin,
    context: ContextId,
    caller: Option<FrameId>,
    /// The frame for `origin`, once something has needed it.
    frame: Option<FrameId>,
    /// The code is not worth a fast path: a call is smaller, and quicker to compile. The quick build is all like this.
    is_compact: bool,
    /// It is in a loop, of its own function or of one that it is inlined in; or a profile shows it to be hot.
    is_in_loop: bool,
    /// What a profile suggests for the function of `origin`.
    hints: Option<&'program Hints>,
    frequency: Frequency,
    /// In an intrinsic that is inlined, the program's call that led to it.
    own_call: Option<room::Author<'program>>,
}

struct Lowering<'program> {
    reader: Reader<'program>,
    options: &'program Options,
    function: Function,
    symbols: FxHashMap<Symbol, SymbolRef>,
    /// Each by the kinds of object that may come from anywhere, and the sources of the rest.
    families: FxHashMap<(Kinds, SmallVec<[Provenance; 4]>), Family>,
    /// The guessed results that nothing else needs, and how a use as a float can do better than convert them.
    guesses: FxHashMap<Value, AsFloat>,
    /// The operands of each division of likely integers, for a `floor` of it to divide as integers.
    quotients: FxHashMap<Value, [Known; 2]>,
    /// The index of each variable that a debugger is told of, by the constant that names it.
    watched: FxHashMap<u32, u32>,
    /// The 56 bits that each of these results of `fit` spells, as a signed integer.
    fit_bits: FxHashMap<Value, Value>,
    block: Block,
    /// A proof of all that has been passed so far, if there is one, and its block.
    proof: Option<(Value, Block)>,
    cursor: Cursor<'program>,
}

/// One context being lowered: the function's own, or one that is inlined in it.
struct Activation<'program> {
    code: Code<'program>,
    walk: Walk<'program>,
    /// The running closure. It has no value if it is static.
    closure: (Option<Value>, Fact),
    /// The environment that it has made or, before that, the stand-in for it.
    environment: Option<Value>,
    arguments: Knowns,
    results: Vec<Option<Value>>,
    /// In training, the containers whose sizes are to be counted, by the blocks that make them.
    growing: FxHashMap<u32, Vec<training::Growing>>,
}

pub(crate) fn lower(reader: Reader<'_>, options: &Options) -> Function {
    let (context, code) = (reader.own, reader.code(reader.own).expect("a reader shows its own code"));
    let origin = Origin { function: code.function, pc: 0 };
    let mut lowering = Lowering {
        reader,
        options,
        function: Function::new(context, calls::return_type(&reader.signature(context), options)),
        symbols: FxHashMap::default(),
        families: FxHashMap::default(),
        guesses: FxHashMap::default(),
        quotients: FxHashMap::default(),
        watched: FxHashMap::default(),
        fit_bits: FxHashMap::default(),
        block: Function::ENTRY,
        proof: None,
        cursor: Cursor {
            origin,
            context,
            caller: None,
            frame: None,
            is_compact: false,
            is_in_loop: false,
            hints: None,
            frequency: Frequency::default(),
            own_call: None,
        },
    };
    lowering.function.is_checked = options.check_facts;
    lowering.function.insts.reserve(2 * code.mcode.ops.len());
    let (closure, arguments) = lowering.receive(context);
    for Edge { from, values } in lowering.activate(context, closure, arguments, None) {
        lowering.block = from;
        let result = lowering.convert(values[0], lowering.function.returns);
        lowering.finish(Exit::Return(result));
    }
    crate::cfg::reorder(&mut lowering.function);
    lowering.function
}

impl<'program> Lowering<'program> {
    /// Lowers a context's body, starting in the current block. Gives its returns.
    fn activate(
        &mut self,
        id: ContextId,
        closure: Option<Value>,
        arguments: Knowns,
        caller: Option<FrameId>,
    ) -> Vec<Edge> {
        let code = self.reader.code(id).expect("the context is the function's own, or is inlined");
        let (mcode, closure) = (code.mcode, (closure, self.reader.signature(id).closure));
        let mut activation = Activation {
            code,
            walk: code.walk(),
            closure,
            environment: None,
            arguments,
            results: vec![None; mcode.ops.len()],
            growing: FxHashMap::default(),
        };
        let mut incoming: Vec<Vec<Edge>> = mcode.blocks.iter().map(|_| Vec::new()).collect();
        let mut headers = FxHashMap::default();
        let (mut returns, is_called_in_loop) = (Vec::new(), self.cursor.is_in_loop);
        let (hints, own_call) = (code.hints(), self.own_call(id, caller));
        let mut frequencies = self.frequencies(code, caller);
        incoming[0].push(Edge { from: self.block, values: Knowns::new() });
        'blocks: while let Some(index) = activation.walk.next_block() {
            let (block, edges) = (&mcode.blocks[index as usize], std::mem::take(&mut incoming[index as usize]));
            if edges.is_empty() {
                continue;
            }
            let pcs = mcode.pcs(index);
            let phi_facts: &SmallVec<[Fact; 4]> =
                &pcs.clone().take(edges[0].values.len()).map(|pc| code.result(pc)).collect();
            let frequency = frequencies.enter(index);
            self.cursor.frequency = frequency;
            let mut phis = self.merge(edges, phi_facts);
            if block.flags & SourceBlock::LOOP_HEADER != 0 {
                // The merged block is the loop's one way in, where invariant code can go.
                let header = self.block_with(phi_facts);
                self.jump(header, &phis);
                phis = self.enter(header, phi_facts);
                headers.insert(index, header);
            }
            let is_failure = self.options.optimize && mcode.is_failure(index);
            let is_compact = !self.options.optimize || code.is_cold && block.loop_depth == 0 || is_failure;
            self.function.blocks[self.block].is_cold |= is_failure && self.block != Function::ENTRY;
            let is_in_loop = is_called_in_loop || block.loop_depth > 0 || frequency.is_hot;
            for pc in pcs.clone() {
                let origin = Origin { function: code.function, pc };
                self.cursor = Cursor {
                    origin,
                    context: id,
                    caller,
                    frame: None,
                    is_compact,
                    is_in_loop,
                    hints,
                    frequency,
                    own_call,
                };
                if pc == pcs.start {
                    self.count_run();
                }
                if pc + 1 == pcs.end {
                    break;
                }
                let (fact, first_new) = (activation.walk.result(pc), self.function.insts.len());
                let phi = phis.get((pc - pcs.start) as usize).map(|phi| phi.value);
                let Some(result) = phi.or_else(|| self.operation(&mut activation, pc)).filter(|_| !fact.is_none())
                else {
                    continue 'blocks;
                };
                if !mcode.ops[pc as usize].opcode().is_statement() {
                    let value = self.settle(result, fact, first_new);
                    activation.results[pc as usize] = Some(value);
                    self.count_result(&mut activation, index, Known { value, fact });
                }
                activation.walk.pass(pc);
            }

            let terminator = pcs.end - 1;
            activation.walk.pass(terminator);
            let Some(values) = self.operands(&activation, terminator) else { continue };
            self.count_sizes(&activation, index);
            match code.opcode(terminator) {
                Opcode::Jump => match headers.get(&block.successors[0]) {
                    Some(&header) => self.jump(header, &values),
                    None => incoming[block.successors[0] as usize].push(Edge { from: self.block, values }),
                },
                Opcode::Branch => {
                    let condition = self.truthy(values[0]);
                    let arms = self.fork(condition);
                    self.weigh(arms, block.successors.map(|successor| frequencies.of(successor)));
                    for (from, successor) in arms.into_iter().zip(block.successors) {
                        incoming[successor as usize].extend(from.map(|from| Edge { from, values: Knowns::new() }));
                    }
                }
                Opcode::Return => returns.push(Edge { from: self.block, values }),
                Opcode::Call => {
                    let (fact, first_new) = (activation.walk.result(terminator), self.function.insts.len());
                    if let Some(result) = self.call(&activation, terminator, &values).filter(|_| !fact.is_none()) {
                        let result = Known { value: self.settle(result, fact, first_new), fact };
                        returns.push(Edge { from: self.block, values: Knowns::from_slice(&[result]) });
                    }
                }
                Opcode::TailCall => _ = self.call(&activation, terminator, &values),
                _ => _ = self.routine(Routine::Helper(Helper::Disrupt), &[], Fact::NONE),
            }
        }
        returns
    }

    /// Gives `None` if narrowing has left nothing of an operand, which shows that this path cannot be taken.
    fn operands(&mut self, activation: &Activation<'_>, pc: u32) -> Option<Knowns> {
        activation.code.mcode.operands(pc).iter().map(|&operand| self.operand(activation, operand)).collect()
    }

    fn operand(&mut self, activation: &Activation<'_>, operand: Operand) -> Option<Known> {
        let fact = activation.walk.operand(operand);
        let value = match (self.constant(fact), operand.source()) {
            (Some(constant), _) => constant,
            (None, Source::Result(pc)) => activation.results[pc as usize].expect("a definition dominates its uses"),
            (None, Source::Constant(_)) => {
                self.text(activation.code.text(operand).expect("other constants are exact"), Symbol::Text)
            }
        };
        (!fact.is_none()).then_some(Known { value, fact })
    }

    /// Gives `None` if the operation does not finish.
    fn operation(&mut self, activation: &mut Activation<'program>, pc: u32) -> Option<Value> {
        use Opcode::*;
        let Activation { code, closure: (closure, closures), .. } = *activation;
        let op = code.mcode.ops[pc as usize];
        let (opcode, result) = (op.opcode(), activation.walk.result(pc));
        let operands = self.operands(activation, pc)?;
        self.count_operands(code, &operands);
        let key = || code.text(code.mcode.operands(pc)[1]);
        Some(match opcode {
            Jump | Branch | Return | TailCall | Disrupt | Phi => unreachable!("the walk handles control flow"),
            Parameter => activation.arguments[op.immediate as usize].value,
            Capture => self.capture(Known { value: closure?, fact: closures }, op.immediate, result),
            Current => closure.or_else(|| self.constant(closures)).expect("a closure with no value is static"),
            Builtin | Program => self.static_function(code.site(pc)),
            Import => self.import(code.callee(pc)?, code.variable(pc), result)?,
            Regex => self.regex([0, 1].map(|index| code.text(code.mcode.operands(pc)[index]).expect("it is a text"))),
            GetVariable => self.get_variable(code.variable(pc), Regions::variable(op.immediate), result)?,
            SetVariable => self.set_variable(code.variable(pc), Regions::variable(op.immediate), operands[0]),
            Watch => self.watch(op.immediate, operands[0]),

            NewCell => self.new_cell(activation, pc),
            GetCell | SetCell => self.access_cell(&operands, result),
            Closure => self.new_closure(activation, pc, &operands)?,
            NewRecord if let Some(environment) = code.environment().filter(|it| it.record == Some(pc)) => {
                self.new_host(activation, environment, pc)?
            }
            NewRecord | NewArray if let Some(roomy) = self.new_with_room(activation, pc) => roomy,
            NewRecord | Inherit => self.new_record(activation, pc, &operands),
            NewArray => self.new_array(self.reader.objects(code.site(pc)).elements, &operands),
            Reserve => self.reserve(self.reader.objects(code.site(pc)).elements, operands[0]),

            Min | Max => self.extreme(opcode, operands[0], operands[1], result),
            Divide if result.form == NumberForm::Loose => self.divide_evenly([operands[0], operands[1]], result),
            Add | Subtract | Multiply | Divide | FloorDivide | Modulo | Power => {
                self.binary(opcode, operands[0], operands[1], result)
            }
            Negate | Plus | Floor | Abs => self.unary(opcode, operands[0], result),
            Less | LessEqual | Greater | GreaterEqual => self.order(opcode, operands[0], operands[1], result),
            Equal => self.equal(operands[0], operands[1]),
            Not => {
                let truthy = self.truthy(operands[0]);
                self.not(truthy)
            }
            Is => self.is(operands[0], Kinds(op.immediate as u16)),
            Join => self.native(pit_abi::Native::Join, &operands, result),
            JoinSpaced => self.native(pit_abi::Native::JoinSpaced, &operands, result),
            Display | Template if operands.len() == 1 && operands[0].fact.is(Kinds::TEXT) => operands[0].value,
            Display | Template if operands.len() == 1 => self.native(pit_abi::Native::Display, &operands, result),
            Display | Template => self.spread(Helper::Template, 0, &operands, result),
            In => self.has_key(&operands, result),

            Length | Method => self.with_overload(activation, pc, &operands, |this, container| match opcode {
                Length => this.length(container, result),
                _ => this.get_field(container, operands[1], key().expect("a method's key is a text"), result),
            })?,
            Get | Element => match key() {
                Some(key) => self.get_field(operands[0], operands[1], key, result),
                None => self.get(operands[0], operands[1], was_in_range(activation, pc), result),
            },
            Set => match key() {
                Some(key) if self.is_unused_export(operands[0], key) => self.function.word(pit_abi::Value::NULL.0),
                Some(key) => self.set_field(pit_abi::Native::Set, key, &operands),
                None => self.set(&operands, was_in_range(activation, pc)),
            },
            Delete => match key() {
                Some(key) => self.set_field(pit_abi::Native::Delete, key, &operands),
                None => self.native(pit_abi::Native::Delete, &operands, result),
            },
            Push => self.push(&operands),
            Pop => self.pop(operands[0], result),

            Call | Callback | Apply => self.call(activation, pc, &operands)?,
            Attempt => self.call_context(code.callee(pc)?, closure, &operands, result)?,
            Native => self.intrinsic(pit_abi::Native::ALL[op.immediate as usize], &operands, result),
            CallC => self.call_c(code, pc, &operands[2..], result),
            AddressC => self.address_of_c(code, pc),
        })
    }

    /// Ties an operation's result to its fact.
    fn settle(&mut self, value: Value, fact: Fact, first_new: usize) -> Value {
        let (value, point, family) = (self.as_promised(value, fact), self.point(), self.family(fact));
        let fact = if self.is_shared_cell(fact) { Fact::of(Kinds::FUNCTION) } else { fact };
        let inst = &mut self.function.insts[value];
        // An older instruction may have been defined where less was known.
        if value.index() >= first_new && inst.kinds == Inst::UNKNOWN_KINDS {
            // Where the analysis has given up, a fact admits more than the instruction's type does.
            inst.kinds = if inst.ty == Type::Word { fact.kinds - MOVABLE } else { fact.kinds };
        }
        if inst.source == Some(point) && inst.ty.is_word() {
            (inst.words, inst.family) = (Words::of(fact), family);
        }
        if self.options.check_facts && !self.function.insts[value].is_constant() {
            self.expect(value, fact);
        }
        value
    }

    fn expect(&mut self, value: Value, fact: Fact) {
        let known_shapes = |kind: SiteKind| {
            let sites = self.sites(fact, kind).filter(|_| fact.may_be(kind.kinds()))?;
            let samples = self.samples(&sites);
            let has_own_shape = |&site: &SiteId| self.reader.membership(site).is_none_or(|it| it.has_own_shape);
            samples.iter().all(has_own_shape).then_some(())?;
            Some((kind.kinds(), samples.into_iter().map(|site| self.shape(site)).collect()))
        };
        let shapes = [SiteKind::Record, SiteKind::Function].into_iter().filter_map(known_shapes).collect();
        let expectation = Expectation {
            // A test that the facts decide is dead at once.
            subject: if fact.value().is_some() { self.function.term(value) } else { Term::Value(value) },
            truth: Truth { fact, shapes },
            conditions: Vec::new(),
            frame: self.frame().into(),
            source: Some(self.point()),
        };
        self.function.blocks[self.block].expectations.push(expectation);
    }

    fn point(&self) -> Point {
        Point { context: self.cursor.context, pc: self.cursor.origin.pc }
    }

    /// Calls a native that does the whole of an operation.
    fn native(&mut self, native: Native, arguments: &[Known], result: Fact) -> Value {
        self.routine(Routine::Native(native), arguments, result)
    }
}

/// Whether the operation's index was at some time valid in its container.
fn was_in_range(activation: &Activation<'_>, pc: u32) -> bool {
    let operands = activation.code.mcode.operands(pc);
    activation.code.mcode.ops[pc as usize].opcode() == Opcode::Element
        || activation.walk.is_index_of(operands[1], operands[0])
}

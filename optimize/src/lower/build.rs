//! Making instructions and blocks, and moving values between types.

use pit_abi::helpers::Helper;
use pit_abi::natives::Effects;
use pit_abi::value::{INTEGER_LIMIT, Tag};
use pit_abi::{Kinds, Native};
use pit_facts::{Fact, NumberForm, SiteId, SiteKind};
use pit_spine::TextId;
use smallvec::SmallVec;

use super::{AsFloat, Edge, Known, Knowns, Lowering, Provenance};
use crate::Options;
use crate::ir::behavior::May;
use crate::ir::{
    Block, BlockData, Comparison, Exit, Family, FloatOp, Frame, FrameId, Inst, IntOp, OBJECTS, Op, Regions, Routine,
    Symbol, SymbolRef, Type, Value, Values, Words,
};
use crate::passes::fold;

pub(super) fn word_type(fact: Fact) -> Type {
    if fact.may_be(Kinds::REFERENCE) { Type::Reference } else { Type::Word }
}

impl Options {
    /// The type that holds a fact's values best. The quick build has no floats.
    pub(super) fn natural_type(&self, fact: Fact) -> Type {
        if self.optimize && fact.is_float() { Type::Float } else { word_type(fact) }
    }
}

impl Lowering<'_> {
    /// Gives the instruction whatever its row asks for: a frame if it may panic, and a proof of this place if it needs one.
    pub fn emit(&mut self, inst: Inst) -> Value {
        let value = self.function.insts.push(Inst { source: Some(self.point()), ..inst });
        if let Some(simpler) = fold::rewrite(&mut self.function, value) {
            return simpler;
        }
        let behavior = self.function.insts[value].behavior();
        if behavior.may(May::PANIC) || self.options.check_facts {
            self.function.insts[value].frame = self.frame().into();
        }
        if behavior.needs_proof() && self.options.optimize {
            self.function.insts[value].proof = self.proof().into();
        }
        if behavior.may(May::STOP) {
            self.proof = (self.function.insts[value].ty == Type::Proof).then_some((value, self.block));
        }
        self.function.blocks[self.block].insts.push(value);
        value
    }

    fn proof(&mut self) -> Value {
        let proof = self.proof.filter(|&(_, block)| block == self.block).map(|(proof, _)| proof);
        let proof =
            proof.unwrap_or_else(|| self.function.fill(self.block, |it, insts| it.append(insts, Inst::reached())));
        self.proof = Some((proof, self.block));
        proof
    }

    /// An object as one whose layout the tests so far have shown. What is read from that cannot move above them.
    pub fn narrow(&mut self, object: Value) -> Value {
        let Inst { ty, kinds, .. } = self.function.insts[object];
        if self.options.optimize { self.emit(Inst { kinds, ..Inst::new(Op::Narrow, ty, &[object]) }) } else { object }
    }

    pub fn family(&mut self, fact: Fact) -> Family {
        if !self.options.optimize || !fact.may_be(OBJECTS) {
            return Family::UNCLAIMED;
        }
        let provenance = |site| match self.reader.membership(site) {
            Some(membership) if !membership.is_satellite => Provenance::Environment(membership.host),
            _ => Provenance::Site(site),
        };
        let sites = SiteKind::ALL.into_iter().flat_map(|kind| self.reader.members(fact, kind));
        self.name_family(fact.unknown(), sites.map(provenance).collect())
    }

    /// The family of the environments that some closures are members of. A pool does not tell which those are.
    pub fn environment_family(&mut self, closures: Fact) -> Family {
        let provenance = |site| Some(Provenance::Environment(self.reader.membership(site)?.host));
        let all: Option<_> = self.reader.members(closures, SiteKind::Function).map(provenance).collect();
        all.map_or(Family::UNCLAIMED, |all| self.name_family(Kinds::NONE, all))
    }

    fn name_family(&mut self, unknown: Kinds, provenances: SmallVec<[Provenance; 4]>) -> Family {
        let next = Family(self.families.len() as u32 + 1);
        *self.families.entry((unknown, provenances)).or_insert(next)
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type, fact: Fact) -> Value {
        let (kinds, words, family) = (fact.kinds, Words::of(fact), self.family(fact));
        self.function.add_parameter(block, Inst { kinds, words, family, ..Inst::new(Op::Parameter, ty, &[]) })
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit(Inst::new(op, ty, args))
    }

    pub fn frame(&mut self) -> FrameId {
        let frame = Frame { origin: self.cursor.origin, caller: self.cursor.caller };
        *self.cursor.frame.get_or_insert_with(|| self.function.frames.push(frame))
    }

    pub fn symbol(&mut self, symbol: Symbol) -> SymbolRef {
        *self.symbols.entry(symbol).or_insert_with_key(|symbol| self.function.symbols.push(symbol.clone()))
    }

    /// The one value that a fact allows, if code can name it.
    pub fn constant(&mut self, fact: Fact) -> Option<Value> {
        match fact.value() {
            Some(_) if self.options.natural_type(fact) == Type::Float && fact.may_be(Kinds::NUMBER) => {
                Some(self.function.float(fact.low))
            }
            Some(value) => Some(self.function.word(value.0)),
            None => self.reader.static_site(fact).map(|site| self.static_function(site)),
        }
    }

    pub fn static_function(&mut self, site: SiteId) -> Value {
        let symbol = self.symbol(Symbol::StaticFunction(site));
        self.function.constant(Op::Address(symbol, Tag::Function.bits()), Type::Word, Kinds::FUNCTION)
    }

    /// A regex has no state and no identity, so one static object serves every evaluation of a literal.
    pub fn regex(&mut self, literal: [TextId; 2]) -> Value {
        let symbol = self.symbol(Symbol::Regex(literal));
        self.function.constant(Op::Address(symbol, Tag::Regex.bits()), Type::Word, Kinds::REGEX)
    }

    pub fn text(&mut self, text: TextId, symbol: fn(TextId) -> Symbol) -> Value {
        match pit_abi::text::short(self.reader.text(text)) {
            Some(short) => self.function.word(short.0),
            None => {
                let symbol = self.symbol(symbol(text));
                self.function.constant(Op::Address(symbol, Tag::Text.bits()), Type::Word, Kinds::TEXT)
            }
        }
    }

    pub fn literal(&mut self, value: pit_abi::Value) -> Known {
        let fact = value.as_number().map_or(Fact::of(value.kind()), Fact::number);
        Known { value: self.function.word(value.0), fact }
    }

    pub fn int(&mut self, op: IntOp, left: Value, right: Value) -> Value {
        self.op(Op::Int(op), Type::Word, &[left, right])
    }

    pub fn int_with(&mut self, op: IntOp, left: Value, right: i64) -> Value {
        let right = self.function.word(right as u64);
        self.int(op, left, right)
    }

    pub fn float_op(&mut self, op: FloatOp, args: &[Value]) -> Value {
        self.op(Op::Float(op), Type::Float, args)
    }

    pub fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.op(Op::Compare(comparison), Type::Flag, &[left, right])
    }

    /// Whether a word is one of the `count` that start at `first`.
    pub fn is_among(&mut self, word: Value, first: u64, count: u64) -> Value {
        let (distance, count) = (self.int_with(IntOp::Subtract, word, first as i64), self.function.word(count));
        self.compare(Comparison::Below, distance, count)
    }

    pub fn not(&mut self, flag: Value) -> Value {
        self.op(Op::Not, Type::Flag, &[flag])
    }

    pub fn both(&mut self, left: Value, right: Value) -> Value {
        self.op(Op::Both, Type::Flag, &[left, right])
    }

    pub fn either(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = (self.not(left), self.not(right));
        let neither = self.both(left, right);
        self.not(neither)
    }

    pub fn select(&mut self, flag: Value, if_true: Value, if_false: Value) -> Value {
        let ty = self.function.insts[if_true].ty.max(self.function.insts[if_false].ty);
        self.op(Op::Select, ty, &[flag, if_true, if_false])
    }

    pub fn word(&mut self, known: Known) -> Value {
        match self.function.insts[known.value].ty {
            Type::Flag => self.op(Op::FromFlag, Type::Word, &[known.value]),
            Type::Float => {
                self.op(Op::FromFloat { nullable: known.fact.may_be(Kinds::NULL) }, Type::Word, &[known.value])
            }
            _ => known.value,
        }
    }

    pub fn words(&mut self, knowns: &[Known]) -> Values {
        knowns.iter().map(|&known| self.word(known)).collect()
    }

    /// The number, or something not finite for any other value.
    pub fn float(&mut self, known: Known) -> Value {
        match self.guesses.get(&known.value).filter(|_| !known.fact.is_integer()) {
            Some(AsFloat::Guessed) => {
                let Inst { op, mut args, .. } = self.function.insts[known.value].clone();
                args[1] = self.op(Op::IntToFloat, Type::Float, &[args[1]]);
                self.op(op, Type::Float, &args)
            }
            Some(&AsFloat::Computed(op, operands)) => {
                let floats = operands.map(|operand| self.convert_to_float(operand));
                self.float_op(op, &floats)
            }
            None => self.convert_to_float(known),
        }
    }

    fn convert_to_float(&mut self, known: Known) -> Value {
        if self.function.insts[known.value].ty == Type::Float {
            return known.value;
        }
        let word = self.word(known);
        self.op(if known.fact.is_integer() { Op::IntToFloat } else { Op::ToFloat }, Type::Float, &[word])
    }

    pub fn convert(&mut self, known: Known, ty: Type) -> Value {
        if ty == Type::Float { self.float(known) } else { self.word(known) }
    }

    /// Brings a value into a form that suits its fact. The lowering counts on a whole number never being a float, and
    /// on a float or a flag having a fact that admits nothing else.
    pub fn as_promised(&mut self, value: Value, fact: Fact) -> Value {
        match self.function.insts[value].ty {
            Type::Float if fact.form == NumberForm::Whole => self.whole_from_float(value, fact),
            Type::Float if !fact.is(Kinds::NUMBER | Kinds::NULL) => self.word(Known { value, fact }),
            Type::Flag if !fact.is(Kinds::LOGICAL) => self.word(Known { value, fact }),
            _ => value,
        }
    }

    /// The word for a float that is whole or null, as an integer if it can be one.
    fn whole_from_float(&mut self, float: Value, fact: Fact) -> Value {
        // The conversion rounds towards zero by itself.
        let inst = &self.function.insts[float];
        let unrounded = if inst.op == Op::Float(FloatOp::Floor) && fact.low >= 0.0 { inst.args[0] } else { float };
        let integer = self.op(Op::FloatToInt, Type::Word, &[unrounded]);
        if fact.is_integer() {
            return integer;
        }
        let (low, high) = (self.function.float(-INTEGER_LIMIT as f64), self.function.float(INTEGER_LIMIT as f64));
        let (above, below) =
            (self.compare(Comparison::LessEqual, low, float), self.compare(Comparison::Less, float, high));
        let fits = self.both(above, below);
        // `floor` is the identity here, and the runtime makes its result as this promises.
        self.op(Op::Fallback(Routine::Native(Native::Floor)), Type::Word, &[fits, integer, float])
    }

    pub fn is(&mut self, known: Known, kinds: Kinds) -> Value {
        if known.fact.is(kinds) || !known.fact.may_be(kinds) {
            return self.function.flag(known.fact.is(kinds));
        }
        if self.function.insts[known.value].ty == Type::Float {
            let is_number = self.op(Op::IsFinite, Type::Flag, &[known.value]);
            return if kinds.meets(Kinds::NUMBER) { is_number } else { self.not(is_number) };
        }
        let word = self.word(known);
        self.op(Op::Is(kinds & known.fact.kinds, known.fact.kinds), Type::Flag, &[word])
    }

    pub fn truthy(&mut self, known: Known) -> Value {
        let (truthy, falsy) = (known.fact.truthy(), known.fact.falsy());
        if !truthy.may_be(falsy.kinds) {
            return self.is(known, truthy.kinds);
        }
        let word = self.word(known);
        self.op(
            Op::Truthy { kinds: known.fact.kinds, integers: known.fact.numbers_are_integers() },
            Type::Flag,
            &[word],
        )
    }

    /// Panics as the native does with these arguments, unless the flag is true.
    pub fn guard(&mut self, flag: Value, native: Native, arguments: &[Known]) {
        if self.function.bits(flag) != Some(1) {
            let args: Values = [flag].into_iter().chain(arguments.iter().map(|argument| argument.value)).collect();
            self.op(Op::Guard(native), Type::Proof, &args);
        }
    }

    pub fn routine_inst(&mut self, routine: Routine, arguments: &[Known], result: Fact) -> Inst {
        let args = self.words(arguments);
        let regions = match routine {
            _ if !routine.effects().has(Effects::WRITES) => Regions::NONE,
            Routine::Native(Native::Stone | Native::FinishModule) => Regions::STONE,
            Routine::Native(Native::Push | Native::Pop | Native::Fill | Native::Extend) => Regions::ARRAYS,
            _ => Regions::ARRAYS | Regions::FIELDS,
        };
        Inst { regions, kinds: result.kinds, ..Inst::new(Op::Routine(routine), word_type(result), &args) }
    }

    pub fn routine(&mut self, routine: Routine, arguments: &[Known], result: Fact) -> Value {
        let inst = self.routine_inst(routine, arguments, result);
        self.emit(inst)
    }

    /// `fast` if the flag is true, and otherwise the result of a routine that writes nothing.
    pub fn fallback(&mut self, flag: Value, fast: Value, routine: Routine, arguments: &[Known], result: Fact) -> Value {
        let args: Values = [flag, fast].into_iter().chain(arguments.iter().map(|argument| argument.value)).collect();
        // Only an operand that is no number makes an operator panic or allocate.
        let all_numbers = arguments.iter().all(|argument| argument.fact.is(Kinds::NUMBER));
        let is_numeric = routine.operator().is_some() && (all_numbers || routine.effects() == Effects::NONE);
        let (op, ty) = match is_numeric {
            true => (Op::NumericFallback(routine), Type::Word),
            false => (Op::Fallback(routine), word_type(result)),
        };
        self.op(op, if self.function.insts[fast].ty == Type::Flag { Type::Flag } else { ty }, &args)
    }

    pub fn spread(&mut self, helper: Helper, last: u8, values: &[Known], result: Fact) -> Value {
        let args = self.words(values);
        self.op(Op::Spread(helper, last), word_type(result), &args)
    }

    /// Gives `None` if the read is never reached.
    pub fn get_variable(&mut self, word: Option<u32>, regions: Regions, fact: Fact) -> Option<Value> {
        let Some(index) = word else {
            return (!fact.is_none()).then(|| self.constant(fact).expect("a variable that is not stored is constant"));
        };
        let inst = Inst::new(Op::GetVariable(index), word_type(fact), &[]);
        Some(self.emit(Inst { regions, kinds: fact.kinds, ..inst }))
    }

    pub fn set_variable(&mut self, word: Option<u32>, regions: Regions, value: Known) -> Value {
        let Some(index) = word else {
            return self.function.word(pit_abi::Value::NULL.0);
        };
        let inst = Inst::new(Op::SetVariable(index), Type::Unit, &[self.word(value)]);
        self.emit(Inst { regions, ..inst })
    }

    pub fn watch(&mut self, name: u32, value: Known) -> Value {
        if self.options.optimize {
            return value.value;
        }
        let next = self.watched.len() as u32;
        let (index, word) = (*self.watched.entry(name).or_insert(next), self.word(value));
        self.emit(Inst::new(Op::Watch(index), Type::Unit, &[word]))
    }

    pub fn finish(&mut self, exit: Exit) {
        self.function.blocks[self.block].exit = exit;
    }

    pub fn block_with(&mut self, facts: &[Fact]) -> Block {
        let is_cold = self.cursor.frequency.is_rare();
        let block = self.function.blocks.push(BlockData { is_cold, ..BlockData::default() });
        for &fact in facts {
            self.add_parameter(block, self.options.natural_type(fact), fact);
        }
        block
    }

    pub fn enter(&mut self, block: Block, facts: &[Fact]) -> Knowns {
        self.block = block;
        self.function.blocks[block].params.iter().zip(facts).map(|(&value, &fact)| Known { value, fact }).collect()
    }

    pub fn jump(&mut self, target: Block, values: &[Known]) {
        let params = self.function.blocks[target].params.clone();
        let args = params.iter().zip(values).map(|(&param, &known)| self.convert(known, self.function.insts[param].ty));
        let exit = Exit::Jump(target, args.collect());
        self.finish(exit);
    }

    /// The blocks to go on in if the flag is true and if it is false. A constant flag leaves only the current one.
    pub fn fork(&mut self, flag: Value) -> [Option<Block>; 2] {
        if let Some(truth) = self.function.bits(flag) {
            return [1, 0].map(|outcome| (truth == outcome).then_some(self.block));
        }
        let targets = [self.block_with(&[]), self.block_with(&[])];
        self.finish(Exit::Branch(flag, targets));
        targets.map(Some)
    }

    /// Goes on where all the edges meet, and gives their merged values.
    pub fn merge(&mut self, mut edges: Vec<Edge>, facts: &[Fact]) -> Knowns {
        if edges.len() == 1 {
            let Edge { from, values } = edges.remove(0);
            self.block = from;
            return values;
        }
        let block = self.block_with(facts);
        for Edge { from, values } in edges {
            self.block = from;
            self.jump(block, &values);
        }
        self.enter(block, facts)
    }

    /// The merged result of edges that each carry one value, unless there are none.
    pub fn merge_results(&mut self, edges: Vec<Edge>, result: Fact) -> Option<Value> {
        (!edges.is_empty() && !result.is_none()).then(|| self.merge(edges, &[result])[0].value)
    }

    /// The result of `arm` for the flag's outcome.
    pub fn choose(
        &mut self,
        flag: Value,
        result: Fact,
        mut arm: impl FnMut(&mut Self, bool) -> Option<Value>,
    ) -> Option<Value> {
        let mut edges = Vec::new();
        for (block, outcome) in self.fork(flag).into_iter().zip([true, false]) {
            let Some(block) = block else { continue };
            self.block = block;
            edges.extend(arm(self, outcome).map(|value| self.edge(value, result)));
        }
        self.merge_results(edges, result)
    }

    pub fn edge(&self, value: Value, fact: Fact) -> Edge {
        Edge { from: self.block, values: Knowns::from_slice(&[Known { value, fact }]) }
    }

    pub fn mark_cold(&mut self) {
        self.function.blocks[self.block].is_cold = true;
    }
}

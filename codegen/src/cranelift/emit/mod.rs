//! From the optimizer's instructions to Cranelift's: blocks, values, and what happens around a collection.

mod arrays;
mod blobs;
mod calls;
mod lookups;
mod objects;
mod scalars;
mod switches;

use std::mem::offset_of;
use std::ops::{Deref, DerefMut};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::SecondaryMap;
use cranelift_frontend::Variable;
use pit_abi::context::Context;
use pit_abi::helpers::Helper;
use pit_abi::object::WORD;
use pit_optimize::ir::{Block, Exit, Function, Inst, Op, Routine, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::code::{Note, Reference, Stub};
use crate::cranelift::words::{Emitter, signature};
use crate::liveness::{self, Home, Liveness, Registers};
use crate::needs_stack_check;
use crate::uses::{Uses, count_uses};

/// The most addresses that a branch's successors go on using, rather than take them from their references again.
const INHERITED_ADDRESS_LIMIT: usize = 4;

type Words = SmallVec<[ir::Value; 6]>;

/// Where Cranelift has a value.
#[derive(Clone, Copy, Default)]
enum Binding {
    /// A resident reference, or what is emitted at each use: constants, flags' combinations, slow paths' arguments.
    #[default]
    Nowhere,
    Value(ir::Value),
    /// A value that is defined anew after each call that spills it.
    Variable(Variable),
    /// The length and the storage, each only if it is used: Cranelift drops no load.
    View([Option<Variable>; 2]),
}

struct Translator<'emit, 'func> {
    emitter: &'emit mut Emitter<'func>,
    function: &'emit Function,
    liveness: Liveness,
    uses: SecondaryMap<Value, Uses>,
    /// Whether each view's length and storage are used.
    view_needs: SecondaryMap<Value, [bool; 2]>,
    places: SecondaryMap<Value, Binding>,
    blocks: Vec<ir::Block>,
    /// The resident references that have been loaded since the block began or something collected.
    loaded: FxHashMap<Value, ir::Value>,
    /// Likewise, the addresses that have been taken from references.
    addresses: FxHashMap<Value, ir::Value>,
    /// For each test that a jump table leads to, where to go if it fails.
    chain_ends: FxHashMap<Block, Block>,
    /// The address of the frame's words for references.
    roots: Option<ir::Value>,
    /// Where values are put for a helper to read.
    buffer: Option<ir::StackSlot>,
    is_c_shared: bool,
}

impl<'func> Deref for Translator<'_, 'func> {
    type Target = Emitter<'func>;
    fn deref(&self) -> &Self::Target {
        self.emitter
    }
}

impl DerefMut for Translator<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.emitter
    }
}

fn machine_type(ty: Type) -> ir::Type {
    match ty {
        Type::Flag => I8,
        Type::Float => F64,
        _ => I64,
    }
}

pub(crate) fn function(emitter: &mut Emitter<'_>, function: &Function, registers: Registers, is_c_shared: bool) {
    let entry = &function.blocks[Function::ENTRY];
    let types = entry.params.iter().map(|&param| machine_type(function.insts[param].ty));
    let params = emitter.begin(signature(CallConv::Tail, types, Some(machine_type(function.returns))));
    let mut this = Translator {
        emitter,
        function,
        is_c_shared,
        uses: count_uses(function),
        view_needs: arrays::view_needs(function),
        liveness: liveness::analyze(function, registers),
        places: function.by_value(),
        blocks: Vec::new(),
        loaded: FxHashMap::default(),
        addresses: FxHashMap::default(),
        chain_ends: FxHashMap::default(),
        roots: None,
        buffer: None,
    };
    this.prologue();
    entry.params.iter().zip(params).for_each(|(&param, word)| this.define(param, word));
    this.body();
}

impl Translator<'_, '_> {
    fn prologue(&mut self) {
        let insts = self.function.insts.values();
        if self.liveness.slot_count > 0 {
            let slot = self.stack_slot(self.liveness.slot_count as usize);
            self.calls.roots = Some(slot);
            self.roots = Some(self.ins().stack_addr(I64, slot, 0));
        }
        let buffered = insts.filter(|inst| matches!(inst.op, Op::Spread(..) | Op::Replay { .. }));
        self.buffer = buffered.map(|inst| inst.args.len()).max().map(|words| self.stack_slot(words));
        if needs_stack_check(self.function) {
            let (context, pointer) = (self.context(), self.ins().get_stack_pointer(I64));
            let limit = self.load(I64, context, offset_of!(Context, stack_limit));
            let (has_room, overflow, next) =
                (self.ins().icmp(IntCC::UnsignedGreaterThan, pointer, limit), self.cold_block(), self.block());
            self.branch(has_room, next, overflow);
            self.enter(overflow);
            self.call_preserving(Routine::Helper(Helper::Overflow), &[], None);
            self.unreachable();
            self.enter(next);
        }
        self.calls.lasting_roots = self.liveness.lasting_roots;
        if let Some(roots) = self.roots.filter(|_| self.liveness.lasting_roots > 0) {
            self.clear(roots, self.liveness.lasting_roots as usize * WORD);
        }
    }

    fn clear(&mut self, start: ir::Value, size: usize) {
        let ((again, left), done, size) = (self.merge_block(I64), self.block(), self.word(size as u64));
        self.jump(again, &[size]);
        self.builder.switch_to_block(again);
        let left = self.add(left, (WORD as u64).wrapping_neg());
        let (zero, address) = (self.word(0), self.ins().iadd(start, left));
        self.store(zero, address, 0);
        self.ins().brif(left, again, &[left.into()], done, &[]);
        self.builder.seal_block(again);
        self.enter(done);
    }

    fn stack_slot(&mut self, words: usize) -> ir::StackSlot {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, (words * WORD) as u32, WORD.trailing_zeros() as u8);
        self.builder.create_sized_stack_slot(data)
    }

    fn body(&mut self) {
        let function = self.function;
        // A loop's header is sealed last, since more predecessors follow it.
        let mut is_header = SecondaryMap::<Block, bool>::new();
        for (id, block) in function.blocks.iter() {
            block.exit.successors().iter().for_each(|&successor| is_header[successor] |= successor <= id);
            self.is_cold = block.is_cold;
            let created = if id == Function::ENTRY {
                self.builder.current_block().expect("the prologue is open")
            } else {
                self.block()
            };
            self.blocks.push(created);
            self.likely.extend(block.is_likely.then_some(created));
            for &param in block.params.iter().filter(|_| id != Function::ENTRY) {
                self.builder.append_block_param(created, machine_type(function.insts[param].ty));
            }
        }
        let mut inherited = FxHashMap::default();
        for (id, block) in function.blocks.iter() {
            self.is_cold = block.is_cold;
            if id != Function::ENTRY {
                let created = self.target(id);
                if is_header[id] {
                    self.builder.switch_to_block(created)
                } else {
                    self.enter(created)
                }
                (self.loaded, self.addresses) = (FxHashMap::default(), inherited.remove(&id).unwrap_or_default());
                let words = Words::from(self.builder.block_params(created));
                block.params.iter().zip(words).for_each(|(&param, word)| self.define(param, word));
            }
            self.block_contents(id);
            if let Exit::Branch(_, targets) = block.exit
                && self.addresses.len() <= INHERITED_ADDRESS_LIMIT
            {
                inherited.extend(targets.map(|target| (target, self.addresses.clone())));
            }
        }
    }

    fn target(&self, block: Block) -> ir::Block {
        self.blocks[block.as_u32() as usize]
    }

    fn block_contents(&mut self, id: Block) {
        let block = &self.function.blocks[id];
        for (index, &value) in block.insts.iter().enumerate() {
            self.locate(value);
            let inst = &self.function.insts[value];
            match (inst.op, &block.exit) {
                (Op::TailCall(callee), _) => return self.tail_call(callee, inst),
                (Op::Routine(routine @ Routine::Helper(Helper::Disrupt)), Exit::Unreachable) => {
                    return self.call_for_good(routine, &[], Some(Note::new(inst.frame.expand())));
                }
                (Op::Fallback(routine) | Op::NumericFallback(routine), &Exit::Branch(flag, targets))
                    if flag == value && index + 1 == block.insts.len() && self.uses[value].all == 1 =>
                {
                    return self.branch_on_fallback(value, routine, targets.map(|target| self.target(target)));
                }
                _ => {}
            }
            if let Some(result) = self.instruction(value, inst) {
                self.define(value, result);
            }
        }
        match &block.exit {
            Exit::Unreachable => self.unreachable(),
            Exit::Jump(target, args) => {
                let (target, args) = (self.target(*target), self.values(args));
                self.jump(target, &args);
            }
            &Exit::Branch(flag, targets) => {
                let targets = self.branch_targets(id, targets);
                self.branch_on(flag, targets);
            }
            &Exit::Return(value) => {
                let result = self.value(value);
                self.ins().return_(&[result]);
            }
        }
    }

    /// Gives the result, if there is one to keep.
    fn instruction(&mut self, value: Value, inst: &Inst) -> Option<ir::Value> {
        let args = &inst.args[..];
        Some(match inst.op {
            Op::Parameter | Op::Constant(_) | Op::Address(..) | Op::Replaced | Op::Finite { .. } | Op::TailCall(_) => {
                unreachable!("{:?} is not emitted in place", inst.op)
            }
            Op::Fork | Op::Assume | Op::AssumeFinite { .. } | Op::Resumed(_) | Op::Reached | Op::Narrow => {
                unreachable!("{:?} is for the optimizer alone", inst.op)
            }
            Op::Not | Op::Both => return None,
            Op::Together => {
                let flags = self.values(args);
                self.ins().band(flags[0], flags[1])
            }
            Op::Select
                if inst.ty == Type::Word
                    && self.uses[value].all == self.uses[value].on_slow_paths
                    && self.liveness.homes[value] == Home::Register
                    && self.are_fixed(args) =>
            {
                return None;
            }
            Op::Int(_) | Op::Float(_) | Op::Compare(_) | Op::Select | Op::Is(..) | Op::Truthy { .. } | Op::IsFinite => {
                self.scalar(inst)
            }
            Op::FromFlag | Op::IntToFloat | Op::FloatToInt | Op::ToFloat | Op::FromFloat { .. } => {
                self.conversion(inst)
            }
            Op::Fallback(routine) | Op::NumericFallback(routine) => self.fallback(value, routine),
            Op::Guard(native) => return self.guard(native, inst),
            Op::Replay { steps, checks } => return self.replay(steps, checks, inst),

            Op::New { shape, tag, stone, .. } => self.new_object(value, shape, tag, stone),
            Op::Load { index, guarded } => self.load_word(args[0], index, guarded, inst.ty),
            Op::Store { index } => return self.store_word(args[0], index, args[1]),
            Op::Lookup(hash) => self.look_up(value, hash),
            Op::ExpectedLookup { hash, shape, slot } => self.look_up_expecting(value, hash, shape, slot),
            Op::HasExpectedShape(shape) => {
                let address = self.address_in(args[0]);
                self.has_expected_shape(address, shape)
            }
            Op::IsStatic(symbol) => {
                let word = self.value(args[0]);
                let low_half = self.ins().ireduce(I32, word);
                self.is_symbol(low_half, symbol)
            }
            Op::Probe => self.probe(args[0], args[1], inst.ty),
            Op::ProbeTable => self.probe_table(args[0], args[1]),
            Op::Update => self.update(args[0], args[1], args[2]),
            Op::Method(index) => self.method(args[0], index),
            Op::HasShape(_) | Op::IsStone | Op::Arity => self.inspect_header(inst),
            Op::GetVariable(_) | Op::SetVariable(_) => return self.variable(inst),
            Op::Watch(_) => unreachable!("only the quick build shows variables"),

            Op::NewArray(elements, capacity) => self.new_array(value, elements, capacity.into()),
            Op::View { .. } => return self.new_view(value),
            Op::Length => self.length_in(args[0]),
            Op::InRange => {
                let (index, length) = (self.value(args[1]), self.length_in(args[0]));
                self.ins().icmp(IntCC::UnsignedLessThan, index, length)
            }
            Op::Element(elements, miss) => self.element(value, elements, miss),
            Op::SetElement(elements) | Op::CheckedSetElement { elements, .. } => {
                return self.set_element(value, elements);
            }
            Op::Push(elements) => return self.push(value, elements, None),
            Op::PushIf(elements) => return self.push(value, elements, Some(args[2])),
            Op::Pop(elements) => self.pop(args[0], elements),
            Op::TextLength | Op::Size => self.text_length(args[0]),
            Op::Character(_) => self.character(value),

            Op::Routine(_) | Op::Get(_) | Op::Concatenate | Op::Spread(..) | Op::Call { .. } | Op::Attempt { .. } => {
                self.any_call(value, inst)
            }
            Op::StoreC(ty) => {
                let args = self.values(args);
                self.store_for_c(ty, args[0], args[1])
            }
            Op::LoadC(ty) => {
                let args = self.values(args);
                self.load_from_c(ty, args[0])
            }
            Op::CheckHandle => self.check_handle(value),
            Op::BlobSize => self.blob_size(value),
            Op::CallC { callee, signature } => {
                let args = self.values(args);
                // A variadic call may have to go through code of the image's own.
                let has_slot = self.is_c_shared && signature.fixed().is_none();
                let callee = if has_slot { Reference::Slot(callee) } else { Reference::Symbol(callee) };
                self.safepoint(value, |this, _| this.call_c(callee, signature, &args))
            }
        })
    }

    /// Whether none of the values can move, so that they mean the same at any later point.
    fn are_fixed(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| {
            self.liveness.homes[value] == Home::Register && self.function.insts[value].ty != Type::Reference
        })
    }

    fn define(&mut self, value: Value, word: ir::Value) {
        match self.liveness.homes[value] {
            Home::Register => self.places[value] = Binding::Value(word),
            Home::Spilled(_) => {
                let variable = self.emitter.builder.declare_var(machine_type(self.function.insts[value].ty));
                self.builder.def_var(variable, word);
                self.places[value] = Binding::Variable(variable);
            }
            Home::Resident(slot) => {
                self.store_root(word, slot);
                self.loaded.insert(value, word);
            }
        }
    }

    /// A value, on a path that all later code in the block follows.
    fn value(&mut self, value: Value) -> ir::Value {
        let word = self.value_aside(value);
        if matches!(self.liveness.homes[value], Home::Resident(_)) {
            self.loaded.insert(value, word);
        }
        word
    }

    /// The address in a reference, on a path that all later code in the block follows.
    fn address_in(&mut self, object: Value) -> ir::Value {
        if !self.addresses.contains_key(&object) {
            let word = self.value(object);
            let address = self.address(word);
            self.addresses.insert(object, address);
        }
        self.addresses[&object]
    }

    /// The same on a path that later code may not follow.
    fn address_aside(&mut self, object: Value) -> ir::Value {
        self.addresses.get(&object).copied().unwrap_or_else(|| {
            let word = self.value_aside(object);
            self.address(word)
        })
    }

    fn forget_references(&mut self) {
        self.loaded.clear();
        self.addresses.clear();
    }

    fn values(&mut self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// A value, on any path.
    fn value_aside(&mut self, value: Value) -> ir::Value {
        let inst = &self.function.insts[value];
        match (self.places[value], self.liveness.homes[value], inst.op) {
            (Binding::Value(word), ..) => word,
            (Binding::Variable(variable), ..) => self.builder.use_var(variable),
            (_, Home::Resident(slot), _) => {
                self.loaded.get(&value).copied().unwrap_or_else(|| self.load_root(slot, inst.ty))
            }
            (.., Op::Constant(bits)) if inst.ty == Type::Float => self.ins().f64const(f64::from_bits(bits)),
            (.., Op::Constant(bits)) => self.ins().iconst(machine_type(inst.ty), bits as i64),
            (.., Op::Address(symbol, tag)) => {
                let address = self.address_of(Reference::Symbol(symbol));
                self.add(address, tag)
            }
            (.., Op::Select) => self.scalar(inst),
            (.., Op::Not) => {
                let flag = self.value_aside(inst.args[0]);
                self.opposite(flag).unwrap_or_else(|| self.ins().bxor_imm_u(flag, 1))
            }
            (.., Op::Both) => {
                let (left, right) = (self.value_aside(inst.args[0]), self.value_aside(inst.args[1]));
                self.ins().band(left, right)
            }
            (.., op) => unreachable!("{value} ({op:?}) is used before it is defined"),
        }
    }

    /// The values as words, for a slow path.
    fn boxed(&mut self, values: &[Value]) -> Words {
        let boxed = |&value: &Value| {
            let raw = self.value_aside(value);
            match self.function.insts[value].ty {
                Type::Flag => self.box_flag(raw),
                Type::Float => self.box_float(raw, true),
                _ => raw,
            }
        };
        values.iter().map(boxed).collect()
    }

    fn store_root(&mut self, word: ir::Value, slot: u32) {
        let roots = self.roots.expect("the frame has words for references");
        self.store(word, roots, slot as usize * WORD);
    }

    fn load_root(&mut self, slot: u32, ty: Type) -> ir::Value {
        let roots = self.roots.expect("the frame has words for references");
        self.load(machine_type(ty), roots, slot as usize * WORD)
    }

    /// Emits an instruction's one call. If that may collect, what is live goes to the frame, and comes back moved.
    fn safepoint<Outcome>(&mut self, value: Value, call: impl FnOnce(&mut Self, Option<Note>) -> Outcome) -> Outcome {
        let live = std::mem::take(&mut self.liveness.across[value]);
        let mut note = Note::new(self.function.insts[value].frame.expand());
        for &value in &live {
            match self.liveness.homes[value] {
                Home::Register => continue,
                Home::Resident(slot) => note.roots.push(slot),
                Home::Spilled(slot) => {
                    let word = self.value_aside(value);
                    self.store_root(word, slot);
                    note.roots.extend((self.function.insts[value].ty == Type::Reference).then_some(slot));
                }
            }
        }
        let outcome = call(self, note.if_needed(self.liveness.lasting_roots));
        if self.function.insts[value].may_collect() {
            self.forget_references();
        }
        // An array is numbered before its view, so it is back by the time that the view needs it.
        for value in live {
            match (self.places[value], self.liveness.homes[value]) {
                (Binding::Variable(variable), Home::Spilled(slot)) => {
                    let word = self.load_root(slot, self.function.insts[value].ty);
                    self.builder.def_var(variable, word);
                }
                (Binding::View(_), _) => self.refresh_view(value),
                _ => {}
            }
        }
        outcome
    }

    /// Fills a cold block with an instruction's call of a routine, and leaves the block open.
    fn slow_path(&mut self, block: ir::Block, value: Value, routine: Routine, args: impl FnOnce(&mut Self) -> Words) {
        self.enter(block);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let args = args(self);
        let is_quiet = matches!(self.function.insts[value].op, Op::NumericFallback(_));
        let stub = if is_quiet { Stub::Quiet(routine) } else { Stub::Preserving(routine) };
        self.safepoint(value, |this, note| this.call_stub(stub, &args, note));
        self.is_cold = was_cold;
    }

    /// The result of the slow path that was just called, as this type.
    fn slow_result(&mut self, ty: Type) -> ir::Value {
        let word = self.preserved_result();
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let result = match ty {
            Type::Flag => self.compare(IntCC::Equal, word, pit_abi::Value::TRUE.0),
            Type::Float => self.unbox_float(word),
            _ => word,
        };
        self.is_cold = was_cold;
        result
    }
}

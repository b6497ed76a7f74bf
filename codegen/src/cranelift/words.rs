//! Cranelift's builder, with the value encoding, the actor's context and calls on top.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{
    self, AbiParam, Block, BlockArg, BlockCall, ExceptionTableData, ExceptionTableItem, ExtFuncData, ExternalName,
    FuncRef, InstBuilder, MemFlagsData, SigRef, Signature, SourceLoc, StackSlot, TrapCode, UserExternalName, Value,
};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig, TargetIsa};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};
use pit_abi::Kinds;
use pit_abi::context::Context;
use pit_abi::object::Header;
use pit_abi::shape::Shape;
use pit_abi::value::{ADDRESS_MASK, DOUBLE_BIAS, INTEGER_LIMIT, REFERENCE_END, TAG_SHIFT, Tag};
use pit_optimize::ir::Routine;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::code::{Note, Reference, Stub};
use crate::kinds::{self, Shift, Test};

pub(crate) const NULL: u64 = pit_abi::Value::NULL.0;

/// The notes on a function's calls. Each such call's source location is the index of its note.
#[derive(Default)]
pub(crate) struct Calls {
    pub noted: Vec<Note>,
    pub roots: Option<StackSlot>,
    /// How many words at the start of that slot are roots at every call.
    pub lasting_roots: u32,
    /// The source location of all else: `INSTRUCTION` plus the number of the one being emitted, if they are tracked.
    pub location: SourceLoc,
    /// What `location` was at each note, if they are.
    pub noted_locations: Vec<SourceLoc>,
    pub tracks_instructions: bool,
}

impl Calls {
    pub const INSTRUCTION: u32 = 1 << 30;
}

pub(crate) struct Emitter<'func> {
    pub builder: FunctionBuilder<'func>,
    pub calls: Calls,
    /// The convention of the runtime's functions.
    pub platform: CallConv,
    pub is_x86: bool,
    functions: FxHashMap<(Reference, SigRef), FuncRef>,
    signatures: FxHashMap<Signature, SigRef>,
    /// Whether new blocks are on a path that is seldom taken.
    pub is_cold: bool,
    /// The blocks that should follow their branches, whichever outcome they are for.
    pub likely: FxHashSet<Block>,
}

pub(crate) fn transfer_offset(index: usize) -> usize {
    offset_of!(Context, transfer) + index * size_of::<u64>()
}

pub(crate) fn signature(
    convention: CallConv,
    params: impl IntoIterator<Item = ir::Type>,
    result: Option<ir::Type>,
) -> Signature {
    let (params, returns) =
        (params.into_iter().map(AbiParam::new).collect(), result.into_iter().map(AbiParam::new).collect());
    Signature { params, returns, call_conv: convention }
}

impl<'func> Emitter<'func> {
    pub fn new(builder: FunctionBuilder<'func>, isa: &dyn TargetIsa) -> Self {
        let (platform, is_x86) = (isa.default_call_conv(), isa.name() == "x64");
        let (functions, signatures, likely) = Default::default();
        Self { builder, calls: Calls::default(), platform, is_x86, functions, signatures, is_cold: false, likely }
    }

    /// Starts the function, and gives its parameters.
    pub fn begin(&mut self, signature: Signature) -> SmallVec<[Value; 6]> {
        self.builder.func.signature = signature;
        let entry = self.builder.create_block();
        self.builder.append_block_params_for_function_params(entry);
        self.enter(entry);
        self.builder.block_params(entry).into()
    }

    pub fn finish(mut self, config: TargetFrontendConfig) -> Calls {
        self.builder.seal_all_blocks();
        self.builder.finalize(config);
        self.calls
    }

    pub fn ins(&mut self) -> FuncInstBuilder<'_, 'func> {
        self.builder.ins()
    }

    pub fn block(&mut self) -> Block {
        if self.is_cold { self.cold_block() } else { self.builder.create_block() }
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// A block, and its one parameter.
    pub fn merge_block(&mut self, ty: ir::Type) -> (Block, Value) {
        let block = self.block();
        (block, self.builder.append_block_param(block, ty))
    }

    /// Goes on in a block whose predecessors have all been emitted.
    pub fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        let args: SmallVec<[BlockArg; 4]> = args.iter().map(|&arg| arg.into()).collect();
        self.ins().jump(target, &args);
    }

    /// Unless it is cold or the other is likely, `if_true` is the target that follows. Cranelift lays out a branch's second target first.
    pub fn branch(&mut self, flag: Value, if_true: Block, if_false: Block) {
        let has_choice = !self.builder.func.layout.is_cold(if_true) && !self.likely.contains(&if_false);
        match has_choice.then(|| self.opposite(flag)).flatten() {
            Some(opposite) => self.ins().brif(opposite, if_false, &[], if_true, &[]),
            None => self.ins().brif(flag, if_true, &[], if_false, &[]),
        };
    }

    /// The opposite comparison, if the flag is one that has it.
    pub fn opposite(&mut self, flag: Value) -> Option<Value> {
        let dfg = &self.builder.func.dfg;
        match dfg.insts[dfg.value_def(flag).inst()?] {
            ir::InstructionData::IntCompare { cond, args, .. } => {
                Some(self.ins().icmp(cond.complement(), args[0], args[1]))
            }
            ir::InstructionData::FloatCompare { cond, args, .. } if self.is_x86 => {
                // Elsewhere, Cranelift cannot branch on the opposite of every comparison of floats.
                Some(self.ins().fcmp(cond.complement(), args[0], args[1]))
            }
            _ => None,
        }
    }

    /// Goes to `otherwise` unless the flag is true, and goes on in a new block if it is.
    pub fn require(&mut self, flag: Value, otherwise: Block) {
        let next = self.block();
        self.branch(flag, next, otherwise);
        self.enter(next);
    }

    pub fn unreachable(&mut self) {
        self.ins().trap(TrapCode::unwrap_user(1));
    }

    pub fn word(&mut self, bits: u64) -> Value {
        self.ins().iconst(I64, bits as i64)
    }

    /// A load from the function's constants. x86 would otherwise go by way of an integer register.
    pub fn float_constant(&mut self, bits: u64) -> Value {
        let constant = self.builder.func.dfg.constants.insert(u128::from(bits).to_le_bytes()[..].into());
        let vector = self.ins().vconst(ir::types::F64X2, constant);
        self.ins().extractlane(vector, 0)
    }

    pub fn constant_in(&self, word: Value) -> Option<i64> {
        let dfg = &self.builder.func.dfg;
        let ir::InstructionData::UnaryImm { imm, .. } = dfg.insts[dfg.value_def(word).inst()?] else { return None };
        Some(imm.bits())
    }

    pub fn add(&mut self, word: Value, addend: u64) -> Value {
        if addend == 0 { word } else { self.ins().iadd_imm_s(word, addend as i64) }
    }

    pub fn compare(&mut self, condition: IntCC, word: Value, bits: u64) -> Value {
        self.ins().icmp_imm_s(condition, word, bits as i64)
    }

    pub fn load(&mut self, ty: ir::Type, address: Value, offset: usize) -> Value {
        self.ins().load(ty, MemFlagsData::trusted(), address, offset as i32)
    }

    pub fn load_byte(&mut self, address: Value, offset: usize) -> Value {
        self.ins().uload8(I64, MemFlagsData::trusted(), address, offset as i32)
    }

    pub fn store(&mut self, value: Value, address: Value, offset: usize) {
        self.ins().store(MemFlagsData::trusted(), value, address, offset as i32);
    }

    pub fn context(&mut self) -> Value {
        self.ins().get_pinned_reg(I64)
    }

    /// The address in a reference, or of the shape in a header.
    pub fn address(&mut self, word: Value) -> Value {
        self.ins().band_imm_s(word, ADDRESS_MASK as i64)
    }

    /// Not zero if the object's header has this bit.
    pub fn header_bit(&mut self, address: Value, bit: u64) -> Value {
        let (offset, mask) = Header::byte_of(bit);
        let byte = self.load_byte(address, offset);
        self.ins().band_imm_s(byte, mask as i64)
    }

    pub fn is_integer(&mut self, word: Value) -> Value {
        let biased = self.add(word, INTEGER_LIMIT as u64);
        self.compare(IntCC::UnsignedLessThan, biased, 2 * INTEGER_LIMIT as u64)
    }

    pub fn is_reference(&mut self, word: Value) -> Value {
        self.compare(IntCC::SignedLessThan, word, REFERENCE_END)
    }

    pub fn has_tag(&mut self, word: Value, tag: Tag) -> Value {
        self.passes(word, Test::for_tag(tag as u64))
    }

    /// Whether a word is of the wanted kinds, given that it is of the known ones.
    pub fn is(&mut self, word: Value, wanted: Kinds, known: Kinds) -> Value {
        let Some(tests) = kinds::tests_for(wanted, known) else { return self.flag(true) };
        let mut any = None;
        for test in tests {
            let passes = self.passes(word, test);
            any = Some(any.map_or(passes, |any| self.ins().bor(any, passes)));
        }
        any.unwrap_or_else(|| self.flag(false))
    }

    pub fn passes(&mut self, word: Value, Test { addend, shift, condition, bits }: Test) -> Value {
        let sum = self.add(word, addend);
        let tested = match shift {
            Shift::None => sum,
            Shift::ToTag => self.ins().ushr_imm_u(sum, i64::from(TAG_SHIFT)),
            Shift::PastSign => self.ins().ishl_imm_u(sum, 1),
        };
        self.compare(condition, tested, bits)
    }

    pub fn flag(&mut self, truth: bool) -> Value {
        self.ins().iconst(ir::types::I8, i64::from(truth))
    }

    pub fn is_finite(&mut self, float: Value) -> Value {
        // The units that add floats are the scarce ones.
        let bits = self.ins().bitcast(I64, MemFlagsData::new(), float);
        let magnitude = self.ins().iadd(bits, bits);
        self.compare(IntCC::UnsignedLessThan, magnitude, f64::INFINITY.to_bits() << 1)
    }

    pub fn box_flag(&mut self, flag: Value) -> Value {
        let bit = self.ins().uextend(I64, flag);
        self.add(bit, pit_abi::Value::FALSE.0)
    }

    pub fn box_float(&mut self, float: Value, nullable: bool) -> Value {
        let bits = self.ins().bitcast(I64, MemFlagsData::new(), float);
        let boxed = self.add(bits, DOUBLE_BIAS);
        if !nullable {
            return boxed;
        }
        let (is_finite, null) = (self.is_finite(float), self.word(NULL));
        self.ins().select(is_finite, boxed, null)
    }

    /// The number in a word, or something not finite if it holds none.
    pub fn unbox_float(&mut self, word: Value) -> Value {
        let (integer, double, (done, float)) = (self.block(), self.block(), self.merge_block(F64));
        let is_integer = self.is_integer(word);
        self.branch(is_integer, integer, double);
        self.enter(integer);
        let converted = self.ins().fcvt_from_sint(F64, word);
        self.jump(done, &[converted]);
        self.enter(double);
        let bits = self.add(word, DOUBLE_BIAS.wrapping_neg());
        let unboxed = self.ins().bitcast(F64, MemFlagsData::new(), bits);
        self.jump(done, &[unboxed]);
        self.enter(done);
        float
    }

    pub fn signature_for(&mut self, convention: CallConv, args: &[Value], result: Option<ir::Type>) -> SigRef {
        let signature = signature(convention, args.iter().map(|&arg| self.builder.func.dfg.value_type(arg)), result);
        *self
            .signatures
            .entry(signature)
            .or_insert_with_key(|signature| self.builder.import_signature(signature.clone()))
    }

    pub fn function(&mut self, reference: Reference, signature: SigRef) -> FuncRef {
        *self.functions.entry((reference, signature)).or_insert_with(|| {
            let name = self.builder.func.declare_imported_user_function(UserExternalName::new(0, reference.encode()));
            let data = ExtFuncData { name: ExternalName::User(name), signature, colocated: true, patchable: false };
            self.builder.import_function(data)
        })
    }

    pub fn address_of(&mut self, reference: Reference) -> Value {
        let signature = self.signature_for(self.platform, &[], None);
        let function = self.function(reference, signature);
        self.ins().func_addr(I64, function)
    }

    /// The entry point of a function value.
    pub fn code_of(&mut self, closure: Value) -> Value {
        let address = self.address(closure);
        let shape = self.shape_at(address);
        self.load(I64, shape, offset_of!(Shape, code))
    }

    /// Marks the machine code that follows as this instruction's.
    pub fn locate(&mut self, instruction: pit_optimize::ir::Value) {
        if self.calls.tracks_instructions {
            self.calls.location = SourceLoc::new(Calls::INSTRUCTION + instruction.as_u32());
            self.builder.set_srcloc(self.calls.location);
        }
    }

    /// Emits one call instruction, so that its return address leads back to the note.
    pub fn noted(&mut self, note: Option<Note>, emit: impl FnOnce(&mut Self) -> ir::Inst) -> ir::Inst {
        let Some(note) = note else { return emit(self) };
        self.builder.set_srcloc(SourceLoc::new(self.calls.noted.len() as u32));
        self.calls.noted.push(note);
        self.calls.noted_locations.extend(self.calls.tracks_instructions.then_some(self.calls.location));
        let call = emit(self);
        self.builder.set_srcloc(self.calls.location);
        call
    }

    pub fn call(
        &mut self,
        target: Reference,
        convention: CallConv,
        args: &[Value],
        result: Option<ir::Type>,
        note: Option<Note>,
    ) -> ir::Inst {
        let signature = self.signature_for(convention, args, result);
        let function = self.function(target, signature);
        self.noted(note, |this| this.ins().call(function, args))
    }

    pub fn call_routine(&mut self, routine: Routine, args: &[Value], note: Option<Note>) -> Value {
        let args: SmallVec<[Value; 6]> = [self.context()].into_iter().chain(args.iter().copied()).collect();
        let call = self.call(Reference::Routine(routine), self.platform, &args, Some(I64), note);
        self.builder.inst_results(call)[0]
    }

    /// Ends the block with a call of a routine that does not come back. Which registers it keeps cannot matter, and one
    /// that keeps them all is the least work for the allocator. Both conventions pass a few words alike.
    pub fn call_for_good(&mut self, routine: Routine, args: &[Value], note: Option<Note>) {
        let args: SmallVec<[Value; 6]> = [self.context()].into_iter().chain(args.iter().copied()).collect();
        self.call(Reference::Routine(routine), CallConv::PreserveAll, &args, None, note);
        self.unreachable();
    }

    /// Calls a routine without disturbing any register. `preserved_result` then gives its result.
    pub fn call_preserving(&mut self, routine: Routine, args: &[Value], note: Option<Note>) {
        self.call_stub(Stub::Preserving(routine), args, note);
    }

    pub fn call_stub(&mut self, stub: Stub, args: &[Value], note: Option<Note>) {
        if !args.is_empty() {
            let context = self.context();
            args.iter().enumerate().for_each(|(index, &arg)| self.store(arg, context, transfer_offset(index)));
        }
        self.call(Reference::Stub(stub), CallConv::PreserveAll, &[], None, note);
    }

    pub fn preserved_result(&mut self) -> Value {
        let context = self.context();
        self.load(I64, context, transfer_offset(0))
    }

    /// A call at which a disruption stops. Gives its result, or `DISRUPTED`.
    pub fn catching(
        &mut self,
        args: &[Value],
        note: Note,
        emit: impl FnOnce(&mut Self, SigRef, ir::ExceptionTable) -> ir::Inst,
    ) -> Value {
        let ((done, result), (returned, value), caught) =
            (self.merge_block(I64), self.merge_block(I64), self.cold_block());
        let signature = self.signature_for(CallConv::Tail, args, Some(I64));
        let dfg = &mut self.builder.func.dfg;
        let normal = BlockCall::new(returned, [BlockArg::TryCallRet(0)], &mut dfg.value_lists);
        let handler = ExceptionTableItem::Default(BlockCall::new(caught, [], &mut dfg.value_lists));
        let table = dfg.exception_tables.push(ExceptionTableData::new(signature, normal, [handler]));
        self.noted(Some(note), |this| emit(this, signature, table));
        self.enter(returned);
        self.jump(done, &[value]);
        self.enter(caught);
        let disrupted = self.word(pit_abi::Value::DISRUPTED.0);
        self.jump(done, &[disrupted]);
        self.enter(done);
        result
    }
}

//! Generates a release build's code, and every build's stubs, through Cranelift.
//!
//! Rare paths call [`Stub`]s that preserve every register, so a loop keeps its values in registers around them.

mod c;
mod emit;
mod extract;
mod shapes;
mod storage;
mod stubs;
mod words;

use std::cell::RefCell;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use pit_abi::c::Signature;
use pit_abi::tables::FRAME_LIMIT;
use pit_image::{Arch, Target};
use pit_optimize::ir::Function;

use crate::liveness::Registers;
use crate::{Backend, Code, Reference, Stub, TooLarge};
use words::Emitter;

/// Past this many instructions, the thorough register allocator takes time out of proportion to the function.
const THOROUGH_LIMIT: usize = 20_000;

pub(crate) struct Cranelift {
    single_pass: OwnedTargetIsa,
    thorough: OwnedTargetIsa,
}

thread_local! {
    /// Buffers that a thread reuses from function to function.
    static SCRATCH: RefCell<(Context, FunctionBuilderContext)> = RefCell::new((Context::new(), FunctionBuilderContext::new()));
}

impl Cranelift {
    pub fn new(target: Target, verify: bool) -> Self {
        Self {
            single_pass: target_isa(target, "single_pass", verify),
            thorough: target_isa(target, "backtracking", verify),
        }
    }

    pub fn compile(&self, function: &Function, settings: &Backend) -> Result<Code<'static>, TooLarge> {
        let (isa, registers) = match function.insts.len() <= THOROUGH_LIMIT {
            true => (&self.thorough, Registers::Thorough),
            false => (&self.single_pass, Registers::SinglePass),
        };
        assemble(isa, |emitter| {
            emitter.calls.tracks_instructions = settings.tracks_instructions;
            emit::function(emitter, function, registers, settings.is_c_shared);
        })
    }

    pub fn bridge_to_c(&self, callee: Reference, signature: Signature) -> Code<'static> {
        assemble(&self.thorough, |emitter| c::bridge(emitter, callee, signature)).expect("a bridge is small")
    }

    pub fn marker_for_c(&self, callee: Reference, signature: Signature) -> Code<'static> {
        assemble(&self.thorough, |emitter| c::marker(emitter, callee, signature)).expect("a marker is small")
    }

    pub fn stub(&self, stub: Stub) -> Code<'static> {
        assemble(&self.thorough, |emitter| stubs::emit(emitter, stub)).expect("a stub is small")
    }
}

fn assemble(isa: &OwnedTargetIsa, emit: impl FnOnce(&mut Emitter<'_>)) -> Result<Code<'static>, TooLarge> {
    SCRATCH.with_borrow_mut(|(context, builder)| {
        context.clear();
        let mut emitter = Emitter::new(FunctionBuilder::new(&mut context.func, builder), &**isa);
        emit(&mut emitter);
        let calls = emitter.finish(isa.frontend_config());
        match context.compile(&**isa, &mut ControlPlane::default()).map_err(|error| error.inner) {
            Ok(code) if code.buffer.frame_layout().is_some_and(|it| it.frame_to_fp_offset as usize > FRAME_LIMIT) => {
                Err(TooLarge::Frame)
            }
            Ok(_) => Ok(extract::code(context, &calls)),
            Err(CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge) => Err(TooLarge::Reach),
            Err(error) => panic!("Cranelift refused our code: {error:?}\n{}", context.func),
        }
    })
}

fn target_isa(target: Target, allocator: &str, verify: bool) -> OwnedTargetIsa {
    let mut shared = settings::builder();
    let choices = [
        // Cranelift's own optimizer has little left to find, and it sinks back into loops what ours has hoisted.
        ("opt_level", "none"),
        ("regalloc_algorithm", allocator),
        ("enable_verifier", if verify { "true" } else { "false" }),
        ("enable_pinned_reg", "true"),
        // The collector and the unwinder walk them.
        ("preserve_frame_pointers", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ];
    choices.into_iter().for_each(|(name, value)| shared.set(name, value).expect("Cranelift has this setting"));
    let mut builder = isa::lookup_by_name(&target.to_string()).expect("Cranelift is built with our targets");
    if target.arch == Arch::X86_64 {
        builder.enable("x86-64-v2").expect("Cranelift has this preset");
    }
    builder.finish(settings::Flags::new(shared)).expect("the settings agree")
}

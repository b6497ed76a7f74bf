//! Turns an optimized function into relocatable machine code, through Cranelift.
//!
//! Generated code keeps the actor in the pinned register and calls itself by Cranelift's `tail` convention. Its rare
//! paths call [`Stub`]s that preserve every register, so a loop keeps its values in registers around them.

mod code;
mod emit;
mod liveness;
mod shapes;
mod storage;
mod stubs;
mod words;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use pit_abi::tables::FRAME_LIMIT;
use pit_image::{Arch, Target};
use pit_optimize::ir::Function;

pub use code::{Code, Reference, Relocation, Site};
pub use stubs::Stub;
use words::Emitter;

/// Past this many instructions, the thorough register allocator takes time out of proportion to the function.
const THOROUGH_LIMIT: usize = 20_000;

/// The most instructions in a function. A line of source makes about five.
const SIZE_LIMIT: usize = 3_000_000;

/// A function is beyond what Cranelift can compile.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TooLarge;

/// The settings for one target. Threads share it.
pub struct Backend {
    quick: OwnedTargetIsa,
    thorough: OwnedTargetIsa,
    optimize: bool,
    /// Whether to fill in [`Code::instructions`]. The machine code is the same either way.
    pub tracks_instructions: bool,
}

/// Buffers that one thread reuses from function to function.
pub struct Scratch {
    context: Context,
    builder: FunctionBuilderContext,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { context: Context::new(), builder: FunctionBuilderContext::new() }
    }
}

impl Backend {
    pub fn new(target: Target, optimize: bool, verify: bool) -> Self {
        Self {
            quick: target_isa(target, "single_pass", verify),
            thorough: target_isa(target, "backtracking", verify),
            optimize,
            tracks_instructions: false,
        }
    }

    pub fn compile(&self, function: &Function, scratch: &mut Scratch) -> Result<Code<'static>, TooLarge> {
        if function.insts.len() > SIZE_LIMIT {
            return Err(TooLarge);
        }
        let is_thorough = self.optimize && function.insts.len() <= THOROUGH_LIMIT;
        let isa = if is_thorough { &self.thorough } else { &self.quick };
        assemble(isa, scratch, |emitter| {
            emitter.calls.tracks_instructions = self.tracks_instructions;
            emit::function(emitter, function, is_thorough);
        })
    }

    pub fn stub(&self, stub: Stub, scratch: &mut Scratch) -> Code<'static> {
        assemble(&self.thorough, scratch, |emitter| stubs::emit(emitter, stub)).expect("a stub is small")
    }
}

fn assemble(
    isa: &OwnedTargetIsa,
    scratch: &mut Scratch,
    emit: impl FnOnce(&mut Emitter<'_>),
) -> Result<Code<'static>, TooLarge> {
    scratch.context.clear();
    let mut emitter = Emitter::new(FunctionBuilder::new(&mut scratch.context.func, &mut scratch.builder), &**isa);
    emit(&mut emitter);
    let calls = emitter.finish(isa.frontend_config());
    match scratch.context.compile(&**isa, &mut ControlPlane::default()).map_err(|error| error.inner) {
        Ok(code) if code.buffer.frame_layout().is_some_and(|frame| frame.frame_to_fp_offset as usize > FRAME_LIMIT) => {
            Err(TooLarge)
        }
        Ok(_) => Ok(Code::new(&scratch.context, &calls)),
        Err(CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge) => Err(TooLarge),
        Err(error) => panic!("Cranelift refused our code: {error:?}\n{}", scratch.context.func),
    }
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

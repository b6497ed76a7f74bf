//! The few instructions that the quick build needs of a processor.

use cranelift_codegen::ir::condcodes::IntCC;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler};
use pit_image::RelocationKind;
use pit_optimize::ir::IntOp;

use crate::code::{Reference, Relocation};

pub(super) type Label = dynasmrt::DynamicLabel;

/// By its number in the processor's encoding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Register(pub u8);

impl From<Register> for u8 {
    fn from(register: Register) -> Self {
        register.0
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(Register),
    Constant(u64),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<u64> for Operand {
    fn from(bits: u64) -> Self {
        Self::Constant(bits)
    }
}

/// How much a load reads. It fills the rest of the register with zeros.
#[derive(Clone, Copy)]
pub(super) enum Width {
    Byte,
    Half,
    Word,
}

#[derive(Clone, Copy)]
pub(super) enum Destination {
    Named(Reference),
    In(Register),
}

/// The code so far.
pub(super) struct Output<Encoding: dynasmrt::relocations::Relocation> {
    pub code: VecAssembler<Encoding>,
    pub relocations: Vec<Relocation>,
    /// A conditional branch may have further to go than its instruction can say.
    pub is_long: bool,
}

impl<Encoding: dynasmrt::relocations::Relocation> Output<Encoding> {
    pub fn offset(&self) -> u32 {
        self.code.offset().0 as u32
    }

    pub fn label(&mut self) -> Label {
        self.code.new_dynamic_label()
    }

    pub fn bind(&mut self, label: Label) {
        self.code.dynamic_label(label);
    }

    /// Has the linker fill in the last four bytes.
    pub fn refer(&mut self, reference: Reference, kind: RelocationKind, addend: i16) {
        self.relocations.push(Relocation::new(self.offset() - 4, reference, kind, addend));
    }
}

/// No register named here is one that a callee must preserve, apart from the actor's and the frame's.
pub(super) trait Machine {
    type Encoding: dynasmrt::relocations::Relocation;

    const ACTOR: Register;
    const FRAME: Register;
    const STACK: Register;
    /// The platform's convention, by which the runtime is called.
    const ROUTINE_ARGUMENTS: [Register; 6];
    /// It is none of the routine's arguments after the first.
    const RESULT: Register;
    /// Cranelift's `tail` convention, by which the stub that starts a turn calls Pit code.
    const FUNCTION_ARGUMENTS: [Register; 6];
    const FUNCTION_RESULT: Register;
    /// These are none of the first four routine arguments, and the first is no argument at all.
    const SCRATCH: [Register; 3];

    /// Starts a frame, with this many bytes below the frame pointer.
    fn enter(output: &mut Output<Self::Encoding>, size: u32);
    fn leave(output: &mut Output<Self::Encoding>);
    fn ret(output: &mut Output<Self::Encoding>);
    fn trap(output: &mut Output<Self::Encoding>);
    fn call(output: &mut Output<Self::Encoding>, destination: Destination);
    fn tail_call(output: &mut Output<Self::Encoding>, destination: Destination);
    fn jump(output: &mut Output<Self::Encoding>, target: Label);
    fn branch(output: &mut Output<Self::Encoding>, condition: IntCC, left: Register, right: Operand, target: Label);

    fn copy(output: &mut Output<Self::Encoding>, to: Register, from: Operand);
    fn address_of(output: &mut Output<Self::Encoding>, to: Register, reference: Reference);
    fn load(output: &mut Output<Self::Encoding>, width: Width, to: Register, base: Register, offset: i32);
    fn store(output: &mut Output<Self::Encoding>, from: Register, base: Register, offset: i32);
    /// `to` is not `right`. A shift is by a constant, and a division may overwrite `RESULT` and the arguments.
    fn integer(output: &mut Output<Self::Encoding>, op: IntOp, to: Register, left: Register, right: Operand);
}

//! The checks of the blobs and the handles that go to C. Each passes only what its native would, and leaves that the rest.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use pit_abi::c::{BLOB_BITS_WORD, BLOB_SLOTS_WORD, HANDLE_SLOTS, HANDLE_TYPE_WORD};
use pit_abi::object::WORD;
use pit_abi::{Kinds, Native};
use pit_optimize::ir::{Routine, Type, Value};

use super::Translator;
use crate::cranelift::words::NULL;

impl Translator<'_, '_> {
    pub(super) fn check_handle(&mut self, value: Value) -> ir::Value {
        self.check_blob(value, Native::CCheckHandle, IntCC::Equal, |this, handle| {
            let wanted = this.value_aside(this.function.insts[value].args[1]);
            let ty = this.load(I64, handle, HANDLE_TYPE_WORD * WORD);
            (this.ins().icmp(IntCC::Equal, ty, wanted), this.word(NULL))
        })
    }

    pub(super) fn blob_size(&mut self, value: Value) -> ir::Value {
        self.check_blob(value, Native::CBlobSize, IntCC::NotEqual, |this, blob| {
            let bits = this.load(I64, blob, BLOB_BITS_WORD * WORD);
            let spare = this.ins().band_imm_s(bits, i64::from(u8::BITS - 1));
            (this.compare(IntCC::Equal, spare, 0), this.ins().ushr_imm_u(bits, i64::from(u8::BITS.ilog2())))
        })
    }

    /// Given the address of a blob whose slots compare so with a handle's, `look` gives whether it passes, and the result.
    fn check_blob(
        &mut self,
        value: Value,
        native: Native,
        comparison: IntCC,
        look: impl FnOnce(&mut Self, ir::Value) -> (ir::Value, ir::Value),
    ) -> ir::Value {
        let args = &self.function.insts[value].args;
        let (word, slow, (done, result)) = (self.value(args[0]), self.cold_block(), self.merge_block(I64));
        let is_blob = self.emitter.is(word, Kinds::BLOB, self.function.insts[args[0]].kinds);
        self.require(is_blob, slow);
        let address = self.address(word);
        let slots = self.load(I64, address, BLOB_SLOTS_WORD * WORD);
        let is_right_sort = self.compare(comparison, slots, HANDLE_SLOTS as u64);
        self.require(is_right_sort, slow);
        let (passes, usual) = look(self, address);
        self.require(passes, slow);
        self.jump(done, &[usual]);
        self.slow_path(slow, value, Routine::Native(native), |this| this.boxed(args));
        let given = self.slow_result(Type::Word);
        self.jump(done, &[given]);
        self.enter(done);
        result
    }
}

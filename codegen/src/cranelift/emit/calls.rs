//! The instructions that always call.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_codegen::isa::CallConv;
use pit_abi::Kinds;
use pit_abi::helpers::Helper;
use pit_abi::object::WORD;
use pit_optimize::ir::{Callee, Inst, Op, Routine, Value};

use super::{Translator, Words, machine_type};
use crate::code::{Note, Reference};

impl Translator<'_, '_> {
    /// Puts the values side by side in the frame, and gives their address.
    pub(super) fn fill_buffer(&mut self, values: &[Value]) -> ir::Value {
        let slot = self.buffer.expect("the frame has a buffer");
        let address = self.ins().stack_addr(I64, slot, 0);
        for (index, &value) in values.iter().enumerate() {
            let word = self.value_aside(value);
            self.store(word, address, index * WORD);
        }
        address
    }

    pub(super) fn any_call(&mut self, value: Value, inst: &Inst) -> ir::Value {
        let args = match inst.op {
            Op::Spread(helper, last) => {
                let all = [self.fill_buffer(&inst.args), self.word(inst.args.len() as u64), self.word(last.into())];
                Words::from_slice(&all[..helper.arity()])
            }
            _ => self.values(&inst.args),
        };
        let result = Some(machine_type(inst.ty));
        self.safepoint(value, |this, note| {
            let call = match inst.op {
                op if let Some(routine) = op.routine() => return this.call_routine(routine, &args, note),
                Op::Spread(Helper::Template, _)
                    if inst.args.iter().all(|&part| this.function.insts[part].kinds.within(Kinds::TEXT)) =>
                {
                    return this.call_routine(Routine::Helper(Helper::TemplateOfTexts), &args, note);
                }
                Op::Spread(helper, _) => return this.call_routine(Routine::Helper(helper), &args, note),
                Op::Attempt { code: symbol, .. } => {
                    return this.catching(&args, note.unwrap_or(Note::new(None)), |emitter, signature, table| {
                        let function = emitter.function(Reference::Symbol(symbol), signature);
                        emitter.ins().try_call(function, &args, table)
                    });
                }
                Op::Call { callee: Callee::Direct(symbol), .. } => {
                    this.call(Reference::Symbol(symbol), CallConv::Tail, &args, result, note)
                }
                _ => {
                    let (code, signature) = (this.code_of(args[0]), this.signature_for(CallConv::Tail, &args, result));
                    this.noted(note, |emitter| emitter.ins().call_indirect(signature, code, &args))
                }
            };
            this.builder.inst_results(call)[0]
        })
    }

    pub(super) fn tail_call(&mut self, callee: Callee, inst: &Inst) {
        let args = self.values(&inst.args);
        let signature = self.signature_for(CallConv::Tail, &args, Some(I64));
        match callee {
            Callee::Direct(symbol) => {
                let function = self.function(Reference::Symbol(symbol), signature);
                self.ins().return_call(function, &args)
            }
            Callee::Closure => {
                let code = self.code_of(args[0]);
                self.ins().return_call_indirect(signature, code, &args)
            }
        };
    }
}

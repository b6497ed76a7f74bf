//! Calls of C, and the natives around them that are worth computing in line.

use pit_abi::c::{Signature, Type as CType};
use pit_abi::value::{INTEGER_BITS, INTEGER_LIMIT};
use pit_abi::{Kinds, Native};
use pit_facts::{Code, Fact};
use pit_spine::TextId;

use super::{Known, Lowering};
use crate::ir::{Inst, Op, Regions, Routine, Symbol, Type, Value, Values};

fn text_operand(code: Code<'_>, pc: u32, index: usize) -> TextId {
    code.text(code.mcode.operands(pc)[index]).expect("validation checks it")
}

impl Lowering<'_> {
    pub fn call_c(&mut self, code: Code<'_>, pc: u32, arguments: &[Known], result: Fact) -> Value {
        let signature = Signature::parse(self.reader.text(text_operand(code, pc, 1))).expect("validation checks it");
        let pairs = arguments.iter().zip(signature.parameters());
        let args: Values = pairs.map(|(&argument, ty)| self.convert(argument, self.held_as(ty))).collect();
        let callee = self.symbol(Symbol::CallOfC(text_operand(code, pc, 0), signature));
        // No region is that of a blob's bytes, so a call that may write to some is taken to write everything.
        let regions = Regions::ALL.when(signature.parameters().any(|ty| ty == CType::Blob));
        let inst = Inst::new(Op::CallC { callee, signature }, self.held_as(signature.result()), &args);
        self.emit(Inst { regions, kinds: result.kinds, ..inst })
    }

    fn held_as(&self, ty: CType) -> Type {
        if self.options.optimize && ty.is_float() { Type::Float } else { Type::Word }
    }

    /// The native `c_store` or `c_load`, which is the first without its last argument.
    pub fn c_access(&mut self, arguments: &[Known], result: Fact) -> Option<Value> {
        let (ty, address) = (CType::numbered(arguments[1].fact.value()?)?, self.word(arguments[0]));
        let inst = match arguments.get(2) {
            Some(&number) => Inst::new(Op::StoreC(ty), Type::Word, &[address, self.convert(number, self.held_as(ty))]),
            None => Inst::new(Op::LoadC(ty), self.held_as(ty), &[address]),
        };
        Some(self.emit(Inst { kinds: result.kinds, ..inst }))
    }

    /// The native `c_check_handle` or `c_blob_size`, as the operation that does the same.
    pub fn c_check(&mut self, op: Op, arguments: &[Known], result: Fact) -> Value {
        let args = self.words(arguments);
        self.emit(Inst { kinds: result.kinds, ..Inst::new(op, Type::Word, &args) })
    }

    pub fn address_of_c(&mut self, code: Code<'_>, pc: u32) -> Value {
        let symbol = self.symbol(Symbol::FunctionOfC(text_operand(code, pc, 0)));
        self.function.constant(Op::Address(symbol, 0), Type::Word, Kinds::NUMBER)
    }

    /// The native `c_integer`, which is left to deal with a whole number that is held as a double, and to panic.
    pub fn c_integer(&mut self, arguments: &[Known], result: Fact) -> Option<Value> {
        let (least, greatest) = CType::numbered(arguments[1].fact.value()?)?.range()?;
        let (least, greatest) = (least.max(-INTEGER_LIMIT), greatest.min((1 << INTEGER_BITS) - 1));
        let word = self.guessed_word(arguments[0]);
        if word.fact.is_integer() && least as f64 <= word.fact.low && word.fact.high <= greatest as f64 {
            return Some(word.value);
        }
        let fits = self.is_among(word.value, least as u64, greatest.wrapping_sub(least as u64) + 1);
        Some(self.fallback(fits, word.value, Routine::Native(Native::CInteger), arguments, result))
    }
}

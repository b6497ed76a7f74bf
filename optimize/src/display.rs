//! The IR's text form, for inspection, tests and bug reports.

use std::fmt;

use crate::ir::{Exit, Function, Op, Type, Value};

struct List<'function>(&'function Function, &'function [Value]);

impl fmt::Display for List<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, &value) in self.1.iter().enumerate() {
            formatter.write_str(if index == 0 { "" } else { ", " })?;
            let inst = &self.0.insts[value];
            match (inst.op, inst.ty) {
                (Op::Constant(bits), Type::Float) => write!(formatter, "{:?}", f64::from_bits(bits))?,
                (Op::Constant(bits), Type::Flag) => write!(formatter, "{}", bits != 0)?,
                (Op::Constant(bits), _) if bits == pit_abi::Value::NULL.0 => formatter.write_str("null")?,
                (Op::Constant(bits), _) if pit_abi::Value(bits).is_integer() => write!(formatter, "{}", bits as i64)?,
                (Op::Constant(bits), _) => write!(formatter, "{bits:#x}")?,
                (Op::Address(symbol, _), _) => write!(formatter, "{symbol}")?,
                _ => write!(formatter, "{value}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &id in &self.order {
            let block = &self.blocks[id];
            let params = block.params.iter().map(|&param| format!("{param}: {:?}", self.insts[param].ty));
            let cold = if block.is_cold { " cold" } else { "" };
            writeln!(formatter, "{id}({}){cold}:", params.collect::<Vec<_>>().join(", "))?;
            for &value in &block.insts {
                let inst = &self.insts[value];
                let result = if inst.ty == Type::Unit { String::new() } else { format!("{value}: {:?} = ", inst.ty) };
                writeln!(formatter, "    {result}{:?} {}", inst.op, List(self, &inst.args))?;
            }
            let args = List(self, block.exit.args());
            match &block.exit {
                Exit::Unreachable => writeln!(formatter, "    Unreachable")?,
                Exit::Jump(target, _) => writeln!(formatter, "    Jump {target}({args})")?,
                Exit::Branch(_, [first, second]) => writeln!(formatter, "    Branch {args}, {first}, {second}")?,
                Exit::Return(_) => writeln!(formatter, "    Return {args}")?,
            }
        }
        Ok(())
    }
}

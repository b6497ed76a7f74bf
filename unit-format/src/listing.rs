//! The text form of a unit, whole and in pieces.

use std::fmt::{self, Display, Formatter};

use pit_abi::{Kinds, Native};

use crate::{Block, Constant, Function, FunctionRecord, Immediate, Op, Operand, Source, Unit};

impl Display for Constant<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Logical(truth) => write!(formatter, "{truth}"),
            Self::Number(number) if (1e-6..1e21).contains(&number.abs()) || *number == 0.0 => {
                write!(formatter, "{number}")
            }
            Self::Number(number) => write!(formatter, "{number:e}"),
            Self::Text(text) => write!(formatter, "{text:?}"),
        }
    }
}

impl Function<'_> {
    /// The names of the flags that it has.
    pub fn flag_names(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (FunctionRecord::VARIADIC, "variadic"),
            (FunctionRecord::GUARDED, "guarded"),
            (FunctionRecord::EXPORTED, "exported"),
        ];
        all.into_iter().filter(|&(flag, _)| self.has_flag(flag)).map(|(_, name)| name)
    }
}

impl Unit<'_> {
    /// The content hash in hexadecimal.
    pub fn show_hash(&self) -> impl Display {
        blake3::Hash::from(self.hash)
    }

    /// `v3` for a result, or the constant itself.
    pub fn show_operand(&self, operand: Operand) -> impl Display {
        fmt::from_fn(move |formatter| match operand.source() {
            Source::Result(pc) => write!(formatter, "v{pc}"),
            Source::Constant(index) => self.constant(index).fmt(formatter),
        })
    }

    /// What the operation's immediate names, if it has one.
    pub fn show_immediate(&self, op: Op) -> Option<String> {
        let value = op.immediate;
        Some(match op.opcode().immediate() {
            Immediate::Unused => return None,
            Immediate::Parameter | Immediate::Capture => value.to_string(),
            Immediate::Variable => self.variable_name(value).to_owned(),
            Immediate::Function => format!("f{value}"),
            Immediate::Import => format!("{:?}", self.text(self.imports[value as usize].path)),
            Immediate::Builtin | Immediate::Name => self.text(value).to_owned(),
            Immediate::Kinds => Kinds(value as u16).to_string(),
            Immediate::Native => Native::ALL[value as usize].name().to_owned(),
        })
    }

    /// One operation of a block, such as `v4 = add v2, 1` or `branch v5 -> b1, b2`.
    pub fn show_op(&self, function: &Function<'_>, block: u32, pc: u32) -> impl Display {
        fmt::from_fn(move |formatter| {
            let op = function.ops[pc as usize];
            if op.opcode().has_result() {
                write!(formatter, "v{pc} = ")?;
            }
            formatter.write_str(op.opcode().name())?;
            if let Some(immediate) = self.show_immediate(op) {
                write!(formatter, "[{immediate}]")?;
            }
            for (index, &operand) in function.operands(pc).iter().enumerate() {
                write!(formatter, "{}{}", if index == 0 { " " } else { ", " }, self.show_operand(operand))?;
            }
            if op.opcode().is_terminator() {
                for (index, successor) in function.successors(block).iter().enumerate() {
                    write!(formatter, "{}b{successor}", if index == 0 { " -> " } else { ", " })?;
                }
            }
            if op.flags & Op::EARLY != 0 { formatter.write_str(" (early)") } else { Ok(()) }
        })
    }

    /// A function's heading and all its code.
    pub fn show_function(&self, index: u32) -> impl Display {
        fmt::from_fn(move |formatter| {
            let function = self.function(index);
            write!(formatter, "function f{index} {}", self.function_name(index))?;
            function.flag_names().try_for_each(|flag| write!(formatter, " ({flag})"))?;
            writeln!(formatter)?;
            for (number, block) in (0..).zip(function.blocks) {
                let header = if block.flags & Block::LOOP_HEADER != 0 { " (loop)" } else { "" };
                writeln!(formatter, "  b{number}{header}:")?;
                for pc in function.pcs(number) {
                    writeln!(formatter, "    {}", self.show_op(&function, number, pc))?;
                }
            }
            Ok(())
        })
    }
}

impl Display for Unit<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        for import in self.imports() {
            writeln!(formatter, "{} {:?}", if import.starts { "start" } else { "use" }, import.path)?;
        }
        for variable in 0..self.variables {
            writeln!(formatter, "variable {}", self.variable_name(variable))?;
        }
        (0..self.function_count()).try_for_each(|function| self.show_function(function).fmt(formatter))
    }
}

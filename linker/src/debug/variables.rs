//! A quick build's parameters and variables.
//!
//! Each has a word of the frame to itself, to which its `watch` operations copy every value that it is given. A module
//! variable is found through the actor, whose address is in the frame too: the runtime may borrow its register.

use std::collections::BTreeMap;

use gimli::write::{AttributeValue, DwarfUnit, Expression, UnitEntryId};
use pit_abi::context::variable_offset;
use pit_abi::object::WORD;
use pit_optimize::ir::{Function, Op};
use pit_unit_format::Opcode;

use super::Writer;

/// What `values.py` knows a value's type by.
const TYPE_NAME: &str = "pit_value";

/// A whole number's word is that number, so a debugger's own conditions, such as `n == 3`, work on this type.
pub(super) fn value_type(dwarf: &mut DwarfUnit) -> UnitEntryId {
    let root = dwarf.unit.root();
    let [word, value] = [gimli::DW_TAG_base_type, gimli::DW_TAG_typedef].map(|tag| dwarf.unit.add(root, tag));
    let entry = dwarf.unit.get_mut(word);
    entry.set(gimli::DW_AT_name, AttributeValue::String(b"long".into()));
    entry.set(gimli::DW_AT_encoding, AttributeValue::Encoding(gimli::DW_ATE_signed));
    entry.set(gimli::DW_AT_byte_size, AttributeValue::Data1(WORD as u8));
    let entry = dwarf.unit.get_mut(value);
    entry.set(gimli::DW_AT_name, AttributeValue::String(TYPE_NAME.into()));
    entry.set(gimli::DW_AT_type, AttributeValue::UnitRef(word));
    value
}

impl Writer<'_> {
    /// Describes a function's own variables, those that it captures, and those of its module that it names.
    pub(super) fn variables(&mut self, host: UnitEntryId, function: &Function) {
        let (facts, backend) = (self.inputs.facts, &self.inputs.compiled.backend);
        let body = self.inputs.spine.body(facts.contexts[function.context].function);
        let Some(actor) = backend.actor_in_frame(function).filter(|_| !body.is_builtin()) else { return };
        let in_frame = |offset: i64| {
            let mut location = Expression::new();
            location.op_breg(gimli::Register(self.arch.frame_registers().frame.into()), i64::from(actor) + offset);
            location
        };

        // By the first operation that mentions each, which puts the parameters first and in order.
        let mut variables = BTreeMap::<u32, (&str, gimli::DwTag, Expression)>::new();
        for inst in function.insts.values() {
            let (Op::Watch(index), Some(point)) = (inst.op, inst.source) else { continue };
            let op = body.code.ops[point.pc as usize];
            let tag = if op.flags == 0 { gimli::DW_TAG_variable } else { gimli::DW_TAG_formal_parameter };
            let location = in_frame((i64::from(index) + 1) * WORD as i64);
            variables.insert(point.pc, (body.module.unit.text(op.immediate), tag, location));
        }
        for (pc, op) in (0..).zip(body.code.ops) {
            if matches!(op.opcode(), Opcode::GetVariable | Opcode::SetVariable)
                && let Some(word) = facts.code(self.inputs.spine, function.context).variable(pc)
            {
                let mut location = in_frame(0);
                location.op_deref();
                location.op_constu(variable_offset(word).unsigned_abs() as u64);
                location.op(gimli::DW_OP_minus);
                variables.insert(pc, (body.module.unit.variable_name(op.immediate), gimli::DW_TAG_variable, location));
            }
        }

        let mut described = rustc_hash::FxHashSet::default();
        for (name, tag, location) in variables.into_values().filter(|&(name, ..)| described.insert(name)) {
            let (id, name) = (self.dwarf.unit.add(host, tag), self.dwarf.strings.add(name));
            let entry = self.dwarf.unit.get_mut(id);
            entry.set(gimli::DW_AT_name, AttributeValue::StringRef(name));
            entry.set(gimli::DW_AT_type, AttributeValue::UnitRef(self.value_type));
            entry.set(gimli::DW_AT_location, AttributeValue::Exprloc(location));
        }
    }
}

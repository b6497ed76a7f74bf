//! What the program's source says of each key, in any record.

use pit_spine::{Body, ModuleId, TextId};
use pit_unit_format::{Constant, Opcode, Operand};
use rustc_hash::FxHashSet;

use super::Inspector;
use super::values::{Values, constant, opcode};

#[derive(Default)]
pub struct Keys {
    written: FxHashSet<TextId>,
    /// Each with the module that it is looked for in, if that is where.
    optional: FxHashSet<(Option<ModuleId>, TextId)>,
}

impl Keys {
    pub fn new(inspector: &Inspector<'_>) -> Self {
        let mut keys = Self::default();
        for module in inspector.spine.modules().filter(|&module| !inspector.spine.module(module).unit.is_builtin()) {
            let values = inspector.values(module);
            for body in values.bodies() {
                (0..body.code.ops.len() as u32).for_each(|pc| keys.note(values, body, pc));
            }
        }
        keys
    }

    /// Whether any literal or store names the key, even one that never runs.
    pub fn is_written(&self, key: TextId) -> bool {
        self.written.contains(&key)
    }

    /// Whether the source shows that it expects the key to be absent at times: it tests it, deletes it or writes null.
    pub fn is_optional(&self, module: Option<ModuleId>, key: TextId) -> bool {
        self.optional.contains(&(module, key))
    }

    fn note<'spine>(&mut self, values: &Values<'spine>, body: Body<'spine>, pc: u32) {
        let probe = |container, key| Some((values.module_of(body, container), body.text(key)?));
        match (opcode(body, pc), body.code.operands(pc)) {
            (Opcode::NewRecord, pairs) => {
                pairs.as_chunks().0.iter().for_each(|&[key, value]| self.note_store(body, key, value));
            }
            (Opcode::Set, &[_, key, value]) => self.note_store(body, key, value),
            (Opcode::In, &[key, container]) | (Opcode::Delete, &[container, key]) => {
                self.optional.extend(probe(container, key));
            }
            (Opcode::Branch | Opcode::Not | Opcode::Is, &[tested]) => {
                if let Some((body, read)) = values.source(body, tested)
                    && let (Opcode::Get, &[container, key]) = (opcode(body, read), body.code.operands(read))
                {
                    self.optional.extend(body.text(key).map(|key| (values.module_of(body, container), key)));
                }
            }
            _ => {}
        }
    }

    fn note_store(&mut self, body: Body<'_>, key: Operand, value: Operand) {
        let Some(key) = body.text(key) else { return };
        self.written.insert(key);
        if constant(body, value) == Some(Constant::Null) {
            self.optional.insert((None, key));
        }
    }
}

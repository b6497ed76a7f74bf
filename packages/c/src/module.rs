//! The source of the built-in module that `use` gives for a library.

use std::collections::BTreeSet;

use pit_abi::value::INTEGER_BITS;

use crate::Library;
use crate::declaration::{Function, Size};
use crate::wrapper::{self, Surroundings};

impl Library {
    /// Libraries that have the same `package` share their types of handles.
    pub fn module(&self, package: &str) -> String {
        let surroundings = Surroundings { handles: &self.table.handles, package };
        let write = |key: &String| wrapper::write(key, &self.functions[key], surroundings);
        let parameters = self.functions.values().flat_map(|function| function.parameters.iter().enumerate());
        let pointing = BTreeSet::from_iter(parameters.filter(|(_, it)| it.needs_memory()).map(|(index, _)| index));
        let sizes = self.functions.values().flat_map(Function::slots).filter_map(|slot| slot.size.as_ref());
        let measures = BTreeSet::from_iter(sizes.filter_map(Size::callee));

        let mut source = String::from("__c_begin()\n");
        source.extend(pointing.iter().map(|index| format!("def s{index} = __c_slot({index})\n")));
        source.extend(measures.iter().map(|key| format!("function {}{}\n", wrapper::measure_name(key), write(key))));
        // Reports call each function after its key.
        source += "return {\n";
        source.extend(self.functions.keys().map(|key| format!("\"{key}\": function{},\n", write(key))));
        source + "}\n"
    }
}

impl Surroundings<'_> {
    /// The integer that every handle of this type carries. Modules are written apart, so it cannot be a count.
    pub fn number_of(self, handle_type: &str) -> u64 {
        let hash = blake3::hash(format!("{handle_type} {}", self.package).as_bytes());
        u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes")) >> (u64::BITS - INTEGER_BITS)
    }
}

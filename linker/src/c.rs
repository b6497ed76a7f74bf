//! The atoms behind the C functions that code names.

use pit_abi::c::Signature;
use pit_image::AtomId;
use pit_optimize::ir::Symbol;
use pit_spine::TextId;
use pit_unit_format::Library;

use crate::assembler::{Assembler, Owner};
use crate::error::Error;
use crate::libraries;
use crate::options::Purpose;

impl Assembler<'_, '_> {
    /// The function itself. One that no library lists is the system's.
    pub(crate) fn function_of_c(&mut self, name: TextId) -> Result<AtomId, Error> {
        let symbol = self.inputs.spine.text(name);
        libraries::function(&mut self.image, Library::providing(self.inputs.spine.libraries(), symbol), symbol)
    }

    /// What a call goes to: the function, or code that leads to it.
    pub(crate) fn callee_of_c(&mut self, name: TextId, signature: Signature) -> Result<AtomId, Error> {
        if let Some(&known) = self.callees_of_c.get(&(name, signature)) {
            return Ok(known);
        }
        let mut callee = self.function_of_c(name)?;
        let is_profiled = *self.inputs.purpose == Purpose::Profile;
        for (role, code) in self.inputs.compiled.backend.approach_to_c(signature, is_profiled) {
            let (atom, title) = (self.image.reserve(), format!("pit_{role}_{}", self.inputs.spine.text(name)));
            self.owners.insert(atom, Owner::Symbol(Symbol::CallOfC(name, signature)));
            self.define_code(atom, title, &code, |_, _| Ok(callee))?;
            callee = atom;
        }
        self.callees_of_c.insert((name, signature), callee);
        Ok(callee)
    }
}

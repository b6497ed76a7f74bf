//! The figures of a link.

use pit_facts::{Facts, Role};
use pit_image::{Linked, Section};
use pit_spine::Spine;

use crate::assembler::Owners;
use crate::compile::Compiled;
use crate::optimized::OptimizedFunction;

#[derive(Clone, Copy, PartialEq, Eq, Debug, serde::Serialize)]
pub struct Report {
    pub units: usize,
    pub operations: usize,
    pub mcode_bytes: usize,
    /// All that the analysis leaves, with the columns that it borrows from the units.
    pub spine_bytes: usize,
    pub contexts: usize,
    pub clones: usize,
    /// The calls in the image's functions, counting those that were inlined.
    pub call_sites: usize,
    pub exact_call_sites: usize,
    pub inlined_call_sites: usize,
    pub functions_compiled: usize,
    pub functions_cached: usize,
    /// The machine code that did not come from the runtime.
    pub generated_code_bytes: u64,
    pub file_bytes: usize,
}

impl Report {
    pub(crate) fn new(
        spine: &Spine<'_>,
        facts: &Facts,
        functions: &[OptimizedFunction],
        compiled: &Compiled<'_>,
        image: &Linked<'_>,
        owners: &Owners,
    ) -> Self {
        let generated =
            image.atoms().take_while(|atom| atom.section == Section::Code).filter(|atom| owners.get(atom.id).is_some());
        let calls =
            |count: fn(&OptimizedFunction) -> u32| functions.iter().map(|function| count(function) as usize).sum();
        Self {
            units: spine.modules().len(),
            operations: spine.operation_count(),
            mcode_bytes: spine.mcode_bytes(),
            spine_bytes: spine.bytes() + facts.bytes(),
            contexts: facts.contexts.len(),
            clones: functions.iter().filter(|function| facts.contexts[function.context].role == Role::Clone).count(),
            call_sites: calls(|function| function.calls.all),
            exact_call_sites: calls(|function| function.calls.exact),
            inlined_call_sites: calls(|function| function.calls.inlined),
            functions_compiled: compiled.fresh,
            functions_cached: functions.len() - compiled.fresh,
            generated_code_bytes: generated.map(|atom| atom.size).sum(),
            file_bytes: image.bytes.len(),
        }
    }
}

//! Reads a function's bytes, relocations and calls out of what Cranelift made.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::{Context, Final, FinalizedMachExceptionHandler, FinalizedRelocTarget, MachSrcLoc};
use pit_image::RelocationKind;

use super::words::Calls;
use crate::code::{Code, LINKAGE, Landing, Reference, Relocation, Roots};

pub(super) fn code(context: &Context, calls: &Calls) -> Code<'static> {
    let buffer = &context.compiled_code().expect("the function was compiled").buffer;
    let relocations = buffer.relocs().iter().map(|relocation| {
        let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = relocation.target else {
            panic!("Cranelift wants {:?}, which no image has", relocation.target);
        };
        let kind = match relocation.kind {
            Reloc::X86CallPCRel4 | Reloc::X86PCRel4 => RelocationKind::Relative32,
            Reloc::Arm64Call => RelocationKind::Arm64Call26,
            Reloc::Aarch64AdrPrelPgHi21 => RelocationKind::Arm64Page21,
            Reloc::Aarch64AddAbsLo12Nc => RelocationKind::Arm64Low12,
            other => unreachable!("all symbols are colocated, so none needs {other}"),
        };
        let reference = Reference::decode(context.func.params.user_named_funcs()[name].index);
        Relocation::new(relocation.offset, reference, kind, relocation.addend as i16)
    });
    let (bytes, alignment) = (buffer.data().to_vec().into(), buffer.alignment);
    let mut code = Code { bytes, alignment, relocations: relocations.collect(), ..Code::default() };

    let layout = buffer.frame_layout().expect("every function has a frame");
    code.frame_size = layout.frame_to_fp_offset + LINKAGE;
    let depth = calls.roots.map_or(0, |slot| layout.frame_to_fp_offset - layout.stackslots[slot].offset);
    let mut locations = buffer.get_srclocs_sorted().iter().peekable();
    for site in buffer.call_sites() {
        while locations.next_if(|location| location.end < site.ret_addr).is_some() {}
        let location = locations.peek().filter(|location| location.start < site.ret_addr && !location.loc.is_default());
        let Some(note) = location.and_then(|it| calls.noted.get(it.loc.bits() as usize)) else { continue };
        let landing = match *site.exception_handlers {
            [FinalizedMachExceptionHandler::Default(offset)] => {
                Some(Landing { offset, frame_size: site.frame_offset.expect("a call that catches knows its frame") })
            }
            _ => None,
        };
        code.add_call(site.ret_addr, note, Roots { depth, lasting: calls.lasting_roots }, landing);
    }
    if calls.tracks_instructions {
        let instruction = |location: &MachSrcLoc<Final>| {
            let own = calls.noted_locations.get(location.loc.bits() as usize).unwrap_or(&location.loc);
            (!own.is_default()).then(|| [location.start, own.bits() - Calls::INSTRUCTION])
        };
        code.instructions = buffer.get_srclocs_sorted().iter().filter_map(instruction).collect();
    }
    code
}

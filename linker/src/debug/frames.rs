//! `.debug_frame`. The image's own unwind tables hold only at calls, and a debugger that steps also stops at a function's
//! first instruction and at its last.

use gimli::Register;
use gimli::write::{Address, CallFrameInstruction, CommonInformationEntry, FrameDescriptionEntry, FrameTable};
use pit_image::{Arch, Frame, Function, Layout, Os, Section};

use super::ENCODING;

pub(super) fn table(layout: &Layout<'_>) -> FrameTable {
    let (arch, mut table) = (layout.target().arch, FrameTable::default());
    let return_address = Register(arch.frame_registers().return_address.into());
    let mut common = CommonInformationEntry::new(gimli::Encoding { version: 1, ..ENCODING }, 1, -8, return_address);
    rules(arch, arch.entry_frame()).into_iter().for_each(|rule| common.add_instruction(rule));
    let common = table.add_cie(common);
    for function in
        layout.functions(Section::Code).filter(|function| function.size > 0 && function.origin.links_frames())
    {
        let mut entry = FrameDescriptionEntry::new(Address::Constant(function.address), function.size as u32);
        if function.id == layout.entry() && layout.target().os == Os::Linux {
            entry.add_instruction(0, CallFrameInstruction::Undefined(return_address));
        }
        for (offset, frame) in changes(arch, function) {
            rules(arch, frame).into_iter().for_each(|rule| entry.add_instruction(offset, rule));
        }
        table.add_fde(common, entry);
    }
    table
}

fn changes(arch: Arch, function: Function<'_>) -> Vec<(u32, Frame)> {
    let mut changes = arch.prologue(function.code);
    if let Some(&(start, body)) = changes.last() {
        let returns = arch.returns(function.code).into_iter().filter(|bytes| bytes.start >= start);
        changes.extend(returns.flat_map(|bytes| [(bytes.start, arch.entry_frame()), (bytes.end, body)]));
    }
    changes.retain(|&(offset, _)| u64::from(offset) < function.size);
    changes
}

fn rules(arch: Arch, frame: Frame) -> [CallFrameInstruction; 3] {
    use CallFrameInstruction::{Cfa, Offset, SameValue};
    let registers = arch.frame_registers();
    let [stack, link, return_address] =
        [registers.stack, registers.frame, registers.return_address].map(|number| Register(number.into()));
    match frame {
        Frame::Bare(depth) => [
            Cfa(stack, depth as i32),
            SameValue(link),
            if arch == Arch::X86_64 { Offset(return_address, -8) } else { SameValue(return_address) },
        ],
        Frame::Linked(depth) => {
            [Cfa(link, depth as i32), Offset(link, -(depth as i32)), Offset(return_address, 8 - depth as i32)]
        }
    }
}

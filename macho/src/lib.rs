//! Writes a laid-out program as a signed Mach-O executable for macOS 13 and later.
//!
//! The load commands and the tables in `__LINKEDIT` come in the order that Apple's linker gives them, with no gaps,
//! because `codesign` and `strip` insist on it. The signature is last, and nothing changes once it is computed.

mod commands;
mod companion;
mod fixups;
mod libraries;
mod segments;
mod signature;
mod symbols;
mod universal;
mod unwind;

use pit_image::{DebugSections, Encoder, Error, Image, Layout, Linked, Output};

use crate::commands::{Blob, LinkEdit};
use crate::libraries::Libraries;
use crate::segments::Segments;
use crate::symbols::Symbols;
pub use crate::universal::universal;

/// The address of the header, above the 4 GiB that `__PAGEZERO` keeps unmapped.
const BASE: u64 = 1 << 32;

/// `identifier` names the program in its signature, and should be the base name of the final file.
pub fn write<'a>(image: Image<'a>, identifier: &str) -> Result<Linked<'a>, Error> {
    Ok(write_with(image, identifier, |_| Vec::new())?.0)
}

/// `describe` is shown the final addresses. If it gives any sections, this also gives the file that a `.dSYM` keeps them in.
pub fn write_with<'a>(
    image: Image<'a>,
    identifier: &str,
    describe: impl FnOnce(&Layout<'_>) -> DebugSections,
) -> Result<(Linked<'a>, Option<Vec<u8>>), Error> {
    let mut layout = Layout::new(image)?;
    let libraries = Libraries::new(&layout)?;
    let segments = Segments::place(&mut layout, &libraries);
    let mut output = Output::zeroed(segments.end.file_offset);
    let fixups = layout.write(&mut output.bytes)?;
    let chains = fixups::chain(&segments, &fixups, layout.imports(), &libraries, &mut output.bytes)?;
    output.put("unwind tables", segments.unwinding.file_offset, unwind::encode(&layout).as_bytes());
    let symbols = Symbols::new(&layout, &libraries);

    let mut append =
        |name, table: &Encoder| Blob { offset: output.append(name, 8, table.as_bytes()), size: table.size() };
    let mut link_edit = LinkEdit {
        fixups: append("fixups", &chains),
        exports: append("exports", &symbols::exports(&layout)),
        function_starts: append("function starts", &symbols::function_starts(&layout)),
        symbols: append("symbols", &symbols.table),
        indirect_symbols: append("imports", &symbols.indirect),
        names: append("symbol names", &symbols.names),
        signature: Blob::default(),
    };
    link_edit.signature = signature::reserve(identifier, segments.text_size(), &mut output);

    let (header, uuid_offset) = commands::encode(&layout, &segments, &libraries, &symbols, &link_edit);
    output.put("headers", 0, header.as_bytes());
    signature::seal(&mut output.bytes, link_edit.signature, uuid_offset);
    let (dwarf, uuid) = (describe(&layout), &output.bytes[uuid_offset..][..16]);
    let companion = (!dwarf.is_empty()).then(|| companion::write(&layout, &segments, &symbols, uuid, &dwarf));
    Ok((Linked::new(output, layout), companion))
}

//! The bytes of an executable whose sources are not at hand, as far as its symbols and sections tell.

use object::{Architecture, BinaryFormat, Object, ObjectSection, SectionKind};
use pit_image::{Arch, Libc, Os, Target};

use super::Row;
use crate::atoms::{BUILT_IN, DATA, FORMAT, Kind, Label, STUBS, runtime_label};
use crate::inspect::image::{Region, functions};

/// No symbol says which package a function is from.
const PROGRAM: &str = "(program)";

/// Its target, and rows whose bytes add up to the file's.
pub(super) fn read(bytes: &[u8]) -> Result<(Target, Vec<Row>), String> {
    let unreadable = |cause: object::Error| format!("it is not a sound executable: {cause}");
    let file = object::File::parse(bytes).map_err(unreadable)?;
    let os = if file.format() == BinaryFormat::MachO { Os::Darwin } else { Os::Linux };
    let arch = match file.architecture() {
        Architecture::Aarch64 => Arch::Aarch64,
        Architecture::X86_64 => Arch::X86_64,
        _ => return Err("it is for a processor that pit does not link for".to_owned()),
    };
    let libc = if file.imports().map_err(unreadable)?.is_empty() { Libc::Musl } else { Libc::System };
    let (functions, mut rows) = (functions(&file).map_err(unreadable)?, Vec::new());
    let unowned = |package: &str, name: &str, kind, bytes| {
        Row::new(Label { package: package.into(), module: name.into(), function: name.into(), line: None }, kind, bytes)
    };
    let (mut rest, overlap) = (bytes.len() as u64, || "it is not a sound executable: its parts overlap".to_owned());
    for section in file.sections() {
        let (name, mut size) = (section.name().map_err(unreadable)?, section.file_range().map_or(0, |(_, size)| size));
        rest = rest.checked_sub(size).ok_or_else(overlap)?;
        let addresses = section.address()..section.address().saturating_add(size);
        let is_code = section.kind() == SectionKind::Text;
        for function in functions.iter().filter(|function| is_code && addresses.contains(&function.address)) {
            // Another linker may give one function several names.
            let bytes = function.bytes.min(size);
            size -= bytes;
            rows.push(function_row(os, function, bytes));
        }
        let segment = section.segment_name().ok().flatten().map(|segment| format!("{segment},")).unwrap_or_default();
        rows.push(match section.kind() {
            _ if name.contains("unwind") || name.contains("eh_frame") => {
                unowned(FORMAT, "unwind tables", Kind::Format, size)
            }
            SectionKind::Text => unowned(FORMAT, "padding and code with no symbol", Kind::Format, size),
            SectionKind::Data | SectionKind::ReadOnlyData | SectionKind::Unknown => {
                unowned(DATA, &format!("{segment}{name}"), Kind::Data, size)
            }
            _ => unowned(FORMAT, name, Kind::Format, size),
        });
    }
    rows.push(unowned(FORMAT, "headers, tables and padding", Kind::Format, rest));
    rows.retain(|row| row.bytes > 0);
    rows.sort_by_key(|row| std::cmp::Reverse(row.bytes));
    Ok((Target { arch, os, libc }, rows))
}

fn function_row(os: Os, function: &Region, bytes: u64) -> Row {
    let name = function.name.strip_prefix('_').filter(|_| os == Os::Darwin).unwrap_or(&function.name);
    let Some((module, function)) = name.rsplit_once(':').filter(|(module, _)| !module.ends_with(':')) else {
        let is_stub = name.ends_with("@plt") || ["pit_preserving_", "pit_quiet_"].iter().any(|it| name.starts_with(it));
        let label = runtime_label(name);
        return Row::new(
            Label { module: if is_stub { STUBS.into() } else { label.module.clone() }, ..label },
            Kind::RuntimeCode,
            bytes,
        );
    };
    let package = if module.starts_with("core/") { BUILT_IN } else { PROGRAM }.to_owned();
    Row::new(Label { package, module: module.into(), function: function.into(), line: None }, Kind::Code, bytes)
}

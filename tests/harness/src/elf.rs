//! Checks an ELF image, as read by `goblin`, which shares no code with the writer.

use std::collections::HashSet;
use std::fs;

use goblin::elf::program_header::{PT_GNU_RELRO, PT_GNU_STACK, PT_LOAD};
use goblin::elf::{Elf, ProgramHeader, dynamic, header, section_header};

use crate::Needs;

const OLDEST_GLIBC_MINOR: u32 = 28;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// Gives the first fault of an image for the target `triple`.
pub fn check(needs: Needs, triple: &str, bytes: &[u8]) -> Result<(), String> {
    let image = Elf::parse(bytes).map_err(|error| error.to_string())?;
    let (arch, machine, page) = match triple.split('-').next() {
        Some("aarch64") => ("aarch64", header::EM_AARCH64, 64 << 10),
        _ => ("x86_64", header::EM_X86_64, 4 << 10),
    };
    require!(image.header.e_machine == machine, "the image is for another processor");
    let flags = image.dynamic.as_ref().map_or(0, |dynamic| dynamic.info.flags_1);
    require!(image.header.e_type == header::ET_DYN && flags & dynamic::DF_1_PIE != 0, "not position-independent");
    require!(flags & dynamic::DF_1_NOW != 0, "imports are bound lazily");
    check_segments(&image, page, bytes.len())?;
    check_symbols(&image)?;
    if triple.ends_with("-musl") {
        return check_static(&image, bytes);
    }
    require!(image.interpreter.is_some(), "no interpreter");
    check_versions(needs, &image, arch)
}

/// Start-up applies only packed relocations. Each must be in writable memory, and name a word that points into the image.
fn check_static(image: &Elf<'_>, bytes: &[u8]) -> Result<(), String> {
    const SHT_RELR: u32 = 19;
    require!(image.interpreter.is_none() && image.libraries.is_empty(), "a static image needs a loader");
    require!(image.dynrelas.is_empty(), "a static image has relocations that nothing applies");
    let table = image.section_headers.iter().find(|section| section.sh_type == SHT_RELR).and_then(|it| it.file_range());
    let end = segments(image, PT_LOAD).map(|segment| segment.p_vaddr + segment.p_memsz).max().unwrap_or(0);
    let word_at = |offset: usize| u64::from_le_bytes(bytes[offset..][..8].try_into().unwrap());
    let mut next = 0;
    for entry in table.ok_or("a static image has no packed relocations")?.step_by(8).map(word_at) {
        let (first, bits, count) = if entry & 1 == 0 { (entry, 1, 1) } else { (next, entry >> 1, 63) };
        for address in (0..count).filter(|bit| bits >> bit & 1 == 1).map(|bit| first + 8 * bit) {
            let segment = loaded_at(image, address).filter(|it| it.is_write() && address - it.p_vaddr < it.p_filesz);
            let segment = segment.ok_or_else(|| format!("a relocation at {address:#x} is not in writable memory"))?;
            // The top byte may be a tag.
            let target = word_at((address - segment.p_vaddr + segment.p_offset) as usize) << 8 >> 8;
            require!((1..=end).contains(&target), "the pointer at {address:#x} leaves the image");
        }
        next = first + 8 * count;
    }
    Ok(())
}

fn segments<'e>(image: &'e Elf<'_>, kind: u32) -> impl Iterator<Item = &'e ProgramHeader> {
    image.program_headers.iter().filter(move |segment| segment.p_type == kind)
}

fn loaded_at<'e>(image: &'e Elf<'_>, address: u64) -> Option<&'e ProgramHeader> {
    segments(image, PT_LOAD).find(|segment| segment.vm_range().contains(&(address as usize)))
}

fn check_segments(image: &Elf<'_>, page: u64, file_size: usize) -> Result<(), String> {
    let mut end = 0;
    for segment in segments(image, PT_LOAD) {
        require!(!(segment.is_write() && segment.is_executable()), "a segment is writable and executable");
        require!(
            segment.p_align == page && segment.p_vaddr % page == segment.p_offset % page,
            "a segment is misaligned"
        );
        require!(segment.p_vaddr / page * page >= end, "two segments share a page of memory");
        require!(segment.p_filesz <= segment.p_memsz && segment.file_range().end <= file_size, "a segment is too long");
        end = (segment.p_vaddr + segment.p_memsz).next_multiple_of(page);
    }
    require!(segments(image, PT_GNU_STACK).any(|stack| !stack.is_executable()), "the stack is executable");
    require!(loaded_at(image, image.entry).is_some_and(ProgramHeader::is_executable), "the entry is not in code");
    for relocation in &image.dynrelas {
        let is_writable = loaded_at(image, relocation.r_offset).is_some_and(ProgramHeader::is_write);
        require!(is_writable, "a relocation at {:#x} is not in writable memory", relocation.r_offset);
    }

    let protected = segments(image, PT_GNU_RELRO).next().ok_or("nothing is protected after relocation")?.vm_range();
    require!((protected.end as u64).is_multiple_of(page), "the protected part does not end with a page");
    for section in image.section_headers.iter().filter(|section| section.is_alloc() && section.sh_size > 0) {
        let name = image.shdr_strtab.get_at(section.sh_name).unwrap_or_default();
        let segment = loaded_at(image, section.sh_addr).ok_or_else(|| format!("{name} is not loaded"))?;
        let is_mapped = section.sh_type == section_header::SHT_NOBITS
            || section.sh_addr.wrapping_sub(section.sh_offset) == segment.p_vaddr.wrapping_sub(segment.p_offset);
        require!(is_mapped && section.vm_range().end <= segment.vm_range().end, "{name} disagrees with its segment");
        require!(section.sh_addr.is_multiple_of(section.sh_addralign), "{name} is misaligned");
        let is_constant = matches!(name, ".dynamic" | ".got" | ".data.rel.ro");
        let is_protected = protected.contains(&section.vm_range().start) && section.vm_range().end <= protected.end;
        require!(is_constant == is_protected, "{name} is on the wrong side of the protected part's end");
    }
    Ok(())
}

fn check_symbols(image: &Elf<'_>) -> Result<(), String> {
    let functions: Vec<_> = image.syms.iter().filter(|symbol| symbol.is_function()).collect();
    require!(functions.iter().any(|function| function.st_value == image.entry), "the entry has no symbol");
    for function in functions {
        let name = image.strtab.get_at(function.st_name).unwrap_or_default();
        let section = image.section_headers.get(function.st_shndx).filter(|section| section.is_executable());
        let (start, end) = (function.st_value as usize, (function.st_value + function.st_size) as usize);
        let is_inside =
            section.is_some_and(|section| section.vm_range().start <= start && end <= section.vm_range().end);
        require!(is_inside, "the symbol `{name}` is not within code");
    }
    Ok(())
}

/// Every import must have a version that is old enough and, where this machine has the C library, that it exports.
/// C code may import from other libraries, with no version, and may need a newer glibc.
fn check_versions(allowed: Needs, image: &Elf<'_>, arch: &str) -> Result<(), String> {
    let mut needs = Vec::new();
    for library in image.verneed.iter().flatten() {
        let file = image.dynstrtab.get_at(library.vn_file).unwrap_or_default();
        require!(image.libraries.contains(&file), "versions are asked of {file}, which is not loaded");
        needs.extend(library.iter().map(|version| (version.vna_other, image.dynstrtab.get_at(version.vna_name))));
    }
    let exports = installed_exports(arch);
    for (index, symbol) in image.dynsyms.iter().enumerate().skip(1) {
        let name = image.dynstrtab.get_at(symbol.st_name).unwrap_or_default();
        let number = image.versym.as_ref().and_then(|versions| versions.get_at(index)).map(|entry| entry.version());
        let version = needs.iter().find(|need| Some(need.0) == number).and_then(|need| need.1);
        if version.is_none() && allowed == Needs::CLibraries {
            continue;
        }
        let version = version.ok_or_else(|| format!("`{name}` has no version"))?;
        let minor = version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
        let is_old = minor.is_some_and(|minor| minor <= OLDEST_GLIBC_MINOR);
        require!(is_old || allowed == Needs::CLibraries, "`{name}` needs {version}");
        let symbol = format!("{name}@{version}");
        // A version defines a symbol of its own name, so this asks whether the installed glibc is new enough to say.
        let exports = exports.as_ref().filter(|exports| is_old || exports.contains(&format!("{version}@{version}")));
        require!(exports.is_none_or(|exports| exports.contains(&symbol)), "glibc does not export {symbol}");
    }
    Ok(())
}

/// Each `name@version` in this machine's glibc for the processor.
fn installed_exports(arch: &str) -> Option<HashSet<String>> {
    let directories = [format!("/usr/lib/{arch}-linux-gnu"), format!("/usr/{arch}-linux-gnu/lib")];
    let directory =
        directories.iter().find(|directory| fs::exists(format!("{directory}/libc.so.6")).unwrap_or(false))?;
    let mut exports = HashSet::new();
    let loader = if arch == "aarch64" { "ld-linux-aarch64.so.1" } else { "ld-linux-x86-64.so.2" };
    for file in ["libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1", loader] {
        let bytes = fs::read(format!("{directory}/{file}")).expect("glibc is readable");
        let library = Elf::parse(&bytes).expect("glibc is an ELF file");
        let text = |offset| library.dynstrtab.get_at(offset).unwrap_or_default();
        let definitions = library.verdef.iter().flatten();
        let versions: Vec<_> =
            definitions.filter_map(|it| Some((it.vd_ndx, text(it.iter().next()?.vda_name)))).collect();
        for (symbol, number) in library.dynsyms.iter().zip(library.versym.iter().flatten()) {
            let version = versions.iter().find(|version| version.0 == number.version());
            exports.extend(version.map(|version| format!("{}@{}", text(symbol.st_name), version.1)));
        }
    }
    Some(exports)
}

//! Finds the object files in what the user names, and says what a file is when it cannot be linked.

use object::read::archive::ArchiveFile;
use object::read::macho::{FatArch, MachOFatFile32};
use object::{FileKind, archive};

use super::object_file::{Fault, ObjectFile, damaged, text};
use super::{elf, macho};
use crate::{Arch, Os, Target};

/// How LLVM's bitcode starts, bare and in Apple's wrapper.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// An object file, with its name if it is in an archive.
type Named<'a> = (Option<&'a str>, &'a [u8]);

pub(super) fn members(target: Target, file: &[u8]) -> Result<Vec<Named<'_>>, Fault> {
    let is_universal = target.os == Os::Darwin && FileKind::parse(file) == Ok(FileKind::MachOFat32);
    let file = if is_universal { slice_for(target.arch, file)? } else { file };
    if file.starts_with(&archive::THIN_MAGIC) {
        return Err(Fault("it is a thin archive, which only names its members; make it without `ar`'s T".to_owned()));
    }
    if !file.starts_with(&archive::MAGIC) {
        return Ok(vec![(None, file)]);
    }
    let members = ArchiveFile::parse(file)?.members();
    members
        .map(|member| member.map_err(Fault::from).and_then(|it| Ok((Some(text(it.name())?), it.data(file)?))))
        .collect()
}

/// The part of a universal Mach-O file that is for one processor, or why there is none.
pub fn universal_slice(file: &[u8], arch: Arch) -> Result<&[u8], String> {
    slice_for(arch, file).map_err(|fault| fault.0)
}

fn slice_for(arch: Arch, file: &[u8]) -> Result<&[u8], Fault> {
    let slices = MachOFatFile32::parse(file)?.arches();
    let slice = slices.iter().find(|slice| macho::arch_of(slice.cputype()) == Some(arch));
    Ok(slice.ok_or_else(|| Fault(format!("it is a universal file with no slice for {arch}")))?.data(file)?)
}

pub(super) fn parse<'a>(target: Target, bytes: &'a [u8]) -> Result<Box<dyn ObjectFile<'a> + Send + Sync + 'a>, Fault> {
    let unfit = |what: &str| Fault(format!("it is {what}, and the target is {target}"));
    let require = |arch: Option<Arch>| match arch {
        Some(arch) if arch == target.arch => Ok(()),
        Some(arch) => Err(unfit(&format!("for {arch}"))),
        None => Err(unfit("for another processor")),
    };
    match (FileKind::parse(bytes), target.os) {
        (Ok(FileKind::Elf64), Os::Linux) => {
            require(elf::arch_of_file(bytes)?)?;
            Ok(Box::new(elf::Object::parse(target.arch, bytes)?))
        }
        (Ok(FileKind::MachO64), Os::Darwin) => {
            require(macho::arch_of_file(bytes)?)?;
            Ok(Box::new(macho::Object::parse(target.arch, bytes)?))
        }
        (Ok(FileKind::Elf64), Os::Darwin) => Err(unfit("an ELF file, for Linux")),
        (Ok(FileKind::MachO64 | FileKind::MachOFat32), Os::Linux) => Err(unfit("a Mach-O file, for macOS")),
        (Ok(FileKind::Elf32 | FileKind::MachO32), _) => Err(unfit("for a 32-bit processor")),
        _ if BITCODE_MAGICS.iter().any(|magic| bytes.starts_with(magic)) => {
            Err(Fault("it holds LLVM bitcode, not machine code; compile it without -flto".to_owned()))
        }
        _ => Err(damaged("it does not start as an archive or an object file does")),
    }
}

//! Rules 1 to 19: the header, the commands and the segments.

use super::Verdict;
use super::file::{self, File, Section, Segment};

const READ: u64 = 1;
const WRITE: u64 = 2;
const EXECUTE: u64 = 4;
const SG_READ_ONLY: u64 = 0x10;
const MACOS_13: u64 = 0xd_0000;

/// The segments that an image may have, in order, with their protection.
const SEGMENTS: [(&str, u64); 5] = [
    ("__PAGEZERO", 0),
    ("__TEXT", READ | EXECUTE),
    ("__DATA_CONST", READ | WRITE),
    ("__DATA", READ | WRITE),
    ("__LINKEDIT", READ),
];

pub fn check(file: &File<'_>) -> Verdict {
    let [cpu, subtype, kind, _, _, flags] = file.bytes.fields(4, 4)?;
    let expected = if file.is_arm64 { (0x0100_000c, 0) } else { (0x0100_0007, 3) };
    require!(1, (cpu, subtype) == expected && kind == 2, "this is not an executable for the target's processor");
    require!(15, flags & 0x8000_0000 == 0, "the image claims to be in the shared cache");
    require!(1, flags == 0x20_0085, "the flags are {flags:#x}, not NOUNDEFS, DYLDLINK, TWOLEVEL and PIE");
    check_commands(file)?;
    check_segments(file)?;

    let entry = file.text().memory.start.wrapping_add(file.only(11, file::MAIN)?.little(8, 8)?);
    let code = file.text().sections.first().filter(|section| section.name == "__text");
    require!(11, code.is_some_and(|code| code.memory.contains(&entry)), "the entry is not in `__text`");
    require!(11, !file.is_arm64 || entry.is_multiple_of(4), "the entry is not at an instruction");
    Ok(())
}

fn check_commands(file: &File<'_>) -> Verdict {
    for &(kind, command) in &file.commands {
        require!(2, kind != 0x1, "there is a 32-bit segment");
        require!(3, !matches!(kind, 0x24 | 0x25 | 0x2f | 0x30), "there is a second version command");
        require!(11, !matches!(kind, 0x5 | 0xd), "there is a thread command, or a library's identity");
        require!(23, kind & 0x7fff_ffff != 0x22, "there are fixup opcodes beside the chains");
        let size = match kind {
            file::SEGMENT_64 | file::LOAD_DYLINKER | file::LOAD_DYLIB => command.size(),
            file::CHAINED_FIXUPS | file::EXPORTS_TRIE | file::FUNCTION_STARTS | file::DATA_IN_CODE => 16,
            file::CODE_SIGNATURE => 16,
            file::SYMTAB | file::UUID | file::MAIN => 24,
            file::DYSYMTAB => 80,
            file::BUILD_VERSION => 24 + 8 * command.little(20, 4)?,
            _ => 0,
        };
        require!(10, size == command.size(), "command {kind:#x} is unknown or has the wrong size");
    }

    let path = |command: file::Bytes<'_>| command.string(command.little(8, 4)?).map(str::to_owned);
    require!(3, path(file.only(3, file::LOAD_DYLINKER)?)? == "/usr/lib/dyld", "the dynamic linker is not dyld");
    let libraries = file.libraries().map(path).collect::<Verdict<Vec<_>>>()?;
    require!(
        14,
        libraries.first().is_some_and(|it| it == "/usr/lib/libSystem.B.dylib"),
        "libSystem is not loaded first"
    );
    for (index, (library, command)) in libraries.iter().zip(file.libraries()).enumerate().skip(1) {
        require!(15, !libraries[..index].contains(library), "{library} is loaded twice");
        let [offset, _, _, oldest] = command.fields(8, 4)?;
        require!(10, offset == 24 && !library.is_empty(), "a library's path is misplaced or empty");
        require!(15, oldest == 0, "an old enough {library} would be refused");
    }
    file.only(15, file::UUID)?;
    file.only(9, file::CODE_SIGNATURE)?;
    let [platform, minimum, sdk] = file.only(3, file::BUILD_VERSION)?.fields(8, 4)?;
    require!(11, platform == 1, "the platform is not macOS");
    require!(16, minimum == MACOS_13 && sdk == MACOS_13, "the minimum system and the SDK are not both 13.0");
    Ok(())
}

fn check_segments(file: &File<'_>) -> Verdict {
    let [page_zero, text, .., last] = &file.segments[..] else {
        return Err(super::Violation { rule: 12, reason: "segments are missing".to_owned() });
    };
    let is_inaccessible = page_zero.protection | page_zero.maximum_protection == 0 && page_zero.file.is_empty();
    require!(4, is_inaccessible && page_zero.memory == (0..1 << 32), "page zero does not guard the low 4 GiB");
    let at_start = file.segments.iter().filter(|segment| segment.file.contains(&0)).count();
    require!(5, at_start == 1 && text.protection & 5 == 5, "the file's start is not mapped once, as code");
    require!(12, text.name == "__TEXT" && text.file.start == 0, "`__TEXT` does not start the file");
    require!(12, file.commands_end <= text.file.end, "`__TEXT` does not hold the commands");
    let protected = file.segments.iter().filter(|segment| segment.flags & SG_READ_ONLY != 0).count();
    require!(7, protected <= 1, "{protected} segments have SG_READ_ONLY");
    require!(15, last.name == "__LINKEDIT" && last.sections.is_empty(), "the last segment is not a bare `__LINKEDIT`");

    let mut allowed = SEGMENTS.iter();
    let (mut memory_end, mut file_end) = (0, 0);
    for segment in &file.segments {
        let Segment { name, memory, file: bytes, .. } = segment;
        require!(6, bytes.start.is_multiple_of(file.page), "{name} does not start on a page of the file");
        require!(6, bytes.end <= file.bytes.size(), "{name} runs past the end of the file");
        require!(8, (memory.start | memory.end).is_multiple_of(file.page), "{name} is not whole pages of memory");
        require!(
            13,
            bytes.end - bytes.start <= memory.end - memory.start,
            "{name} is larger in the file than in memory"
        );
        require!(13, memory.start >= memory_end && bytes.start >= file_end, "{name} overlaps an earlier segment");
        require!(19, bytes.start == file_end, "there is a gap in the file before {name}");
        (memory_end, file_end) = (memory.end, bytes.end);

        let protection = allowed.find(|known| known.0 == *name).map(|known| known.1);
        require!(15, protection.is_some(), "{name} is unknown, repeated or out of order");
        let is_right = protection == Some(segment.protection) && segment.maximum_protection == segment.protection;
        require!(15, is_right, "{name} has the protection {}", segment.protection);
        require!(15, (segment.flags == SG_READ_ONLY) == (*name == "__DATA_CONST"), "{name} has the wrong flags");
        if *name != "__LINKEDIT" {
            check_sections(file, segment)?;
        }
    }
    Ok(())
}

fn check_sections(file: &File<'_>, segment: &Segment<'_>) -> Verdict {
    let mut memory_end = segment.memory.start;
    let mut file_end = segment.file.start;
    for section in &segment.sections {
        let Section { name, memory, offset, .. } = section;
        require!(13, memory.start >= memory_end, "{name} starts below its segment or in an earlier section");
        require!(15, memory.end <= segment.memory.end, "{name} ends outside its segment");
        require!(15, section.segment_name == segment.name, "{name} names another segment");
        require!(13, u64::from(memory.start.trailing_zeros()) >= section.alignment_shift, "{name} is misaligned");
        require!(14, !matches!(section.kind, 0x9 | 0x16), "there are initializers");
        require!(23, section.relocation_count == 0, "{name} has relocations");
        memory_end = memory.end;
        if section.kind == Section::ZERO_FILL {
            require!(13, *offset == 0, "{name} is zero-fill but has a file offset");
            continue;
        }
        require!(
            13,
            *offset == segment.file.start + (memory.start - segment.memory.start),
            "{name} is mapped elsewhere"
        );
        if file_end == 0 {
            let room = file.bytes.under(18).slice(file.commands_end, offset.saturating_sub(file.commands_end))?;
            require!(18, room.size() >= 256 && room.is_zero(), "there is no room after the commands");
        }
        file_end = offset + (memory.end - memory.start);
        require!(15, file_end <= segment.file.end, "{name} ends outside its segment's bytes");
    }
    let padding = file.bytes.slice(file_end, segment.file.end - file_end)?;
    require!(
        8,
        segment.file.end.is_multiple_of(file.page) && padding.is_zero(),
        "{} is not padded with zeros",
        segment.name
    );
    Ok(())
}

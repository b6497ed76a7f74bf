//! The checkers reject damaged images, each for the right reason.

use pit_harness::{Needs, elf, macho};
use pit_image::{Import, Os};

use crate::program::{fixtures, program, write};

fn word(bytes: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(bytes[offset..][..4].try_into().unwrap()) as usize
}

/// The offset of the first load command of a kind.
pub fn command(bytes: &[u8], kind: usize) -> usize {
    std::iter::successors(Some(32), |&at| Some(at + word(bytes, at + 4))).find(|&at| word(bytes, at) == kind).unwrap()
}

/// The offset of the first field of 16 bytes that holds `name`.
fn named(bytes: &[u8], name: &str) -> usize {
    let field = format!("{name:\0<16}");
    bytes.windows(16).position(|window| window == field.as_bytes()).unwrap()
}

fn flipped(bytes: &[u8], offset: usize, bits: u8) -> Vec<u8> {
    let mut damaged = bytes.to_vec();
    damaged[offset] ^= bits;
    damaged
}

#[test]
fn damaged_mach_o_images_break_the_expected_rule() {
    for (target, archive) in fixtures().filter(|(target, _)| target.os == Os::Darwin) {
        let bytes = &write(program(target, archive, 10)).unwrap().bytes;
        macho::check(target.triple(), bytes).unwrap();
        let segment = |name| named(bytes, name) - 8;
        let table = |kind| word(bytes, command(bytes, kind) + 8);
        let [zero, text, constants, data] = ["__PAGEZERO", "__TEXT", "__DATA_CONST", "__DATA"].map(segment);
        let (symbols, fixups, signature) = (table(0x2), table(0x8000_0034), table(0x1d));
        let record = fixups + 32 + word(bytes, fixups + 32 + 12);
        let first_pointer = word(bytes, constants + 40);
        let dynamic = command(bytes, 0xb);

        let cases = [
            (1, "no PIE flag", 26, 0x20),
            (2, "commands past the end", 23, 0x40),
            (3, "another dynamic linker", command(bytes, 0xe) + 13, 1),
            (4, "a readable page zero", zero + 60, 1),
            (5, "code that is not executable", text + 60, 4),
            (6, "a misaligned file offset", data + 40, 8),
            (7, "two read-only segments", data + 68, 0x10),
            (8, "a misaligned address", data + 24, 8),
            (8, "garbage in the padding", first_pointer - 1, 1),
            (10, "an unknown command", command(bytes, 0x29), 0x40),
            (11, "an entry outside the code", command(bytes, 0x8000_0028) + 11, 0x10),
            (12, "no __TEXT", text + 10, 1),
            (13, "a section at the wrong offset", named(bytes, "__text") + 48, 4),
            (14, "another library", command(bytes, 0xc) + 33, 1),
            (15, "writable code", text + 60, 2),
            (15, "unprotected constants", constants + 68, 0x10),
            (16, "an older system", command(bytes, 0x32) + 14, 1),
            (18, "no room after the commands", 32 + word(bytes, 20) + 16, 1),
            (19, "an odd command size", command(bytes, 0xe) + 4, 4),
            (20, "overlapping tables", command(bytes, 0x8000_0033) + 13, 1),
            (21, "a gap between tables", command(bytes, 0x8000_0033) + 12, bytes[command(bytes, 0x8000_0033) + 12]),
            (22, "misaligned strings", command(bytes, 0x2) + 16, 4),
            (23, "local relocations", dynamic + 76, 1),
            (24, "an external among the locals", symbols + 4, 1),
            (26, "a wrong segment count", fixups + 32, 1),
            (26, "a wrong segment offset", record + 11, 1),
            (27, "another pointer format", record + 6, 4),
            (28, "a bind to no import", fixups + 16, bytes[fixups + 16]),
            (29, "the other page size", record + 5, 0x50),
            (30, "a misaligned pointer", record + 22, 4),
            (31, "a broken stub", word(bytes, named(bytes, "__stubs") + 48), 1),
            (33, "a UUID with no variant", command(bytes, 0x1b) + 16, 0x80),
            (34, "a wrong signature length", signature + 7, 1),
            (35, "a wrong codeLimit", signature + 24 + 35, 0x10),
            (35, "a wrong execSegLimit", signature + 24 + 78, 0x10),
            (36, "a changed instruction", word(bytes, named(bytes, "__text") + 48), 1),
            (36, "a wrong last hash", bytes.len() - 1, 1),
            (37, "a path as the identifier", signature + 24 + 88, b'p' ^ b'/'),
            (49, "a symbol in no section", symbols + 5, 0x40),
            (50, "a shifted function start", table(0x26), 4),
            (51, "a misnamed stub", word(bytes, dynamic + 56), 1),
        ];
        for (rule, damage, offset, bits) in cases {
            let verdict = macho::check(target.triple(), &flipped(bytes, offset, bits));
            assert_eq!(verdict.as_ref().map_err(|it| it.rule), Err(rule), "{target}, {damage}: {verdict:?}");
        }
        let extended = [&bytes[..], b"payload"].concat();
        assert_eq!(macho::check(target.triple(), &extended).map_err(|it| it.rule), Err(25));
    }
}

#[test]
fn damaged_libraries_break_the_expected_rule() {
    for (target, archive) in fixtures().filter(|(target, _)| target.os == Os::Darwin) {
        let mut image = program(target, archive, 1);
        for library in ["/usr/lib/liba.dylib", "/usr/lib/libc.dylib"] {
            let import = image.import(Import { name: "A", library: Some(library) }).unwrap();
            let slot = image.slot(import, 0);
            image.keep(slot);
        }
        let bytes = &write(image).unwrap().bytes;
        macho::check(target.triple(), bytes).unwrap();
        let library = bytes.windows(19).position(|window| window == b"/usr/lib/liba.dylib").unwrap() - 24;
        let fixups = word(bytes, command(bytes, 0x8000_0034) + 8);
        let first_import = fixups + word(bytes, fixups + 8);
        let cases = [
            (10, "a path inside the command's fields", library + 8, 1),
            (15, "a library that is loaded twice", library + 24 + 12, b'a' ^ b'c'),
            (15, "a version that the library may lack", library + 22, 1),
            (28, "an import from no library", first_import, 4),
            (49, "fixups and symbols that name different libraries", first_import, 3),
        ];
        for (rule, damage, offset, bits) in cases {
            let verdict = macho::check(target.triple(), &flipped(bytes, offset, bits));
            assert_eq!(verdict.as_ref().map_err(|it| it.rule), Err(rule), "{target}, {damage}: {verdict:?}");
        }
    }
}

#[test]
fn damaged_universal_files_break_the_expected_rule() {
    let macs = fixtures().filter(|(target, _)| target.os == Os::Darwin);
    let images: Vec<_> = macs.map(|(it, archive)| (it.arch, write(program(it, archive, 1)).unwrap().bytes)).collect();
    let [(arm, arm_image), (x86, x86_image)] = &images[..] else { return };
    let bytes = &pit_macho::universal(&[(*x86, x86_image), (*arm, arm_image)]);
    macho::check_universal(bytes).unwrap();
    let cases = [
        (53, "a third slice", 7, 1),
        (53, "another processor", 11, 1),
        (54, "a misaligned slice", 39, 8),
        (54, "a small alignment", 47, 2),
        (54, "garbage between the slices", 100, 1),
        (54, "a slice that leaves the file", 40, 1),
        (36, "a wrong hash in the last slice", bytes.len() - 1, 1),
    ];
    for (rule, damage, offset, bits) in cases {
        let verdict = macho::check_universal(&flipped(bytes, offset, bits));
        assert_eq!(verdict.as_ref().map_err(|it| it.rule), Err(rule), "{damage}: {verdict:?}");
    }
}

#[test]
fn no_change_to_a_signed_byte_goes_unnoticed() {
    for (target, archive) in fixtures().filter(|(target, _)| target.os == Os::Darwin) {
        let bytes = &write(program(target, archive, 10)).unwrap().bytes;
        let signature = word(bytes, command(bytes, 0x1d) + 8);
        for offset in (0..32 + word(bytes, 20)).chain((0..signature).step_by(211)) {
            assert!(macho::check(target.triple(), &flipped(bytes, offset, 0x81)).is_err(), "{target}, byte {offset}");
        }
    }
}

#[test]
fn damaged_elf_images_are_rejected() {
    for (target, archive) in fixtures().filter(|(target, _)| target.os == Os::Linux) {
        let bytes = &write(program(target, archive, 10)).unwrap().bytes;
        elf::check(Needs::Basics, target.triple(), bytes).unwrap();
        let segment =
            |kind, flags| (64..).step_by(56).find(|&at| (word(bytes, at), word(bytes, at + 4)) == (kind, flags));
        let version = bytes.windows(10).position(|window| window == b"GLIBC_2.28").unwrap();
        let import = bytes.windows(7).position(|window| window == b"\0statx\0").unwrap();

        let mut cases = vec![
            ("not position-independent", 16, 1),
            ("writable and executable", segment(1, 5).unwrap() + 4, 2),
            ("the stack is executable", segment(0x6474_e551, 6).unwrap() + 4, 1),
            ("does not end with a page", segment(0x6474_e552, 4).unwrap() + 40, 8),
            ("the entry is not in code", 27, 0x10),
            ("needs GLIBC_2.38", version + 8, 1),
        ];
        if target == pit_image::Target::host() && std::path::Path::new("/etc/debian_version").exists() {
            cases.push(("glibc does not export", import + 1, 1));
        }
        for (expected, offset, bits) in cases {
            let verdict = elf::check(Needs::Basics, target.triple(), &flipped(bytes, offset, bits));
            assert!(verdict.as_ref().is_err_and(|reason| reason.contains(expected)), "{target}: {verdict:?}");
        }
    }
}

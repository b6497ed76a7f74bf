//! The program that the tests link with the fixture. It uses every section and every kind of relocation.

use std::sync::OnceLock;

use pit_harness::{Skipped, static_library, unless_skipped};
use pit_image::{Arch, Atom, AtomId, Error, Image, Linked, Os, Relocation, RelocationKind, Section, Target};

/// A static image also needs musl, which only the real runtime comes with.
const TARGETS: [Target; 4] =
    [Target::AARCH64_DARWIN, Target::X86_64_DARWIN, Target::AARCH64_LINUX, Target::X86_64_LINUX];

/// Each of those whose Rust libraries are installed, with the fixture's archive.
pub fn fixtures() -> impl Iterator<Item = (Target, &'static [u8])> {
    static ARCHIVES: OnceLock<[Result<Vec<u8>, Skipped>; 4]> = OnceLock::new();
    let archives = ARCHIVES.get_or_init(|| TARGETS.map(|target| static_library("pit-test-fixture", target)));
    let available = archives.iter().map(|archive| unless_skipped(archive.as_deref().map_err(Skipped::clone)));
    TARGETS.into_iter().zip(available).filter_map(|(target, archive)| Some((target, archive?)))
}

pub fn write(image: Image<'_>) -> Result<Linked<'_>, Error> {
    match image.target().os {
        Os::Darwin => pit_macho::write(image, "program"),
        Os::Linux => pit_elf::write(image),
    }
}

pub fn at(offset: u32, kind: RelocationKind, target: AtomId, addend: i64) -> Relocation {
    Relocation { offset, kind, target, addend }
}

/// What the program prints when it has `count` numbers.
pub fn expected_output(count: u64) -> String {
    let sum = count * (count + 1) / 2 + 1;
    let tables = r#"tables: [["one", "b"], ["three", "d"]]"#;
    format!("run: 42\ntag: 0xfe \"tagged\"\ntext: \"run\"\ntext: \"zero\"\nsum: {sum}\n{tables}\n")
}

/// A program with `count` numbers, each reached through a pointer.
pub fn program(target: Target, archive: &[u8], count: u64) -> Image<'_> {
    let mut image = Image::new(target, archive).unwrap();
    let root = image.reserve();
    image.export("pit_program", root);

    let input = image.add(Atom::new("input", Section::ReadOnly, 8, [0, 14_u64].map(u64::to_le_bytes).concat()));
    let compute = image.symbol("pit_compute").unwrap();
    let run = image.add(tail_call("run", target.arch, compute, input));
    let dead = image.add(tail_call("dead", target.arch, compute, input));
    let zero = image.add(Atom::zeroed("zero", 4096, 40_000));
    let tagged = image.add(Atom::new("tagged", Section::ReadOnly, 1, &b"..tagged\0"[..]));
    let mut numbers: Vec<_> = (0..count)
        .map(|number| (image.add(Atom::new("number", Section::Data, 8, number.to_le_bytes().to_vec())), 0))
        .collect();
    numbers.push((zero, 39_992));
    let numbers = image.add(pointers("numbers", &numbers));
    let texts = image.reserve();
    image.define(root, pointers("program", &[(run, 0), (tagged, (0xfe << 56) + 2), (texts, 0), (numbers, 0)]));

    // A table about only the atoms that survive, as the linker makes for functions.
    image.strip().unwrap();
    let mut distances = Vec::new();
    for (id, name) in [(run, "run\0"), (dead, "dead\0"), (zero, "zero\0")] {
        if image.is_live(id) {
            let text = image.add(Atom::new("text", Section::ReadOnly, 1, name.as_bytes()));
            distances.push(at(4 * distances.len() as u32, RelocationKind::Relative32, text, 0));
        }
    }
    let table = Atom::new("texts", Section::ReadOnly, 4, vec![0; 4 * (distances.len() + 1)]);
    image.define(texts, table.with_relocations(distances));
    image
}

/// A list of pointers that ends with null.
fn pointers(name: &'static str, targets: &[(AtomId, i64)]) -> Atom<'static> {
    let relocations =
        (0..).zip(targets).map(|(index, &(id, addend))| at(8 * index, RelocationKind::Absolute64, id, addend));
    Atom::new(name, Section::ReadOnlyPointers, 8, vec![0; 8 * (targets.len() + 1)])
        .with_relocations(relocations.collect())
}

/// Code that passes the second word of `datum` to `callee`.
pub fn tail_call(name: &'static str, arch: Arch, callee: AtomId, datum: AtomId) -> Atom<'static> {
    let (code, relocations) = match arch {
        // mov rdi, [rip + datum + 8]; jmp callee
        Arch::X86_64 => (
            vec![0x48, 0x8b, 0x3d, 0, 0, 0, 0, 0xe9, 0, 0, 0, 0],
            vec![at(3, RelocationKind::Relative32, datum, 4), at(8, RelocationKind::Relative32, callee, -4)],
        ),
        // adrp x0, datum + 8; add x0, x0, :lo12:datum + 8; ldr x0, [x0]; b callee
        Arch::Aarch64 => (
            [0x9000_0000_u32, 0x9100_0000, 0xf940_0000, 0x1400_0000].map(u32::to_le_bytes).concat(),
            vec![
                at(0, RelocationKind::Arm64Page21, datum, 8),
                at(4, RelocationKind::Arm64Low12, datum, 8),
                at(12, RelocationKind::Arm64Call26, callee, 0),
            ],
        ),
    };
    Atom::new(name, Section::Code, 16, code).with_relocations(relocations)
}

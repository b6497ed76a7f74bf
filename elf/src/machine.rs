//! What differs between the two processors.

use object::elf;
use pit_image::{Arch, Atom, Error, Image, Import, Relocation, RelocationKind, Section};

pub(crate) struct Machine {
    pub arch: Arch,
    pub number: u16,
    /// The largest page that a kernel for this processor may use.
    pub page_size: u64,
    pub interpreter: &'static str,
    pub rebase: u32,
    pub bind: u32,
    pub copy: u32,
}

const X86_64: Machine = Machine {
    arch: Arch::X86_64,
    number: elf::EM_X86_64,
    page_size: 4 << 10,
    interpreter: "/lib64/ld-linux-x86-64.so.2",
    rebase: elf::R_X86_64_RELATIVE,
    bind: elf::R_X86_64_GLOB_DAT,
    copy: elf::R_X86_64_COPY,
};

const AARCH64: Machine = Machine {
    arch: Arch::Aarch64,
    number: elf::EM_AARCH64,
    page_size: 64 << 10,
    interpreter: "/lib/ld-linux-aarch64.so.1",
    rebase: elf::R_AARCH64_RELATIVE,
    bind: elf::R_AARCH64_GLOB_DAT,
    copy: elf::R_AARCH64_COPY,
};

// Both call `__libc_start_main(main, argc, argv, NULL, NULL, loader_finalizer, stack_end)` with a null frame pointer,
// which ends the chain of frames.

#[rustfmt::skip]
const X86_64_START: &[u8] = &[
    0x31, 0xed,                   // xor  ebp, ebp
    0x49, 0x89, 0xd1,             // mov  r9, rdx
    0x5e,                         // pop  rsi
    0x48, 0x89, 0xe2,             // mov  rdx, rsp
    0x48, 0x83, 0xe4, 0xf0,       // and  rsp, -16
    0x50,                         // push rax
    0x54,                         // push rsp
    0x45, 0x31, 0xc0,             // xor  r8d, r8d
    0x31, 0xc9,                   // xor  ecx, ecx
    0x48, 0x8d, 0x3d, 0, 0, 0, 0, // lea  rdi, [rip + main]
    0xe8, 0, 0, 0, 0,             // call __libc_start_main
    0xf4,                         // hlt
];

const AARCH64_START: [u32; 12] = [
    0xd280_001d, // mov  x29, #0
    0xd280_001e, // mov  x30, #0
    0xaa00_03e5, // mov  x5, x0
    0xf940_03e1, // ldr  x1, [sp]
    0x9100_23e2, // add  x2, sp, #8
    0x9100_03e6, // mov  x6, sp
    0xd280_0003, // mov  x3, #0
    0xd280_0004, // mov  x4, #0
    0x9000_0000, // adrp x0, main
    0x9100_0000, // add  x0, x0, :lo12:main
    0x9400_0000, // bl   __libc_start_main
    0xd420_0020, // brk  #1
];

impl Machine {
    pub fn of(arch: Arch) -> &'static Self {
        match arch {
            Arch::Aarch64 => &AARCH64,
            Arch::X86_64 => &X86_64,
        }
    }

    /// Adds `_start`, which has the C library set itself up and call `main`.
    pub fn add_start_up(&self, image: &mut Image<'_>) -> Result<(), Error> {
        let start_main = match image.target().is_static() {
            // It takes the same arguments, and first does a loader's work.
            true => image.symbol("pit_load")?,
            false => image.import(Import { name: "__libc_start_main", library: None })?,
        };
        let main = image.entry();
        let at = |offset, kind, target, addend| Relocation { offset, kind, target, addend };
        let (code, relocations) = match self.arch {
            Arch::X86_64 => (
                X86_64_START.to_vec(),
                vec![at(23, RelocationKind::Relative32, main, -4), at(28, RelocationKind::Relative32, start_main, -4)],
            ),
            Arch::Aarch64 => (
                AARCH64_START.map(u32::to_le_bytes).concat(),
                vec![
                    at(32, RelocationKind::Arm64Page21, main, 0),
                    at(36, RelocationKind::Arm64Low12, main, 0),
                    at(40, RelocationKind::Arm64Call26, start_main, 0),
                ],
            ),
        };
        image.start_with(Atom::new("_start", Section::Code, 16, code).with_relocations(relocations));
        Ok(())
    }
}

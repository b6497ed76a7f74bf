//! How to find a function's caller, read from its machine code.
//!
//! Every function that calls another keeps a frame pointer, and sets it up with one of a few instructions. So unwind
//! tables need nothing from the compilers but their code.

use crate::Arch;

/// Where the caller's stack pointer is, which DWARF calls the frame's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// This far above the stack pointer. The frame pointer and the return address are as the call left them.
    Bare(u32),
    /// This far above the frame pointer, which points at the caller's, with the return address after it.
    Linked(u32),
}

/// DWARF's numbers for the registers that unwinding needs.
#[derive(Clone, Copy)]
pub struct FrameRegisters {
    pub stack: u8,
    pub frame: u8,
    pub return_address: u8,
}

impl Frame {
    /// That of nearly all code, nearly all the time.
    pub const USUAL: Self = Self::Linked(16);
}

impl Arch {
    pub fn frame_registers(self) -> FrameRegisters {
        match self {
            Self::Aarch64 => FrameRegisters { stack: 31, frame: 29, return_address: 30 },
            Self::X86_64 => FrameRegisters { stack: 7, frame: 6, return_address: 16 },
        }
    }

    /// The frame at a function's first instruction, and at one that returns.
    pub fn entry_frame(self) -> Frame {
        Frame::Bare(if self == Self::X86_64 { 8 } else { 0 })
    }

    /// Each offset in a function's prologue at which its frame changes. The last is linked, unless it calls nothing.
    pub fn prologue(self, code: &[u8]) -> Vec<(u32, Frame)> {
        match self {
            Self::Aarch64 => arm64_prologue(code),
            Self::X86_64 => {
                // `push rbp`, and either encoding of `mov rbp, rsp`.
                let is_start = |bytes: &[u8]| matches!(bytes, [0x55, 0x48, 0x89, 0xe5] | [0x55, 0x48, 0x8b, 0xec]);
                let start = code.windows(4).position(is_start).map(|start| start as u32);
                start.map_or_else(Vec::new, |start| vec![(start + 1, Frame::Bare(16)), (start + 4, Frame::USUAL)])
            }
        }
    }

    /// The bytes of each instruction that returns. On x86 some may lie inside other instructions, where no thread stops.
    pub fn returns(self, code: &[u8]) -> Vec<std::ops::Range<u32>> {
        match self {
            Self::Aarch64 => {
                words(code).filter(|&(_, word)| word == 0xd65f_03c0).map(|(end, _)| end - 4..end).collect()
            }
            // `ret` after `leave` or `pop rbp`.
            Self::X86_64 => {
                let pairs = (1..).zip(code.windows(2));
                pairs.filter(|(_, pair)| matches!(pair, [0xc9 | 0x5d, 0xc3])).map(|(at, _)| at..at + 1).collect()
            }
        }
    }
}

/// Each arm64 instruction, with the offset after it.
fn words(code: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    (4..).step_by(4).zip(code.as_chunks().0.iter().copied().map(u32::from_le_bytes))
}

/// LLVM may put saved registers above the frame's link, so this follows the stack pointer down to it.
fn arm64_prologue(code: &[u8]) -> Vec<(u32, Frame)> {
    let (mut changes, mut depth) = (Vec::new(), 0u32);
    for (end, word) in words(code) {
        let signed = |shift: u32, bits: u32| ((word >> shift << (32 - bits)) as i32) >> (32 - bits);
        let immediate = word >> 10 & 0xfff;
        let lowered = match word {
            // add x29, sp, #immediate
            _ if word & 0xffc0_03ff == 0x9100_03fd => {
                changes.push((end, Frame::Linked(depth.saturating_sub(immediate))));
                return changes;
            }
            // sub sp, sp, #immediate
            _ if word & 0xffc0_03ff == 0xd100_03ff => immediate,
            // stp of two words or doubles, [sp, #-n]!
            _ if matches!(word & 0xffc0_03e0, 0xa980_03e0 | 0x6d80_03e0) => 8 * signed(15, 7).unsigned_abs(),
            // str of one, [sp, #-n]!
            _ if word & 0xfbe0_0fe0 == 0xf800_0fe0 => signed(12, 9).unsigned_abs(),
            _ => continue,
        };
        depth += lowered;
        changes.push((end, Frame::Bare(depth)));
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arm64_frame_is_found_below_saved_registers() {
        let prologue =
            |words: &[u32]| Arch::Aarch64.prologue(&Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes())));
        // stp x29, x30, [sp, #-48]!; stp x20, x19, [sp, #32]; mov x29, sp
        assert_eq!(prologue(&[0xa9bd_7bfd, 0xa902_4ff4, 0x9100_03fd]), [(4, Frame::Bare(48)), (12, Frame::Linked(48))]);
        // sub sp, sp, #96; stp x29, x30, [sp, #64]; add x29, sp, #64
        assert_eq!(prologue(&[0xd101_83ff, 0xa904_7bfd, 0x9101_03fd]), [(4, Frame::Bare(96)), (12, Frame::Linked(32))]);
        // str d8, [sp, #-32]!; stp x29, x30, [sp, #16]; add x29, sp, #16
        assert_eq!(prologue(&[0xfc1e_0fe8, 0xa901_7bfd, 0x9100_43fd]), [(4, Frame::Bare(32)), (12, Frame::USUAL)]);
        assert_eq!(prologue(&[0xd65f_03c0]), []);
    }
}

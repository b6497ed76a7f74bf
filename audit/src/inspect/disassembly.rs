//! Machine code as text.

use iced_x86::{DecoderOptions, Formatter, IntelFormatter};
use pit_image::Arch;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

/// Each instruction's offset and text.
pub fn disassemble(arch: Arch, code: &[u8], address: u64) -> Vec<(u64, String)> {
    match arch {
        Arch::X86_64 => {
            let mut formatter = IntelFormatter::new();
            let options = formatter.options_mut();
            options.set_hex_prefix("0x");
            options.set_hex_suffix("");
            options.set_uppercase_hex(false);
            options.set_branch_leading_zeros(false);
            options.set_space_after_operand_separator(true);
            let show = |instruction: iced_x86::Instruction| {
                let mut text = String::new();
                formatter.format(&instruction, &mut text);
                (instruction.ip() - address, text)
            };
            iced_x86::Decoder::with_ip(64, code, address, DecoderOptions::NONE).into_iter().map(show).collect()
        }
        Arch::Aarch64 => {
            let show = |word: &[u8; 4]| match InstDecoder::default().decode(&mut U8Reader::new(word)) {
                Ok(instruction) => instruction.to_string(),
                Err(_) => format!(".word {:#010x}", u32::from_le_bytes(*word)),
            };
            (0..).step_by(4).zip(code.as_chunks().0.iter().map(show)).collect()
        }
    }
}

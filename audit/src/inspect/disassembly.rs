//! Machine code as text.

use iced_x86::{DecoderOptions, Formatter, IntelFormatter, Mnemonic};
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
            let mut decoder = iced_x86::Decoder::with_ip(64, code, address, DecoderOptions::NONE);
            let (mut lines, mut constants) = (Vec::new(), code.len());
            while decoder.position() < constants {
                let (instruction, mut text) = (decoder.decode(), String::new());
                formatter.format(&instruction, &mut text);
                lines.push((instruction.ip() - address, text));
                // A function's constants follow its code, and start with the first that it reads.
                if instruction.is_ip_rel_memory_operand() && instruction.mnemonic() != Mnemonic::Lea {
                    let offset = instruction.ip_rel_memory_address().wrapping_sub(address) as usize;
                    constants = if offset >= decoder.position() { constants.min(offset) } else { constants };
                }
            }
            let show = |word: &[u8; 8]| format!(".quad {:#018x}", u64::from_le_bytes(*word));
            lines.extend((constants as u64..).step_by(8).zip(code[constants..].as_chunks().0.iter().map(show)));
            lines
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_after_the_code_are_not_taken_for_instructions() {
        let code = [&[0xf2, 0x0f, 0x58, 0x05, 1, 0, 0, 0, 0xc3], &0.5f64.to_le_bytes()[..]].concat();
        let lines = [(0, "addsd xmm0, [0x1009]"), (8, "ret"), (9, ".quad 0x3fe0000000000000")];
        assert_eq!(disassemble(Arch::X86_64, &code, 0x1000), lines.map(|(offset, text)| (offset, text.to_owned())));
    }
}

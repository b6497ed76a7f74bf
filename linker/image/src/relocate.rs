//! Patches one position-independent reference.

use crate::RelocationKind;

/// Why a reference cannot be encoded.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    OutOfRange { reach: &'static str },
    Misaligned,
}

/// Returns the four bytes `field`, which are at the address `place`, made to refer to `address`.
pub(crate) fn patch(kind: RelocationKind, field: u32, place: u64, address: u64) -> Result<u32, Failure> {
    let distance = address.wrapping_sub(place) as i64;
    match kind {
        RelocationKind::Relative32 => signed(distance, 32, "2 GiB"),
        RelocationKind::Arm64Call26 => {
            let words = signed(scaled(distance, 2)?, 26, "128 MiB")?;
            Ok(field & 0xfc00_0000 | words)
        }
        RelocationKind::Arm64Branch19 => {
            let words = signed(scaled(distance, 2)?, 19, "1 MiB")?;
            Ok(field & 0xff00_001f | words << 5)
        }
        RelocationKind::Arm64Page21 => {
            let pages = signed((address as i64 >> 12) - (place as i64 >> 12), 21, "4 GiB")?;
            Ok(field & 0x9f00_001f | (pages & 3) << 29 | (pages >> 2) << 5)
        }
        RelocationKind::Arm64Low12 => {
            let offset = scaled(address as i64 & 0xfff, access_shift(field))? as u32;
            Ok(field & !(0xfff << 10) | offset << 10)
        }
        RelocationKind::Absolute64 | RelocationKind::Copy64 | RelocationKind::Keep => {
            unreachable!("{kind:?} has no field of four bytes")
        }
    }
}

/// The low `bits` of `value`, if they hold all of it.
fn signed(value: i64, bits: u32, reach: &'static str) -> Result<u32, Failure> {
    let fits = matches!(value >> (bits - 1), 0 | -1);
    if fits { Ok(value as u32 & u32::MAX >> (32 - bits)) } else { Err(Failure::OutOfRange { reach }) }
}

fn scaled(value: i64, shift: u32) -> Result<i64, Failure> {
    if value.trailing_zeros() >= shift { Ok(value >> shift) } else { Err(Failure::Misaligned) }
}

/// A load or store counts its offset in units of what it moves; `add` counts bytes.
fn access_shift(instruction: u32) -> u32 {
    const QUADWORD_VECTOR: u32 = 0x0480_0000;
    let is_access = instruction & 0x3b00_0000 == 0x3900_0000;
    match instruction >> 30 {
        _ if !is_access => 0,
        0 if instruction & QUADWORD_VECTOR == QUADWORD_VECTOR => 4,
        size => size,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use RelocationKind::*;

    #[test]
    fn calls_reach_exactly_128_mib() {
        const BL: u32 = 0x9400_0000;
        const REACH: u64 = 128 << 20;
        let too_far = Err(Failure::OutOfRange { reach: "128 MiB" });
        assert_eq!(patch(Arm64Call26, BL, 0, REACH - 4), Ok(0x95ff_ffff));
        assert_eq!(patch(Arm64Call26, BL, REACH, 0), Ok(0x9600_0000));
        assert_eq!(patch(Arm64Call26, BL, 0, REACH), too_far);
        assert_eq!(patch(Arm64Call26, BL, REACH + 4, 0), too_far);
        assert_eq!(patch(Arm64Call26, BL, 0, 2), Err(Failure::Misaligned));
    }

    #[test]
    fn conditional_branches_reach_exactly_1_mib() {
        const CBZ_X1: u32 = 0xb400_0001;
        assert_eq!(patch(Arm64Branch19, CBZ_X1, 0, (1 << 20) - 4), Ok(0xb47f_ffe1));
        assert_eq!(patch(Arm64Branch19, CBZ_X1, 1 << 20, 0), Ok(0xb480_0001));
        assert_eq!(patch(Arm64Branch19, CBZ_X1, 0, 1 << 20), Err(Failure::OutOfRange { reach: "1 MiB" }));
    }

    #[test]
    fn relative_fields_reach_exactly_2_gib() {
        assert_eq!(patch(Relative32, 7, 1 << 31, 0), Ok(0x8000_0000));
        assert_eq!(patch(Relative32, 7, 0, 1 << 31), Err(Failure::OutOfRange { reach: "2 GiB" }));
    }

    #[test]
    fn pages_are_counted_between_page_starts() {
        const ADRP_X16: u32 = 0x9000_0010;
        assert_eq!(patch(Arm64Page21, ADRP_X16, 0xffc, 0x1000), Ok(0xb000_0010));
        assert_eq!(patch(Arm64Page21, ADRP_X16, 0x1000, 0xfff), Ok(0xf0ff_fff0));
    }

    #[test]
    fn page_offsets_are_scaled_by_the_access() {
        let (add, ldrb, ldrsb, ldr_x, ldr_q) = (0x9100_0000, 0x3940_0000, 0x3980_0000, 0xf940_0000, 0x3dc0_0000);
        for (instruction, units) in [(add, 0x30), (ldrb, 0x30), (ldrsb, 0x30), (ldr_x, 6), (ldr_q, 3)] {
            assert_eq!(patch(Arm64Low12, instruction, 0, 0x5030), Ok(instruction | units << 10));
        }
        assert_eq!(patch(Arm64Low12, ldr_x, 0, 0x5034), Err(Failure::Misaligned));
    }
}

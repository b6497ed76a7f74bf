//! Holds both directions against zlib-rs.

use alloc::vec;
use alloc::vec::Vec;

use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Inflate, InflateFlush, Status, Strategy};

use super::*;
use crate::library::testing::{Generator, actor};

/// The largest window, in gzip's wrapping.
const GZIP_WINDOW: u8 = 15 + 16;
const STRATEGIES: [Strategy; 4] = [Strategy::Default, Strategy::Fixed, Strategy::HuffmanOnly, Strategy::Rle];

fn below(generator: &mut Generator, bound: usize) -> usize {
    (generator.draw() >> 8) as usize % bound
}

/// Noise, skewed bytes, runs, and copies of any length from any distance, in a mix of the sample's own.
fn sample(generator: &mut Generator, size: usize) -> Vec<u8> {
    let (mut bytes, kinds) = (vec![0], 1 + below(generator, 5));
    let (longest, farthest) = (2 << below(generator, 10), 2 << below(generator, 16));
    while bytes.len() < size {
        let (kind, distance) = (below(generator, kinds), 1 + below(generator, bytes.len().min(farthest)));
        for _ in 0..=below(generator, longest) {
            bytes.push(match kind {
                0 => generator.draw() as u8,
                // These need codes longer than the format allows.
                1 => generator.draw().trailing_zeros() as u8,
                2 => bytes[bytes.len() - 1],
                _ => bytes[bytes.len() - distance],
            });
        }
    }
    bytes.truncate(size);
    bytes
}

/// Flushes now and then, which makes empty blocks and short ones.
fn their_pack(generator: &mut Generator, input: &[u8]) -> Vec<u8> {
    let (level, strategy) = (below(generator, 10) as i32, STRATEGIES[below(generator, STRATEGIES.len())]);
    let config = DeflateConfig { level, strategy, window_bits: GZIP_WINDOW.into(), ..DeflateConfig::default() };
    let (mut deflate, mut packed) = (Deflate::new_with_config(config), vec![0; 2 * input.len() + 1000]);
    let pieces = input.chunks(input.len() / (1 + below(generator, 4)) + 1);
    let flushes = [DeflateFlush::SyncFlush, DeflateFlush::PartialFlush].into_iter().cycle();
    for (piece, flush) in pieces.zip(flushes).chain([(&[][..], DeflateFlush::Finish)]) {
        deflate.compress(piece, &mut packed[deflate.total_out() as usize..], flush).unwrap();
    }
    packed.truncate(deflate.total_out() as usize);
    packed
}

fn unpack(packed: &[u8], limit: usize) -> Option<Vec<u8>> {
    super::unpack(&mut actor(), packed, limit).map(|blob| blob.bytes().to_vec())
}

fn their_unpack(packed: &[u8], limit: usize) -> Option<Vec<u8>> {
    let (mut inflate, mut bytes) = (Inflate::new(true, GZIP_WINDOW), vec![0; limit]);
    let status = inflate.decompress(packed, &mut bytes, InflateFlush::Finish).ok()?;
    bytes.truncate(inflate.total_out() as usize);
    (status == Status::StreamEnd && inflate.total_in() as usize == packed.len()).then_some(bytes)
}

fn sizes() -> impl Iterator<Item = usize> {
    let around = |size: usize| size - 2..size + 3;
    (0..300).chain([4096, CHUNK, 2 * CHUNK, 3 * CHUNK + 100].into_iter().flat_map(around))
}

#[test]
fn each_reads_what_the_other_writes() {
    let generator = &mut Generator::new(1);
    for (round, size) in sizes().enumerate() {
        let (input, level) = (sample(generator, size), round % 10);
        let packed = pack(&input, level);
        assert!(their_unpack(&packed, size + 1).as_ref() == Some(&input), "{size} bytes at level {level}");
        for packed in [packed, their_pack(generator, &input)] {
            assert!(unpack(&packed, size).as_ref() == Some(&input), "{size} bytes");
            assert!(size == 0 || unpack(&packed, size - 1).is_none(), "{size} bytes");
        }
    }
}

#[test]
fn damage_is_judged_as_zlib_judges_it() {
    const LIMIT: usize = 10_000;
    let generator = &mut Generator::new(2);
    for _ in 0..200 {
        let size = below(generator, 2000);
        let input = sample(generator, size);
        let packed = their_pack(generator, &input);
        for _ in 0..30 {
            // Most of what can be wrong is in the header of the first block.
            let (mut damaged, reach) = (packed.clone(), packed.len().min(30 << below(generator, 6)));
            damaged[below(generator, reach)] ^= 1 << below(generator, 8);
            assert!(unpack(&damaged, LIMIT) == their_unpack(&damaged, LIMIT));
            assert!(unpack(&packed[..below(generator, packed.len())], LIMIT).is_none());
        }
    }
}

#[test]
fn the_result_does_not_depend_on_what_was_packed_before() {
    let generator = &mut Generator::new(3);
    let inputs = [100, 5000, 70_000, 40_000].map(|size| sample(generator, size));
    let first = inputs.each_ref().map(|input| pack(input, 6));
    assert!(inputs.iter().zip(first).rev().all(|(input, packed)| pack(input, 6) == packed));
}

#[test]
fn text_is_packed_nearly_as_small_as_zlib_packs_it_and_noise_hardly_grows() {
    let text = concat!(include_str!("matcher.rs"), include_str!("inflate.rs"), include_str!("blocks.rs")).as_bytes();
    for (level, percent) in [(6, 105), (9, 103)] {
        let mut theirs = Deflate::new(level, true, GZIP_WINDOW);
        theirs.compress(text, &mut vec![0; text.len()], DeflateFlush::Finish).unwrap();
        assert!(100 * pack(text, level as usize).len() <= percent * theirs.total_out() as usize, "level {level}");
    }
    let generator = &mut Generator::new(4);
    let noise: Vec<u8> = (0..100_000).map(|_| generator.draw() as u8).collect();
    assert!(pack(&noise, 6).len() < noise.len() + 50);
}

#[test]
fn a_header_may_have_every_optional_field() {
    let packed = pack(b"figs", 6);
    let flags = HAS_EXTRA | HAS_NAME | HAS_COMMENT | HAS_CHECKSUM;
    let mut header = [&MAGIC[..], &[flags], &PLAIN_HEADER[1..], b"\x02\0xyname\0comment\0"].concat();
    header.extend((crc32(0, &header) as u16).to_le_bytes());
    let whole = [&header, &packed[MAGIC.len() + PLAIN_HEADER.len()..]].concat();
    assert_eq!([unpack(&whole, 4), their_unpack(&whole, 5)], [Some(b"figs".to_vec()), Some(b"figs".to_vec())]);
}

#[test]
fn a_false_size_does_not_take_the_output_far_past_its_limit() {
    const LIMIT: usize = 100_000;
    let (actor, packed) = (&mut *actor(), pack(&vec![0; 4 * LIMIT], 6));
    // SAFETY: the tables hold only integers.
    let mut tables = unsafe { Box::<Tables>::new_zeroed().assume_init() };
    let mut room = Room::new(actor, LIMIT - 1000, LIMIT);
    assert!(inflate::inflate(after_header(&packed).unwrap(), &mut tables, &mut room).is_none());
    assert!(room.length() < LIMIT + 1000, "{}", room.length());
}

//! Blobs. The readers and writers check their own arguments, and the prelude checks those of the rest.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use pit_abi::Value;
use pit_abi::value::INTEGER_LIMIT;

use super::fit::{as_fit, exactly};
use super::numbers::give;
use super::texts::count_of;
use crate::library::bits::{self, Bits};
use crate::library::radix::UPPER_DIGITS;
use crate::text::{self, Chars};
use crate::{Actor, Blob, Fault, LONGEST, Outcome};

fn bits_of(blob: &Blob) -> Bits<'_> {
    Bits { bytes: blob.bytes(), length: blob.bits() }
}

/// The bytes of a value that is a blob, or the UTF-8 of one that is a text.
pub(super) fn with_bytes<Result>(data: Value, work: impl FnOnce(&[u8]) -> Result) -> Result {
    let blob = Blob::of(data);
    work(&match (&blob, text::of(&data).unwrap_or(Chars::EMPTY)) {
        (Some(blob), _) => blob.bytes().into(),
        (None, Chars::Narrow(ascii)) if ascii.is_ascii() => ascii.into(),
        (None, chars) => Cow::Owned(chars.to_utf8()),
    })
}

pub fn filled_blob(actor: &mut Actor, length: Value, bit: Value) -> Outcome {
    let length = count_of(length);
    let mut blob = Blob::new(actor, length.div_ceil(8));
    let bytes = blob.lengthen(actor, length);
    if bit == Value::TRUE {
        bytes[..length / 8].fill(0xFF);
        bytes[length / 8..].fill(!(0xFF >> (length % 8)));
    }
    Ok(blob.value())
}

pub fn text_blob(actor: &mut Actor, source: Value) -> Outcome {
    Ok(with_bytes(source, |bytes| Blob::from_bytes(actor, bytes).value()))
}

pub fn latin1_blob(actor: &mut Actor, source: Value) -> Outcome {
    let Some(Chars::Narrow(bytes)) = text::of(&source) else { return Ok(Value::NULL) };
    Ok(Blob::from_bytes(actor, bytes).value())
}

pub fn copy_blob(actor: &mut Actor, source: Value, from: Value, to: Value) -> Outcome {
    let (from, to) = (count_of(from), count_of(to));
    let mut copy = Blob::new(actor, (to - from).div_ceil(8));
    with_bytes(source, |bytes| Bits { bytes, length: to }.copy_to(from, copy.lengthen(actor, to - from), 0));
    Ok(copy.value())
}

pub fn reverse_blob(actor: &mut Actor, source: Value) -> Outcome {
    let Some(source) = Blob::of(source) else { return Ok(Value::NULL) };
    let mut reversal = Blob::new(actor, source.bytes().len());
    bits_of(&source).reverse_to(reversal.lengthen(actor, source.bits()));
    Ok(reversal.stone())
}

pub fn same_bits(_: &mut Actor, left: Value, right: Value) -> Outcome {
    let same = |(left, right): (Blob, Blob)| left.bits() == right.bits() && left.bytes() == right.bytes();
    Ok(Value::logical(Blob::of(left).zip(Blob::of(right)).is_some_and(same)))
}

fn stone_bytes(value: Value) -> Option<Blob> {
    Blob::of(value).filter(|blob| blob.is_stone() && blob.bits().is_multiple_of(8))
}

pub fn blob_text(actor: &mut Actor, source: Value) -> Outcome {
    Ok(stone_bytes(source).and_then(|blob| text::from_utf8(actor, blob.bytes())).unwrap_or(Value::NULL))
}

pub fn blob_hexadecimal(actor: &mut Actor, source: Value) -> Outcome {
    let Some(blob) = stone_bytes(source) else { return Ok(Value::NULL) };
    let pair = |byte: &u8| [byte >> 4, byte & 0xF].map(|digit| UPPER_DIGITS[usize::from(digit)]);
    Ok(text::from_latin1(actor, blob.bytes().iter().map(pair).collect::<Vec<_>>().as_flattened()))
}

/// Appends to a blob: `width_and_data` is there if the other arguments are good, and `fill` writes the data at a place.
#[inline(always)]
fn write<Data>(
    actor: &mut Actor,
    name: &'static str,
    target: Value,
    width_and_data: Option<(usize, Data)>,
    fill: impl FnOnce(&mut [u8], usize, Data),
) -> Outcome {
    let mut blob = Blob::of(target).ok_or(Fault::InvalidArgument(name))?;
    if blob.is_stone() {
        return Err(Fault::FROZEN);
    }
    let (width, data) = width_and_data.ok_or(Fault::InvalidArgument(name))?;
    let at = blob.bits();
    fill(blob.lengthen(actor, width), at, data);
    Ok(Value::NULL)
}

#[inline(always)]
fn write_field(actor: &mut Actor, name: &'static str, target: Value, field: Option<(usize, u64)>) -> Outcome {
    let field = field.map(|field| (field.0, field));
    write(actor, name, target, field, |bytes, at, (width, value)| bits::put_field(bytes, at, width, value))
}

fn write_bytes(actor: &mut Actor, name: &'static str, target: Value, source: Option<Vec<u8>>) -> Outcome {
    let source = source.map(|source| (8 * source.len(), source));
    write(actor, name, target, source, |bytes, at, source| Bits::of(&source).copy_to(0, bytes, at))
}

pub fn write_bit(actor: &mut Actor, target: Value, bit: Value) -> Outcome {
    let bit = match bit {
        Value::FALSE | Value::TRUE => Some((bit == Value::TRUE).into()),
        _ => as_fit(bit).filter(|bit| matches!(bit, 0 | 1)),
    };
    write_field(actor, "blob.write_bit", target, bit.map(|bit| (1, bit as u64)))
}

#[inline(always)]
fn width_of(width: Value) -> Option<usize> {
    as_fit(width).filter(|width| (1..=64).contains(width)).map(|width| width as usize)
}

pub fn write_fit(actor: &mut Actor, target: Value, value: Value, width: Value) -> Outcome {
    let fits = |&(width, value): &(usize, i64)| (-(1i128 << (width - 1))..1 << width).contains(&value.into());
    let field = width_of(width).zip(as_fit(value)).filter(fits);
    write_field(actor, "blob.write_fit", target, field.map(|(width, value)| (width, value as u64)))
}

pub fn write_dec64(actor: &mut Actor, target: Value, value: Value) -> Outcome {
    write_field(actor, "blob.write_dec64", target, value.as_number().and_then(bits::to_dec64).map(|word| (64, word)))
}

pub fn write_blob(actor: &mut Actor, target: Value, source: Value) -> Outcome {
    // The source may be the target, whose bytes cannot be read while they are being written.
    let source = if source == target { whole_copy(actor, source) } else { Blob::of(source) };
    let source = source.map(|source| (source.bits(), source));
    write(actor, "blob.write_blob", target, source, |bytes, at, source| bits_of(&source).copy_to(0, bytes, at))
}

fn whole_copy(actor: &mut Actor, source: Value) -> Option<Blob> {
    Blob::of(source).map(|source| Blob::from_bits(actor, source.bytes(), source.bits()))
}

pub fn write_kim(actor: &mut Actor, target: Value, value: Value) -> Outcome {
    let character = text::of(&value).filter(|chars| chars.len() == 1).map(|chars| chars.at(0).into());
    write_bytes(actor, "blob.write_kim", target, as_fit(value).or(character).map(|fit| bits::kim(fit).collect()))
}

fn kim_of_text(chars: Chars<'_>) -> impl Iterator<Item = u8> {
    [chars.len() as i64].into_iter().chain(chars.iter().map(i64::from)).flat_map(bits::kim)
}

pub fn write_text(actor: &mut Actor, target: Value, value: Value) -> Outcome {
    write_bytes(actor, "blob.write_text", target, text::of(&value).map(|chars| kim_of_text(chars).collect()))
}

pub fn kim_length(_: &mut Actor, value: Value) -> Outcome {
    if matches!(value, Value::FALSE | Value::TRUE) {
        return Ok(Value::integer(1));
    }
    let of_text = text::of(&value).map(|chars| kim_of_text(chars).count());
    give(of_text.or(as_fit(value).map(|fit| bits::kim(fit).count())).map(|bytes| 8.0 * bytes as f64))
}

fn block_size_of(size: Value) -> Option<usize> {
    as_fit(size).filter(|size| (1..=LONGEST as i64).contains(size)).map(|size| size as usize)
}

pub fn write_pad(actor: &mut Actor, target: Value, size: Value) -> Outcome {
    let width = block_size_of(size).zip(Blob::of(target)).map(|(size, blob)| (size - blob.bits() % size, ()));
    write(actor, "blob.write_pad", target, width, |bytes, at, ()| bits::put_field(bytes, at, 1, 1))
}

/// Null unless the blob is stone, the place is inside it or at its end, and `decode` finds something there.
#[inline(always)]
fn read(source: Value, at: Value, decode: impl FnOnce(Bits<'_>, usize) -> Option<Value>) -> Outcome {
    let place = Blob::of(source).zip(as_fit(at).and_then(|at| usize::try_from(at).ok()));
    let place = place.filter(|(blob, at)| blob.is_stone() && *at <= blob.bits());
    Ok(place.and_then(|(blob, at)| decode(bits_of(&blob), at)).unwrap_or(Value::NULL))
}

#[inline]
pub fn read_logical(_: &mut Actor, source: Value, at: Value) -> Outcome {
    read(source, at, |bits, at| Some(Value::logical(bits.field(at, 1)? == 1)))
}

#[inline]
pub fn read_fit(_: &mut Actor, source: Value, at: Value, width: Value) -> Outcome {
    /// A field that is no wider than this is an integer's own word.
    const NARROW: u64 = INTEGER_LIMIT.ilog2() as u64;
    #[inline(never)]
    fn in_general(source: Value, at: Value, width: Value) -> Value {
        let decode = |bits: Bits<'_>, at| {
            let width = width_of(width)?;
            let spare = if width < 56 { 0 } else { 64 - width };
            exactly((bits.field(at, width)? as i64) << spare >> spare)
        };
        read(source, at, decode).unwrap_or(Value::NULL)
    }
    // A word that is no small integer is too large a place or width.
    let blob = Blob::of(source).filter(|blob| blob.is_stone() && (1..=NARROW).contains(&width.0));
    let field = blob.and_then(|blob| bits_of(&blob).field_in_word(at.0 as usize, width.0 as usize));
    Ok(field.map_or_else(|| in_general(source, at, width), Value))
}

pub fn read_dec64(_: &mut Actor, source: Value, at: Value) -> Outcome {
    read(source, at, |bits, at| bits::from_dec64(bits.field(at, 64)?).map(Value::number))
}

pub fn read_kim(_: &mut Actor, source: Value, at: Value) -> Outcome {
    read(source, at, |bits, at| exactly(bits.kim(at)?.0))
}

pub fn read_text(actor: &mut Actor, source: Value, at: Value) -> Outcome {
    read(source, at, |bits, at| Some(text::new(actor, Chars::Wide(&bits.text(at)?))))
}

pub fn is_pad(_: &mut Actor, source: Value, at: Value, size: Value) -> Outcome {
    read(source, at, |bits, at| Some(Value::logical(bits.is_pad(at, block_size_of(size)?))))
}

//! Texts. Unless it says otherwise, a function here must be given values that are texts.

mod backed;
mod builder;
mod chars;
mod concatenate;
mod digits;
mod lanes;
mod names;
mod packed;
mod splice;
mod utf8;

use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::ops::Range;
use core::slice;

use pit_abi::Value;
use pit_abi::object::{Form, Header, Text, TextView, WORD};
use pit_abi::text::{hash_narrow, hash_short, hash_wide};
use pit_abi::value::{SHORT_TEXT_LIMIT, TAG_SHIFT, Tag};

pub(crate) use self::backed::{Backed, Needle};
pub use self::builder::Builder;
pub use self::chars::Chars;
pub(crate) use self::concatenate::SHARED_LENGTH;
pub use self::concatenate::concatenate;
pub(crate) use self::concatenate::{join_mixed, join_narrow, join_wide, join_with_counts};
pub use self::digits::Digits;
pub(crate) use self::digits::short_decimal;
pub(crate) use self::lanes::{LANES, Lanes, plain_length};
pub(crate) use self::names::{from_name, to_name};
pub(crate) use self::packed::Packed;
pub(crate) use self::splice::Splice;
use crate::heap::object::Object;
use crate::system::memory::Span;
use crate::system::out_of_memory;
use crate::{Actor, LONGEST};

pub(crate) const VIEW_BUFFER: usize = core::mem::offset_of!(TextView, buffer) / WORD;
const VIEW_START: usize = core::mem::offset_of!(TextView, start) / WORD;
/// A slice shorter than this is cheaper to copy than to share.
const SHARED_SLICE_LENGTH: usize = 256;

/// The characters of any value that is a text.
#[inline(always)]
pub fn of(value: &Value) -> Option<Chars<'_>> {
    value.is_text().then(|| chars(value))
}

/// A text's characters. A short text's are borrowed from the value itself.
#[inline(always)]
pub fn chars(text: &Value) -> Chars<'_> {
    if let Some(length) = text.short_length() {
        let word = core::ptr::from_ref(text);
        // SAFETY: every target is little-endian, so the characters are the word's first bytes.
        return unsafe {
            if text.is_wide_character() {
                Chars::Wide(slice::from_raw_parts(word.cast(), length))
            } else {
                Chars::Narrow(slice::from_raw_parts(word.cast(), length))
            }
        };
    }
    debug_assert!(text.has_tag(Tag::Text));
    let object = Object::of(*text);
    let (holder, start) = holder(object);
    // SAFETY: the holder has that many characters from the start, and they never change.
    unsafe {
        if object.has(Header::WIDE) {
            Chars::Wide(slice::from_raw_parts(characters_of(holder).cast::<u32>().add(start), object.length()))
        } else {
            Chars::Narrow(slice::from_raw_parts(characters_of(holder).add(start), object.length()))
        }
    }
}

/// The object that has a text's characters, and the index there of the first.
#[inline(always)]
fn holder(text: Object) -> (Object, usize) {
    if text.header().is(Form::TextView) {
        (Object::of(Value(text.word(VIEW_BUFFER))), text.word(VIEW_START) as usize)
    } else {
        (text, 0)
    }
}

#[inline(always)]
fn view(actor: &mut Actor, holder: Object, start: usize, length: usize) -> Value {
    let view = actor.allocate(size_of::<TextView>());
    view.set_word(0, Header::new(Form::TextView, 0).0 | holder.word(0) & Header::WIDE);
    view.set_word(1, length as u64);
    view.set_word(VIEW_BUFFER, holder.reference(Tag::Internal).0);
    view.set_word(VIEW_START, start as u64);
    view.reference(Tag::Text)
}

/// A range of a text, which is the text itself if the range is all of it.
#[inline(always)]
pub fn part(actor: &mut Actor, whole: Value, range: Range<usize>) -> Value {
    Parts::of(&whole).get(actor, range)
}

/// A text that has been looked at once, to take many parts of it.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    whole: Value,
    backed: Option<Backed<'a>>,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn of(whole: &'a Value) -> Self {
        Self { whole: *whole, backed: Backed::of(whole) }
    }

    /// What [`part`] gives.
    #[inline(always)]
    pub fn get(self, actor: &mut Actor, range: Range<usize>) -> Value {
        match self.backed {
            Some(backed) if range.end.wrapping_sub(range.start) < backed.len().min(SHARED_SLICE_LENGTH) => {
                backed.slice(range).to_text(actor)
            }
            _ => part_in_general(actor, self.whole, range),
        }
    }
}

#[inline(never)]
pub(crate) fn part_in_general(actor: &mut Actor, whole: Value, range: Range<usize>) -> Value {
    assert!(range.start <= range.end && range.end <= length(whole));
    if range.len() == length(whole) {
        return whole;
    }
    shared_part(actor, whole, range.clone()).unwrap_or_else(|| copy_part(actor, whole, range))
}

/// A slice shares its characters if it has at least half of their holder's. So it keeps alive at most twice its size,
/// and cutting a little off a text again and again copies it only as often as it halves.
#[inline(always)]
pub(crate) fn shared_part(actor: &mut Actor, whole: Value, range: Range<usize>) -> Option<Value> {
    let text = Object::tagged(whole, Tag::Text).filter(|_| range.len() >= SHARED_SLICE_LENGTH)?;
    let (holder, start) = holder(text);
    let is_proper = range.end <= text.length() && range.len() < text.length();
    (is_proper && 2 * range.len() >= holder.length()).then(|| view(actor, holder, start + range.start, range.len()))
}

#[inline(never)]
fn copy_part(actor: &mut Actor, whole: Value, range: Range<usize>) -> Value {
    new_apart(actor, chars(&whole).slice(range))
}

#[inline(always)]
pub fn length(text: Value) -> usize {
    text.short_length().unwrap_or_else(|| Object::of(text).length())
}

/// The text of these characters, in the most compact form that can hold them.
#[inline]
pub fn new(actor: &mut Actor, chars: Chars<'_>) -> Value {
    match chars {
        Chars::Narrow(narrow) => from_latin1(actor, narrow),
        Chars::Wide(_) => make(chars, |header, wide| allocate(actor, header, wide, chars.len())),
    }
}

#[inline(always)]
pub fn from_latin1(actor: &mut Actor, characters: &[u8]) -> Value {
    make(Chars::Narrow(characters), |header, wide| allocate(actor, header, wide, characters.len()))
}

#[inline(never)]
pub fn from_str(actor: &mut Actor, string: &str) -> Value {
    with_chars(string, |chars| new_apart(actor, chars))
}

/// The text of bytes, if they are valid UTF-8.
#[inline(never)]
pub fn from_utf8(actor: &mut Actor, bytes: &[u8]) -> Option<Value> {
    if bytes.is_ascii() {
        return Some(new_apart(actor, Chars::Narrow(bytes)));
    }
    let (length, wide) = utf8::measure(bytes);
    if !wide {
        return Some(from_str(actor, str::from_utf8(bytes).ok()?));
    }
    let text = allocate(actor, Header::new(Form::Text, 0), true, length);
    // SAFETY: the text is new, with room for that many wide characters. Nothing reaches it unless they are filled in.
    utf8::decode(bytes, unsafe { slice::from_raw_parts_mut(characters_of(text).cast(), length) })?;
    Some(finish(text))
}

/// The text of UTF-8 bytes, with U+FFFD for what is not valid.
pub fn from_utf8_lossy(actor: &mut Actor, bytes: &[u8]) -> Value {
    from_utf8(actor, bytes).unwrap_or_else(|| from_str(actor, &String::from_utf8_lossy(bytes)))
}

#[inline(always)]
fn with_chars<Result>(string: &str, take: impl FnOnce(Chars<'_>) -> Result) -> Result {
    let mut points = Vec::new();
    take(if string.is_ascii() {
        Chars::Narrow(string.as_bytes())
    } else {
        points.reserve_exact(string.len());
        let length = utf8::decode_valid(string, points.spare_capacity_mut());
        // SAFETY: that many have been written.
        unsafe { points.set_len(length) };
        Chars::Wide(&points)
    })
}

/// [`new`] for where speed matters less than size.
#[inline(never)]
pub(crate) fn new_apart(actor: &mut Actor, chars: Chars<'_>) -> Value {
    new(actor, chars)
}

/// The text of a value that is a number.
#[inline]
pub fn from_number(actor: &mut Actor, number: Value) -> Value {
    let short = Packed::of_number(number).and_then(Packed::short_text);
    short.unwrap_or_else(|| new_apart(actor, Chars::Narrow(Digits::new().of(number))))
}

/// A text that is never freed, and that all actors may share.
pub fn immortal(string: &str) -> Value {
    with_chars(string, immortal_chars)
}

pub(crate) fn immortal_chars(chars: Chars<'_>) -> Value {
    make(chars, |header, wide| {
        let header = Header(header.0 | width_flag(wide) | Header::STATIC | u64::from(hash_long(chars)));
        let object = Object(Span::new(object_size(header, chars.len())).leak());
        object.set_word(0, header.0);
        object.set_word(1, chars.len() as u64);
        object
    })
}

/// The short text of some ASCII, for constants.
pub const fn short(ascii: &str) -> Value {
    assert!(ascii.len() <= SHORT_TEXT_LIMIT && ascii.is_ascii());
    let mut bytes = (Value::EMPTY_TEXT.0 + ((ascii.len() as u64) << TAG_SHIFT)).to_le_bytes();
    bytes.split_at_mut(ascii.len()).0.copy_from_slice(ascii.as_bytes());
    Value(u64::from_le_bytes(bytes))
}

/// A short text if the characters can be one, and otherwise the object that `place` makes for them.
#[inline(always)]
fn make(chars: Chars<'_>, place: impl FnOnce(Header, bool) -> Object) -> Value {
    if let Chars::Wide(&[only]) = chars {
        return Value::character(only);
    }
    let wide = chars.needs_wide();
    if chars.len() <= SHORT_TEXT_LIMIT && !wide {
        return Value(Value::EMPTY_TEXT.0 + ((chars.len() as u64) << TAG_SHIFT) + pack(chars));
    }
    let object = place(Header::new(Form::Text, 0), wide);
    // SAFETY: the object is new, with room for the characters at this width.
    unsafe { chars.write(characters_of(object), wide) };
    object.reference(Tag::Text)
}

/// At most six Latin-1 characters as a word, the first in its low byte. Overlapping reads avoid a loop.
#[inline(always)]
fn pack(chars: Chars<'_>) -> u64 {
    let Chars::Narrow(bytes) = chars else {
        return chars.iter().rev().fold(0, |word, point| word << 8 | u64::from(point));
    };
    let length = bytes.len();
    if let (Some(&head), Some(&tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(head)) | u64::from(u32::from_le_bytes(tail)) << (8 * (length - 4))
    } else if length > 0 {
        let placed = |index: usize| u64::from(bytes[index]) << (8 * index);
        placed(0) | placed(length / 2) | placed(length - 1)
    } else {
        0
    }
}

/// A text or buffer whose characters are yet to be written.
#[inline(always)]
fn allocate(actor: &mut Actor, header: Header, wide: bool, length: usize) -> Object {
    if length > LONGEST {
        out_of_memory();
    }
    let header = Header(header.0 | width_flag(wide));
    let object = actor.allocate(object_size(header, length));
    object.set_word(0, header.0);
    object.set_word(1, length as u64);
    object
}

/// The value of a text that was allocated and then written, and that is too long or too wide to be packed.
#[inline(always)]
fn finish(text: Object) -> Value {
    if text.length() == 1 {
        // SAFETY: one character that cannot be packed is wide.
        return Value::character(unsafe { characters_of(text).cast::<u32>().read() });
    }
    text.reference(Tag::Text)
}

#[inline(always)]
fn width_flag(wide: bool) -> u64 {
    if wide { Header::WIDE } else { 0 }
}

#[inline(always)]
fn characters_of(object: Object) -> *mut u8 {
    object.at(size_of::<Text>() / WORD)
}

/// The size of a text or buffer with room for this many characters.
#[inline(always)]
pub(crate) fn object_size(header: Header, length: usize) -> usize {
    size_of::<Text>() + (if header.0 & Header::WIDE == 0 { length } else { 4 * length }).next_multiple_of(WORD)
}

#[inline(always)]
pub fn hash(text: Value) -> u32 {
    if !text.is_reference() {
        return hash_short(text);
    }
    match Object::of(text).word(0) as u32 {
        0 => hash_and_remember(text),
        known => known,
    }
}

/// A long text's hash, if it is known or takes no loop to compute.
#[inline(always)]
pub(crate) fn try_hash(text: Value) -> Option<u32> {
    let object = Object::of(text);
    if let known @ 1.. = object.word(0) as u32 {
        return Some(known);
    }
    let is_brief = is_plain(object) && (SHORT_TEXT_LIMIT + 1..=LANES).contains(&object.length());
    // SAFETY: a plain text has that many bytes of characters.
    let hash =
        is_brief.then(|| hash_narrow(unsafe { slice::from_raw_parts(characters_of(object), object.length()) }))?;
    // A static text has its hash from the start, so this one can be written to.
    object.set(hash.into());
    Some(hash)
}

/// Whether a text object is narrow, and holds its characters itself.
#[inline(always)]
fn is_plain(text: Object) -> bool {
    text.word(0) & (Header::FORM_MASK | Header::WIDE) == Header::new(Form::Text, 0).0
}

#[inline(never)]
fn hash_and_remember(text: Value) -> u32 {
    let hash = hash_long(chars(&text));
    if !Object::of(text).has(Header::STATIC) {
        Object::of(text).set(hash.into());
    }
    hash
}

#[inline]
fn hash_long(chars: Chars<'_>) -> u32 {
    match chars {
        Chars::Narrow(narrow) => hash_narrow(narrow),
        Chars::Wide(wide) => hash_wide(wide),
    }
}

/// Whether two values are the same word, or texts of the same characters. They may be of any kind.
#[inline(always)]
pub fn equal(left: Value, right: Value) -> bool {
    left == right || left.has_tag(Tag::Text) && right.has_tag(Tag::Text) && equal_long(left, right)
}

/// Whether two long texts are equal, if that can be told without a loop. The first has its hash, which is given.
#[inline(always)]
pub(crate) fn try_equal(known: Value, hash: u32, other: Value) -> Option<bool> {
    let (first, second) = (Object::of(known), Object::of(other));
    if second.word(0) as u32 != hash {
        return (second.word(0) as u32 != 0).then_some(false);
    }
    let are_plain = is_plain(first) && is_plain(second);
    let length = first.length();
    (are_plain && length <= LANES && length == second.length()).then(|| {
        // SAFETY: both are plain narrow texts of that length, so the bytes that end with their characters are theirs.
        let ending = |text| Lanes(unsafe { characters_of(text).add(length).sub(LANES).cast::<[u8; LANES]>().read() });
        (ending(first).equal(ending(second)) ^ ((1 << LANES) - 1)) >> (LANES - length) == 0
    })
}

#[inline(always)]
fn equal_long(left: Value, right: Value) -> bool {
    let (first, second) = (Object::of(left), Object::of(right));
    let hashes = (first.word(0) as u32, second.word(0) as u32);
    let may_match = first.length() == second.length() && (hashes.0 == hashes.1 || hashes.0 == 0 || hashes.1 == 0);
    may_match && same_characters(left, right)
}

#[inline(never)]
fn same_characters(left: Value, right: Value) -> bool {
    match (Backed::of(&left), Backed::of(&right)) {
        (Some(left), Some(right)) if left.len() <= 4 * LANES => left.equals(right),
        _ => same_in_general(left, right),
    }
}

#[inline(never)]
fn same_in_general(left: Value, right: Value) -> bool {
    chars(&left) == chars(&right)
}

/// The order of two texts by code point.
#[inline]
pub fn compare(left: Value, right: Value) -> Ordering {
    if left.is_reference() || right.is_reference() {
        return compare_long(left, right);
    }
    if left.is_wide_character() || right.is_wide_character() {
        // A wide character comes after every packed text, whatever its length.
        return left.as_character().cmp(&right.as_character());
    }
    // Reversed, a packed text's word has its first character highest, and its length below all the characters.
    left.0.swap_bytes().cmp(&right.0.swap_bytes())
}

#[inline(never)]
fn compare_long(left: Value, right: Value) -> Ordering {
    // Most texts differ within a word, which spares the call of `memcmp`.
    match (quick_prefix(left), quick_prefix(right)) {
        (Some(left), Some(right)) if left != right => left.cmp(&right),
        _ => chars(&left).cmp(&chars(&right)),
    }
}

/// What [`sort_prefix`] gives, if that takes no loop.
#[inline(always)]
fn quick_prefix(text: Value) -> Option<u64> {
    if !text.is_reference() {
        return Some(if text.is_wide_character() { u64::MAX } else { (text.0 << 16 >> 16).swap_bytes() });
    }
    let Chars::Narrow(narrow) = chars(&text) else { return None };
    narrow.first_chunk().copied().map(u64::from_be_bytes)
}

/// A number that orders texts as their first few characters do. Texts whose prefixes tie need [`compare`].
#[inline]
pub fn sort_prefix(text: Value) -> u64 {
    if let Some(prefix) = quick_prefix(text) {
        return prefix;
    }
    let chars = chars(&text);
    let mut prefix = [0; 8];
    for (index, point) in chars.iter().take(prefix.len()).enumerate() {
        match u8::try_from(point) {
            Ok(byte) => prefix[index] = byte,
            Err(_) => {
                prefix[index..].fill(u8::MAX);
                break;
            }
        }
    }
    u64::from_be_bytes(prefix)
}

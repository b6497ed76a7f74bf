//! What the last link of a program left in the cache: memos by their briefs, and machine code by its IR.
//!
//! It is one entry, since thousands of small files would cost more than they save.

use std::borrow::Cow;

use pit_facts::Digest;
use rustc_hash::FxHashMap;

use crate::compile::Compiled;
use crate::optimize::PackedMemo;
use crate::store::Entry;

/// An item is a digest, a length and that many bytes, padded so that code can be read where it lies.
const ALIGNMENT: usize = 4;
const HEAD: usize = size_of::<Digest>() + size_of::<u32>();

#[derive(Default)]
pub(crate) struct Earlier<'bytes> {
    /// Each with its head and its padding.
    items: FxHashMap<Digest, &'bytes [u8]>,
}

impl<'bytes> Earlier<'bytes> {
    pub fn unpack(mut packed: &'bytes [u8]) -> Option<Self> {
        let mut items = FxHashMap::default();
        while let Some((&digest, rest)) = packed.split_first_chunk() {
            let length = u32::from_le_bytes(*rest.first_chunk()?) as usize;
            items.insert(Digest::from_le_bytes(digest), packed.split_off(..HEAD + length.next_multiple_of(ALIGNMENT))?);
        }
        Some(Self { items })
    }

    pub fn has(&self, digest: Digest) -> bool {
        self.items.contains_key(&digest)
    }

    /// The bytes that were stored, and up to three zeros.
    pub fn get(&self, digest: Digest) -> Option<&'bytes [u8]> {
        self.items.get(&digest).map(|item| &item[HEAD..])
    }
}

/// Leaves this link's work for the next, unless all of it is there already.
pub(crate) fn keep(store: &Entry, earlier: &Earlier<'_>, memos: &[Option<PackedMemo<'_>>], compiled: &Compiled<'_>) {
    let (mut parts, mut fresh) = (Vec::new(), Vec::new());
    for (digest, memo) in memos.iter().flatten() {
        match memo {
            Cow::Borrowed(_) => parts.push(earlier.items[digest]),
            Cow::Owned(memo) => pack(&mut fresh, *digest, |packed| packed.extend_from_slice(memo)),
        }
    }
    for (&digest, code) in &compiled.codes {
        match earlier.items.get(&digest) {
            Some(item) => parts.push(item),
            None => pack(&mut fresh, digest, |packed| code.write(packed)),
        }
    }
    if !fresh.is_empty() {
        parts.push(&fresh);
        _ = store.write_parts(&parts);
    }
}

fn pack(packed: &mut Vec<u8>, digest: Digest, write: impl FnOnce(&mut Vec<u8>)) {
    packed.extend(digest.to_le_bytes());
    packed.extend(0u32.to_le_bytes());
    let start = packed.len();
    write(packed);
    let length = (packed.len() - start) as u32;
    packed[start - size_of::<u32>()..start].copy_from_slice(&length.to_le_bytes());
    packed.resize(packed.len().next_multiple_of(ALIGNMENT), 0);
}

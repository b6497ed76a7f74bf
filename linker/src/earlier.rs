//! What the last link of a program left in the cache: memos by their briefs, and machine code by its IR.
//!
//! It is one entry, since thousands of small files would cost more than they save.

use std::borrow::Cow;

use pit_facts::Digest;
use rustc_hash::FxHashMap;

use crate::compile::Compiled;
use crate::optimize::PackedMemo;
use crate::store::Entry;

#[derive(Default)]
pub(crate) struct Earlier<'bytes>(FxHashMap<Digest, &'bytes [u8]>);

impl<'bytes> Earlier<'bytes> {
    pub fn unpack(mut packed: &'bytes [u8]) -> Option<Self> {
        let mut items = FxHashMap::default();
        while let Some((&digest, rest)) = packed.split_first_chunk() {
            let (&length, rest) = rest.split_first_chunk()?;
            let (item, rest) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
            items.insert(Digest::from_le_bytes(digest), item);
            packed = rest;
        }
        Some(Self(items))
    }

    pub fn get(&self, digest: Digest) -> Option<&'bytes [u8]> {
        self.0.get(&digest).copied()
    }
}

/// Leaves this link's work for the next, unless all of it is there already.
pub(crate) fn keep(store: &Entry, memos: &[Option<PackedMemo<'_>>], compiled: &Compiled) {
    if compiled.fresh == 0 && memos.iter().flatten().all(|(_, memo)| matches!(memo, Cow::Borrowed(_))) {
        return;
    }
    let mut packed = Vec::new();
    memos
        .iter()
        .flatten()
        .for_each(|(digest, memo)| pack(&mut packed, *digest, |packed| packed.extend_from_slice(memo)));
    compiled.codes.iter().for_each(|(&digest, code)| pack(&mut packed, digest, |packed| code.write(packed)));
    _ = store.write(&packed);
}

/// Appends the digest, the length of what `write` appends, and that.
fn pack(packed: &mut Vec<u8>, digest: Digest, write: impl FnOnce(&mut Vec<u8>)) {
    packed.extend(digest.to_le_bytes());
    packed.extend(0u32.to_le_bytes());
    let start = packed.len();
    write(packed);
    let length = (packed.len() - start) as u32;
    packed[start - size_of::<u32>()..start].copy_from_slice(&length.to_le_bytes());
}

//! What the last link of a program left in the cache: memos by their keys, and machine code by its IR.
//!
//! It is one entry, since thousands of small files would cost more than they save.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};
use pit_codegen::Code;
use pit_facts::Digest;
use rustc_hash::FxHashMap;

use crate::store::Entry;

/// A memo's bytes, under the digest of its key.
pub(crate) type PackedMemo<'bytes> = (Digest, Cow<'bytes, [u8]>);

/// An item is a head and the bytes that it counts, padded so that code can be read where it lies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    digest: [u8; size_of::<Digest>()],
    is_code: u32,
    length: u32,
}

const ALIGNMENT: usize = align_of::<Head>();

/// Each item is whole, with its head and its padding.
#[derive(Default)]
pub(crate) struct Earlier<'bytes> {
    memos: FxHashMap<Digest, &'bytes [u8]>,
    codes: FxHashMap<Digest, usize>,
    /// Apart from the table, which is then small enough to stay in the processor's cache.
    code_items: Vec<(Code<'bytes>, &'bytes [u8])>,
}

impl<'bytes> Earlier<'bytes> {
    pub fn unpack(mut packed: &'bytes [u8]) -> Option<Self> {
        let mut earlier = Self::default();
        while let Some(head) = packed.get(..size_of::<Head>()) {
            let Head { digest, is_code, length } = bytemuck::pod_read_unaligned(head);
            let item = packed.split_off(..size_of::<Head>() + (length as usize).next_multiple_of(ALIGNMENT))?;
            if is_code == 0 {
                earlier.memos.insert(Digest::from_le_bytes(digest), item);
            } else {
                earlier.codes.insert(Digest::from_le_bytes(digest), earlier.code_items.len());
                earlier.code_items.push((Code::read(&item[size_of::<Head>()..])?, item));
            }
        }
        Some(earlier)
    }

    pub fn code(&self, digest: Digest) -> Option<&Code<'bytes>> {
        self.codes.get(&digest).map(|&index| &self.code_items[index].0)
    }

    /// The bytes that were stored, and up to three zeros.
    pub fn memo(&self, digest: Digest) -> Option<&'bytes [u8]> {
        self.memos.get(&digest).map(|item| &item[size_of::<Head>()..])
    }
}

/// Leaves this link's work for the next, unless all of it is there already.
pub(crate) fn keep(
    store: &Entry,
    earlier: &Earlier<'_>,
    memos: &[Option<PackedMemo<'_>>],
    codes: &FxHashMap<Digest, Code<'_>>,
) {
    let (mut parts, mut fresh) = (Vec::new(), Vec::new());
    for (digest, memo) in memos.iter().flatten() {
        match memo {
            Cow::Borrowed(_) => parts.push(earlier.memos[digest]),
            Cow::Owned(memo) => fresh.push(Item::new(*digest, false, &[], [memo, &[], &[], &[], &[]])),
        }
    }
    for (digest, code) in codes {
        match earlier.codes.get(digest) {
            Some(&index) => parts.push(earlier.code_items[index].1),
            None => fresh.push(Item::new(*digest, true, &code.head(), code.parts())),
        }
    }
    if !fresh.is_empty() {
        parts.extend(fresh.iter().flat_map(Item::parts));
        _ = store.write_parts(&parts);
    }
}

/// A new item, which borrows the bulk of its bytes.
struct Item<'link> {
    start: Vec<u8>,
    rest: [&'link [u8]; Code::PARTS],
    padding: usize,
}

impl<'link> Item<'link> {
    fn new(digest: Digest, is_code: bool, first: &[u8], rest: [&'link [u8]; Code::PARTS]) -> Self {
        let length = first.len() + rest.iter().map(|part| part.len()).sum::<usize>();
        let head = Head { digest: digest.to_le_bytes(), is_code: is_code.into(), length: length as u32 };
        Self {
            start: [bytemuck::bytes_of(&head), first].concat(),
            rest,
            padding: length.next_multiple_of(ALIGNMENT) - length,
        }
    }

    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        [&self.start[..]].into_iter().chain(self.rest).chain([&[0; ALIGNMENT][..self.padding]])
    }
}

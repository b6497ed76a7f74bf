//! What the last link of a program left in the cache: memos by their briefs, and machine code by its IR.
//!
//! It is one entry, since thousands of small files would cost more than they save.

use std::borrow::Cow;

use pit_codegen::Code;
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

    pub fn code(&self, digest: Digest) -> Option<Code<'bytes>> {
        Code::read(self.get(digest)?)
    }

    /// The bytes that were stored, and up to three zeros.
    pub fn get(&self, digest: Digest) -> Option<&'bytes [u8]> {
        self.items.get(&digest).map(|item| &item[HEAD..])
    }
}

/// Leaves this link's work for the next, unless all of it is there already.
pub(crate) fn keep(store: &Entry, earlier: &Earlier<'_>, memos: &[Option<PackedMemo<'_>>], compiled: &Compiled<'_>) {
    let memos = memos.iter().flatten().map(|(digest, memo)| (*digest, Contents::Memo(memo)));
    let codes = compiled.codes.iter().map(|(&digest, code)| (digest, Contents::Code(code)));
    let (mut parts, mut fresh) = (Vec::new(), Vec::new());
    for (digest, contents) in memos.chain(codes) {
        match (earlier.items.get(&digest), &contents) {
            // The same brief has a new memo when what its callees do has changed.
            (None, _) | (_, Contents::Memo(Cow::Owned(_))) => fresh.push(Item::new(digest, contents)),
            (Some(&item), _) => parts.push(item),
        }
    }
    if !fresh.is_empty() {
        parts.extend(fresh.iter().flat_map(Item::parts));
        _ = store.write_parts(&parts);
    }
}

enum Contents<'link> {
    Memo(&'link Cow<'link, [u8]>),
    Code(&'link Code<'link>),
}

/// A new item, which borrows the bulk of its bytes.
struct Item<'link> {
    head: Vec<u8>,
    body: [&'link [u8]; Code::PARTS],
    padding: usize,
}

impl<'link> Item<'link> {
    fn new(digest: Digest, contents: Contents<'link>) -> Self {
        let (prefix, body) = match contents {
            Contents::Memo(memo) => (Vec::new(), [&memo[..], &[], &[], &[], &[]]),
            Contents::Code(code) => (code.head(), code.parts()),
        };
        let length = prefix.len() + body.iter().map(|part| part.len()).sum::<usize>();
        let head = [&digest.to_le_bytes()[..], &(length as u32).to_le_bytes(), &prefix].concat();
        Self { head, body, padding: length.next_multiple_of(ALIGNMENT) - length }
    }

    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        [&self.head[..]].into_iter().chain(self.body).chain([&[0; ALIGNMENT][..self.padding]])
    }
}

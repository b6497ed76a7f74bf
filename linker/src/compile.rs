//! Machine code for every function: from the cache where its optimized form is unchanged, and otherwise from Cranelift.
//!
//! The key is the optimized IR itself, so it covers every body, fact and layout that went into the code, and nothing
//! else. A program's code is stored as one entry, since thousands of small files would cost more than they save.

use std::hash::Hasher;

use pit_codegen::{Backend, Code, Scratch};
use pit_facts::Facts;
use pit_optimize::ir::Function;
use pit_spine::Spine;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::store::Entry;
use crate::{Error, Options, Progress, Purpose};

type Digest = [u8; 32];

pub(crate) struct Compiled {
    pub backend: Backend,
    codes: Vec<Code>,
    /// For each function, the index of its code. Functions that differ only in their symbols have the same.
    indexes: Vec<usize>,
    /// How many of the functions needed no compiling.
    pub cached: usize,
}

impl Compiled {
    pub fn code(&self, function: usize) -> &Code {
        &self.codes[self.indexes[function]]
    }
}

/// Gathers the many small writes of `Hash`, which BLAKE3 is slow to take one at a time.
pub(crate) struct Gatherer(Vec<u8>);

impl Hasher for Gatherer {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    // Lengths and discriminants, nearly all of which are small.
    fn write_usize(&mut self, number: usize) {
        match u8::try_from(number) {
            Ok(small) if small < u8::MAX => self.0.push(small),
            _ => self.0.extend([u8::MAX].into_iter().chain(number.to_le_bytes())),
        }
    }

    fn finish(&self) -> u64 {
        unreachable!("only the gathered bytes are used")
    }
}

pub(crate) fn digest(hash: impl FnOnce(&mut Gatherer)) -> Digest {
    let mut gatherer = Gatherer(Vec::with_capacity(1 << 12));
    hash(&mut gatherer);
    blake3::hash(&gatherer.0).into()
}

pub(crate) fn compile(
    spine: &Spine<'_>,
    facts: &Facts,
    functions: &[Function],
    options: &Options,
    store: Option<&Entry>,
    progress: &dyn Progress,
) -> Result<Compiled, Error> {
    let hash = || functions.par_iter().map(|function| digest(|hasher| function.hash_code(hasher))).collect::<Vec<_>>();
    let (digests, stored) = rayon::join(hash, || store.and_then(Entry::read));
    let stored = stored.as_ref().and_then(|bytes| unpack(bytes.as_ref())).unwrap_or_default();

    // Largest first, so that no thread is left with a long one at the end.
    let mut distinct: Vec<usize> = (0..functions.len()).collect();
    distinct.sort_unstable_by_key(|&index| (std::cmp::Reverse(functions[index].insts.len()), digests[index]));
    distinct.dedup_by_key(|index| digests[*index]);
    let mut backend = Backend::new(options.target, options.release, options.verify);
    backend.tracks_instructions = options.purpose != Purpose::Run;
    let obtain = |scratch: &mut Scratch, (position, &index): (usize, &usize)| {
        progress.advance();
        let kept = stored.get(&digests[index]).and_then(|bytes| Code::read(bytes));
        let code = kept.map_or_else(|| backend.compile(&functions[index], scratch), Ok);
        Ok((position, code.map_err(|_| Error::too_large(spine, facts.contexts[functions[index].context].function))?))
    };
    let codes = distinct.iter().enumerate().par_bridge().map_init(Scratch::default, obtain);
    let mut codes = codes.collect::<Result<Vec<_>, Error>>()?;
    codes.sort_unstable_by_key(|&(position, _)| position);
    let codes: Vec<Code> = codes.into_iter().map(|(_, code)| code).collect();

    let cached = digests.iter().filter(|digest| stored.contains_key(*digest)).count();
    if let Some(store) = store.filter(|_| cached < functions.len()) {
        _ = store.write(&pack(distinct.iter().map(|&index| &digests[index]).zip(&codes)));
    }
    let positions: FxHashMap<&Digest, usize> =
        distinct.iter().enumerate().map(|(position, &index)| (&digests[index], position)).collect();
    Ok(Compiled { backend, codes, indexes: digests.iter().map(|digest| positions[digest]).collect(), cached })
}

/// Each digest, the length of its code, and the code.
fn pack<'code>(codes: impl Iterator<Item = (&'code Digest, &'code Code)>) -> Vec<u8> {
    let (mut packed, mut one) = (Vec::new(), Vec::new());
    for (digest, code) in codes {
        code.write(&mut one);
        packed.extend(digest);
        packed.extend((one.len() as u32).to_le_bytes());
        packed.append(&mut one);
    }
    packed
}

fn unpack(mut packed: &[u8]) -> Option<FxHashMap<&Digest, &[u8]>> {
    let mut codes = FxHashMap::default();
    while let Some((digest, rest)) = packed.split_first_chunk() {
        let (length, rest) = rest.split_first_chunk()?;
        let (code, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        codes.insert(digest, code);
        packed = rest;
    }
    Some(codes)
}

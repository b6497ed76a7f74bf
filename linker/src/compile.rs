//! Machine code for every function: from the cache where its optimized form is unchanged, and otherwise from Cranelift.
//!
//! The key is the optimized IR itself, so it covers every body, fact and layout that went into the code, and nothing
//! else.

use pit_codegen::{Backend, Code, Scratch};
use pit_facts::{Digest, Facts};
use pit_spine::Spine;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::earlier::Earlier;
use crate::outline::Outline;
use crate::{Error, Options, Progress, Purpose};

pub(crate) struct Compiled<'bytes> {
    pub backend: Backend,
    /// Functions that differ only in their symbols have the same.
    pub codes: FxHashMap<Digest, Code<'bytes>>,
    /// How many of the functions were not in the cache.
    pub fresh: usize,
}

impl<'bytes> Compiled<'bytes> {
    pub fn code(&self, function: &Outline) -> &Code<'bytes> {
        &self.codes[&function.digest]
    }
}

pub(crate) fn compile<'bytes>(
    spine: &Spine<'_>,
    facts: &Facts,
    functions: &[Outline],
    options: &Options,
    earlier: &Earlier<'bytes>,
    progress: &dyn Progress,
) -> Result<Compiled<'bytes>, Error> {
    let mut backend = Backend::new(options.target, options.release, options.verify);
    backend.tracks_instructions = options.purpose != Purpose::Run;
    let mut distinct: FxHashMap<Digest, &Outline> =
        functions.iter().rev().map(|function| (function.digest, function)).collect();
    let mut codes = FxHashMap::with_capacity_and_hasher(distinct.len(), FxBuildHasher);
    distinct
        .retain(|&digest, _| earlier.get(digest).and_then(Code::read).map(|code| codes.insert(digest, code)).is_none());
    let fresh = functions.iter().filter(|function| distinct.contains_key(&function.digest)).count();

    let mut new: Vec<&Outline> = distinct.into_values().collect();
    // Largest first, so that no thread is left with a long one at the end.
    new.sort_by_cached_key(|function| (std::cmp::Reverse(function.ir().insts.len()), function.digest));
    progress.expect(new.len());
    let compile = |scratch: &mut Scratch, function: &&Outline| {
        progress.advance();
        let too_large = |_| Error::too_large(spine, facts.contexts[function.context].function);
        Ok((function.digest, backend.compile(function.ir(), scratch).map_err(too_large)?))
    };
    codes.extend(new.iter().par_bridge().map_init(Scratch::default, compile).collect::<Result<Vec<_>, Error>>()?);
    Ok(Compiled { backend, codes, fresh })
}

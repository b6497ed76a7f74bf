//! Machine code for every function: from the cache where its optimized form is unchanged, and otherwise from Cranelift.
//!
//! The key is the optimized IR itself, so it covers every body, fact and layout that went into the code, and nothing
//! else.

use pit_codegen::{Backend, Code, Scratch};
use pit_facts::{Digest, Facts};
use pit_spine::Spine;
use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::earlier::Earlier;
use crate::outline::Outline;
use crate::{Error, Options, Progress, Purpose};

pub(crate) struct Compiled {
    pub backend: Backend,
    /// Functions that differ only in their symbols have the same.
    pub codes: FxHashMap<Digest, Code>,
    /// How many of the functions were not in the cache.
    pub fresh: usize,
}

impl Compiled {
    pub fn code(&self, function: &Outline) -> &Code {
        &self.codes[&function.digest]
    }
}

pub(crate) fn compile(
    spine: &Spine<'_>,
    facts: &Facts,
    functions: &[Outline],
    options: &Options,
    earlier: &Earlier<'_>,
    progress: &dyn Progress,
) -> Result<Compiled, Error> {
    let mut backend = Backend::new(options.target, options.release, options.verify);
    backend.tracks_instructions = options.purpose != Purpose::Run;
    let distinct: FxHashMap<Digest, &Outline> =
        functions.iter().rev().map(|function| (function.digest, function)).collect();
    let (kept, mut new): (Vec<_>, Vec<_>) = distinct.into_par_iter().partition_map(|(digest, function)| {
        earlier.get(digest).and_then(Code::read).map_or(Either::Right(function), |code| Either::Left((digest, code)))
    });
    let mut codes: FxHashMap<Digest, Code> = kept.into_iter().collect();
    let fresh = functions.iter().filter(|function| !codes.contains_key(&function.digest)).count();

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

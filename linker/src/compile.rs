//! Machine code for every function: from the cache where its optimized form is unchanged, and otherwise generated.
//!
//! The key is the optimized IR itself, so it covers every body, fact and layout that went into the code, and nothing
//! else.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use pit_codegen::{Backend, Code, TooLarge};
use pit_facts::{Digest, Facts};
use pit_spine::Spine;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::earlier::Earlier;
use crate::error::Error;
use crate::libraries::ObjectFiles;
use crate::optimized::OptimizedFunction;
use crate::options::{Options, Purpose};
use crate::threads::POISONED;

/// Threads share it.
pub(crate) struct Compiler<'link, 'bytes> {
    backend: Backend,
    earlier: &'link Earlier<'bytes>,
    work: Mutex<Work>,
}

#[derive(Default)]
struct Work {
    begun: FxHashSet<Digest>,
    done: FxHashMap<Digest, Result<Code<'static>, TooLarge>>,
    /// The sum over all threads.
    time: Duration,
}

pub(crate) struct Compiled<'bytes> {
    pub backend: Backend,
    /// Functions that differ only in their symbols have the same.
    pub codes: FxHashMap<Digest, Code<'bytes>>,
    /// How many of the functions were not in the cache.
    pub fresh: usize,
}

impl<'bytes> Compiled<'bytes> {
    pub fn code(&self, function: &OptimizedFunction) -> &Code<'bytes> {
        &self.codes[&function.digest]
    }
}

impl<'link, 'bytes> Compiler<'link, 'bytes> {
    pub fn new(options: &Options, files: &ObjectFiles, earlier: &'link Earlier<'bytes>) -> Self {
        let mut backend = Backend::new(options.target, options.release, options.verify);
        backend.tracks_instructions = options.purpose != Purpose::Run;
        backend.is_debugged = matches!(options.purpose, Purpose::Debug(_));
        backend.is_c_shared = files.leave_c_shared(options.target);
        Self { backend, earlier, work: Mutex::default() }
    }

    /// Does nothing if the last link, or another function of this one, has the same code.
    pub fn compile(&self, function: &OptimizedFunction) {
        if self.earlier.code(function.digest).is_some()
            || !self.work.lock().expect(POISONED).begun.insert(function.digest)
        {
            return;
        }
        let start = Instant::now();
        let code = self.backend.compile(function.ir());
        let mut work = self.work.lock().expect(POISONED);
        work.done.insert(function.digest, code);
        work.time += start.elapsed();
    }

    /// How long a thread has spent on compiling, on average.
    pub fn time(&self) -> Duration {
        self.work.lock().expect(POISONED).time / rayon::current_num_threads() as u32
    }

    /// Each function has been compiled, or recalled along with its code.
    pub fn finish(
        self,
        spine: &Spine<'_>,
        facts: &Facts,
        functions: &[OptimizedFunction],
    ) -> Result<Compiled<'bytes>, Error> {
        let Work { begun, mut done, .. } = self.work.into_inner().expect(POISONED);
        let mut codes = FxHashMap::with_capacity_and_hasher(functions.len(), FxBuildHasher);
        for &OptimizedFunction { digest, context, .. } in functions {
            if let Some(code) = done.remove(&digest) {
                let refuse = |cause| Error::too_large(spine, facts.contexts[context].function, cause);
                codes.insert(digest, code.map_err(refuse)?);
            }
            codes
                .entry(digest)
                .or_insert_with(|| self.earlier.code(digest).expect("it was not compiled for this reason").clone());
        }
        let fresh = functions.iter().filter(|function| begun.contains(&function.digest)).count();
        Ok(Compiled { backend: self.backend, codes, fresh })
    }
}

//! Optimizes the functions that the root program reaches, or recalls what the last link made of them.
//!
//! A context that only dead code names is never looked at.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::EntityRef;
use pit_facts::{CacheKey, CacheKeys, ContextId, Digest, Facts, Layout, Reader, Role};
use pit_optimize::ir::{Function, Symbol};
use pit_optimize::{Footprint, Options, Summaries, Summary};
use pit_spine::Spine;
use rayon::prelude::*;

use crate::compile::Compiler;
use crate::earlier::{Earlier, PackedMemo};
use crate::memo::{Memo, Names};
use crate::optimized::OptimizedFunction;
use crate::progress::Progress;
use crate::threads::POISONED;

/// The instructions in a batch of functions.
const BATCH_SIZE: usize = 8000;

/// The code that a symbol is, or that it points to.
pub(crate) fn code_behind(facts: &Facts, symbol: &Symbol) -> impl Iterator<Item = ContextId> {
    let (own, layout) = match *symbol {
        Symbol::Code(context) => (Some(context), None),
        Symbol::FunctionShape(site) | Symbol::StaticFunction(site) => (facts.site(site).entry, None),
        Symbol::Shape(layout) => (None, Some(&facts.layouts[layout])),
        Symbol::Text(_) | Symbol::Key(_) | Symbol::Regex(_) | Symbol::Literals(_) | Symbol::Steps(_) => (None, None),
        Symbol::ExpectedShape(_) | Symbol::FunctionOfC(_) | Symbol::CallOfC(..) => (None, None),
    };
    own.into_iter().chain(layout.into_iter().flat_map(Layout::functions).filter_map(|site| facts.site(site).entry))
}

/// A function as far as it can be taken without knowing what its callees do.
struct Draft<'bytes> {
    footprint: Footprint,
    source: Source<'bytes>,
}

enum Source<'bytes> {
    /// With its key, if the link keeps memos.
    Prepared(Box<Function>, Option<Box<CacheKey>>),
    /// It is finished, provided that its callees still do as they did.
    Recalled { optimized: OptimizedFunction, callees: Vec<Summary>, memo: (Digest, &'bytes [u8]) },
    /// What its callees do does not matter.
    Finished(Finished<'bytes>),
}

type Finished<'bytes> = (OptimizedFunction, Option<PackedMemo<'bytes>>);

pub(crate) struct Job<'link, 'bytes> {
    pub spine: &'link Spine<'link>,
    pub facts: &'link Facts,
    pub options: &'link Options,
    /// With this, each function comes with a memo for the next link, and without its IR.
    pub earlier: Option<&'link Earlier<'bytes>>,
    pub compiler: &'link Compiler<'link, 'bytes>,
    pub progress: &'link dyn Progress,
}

struct Optimizer<'link, 'bytes> {
    job: Job<'link, 'bytes>,
    keys: Option<CacheKeys<'link>>,
    is_found: Vec<AtomicBool>,
    drafts: Mutex<Vec<Draft<'bytes>>>,
}

/// The functions come in the order of the source, and each has been given to the compiler.
pub(crate) fn optimize<'bytes>(job: Job<'_, 'bytes>) -> (Vec<OptimizedFunction>, Vec<Option<PackedMemo<'bytes>>>) {
    let Job { spine, facts, options, progress, .. } = job;
    let is_found = facts.contexts.keys().map(|_| AtomicBool::new(false)).collect();
    let keys = job.earlier.map(|_| CacheKeys::new(spine, facts));
    let optimizer = Optimizer { job, keys, is_found, drafts: Mutex::default() };
    progress.expect(facts.contexts.values().filter(|context| !matches!(context.role, Role::Inlined(_))).count());
    let mut pending = optimizer.newly_found(&[Symbol::StaticFunction(facts.root)]);
    // Fuel counts alike only in one order.
    if options.fuel.is_some() {
        while let Some(context) = pending.pop() {
            pending.extend(optimizer.draft(context));
        }
    } else {
        rayon::scope(|scope| optimizer.spawn(scope, pending));
    }
    let mut drafts = std::mem::take(&mut *optimizer.drafts.lock().expect(POISONED));
    let summaries = Summaries::new(drafts.iter().map(|draft| &draft.footprint));
    let place = |context: ContextId| (facts.contexts[context].function, context);
    let finish = |batch: Vec<Draft<'bytes>>| {
        let mut finished: Vec<_> = batch.into_iter().map(|draft| optimizer.finish(draft, &summaries)).collect();
        finished.iter_mut().for_each(|(optimized, _)| optimizer.compile(optimized));
        finished
    };
    drafts.sort_by_cached_key(|draft| place(draft.footprint.context));
    if options.fuel.is_some() {
        return finish(drafts).into_iter().unzip();
    }
    progress.begin("codegen");
    progress.expect(drafts.len());
    let mut finished: Vec<_> = batches(drafts).par_bridge().flat_map_iter(finish).collect();
    finished.sort_by_cached_key(|(optimized, _)| place(optimized.context));
    finished.into_iter().unzip()
}

/// The optimizer and the code generator do not fit the processor's caches together, so each takes a batch in turn.
/// The largest functions go first, and batches shrink towards the end, so that no thread is left with much to do.
fn batches(mut drafts: Vec<Draft<'_>>) -> impl Iterator<Item = Vec<Draft<'_>>> {
    drafts.sort_by_cached_key(Draft::size);
    let mut left: usize = drafts.iter().map(Draft::size).sum();
    std::iter::from_fn(move || {
        let (wanted, mut batch) = (BATCH_SIZE.min(left / (4 * rayon::current_num_threads())), Vec::new());
        let goal = left - wanted;
        while let Some(draft) = drafts.pop_if(|_| batch.is_empty() || left > goal) {
            left -= draft.size();
            batch.push(draft);
        }
        Some(batch).filter(|batch| !batch.is_empty())
    })
}

impl Draft<'_> {
    /// About how much work is left.
    fn size(&self) -> usize {
        match &self.source {
            Source::Prepared(function, _) => function.insts.len(),
            Source::Recalled { .. } | Source::Finished(_) => 1,
        }
    }
}

impl<'bytes> Optimizer<'_, 'bytes> {
    fn spawn<'scope>(&'scope self, scope: &rayon::Scope<'scope>, contexts: Vec<ContextId>) {
        contexts.into_iter().for_each(|context| scope.spawn(move |scope| self.spawn(scope, self.draft(context))));
    }

    fn key(&self, context: ContextId) -> Option<CacheKey> {
        self.keys.as_ref().map(|keys| keys.key(context))
    }

    fn prepare(&self, context: ContextId) -> Box<Function> {
        Box::new(pit_optimize::prepare(Reader::new(self.job.spine, self.job.facts, context), self.job.options))
    }

    /// Gives the contexts that nothing had reached before this one.
    fn draft(&self, context: ContextId) -> Vec<ContextId> {
        let key = self.key(context);
        let (draft, leads) = key.as_ref().and_then(|key| self.recall(context, key)).unwrap_or_else(|| {
            let function = self.prepare(context);
            let leads = leads(&function);
            (self.draft_of(function, key), leads)
        });
        self.drafts.lock().expect(POISONED).push(draft);
        self.job.progress.advance();
        self.newly_found(&leads)
    }

    /// A function that need not wait for its callees goes on to the end, so that the link holds less IR at once.
    fn draft_of(&self, function: Box<Function>, key: Option<CacheKey>) -> Draft<'bytes> {
        let footprint =
            if self.job.options.optimize { Footprint::of(&function) } else { Footprint::empty(function.context) };
        if !footprint.callees.is_empty() {
            return Draft { footprint, source: Source::Prepared(function, key.map(Box::new)) };
        }
        let mut finished = self.complete(function, key, &footprint, &Summaries::default());
        self.compile(&mut finished.0);
        Draft { footprint, source: Source::Finished(finished) }
    }

    fn recall(&self, context: ContextId, key: &CacheKey) -> Option<(Draft<'bytes>, Vec<Symbol>)> {
        let (earlier, names) = (self.job.earlier?, Names { spine: self.job.spine, key });
        let bytes = earlier.memo(key.digest)?;
        let memo = postcard::from_bytes::<Memo<'_>>(bytes).ok().filter(|memo| earlier.code(memo.digest).is_some())?;
        let source = Source::Recalled {
            optimized: memo.optimized(names, context),
            callees: memo.summaries(),
            memo: (key.digest, bytes),
        };
        Some((Draft { footprint: memo.footprint(names, context), source }, memo.leads(names)))
    }

    fn newly_found(&self, symbols: &[Symbol]) -> Vec<ContextId> {
        let contexts = symbols.iter().flat_map(|symbol| code_behind(self.job.facts, symbol));
        contexts.filter(|context| !self.is_found[context.index()].swap(true, Ordering::Relaxed)).collect()
    }

    fn finish(&self, Draft { footprint, source }: Draft<'bytes>, summaries: &Summaries) -> Finished<'bytes> {
        self.job.progress.advance();
        let (function, key) = match source {
            Source::Finished(finished) => return finished,
            Source::Prepared(function, key) => (function, key.map(|key| *key)),
            Source::Recalled { optimized, callees, memo }
                if summaries.of_callees(&footprint).eq(callees.iter().copied()) =>
            {
                return (optimized, Some((memo.0, memo.1.into())));
            }
            Source::Recalled { .. } => (self.prepare(footprint.context), self.key(footprint.context)),
        };
        self.complete(function, key, &footprint, summaries)
    }

    fn complete(
        &self,
        mut function: Box<Function>,
        key: Option<CacheKey>,
        footprint: &Footprint,
        summaries: &Summaries,
    ) -> Finished<'bytes> {
        let remembered = key.map(|key| (key, leads(&function)));
        pit_optimize::finish(&mut function, summaries, self.job.options);
        let optimized = OptimizedFunction::new(function);
        let memo = remembered.map(|(key, leads)| {
            let memo = Memo::new(Names { spine: self.job.spine, key: &key }, &leads, footprint, summaries, &optimized);
            (key.digest, postcard::to_allocvec(&memo).expect("a memo is plain data").into())
        });
        (optimized, memo)
    }

    /// A function that was recalled has no IR, and its code is in the cache.
    fn compile(&self, optimized: &mut OptimizedFunction) {
        if optimized.ir.is_some() {
            self.job.compiler.compile(optimized);
        }
        if self.job.earlier.is_some() {
            optimized.ir = None;
        }
    }
}

/// The symbols that may lead to code.
fn leads(function: &Function) -> Vec<Symbol> {
    use Symbol::*;
    let is_lead = |symbol: &&Symbol| matches!(symbol, Code(_) | Shape(_) | FunctionShape(_) | StaticFunction(_));
    function.symbols.values().filter(is_lead).cloned().collect()
}

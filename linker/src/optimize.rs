//! Optimizes the functions that the root program reaches, or recalls what the last link made of them.
//!
//! A context that only dead code names is never looked at.

use std::borrow::Cow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::EntityRef;
use pit_facts::{Brief, Briefer, ContextId, Digest, Facts};
use pit_optimize::ir::{Function, Symbol};
use pit_optimize::{Footprint, Options, Summaries, Summary};
use pit_spine::Spine;
use rayon::prelude::*;

use crate::earlier::Earlier;
use crate::memo::{Memo, Names};
use crate::outline::Outline;

/// The code that a symbol is, or that it points to.
pub(crate) fn code_behind(facts: &Facts, symbol: &Symbol) -> Option<ContextId> {
    match *symbol {
        Symbol::Code(context) => Some(context),
        Symbol::FunctionShape(site) | Symbol::StaticFunction(site) => facts.site(site).entry,
        Symbol::Text(_) | Symbol::Key(_) | Symbol::Shape(_) | Symbol::Literals(_) | Symbol::Steps(_) => None,
    }
}

/// A memo's bytes, under the digest of its brief.
pub(crate) type PackedMemo<'bytes> = (Digest, Cow<'bytes, [u8]>);

/// A function as far as it can be taken without knowing what its callees do.
struct Draft<'bytes> {
    footprint: Footprint,
    source: Source<'bytes>,
}

enum Source<'bytes> {
    /// With its brief, if the link keeps memos.
    Prepared(Box<Function>, Option<Box<Brief>>),
    /// It is finished, provided that its callees still do as they did.
    Recalled { outline: Outline, callees: Vec<Summary>, memo: (Digest, &'bytes [u8]) },
}

struct Optimizer<'link, 'bytes> {
    spine: &'link Spine<'link>,
    facts: &'link Facts,
    options: &'link Options,
    memory: Option<(Briefer<'link>, &'link Earlier<'bytes>)>,
    is_found: Vec<AtomicBool>,
    drafts: Mutex<Vec<Draft<'bytes>>>,
}

/// The functions come in the order of the source. With `earlier`, each comes with a memo for the next link.
pub(crate) fn optimize<'bytes>(
    spine: &Spine<'_>,
    facts: &Facts,
    options: &Options,
    earlier: Option<&Earlier<'bytes>>,
) -> (Vec<Outline>, Vec<Option<PackedMemo<'bytes>>>) {
    let is_found = facts.contexts.keys().map(|_| AtomicBool::new(false)).collect();
    let memory = earlier.map(|earlier| (Briefer::new(spine, facts), earlier));
    let optimizer = Optimizer { spine, facts, options, memory, is_found, drafts: Mutex::default() };
    let mut pending = optimizer.newly_found(&[Symbol::StaticFunction(facts.root)]);
    // Fuel counts alike only in one order.
    if options.fuel.is_some() {
        while let Some(context) = pending.pop() {
            pending.extend(optimizer.draft(context));
        }
    } else {
        rayon::scope(|scope| optimizer.spawn(scope, pending));
    }
    let mut drafts = std::mem::take(&mut *optimizer.drafts.lock().expect("a panic has already ended the link"));
    drafts.sort_by_cached_key(|draft| (facts.contexts[draft.footprint.context].function, draft.footprint.context));
    let summaries = Summaries::new(drafts.iter().map(|draft| &draft.footprint));
    let batch = if options.fuel.is_some() { usize::MAX } else { 1 };
    drafts.into_par_iter().with_min_len(batch).map(|draft| optimizer.finish(draft, &summaries)).unzip()
}

impl<'bytes> Optimizer<'_, 'bytes> {
    fn spawn<'scope>(&'scope self, scope: &rayon::Scope<'scope>, contexts: Vec<ContextId>) {
        contexts.into_iter().for_each(|context| scope.spawn(move |scope| self.spawn(scope, self.draft(context))));
    }

    fn brief(&self, context: ContextId) -> Option<Brief> {
        self.memory.as_ref().map(|(briefer, _)| briefer.brief(context))
    }

    fn prepare(&self, context: ContextId) -> Box<Function> {
        Box::new(pit_optimize::prepare(self.spine, self.facts, self.options, context))
    }

    /// Gives the contexts that nothing had reached before this one.
    fn draft(&self, context: ContextId) -> Vec<ContextId> {
        let brief = self.brief(context);
        let (draft, leads) = brief.as_ref().and_then(|brief| self.recall(context, brief)).unwrap_or_else(|| {
            let function = self.prepare(context);
            let (footprint, leads) = (Footprint::of(&function), leads(&function));
            (Draft { footprint, source: Source::Prepared(function, brief.map(Box::new)) }, leads)
        });
        self.drafts.lock().expect("a panic has already ended the link").push(draft);
        self.newly_found(&leads)
    }

    fn recall(&self, context: ContextId, brief: &Brief) -> Option<(Draft<'bytes>, Vec<Symbol>)> {
        let (earlier, names) = (self.memory.as_ref()?.1, Names { spine: self.spine, brief });
        let bytes = earlier.get(brief.digest)?;
        let memo = postcard::from_bytes::<Memo<'_>>(bytes).ok().filter(|memo| earlier.has(memo.digest))?;
        let source = Source::Recalled {
            outline: memo.outline(names, context),
            callees: memo.summaries(),
            memo: (brief.digest, bytes),
        };
        Some((Draft { footprint: memo.footprint(names, context), source }, memo.leads(names)))
    }

    fn newly_found(&self, symbols: &[Symbol]) -> Vec<ContextId> {
        let contexts = symbols.iter().filter_map(|symbol| code_behind(self.facts, symbol));
        contexts.filter(|context| !self.is_found[context.index()].swap(true, Ordering::Relaxed)).collect()
    }

    fn finish(
        &self,
        Draft { footprint, source }: Draft<'bytes>,
        summaries: &Summaries,
    ) -> (Outline, Option<PackedMemo<'bytes>>) {
        let (mut function, brief) = match source {
            Source::Prepared(function, brief) => (function, brief.map(|brief| *brief)),
            Source::Recalled { outline, callees, memo }
                if summaries.of_callees(&footprint).eq(callees.iter().copied()) =>
            {
                return (outline, Some((memo.0, memo.1.into())));
            }
            Source::Recalled { .. } => (self.prepare(footprint.context), self.brief(footprint.context)),
        };
        let remembered = brief.map(|brief| (brief, leads(&function)));
        pit_optimize::finish(&mut function, summaries, self.options);
        let outline = Outline::new(function);
        let memo = remembered.map(|(brief, leads)| {
            let memo = Memo::new(Names { spine: self.spine, brief: &brief }, &leads, &footprint, summaries, &outline);
            (brief.digest, postcard::to_allocvec(&memo).expect("a memo is plain data").into())
        });
        (outline, memo)
    }
}

/// The symbols that may lead to code.
fn leads(function: &Function) -> Vec<Symbol> {
    let is_lead =
        |symbol: &&Symbol| matches!(symbol, Symbol::Code(_) | Symbol::FunctionShape(_) | Symbol::StaticFunction(_));
    function.symbols.values().filter(is_lead).cloned().collect()
}

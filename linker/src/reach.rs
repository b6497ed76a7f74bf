//! Prepares the functions that the root program reaches. A context that only dead code names is never looked at.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::EntityRef;
use pit_facts::{ContextId, Facts};
use pit_optimize::Options;
use pit_optimize::ir::{Function, Symbol};
use pit_spine::Spine;

/// The code that a symbol is, or that it points to.
pub(crate) fn code_behind(facts: &Facts, symbol: &Symbol) -> Option<ContextId> {
    match *symbol {
        Symbol::Code(context) => Some(context),
        Symbol::FunctionShape(site) | Symbol::StaticFunction(site) => facts.site(site).entry,
        Symbol::Text(_) | Symbol::Key(_) | Symbol::Shape(_) | Symbol::Literals(_) | Symbol::Steps(_) => None,
    }
}

struct Search<'link> {
    spine: &'link Spine<'link>,
    facts: &'link Facts,
    options: &'link Options,
    is_found: Vec<AtomicBool>,
    prepared: Mutex<Vec<Function>>,
}

/// The functions come in the order of the source.
pub(crate) fn prepare_reachable(spine: &Spine<'_>, facts: &Facts, options: &Options) -> Vec<Function> {
    let is_found = facts.contexts.keys().map(|_| AtomicBool::new(false)).collect();
    let search = Search { spine, facts, options, is_found, prepared: Mutex::default() };
    let mut pending = search.newly_found([Symbol::StaticFunction(facts.root)].iter());
    if options.fuel.is_some() {
        while let Some(context) = pending.pop() {
            pending.extend(search.prepare(context));
        }
    } else {
        rayon::scope(|scope| search.spawn(scope, pending));
    }
    let mut functions = search.prepared.into_inner().expect("a panic has already ended the link");
    functions.sort_unstable_by_key(|function| (facts.contexts[function.context].function, function.context));
    functions
}

impl Search<'_> {
    fn spawn<'scope>(&'scope self, scope: &rayon::Scope<'scope>, contexts: Vec<ContextId>) {
        contexts.into_iter().for_each(|context| scope.spawn(move |scope| self.spawn(scope, self.prepare(context))));
    }

    /// Gives the contexts that nothing had reached before this one.
    fn prepare(&self, context: ContextId) -> Vec<ContextId> {
        let function = pit_optimize::prepare(self.spine, self.facts, self.options, context);
        let found = self.newly_found(function.symbols.values());
        self.prepared.lock().expect("a panic has already ended the link").push(function);
        found
    }

    fn newly_found<'symbol>(&self, symbols: impl Iterator<Item = &'symbol Symbol>) -> Vec<ContextId> {
        let contexts = symbols.filter_map(|symbol| code_behind(self.facts, symbol));
        contexts.filter(|context| !self.is_found[context.index()].swap(true, Ordering::Relaxed)).collect()
    }
}

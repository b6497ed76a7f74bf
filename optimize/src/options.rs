//! Which passes run, and how closely their work is checked.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pit_profile::Counters;

macro_rules! passes {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// A rewrite that can be turned off. Each is in the module of its name.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Pass { $($(#[$doc])* $variant),* }

        impl Pass {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

passes! {
    /// Simplify an instruction from its arguments' definitions.
    Fold "fold",
    /// Reuse what a dominating instruction computed, loaded or checked.
    Reuse "reuse",
    /// Move invariant instructions out of loops.
    Hoist "hoist",
    /// Remove what does nothing.
    Prune "prune",
    /// Keep the words of objects that do not escape in registers.
    Escape "escape",
    /// Jump past a branch whose outcome a predecessor knows.
    Thread "thread",
    /// Use what a callee is known not to do.
    Effects "effects",
    /// Turn small diamonds into selections.
    Select "select",
    /// Remove branches on the data that a loop goes through.
    Predicate "predicate",
    /// Make one text of nested templates and sums.
    Join "join",
    /// Drop the checks that earlier ones imply.
    Prove "prove",
    /// Give a loop a copy in which its guesses are assumptions.
    Version "version",
    /// Test at the bottom of a loop.
    Rotate "rotate",
    /// Replace an instruction by cheaper ones.
    Reduce "reduce",
    /// Share one test for null along a chain of floats.
    Chain "chain",
}

#[derive(Default)]
pub struct Options {
    /// Without this, every value is a word, what the facts leave open is a call of the runtime, and no pass runs.
    pub optimize: bool,
    /// Have the finished code test all that was taken on trust.
    pub check_facts: bool,
    pub disabled: Vec<Pass>,
    /// Verify the IR after every pass.
    pub verify: bool,
    /// Also interpret it before and after every pass, and compare.
    pub compare: bool,
    /// How many more optional rewrites may be made. It counts alike only if functions come in one order.
    pub fuel: Option<AtomicU64>,
    /// Where the code counts what it does, if it is for training.
    pub counters: Option<Arc<Counters>>,
}

impl Options {
    pub(crate) fn is_enabled(&self, pass: Pass) -> bool {
        self.optimize && !self.disabled.contains(&pass)
    }

    /// Whether one more rewrite of this kind may be made. Asking uses up fuel.
    pub(crate) fn allows(&self, pass: Pass) -> bool {
        let burn =
            |fuel: &AtomicU64| fuel.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |fuel| fuel.checked_sub(1));
        self.is_enabled(pass) && self.fuel.as_ref().is_none_or(|fuel| burn(fuel).is_ok())
    }
}

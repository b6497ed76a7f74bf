//! Rewrites of the IR. Each leaves the function valid, with its order up to date.
//!
//! Each module but `simplify`, which walks the function for three others, and `idioms`, which serves `prove`, is a
//! [`Pass`](crate::Pass) of the same name. It opens with an example and says why it is sound, and it asks [`Options::allows`](crate::Options) before a rewrite.

mod chain;
mod effects;
mod escape;
pub(crate) mod fold;
mod hoist;
mod idioms;
mod join;
mod predicate;
mod prove;
mod prune;
mod reduce;
mod reuse;
mod rotate;
mod select;
mod simplify;
#[cfg(test)]
mod tests;
mod thread;
mod version;

pub(crate) use chain::chain;
pub(crate) use effects::effects;
pub(crate) use escape::escape;
pub(crate) use join::join;
pub(crate) use predicate::predicate;
pub(crate) use prove::prove;
pub(crate) use prune::prune;
pub(crate) use reduce::reduce;
pub(crate) use rotate::rotate;
pub(crate) use select::select;
pub(crate) use simplify::simplify;
pub(crate) use thread::thread;
pub(crate) use version::{connect, version};

//! Whole-program analysis, and the plan of clones and layouts that follows from it.
//!
//! One monotone worklist analysis interprets the program over [`Fact`]s, and finds the call graph as it goes. It looks
//! at each function in one or more [`Context`]s, which become its clones and its inlined copies, and it stands for all
//! the objects made at one place by a [`Site`]. What leaves the program's sight *escapes*: it is then assumed to be read,
//! written, frozen and called by anyone, so that doubt always ends in generic code.
//!
//! `solve` does the work, and leaves [`Facts`]. The optimizer reads those through a [`Reader`].

mod c;
mod context;
mod describe;
mod digest;
mod environment;
mod fact;
mod facts;
mod ids;
mod key;
mod layout;
mod numbers;
mod options;
mod reader;
mod reasons;
mod scope;
mod sets;
mod site;
mod solve;
mod table;
mod variables;
mod walk;

pub use context::{Context, Role};
pub use describe::Id;
pub use digest::{Digest, Gatherer};
pub use environment::{Environment, Member, Membership, Part, Word};
pub use fact::{Fact, NumberForm, TRACKED};
pub use facts::{Code, Facts};
pub use ids::{ContextId, LayoutId, Point, SiteId, SiteSet};
pub use key::{CacheKey, CacheKeys};
pub use layout::{Layout, Slot};
pub use options::Options;
pub use reader::{Callable, Convention, Fields, FunctionName, Objects, Reader, Signature};
pub use reasons::Refusal;
pub use site::{ArrayClass, Site, SiteKind, Traits};
pub use solve::{CASE_LIMIT, CLONE_LIMIT, HUGE, analyze, analyze_as_if_mended, analyze_with_guide};
pub use variables::Variables;
pub use walk::Walk;

//! What lies outside the process: streams, sockets, children and signals. docs/runtime.md describes the design.
//!
//! No operation here waits. One that would gives [`Setback::Blocked`], and the core modules try it again in the turn
//! that the scheduler gives them once something has changed.

pub mod addresses;
pub mod children;
pub mod handles;
pub mod http;
pub mod lookup;
mod orphans;
mod poller;
mod port;
pub mod signals;
pub mod sockets;
pub mod stream;

use crate::actors::Interest;
use crate::system::descriptors::Refusal;

/// Why an operation has no result.
#[derive(Clone, Copy)]
pub enum Setback {
    Blocked(Interest),
    Refused(Refusal),
    /// What is wrong, in our own words.
    Failed(&'static str),
    /// The peer has broken HTTP's rules, or one of our limits. A server answers with this status.
    Rejected(u16, &'static str),
}

pub type Attempt<T> = Result<T, Setback>;

impl From<Refusal> for Setback {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

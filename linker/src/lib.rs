//! The order of phases, the cache and publishing.

pub mod archives;
pub mod publish;

//! The order of phases, the cache and publishing.

//! The prelude and the core modules, as Pit source.

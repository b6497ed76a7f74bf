//! The packed, read-only program.

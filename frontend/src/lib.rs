//! Compiles one source text to one unit, or to diagnostics.

//! Rewrites one function at a time in a short-lived SSA form.

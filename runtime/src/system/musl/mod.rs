//! What a static image has in place of the parts of musl that are slow, and of the loader that it lacks.
//!
//! The linker prefers these to musl's functions of the same names, for musl itself and for the user's C too.

mod bytes;
mod checked;
mod heap;
mod loader;
mod malloc;
mod thread_cache;
mod wording;

pub(crate) use heap::trim;
pub(crate) use wording::usual_reason;

/// This must come before anything is allocated.
pub(crate) fn start() {
    thread_cache::start();
}

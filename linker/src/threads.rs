//! What the phases that use several threads have in common.

pub(crate) const POISONED: &str = "a panic has already ended the link";

/// Runs a serial phase on this thread, whose stack is the largest, while another thread does a chore.
pub fn beside<Main, Chore: Send>(main: impl FnOnce() -> Main, chore: impl FnOnce() -> Chore + Send) -> (Main, Chore) {
    if rayon::current_num_threads() == 1 {
        return (main(), chore());
    }
    let mut done = None;
    let outcome = rayon::in_place_scope(|scope| {
        scope.spawn(|_| done = Some(chore()));
        main()
    });
    (outcome, done.expect("a scope waits for its tasks"))
}

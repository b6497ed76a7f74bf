//! What must be done before the process ends, by parts of the runtime that an image need not have.

use core::sync::atomic::{AtomicPtr, Ordering};

/// In the order in which their steps are taken.
#[derive(Clone, Copy)]
pub enum Part {
    C,
    Refusals,
}

/// The actors that are in no turn, and will never take another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finished {
    Nobody,
    Root,
    Everybody,
}

/// Gives the status to end with in place of the one that it is given.
pub type Step = fn(i32, Finished) -> i32;

static STEPS: [AtomicPtr<Step>; 2] = [const { AtomicPtr::new(core::ptr::null_mut()) }; 2];

pub fn plan(part: Part, step: &'static Step) {
    // Seeing only one value ever stored, the compiler would call it directly from every image.
    STEPS[part as usize].store(core::hint::black_box(&raw const *step).cast_mut(), Ordering::Release);
}

/// Takes the steps that have been planned, and gives the status to end with.
pub fn run(status: i32, finished: Finished) -> i32 {
    // SAFETY: each pointer is null or to a static.
    let steps = STEPS.iter().filter_map(|step| unsafe { step.load(Ordering::Acquire).as_ref() });
    steps.fold(status, |status, step| step(status, finished))
}

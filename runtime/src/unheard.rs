//! Refusals of file operations whose reason the program has not asked for. Each is reported once it is too late to ask,
//! and the process then fails.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use core::sync::atomic::{AtomicPtr, Ordering};

use crate::epilogue::{self, Finished, Part};
use crate::output::{self, Stream};
use crate::system::Mutex;

struct Unheard {
    /// The report of each actor's latest refusal, by its creation number.
    reports: BTreeMap<u64, Vec<u8>>,
    has_reported: bool,
}

static UNHEARD: Mutex<Unheard> = Mutex::new(Unheard { reports: BTreeMap::new(), has_reported: false });

type Reporter = fn(RangeInclusive<u64>) -> bool;
/// Null until there has been a refusal, so that a program which uses no files links none of this.
static REPORTER: AtomicPtr<Reporter> = AtomicPtr::new(core::ptr::null_mut());

/// Keeps a report until the actor asks for the reason, or no longer can.
pub fn note(actor: u64, report: Vec<u8>) {
    static REPORT: Reporter = report_all;
    // Seeing only one value ever stored, the compiler would call it directly from every image.
    REPORTER.store(core::hint::black_box(&raw const REPORT).cast_mut(), Ordering::Release);
    epilogue::plan(Part::Refusals, &(final_status as _));
    UNHEARD.lock().reports.insert(actor, report);
}

pub fn forget(actor: u64) {
    UNHEARD.lock().reports.remove(&actor);
}

pub fn report(actor: u64) {
    // SAFETY: the pointer is null or to a static.
    if let Some(report) = unsafe { REPORTER.load(Ordering::Acquire).as_ref() } {
        report(actor..=actor);
    }
}

/// Reports all that are left, and gives the status to end with in place of this one.
fn final_status(status: i32, _: Finished) -> i32 {
    if report_all(0..=u64::MAX) && status == 0 { 1 } else { status }
}

/// Says whether anything has been reported so far.
fn report_all(actors: RangeInclusive<u64>) -> bool {
    let unheard = &mut *UNHEARD.lock();
    for (_, report) in unheard.reports.extract_if(actors, |_, _| true) {
        output::write(Stream::Error, &report);
        unheard.has_reported = true;
    }
    unheard.has_reported
}

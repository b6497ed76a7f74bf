//! Reads the file that a profiled image wrote.

use std::collections::BTreeMap;

use pit_abi::profile::Sample;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Cost;

/// The most points in the history of live memory.
const HISTORY_LIMIT: usize = 200;

/// What the samples of one [`Cost`] have in common. Addresses are as the file has them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Trace<'file> {
    pub actor: u64,
    pub program: u64,
    pub addresses: &'file [u64],
    /// For a tick, where the innermost function may return to. An allocation has none.
    pub return_address: Option<u64>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Moment {
    pub seconds: f64,
    pub live_bytes: u64,
}

pub struct Run<'file> {
    pub traces: Vec<(Trace<'file>, Cost)>,
    /// Processor time, up to the last sample.
    pub seconds: f64,
    /// What all actors held, each as of its last full collection.
    pub history: Vec<Moment>,
    /// When the most was live, which is when each cost's `live_bytes` were; and when its `earlier_live_bytes` were.
    pub peak: Option<Moment>,
    pub earlier: Option<Moment>,
}

/// One actor's live samples, each as the index of its trace and its bytes.
struct Census {
    actor: u64,
    objects: Vec<(usize, u64)>,
}

/// A sample that was cut short is left out.
pub fn read(mut words: &[u64]) -> Run<'_> {
    let mut run = Run { traces: Vec::new(), seconds: 0.0, history: Vec::new(), peak: None, earlier: None };
    let (mut indexes, mut allocations) = (FxHashMap::default(), FxHashMap::default());
    let (mut censuses, mut held, mut live_bytes) = (Vec::new(), FxHashMap::default(), 0);
    while let Some((&head, tail)) = words.split_first_chunk()
        && let Sample { kind, words: count, actor, program, amount, detail } = Sample::from_words(head)
        && let Some((body, tail)) = tail.split_at_checked(count as usize)
    {
        words = tail;
        let seconds = amount as f64 / 1e9;
        if kind == Sample::CENSUS {
            let objects: Vec<(usize, u64)> =
                body.iter().filter_map(|&it| allocations.get(&(actor, it)).copied()).collect();
            let bytes: u64 = objects.iter().map(|&(_, bytes)| bytes).sum();
            live_bytes = live_bytes + bytes - held.insert(actor, bytes).unwrap_or(0);
            censuses.push(Census { actor, objects });
            run.history.push(Moment { seconds, live_bytes });
            continue;
        }
        let trace = Trace { actor, program, addresses: body, return_address: (kind == Sample::TICK).then_some(detail) };
        let index = *indexes.entry(trace).or_insert_with(|| {
            run.traces.push((trace, Cost::default()));
            run.traces.len() - 1
        });
        if kind == Sample::TICK {
            run.traces[index].1.samples += 1;
            run.seconds = run.seconds.max(seconds);
        } else {
            run.traces[index].1.allocated_bytes += amount;
            allocations.insert((actor, detail), (index, amount));
        }
    }
    run.share_out(&censuses);
    run
}

impl Run<'_> {
    /// Gives each trace what it held at the peak, and half way there. The history has a moment for each census.
    fn share_out(&mut self, censuses: &[Census]) {
        let Some((peak, &moment)) = self.history.iter().enumerate().max_by_key(|(_, it)| it.live_bytes) else { return };
        let earlier = self.history[..peak].iter().rposition(|other| other.seconds <= moment.seconds / 2.0);
        (self.peak, self.earlier) = (Some(moment), earlier.map(|index| self.history[index]));
        let live_at = |last: usize| {
            let latest: BTreeMap<u64, &Census> =
                censuses[..=last].iter().map(|census| (census.actor, census)).collect();
            latest.into_values().flat_map(|census| &census.objects)
        };
        live_at(peak).for_each(|&(trace, bytes)| self.traces[trace].1.live_bytes += bytes);
        for &(trace, bytes) in earlier.into_iter().flat_map(live_at) {
            self.traces[trace].1.earlier_live_bytes += bytes;
        }
        let stretches = self.history.chunks(self.history.len().div_ceil(HISTORY_LIMIT));
        self.history = stretches.filter_map(|stretch| stretch.iter().copied().max_by_key(|it| it.live_bytes)).collect();
    }
}

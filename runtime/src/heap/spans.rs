//! Spans for large objects and nursery overflow, reused so that their pages stay mapped.

use alloc::vec::Vec;

use super::{poison, stress_interval};
use crate::system::memory::Span;

/// Enough for the temporaries of one nursery cycle, and few enough to search in order.
const SPARE_LIMIT: usize = 64;

#[derive(Default)]
pub struct Spares(Vec<Span>);

impl Spares {
    pub fn take(&mut self, size: usize) -> Span {
        // Four sizes to each power of two, so that similar requests share spans.
        let size = size.next_multiple_of(size.next_power_of_two().div_ceil(8));
        if let Some(index) = self.0.iter().rposition(|span| span.size() == size) {
            return self.0.swap_remove(index);
        }
        // Giving back as much as is asked for keeps spares from raising the peak.
        let mut released = 0;
        while released < size
            && let Some(span) = self.0.pop()
        {
            released += span.size();
        }
        let span = Span::new(size);
        span.prefer_huge_pages();
        span
    }

    #[inline(never)]
    pub fn give(&mut self, span: Span) {
        if stress_interval() != 0 {
            poison(span.start()..span.end());
        }
        if self.0.len() < SPARE_LIMIT {
            self.0.push(span);
        }
    }

    pub fn release(&mut self) {
        self.0 = Vec::new();
    }
}

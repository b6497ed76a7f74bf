//! Where a profiler hears of allocations. An image that has none pays one test on each slow path.

use core::sync::atomic::{AtomicPtr, Ordering};

use pit_abi::context::Context;

/// A profiler brings the limit down to a random point, so that the allocation which crosses it takes the slow path.
pub(crate) struct Sampler {
    /// The limit may have been set anew.
    pub arm: fn(&mut Sampling, &mut Context),
    /// An allocation of this size has passed the limit, which must now be the true one again.
    pub charge: fn(&mut Sampling, &mut Context, usize),
}

/// Null, or a `&'static Sampler`.
pub(crate) static SAMPLER: AtomicPtr<Sampler> = AtomicPtr::new(core::ptr::null_mut());

/// What a profiler keeps for one actor.
#[derive(Default)]
#[cfg_attr(not(feature = "compiled"), expect(dead_code))]
pub(crate) struct Sampling {
    /// The address whose allocation will be sampled. It is odd, so that no true limit equals it.
    pub point: usize,
    pub true_limit: usize,
    pub random_state: u64,
    /// The function of the actor's first turn.
    pub program: usize,
}

#[inline(always)]
fn sampler() -> Option<&'static Sampler> {
    // SAFETY: the pointer is null or that of a static.
    unsafe { SAMPLER.load(Ordering::Relaxed).as_ref() }
}

impl Sampling {
    #[inline(always)]
    pub fn arm(&mut self, context: &mut Context) {
        if let Some(sampler) = sampler() {
            (sampler.arm)(self, context);
        }
    }

    #[inline(always)]
    pub fn charge(&mut self, context: &mut Context, size: usize) {
        if let Some(sampler) = sampler() {
            (sampler.charge)(self, context, size);
        }
    }
}

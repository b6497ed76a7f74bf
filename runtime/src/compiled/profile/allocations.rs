//! Samples one actor's allocations, and follows the sampled objects through its collections.

use alloc::vec::Vec;

use pit_abi::context::Context;
use pit_abi::profile::{EVERY_ALLOCATION_VARIABLE, Sample};

use super::{Registers, record, stack, write};
use crate::heap::object::{FORWARDED, Object};
use crate::heap::sampling::Sampler;
use crate::system;

const MEAN_BYTES: f64 = (64 << 10) as f64;

pub(super) struct Allocations {
    actor: u64,
    program: usize,
    /// The mean distance between samples.
    mean: f64,
    /// The address whose allocation will be sampled. It is odd, so that no true limit equals it.
    point: usize,
    true_limit: usize,
    random_state: u64,
    /// The number of the last sample, and whether its object has yet to get a place.
    number: u64,
    is_unplaced: bool,
    /// The sampled objects that may be live, with their numbers. The old ones come first.
    objects: Vec<(Object, u64)>,
    old_count: usize,
    /// Whether the last census listed any.
    has_survivors: bool,
}

impl Allocations {
    pub fn new(actor: u64, program: usize) -> Self {
        let mean = if system::environment(EVERY_ALLOCATION_VARIABLE).is_some() { 0.0 } else { MEAN_BYTES };
        let (point, true_limit, number, is_unplaced, objects, old_count, has_survivors) = Default::default();
        let random_state = actor;
        Self {
            actor,
            program,
            mean,
            point,
            true_limit,
            random_state,
            number,
            is_unplaced,
            objects,
            old_count,
            has_survivors,
        }
    }

    fn restore_limit(&self, context: &mut Context) {
        if context.limit == self.point {
            context.limit = self.true_limit;
        }
    }

    #[inline(never)]
    fn sample(&mut self, bytes: u64) {
        self.number += 1;
        let frame = stack::frame_pointer();
        let here = Registers { instruction: Self::sample as *const () as usize, stack: frame, frame };
        let (actor, detail) = (self.actor, self.number);
        record(Sample { kind: Sample::ALLOCATION, actor, amount: bytes, detail, ..Sample::default() }, here);
    }

    fn take_census(&mut self) {
        if core::mem::replace(&mut self.has_survivors, !self.objects.is_empty()) || self.has_survivors {
            let (words, amount) = (self.objects.len() as u64, system::processor_nanoseconds());
            let head = Sample { kind: Sample::CENSUS, words, actor: self.actor, amount, ..Sample::default() };
            write(&Vec::from_iter(head.to_words().into_iter().chain(self.objects.iter().map(|&(_, number)| number))));
        }
    }
}

impl Sampler for Allocations {
    /// Distances are exponential, so drawing a new one at any time favours no allocation.
    fn arm(&mut self, context: &mut Context) {
        self.restore_limit(context);
        self.random_state = self.random_state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(0x1405_7B7E_F767_814F);
        let uniform = ((self.random_state >> 11) + 1) as f64 / (1u64 << 53) as f64;
        self.point = (context.top + (-libm::log(uniform) * self.mean) as usize) | 1;
        (self.true_limit, context.limit) = (context.limit, context.limit.min(self.point));
    }

    fn charge(&mut self, context: &mut Context, size: usize) {
        self.restore_limit(context);
        self.is_unplaced = context.top + size > self.point;
        if self.is_unplaced {
            let chance = -libm::expm1(-(size as f64) / self.mean);
            self.sample((size as f64 / chance) as u64);
        }
    }

    fn place(&mut self, context: &mut Context, object: Object) {
        if core::mem::take(&mut self.is_unplaced) {
            self.objects.push((object, self.number));
        }
        self.arm(context);
    }

    fn grow(&mut self, old: Object, new: Object, size: usize) {
        self.objects.iter_mut().filter(|(object, _)| *object == old).for_each(|(object, _)| *object = new);
        self.sample(size as u64);
        self.objects.push((new, self.number));
    }

    fn survey(&mut self, mark: u64, is_full: bool) {
        let doubtful = self.objects.split_off(if is_full { 0 } else { self.old_count });
        self.objects.extend(doubtful.into_iter().filter_map(|(object, number)| match object.has(FORWARDED) {
            true => Some((Object(object.header().payload() as usize), number)),
            false => object.has(mark).then_some((object, number)),
        }));
        self.old_count = self.objects.len();
        if is_full {
            self.take_census();
        }
    }

    fn program(&self) -> usize {
        self.program
    }
}

impl Drop for Allocations {
    fn drop(&mut self) {
        self.objects.clear();
        self.take_census();
    }
}

//! Darwin's queue of events.

use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};

use super::{Direction, Event};
use crate::library::files::File;
use crate::system::NANOSECONDS_PER_SECOND;
use crate::system::descriptors::{Answer, checked};

const BATCH: usize = 256;

pub struct Queue(File);

impl Queue {
    pub fn new() -> Answer<Self> {
        // SAFETY: the call gives a new descriptor.
        unsafe { File::from_new(checked(|| libc::kqueue())?).map(Self) }
    }

    pub fn add(&self, descriptor: c_int, token: usize, directions: &[Direction]) -> Answer<()> {
        directions.iter().try_for_each(|direction| {
            let filter = match direction {
                Direction::Read => libc::EVFILT_READ,
                Direction::Write => libc::EVFILT_WRITE,
            };
            let (ident, flags, udata) = (descriptor as usize, libc::EV_ADD | libc::EV_CLEAR, token as *mut _);
            let change = libc::kevent { ident, filter, flags, fflags: 0, data: 0, udata };
            // SAFETY: the call reads one change. With no room for events, it reports a failure as its own.
            checked(|| unsafe { libc::kevent(self.0.descriptor(), &change, 1, null_mut(), 0, null()) }).map(drop)
        })
    }

    pub fn wait(&self, nanoseconds: u64, mut report: impl FnMut(Event)) {
        let mut events = [MaybeUninit::<libc::kevent>::uninit(); BATCH];
        let limit = libc::timespec {
            tv_sec: (nanoseconds / NANOSECONDS_PER_SECOND) as _,
            tv_nsec: (nanoseconds % NANOSECONDS_PER_SECOND) as _,
        };
        // SAFETY: the call is told the size of the room.
        let count =
            unsafe { libc::kevent(self.0.descriptor(), null(), 0, events.as_mut_ptr().cast(), BATCH as c_int, &limit) };
        for event in &events[..count.max(0) as usize] {
            // SAFETY: the call filled in this many.
            let event = unsafe { event.assume_init() };
            report(Event {
                token: event.udata as usize,
                can_read: event.filter == libc::EVFILT_READ,
                can_write: event.filter == libc::EVFILT_WRITE,
                has_ended: event.flags & libc::EV_EOF != 0,
            });
        }
    }
}

//! Linux's queue of events.

use core::ffi::c_int;
use core::mem::MaybeUninit;

use super::{Direction, Event};
use crate::library::files::File;
use crate::system::descriptors::{Answer, Refusal, checked};

const BATCH: usize = 256;

pub struct Queue(File);

impl Queue {
    pub fn new() -> Answer<Self> {
        // SAFETY: the call gives a new descriptor.
        unsafe { File::from_new(checked(|| libc::epoll_create1(libc::EPOLL_CLOEXEC))?).map(Self) }
    }

    pub fn add(&self, descriptor: c_int, token: usize, directions: &[Direction]) -> Answer<()> {
        let events = directions.iter().fold(libc::EPOLLET, |events, direction| match direction {
            Direction::Read => events | libc::EPOLLIN | libc::EPOLLRDHUP,
            Direction::Write => events | libc::EPOLLOUT,
        });
        let mut event = libc::epoll_event { events: events as u32, u64: token as u64 };
        // SAFETY: the call only reads the event.
        let mut control =
            |verb| checked(|| unsafe { libc::epoll_ctl(self.0.descriptor(), verb, descriptor, &mut event) });
        match control(libc::EPOLL_CTL_ADD) {
            // An earlier copy of stdin had this number, and stays registered for as long as stdin is open.
            Err(Refusal(libc::EEXIST)) => control(libc::EPOLL_CTL_MOD),
            answer => answer,
        }
        .map(drop)
    }

    pub fn wait(&self, nanoseconds: u64, mut report: impl FnMut(Event)) {
        let mut events = [MaybeUninit::<libc::epoll_event>::uninit(); BATCH];
        let milliseconds = nanoseconds.div_ceil(1_000_000).min(c_int::MAX as u64) as c_int;
        // SAFETY: the call is told the size of the room.
        let count =
            unsafe { libc::epoll_wait(self.0.descriptor(), events.as_mut_ptr().cast(), BATCH as c_int, milliseconds) };
        for event in &events[..count.max(0) as usize] {
            // SAFETY: the call filled in this many.
            let event = unsafe { event.assume_init() };
            let has = |flags| event.events as c_int & (flags | libc::EPOLLERR | libc::EPOLLHUP) != 0;
            report(Event {
                token: event.u64 as usize,
                can_read: has(libc::EPOLLIN | libc::EPOLLRDHUP),
                can_write: has(libc::EPOLLOUT),
                has_ended: has(libc::EPOLLRDHUP),
            });
        }
    }
}

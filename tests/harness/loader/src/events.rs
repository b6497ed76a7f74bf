//! A kqueue, made of an epoll.

use core::ffi::c_int;

use crate::errno::reported;

const READ: i16 = -1;
const WRITE: i16 = -2;
const ADD_AND_CLEAR: u16 = 0x21;
const END_OF_FILE: u16 = 0x8000;
const BATCH: usize = 64;

#[repr(C, packed(4))]
#[derive(Clone, Copy, Default)]
pub struct Event {
    identifier: usize,
    filter: i16,
    flags: u16,
    filter_flags: u32,
    data: isize,
    token: u64,
}

const _: () = assert!(size_of::<Event>() == 32);

pub extern "C" fn kqueue() -> c_int {
    // SAFETY: the call has no preconditions.
    reported(unsafe { libc::epoll_create1(libc::EPOLL_CLOEXEC) })
}

pub unsafe extern "C" fn kevent(
    queue: c_int,
    change: Option<&Event>,
    change_count: c_int,
    events: *mut Event,
    room: c_int,
    limit: Option<&libc::timespec>,
) -> c_int {
    match (change, change_count, room, limit) {
        (Some(change), 1, 0, _) => add(queue, *change),
        (_, 0, 2.., Some(limit)) => {
            // SAFETY: the image's promise.
            wait(queue, unsafe { core::slice::from_raw_parts_mut(events, room as usize) }, limit)
        }
        _ => panic!("this use of kevent has no translation"),
    }
}

fn add(queue: c_int, Event { identifier, filter, flags, token, .. }: Event) -> c_int {
    const READING: c_int = libc::EPOLLIN | libc::EPOLLRDHUP;
    assert!(flags == ADD_AND_CLEAR && matches!(filter, READ | WRITE), "this change to a kqueue has no translation");
    let control = |verb, events: c_int| {
        let mut event = libc::epoll_event { events: (events | libc::EPOLLET) as u32, u64: token };
        // SAFETY: the call only reads the event, and the address is that of this thread's own variable.
        unsafe { (libc::epoll_ctl(queue, verb, identifier as c_int, &mut event), *libc::__errno_location()) }
    };
    match control(libc::EPOLL_CTL_ADD, if filter == READ { READING } else { libc::EPOLLOUT }) {
        // A descriptor's two filters are one entry here.
        (..0, libc::EEXIST) => reported(control(libc::EPOLL_CTL_MOD, READING | libc::EPOLLOUT).0),
        // A kqueue takes a file on a disk.
        (..0, libc::EPERM) => 0,
        (result, _) => reported(result),
    }
}

fn wait(queue: c_int, room: &mut [Event], limit: &libc::timespec) -> c_int {
    let mut found = [libc::epoll_event { events: 0, u64: 0 }; BATCH];
    let milliseconds = limit.tv_sec * 1000 + (limit.tv_nsec + 999_999) / 1_000_000;
    // SAFETY: the call is told of no more room than there is.
    let count = unsafe {
        libc::epoll_wait(queue, found.as_mut_ptr(), BATCH.min(room.len() / 2) as c_int, milliseconds as c_int)
    };
    let Ok(count) = usize::try_from(count) else { return reported(count) };
    let translated = found[..count].iter().flat_map(|&event| {
        let has = move |flags| event.events as c_int & (flags | libc::EPOLLERR | libc::EPOLLHUP) != 0;
        let filters = [(READ, libc::EPOLLIN, libc::EPOLLRDHUP), (WRITE, libc::EPOLLOUT, 0)];
        filters.into_iter().filter(move |&(_, ready, _)| has(ready)).map(move |(filter, _, end)| Event {
            filter,
            flags: if has(end) { END_OF_FILE } else { 0 },
            token: event.u64,
            ..Event::default()
        })
    });
    room.iter_mut().zip(translated).map(|(place, event)| *place = event).count() as c_int
}

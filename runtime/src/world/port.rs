//! A descriptor whose operations say when they would block.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicI32, Ordering};

use super::Setback;
use super::poller::{self, Direction, Watch};
use crate::library::files::File;
use crate::library::reader::Input;
use crate::system::descriptors::{self, Answer, LARGEST_TRANSFER, Refusal, checked};

/// The most that one read takes.
const PIECE: usize = 64 << 10;
pub const WOULD_BLOCK: Refusal = Refusal(libc::EAGAIN);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Its own calls pass by the checks that the system makes for files.
    Socket,
    Plain,
    /// It may block, so a read must ask first.
    Foreign,
}

pub struct Port {
    file: File,
    /// There is none for a file on a disk, which is always ready.
    watch: Option<Watch>,
    kind: Kind,
    /// For each direction, the source's count before the latest try, and whether that try used up what there was.
    tries: [(u32, bool); 2],
}

impl Port {
    /// For a socket that does not block.
    pub fn socket(file: File, directions: &[Direction]) -> Answer<Self> {
        Self::watched(file, Kind::Socket, directions)
    }

    /// For an end of a pipe that does not block.
    pub fn pipe(file: File, direction: Direction) -> Answer<Self> {
        Self::watched(file, Kind::Plain, &[direction])
    }

    fn watched(file: File, kind: Kind, directions: &[Direction]) -> Answer<Self> {
        allow_descriptors_past(file.descriptor());
        Ok(Self { watch: Some(Watch::new(&file, directions)?), file, kind, tries: [(0, false); 2] })
    }

    /// For reading a descriptor of any kind, without changing it for those who share it.
    pub fn foreign(file: File) -> Answer<Self> {
        let watch = match Watch::new(&file, &[Direction::Read]) {
            // These are how the two systems say that they cannot watch this kind of file.
            Err(Refusal(libc::EPERM | libc::EINVAL | libc::ENODEV)) => None,
            watch => Some(watch?),
        };
        let kind = if watch.is_some() { Kind::Foreign } else { Kind::Plain };
        Ok(Self { file, kind, watch, tries: [(0, false); 2] })
    }

    /// Makes a call on the descriptor, unless nothing has happened since the last one found it not ready.
    pub fn attempt<T>(&mut self, direction: Direction, call: impl FnOnce(c_int) -> Answer<T>) -> Answer<T> {
        let Some(watch) = &self.watch else { return call(self.file.descriptor()) };
        let (events, latest) = (watch.source(direction).events(), &mut self.tries[direction as usize]);
        if *latest == (events, true) {
            return Err(WOULD_BLOCK);
        }
        let answer = call(self.file.descriptor());
        *latest = (events, matches!(answer, Err(WOULD_BLOCK)));
        answer
    }

    /// Makes the next read ask the system, which may know more than the poller has yet heard.
    pub fn look_afresh(&mut self) {
        self.tries[Direction::Read as usize].1 = false;
    }

    /// What it means that the latest try in a direction was refused.
    pub fn setback(&self, direction: Direction, refusal: Refusal) -> Setback {
        match &self.watch {
            Some(watch) if refusal == WOULD_BLOCK => {
                Setback::Blocked(poller::interest(watch.source(direction), self.tries[direction as usize].0))
            }
            _ => Setback::Refused(refusal),
        }
    }

    pub fn descriptor(&self) -> c_int {
        self.file.descriptor()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Answer<usize> {
        let (kind, size) = (self.kind, bytes.len().min(LARGEST_TRANSFER));
        self.attempt(Direction::Write, |fd| match kind {
            Kind::Socket => {
                // SAFETY: the call reads only within the slice.
                checked(|| unsafe { libc::send(fd, bytes.as_ptr().cast(), size, 0) }).map(isize::cast_unsigned)
            }
            Kind::Plain | Kind::Foreign => descriptors::write_now(fd, bytes),
        })
    }
}

impl Input for Port {
    fn read_more(&mut self, buffer: &mut Vec<u8>) -> Answer<usize> {
        let kind = self.kind;
        let count = self.attempt(Direction::Read, |fd| read_piece(fd, kind, buffer))?;
        // A short read has emptied a socket or a pipe, which saves the call that would say so.
        if (1..PIECE).contains(&count)
            && kind != Kind::Foreign
            && self.watch.as_ref().is_some_and(|watch| !watch.has_ended())
        {
            self.tries[Direction::Read as usize].1 = true;
        }
        Ok(count)
    }
}

/// Reading to the stack leaves a connection with a buffer no larger than what it was sent. So large a frame is slow to
/// enter, which a try that makes no call is spared.
#[inline(never)]
fn read_piece(fd: c_int, kind: Kind, buffer: &mut Vec<u8>) -> Answer<usize> {
    let mut room = [MaybeUninit::<u8>::uninit(); PIECE];
    // SAFETY: there is one entry.
    let ask = || unsafe { libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, 0) };
    let count = match kind {
        // SAFETY: the call writes only within the room.
        Kind::Socket => checked(|| unsafe { libc::recv(fd, room.as_mut_ptr().cast(), PIECE, 0) })?.cast_unsigned(),
        Kind::Foreign if checked(ask)? == 0 => return Err(WOULD_BLOCK),
        Kind::Plain | Kind::Foreign => descriptors::read_now(fd, &mut room)?,
    };
    // SAFETY: the read filled this many.
    buffer.extend_from_slice(unsafe { room[..count].assume_init_ref() });
    Ok(count)
}

/// The usual limit on descriptors is low for the sake of `select`. It is doubled whenever half of it is in use.
fn allow_descriptors_past(descriptor: c_int) {
    static NEXT_LOOK: AtomicI32 = AtomicI32::new(0);
    if descriptor < NEXT_LOOK.load(Ordering::Relaxed) {
        return;
    }
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are to a local of the right type.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
        if descriptor as libc::rlim_t >= limit.rlim_cur / 2 {
            limit.rlim_cur = limit.rlim_max.min(2 * limit.rlim_cur);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
    let half = if limit.rlim_cur == limit.rlim_max { libc::rlim_t::MAX } else { limit.rlim_cur / 2 };
    NEXT_LOOK.store(half.try_into().unwrap_or(c_int::MAX), Ordering::Relaxed);
}

//! TCP and Unix sockets.

use alloc::collections::VecDeque;
use core::ffi::{CStr, c_int};

use super::Attempt;
use super::addresses::Address;
use super::poller::Direction;
use super::port::{Port, WOULD_BLOCK};
use super::stream::Stream;
use crate::library::files::{self, File, Status};
use crate::system::descriptors::{Answer, Refusal, checked};

/// The system lowers this to its own limit.
const BACKLOG: usize = 65_535;

/// A new descriptor for a socket, which does not block and which no child inherits.
///
/// # Safety
/// Nothing else may own the descriptor.
unsafe fn own(descriptor: c_int) -> Answer<File> {
    // SAFETY: the caller's promise.
    let file = unsafe { File::from_new(descriptor) }?;
    // Linux has been asked for both already. On Darwin, a child inherits only what it is given.
    #[cfg(target_os = "macos")]
    file.never_block()?;
    Ok(file)
}

const FLAGS: c_int = cfg_select! {
    target_os = "linux" => { libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC }
    _ => { 0 }
};

fn socket(address: &Address) -> Answer<File> {
    // SAFETY: the call gives a new descriptor.
    unsafe { own(checked(|| libc::socket(address.family(), libc::SOCK_STREAM | FLAGS, 0))?) }
}

/// An option is only refused for a connection that has already ended, which its next operation will report.
fn turn_on(socket: &File, level: c_int, option: c_int) {
    let on: c_int = 1;
    // SAFETY: the call is told the value's size.
    unsafe { libc::setsockopt(socket.descriptor(), level, option, (&raw const on).cast(), size_of_val(&on) as _) };
}

fn connection(socket: File, address: &Address) -> Answer<Stream> {
    if address.family() != libc::AF_UNIX {
        turn_on(&socket, libc::IPPROTO_TCP, libc::TCP_NODELAY);
    }
    Port::socket(socket, &[Direction::Read, Direction::Write]).map(Stream::new)
}

/// Begins to connect. [`Stream::confirm_connection`] says how that ends.
pub fn connect(address: &Address) -> Answer<Stream> {
    let socket = socket(address)?;
    // SAFETY: the descriptor is open, and the address has that length.
    match address.pass_to(|address, length| unsafe { libc::connect(socket.descriptor(), address, length) }) {
        Ok(()) | Err(Refusal(libc::EINPROGRESS)) => connection(socket, address),
        Err(refusal) => Err(refusal),
    }
}

impl Stream {
    pub fn confirm_connection(&mut self) -> Attempt<()> {
        let port = self.reader.input();
        let answer = port.attempt(Direction::Write, |socket| {
            // SAFETY: the descriptor is open, and the call is told the size of the room.
            let peer = Address::filled_by(|address, length| unsafe { libc::getpeername(socket, address, length) });
            let Err(refusal) = peer else { return Ok(()) };
            let (mut error, mut size): (c_int, _) = (0, size_of::<c_int>() as libc::socklen_t);
            // SAFETY: as above.
            unsafe { libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_ERROR, (&raw mut error).cast(), &mut size) };
            Err(match (error, refusal) {
                (0, Refusal(libc::ENOTCONN)) => WOULD_BLOCK,
                (0, _) => refusal,
                _ => Refusal(error),
            })
        });
        answer.map_err(|refusal| port.setback(Direction::Write, refusal))
    }
}

pub struct Listener {
    /// There is none once it has stopped.
    port: Option<Port>,
    /// The connections that the system had accepted by then.
    last: VecDeque<(File, Address)>,
}

impl Listener {
    /// Gives the address too, in which the system has chosen any port of 0.
    pub fn new(address: &Address) -> Answer<(Self, Address)> {
        let socket = socket(address)?;
        let descriptor = socket.descriptor();
        // A server must be able to start again while its last connections linger.
        turn_on(&socket, libc::SOL_SOCKET, libc::SO_REUSEADDR);
        // SAFETY: the descriptor is open, and each call is told its address's size.
        let (bound, _) = unsafe {
            address.pass_to(|address, length| libc::bind(descriptor, address, length))?;
            checked(|| libc::listen(descriptor, BACKLOG as c_int))?;
            Address::filled_by(|address, length| libc::getsockname(descriptor, address, length))?
        };
        Ok((Self { port: Some(Port::socket(socket, &[Direction::Read])?), last: VecDeque::new() }, bound))
    }

    /// Takes the place of a socket that nobody listens on, but of no other file.
    pub fn at_path(path: &CStr) -> Answer<(Self, Address)> {
        let address = Address::unix(path.to_bytes())?;
        let is_stale = || {
            Status::of_link(path).is_ok_and(|status| status.mode & libc::S_IFMT == libc::S_IFSOCK)
                && matches!(connect(&address), Err(Refusal(libc::ECONNREFUSED)))
        };
        match Self::new(&address) {
            Err(Refusal(libc::EADDRINUSE)) if is_stale() => files::remove_file(path).and_then(|()| Self::new(&address)),
            answer => answer,
        }
    }

    /// The next connection and its peer, or nothing once the listener has stopped and given them all.
    pub fn accept(&mut self) -> Attempt<Option<(Stream, Address)>> {
        let next = match &mut self.port {
            Some(port) => {
                Some(port.attempt(Direction::Read, accept).map_err(|why| port.setback(Direction::Read, why))?)
            }
            None => self.last.pop_front(),
        };
        Ok(next.map(|(socket, peer)| connection(socket, &peer).map(|stream| (stream, peer))).transpose()?)
    }

    /// Refuses new connections, and says whether any are left to accept. Closing the socket alone would reset those.
    pub fn stop(&mut self) -> bool {
        if let Some(port) = self.port.take() {
            self.last.extend(core::iter::from_fn(|| accept(port.descriptor()).ok()).take(BACKLOG));
        }
        !self.last.is_empty()
    }
}

fn accept(listener: c_int) -> Answer<(File, Address)> {
    loop {
        // SAFETY: the call is told the size of the room.
        let accepted = Address::filled_by(|address, length| unsafe {
            cfg_select! {
                target_os = "linux" => { libc::accept4(listener, address, length, FLAGS) }
                _ => { libc::accept(listener, address, length) }
            }
        });
        match accepted {
            // That peer has given up already.
            Err(Refusal(libc::ECONNABORTED)) => {}
            // SAFETY: the call gave a new descriptor.
            _ => return accepted.and_then(|(peer, descriptor)| Ok((unsafe { own(descriptor) }?, peer))),
        }
    }
}

//! Looking up hosts. The system's resolver can only block, so it runs on helper threads that never run turns.
//!
//! The answer comes through a pipe, so waiting for it and cancelling it are as for any stream. It is a line for each
//! address, or else `!` and the reason.

use alloc::collections::VecDeque;
use alloc::ffi::CString;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::ffi::{CStr, c_void};
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};

use super::addresses::Address;
use super::poller::Direction;
use super::stream::Stream;
use crate::library::files::File;
use crate::system::Mutex;
use crate::system::descriptors::{Answer, Refusal, write_all};

const HELPER_LIMIT: usize = 16;

struct Helpers {
    questions: VecDeque<(CString, File)>,
    count: usize,
}

static HELPERS: Mutex<Helpers> = Mutex::new(Helpers { questions: VecDeque::new(), count: 0 });

pub fn begin(name: CString) -> Answer<Stream> {
    let (answer, pipe) = Stream::pipe(Direction::Read)?;
    let mut helpers = HELPERS.lock();
    if helpers.count < HELPER_LIMIT {
        let mut thread = MaybeUninit::uninit();
        // SAFETY: the handle is read only once the call has written it.
        match unsafe { libc::pthread_create(thread.as_mut_ptr(), null(), help, null_mut()) } {
            0 => {
                // SAFETY: as above.
                unsafe { libc::pthread_detach(thread.assume_init()) };
                helpers.count += 1;
            }
            error if helpers.count == 0 => return Err(Refusal(error)),
            _ => {}
        }
    }
    helpers.questions.push_back((name, pipe));
    Ok(answer)
}

extern "C" fn help(_: *mut c_void) -> *mut c_void {
    loop {
        let mut helpers = HELPERS.lock();
        let Some((name, pipe)) = helpers.questions.pop_front() else {
            helpers.count -= 1;
            return null_mut();
        };
        drop(helpers);
        // It fails only if the question has been withdrawn.
        _ = write_all(pipe.descriptor(), &mut &resolve(&name)[..]);
    }
}

fn resolve(name: &CStr) -> Vec<u8> {
    // SAFETY: hints of zeros are valid, the list is read only until it is freed, and any error has a C string.
    unsafe {
        let mut hints: libc::addrinfo = core::mem::zeroed();
        hints.ai_socktype = libc::SOCK_STREAM;
        let mut first = null_mut();
        match libc::getaddrinfo(name.as_ptr(), null(), &hints, &mut first) {
            0 => {}
            libc::EAI_SYSTEM => return [b"!", Refusal::last().reason()].concat(),
            error => return [b"!", CStr::from_ptr(libc::gai_strerror(error)).to_bytes()].concat(),
        }
        let entries = core::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref());
        let addresses = entries.filter_map(|entry| Address::copied(entry.ai_addr, entry.ai_addrlen).as_internet());
        let lines = addresses.flat_map(|address| (address.ip().to_string() + "\n").into_bytes()).collect();
        libc::freeaddrinfo(first);
        lines
    }
}

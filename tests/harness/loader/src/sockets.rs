//! Sockets and the resolver. Darwin's addresses start with a length and a family of a byte each.

use core::ffi::{c_char, c_int, c_void};
use core::ptr::{null, null_mut};

use libc::{sockaddr, sockaddr_storage, socklen_t};

use crate::errno::{reported, to_darwin};

/// Darwin's number and Linux's.
const FAMILIES: [(c_int, c_int); 3] = [(1, libc::AF_UNIX), (2, libc::AF_INET), (30, libc::AF_INET6)];
const SOCKET_LEVEL: c_int = 0xFFFF;

fn linux_family(family: c_int) -> c_int {
    FAMILIES.iter().find(|pair| pair.0 == family).expect("this family has no translation").1
}

/// Rewrites the start of one of Linux's addresses.
unsafe fn to_darwin_address(address: *mut sockaddr, length: socklen_t) {
    // SAFETY: the caller has an address there.
    unsafe {
        let family = FAMILIES.iter().find(|pair| pair.1 == (*address).sa_family.into()).map_or(0, |pair| pair.0);
        address.cast::<[u8; 2]>().write([length as u8, family as u8]);
    }
}

pub extern "C" fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int {
    assert_eq!(kind, libc::SOCK_STREAM, "Darwin has no flags in a socket's type");
    // SAFETY: the call has no preconditions.
    reported(unsafe { libc::socket(linux_family(family), kind | libc::SOCK_CLOEXEC, protocol) })
}

macro_rules! reading_address {
    ($($name:ident),*) => {$(
        pub unsafe extern "C" fn $name(socket: c_int, address: *const u8, length: socklen_t) -> c_int {
            assert!(length as usize <= size_of::<sockaddr_storage>());
            // SAFETY: the image vouches for its address, which fits the copy.
            unsafe {
                assert_eq!(socklen_t::from(*address), length, "an address lacks its length");
                let mut copy: sockaddr_storage = core::mem::zeroed();
                (&raw mut copy).cast::<u8>().copy_from(address, length as usize);
                copy.ss_family = linux_family((*address.add(1)).into()) as _;
                reported(libc::$name(socket, (&raw const copy).cast(), length))
            }
        }
    )*};
}

reading_address!(bind, connect);

macro_rules! giving_address {
    ($($name:ident = $linux:ident($($flags:expr)?)),*) => {$(
        pub unsafe extern "C" fn $name(socket: c_int, address: *mut sockaddr, length: *mut socklen_t) -> c_int {
            // SAFETY: the image's promise.
            unsafe {
                let result = reported(libc::$linux(socket, address, length $(, $flags)?));
                if result >= 0 {
                    to_darwin_address(address, *length);
                }
                result
            }
        }
    )*};
}

giving_address!(accept = accept4(libc::SOCK_CLOEXEC), getpeername = getpeername(), getsockname = getsockname());

pub unsafe extern "C" fn setsockopt(
    socket: c_int,
    level: c_int,
    option: c_int,
    value: *const c_void,
    size: socklen_t,
) -> c_int {
    let (level, option) = match (level, option) {
        (SOCKET_LEVEL, 0x4) => (libc::SOL_SOCKET, libc::SO_REUSEADDR),
        (6, 0x1) => (libc::IPPROTO_TCP, libc::TCP_NODELAY),
        _ => panic!("this socket option has no translation"),
    };
    // SAFETY: the image's promise.
    reported(unsafe { libc::setsockopt(socket, level, option, value, size) })
}

pub extern "C" fn getsockopt(socket: c_int, level: c_int, option: c_int, error: &mut c_int, size: &mut u32) -> c_int {
    assert_eq!((level, option, *size), (SOCKET_LEVEL, 0x1007, 4), "this socket option has no translation");
    // SAFETY: the call is told the value's size.
    let result = unsafe { libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_ERROR, (&raw mut *error).cast(), size) };
    *error = to_darwin(*error);
    reported(result)
}

/// Linux has the last two pointers but one the other way round.
#[repr(C)]
pub struct AddressInfo {
    flags: c_int,
    family: c_int,
    kind: c_int,
    protocol: c_int,
    length: socklen_t,
    name: *mut c_void,
    address: *mut c_void,
    next: *mut Self,
}

/// Darwin's failures are positive where glibc's are negative.
const FAILURES: [(c_int, c_int); 3] = [(2, libc::EAI_AGAIN), (4, libc::EAI_FAIL), (8, libc::EAI_NONAME)];

/// Turns a list from either system's layout to the other's.
unsafe fn swap_pointers(mut list: *mut AddressInfo) {
    // SAFETY: the caller has a list there.
    while let Some(entry) = unsafe { list.as_mut() } {
        core::mem::swap(&mut entry.name, &mut entry.address);
        list = entry.next;
    }
}

pub unsafe extern "C" fn getaddrinfo(
    host: *const c_char,
    service: *const c_char,
    hints: &AddressInfo,
    list: &mut *mut AddressInfo,
) -> c_int {
    assert!(service.is_null() && (hints.flags, hints.family) == (0, 0), "this lookup has no translation");
    let mut first = null_mut();
    // SAFETY: the image vouches for its host and hints, whose pointers are null; the rest is glibc's own list.
    unsafe {
        let error = libc::getaddrinfo(host, null(), core::ptr::from_ref(hints).cast(), &mut first);
        if error != 0 {
            return FAILURES.iter().find(|pair| pair.1 == error).unwrap_or(&FAILURES[1]).0;
        }
        let entries = core::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref());
        entries.for_each(|entry| to_darwin_address(entry.ai_addr, entry.ai_addrlen));
        *list = first.cast();
        swap_pointers(*list);
    }
    0
}

pub unsafe extern "C" fn freeaddrinfo(list: *mut AddressInfo) {
    // SAFETY: the list came from `getaddrinfo`.
    unsafe {
        swap_pointers(list);
        libc::freeaddrinfo(list.cast());
    }
}

pub extern "C" fn gai_strerror(error: c_int) -> *const c_char {
    // SAFETY: any number may be asked about.
    unsafe { libc::gai_strerror(FAILURES.iter().find(|pair| pair.0 == error).map_or(error, |pair| pair.1)) }
}

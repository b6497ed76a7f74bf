//! The addresses of sockets, as the system lays them out.

use core::ffi::c_int;
use core::mem::{offset_of, zeroed};
use core::net::{IpAddr, SocketAddr};

use crate::system::descriptors::{Answer, Refusal, checked};

pub struct Address {
    storage: libc::sockaddr_storage,
    length: libc::socklen_t,
}

impl Address {
    fn empty() -> Self {
        // SAFETY: it holds only integers.
        Self { storage: unsafe { zeroed() }, length: size_of::<libc::sockaddr_storage>() as _ }
    }

    /// `T` must be the family's structure.
    fn of<T>(family: c_int, fill: impl FnOnce(&mut T)) -> Self {
        let mut address = Self { length: size_of::<T>() as _, ..Self::empty() };
        address.storage.ss_family = family as _;
        #[cfg(target_os = "macos")]
        (address.storage.ss_len = size_of::<T>() as u8);
        // SAFETY: the storage suits every family's structure, and those hold only integers.
        fill(unsafe { &mut *(&raw mut address.storage).cast() });
        address
    }

    pub fn internet(host: IpAddr, port: u16) -> Self {
        match host {
            IpAddr::V4(host) => Self::of(libc::AF_INET, |address: &mut libc::sockaddr_in| {
                (address.sin_port, address.sin_addr.s_addr) = (port.to_be(), host.to_bits().to_be());
            }),
            IpAddr::V6(host) => Self::of(libc::AF_INET6, |address: &mut libc::sockaddr_in6| {
                (address.sin6_port, address.sin6_addr.s6_addr) = (port.to_be(), host.octets());
            }),
        }
    }

    pub fn unix(path: &[u8]) -> Answer<Self> {
        if path.is_empty() {
            return Err(Refusal(libc::ENOENT));
        }
        if path.len() >= size_of::<libc::sockaddr_un>() - offset_of!(libc::sockaddr_un, sun_path) {
            return Err(Refusal(libc::ENAMETOOLONG));
        }
        Ok(Self::of(libc::AF_UNIX, |address: &mut libc::sockaddr_un| {
            address.sun_path.iter_mut().zip(path).for_each(|(place, &byte)| *place = byte as _);
        }))
    }

    /// Makes a call that fills in an address, and gives its result too.
    pub fn filled_by(call: impl Fn(*mut libc::sockaddr, *mut libc::socklen_t) -> c_int) -> Answer<(Self, c_int)> {
        let mut address = Self::empty();
        let result = checked(|| call((&raw mut address.storage).cast(), &raw mut address.length))?;
        Ok((address, result))
    }

    /// # Safety
    /// There must be an address of this length.
    pub unsafe fn copied(from: *const libc::sockaddr, length: libc::socklen_t) -> Self {
        let mut address = Self::empty();
        address.length = address.length.min(length);
        // SAFETY: both have this many bytes.
        unsafe { (&raw mut address.storage).cast::<u8>().copy_from(from.cast(), address.length as usize) };
        address
    }

    /// Makes a call that reads the address.
    pub fn pass_to(&self, call: impl Fn(*const libc::sockaddr, libc::socklen_t) -> c_int) -> Answer<()> {
        checked(|| call((&raw const self.storage).cast(), self.length)).map(drop)
    }

    pub fn family(&self) -> c_int {
        self.storage.ss_family.into()
    }

    /// The host and the port, unless it is a Unix socket's.
    pub fn as_internet(&self) -> Option<SocketAddr> {
        let storage = &raw const self.storage;
        match self.family() {
            libc::AF_INET => {
                // SAFETY: the family says which structure the storage holds.
                let address = unsafe { *storage.cast::<libc::sockaddr_in>() };
                Some((address.sin_addr.s_addr.to_ne_bytes(), u16::from_be(address.sin_port)).into())
            }
            libc::AF_INET6 => {
                // SAFETY: as above.
                let address = unsafe { *storage.cast::<libc::sockaddr_in6>() };
                Some((IpAddr::from(address.sin6_addr.s6_addr).to_canonical(), u16::from_be(address.sin6_port)).into())
            }
            _ => None,
        }
    }
}

//! Linux's build of a library stands in for the Mac's, since both systems pass fixed arguments alike.

use core::ffi::{CStr, c_void};

#[derive(Clone, Copy)]
pub struct Library(*mut c_void);

impl Library {
    /// For `/usr/lib/libz.1.dylib` this opens `libz.so`, or else the first of `libz.so.0` to `libz.so.9` that there is.
    pub fn standing_for(install_name: &CStr) -> Self {
        let file = install_name.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let stem = file.split(|&byte| byte == b'.').next().unwrap_or_default();
        let versions = [[0, 0]].into_iter().chain((b'0'..=b'9').map(|digit| [b'.', digit]));
        let open = |version: [u8; 2]| {
            let mut name = [0; 256];
            name.iter_mut().zip(stem.iter().chain(b".so").chain(&version)).for_each(|(to, from)| *to = *from);
            Self::open(CStr::from_bytes_until_nul(&name).ok()?)
        };
        versions.filter_map(open).next().unwrap_or_else(|| panic!("Library not loaded: {install_name:?}"))
    }

    pub fn open(name: &CStr) -> Option<Self> {
        // SAFETY: the name is a C string, and the library is one that the test has chosen.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW) };
        (!handle.is_null()).then_some(Self(handle))
    }

    /// `symbol` has Mach-O's underscore.
    pub fn address(self, symbol: &CStr) -> Option<usize> {
        let name = symbol.to_bytes_with_nul().strip_prefix(b"_")?;
        // SAFETY: the library is never closed, and the name ends with a NUL.
        let address = unsafe { libc::dlsym(self.0, name.as_ptr().cast()) };
        (!address.is_null()).then_some(address as usize)
    }
}

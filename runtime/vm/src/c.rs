//! Calls of C, through the system's loader and libffi.

use std::ffi::{CStr, CString, c_void};

use libffi::middle::{Arg, Cif, CodePtr, Ret, Type as FfiType};
use pit_abi::Value;
use pit_abi::c::{PARAMETER_LIMIT, Signature, Type};
use pit_unit_format::{Library, Linkage};
use smallvec::SmallVec;

/// The triple of the images that this process could run.
fn host_triple() -> String {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    format!("{}-{system}", std::env::consts::ARCH)
}

/// Where a function is, or why it cannot be called. One that no library lists is the system's.
pub(crate) fn address(libraries: &[&Library], symbol: &str) -> Result<*mut c_void, String> {
    let library = Library::providing(libraries, symbol);
    let (triple, name) = (host_triple(), library.map_or("", |library| &library.name));
    let file = match library.map_or(Some(Linkage::System), |library| library.linkage(&triple)) {
        Some(Linkage::System) if cfg!(target_os = "macos") => "/usr/lib/libSystem.B.dylib",
        // The loader also looks in what a library needs, and this one needs the C library.
        Some(Linkage::System) => "libm.so.6",
        Some(Linkage::Shared(file)) => file,
        Some(Linkage::Static(_)) => library.and_then(|library| library.shared(&triple)).ok_or_else(|| {
            format!("`--vm` needs a shared library, and the manifest has only archives for the C library `{name}`")
        })?,
        None => return Err(format!("the manifest does not say where the C library `{name}` is for {triple}")),
    };
    // A static executable has no names for the loader to find, and a library would bring it a second C library.
    // SAFETY: the name is terminated.
    if unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"dlopen".as_ptr()) }.is_null() {
        return Err(format!("cannot call {symbol}: this pit is static and cannot load libraries, so leave out `--vm`"));
    }
    let [file, symbol] = [file, symbol].map(|name| CString::new(name).expect("a manifest's names have no NUL"));
    // SAFETY: the names are terminated, and the root manifest allows the library's code to run. It is never closed.
    let address = unsafe {
        let library = libc::dlopen(file.as_ptr(), libc::RTLD_LAZY);
        if library.is_null() { library } else { libc::dlsym(library, symbol.as_ptr()) }
    };
    if !address.is_null() {
        return Ok(address);
    }
    // SAFETY: the loader gives null or a text that lasts until this thread next calls it.
    let reason = unsafe { libc::dlerror().as_ref().map(|reason| CStr::from_ptr(reason).to_string_lossy()) };
    Err(format!("cannot call {}: {}", symbol.to_string_lossy(), reason.unwrap_or_default()))
}

/// A function that is ready to be called.
pub(crate) struct Callee {
    address: CodePtr,
    signature: Signature,
    interface: Cif,
}

fn ffi_type(ty: Type) -> FfiType {
    match ty {
        Type::Int8 => FfiType::i8(),
        Type::Uint8 => FfiType::u8(),
        Type::Int16 => FfiType::i16(),
        Type::Uint16 => FfiType::u16(),
        Type::Int32 => FfiType::i32(),
        Type::Uint32 => FfiType::u32(),
        Type::Int64 => FfiType::i64(),
        Type::Uint64 => FfiType::u64(),
        Type::Float => FfiType::f32(),
        Type::Double => FfiType::f64(),
        Type::Blob | Type::Handle => FfiType::pointer(),
        Type::Void => FfiType::void(),
    }
}

impl Callee {
    pub fn new(address: *mut c_void, signature: Signature) -> Self {
        let (parameters, result) = (Vec::from_iter(signature.parameters().map(ffi_type)), ffi_type(signature.result()));
        let interface = match signature.fixed() {
            Some(fixed) => Cif::new_variadic(parameters, fixed, result),
            None => Cif::new(parameters, result),
        };
        Self { address: CodePtr(address), signature, interface }
    }

    #[inline(never)]
    pub fn call(&self, arguments: impl Iterator<Item = Value>) -> Value {
        // Every target is little-endian, so a word's address is also that of a narrower number in its low end.
        let bits = |(ty, value)| pit_runtime::argument_bits(ty, value);
        let words: SmallVec<[u64; PARAMETER_LIMIT]> = self.signature.parameters().zip(arguments).map(bits).collect();
        let (arguments, mut result) = (words.iter().map(Arg::new).collect::<SmallVec<[_; PARAMETER_LIMIT]>>(), 0u64);
        // SAFETY: the declaration is trusted, the arguments have been checked against it, and nothing has collected
        // since the addresses among them were taken.
        unsafe { self.interface.call_return_into(self.address, &arguments, Ret::new(&mut result)) };
        self.signature.result().decode(result)
    }
}

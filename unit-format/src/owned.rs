//! A validated unit together with the memory that holds it.

use std::ops::Range;
use std::sync::Arc;

use memmap2::Mmap;

use crate::{OpenError, Unit};

/// Validated once, when it is made. Viewing it and cloning it cost nothing that grows with its size.
#[derive(Clone)]
pub struct OwnedUnit {
    /// Both borrow from `_storage`, and are lent only for as long as `self` is.
    view: Unit<'static>,
    bytes: &'static [u8],
    _storage: Arc<dyn Send + Sync>,
}

impl OwnedUnit {
    /// Copies and checks bytes from outside this process, so refuses a built-in unit.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, OpenError> {
        let mut words = vec![0u64; bytes.len().div_ceil(size_of::<u64>())];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        Self::new(Arc::new(words), |words| &bytemuck::cast_slice(words)[..bytes.len()], Unit::open)
    }

    /// Checks the part of a mapped file at `range`, which must start at a multiple of eight. It may be a built-in unit,
    /// so this is only for the cache, which is trusted with whole executables too.
    pub fn from_cache(map: Arc<Mmap>, range: Range<usize>) -> Result<Self, OpenError> {
        Self::new(map, |map| map.get(range).unwrap_or_default(), Unit::open_trusted)
    }

    pub(crate) fn from_built(words: Vec<u64>) -> Result<Self, OpenError> {
        Self::new(Arc::new(words), |words| bytemuck::cast_slice(words), Unit::open_trusted)
    }

    fn new<Storage: Send + Sync + 'static>(
        storage: Arc<Storage>,
        select: impl FnOnce(&Storage) -> &[u8],
        open: fn(&'static [u8]) -> Result<Unit<'static>, OpenError>,
    ) -> Result<Self, OpenError> {
        // SAFETY: what an `Arc` holds neither moves nor changes, and the result keeps the `Arc` for as long as it
        // keeps this borrow, which it lends with its own lifetime only.
        let bytes: &'static [u8] = unsafe { &*std::ptr::from_ref(select(&storage)) };
        Ok(Self { view: open(bytes)?, bytes, _storage: storage })
    }

    pub fn view(&self) -> Unit<'_> {
        self.view
    }

    /// The contents of its `.pitu` file. Their length is a multiple of eight.
    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }
}

//! Makes the shapes that a profile has seen in data, before any data arrives, so that code can test for their addresses.

use core::ptr::from_ref;
use core::slice;
use core::sync::atomic::Ordering;

use pit_abi::training::ExpectedShape;

use crate::shapes;

unsafe extern "C" {
    static pit_expected_shapes: ExpectedShape;
}

/// The cache makes each, as it would have later. So a cell never names a shape that a record could not really have.
#[unsafe(no_mangle)]
extern "C" fn pit_expect_shapes() {
    let mut next = &raw const pit_expected_shapes;
    // SAFETY: the linker wrote the list and its keys, in read-only memory.
    unsafe {
        while let ExpectedShape { cell: Some(cell), keys, key_count, flags } = *next {
            if let Some(shape) =
                shapes::cached_with_flags(slice::from_raw_parts(keys, key_count).iter().copied(), flags)
            {
                cell.store(from_ref(shape) as usize, Ordering::Relaxed);
            }
            next = next.add(1);
        }
    }
}

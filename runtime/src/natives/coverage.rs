//! The counters of `pit test --coverage`. They are in a file that every test's process maps, so that nothing needs to be
//! written out at the end, and nothing is lost however a process ends.

use core::ptr::null_mut;
use core::sync::atomic::{AtomicU64, Ordering};

use pit_abi::Value;
use pit_abi::profile::COUNTERS_VARIABLE;

use crate::system::{self, Mutex};
use crate::{Actor, Outcome};

pub fn count_line(_: &mut Actor, counter: Value) -> Outcome {
    static COUNTERS: Mutex<Option<&[AtomicU64]>> = Mutex::new(None);
    let counters = *COUNTERS.lock().get_or_insert_with(map_counters);
    if let Some(counter) = counter.as_number().and_then(|index| counters.get(index as usize)) {
        counter.fetch_add(1, Ordering::Relaxed);
    }
    Ok(Value::NULL)
}

#[cold]
pub(crate) fn map_counters() -> &'static [AtomicU64] {
    let path = system::environment(COUNTERS_VARIABLE).unwrap_or(b"\0");
    // SAFETY: the environment's bytes end with a zero. The mapping is aligned to a page, is as long as the file, and is
    // never removed; `pit` does not shorten the file meanwhile.
    unsafe {
        let file = libc::open(path.as_ptr().cast(), libc::O_RDWR);
        let size = libc::lseek(file, 0, libc::SEEK_END) as usize;
        let start = libc::mmap(null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED, file, 0);
        if start == libc::MAP_FAILED {
            system::fail(&[b"the file of counters cannot be opened"]);
        }
        libc::close(file);
        core::slice::from_raw_parts(start.cast(), size / size_of::<u64>())
    }
}

//! Children that nobody will wait for, and that must not linger as zombies.

use alloc::vec::Vec;

use crate::system::Mutex;

static ORPHANS: Mutex<Vec<libc::pid_t>> = Mutex::new(Vec::new());

pub fn adopt(child: libc::pid_t) {
    ORPHANS.lock().push(child);
    reap();
}

pub fn reap() {
    // SAFETY: no status is asked for.
    ORPHANS.lock().retain(|&child| unsafe { libc::waitpid(child, core::ptr::null_mut(), libc::WNOHANG) } == 0);
}

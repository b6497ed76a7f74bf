//! Random bytes that are fit for secrets.
//!
//! The system is slow to give many, so it gives a key, which ChaCha20 stretches. Asking for a key takes as long as
//! making a thousand bytes, so calls that come close together share one, and each has a nonce of its own.

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};

use crate::system::descriptors::checked;
use crate::system::{self, Mutex, monotonic_nanoseconds};

/// A key that leaks, or is copied with a virtual machine, gives away at most this many nanoseconds of output.
const KEY_LIFETIME: u64 = 100_000;

#[derive(Clone, Copy)]
struct Seed {
    key: [u8; 32],
    nonce: u64,
    expiry: u64,
    /// C code may fork, and the child must not repeat its parent's bytes.
    process: libc::pid_t,
}

pub fn fill(bytes: &mut [u8]) {
    /// The widest vectors make this many bytes at once, in less time than a part of them takes.
    const BATCH: usize = 1024;
    static LATEST: Mutex<Option<Seed>> = Mutex::new(None);
    // SAFETY: the call has no conditions.
    let process = unsafe { libc::getpid() };
    let seed = {
        let mut latest = LATEST.lock();
        let next = Seed::after(*latest, process, monotonic_nanoseconds());
        *latest.insert(next)
    };
    let mut nonce = [0; 12];
    nonce[..size_of::<u64>()].copy_from_slice(&seed.nonce.to_le_bytes());
    let mut stream = ChaCha20::new(&seed.key.into(), &nonce.into());
    let (batches, rest) = bytes.as_chunks_mut::<BATCH>();
    stream.write_keystream(batches.as_flattened_mut());
    let mut last = [0; BATCH];
    stream.write_keystream(&mut last);
    rest.copy_from_slice(&last[..rest.len()]);
}

impl Seed {
    fn after(latest: Option<Self>, process: libc::pid_t, now: u64) -> Self {
        match latest {
            Some(seed) if seed.process == process && now < seed.expiry => Self { nonce: seed.nonce + 1, ..seed },
            _ => Self { key: new_key(), nonce: 0, expiry: now + KEY_LIFETIME, process },
        }
    }
}

fn new_key() -> [u8; 32] {
    let mut key = [0; _];
    // SAFETY: the call is told the size of the room.
    if let Err(refusal) = checked(|| unsafe { system::getentropy(key.as_mut_ptr().cast(), key.len()) }) {
        system::fail(&[b"the system gives no random bytes: ", refusal.reason()]);
    }
    key
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_key_is_shared_only_briefly_and_within_a_process() {
        let first = Seed::after(None, 1, 0);
        let second = Seed::after(Some(first), 1, KEY_LIFETIME - 1);
        assert!(second.key == first.key && second.nonce != first.nonce);
        assert_ne!(Seed::after(Some(second), 1, KEY_LIFETIME).key, first.key);
        assert_ne!(Seed::after(Some(second), 2, 0).key, first.key);
    }

    #[test]
    fn calls_in_quick_succession_differ() {
        let mut draws = [[0; 16]; 200];
        draws.iter_mut().for_each(|draw| fill(draw));
        assert_eq!(BTreeSet::from(draws).len(), draws.len());
    }
}

//! What a signal must not leave behind.
//!
//! While there is a temporary file or a child, a signal that would end the process wakes a thread instead. That thread
//! clears them away, and then lets the signal have its way. At any other time the signal acts at once.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fs, io, thread};

use rustix::process::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

use crate::family;

const ENDING_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Litter {
    File(PathBuf),
    Directory(PathBuf),
    Child(Pid),
}

struct Janitor {
    litter: Mutex<HashSet<Litter>>,
    has_no_litter: Arc<AtomicBool>,
    is_signalled: Arc<AtomicBool>,
}

static JANITOR: LazyLock<Janitor> = LazyLock::new(|| {
    let janitor =
        Janitor { litter: Mutex::default(), has_no_litter: Arc::new(true.into()), is_signalled: Arc::default() };
    // A process that may not have another thread can still do its work. Signals then act at once.
    _ = janitor.listen();
    janitor
});

impl Janitor {
    fn listen(&self) -> io::Result<()> {
        let mut signals = Signals::new([0; 0])?;
        let handle = signals.handle();
        thread::Builder::new().spawn(move || signals.forever().for_each(|signal| JANITOR.clear_and_end(signal)))?;
        for signal in ENDING_SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)) {
            // In this order, either the handler sees that the last litter has gone, or its owner sees the signal.
            flag::register(signal, Arc::clone(&self.is_signalled))?;
            flag::register_conditional_default(signal, Arc::clone(&self.has_no_litter))?;
            handle.add_signal(signal)?;
        }
        Ok(())
    }

    fn litter(&self) -> MutexGuard<'_, HashSet<Litter>> {
        self.litter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It keeps the list locked to the end, so that no thread makes more.
    fn clear_and_end(&self, signal: i32) {
        let (litter, mut children) = (self.litter(), Vec::new());
        for item in litter.iter() {
            match item {
                Litter::File(path) => _ = fs::remove_file(path),
                Litter::Directory(path) => _ = fs::remove_dir_all(path),
                Litter::Child(child) => children.push(*child),
            }
        }
        family::end(&children);
        _ = low_level::emulate_default_handler(signal);
    }
}

/// While this lives, a signal clears its litter away.
pub struct Claim(Litter);

impl Claim {
    /// No signal can come between the making of a thing and the claim on it.
    pub fn on<Thing>(make: impl FnOnce() -> io::Result<(Thing, Litter)>) -> io::Result<(Thing, Self)> {
        let mut litter = JANITOR.litter();
        JANITOR.has_no_litter.store(false, SeqCst);
        let made = make().map(|(thing, item)| {
            litter.insert(item.clone());
            (thing, Self(item))
        });
        release(litter);
        made
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut litter = JANITOR.litter();
        litter.remove(&self.0);
        release(litter);
    }
}

fn release(litter: MutexGuard<'_, HashSet<Litter>>) {
    JANITOR.has_no_litter.store(litter.is_empty(), SeqCst);
    drop(litter);
    halt_if_signalled();
}

/// Keeps a thread from reporting what the signal did as a failure, and from starting a program that would never hear of it.
pub fn halt_if_signalled() {
    while JANITOR.is_signalled.load(SeqCst) {
        thread::park();
    }
}

/// Makes a write past the limit on a file's size fail, as on a full disk, where it would end the process. It uses a
/// handler, since a program that `pit` starts would inherit the ignoring of a signal.
pub fn survive_file_size_limit() -> io::Result<()> {
    if !is_ignored(SIGXFSZ) {
        flag::register(SIGXFSZ, Arc::default())?;
    }
    Ok(())
}

/// As `nohup` arranges.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

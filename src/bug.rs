//! What the user sees if `pit` itself panics.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::Write;

use pit_image::Target;

/// The status of Rust's own panics, which no wrong input gives.
const STATUS: i32 = 101;

/// Makes a panic on any thread explain itself and end the process, so that no other thread waits for it in vain.
pub fn install_hook() {
    std::panic::set_hook(Box::new(|panic| {
        let command: Vec<_> = std::env::args_os().collect();
        let mut stderr = std::io::stderr().lock();
        _ = writeln!(
            stderr,
            "error: pit has crashed. This is a bug in pit, not in your program.\n\
             Please report it, with the source files that you gave it and these lines:\n  \
             version: pit {} on {}\n  command: {command:?}\n  {}",
            env!("CARGO_PKG_VERSION"),
            Target::host(),
            panic.to_string().replace('\n', "\n  "),
        );
        let backtrace = Backtrace::capture();
        _ = match backtrace.status() {
            BacktraceStatus::Captured => write!(stderr, "{backtrace}"),
            _ => writeln!(stderr, "Running it again with RUST_BACKTRACE=1 adds a backtrace."),
        };
        std::process::exit(STATUS);
    }));
}

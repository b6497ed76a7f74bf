//! What the user sees if `pit` itself panics.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::Write;
use std::panic::PanicHookInfo;

use pit_image::Target;

/// The status of Rust's own panics, which no wrong input gives.
const STATUS: i32 = 101;

/// Makes a panic on any thread explain itself and end the process, so that no other thread waits for it in vain.
pub fn install_hook() {
    std::panic::set_hook(Box::new(|panic| {
        report(panic);
        std::process::exit(STATUS);
    }));
}

/// For a command that catches its own panics.
pub fn report_and_go_on() {
    std::panic::set_hook(Box::new(report));
}

fn report(panic: &PanicHookInfo<'_>) {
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
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// The hook ends its process, so the test runs itself again as a child that panics.
    #[test]
    fn a_panic_on_any_thread_says_what_to_report() {
        const IS_CHILD: &str = "PIT_TEST_PANIC";
        if std::env::var_os(IS_CHILD).is_some() {
            install_hook();
            _ = std::thread::spawn(|| panic!("a planted fault")).join();
            return;
        }
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output = child.arg("a_panic_on_any_thread").env(IS_CHILD, "1").output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(STATUS));
        for part in ["a bug in pit", env!("CARGO_PKG_VERSION"), "cli/bug.rs:", "a planted fault"] {
            assert!(stderr.contains(part), "no {part:?} in:\n{stderr}");
        }
    }
}

//! Finds and builds what tests need, and says so when something is missing.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fmt, fs, io};

use pit_image::{Os, Target};

/// A part of a test cannot run on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skipped {
    /// Says what `scripts/test` would have installed.
    Missing(String),
    /// Says what no tool can do on this system.
    Impossible(String),
}

impl fmt::Display for Skipped {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(what) => write!(formatter, "what needs {what}, which scripts/test installs"),
            Self::Impossible(what) => formatter.write_str(what),
        }
    }
}

/// Gives the value, or says once what was skipped. With `PIT_TEST_ALL=1` a missing tool fails the test instead.
pub fn unless_skipped<T>(result: Result<T, Skipped>) -> Option<T> {
    static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let report = |skipped: Skipped| {
        let must_run = env::var_os("PIT_TEST_ALL").is_some_and(|value| value == "1");
        assert!(!must_run || matches!(skipped, Skipped::Impossible(_)), "PIT_TEST_ALL=1 forbids skipping {skipped}");
        if REPORTED.lock().unwrap().insert(skipped.to_string()) {
            // The test runner hides what `eprintln!` writes in a test that passes.
            io::stderr().write_all(format!("skipped: {skipped}\n").as_bytes()).unwrap();
        }
    };
    result.map_err(report).ok()
}

/// Looks for a program on `PATH`.
pub fn find(name: &str) -> Result<PathBuf, Skipped> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|directory| directory.join(name)).find(|program| program.is_file());
    found.ok_or_else(|| Skipped::Missing(name.to_owned()))
}

/// One of the real libraries that `scripts/test` installs, such as `libz.a`: Debian's build, or conda-forge's for a Mac.
pub fn c_library(target: Target, name: &str) -> Result<PathBuf, Skipped> {
    let directory = match target.os {
        Os::Darwin => format!("{target}/lib"),
        Os::Linux if cfg!(target_os = "linux") => format!("usr/lib/{}-linux-gnu", target.arch),
        Os::Linux => return Err(Skipped::Impossible("linking Debian's libraries, which this Mac cannot fetch".into())),
    };
    let path = env::var_os("PIT_C_LIBRARIES").map(|root| Path::new(&root).join(directory).join(name));
    path.filter(|path| path.exists()).ok_or_else(|| Skipped::Missing(format!("{name} for {target}")))
}

/// Runs a command that must succeed, and returns its stdout and stderr.
pub(crate) fn run(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{command:?}: {}\n{stderr}", output.status);
    (stdout, stderr)
}

/// Where the harness keeps what it builds: beside the `deps` directory that holds the running test.
pub(crate) fn build_directory() -> PathBuf {
    let test = env::current_exe().expect("the test has a path");
    test.ancestors().nth(2).expect("the test is in a build directory").join("harness")
}

/// Builds one of the workspace's `no_std` packages as a static library, as the runtime is built.
pub fn static_library(package: &str, target: Target) -> Result<Vec<u8>, Skipped> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (libraries, _) = run(Command::new("rustc").args(["--print", "target-libdir", "--target", target.triple()]));
    if !Path::new(libraries.trim_end()).is_dir() {
        return Err(Skipped::Missing(format!("Rust's libraries for {target}")));
    }
    let directory = build_directory();
    run(Command::new(env!("CARGO"))
        .current_dir(workspace)
        .args(["rustc", "--locked", "--package", package, "--features", "archive", "--crate-type", "staticlib"])
        .args(["--profile", "runtime", "--target", target.triple(), "--target-dir"])
        .arg(&directory)
        .env("CARGO_BUILD_BUILD_DIR", &directory)
        .env("CARGO_ENCODED_RUSTFLAGS", ""));
    let archive = directory.join(format!("{target}/runtime/lib{}.a", package.replace('-', "_")));
    Ok(fs::read(archive).expect("cargo has built the library"))
}

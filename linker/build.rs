//! Builds the runtime archives that `src/archives.rs` embeds.
//!
//! There is one for the host and for each other target whose Rust libraries are installed. `PIT_RUNTIME_TARGETS`
//! chooses instead: `all`, `host`, `none`, or a list of triples with commas between. A target that is left out gets an
//! empty file.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};
use pit_image::{Arch, Target};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const INPUTS: [&str; 7] = [
    "runtime/abi",
    "runtime/archive",
    "runtime/regex",
    "runtime/src",
    "runtime/Cargo.toml",
    "Cargo.toml",
    "Cargo.lock",
];

fn main() -> Result<()> {
    let out_dir = PathBuf::from(variable("OUT_DIR")?);
    let mut workspace = PathBuf::from(variable("CARGO_MANIFEST_DIR")?);
    workspace.pop();
    let sysroot = sysroot()?;
    let targets = chosen_targets(&sysroot)?;

    if !targets.is_empty() {
        for input in INPUTS {
            println!("cargo::rerun-if-changed={}", workspace.join(input).display());
        }
    }
    for target in Target::ALL {
        let mut archive = Vec::new();
        if targets.contains(&target) {
            archive = without_unused_members(&build(target, &workspace, &sysroot, &out_dir.join("target"))?)?;
        }
        fs::write(out_dir.join(format!("{target}.a")), archive)?;
    }
    Ok(())
}

fn variable(name: &str) -> Result<OsString> {
    Ok(env::var_os(name).ok_or_else(|| format!("cargo did not set {name}"))?)
}

fn sysroot() -> Result<PathBuf> {
    let output = Command::new(variable("RUSTC")?).args(["--print", "sysroot"]).output()?;
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

fn chosen_targets(sysroot: &Path) -> Result<Vec<Target>> {
    println!("cargo::rerun-if-env-changed=PIT_RUNTIME_TARGETS");
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    // Clippy makes no program, so nothing would read the archives.
    if env::var_os("CLIPPY_ARGS").is_some() {
        return Ok(Vec::new());
    }
    match env::var("PIT_RUNTIME_TARGETS").as_deref() {
        Ok("none") => Ok(Vec::new()),
        Ok("all") => Ok(Target::ALL.to_vec()),
        Ok("host") => Ok(vec![parse_target(&env::var("TARGET")?)?]),
        Ok("") | Err(_) => {
            let libraries = sysroot.join("lib/rustlib");
            println!("cargo::rerun-if-changed={}", libraries.display());
            Ok(Target::ALL.into_iter().filter(|target| libraries.join(target.triple()).join("lib").is_dir()).collect())
        }
        Ok(list) => list.split(',').map(|triple| parse_target(triple.trim())).collect(),
    }
}

fn parse_target(triple: &str) -> Result<Target> {
    Ok(triple.parse().map_err(|error| format!("PIT_RUNTIME_TARGETS: {error}"))?)
}

fn build(target: Target, workspace: &Path, sysroot: &Path, target_dir: &Path) -> Result<Vec<u8>> {
    // The collector and the unwinder follow frame pointers through the runtime's frames.
    let mut flags = vec!["-Cforce-frame-pointers=yes".to_owned()];
    if target.arch == Arch::X86_64 {
        flags.push("-Ctarget-cpu=x86-64-v2".to_owned());
    }
    for (directory, name) in source_directories(workspace, sysroot) {
        flags.push(format!("--remap-path-prefix={}={name}", directory.display()));
    }

    let status = Command::new(variable("CARGO")?)
        .current_dir(workspace)
        .args(["rustc", "--locked", "--package", "pit-runtime-archive", "--features", "archive"])
        .args(["--crate-type", "staticlib", "--profile", "runtime", "--target", target.triple(), "--target-dir"])
        .arg(target_dir)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .status()?;
    if !status.success() {
        return Err(format!("the runtime does not build for {target}").into());
    }
    Ok(fs::read(target_dir.join(target.triple()).join("runtime/libpit_runtime_archive.a"))?)
}

/// The directories of this machine that a panic's location could name, and what to call each instead.
fn source_directories(workspace: &Path, sysroot: &Path) -> Vec<(PathBuf, &'static str)> {
    let mut directories = vec![(workspace.to_owned(), "pit"), (sysroot.join("lib/rustlib/src/rust"), "rust")];
    let registries =
        env::var_os("CARGO_HOME").and_then(|home| fs::read_dir(Path::new(&home).join("registry/src")).ok());
    let registries: BTreeSet<_> = registries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    directories.extend(registries.into_iter().map(|registry| (registry, "crates")));
    directories
}

/// Keeps the runtime's own object and the few of the compiler's hundreds of built-in routines that it needs.
fn without_unused_members(archive: &[u8]) -> Result<Vec<u8>> {
    let mut members = Vec::new();
    let mut definers = HashMap::new();
    for (index, member) in ArchiveFile::parse(archive)?.members().enumerate() {
        let bytes = member?.data(archive)?;
        let mut undefined = Vec::new();
        for symbol in object::File::parse(bytes)?.symbols() {
            if symbol.is_undefined() {
                undefined.push(symbol.name()?);
            } else if symbol.is_global() {
                definers.entry(symbol.name()?).or_insert(index);
            }
        }
        members.push((bytes, undefined));
    }

    let mut kept = BTreeSet::new();
    // Link-time optimization has made the runtime one object, so any of its symbols finds it, as ELF or Mach-O spells it.
    let mut wanted = vec!["rust_eh_personality", "_rust_eh_personality"];
    while let Some(name) = wanted.pop() {
        if let Some(&index) = definers.get(name)
            && kept.insert(index)
        {
            wanted.extend(&members[index].1);
        }
    }

    let mut trimmed = object::archive::MAGIC.to_vec();
    for index in kept {
        let bytes = members[index].0;
        writeln!(trimmed, "{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`", format!("{index}.o/"), 0, 0, 0, 644, bytes.len())?;
        trimmed.extend_from_slice(bytes);
        trimmed.resize(trimmed.len().next_multiple_of(2), b'\n');
    }
    Ok(trimmed)
}

//! Builds the runtime archives that `src/archives.rs` embeds.
//!
//! There is one for the host and for each other target whose Rust libraries are installed. `PIT_RUNTIME_TARGETS`
//! chooses instead: `all`, `host`, `none`, or a list of triples with commas between. A target that is left out gets
//! empty files.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};
use pit_image::{Arch, Os, Target};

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
        let [mut runtime, mut support] = [Vec::new(), Vec::new()];
        if targets.contains(&target) {
            let built = build(target, &workspace, &sysroot, &out_dir.join("target"))?;
            [runtime, support] = divide(target, &built, &musl(target, &sysroot)?)?;
        }
        fs::write(out_dir.join(format!("{target}.a")), runtime)?;
        fs::write(out_dir.join(format!("{target}-support.a")), support)?;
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
        // This is x86-64-v2. By that name it would bring the tuning of old processors, which splits each 32-byte load.
        flags.push("-Ctarget-feature=+sse4.2,+popcnt,+cmpxchg16b".to_owned());
        // Without this, that crate does not look for the widest vectors.
        flags.push("--cfg=chacha20_avx512".to_owned());
    }
    if target == Target::X86_64_MUSL {
        // Less padding and fewer copied blocks make room for the C library, and cost no time that can be measured.
        flags
            .push("-Cllvm-args=-max-bytes-for-alignment=1 -align-all-functions=1 -tail-dup-placement=false".to_owned());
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

/// For a static target, the C library that comes with Rust's.
fn musl(target: Target, sysroot: &Path) -> Result<Vec<u8>> {
    if !target.is_static() {
        return Ok(object::archive::MAGIC.to_vec());
    }
    let path = sysroot.join(format!("lib/rustlib/{target}/lib/self-contained/libc.a"));
    Ok(fs::read(&path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?)
}

/// Gives two archives: the runtime's own object, and what only C code needs. Of the compiler's hundreds of built-in
/// routines, each has the few that are called for.
fn divide(target: Target, built: &[u8], musl: &[u8]) -> Result<[Vec<u8>; 2]> {
    let objects = members(built)?;
    let mut definers = HashMap::new();
    for (index, bytes) in objects.iter().enumerate() {
        for symbol in object::File::parse(*bytes)?.symbols().filter(|it| it.is_global() && !it.is_undefined()) {
            definers.entry(symbol.name()?).or_insert(index);
        }
    }
    let needed_for = |wanted: Vec<&str>| -> Result<BTreeSet<usize>> {
        let mut needed = BTreeSet::new();
        let mut pending: Vec<usize> = wanted.into_iter().filter_map(|name| definers.get(name).copied()).collect();
        while let Some(index) = pending.pop() {
            if needed.insert(index) {
                for symbol in object::File::parse(objects[index])?.symbols().filter(ObjectSymbol::is_undefined) {
                    pending.extend(definers.get(symbol.name()?));
                }
            }
        }
        Ok(needed)
    };
    // Link-time optimization has made the runtime one object, so any of its symbols finds it, as ELF or Mach-O spells it.
    let runtime = needed_for(vec!["rust_eh_personality", "_rust_eh_personality"])?;
    let routines = needed_for(definers.keys().copied().filter(|name| c_compilers_call(target, name)).collect())?;
    let support = routines.difference(&runtime).map(|&index| objects[index]).chain(members(musl)?);
    Ok([archive(runtime.iter().map(|&index| objects[index]))?, archive(support)?])
}

/// Whether a built-in routine does what the processor has no instruction for. Its name ends with the types that it takes.
fn c_compilers_call(target: Target, symbol: &str) -> bool {
    let Some(name) = symbol.strip_prefix("__") else { return false };
    let has_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    // Only there is `long double` a float of 128 bits.
    let has_quads = (target.arch, target.os) == (Arch::Aarch64, Os::Linux);
    let is_for_unused_type = has_any(&["hf", "rust"]) || !has_quads && has_any(&["tf"]);
    let is_wide = has_any(&["divti", "modti", "multi", "ti4", "fti", "floatti", "floatunti", "tf"]);
    let is_other = has_any(&["popcount", "powi", "sc3", "dc3", "tc3", "aarch64_"]);
    (is_wide || is_other) && !is_for_unused_type
}

fn members(archive: &[u8]) -> Result<Vec<&[u8]>> {
    ArchiveFile::parse(archive)?.members().map(|member| Ok(member?.data(archive)?)).collect()
}

fn archive<'a>(members: impl Iterator<Item = &'a [u8]>) -> Result<Vec<u8>> {
    let mut archive = object::archive::MAGIC.to_vec();
    for (index, bytes) in members.enumerate() {
        writeln!(archive, "{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`", format!("{index}.o/"), 0, 0, 0, 644, bytes.len())?;
        archive.extend_from_slice(bytes);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    Ok(archive)
}

//! Second opinions, from readers that other people wrote.

use std::path::Path;
use std::process::Command;

use goblin::mach::MachO;
use pit_image::{Arch, Target};

use crate::Needs;
use crate::tools::{Skipped, find, run};

pub(crate) fn goblin_reads_mach_o(needs: Needs, bytes: &[u8]) {
    let image = MachO::parse(bytes, 0).expect("goblin reads the image");
    let basics = if needs == Needs::Basics { &image.libs } else { &image.libs[..2] };
    assert_eq!(basics, ["self", "/usr/lib/libSystem.B.dylib"]);
    let symbols: Vec<_> = image.symbols().collect::<Result<_, _>>().expect("goblin reads the symbols");
    let main =
        symbols.iter().find(|(name, symbol)| *name == "_main" && symbol.is_global()).expect("`_main` has a symbol");
    assert_eq!(main.1.n_value, image.entry);
}

pub(crate) fn llvm_objdump_reads_mach_o(path: &Path) -> Result<(), Skipped> {
    let objdump = find("llvm-objdump")?;
    if !run(Command::new(&objdump).arg("--help")).0.contains("--chained-fixups") {
        return Err(Skipped::Missing("llvm-objdump 16 or later".to_owned()));
    }
    let tables = ["--chained-fixups", "--dyld-info", "--exports-trie", "--function-starts", "--indirect-symbols"];
    let listing = quietly(
        Command::new(objdump).args(["--macho", "--arch=all", "--private-headers", "--syms"]).args(tables).arg(path),
    );
    for expected in ["DYLD_CHAINED_PTR_64_OFFSET", "0x100000000  __mh_execute_header", " _main", "libSystem"] {
        assert!(listing.contains(expected), "llvm-objdump does not show `{expected}`:\n{listing}");
    }
    // It also says "past end of file", but does so of any zero-fill section that is larger than the file.
    for complaint in ["Incorrect size", "Inconsistent size", "bad "] {
        let found = listing.lines().find(|line| line.contains(complaint) && !line.contains("__TEXT,__text"));
        assert_eq!(found, None, "llvm-objdump complains about {}", path.display());
    }
    Ok(())
}

pub(crate) fn llvm_objdump_reads_elf(target: Target, path: &Path) -> Result<(), Skipped> {
    let tables = ["--all-headers", "--dynamic-syms", "--dynamic-reloc"];
    let listing = quietly(Command::new(find("llvm-objdump")?).args(tables).arg(path));
    let loading = if target.is_static() { ".relr.dyn" } else { "required from libc.so.6" };
    for expected in [loading, " __libc_start_main", " main"] {
        assert!(listing.contains(expected), "llvm-objdump does not show `{expected}`:\n{listing}");
    }
    Ok(())
}

/// This is the step of `codesign` that refuses a file whose tables are out of order or have gaps.
pub(crate) fn codesign_allocate_accepts(target: Target, path: &Path) -> Result<(), Skipped> {
    let arch = apple_name(target.arch);
    let directory = tempfile::tempdir().unwrap();
    let resized = directory.path().join("resized");
    run(Command::new(find("codesign_allocate")?).args(["-a", arch, "16384", "-i"]).arg(path).arg("-o").arg(&resized));
    assert!(resized.exists());
    Ok(())
}

pub(crate) fn lipo_extracts(target: Target, path: &Path) -> Result<Vec<u8>, Skipped> {
    let directory = tempfile::tempdir().unwrap();
    let slice = directory.path().join("slice");
    quietly(Command::new(find("lipo")?).arg(path).args(["-thin", apple_name(target.arch), "-output"]).arg(&slice));
    Ok(std::fs::read(slice).unwrap())
}

fn apple_name(arch: Arch) -> &'static str {
    match arch {
        Arch::Aarch64 => "arm64",
        Arch::X86_64 => "x86_64",
    }
}

pub(crate) fn codesign_verifies(path: &Path) -> Result<(), Skipped> {
    run(Command::new(find("codesign")?).args(["--verify", "--strict"]).arg(path));
    Ok(())
}

/// Runs a command that must succeed without a warning, and returns its stdout.
fn quietly(command: &mut Command) -> String {
    let (stdout, stderr) = run(command);
    assert_eq!(stderr, "", "{command:?} warns");
    stdout
}

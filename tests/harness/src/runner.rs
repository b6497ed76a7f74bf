//! Executes images for any target: natively, under QEMU, through the Mach-O test loader, or both.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use pit_image::{Arch, Image, Os, Target};
use sha2::{Digest, Sha256};

use crate::tools::{Skipped, build_directory, find, static_library};

/// A way to run one target's images on this machine.
#[derive(Clone, Debug)]
pub struct Runner {
    /// The words that come before the image's path.
    prefix: Vec<OsString>,
}

impl Runner {
    pub fn for_target(target: Target) -> Result<Self, Skipped> {
        let host = Target::host();
        let mut prefix = Vec::new();
        match host.os {
            _ if target == host => {}
            Os::Darwin if target == Target::X86_64_DARWIN && has_rosetta() => {}
            Os::Darwin => {
                return Err(Skipped::Impossible(format!("running {target} images, which this Mac cannot do")));
            }
            Os::Linux => {
                if target.arch != host.arch {
                    prefix.extend(emulator(target.arch)?);
                }
                if target.os == Os::Darwin {
                    prefix.push(loader(target.arch)?.into());
                }
            }
        }
        Ok(Self { prefix })
    }

    /// A command that runs `image`, to which the program's own arguments can be added.
    pub fn command(&self, image: &Path) -> Command {
        let mut words = self.prefix.iter().map(OsString::as_os_str).chain([image.as_os_str()]);
        let mut command = Command::new(words.next().expect("the image is a word"));
        command.args(words);
        command
    }
}

fn has_rosetta() -> bool {
    Command::new("arch").args(["-x86_64", "/usr/bin/true"]).output().is_ok_and(|output| output.status.success())
}

fn emulator(arch: Arch) -> Result<[OsString; 3], Skipped> {
    let root = PathBuf::from(format!("/usr/{arch}-linux-gnu"));
    if !root.join("lib/libc.so.6").exists() {
        return Err(Skipped::Missing(format!("glibc in {}", root.display())));
    }
    Ok([find(&format!("qemu-{arch}"))?.into(), "-L".into(), root.into()])
}

fn loader(arch: Arch) -> Result<PathBuf, Skipped> {
    static LOADERS: [OnceLock<Result<PathBuf, Skipped>>; 2] = [const { OnceLock::new() }; 2];
    LOADERS[arch as usize].get_or_init(|| build_loader(Target { arch, ..Target::X86_64_LINUX })).clone()
}

/// The loader is linked by our own ELF writer, so the tests need no cross toolchain.
fn build_loader(target: Target) -> Result<PathBuf, Skipped> {
    let archive = static_library("pit-test-loader", target)?;
    let linked = Image::new(target, &archive).and_then(pit_elf::write).expect("the test loader links");
    // Several test processes may get here at once, so the file is named by its contents and appears whole.
    let directory = build_directory();
    let path = directory.join(format!("loader-{:.16x}", Sha256::digest(&linked.bytes)));
    if !path.exists() {
        let file = tempfile::NamedTempFile::new_in(&directory).unwrap().into_temp_path();
        fs::write(&file, &linked.bytes).unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o755)).unwrap();
        file.persist(&path).unwrap();
    }
    Ok(path)
}

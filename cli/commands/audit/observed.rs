//! Runs an image that writes down what it does.

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};

use pit_audit::Subject;
use pit_linker::publish::publish;
use pit_system::{Child, ScratchDirectory};

use crate::allocator::allow_huge_pages;
use crate::failure::Failure;

/// Gives how the program ended, and what it left in the file that `variable` names, which starts as so many `zeros`.
pub fn run(
    subject: Subject<'_>,
    words: &[OsString],
    (variable, zeros): (&CStr, usize),
    prepare: impl FnOnce(&mut Command),
) -> Result<(ExitStatus, Vec<u8>), Failure> {
    let directory = ScratchDirectory::new_in(&std::env::temp_dir())?;
    let [image, notes] = ["program", "notes"].map(|name| directory.path().join(name));
    publish(&image, &subject.link.image.bytes)?;
    // A hole would take no room yet, and a full disk would then kill the program that maps it.
    std::fs::write(&notes, vec![0; zeros]).map_err(|cause| Failure::at("write", &notes, cause))?;
    let mut command = Command::new(&image);
    command.arg0(subject.graph.root_file()).args(words).env(OsStr::from_bytes(variable.to_bytes()), &notes);
    prepare(&mut command);
    allow_huge_pages();
    let mut child = Child::spawn(&mut command).map_err(|cause| Failure::at("run", &image, cause))?;
    // Ctrl-C is how a program that never ends is stopped, and its profile is still wanted.
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    let status = child.wait();
    // SAFETY: nor does restoring its default.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    Ok((status?, std::fs::read(notes)?))
}

pub fn require_success(status: ExitStatus) -> Result<(), Failure> {
    if status.success() { Ok(()) } else { Err(Failure::Message(format!("the program ended with {status}"))) }
}

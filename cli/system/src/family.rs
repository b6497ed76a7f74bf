//! Ending a child together with the processes that it started.
//!
//! A process group of its own would do that too, but it would take the terminal away from the child: a program reads
//! its input there, and git asks for passwords.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

/// How long a child has to write what it has printed, before it is killed.
const GRACE: Duration = Duration::from_secs(5);
const INTERVAL: Duration = Duration::from_millis(2);

/// Asks these children and their descendants to end, and kills the children that do not. It reaps none of them.
pub fn end(children: &[Pid]) {
    let running = || children.iter().copied().filter(|&child| is_running(child));
    let (mut waiting, mut family) = (Vec::from_iter(running()), Vec::new());
    while let Some(member) = waiting.pop() {
        waiting.extend(children_of(member));
        family.push(member);
    }
    // A signal fails only for a process that has ended by itself.
    family.into_iter().for_each(|member| _ = kill_process(member, Signal::TERM));
    let start = Instant::now();
    while running().next().is_some() && start.elapsed() < GRACE {
        std::thread::sleep(INTERVAL);
    }
    running().for_each(|child| _ = kill_process(child, Signal::KILL));
}

/// False too for a child that has been reaped, whose number may have gone to a stranger.
fn is_running(child: Pid) -> bool {
    let only_look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    matches!(waitid(WaitId::Pid(child), only_look), Ok(None))
}

#[cfg(target_os = "linux")]
fn children_of(parent: Pid) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let lists: String = threads.filter_map(|it| std::fs::read_to_string(it.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|child| Pid::from_raw(child.parse().ok()?)).collect()
}

#[cfg(target_os = "macos")]
fn children_of(parent: Pid) -> Vec<Pid> {
    let mut children: [libc::pid_t; 256] = [0; _];
    let size = size_of_val(&children) as libc::c_int;
    // SAFETY: the pointer and the size in bytes are those of the array.
    unsafe { libc::proc_listchildpids(parent.as_raw_nonzero().get(), children.as_mut_ptr().cast(), size) };
    children.into_iter().map_while(Pid::from_raw).collect()
}

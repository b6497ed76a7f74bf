//! A kill, a full disk or another `pit` never leaves a partial image or a poisoned cache.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::finish;
use crate::workspace::{BUILDS, IMAGE, Workspace, files_under, finish_after};

/// Changes ledger's code, so that every kind of cache entry must be written again.
fn edit_ledger(ledger: &Workspace, round: usize) {
    ledger.replace("main.ce", "def MOST_PROBLEMS = ", &format!("def MOST_PROBLEMS = {} + ", round + 1));
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_image_or_the_new() {
    const ROUNDS: usize = 24;
    let (ledger, mut random) = (Workspace::of_ledger(), fastrand::Rng::with_seed(1));
    let mut old = ledger.link("--release");
    edit_ledger(&ledger, 0);
    let start = Instant::now();
    ledger.link("--release");
    let duration = start.elapsed();
    ledger.write(IMAGE, &old);

    let mut kills = 0;
    for round in 1..=ROUNDS {
        edit_ledger(&ledger, round);
        let mut child = ledger.linker("--release").spawn().unwrap();
        std::thread::sleep(duration.mul_f64(random.f64()));
        child.kill().unwrap();
        kills += usize::from(child.wait().unwrap().code().is_none());
        let (left, new) = (ledger.read(IMAGE), ledger.link("--release"));
        assert!(left == old || left == new, "round {round} left a partial image");
        old = new;
    }
    assert!(kills > 0, "every link ended before its kill");
    assert!(Some(old) == ledger.clean_link("--release"));
}

/// The signal is sent as soon as a temporary file is seen. If the link ends first, there is none either.
#[test]
fn a_signal_during_a_write_leaves_no_temporary_file() {
    let ledger = Workspace::of_ledger();
    let temporary_files = || {
        let files = [ledger.path(""), ledger.cache()].into_iter().flat_map(|directory| files_under(&directory));
        files.filter(|file| file.to_string_lossy().contains(&format!("/{}", pit_system::TEMPORARY_PREFIX))).count()
    };
    for round in 0..8 {
        edit_ledger(&ledger, round);
        let mut child = ledger.linker("").spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if temporary_files() > 0 {
                kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
                break;
            }
        }
        child.wait().unwrap();
        assert_eq!(temporary_files(), 0, "round {round}");
    }
}

/// A write past the limit on file size fails as on a full disk, whether or not `SIGXFSZ` is ignored.
#[test]
fn a_write_that_is_cut_short_spoils_nothing() {
    let ledger = Workspace::of_ledger();
    let mut old = ledger.link("");
    let files = files_under(&ledger.path(""));
    let limits = ["trap '' XFSZ", ":"].map(|trap| [2, 40, 150].map(|blocks| format!("{trap}; ulimit -f {blocks}")));
    for (round, full) in limits.as_flattened().iter().enumerate() {
        edit_ledger(&ledger, round);
        finish_after(full, &ledger.linker("")).refuses(1, &["cannot write app", "too large"]);
        assert_eq!(files_under(&ledger.path("")), files);
        finish_after(full, &ledger.command("run")).refuses(1, &["cannot write"]);
        assert!(ledger.read(IMAGE) == old);
        old = ledger.link("");
        assert!(Some(&old) == ledger.clean_link("").as_ref());
    }
}

#[test]
fn a_shop_that_cannot_be_written_does_not_stop_a_link() {
    let workspace = Workspace::of_one_word();
    finish(workspace.linker("").env("PIT_SHOP", workspace.path("main.ce/shop"))).quiet_success();
    assert!(Some(workspace.read(IMAGE)) == workspace.clean_link(""));
}

#[test]
fn processes_can_share_a_shop_and_an_output() {
    const PROCESSES: usize = 4;
    let workspace = Workspace::of_one_word();
    for round in 0..12 {
        workspace.write("word.cm", format!("return 'round {round}'"));
        let (build, expected) = (BUILDS[round % 2], format!("round {round}\n"));
        std::thread::scope(|scope| {
            for _ in 0..PROCESSES {
                scope.spawn(|| assert_eq!(workspace.pit(&format!("run {build}")).quiet_success(), expected));
                scope.spawn(|| {
                    workspace.link(build);
                    assert_eq!(finish(&mut workspace.image()).quiet_success(), expected);
                });
            }
        });
        assert!(Some(workspace.link(build)) == workspace.clean_link(build));
    }
}

/// Different programs at one path have the same names in the cache.
#[test]
fn links_that_race_with_edits_leave_a_sound_cache() {
    let workspace = Workspace::of_one_word();
    let set_word = |word: usize| {
        workspace.write("next", format!("return `word ${{length(args) * {word}}} of {word}`"));
        std::fs::rename(workspace.path("next"), workspace.path("word.cm")).unwrap();
    };
    let start = |word| {
        set_word(word);
        workspace.linker("--release").spawn().unwrap()
    };
    let children: Vec<_> = (0..12).map(start).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    for word in 0..12 {
        set_word(word);
        assert_eq!(workspace.pit("run --release").quiet_success(), format!("word 0 of {word}\n"));
    }
}

#[test]
fn a_running_program_outlasts_a_relink_and_a_clean() {
    const LINES: usize = 200_000;
    let main = format!("def word = use('word')\nvar i = 0\nfor (i = 0; i < {LINES}; i++) print(word)");
    let workspace = Workspace::new(&[("main.ce", &main), ("word.cm", "return 'first'")]);
    workspace.link("");
    // Each fills its pipe, and then waits for us.
    let start = |mut command: Command| {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0; "first\n".len()]).unwrap();
        child
    };
    let running = [workspace.image(), workspace.command("run")].map(start);

    workspace.write("word.cm", "return 'other'");
    workspace.link("");
    workspace.pit("clean -q").quiet_success();
    assert!(finish(&mut workspace.image()).quiet_success() == "other\n".repeat(LINES));
    for child in running {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stdout == "first\n".repeat(LINES - 1).as_bytes());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_reported() {
    let workspace = Workspace::of_one_word();
    workspace.pit("link -o /dev/full").refuses(1, &["cannot write /dev/full", "No space left"]);
    workspace.pit("link -o app --report /dev/full").refuses(1, &["cannot write /dev/full", "No space left"]);
    for build in BUILDS {
        workspace.link(build);
        assert_eq!(finish_after("exec >/dev/full", &workspace.image()).status, Some(1));
    }
}

/// There are more sources than may be open at once, and no room for one of them.
#[test]
fn formatting_on_a_full_disk_loses_no_source() {
    let workspace = Workspace::new(&[]);
    let large = "print( 1 )\n".repeat(1000);
    let small: Vec<_> = (0..200).map(|index| format!("{index}.cm")).collect();
    small.iter().for_each(|name| workspace.write(name, "return  1"));
    workspace.write("large.ce", &large);
    let files = files_under(&workspace.path(""));
    finish_after("ulimit -f 2; ulimit -n 64", &workspace.command("fmt -j 2")).refuses(1, &["large.ce", "too large"]);
    assert_eq!(files_under(&workspace.path("")), files);
    assert!(workspace.read("large.ce") == large.as_bytes());
    assert!(small.iter().all(|name| workspace.read(name) == b"return 1\n"));
}

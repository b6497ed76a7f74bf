//! Stdin and stdout when they are slow, full or closed.

use std::io::{Write, read_to_string};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use crate::program::{Program, Running};

#[test]
fn output_appears_while_an_actor_is_busy_or_blocked() {
    let busy = [("main.ce", "$start(null, 'other')\nprint('started')"), ("other.ce", "while (true) {}")];
    for program in Program::each(&busy) {
        assert_eq!(program.start("PIT_THREADS=1 exec \"$@\"").lines(1).0, ["started"]);
    }
    let blocked = [
        ("main.ce", "$start(null, 'other')\n$delay(() => print('tick'), 0.05)"),
        ("other.ce", "def file = use('file')\nfile.read('pipe')"),
    ];
    for program in Program::each(&blocked) {
        assert_eq!(program.start("mkfifo pipe; PIT_THREADS=2 exec \"$@\"").lines(1).0, ["tick"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_says_so() {
    for program in Program::each(&[("main.ce", "print('x')")]) {
        program.run("\"$@\" > /dev/full").refuses(1, &["error: cannot write to stdout: No space left on device\n"]);
    }
    for program in Program::each(&[("main.ce", "def fd = use('fd')\nfd.slurpwrite('/dev/full', 'x')")]) {
        program.run("\"$@\"").refuses(1, &["panic: fd.slurpwrite: failed: /dev/full: No space left on device\n"]);
    }
}

#[test]
fn a_limit_on_the_size_of_files_is_an_error_and_not_a_signal() {
    for program in Program::each(&[("main.ce", "print(repeat('x', 100000))")]) {
        let line = "\"$@\" > /dev/null; ulimit -f 8; \"$@\" > out";
        program.run(line).refuses(1, &["error: cannot write to stdout: File too large\n"]);
    }
}

#[test]
fn a_closed_stream_fails_and_no_file_takes_its_place() {
    let source = "def file = use('file'), fd = use('fd')
        file.each_line('main.ce', () => print(fd.read_line(0)) | true, true)";
    for program in Program::each(&[("main.ce", source)]) {
        program.run("\"$@\" >&-").refuses(1, &["error: cannot write to stdout: Bad file descriptor\n"]);
        program.run("\"$@\" <&-").refuses(1, &["panic: fd.read_line: failed: 0: Bad file descriptor\n"]);
    }
}

#[test]
fn streams_that_do_not_block_are_waited_for() {
    let source = "def file = use('file'), fd = use('fd')
        print('ready')
        print(fd.read_line(0))
        file.write('/dev/stdout', repeat(file.read_text(0), 1000000))";
    for program in Program::each(&[("main.ce", source)]) {
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        theirs.set_nonblocking(true).unwrap();
        let [stdin, stdout] = [theirs.try_clone().unwrap(), theirs].map(|end| Stdio::from(OwnedFd::from(end)));
        let mut running = Running(program.command("exec \"$@\"").stdin(stdin).stdout(stdout).spawn().unwrap());
        // Each line of output is sent just before a read that will find nothing.
        for (expected, reply) in [("ready\n", "late\n"), ("late\n", "ab")] {
            assert_eq!(read_to_string(std::io::Read::take(&ours, expected.len() as u64)).unwrap(), expected);
            std::thread::sleep(std::time::Duration::from_millis(20));
            ours.write_all(reply.as_bytes()).unwrap();
        }
        ours.shutdown(std::net::Shutdown::Write).unwrap();
        assert!(read_to_string(ours).unwrap() == "ab".repeat(1_000_000) && running.wait().success());
    }
}

#[test]
fn a_setting_that_is_no_number_is_refused() {
    for program in Program::each(&[("main.ce", "def random = use('random')\nrandom.random()\n$delay(() => null)")]) {
        program.run("PIT_SEED=abc \"$@\"").refuses(1, &["error: PIT_SEED must be a whole number, not 'abc'\n"]);
        program.run("PIT_THREADS=-1 \"$@\"").refuses(1, &["PIT_THREADS must be a whole number"]);
        program.run("PIT_SEED= PIT_THREADS=0 \"$@\"").quiet_success();
    }
}

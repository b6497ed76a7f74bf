//! What a program has printed survives the signal that ends it.

use std::io::{Read, read_to_string};
use std::os::unix::process::ExitStatusExt;

use crate::program::Program;

#[test]
fn buffered_output_is_sent_and_the_process_dies_by_the_signal() {
    // Making a directory flushes nothing, and the signal comes sooner than a busy program would send the line.
    let source = "def file = use('file')\nprint('kept')\nfile.make_directory('ready')\nwhile (true) {}";
    for program in Program::each(&[("main.ce", source)]) {
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
            let mut running = program.start("exec \"$@\"");
            program.run("until rmdir ready 2> /dev/null; do sleep 0.01; done").quiet_success();
            running.signal(signal);
            running.signal(signal);
            assert_eq!(running.wait().signal(), Some(signal));
            assert_eq!(read_to_string(running.0.stdout.take().unwrap()).unwrap(), "kept\n");
        }
    }
}

#[test]
fn a_signal_in_mid_stream_neither_tears_nor_repeats_a_line() {
    for program in Program::each(&[("main.ce", "var n = 0\nwhile (true) print(n++)")]) {
        let mut running = program.start("exec \"$@\"");
        let (_, rest) = running.lines(20_000);
        running.signal(libc::SIGTERM);
        let rest = read_to_string(rest).unwrap();
        assert!((20_000..).zip(rest.split_inclusive('\n')).all(|(number, line)| line == format!("{number}\n")));
        assert_eq!(running.wait().signal(), Some(libc::SIGTERM));
    }
}

#[test]
fn a_reader_that_has_stopped_does_not_keep_the_process_alive() {
    for program in Program::each(&[("main.ce", "print('first')\nprint(repeat('x', 10000000))")]) {
        let mut running = program.start("exec \"$@\"");
        let (_, mut unread) = running.lines(1);
        unread.read_exact(&mut [0]).unwrap();
        running.signal(libc::SIGTERM);
        assert_eq!(running.wait().signal(), Some(libc::SIGTERM));
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    for program in Program::each(&[("main.ce", "print('ready')\n$delay(() => null, 1000)")]) {
        let mut running = program.start("trap '' HUP; exec \"$@\"");
        let _stdout = running.lines(1);
        running.signal(libc::SIGHUP);
        running.signal(libc::SIGTERM);
        assert_eq!(running.wait().signal(), Some(libc::SIGTERM));
    }
}

#[test]
fn a_signal_leaves_a_file_whole_and_nothing_beside_it() {
    let source = "def file = use('file'), data = repeat('x', 1000000)
        file.write('out/notes', data)
        print('ready')
        while (true) file.write('out/notes', data)";
    for program in Program::each(&[("main.ce", source), ("out/notes", "")]) {
        let mut running = program.start("exec \"$@\"");
        let _stdout = running.lines(1);
        running.signal(libc::SIGTERM);
        assert_eq!(running.wait().signal(), Some(libc::SIGTERM));
        assert_eq!((program.text("out/notes").len(), &*program.run("ls -A out").stdout), (1_000_000, "notes\n"));
    }
}

//! What a write keeps, and names that are not UTF-8.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};

use crate::program::Program;

/// `write` or `append`, a path, and a size. It prints the reason for a refusal.
const WRITER: &str = "def file = use('file')
    if (args[0] && !file[args[0]](args[1], repeat('x', number(args[2])))) print(file.reason())";

#[test]
fn a_failed_write_leaves_the_old_contents_and_nothing_else() {
    let long = "0123456789".repeat(2000);
    let files = [("main.ce", WRITER), ("d/plain", "old"), ("d/short", "old"), ("d/long", &long)];
    for program in Program::each(&files) {
        program.run("\"$@\"; ln d/short short; ln d/long long; ln -s plain d/link").quiet_success();
        for call in ["write", "append"] {
            for name in ["plain", "link", "short", "long"] {
                let printed = program.run(&format!("ulimit -f 8; \"$@\" {call} d/{name} 100000")).quiet_success();
                assert_eq!(printed, "File too large\n");
            }
        }
        assert_eq!(program.run("ulimit -f 8; \"$@\" write d/new 100000").quiet_success(), "File too large\n");
        assert_eq!(["d/plain", "d/short", "d/long"].map(|name| program.text(name)), ["old", "old", &long]);
        assert_eq!(program.run("ls -A d").stdout, "link\nlong\nplain\nshort\n");
    }
}

#[test]
fn a_write_goes_through_links_and_keeps_the_mode_and_the_owner() {
    for program in Program::each(&[("main.ce", WRITER), ("d/real", "old text"), ("d/twin", "old text")]) {
        let status = |name| fs::symlink_metadata(program.project.path(name)).unwrap();
        // Only root may give a file away.
        _ = chown(program.project.path("d/real"), Some(1234), Some(5678));
        let owner = (status("d/real").uid(), status("d/real").gid());
        let line =
            "chmod 741 d/real; ln -s real d/near; ln -s \"$PWD/d/near\" far; ln -s made d/dangling; ln d/twin hard
            umask 027; for name in far d/dangling hard; do \"$@\" write $name 2; done";
        assert_eq!(program.run(line).quiet_success(), "");
        assert_eq!(["d/real", "d/made", "d/twin"].map(|name| program.text(name)), ["xx"; 3]);
        assert!(["far", "d/near", "d/dangling"].iter().all(|name| status(name).is_symlink()));
        assert_eq!([status("d/real").mode() & 0o777, status("d/made").mode() & 0o777], [0o741, 0o640]);
        assert_eq!((status("d/real").uid(), status("d/real").gid()), owner);
        assert!(program.run("ln -s ring ring; \"$@\" write ring 1").stdout.contains("symbolic links"));
    }
}

#[test]
fn the_permissions_of_the_file_decide_and_not_those_of_its_directory() {
    for program in Program::each(&[("main.ce", WRITER), ("locked", "old"), ("d/open", "old")]) {
        program.run("chmod 444 locked; chmod 555 d").quiet_success();
        // Root may write anything.
        let may_write = fs::File::options().write(true).open(program.project.path("locked")).is_ok();
        let printed = program.run("\"$@\" write locked 1; \"$@\" write d/open 1; chmod 755 d").quiet_success();
        let expected = if may_write { ["", "x", "x"] } else { ["Permission denied\n", "old", "x"] };
        assert_eq!([printed, program.text("locked"), program.text("d/open")], expected);
    }
}

#[test]
fn a_write_reaches_devices_pipes_and_open_descriptors() {
    for program in Program::each(&[("main.ce", WRITER)]) {
        let line = "\"$@\" write /dev/null 9; mkfifo pipe; \"$@\" write pipe 2 & cat pipe; wait; test -p pipe
            exec 3> held 4< held; \"$@\" write /dev/fd/3 3; cat <&4";
        assert_eq!(program.run(line).quiet_success(), "xxxxx");
    }
    let source =
        "def file = use('file')\nprint('a')\nfile.write('/dev/stdout', 'b')\nfile.append('out', 'c')\nprint('d')";
    for program in Program::each(&[("main.ce", source)]) {
        program.run("ln -s /dev/stdout out; echo first > log; \"$@\" >> log; \"$@\" > new").quiet_success();
        assert_eq!([program.text("log"), program.text("new")], ["first\na\nbcd\n", "a\nbcd\n"]);
    }
}

/// A Mac's disk takes no such names.
#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_still_name_their_files() {
    let source = "def file = use('file'), fd = use('fd'), os = use('os')
        print(array(file.list('d'), name => file.read_text(`d/${name}`)), file.list('d')[0] == fd.readdir('d')[0])
        print(file.read_text(args[0]), file.read_text(os.getenv('NAME')), file.rename(args[0], args[0] + '.old'))";
    for program in Program::each(&[("main.ce", source)]) {
        let line = r#"mkdir d; one=d/$(printf 'caf\350'); two=d/$(printf 'caf\351'); printf 1 > $one; printf 2 > $two
            NAME=$two "$@" $one; cat $one.old"#;
        assert_eq!(program.run(line).quiet_success(), "[\"1\",\"2\"] true\n1 2 true\n1");
    }
}

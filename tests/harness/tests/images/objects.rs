//! A user's object file may be damaged in any way.

use std::process::Command;

use pit_harness::{find, unless_skipped};
use pit_image::{Error, Target};

use crate::program::{fixtures, program, write};

/// It has each sort of symbol, section and reference.
const SOURCE: &str = r#"
    int puts(const char *);
    __attribute__((weak)) int absent(void);
    int common, zero = 0, one = 1;
    const char *words[] = {"some", "words"};
    __attribute__((constructor)) static void start(void) { common = puts("started"); }
    __attribute__((weak)) double scaled(double number) { return number * 1.25; }
    int entry(int index) { return absent ? absent() : puts(words[index]) + scaled(common + zero + one); }
"#;

fn link(target: Target, runtime: &[u8], object: &[u8]) -> Result<(), Error> {
    let mut image = program(target, runtime, 1);
    image.add_file("user.o", object)?;
    if let Some(entry) = image.foreign_symbol("entry")? {
        image.keep(entry);
    }
    write(image).map(drop)
}

#[test]
fn a_changed_byte_gives_an_image_or_an_error_that_names_the_file() {
    let Some(clang) = unless_skipped(find("clang")) else { return };
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("user.c"), SOURCE).unwrap();
    for (target, runtime) in fixtures() {
        let mut compile = Command::new(&clang);
        compile.args(["-c", "user.c", "-O2", "-fPIC", "-fcommon", "-target", target.triple()]);
        assert!(compile.current_dir(directory.path()).status().unwrap().success());
        let sound = std::fs::read(directory.path().join("user.o")).unwrap();
        assert_eq!(link(target, runtime, &sound), Ok(()));

        let refusals = (0..sound.len()).filter_map(|offset| {
            let mut damaged = sound.clone();
            damaged[offset] ^= [0xff, 0x80, 0x01][offset % 3];
            link(target, runtime, &damaged).err()
        });
        let refusals: Vec<_> = refusals.map(|error| error.to_string()).collect();
        let unnamed: Vec<_> = refusals.iter().filter(|message| !message.contains("user.o")).collect();
        assert!(refusals.len() > 100 && unnamed.is_empty(), "{target}: {unnamed:#?}");
    }
}

//! Files that `use` builds into a program.

use std::fs;
use std::process::Command;

use crate::Project;
use crate::support::finish;

const MODES: [&str; 3] = ["--vm", "", "--release"];

#[test]
fn an_executable_needs_none_of_its_files() {
    let project = Project::new(&[
        ("cell.toml", "dependencies.fonts = './fonts'"),
        ("main.ce", "def page = use('pages/page'), name = use('text:fonts/name')\nprint(page, name)"),
        ("pages/page.cm", "def near = use('text:./a.html'), far = use('text:pages/a.html')\nreturn near + far"),
        ("pages/a.html", "<p>"),
        ("fonts/cell.toml", ""),
        ("fonts/name", "Serif"),
    ]);
    project.pit("link -q --release main.ce -o built").quiet_success();
    fs::remove_dir_all(project.path("pages")).unwrap();
    assert_eq!(finish(&mut Command::new(project.path("built"))).quiet_success(), "<p><p> Serif\n");
}

#[test]
fn every_byte_and_character_comes_back() {
    let program = "def file = use('file'), bytes = use('blob:bytes'), all = use('text:all'), none = use('blob:none')
file.write('bytes.out', bytes)
file.write('all.out', all)
print(is_stone(bytes), length(none))";
    let project = Project::new(&[("main.ce", program), ("none", "")]);
    let bytes: Vec<u8> = b"\xEF\xBB\xBF\r\n".iter().copied().chain(0..=255).collect();
    let all: String = ('\0'..='\u{3000}').chain("\u{FEFF}\u{10FFFF}${1}\\n\\".chars()).collect();
    project.write("bytes", &bytes);
    project.write("all", &all);
    for mode in MODES {
        assert_eq!(project.pit(&format!("run -q {mode} main.ce")).quiet_success(), "true 0\n");
        assert!(project.read("bytes.out") == bytes && project.read("all.out") == all.as_bytes(), "{mode}");
    }
}

#[test]
fn a_text_is_the_same_however_it_was_saved_and_follows_edits() {
    let program = "def notes = use('text:notes'), raw = use('blob:notes')\nprint(array(notes, '\\n'), length(raw) / 8)";
    let project = Project::new(&[("main.ce", program), ("notes", "\u{FEFF}a\r\nb")]);
    assert_eq!(project.pit("run -q main.ce").quiet_success(), "[\"a\",\"b\"] 7\n");
    project.write("notes", "a\nc");
    assert_eq!(project.pit("run -q main.ce").quiet_success(), "[\"a\",\"c\"] 3\n");
}

#[test]
fn a_file_that_cannot_be_embedded_is_refused_with_the_cause() {
    let project = Project::new(&[
        ("app/cell.toml", "dependencies.other = '../other'"),
        ("app/directory/file", ""),
        ("other/cell.toml", ""),
        ("other/internal/key", ""),
        ("elsewhere/secret", ""),
    ]);
    project.write("app/latin", b"one\ncaf\xE9");
    fs::File::create(project.path("app/huge")).unwrap().set_len((16 << 20) + 1).unwrap();
    for (path, cause) in [
        ("text:absent.txt", "there is no file `absent.txt`"),
        ("text:directory", "there is no file `directory`"),
        ("text:", "there is no file ``"),
        ("text:latin", "line 2 is not UTF-8"),
        ("blob:huge", "larger than 16 MiB"),
        ("blob:/etc/hosts", "never absolute"),
        ("blob:../elsewhere/secret", "cannot leave its package"),
        ("blob:other/internal/key", "is internal to the package"),
    ] {
        project.write("app/main.ce", format!("def data = use('{path}')\nprint(data)"));
        project.pit("run -q app/main.ce").refuses(1, &[cause]);
    }
}

#[test]
fn compiling_a_file_never_replaces_it() {
    let project = Project::new(&[("data.pitu", "mine")]);
    project.pit("compile --embed blob data.pitu").refuses(1, &["that is the file to embed"]);
    assert_eq!(project.read("data.pitu"), b"mine");
}

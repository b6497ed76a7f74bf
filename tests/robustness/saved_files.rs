//! Sources and manifests give the same result however an editor saved them, and wherever they are.

use std::os::unix::fs::symlink;

use crate::support::finish;
use crate::workspace::Workspace;

const FILES: [(&str, &str); 4] = [
    ("cell.toml", "package = \"app\"\n\n[dependencies]\n  menu = \"./café menu\"\n"),
    (
        "main.ce",
        "#!/usr/bin/env pit\ndef dish = use('menu/crème brûlée')\nprint(dish.name)\nprint(7 // 2)  // half\ndish.fail()\n",
    ),
    ("café menu/cell.toml", "package = \"menu\"\n"),
    ("café menu/crème brûlée.cm", "return {\n  name: `two\nlines \\\njoined`,\n  fail() {\ndisrupt\n  }\n}\n"),
];

#[track_caller]
fn check(workspace: &Workspace, path: &str) {
    for back_end in ["--vm", "--release"] {
        let outcome = finish(workspace.command(&format!("run {back_end}")).arg(path));
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), "two\nlines joined\n3\n"), "{}", outcome.stderr);
        assert!(outcome.stderr.contains("at fail (menu/crème brûlée.cm:6:1)"), "{}", outcome.stderr);
    }
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let ways: [fn(&str) -> String; 6] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{FEFF}{text}"),
        |text| text.replace("\n  ", "\n\t"),
        |text| text.trim_end().into(),
        |text| format!("\u{FEFF}{}", text.trim_end().replace('\n', "\r\n")),
    ];
    for save in ways {
        let workspace = Workspace::new(&[]);
        FILES.iter().for_each(|(name, text)| workspace.write(name, save(text)));
        check(&workspace, ".");
    }
}

#[test]
fn symbolic_links_are_followed() {
    let workspace = Workspace::new(&[]);
    FILES.iter().for_each(|(name, text)| workspace.write(&format!("my façade/{name}"), text));
    symlink("my façade", workspace.path("directory")).unwrap();
    symlink("my façade/main.ce", workspace.path("file.ce")).unwrap();
    ["my façade", "directory", "file.ce"].iter().for_each(|path| check(&workspace, path));

    for (name, moved) in [("café menu", "dependency"), ("cell.toml", "manifest")] {
        let link = workspace.path("my façade").join(name);
        std::fs::rename(&link, workspace.path(moved)).unwrap();
        symlink(workspace.path(moved), link).unwrap();
        check(&workspace, "directory");
    }
}

#[test]
fn another_encoding_is_refused_by_name() {
    for name in ["main.ce", "cell.toml"] {
        let workspace = Workspace::new(&FILES);
        let text = String::from_utf8(workspace.read(name)).unwrap();
        let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin1: Vec<u8> = text.chars().map(|character| character as u8).collect();
        for bytes in [utf16, latin1] {
            workspace.write(name, bytes);
            workspace.pit("check").refuses(1, &[name, "UTF-8"]);
        }
    }
}

#[test]
fn lines_that_end_in_cr_alone_are_refused_by_name() {
    for source in ["// greets\rprint(1)\r", "#!/usr/bin/env pit\rprint(1)\n", "def a = 1\rprint(a)"] {
        Workspace::new(&[("main.ce", source)]).pit("check").refuses(1, &["main.ce", "CR alone"]);
    }
}

#[test]
fn a_pasted_no_break_space_is_named() {
    for (name, old, new) in
        [("main.ce", " = ", "\u{A0}= "), ("cell.toml", " = ", "\u{A0}= "), ("cell.toml", "  menu", "\u{A0}menu")]
    {
        let workspace = Workspace::new(&FILES);
        workspace.replace(name, old, new);
        workspace.pit("check").refuses(1, &[name, "\\u{a0}", "plain space"]);
    }
}

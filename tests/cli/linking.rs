//! What `pit link` leaves behind when it fails.

use std::process::Command;

use crate::Project;
use crate::support::finish;

#[test]
fn a_failed_link_leaves_the_earlier_image() {
    let project =
        Project::new(&[("main.ce", "def word = use(\"word\")\nprint(word)"), ("word.cm", "return \"first\"")]);
    assert_eq!(project.pit("link -o app").status, Some(0));
    let image = project.read("app");

    project.write("word.cm", "return 1 +");
    project.pit("link -o app").refuses(1, &["word.cm:1:", "[syntax]"]);
    std::fs::remove_file(project.path("word.cm")).unwrap();
    project.pit("link --release -o app").refuses(1, &["main.ce:1:", "[not-found]"]);
    project.pit("link absent.ce -o app").refuses(1, &["absent.ce"]);
    project.pit("link --target vax -o app").refuses(2, &["vax"]);

    assert!(project.read("app") == image);
    assert_eq!(finish(&mut Command::new(project.path("app"))).quiet_success(), "first\n");
}

#[test]
fn an_unwritable_output_is_named() {
    let project = Project::new(&[("main.ce", "print(1)"), ("taken/file", "")]);
    for output in ["absent/app", "taken", "taken/file/app"] {
        project.pit(&format!("link -o {output}")).refuses(1, &[&format!("cannot write {output}")]);
    }
}

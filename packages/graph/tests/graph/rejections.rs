//! The errors that take more than one file to find.

use expect_test::expect;
use pit_graph::Options;

use crate::Project;

#[test]
fn a_path_that_names_nothing_gets_advice() {
    let paths = ["Helper", "jsno", "parser", "job", "../outside", "/helper", "lib/internal/secret", "wota", "./absent"];
    let main = (0..).zip(paths).map(|(index, path)| format!("def m{index} = use(\"{path}\")\n")).collect::<String>();
    let project = Project::new(&[
        ("cell.toml", "package = 'app'\n[dependencies]\nlib = './lib'"),
        ("main.ce", &(main + "$start(null, 'jobs')")),
        ("helper.cm", ""),
        ("job.ce", ""),
        ("../outside.cm", ""),
        ("lib/cell.toml", ""),
        ("lib/text/parser.cm", ""),
        ("lib/internal/secret.cm", ""),
    ]);
    expect![[r#"
        main.ce:1:14: error: there is no module `Helper` [not-found]
          |
        1 | def m0 = use("Helper")
          |              ^^^^^^^^
          |
          = help: did you mean `helper`?

        main.ce:2:14: error: there is no module `jsno` [not-found]
          |
        2 | def m1 = use("jsno")
          |              ^^^^^^
          |
          = help: did you mean `json`?

        main.ce:3:14: error: there is no module `parser` [not-found]
          |
        3 | def m2 = use("parser")
          |              ^^^^^^^^
          |
          = help: did you mean `lib/text/parser`?

        main.ce:4:14: error: there is no module `job` [not-found]
          |
        4 | def m3 = use("job")
          |              ^^^^^
          |
          = help: `job.ce` is a program, which is for `$start`

        main.ce:5:14: error: there is no module `../outside` [not-found]
          |
        5 | def m4 = use("../outside")
          |              ^^^^^^^^^^^^
          |
          = help: a path cannot leave its package; make the other a dependency with `pit add`

        main.ce:6:14: error: there is no module `/helper` [not-found]
          |
        6 | def m5 = use("/helper")
          |              ^^^^^^^^^
          |
          = help: a path is never absolute: it is taken from the root of the package

        main.ce:7:14: error: `lib/internal/secret` is internal to the package `lib` [private]
          |
        7 | def m6 = use("lib/internal/secret")
          |              ^^^^^^^^^^^^^^^^^^^^^
          |
          = help: only a package's own files may reach its `internal/`

        main.ce:8:14: error: the module `wota` is not supported in this version [unsupported]
          |
        8 | def m7 = use("wota")
          |              ^^^^^^

        main.ce:9:14: error: there is no module `./absent` [not-found]
          |
        9 | def m8 = use("./absent")
          |              ^^^^^^^^^^
          |
          = help: there is no `./absent.cm` from this file's directory

        main.ce:10:14: error: there is no program `jobs` [not-found]
           |
        10 | $start(null, 'jobs')
           |              ^^^^^^
           |
           = help: did you mean `job`?
    "#]]
    .assert_eq(&project.show(&project.errors()));
}

#[test]
fn every_file_is_reported_in_order() {
    let project = Project::new(&[
        ("main.ce", "def z = use('z'), a = use('a'), b = use('b'), again = use('./again')"),
        ("z.cm", "missing\ndef y = use('y')"),
        ("y.cm", "break"),
        ("a.cm", "1 +"),
        ("b.cm", "def c = use('c')"),
        ("c.cm", "\ndef b = use('b')"),
        ("again.cm", "def again = use('./again')"),
        ("unreached.cm", "var idle = 1"),
        ("nested/cell.toml", ""),
        ("nested/other.cm", "another package"),
    ]);
    expect![[r#"
        a.cm:1:4: error: expected an expression, found the end of the file [syntax]
        y.cm:1:1: error: `break` is not inside a loop [loop-control]
        z.cm:1:1: error: `missing` is not declared [unbound]
        c.cm:2:13: error: modules use one another in a ring: b.cm -> c.cm -> b.cm [import-cycle]
        again.cm:1:17: error: modules use one another in a ring: again.cm -> again.cm [import-cycle]
    "#]]
    .assert_eq(&project.headings(&project.errors()));
    let warned = |path: &str| project.show(&pit_graph::check(&project.root.join(path), &Options::uncached()));
    assert!(warned("").contains("unreached.cm:1:5: warning") && warned("").contains("z.cm:1:1: error"));
    assert!(!warned("").contains("other.cm") && !warned("unreached.cm").contains("error"));
}

#[test]
fn manifests() {
    let project = Project::new(&[("main.ce", ""), ("bare/a.cm", "")]);
    let outcomes = [
        "[dependencies",
        "package = 1\ndependencies = []",
        "[dependencies]\n'a/b' = './bare'\nc = { path = './bare' }\nd = 'bare'",
        "[dependencies]\na = './bare'",
    ]
    .map(|manifest| {
        project.write("cell.toml", manifest);
        project.headings(&project.errors())
    });
    expect![[r#"
        cell.toml:1:14: error: this is not valid TOML: unclosed table, expected `]` [manifest]
        cell.toml:1:11: error: `package` is not a text [manifest]
        cell.toml:2:16: error: `dependencies` is not a table [manifest]
        cell.toml:2:9: error: the alias `a/b` has a `/` in it [manifest]
        cell.toml:3:5: error: the locator of `c` is not a text [manifest]
        cell.toml:4:5: error: `bare` is neither a path nor the address of a repository [manifest]
        cell.toml:2:5: error: the dependency `a` has no manifest [manifest]
    "#]]
    .assert_eq(&outcomes.concat());
    project.write("cell.toml", "[dependencies]\nunused = '../absent'");
    assert!(
        project.headings(&project.errors()).starts_with("cell.toml:2:10: error: the dependency `unused` is missing")
    );
}

#[test]
fn a_root_that_is_no_program() {
    let project = Project::new(&[("lib/a.cm", "")]);
    let refuse = |path| pit_graph::load(&project.root.join(path), &Options::uncached()).err().unwrap();
    expect![[r#"
        lib: error: this directory has no main.ce [not-found]
         = help: name the program's `.ce` file

        lib/a.cm: error: this is a module, not a program [not-found]
         = help: name a `.ce` file that uses it, or check it with `pit check`

        absent.ce: error: there is no such file or directory [not-found]
    "#]]
    .assert_eq(&project.show(&["lib", "lib/a.cm", "absent.ce"].map(refuse).into_iter().collect()));
}

#[test]
fn a_failed_load_still_says_what_it_read_and_looked_for() {
    let main = "def a = use('a'), b = use('lib/b'), json = use('json')";
    let project = Project::new(&[("cell.toml", "["), ("main.ce", main), ("a.cm", "("), ("lib/other.cm", "")]);
    let has_noted = |path| {
        let (sender, noted) = std::sync::mpsc::channel();
        let mut options = Options::uncached();
        options.fetching.observer = pit_packages::Observer::new(move |path| sender.send(path.to_owned()).unwrap());
        assert!(pit_graph::load(&project.root, &options).is_err());
        noted.try_iter().any(|noted| noted == project.root.join(path))
    };
    assert!(has_noted("cell.toml") && !has_noted("a.cm"));
    project.write("cell.toml", "");
    assert!(["cell.toml", "lock.toml", "main.ce", "a.cm", "lib/b.cm", "json.cm"].into_iter().all(has_noted));
    assert!(!has_noted("lib/other.cm"));
}

#[test]
fn a_misspelt_manifest_key_is_an_error_and_another_a_warning() {
    let project = Project::new(&[("main.ce", ""), ("lib/cell.toml", "authors = []")]);
    let outcomes = [
        "[budgets]\ntotal = 1",
        "Package = 'a'\nverison = '1'",
        "[dependency]\n[dependancies]",
        "name = 'a'\n[dev-dependencies]\n[dependencies]\nlib = './lib'",
    ]
    .map(|manifest| {
        project.write("cell.toml", manifest);
        project.headings(&pit_graph::check(&project.root, &Options::uncached()))
    });
    expect![[r#"
        cell.toml:1:2: error: a manifest has no key `budgets` [manifest]
        cell.toml:1:1: error: a manifest has no key `Package` [manifest]
        cell.toml:2:1: error: a manifest has no key `verison` [manifest]
        cell.toml:1:2: error: a manifest has no key `dependency` [manifest]
        cell.toml:2:2: error: a manifest has no key `dependancies` [manifest]
        cell.toml:1:1: warning: a manifest has no key `name` [unknown-key]
        cell.toml:2:2: warning: a manifest has no key `dev-dependencies` [unknown-key]
        lib/cell.toml:1:1: warning: a manifest has no key `authors` [unknown-key]
    "#]]
    .assert_eq(&outcomes.concat());
    assert_eq!(project.load().warnings().iter().count(), 3);
}

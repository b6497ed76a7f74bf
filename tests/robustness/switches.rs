//! `--disable` and `--fuel` change the code, and never what it does.

use pit_linker::Pass;

use crate::support::finish;
use crate::workspace::{LEDGER_WORDS, Workspace};

fn check(switches: &[String]) {
    for (index, workspace) in [Workspace::of_ledger(), Workspace::of_seed(2), Workspace::of_seed(3)].iter().enumerate()
    {
        let run = || {
            let outcome = finish(workspace.image().args(LEDGER_WORDS).env("PIT_SEED", "1"));
            (outcome.status, outcome.stdout)
        };
        let whole = workspace.link("--release");
        let expected = run();
        assert!(expected.1.lines().count() > 10, "{expected:?}");
        let mut changed = 0;
        for switch in switches {
            changed += usize::from(workspace.link(&format!("--release {switch}")) != whole);
            assert_eq!(run(), expected, "program {index} with {switch}");
        }
        assert!(changed > switches.len() / 2, "only {changed} of {switches:?} changed program {index}");
    }
}

#[test]
fn any_pass_can_be_disabled() {
    let names = Pass::NAMES.map(|(name, _)| name);
    let lists = names.into_iter().map(String::from).chain([names.join(",")]);
    check(&lists.map(|list| format!("--disable {list}")).collect::<Vec<_>>());
}

#[test]
fn fuel_can_run_out_anywhere() {
    check(&[0, 1, 7, 40, 150, 600, 2500].map(|fuel| format!("--fuel {fuel}")));
}

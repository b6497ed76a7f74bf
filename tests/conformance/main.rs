//! Runs every case on every back end, each as a test named `MODE::AREA/NAME`.

mod case;
mod docs;
#[path = "../support/markdown.rs"]
mod markdown;
mod mode;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let scratch = tempfile::tempdir().unwrap();
    let mut cases = case::all();
    cases.extend(docs::examples(scratch.path()));
    let cases = cases.leak();

    let mut trials = Vec::new();
    for (name, mode) in mode::all() {
        let mode = &*Box::leak(Box::new(mode));
        for case in cases.iter().filter(|case| mode.suits(case)) {
            trials.push(Trial::ignorable_test(format!("{name}::{}", case.name), move || Ok(mode.check(case)?)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

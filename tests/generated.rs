//! Generated programs behave alike in the VM, in both builds and in the checking modes.

use std::path::Path;

const PROGRAMS: u64 = 60;

#[test]
fn every_mode_agrees_on_generated_programs() {
    let summary = pit_generator::quick_run(Path::new(env!("CARGO_BIN_EXE_pit")), 0..PROGRAMS).unwrap();
    let findings: Vec<_> = summary.findings.iter().map(ToString::to_string).collect();
    assert_eq!(summary.passed, PROGRAMS, "\n{}\n`pit-fuzz reduce --pit PIT --seed N` shrinks one", findings.join("\n"));
    // Modes agree too easily on programs that do little.
    assert!(summary.lines_printed >= 20 * PROGRAMS && summary.ended_early <= PROGRAMS / 6, "{summary}");
}

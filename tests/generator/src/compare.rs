//! Decides whether the outcomes of a program show a fault.

use std::fmt;

use crate::{
    engine::Mode,
    process::{Ending, Outcome},
};

/// How much of a line or of stderr a report quotes.
const EXCERPT_CHARS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Symptom {
    /// A signal, or an exit status that no Pit program has.
    Crash,
    Overrun,
    /// Status 1 without a disruption: the program did not compile or link, or a fact did not hold.
    Refusal,
    Stdout,
    Status,
    Stderr,
}

/// What went wrong in one mode, as measured against a more trusted one.
#[derive(Clone, Debug)]
pub struct Difference {
    /// The same as `mode` when the most trusted mode itself failed.
    pub reference: Mode,
    pub mode: Mode,
    symptom: Symptom,
    detail: String,
}

impl Difference {
    /// Whether this looks like the same fault, so that a reduction does not drift to another.
    pub(crate) fn resembles(&self, other: &Difference) -> bool {
        // With no reference to accept the program, only its wording tells a refusal from one that reduction caused.
        let wording = |difference: &Difference| -> String {
            difference.detail.lines().take(2).flat_map(str::chars).filter(|c| c.is_alphabetic()).collect()
        };
        let unvouched = self.symptom == Symptom::Refusal && self.mode == self.reference;
        (self.mode, self.symptom) == (other.mode, other.symptom) && (!unvouched || wording(self) == wording(other))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Difference { reference, mode, detail, .. } = self;
        match self.symptom {
            Symptom::Crash => write!(f, "{mode} crashed: {detail}"),
            Symptom::Overrun => write!(f, "{mode} did not finish: {detail}"),
            Symptom::Refusal => write!(f, "{mode} stopped with an error: {detail}"),
            Symptom::Stdout => write!(f, "{reference} and {mode} differ on stdout, {detail}"),
            Symptom::Status => write!(f, "{reference} and {mode} end differently: {detail}"),
            Symptom::Stderr => write!(f, "{reference} and {mode} differ on stderr, {detail}"),
        }
    }
}

/// Compares an outcome with the reference. Comparing the reference with itself finds its own failures.
pub(crate) fn compare((reference, expected): (Mode, &Outcome), (mode, actual): (Mode, &Outcome)) -> Option<Difference> {
    let unequal = |expected: Vec<&[u8]>, actual: Vec<&[u8]>| {
        let at = (0..expected.len().max(actual.len())).find(|&at| expected.get(at) != actual.get(at))?;
        let (expected, actual) = excerpts(expected.get(at).copied(), actual.get(at).copied());
        Some(format!("line {}:\n  {reference}: {expected}\n  {mode}: {actual}", at + 1))
    };
    let whole_traces = reference != Mode::Oracle && mode != Mode::Oracle;
    // Two floods are cut off at different moments, so only what both have written can be compared.
    let [expected, actual] = &if [expected.ending, actual.ending] == [Ending::Flooded; 2] {
        [shared_length(expected, actual), shared_length(actual, expected)]
    } else {
        [expected.clone(), actual.clone()]
    };
    let (symptom, detail) = if let Some(symptom) = failure(actual) {
        (symptom, format!("{}\n{}", actual.ending, last_words(actual)))
    } else if let Some(detail) = unequal(lines(&expected.stdout), lines(&actual.stdout)) {
        (Symptom::Stdout, detail)
    } else if expected.ending != actual.ending {
        (Symptom::Status, format!("{} and {}", expected.ending, actual.ending))
    } else {
        (Symptom::Stderr, unequal(stderr_lines(expected, whole_traces), stderr_lines(actual, whole_traces))?)
    };
    Some(Difference { reference, mode, symptom, detail })
}

/// The outcome, with each stream no longer than the other's.
fn shared_length(outcome: &Outcome, other: &Outcome) -> Outcome {
    let mut outcome = outcome.clone();
    outcome.stdout.truncate(other.stdout.len());
    outcome.stderr.truncate(other.stderr.len());
    outcome
}

fn failure(outcome: &Outcome) -> Option<Symptom> {
    match outcome.ending {
        Ending::Exited(0) | Ending::Flooded => None,
        Ending::Exited(1) if ends_in_disruption(outcome) => None,
        Ending::Exited(1) => Some(Symptom::Refusal),
        Ending::Exited(_) | Ending::Killed(_) => Some(Symptom::Crash),
        Ending::Overran => Some(Symptom::Overrun),
    }
}

fn ends_in_disruption(outcome: &Outcome) -> bool {
    lines(&outcome.stderr).into_iter().rfind(|line| !is_frame(line) && !is_note(line))
        == Some(b"error: unhandled disruption\n")
}

fn is_frame(line: &[u8]) -> bool {
    line.starts_with(b"  at ")
}

fn is_note(line: &[u8]) -> bool {
    line.starts_with(b"  note: ")
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

/// The language lets implementations differ in all frames of a trace but the first, and it has no notes.
fn stderr_lines(outcome: &Outcome, whole_traces: bool) -> Vec<&[u8]> {
    let mut lines = lines(&outcome.stderr);
    lines.retain(|line| whole_traces || !is_note(line));
    lines.dedup_by(|line, previous| !whole_traces && is_frame(line) && is_frame(previous));
    lines
}

/// The start of stderr, after the panics that the program got past.
fn last_words(outcome: &Outcome) -> String {
    let stderr = String::from_utf8_lossy(&outcome.stderr);
    let lines = stderr.lines().filter(|line| !line.starts_with("panic: "));
    lines.flat_map(|line| ["  ", line, "\n"]).flat_map(str::chars).take(2 * EXCERPT_CHARS).collect()
}

/// Two unequal lines, each from a little before the point at which they part.
fn excerpts(first: Option<&[u8]>, second: Option<&[u8]>) -> (String, String) {
    let common = first.unwrap_or_default().iter().zip(second.unwrap_or_default()).take_while(|(a, b)| a == b).count();
    let start = common.saturating_sub(EXCERPT_CHARS / 2);
    let excerpt = |line: Option<&[u8]>| match line {
        Some(line) => String::from_utf8_lossy(&line[start..]).trim_end().chars().take(EXCERPT_CHARS).collect(),
        None => "(no more output)".into(),
    };
    (excerpt(first), excerpt(second))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(code: i32, stdout: &str, stderr: &str) -> Outcome {
        Outcome { ending: Ending::Exited(code), stdout: stdout.into(), stderr: stderr.into() }
    }

    fn symptom(expected: &Outcome, mode: Mode, actual: &Outcome) -> Option<Symptom> {
        compare((Mode::Vm, expected), (mode, actual)).map(|difference| difference.symptom)
    }

    #[test]
    fn only_the_oracle_is_excused_the_outer_frames() {
        let trace = |frames: &str| outcome(1, "", &format!("error: unhandled disruption\n{frames}"));
        let whole = trace("  at f (a.cm:1:1)\n  at <top> (main.ce:2:1)\n");
        let innermost = trace("  at f (a.cm:1:1)\n");
        assert_eq!(symptom(&whole, Mode::Oracle, &innermost), None);
        assert_eq!(symptom(&whole, Mode::Release, &innermost), Some(Symptom::Stderr));
        assert_eq!(symptom(&whole, Mode::Oracle, &trace("  at f (a.cm:1:2)\n")), Some(Symptom::Stderr));
    }

    #[test]
    fn only_the_oracle_is_excused_the_notes() {
        let trace = |note: &str| outcome(1, "", &format!("error: unhandled disruption\n  at f (a.cm:1:1)\n{note}"));
        let noted = trace("  note: the key is 1\n");
        assert_eq!(symptom(&noted, Mode::Oracle, &trace("")), None);
        assert_eq!(symptom(&noted, Mode::Release, &trace("  note: the key is 2\n")), Some(Symptom::Stderr));
    }

    #[test]
    fn failures_count_even_when_all_modes_share_them() {
        for (failed, expected) in [
            (outcome(1, "", "main.ce:1:1: error: [syntax]\n"), Symptom::Refusal),
            (outcome(101, "", ""), Symptom::Crash),
            (Outcome { ending: Ending::Overran, ..outcome(0, "", "") }, Symptom::Overrun),
        ] {
            assert_eq!(symptom(&failed, Mode::Vm, &failed), Some(expected));
        }
    }

    #[test]
    fn floods_agree_as_far_as_both_go() {
        let flood = |stdout, stderr| Outcome { ending: Ending::Flooded, ..outcome(0, stdout, stderr) };
        let expected = flood("1\n2\n3", "a\n");
        assert_eq!(symptom(&expected, Mode::Release, &flood("1\n2", "a\nb\n")), None);
        assert_eq!(symptom(&expected, Mode::Release, &flood("1\n3", "a\n")), Some(Symptom::Stdout));
        assert_eq!(symptom(&expected, Mode::Release, &outcome(0, "1\n2\n3", "a\n")), Some(Symptom::Status));
        assert_eq!(symptom(&outcome(0, "1\n", "a\n"), Mode::Release, &expected), Some(Symptom::Stdout));
    }

    #[test]
    fn a_report_quotes_the_first_line_that_differs() {
        let (expected, actual) = (outcome(0, "1\n2\n", ""), outcome(0, "1\n", ""));
        let difference = compare((Mode::Vm, &expected), (Mode::GcStress, &actual)).unwrap();
        assert_eq!(
            difference.to_string(),
            "vm and gc-stress differ on stdout, line 2:\n  vm: 2\n  gc-stress: (no more output)"
        );
    }
}

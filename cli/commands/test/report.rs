//! Shows the verdicts, as lines for people or as JSON.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::json;

use super::coverage::Coverage;
use crate::failure::Failure;
use crate::terminal::{self, Terminal};

const JSON_VERSION: u32 = 1;
/// How many of the last lines of each stream are shown for one test. JSON has them all.
const SHOWN_LINES: usize = 200;
const NO_TEST: &str = "no test ran; a test is a `.ce` file under tests/, or a `test_` function of a `.cm` file there";
const PASSED: Style = AnsiColor::Green.on_default().bold();
const FAILED: Style = AnsiColor::Red.on_default().bold();

/// How one test, or one file as a whole, came out.
#[derive(Default, Serialize)]
pub struct Verdict {
    pub name: Option<String>,
    pub failure: Option<String>,
    pub stdout: String,
    pub stderr: String,
}

impl Verdict {
    pub fn add_output(&mut self, stdout: &str, stderr: &str) {
        self.stdout.push_str(stdout);
        self.stderr.push_str(stderr);
    }
}

#[derive(Serialize)]
struct Row {
    file: String,
    passed: bool,
    #[serde(flatten)]
    verdict: Verdict,
}

pub struct Report<'terminal> {
    terminal: &'terminal Terminal,
    /// The rows so far, if the report is JSON.
    rows: Option<Vec<Row>>,
    passed: usize,
    failed: usize,
}

impl<'terminal> Report<'terminal> {
    pub fn new(terminal: &'terminal Terminal, is_json: bool) -> Self {
        Self { terminal, rows: is_json.then(Vec::new), passed: 0, failed: 0 }
    }

    pub fn add(&mut self, file: &super::TestFile, verdict: Verdict) -> Result<(), Failure> {
        let passed = verdict.failure.is_none();
        // A module that loads is not itself a test.
        let counts = verdict.name.is_some() || !file.is_module() || !passed;
        if counts {
            *(if passed { &mut self.passed } else { &mut self.failed }) += 1;
        }
        let row = Row { file: file.shown.clone(), passed, verdict };
        match &mut self.rows {
            Some(rows) => rows.extend(counts.then_some(row)),
            None if passed && self.terminal.is_quiet() => {}
            None => terminal::print(|stdout| {
                write_lines(stdout, "", &row.verdict.stdout)?;
                if counts { self.write_row(stdout, &row) } else { Ok(()) }
            })?,
        }
        Ok(())
    }

    fn write_row(&self, stdout: &mut dyn Write, Row { file, passed, verdict }: &Row) -> io::Result<()> {
        let (style, word) = if *passed { (PASSED, "ok  ") } else { (FAILED, "FAIL") };
        let style = self.terminal.stdout_style(style);
        write!(stdout, "{style}{word}{style:#} {file}")?;
        verdict.name.iter().try_for_each(|name| write!(stdout, " {name}"))?;
        let Some(failure) = &verdict.failure else { return writeln!(stdout) };
        writeln!(stdout, ": {}", failure.replace('\n', "\n     "))?;
        write_lines(stdout, "     ", &verdict.stderr)
    }

    /// Writes the totals, and fails unless there were tests and every one passed.
    pub fn finish(self, coverage: Option<&Coverage>) -> Result<(), Failure> {
        let Self { rows, passed, failed, .. } = self;
        if let Some(tests) = rows {
            let mut document = json!({"version": JSON_VERSION, "passed": passed, "failed": failed, "tests": tests});
            coverage.inspect(|coverage| document["coverage"] = coverage.to_json());
            terminal::print_json(&document)?;
        } else {
            terminal::print(|stdout| {
                writeln!(stdout, "{passed} passed, {failed} failed")?;
                coverage.map_or(Ok(()), |coverage| coverage.write_table(stdout))
            })?;
        }
        match (passed, failed) {
            (0, 0) => Err(Failure::Message(NO_TEST.into())),
            (_, 0) => Ok(()),
            _ => Err(Failure::Silent),
        }
    }
}

fn write_lines(stdout: &mut dyn Write, indent: &str, text: &str) -> io::Result<()> {
    let hidden = text.lines().count().saturating_sub(SHOWN_LINES);
    if hidden > 0 {
        writeln!(stdout, "{indent}({hidden} earlier lines are left out)")?;
    }
    text.lines().skip(hidden).try_for_each(|line| writeln!(stdout, "{indent}{line}"))
}

//! Which lines the tests run.
//!
//! Each line that can run has a counter in one file, which the processes of all the tests share. Beside it is the plan
//! that tells them which counters are whose.

use std::ffi::{OsStr, OsString};
use std::fmt::Write as _;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use pit_abi::profile::COUNTERS_VARIABLE;
use pit_frontend::{Syntax, counted_places};
use pit_system::ScratchDirectory;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::files::TestFile;

const COUNTERS: &str = "counters";
const PLAN: &str = "plan";
/// How many stretches of lines that did not run are listed for one file. The other forms have them all.
const SHOWN_GAPS: usize = 12;

pub struct Counters {
    directory: ScratchDirectory,
    /// Each source, and the line of each of its counters.
    sources: Vec<(TestFile, Vec<u32>)>,
}

fn variable() -> &'static OsStr {
    OsStr::from_bytes(COUNTERS_VARIABLE.to_bytes())
}

/// In the process of one test file: each source that is counted, with its first counter.
pub fn read_plan() -> io::Result<impl Iterator<Item = (PathBuf, u32)>> {
    let counters = PathBuf::from(env::var_os(variable()).unwrap_or_default());
    let plan: Vec<(OsString, u32)> = serde_json::from_slice(&fs::read(counters.with_file_name(PLAN))?)?;
    Ok(plan.into_iter().map(|(path, first)| (path.into(), first)))
}

impl Counters {
    pub fn new(sources: Vec<TestFile>) -> io::Result<Self> {
        let with_lines = |file: TestFile| {
            let bytes = fs::read(&file.source.file)?;
            let tree = Syntax::parse(pit_frontend::decode(&bytes).unwrap_or_default()).tree;
            Ok((file, counted_places(&tree).into_iter().map(|place| place.line).collect()))
        };
        let sources: Vec<(_, Vec<_>)> = sources.into_par_iter().map(with_lines).collect::<io::Result<_>>()?;
        let (mut plan, mut count) = (Vec::new(), 0);
        for (file, lines) in &sources {
            plan.push((file.source.file.as_os_str(), count));
            count += lines.len();
        }
        let directory = ScratchDirectory::new_in(&std::path::absolute(env::temp_dir())?)?;
        fs::write(directory.path().join(PLAN), serde_json::to_vec(&plan)?)?;
        fs::write(directory.path().join(COUNTERS), vec![0; count * size_of::<u64>()])?;
        Ok(Self { directory, sources })
    }

    pub fn lend_to(&self, command: &mut Command) {
        command.env(variable(), self.directory.path().join(COUNTERS));
    }

    pub fn read(self) -> io::Result<Coverage> {
        let bytes = fs::read(self.directory.path().join(COUNTERS))?;
        let mut counts = bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word));
        let measure =
            |(file, lines): (TestFile, Vec<u32>)| Measured { file, runs: lines.into_iter().zip(&mut counts).collect() };
        Ok(Coverage(self.sources.into_iter().map(measure).filter(|it| !it.runs.is_empty()).collect()))
    }
}

pub struct Coverage(Vec<Measured>);

struct Measured {
    file: TestFile,
    /// Each line that can run, and how often it did.
    runs: Vec<(u32, u64)>,
}

impl Measured {
    fn covered(&self) -> usize {
        self.runs.iter().filter(|&&(_, count)| count > 0).count()
    }

    /// Such as `4, 9-12`. A stretch goes on over lines that cannot run.
    fn gaps(&self) -> String {
        let stretches = self.runs.chunk_by(|left, right| (left.1 == 0) == (right.1 == 0)).filter(|run| run[0].1 == 0);
        let mut gaps = stretches.map(|stretch| match stretch {
            [(first, _), .., (last, _)] => format!("{first}-{last}"),
            _ => stretch[0].0.to_string(),
        });
        let shown: Vec<_> = gaps.by_ref().take(SHOWN_GAPS).collect();
        shown.join(", ") + gaps.next().map_or("", |_| ", ...")
    }
}

impl Coverage {
    pub fn write_table(&self, stdout: &mut dyn Write) -> io::Result<()> {
        let rows =
            self.0.iter().map(|it| (pit_audit::printable(&it.file.shown), it.covered(), it.runs.len(), it.gaps()));
        let mut rows: Vec<_> = rows.collect();
        let (covered, lines) = rows.iter().fold((0, 0), |(covered, lines), row| (covered + row.1, lines + row.2));
        rows.push(("total".to_owned(), covered, lines, String::new()));
        let width = rows.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or_default();
        writeln!(stdout, "\n{:width$}  {:>6}  {:>6}  {:>7}  not run", "file", "lines", "run", "covered")?;
        for (name, covered, lines, gaps) in rows {
            // Rounded down, so that 100% means every line.
            let share = (covered * 1000).checked_div(lines).unwrap_or(1000) as f64 / 10.0;
            writeln!(stdout, "{}", format!("{name:width$}  {lines:6}  {covered:6}  {share:6.1}%  {gaps}").trim_end())?;
        }
        Ok(())
    }

    pub fn to_json(&self) -> Value {
        self.0.iter().map(|it| json!({"file": it.file.shown, "lines": it.runs})).collect()
    }

    /// The tracefile that `genhtml` and coverage services read. Its paths are from the working directory.
    pub fn to_lcov(&self) -> String {
        let mut lcov = String::new();
        for measured in &self.0 {
            let path = pit_packages::shown(&measured.file.source.file).replace('\n', "\\n");
            _ = writeln!(lcov, "SF:{path}");
            measured.runs.iter().for_each(|(line, count)| _ = writeln!(lcov, "DA:{line},{count}"));
            _ = writeln!(lcov, "LF:{}\nLH:{}\nend_of_record", measured.runs.len(), measured.covered());
        }
        lcov
    }
}

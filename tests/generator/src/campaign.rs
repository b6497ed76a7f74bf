//! Runs many seeds through several modes, and reduces one that fails.

use std::{
    fmt, io,
    num::NonZero,
    ops::Range,
    path::Path,
    sync::Mutex,
    thread::{self, available_parallelism},
    time::{Duration, Instant},
};

use crate::{
    compare::{Difference, compare},
    engine::{Engine, Mode, Tools},
    generate::generate,
    process::Outcome,
    reduce::reduce,
    tree::Program,
};

pub struct Campaign {
    pub tools: Tools,
    /// Not empty. The first is the reference.
    pub modes: Vec<Mode>,
    pub seeds: Range<u64>,
    pub jobs: NonZero<usize>,
    /// No program is started after this long.
    pub duration: Option<Duration>,
}

#[derive(Debug)]
pub struct Finding {
    pub seed: u64,
    pub difference: Difference,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "seed {}: {}", self.seed, self.difference)
    }
}

/// The tally of a campaign. The counts of lines and early ends are of the programs that passed.
#[derive(Debug, Default)]
pub struct Summary {
    pub passed: u64,
    /// In order of seed.
    pub findings: Vec<Finding>,
    pub lines_printed: u64,
    /// Programs in which something panicked, handled or not.
    pub panicked: u64,
    /// Programs that a disruption or the limit on output ended.
    pub ended_early: u64,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Summary { passed, findings, lines_printed, panicked, ended_early } = self;
        writeln!(
            f,
            "{lines_printed} lines printed; {panicked} programs panicked somewhere, {ended_early} ended early"
        )?;
        let failed = findings.len() as u64;
        write!(f, "{} ran: {passed} passed, {failed} failed", passed + failed)
    }
}

impl Summary {
    fn count_pass(&mut self, outcome: &Outcome) {
        self.passed += 1;
        self.lines_printed += outcome.stdout.iter().filter(|&&byte| byte == b'\n').count() as u64;
        self.panicked += u64::from(String::from_utf8_lossy(&outcome.stderr).contains("panic: "));
        self.ended_early += u64::from(!outcome.is_success());
    }
}

impl Campaign {
    /// Tries the seeds in order while there is time, telling `found` of each finding as it comes.
    ///
    /// An error is a fault of the set-up, such as a missing tool, and never of a program.
    pub fn run(&self, found: impl Fn(&Finding) -> io::Result<()> + Sync) -> io::Result<Summary> {
        const UNPOISONED: &str = "no worker panics while it holds a lock";
        let seeds = Mutex::new(self.seeds.clone());
        let start = Instant::now();
        let has_time = || self.duration.is_none_or(|duration| start.elapsed() < duration);
        let next_seed = || has_time().then(|| seeds.lock().expect(UNPOISONED).next())?;
        let summary = Mutex::new(Summary::default());
        let work = || -> io::Result<()> {
            let mut engine = Engine::new(&self.tools)?;
            while let Some(seed) = next_seed() {
                match check(&mut engine, &generate(seed), seed, &self.modes)? {
                    Ok(outcome) => summary.lock().expect(UNPOISONED).count_pass(&outcome),
                    Err(difference) => {
                        let finding = Finding { seed, difference };
                        found(&finding)?;
                        summary.lock().expect(UNPOISONED).findings.push(finding);
                    }
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..self.jobs.get()).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
        })?;
        let mut summary = summary.into_inner().expect(UNPOISONED);
        summary.findings.sort_by_key(|finding| finding.seed);
        Ok(summary)
    }
}

/// Compares all of [`Mode::HOST`] on these seeds, using every core.
pub fn quick_run(pit: &Path, seeds: Range<u64>) -> io::Result<Summary> {
    let jobs = available_parallelism()?;
    Campaign { tools: Tools::new(pit), modes: Mode::HOST.into(), seeds, jobs, duration: None }.run(|_| Ok(()))
}

/// The smallest program found that fails as this seed's does, and how it fails. `None` if the seed passes.
pub fn reduce_seed(tools: &Tools, modes: &[Mode], seed: u64) -> io::Result<Option<(Program, Difference)>> {
    let mut engine = Engine::new(tools)?;
    let program = generate(seed);
    let Err(mut difference) = check(&mut engine, &program, seed, modes)? else { return Ok(None) };
    let mut pair = vec![difference.reference, difference.mode];
    pair.dedup();
    let reduced = reduce(program, |candidate| -> io::Result<bool> {
        match check(&mut engine, candidate, seed, &pair)? {
            Err(new) if new.resembles(&difference) => {
                difference = new;
                Ok(true)
            }
            _ => Ok(false),
        }
    })?;
    Ok(Some((reduced, difference)))
}

/// The outcome that all modes agree on, or the first difference.
fn check(engine: &mut Engine, program: &Program, seed: u64, modes: &[Mode]) -> io::Result<Result<Outcome, Difference>> {
    engine.load(program, seed, modes)?;
    let reference = modes[0];
    let expected = engine.run(reference)?;
    for &mode in modes {
        let actual = if mode == reference { &expected } else { &engine.run(mode)? };
        if let Some(difference) = compare((reference, &expected), (mode, actual)) {
            return Ok(Err(difference));
        }
    }
    Ok(Ok(expected))
}

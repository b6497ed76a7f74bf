//! `pit-fuzz`: the command line of the program generator.

use std::{
    fs,
    io::{self, Write},
    num::NonZero,
    path::PathBuf,
    process::ExitCode,
    thread::available_parallelism,
    time::Duration,
};

use clap::{Args, Parser};
use pit_generator::{Campaign, Mode, Tools, generate, reduce_seed};

const DEFAULT_COUNT: u64 = 100;

/// Tests pit on generated programs. The status is 0 if all is well, 1 for a finding and 2 for a faulty set-up.
#[derive(Parser)]
#[command(name = "pit-fuzz")]
enum Command {
    /// Compare the modes on the programs of consecutive seeds
    Run {
        #[command(flatten)]
        setup: Setup,
        /// The first seed
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// How many programs to try [default: 100, or with --seconds as many as there is time for]
        #[arg(long)]
        count: Option<u64>,
        /// Start no program after this long
        #[arg(long)]
        seconds: Option<u64>,
        /// How many to try at once [default: one per core]
        #[arg(long)]
        jobs: Option<NonZero<usize>>,
        /// Write each failing program and its difference to DIR/SEED
        #[arg(long, value_name = "DIR")]
        keep: Option<PathBuf>,
    },
    /// Write one seed's program into a directory, or print it
    Show {
        #[arg(long)]
        seed: u64,
        directory: Option<PathBuf>,
    },
    /// Shrink a failing seed's program, and print it with the difference
    Reduce {
        #[command(flatten)]
        setup: Setup,
        #[arg(long)]
        seed: u64,
        /// Also write the small program here
        directory: Option<PathBuf>,
    },
}

#[derive(Args)]
struct Setup {
    /// The pit executable to test
    #[arg(long, value_name = "PATH")]
    pit: PathBuf,
    /// The modes to compare; --oracle and --target add their own
    #[arg(long, value_delimiter = ',', default_values_t = Mode::HOST)]
    modes: Vec<Mode>,
    /// Another implementation, called as `PATH run FILE`
    #[arg(long, value_name = "PATH")]
    oracle: Option<PathBuf>,
    /// Also link a release image for this target
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The command that runs that image, split at spaces; paths in its arguments must be absolute
    #[arg(long, value_name = "CMD", requires = "target")]
    runner: Option<String>,
    /// The time allowed for each link and each run
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

impl Setup {
    fn into_parts(self) -> (Tools, Vec<Mode>) {
        let mut modes = self.modes;
        modes.extend(self.oracle.is_some().then_some(Mode::Oracle));
        modes.extend(self.target.iter().flat_map(|_| Mode::CROSS));
        modes.sort();
        modes.dedup();
        let defaults = Tools::new(&self.pit);
        let tools = Tools {
            oracle: self.oracle,
            target: self.target,
            runner: self.runner.unwrap_or_default().split_whitespace().map(String::from).collect(),
            time_limit: self.timeout.map_or(defaults.time_limit, Duration::from_secs),
            ..defaults
        };
        (tools, modes)
    }
}

fn main() -> ExitCode {
    execute(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn execute(command: Command) -> io::Result<ExitCode> {
    let mut stdout = io::stdout();
    let mut found_fault = false;
    match command {
        Command::Run { setup, seed, count, seconds, jobs, keep } => {
            let (tools, modes) = setup.into_parts();
            let jobs = jobs.map_or_else(available_parallelism, Ok)?;
            let count = count.unwrap_or(if seconds.is_some() { u64::MAX } else { DEFAULT_COUNT });
            let (seeds, duration) = (seed..seed.saturating_add(count), seconds.map(Duration::from_secs));
            let summary = Campaign { tools, modes, seeds, jobs, duration }.run(|finding| {
                if let Some(keep) = &keep {
                    let directory = keep.join(finding.seed.to_string());
                    generate(finding.seed).write(&directory)?;
                    fs::write(directory.join("difference.txt"), format!("{finding}\n"))?;
                }
                writeln!(io::stdout(), "{finding}")
            })?;
            writeln!(stdout, "{summary}")?;
            found_fault = !summary.findings.is_empty();
        }
        Command::Show { seed, directory: Some(directory) } => generate(seed).write(&directory)?,
        Command::Show { seed, directory: None } => write!(stdout, "{}", generate(seed))?,
        Command::Reduce { setup, seed, directory } => {
            let (tools, modes) = setup.into_parts();
            if let Some((program, difference)) = reduce_seed(&tools, &modes, seed)? {
                writeln!(stdout, "{program}\n{difference}")?;
                directory.map_or(Ok(()), |directory| program.write(&directory))?;
                found_fault = true;
            } else {
                writeln!(stdout, "seed {seed} passes, so there is nothing to reduce")?;
            }
        }
    }
    Ok(ExitCode::from(u8::from(found_fault)))
}

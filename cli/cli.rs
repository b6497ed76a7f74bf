//! The command line. Each command's own arguments are beside its code.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use pit_graph::Options;
use pit_image::Target;
use pit_packages::Fetching;

use crate::commands::audit::{ExplainArgs, ProfileArgs, SizeArgs, WhyArgs};
use crate::commands::{CheckArgs, CompileArgs, CompletionsArgs, FmtArgs, InspectArgs, LspArgs, RunArgs, TestArgs};
use crate::link::LinkArgs;
use crate::ninja::NinjaArgs;
use crate::packages::PackageCommand;
use crate::terminal::{OutputArgs, Terminal};

const EXAMPLES: &str = "Examples:
  pit run hello.ce Ann        Build a program and run it with one argument
  pit hello.ce Ann            The same, as a `#!/usr/bin/env pit` line does it
  pit link --release -o app   Write an optimized executable of the package here
  pit test --vm               Run the package's tests in the interpreter

The exit status is 1 if the input is wrong, and 2 if the command line is.";

static VERSION: LazyLock<String> = LazyLock::new(|| {
    let embedded = Target::ALL.into_iter().filter(|&target| pit_linker::archives::runtime(target).is_ok());
    format!("{}\ntargets: {}", env!("CARGO_PKG_VERSION"), embedded.map(Target::triple).collect::<Vec<_>>().join(" "))
});

#[derive(Parser)]
#[command(name = "pit", about, version = VERSION.as_str(), after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads to build with, or test files to run at once [default: one per core]
    #[arg(short, long, global = true, value_name = "N", help_heading = "Global options")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Fail rather than change lock.toml
    #[arg(long, global = true, help_heading = "Global options")]
    locked: bool,
    /// Fail rather than use the network
    #[arg(long, global = true, help_heading = "Global options")]
    offline: bool,
    /// Build with these log channels on, so that `log.CHANNEL(...)` writes to stderr
    #[arg(long, global = true, value_name = "CHANNEL,...", value_delimiter = ',', help_heading = "Global options")]
    #[arg(value_parser = channel)]
    log: Vec<String>,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a program as an executable
    Link(LinkArgs),
    /// Run a program
    Run(RunArgs),
    /// Report errors and warnings without building
    Check(CheckArgs),
    /// Run a package's tests
    Test(TestArgs),
    /// Lay out source files in the one style
    Fmt(FmtArgs),
    /// Serve an editor, by the Language Server Protocol
    Lsp(LspArgs),
    /// Compile one file to a unit
    Compile(CompileArgs),
    /// Show what a unit, an executable or a linked program holds
    Inspect(InspectArgs),
    /// Account for every byte of an executable
    Size(SizeArgs),
    /// Show what keeps a function, a module or a part of the runtime in an executable
    Why(WhyArgs),
    /// Show what the optimizer knew and did, beside the source
    Explain(ExplainArgs),
    /// Run a release build, and show where its time and allocation go
    Profile(ProfileArgs),
    /// Write a Ninja file that builds a package's programs
    Ninja(NinjaArgs),
    #[command(flatten)]
    Package(PackageCommand),
    /// Empty the cache
    Clean,
    /// Print a completion script for a shell
    Completions(CompletionsArgs),
}

impl Cli {
    /// Parses the process's arguments. If they are wrong, or ask for help, it ends the process.
    pub fn from_arguments(mut arguments: Vec<OsString>) -> Self {
        if arguments.get(1).is_some_and(|first| is_script(first.as_ref())) {
            arguments.insert(1, "run".into());
        }
        Self::try_parse_from(arguments).and_then(Self::checked).unwrap_or_else(|answer| {
            // Help that could not be written is a failure too.
            let is_lost = answer.print().is_err() && !answer.use_stderr();
            std::process::exit(if is_lost { 1 } else { answer.exit_code() })
        })
    }

    fn checked(self) -> Result<Self, clap::Error> {
        use Command::{Check, Compile, Link, Ninja};
        if self.output.deny_warnings && !matches!(self.command, Check(_) | Link(_) | Compile(_) | Ninja(_)) {
            let message = "only `check`, `link`, `compile` and `ninja` look for warnings, and take `--deny-warnings`";
            return Err(Self::command().error(ErrorKind::ArgumentConflict, message));
        }
        Ok(self)
    }

    /// How the command may load packages.
    pub fn graph_options(&self) -> Options {
        let terminal = Terminal::new(&self.output);
        let announce = Arc::new(move |url: &str| terminal.status("Fetching", url));
        let fetching = Fetching { locked: self.locked, offline: self.offline, announce, ..Fetching::default() };
        Options { fetching, channels: self.log.clone(), ..Options::default() }
    }
}

fn channel(name: &str) -> Result<String, &'static str> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$?!".contains(&byte));
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || "_$".contains(first));
    (is_plain && starts_well).then(|| name.to_owned()).ok_or("it must be a name, such as `debug`")
}

/// Whether the first argument is a program rather than a command. A `#!` line passes a path with any name.
fn is_script(word: &Path) -> bool {
    let is_program = word.extension().is_some_and(|extension| extension == "ce");
    let is_option = word.as_os_str().as_encoded_bytes().starts_with(b"-");
    let is_command = || word == "help" || Cli::command().find_subcommand(word).is_some();
    !is_option && (is_program || word.is_file() && !is_command())
}

/// This same `pit`, with the arguments that it was given as `edit` leaves them.
pub fn again(edit: impl FnOnce(&mut Vec<OsString>)) -> std::io::Result<std::process::Command> {
    let mut arguments = std::env::args_os().skip(1).collect();
    edit(&mut arguments);
    let mut command = std::process::Command::new(std::env::current_exe()?);
    command.args(arguments);
    Ok(command)
}

//! The `pit` command: arguments, the terminal and the process. Every stage's work is in a crate of its own.

mod allocator;
mod backend;
mod bug;
mod cli;
mod commands;
mod failure;
mod guidance;
mod link;
mod ninja;
mod output;
mod packages;
mod platform;
mod terminal;
mod watch;

use std::process::ExitCode;

use crate::cli::{Cli, Command};
use crate::failure::Failure;
use crate::terminal::Terminal;

fn main() -> ExitCode {
    bug::install_hook();
    let cli = Cli::from_arguments(std::env::args_os().collect());
    let terminal = Terminal::new(&cli.output);
    match dispatch(&cli, &terminal).and_then(|()| terminal.refuse_warnings()) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Message(message)) => terminal.error(&message),
        Err(Failure::Silent) => {}
    }
    ExitCode::FAILURE
}

fn dispatch(cli: &Cli, terminal: &Terminal) -> Result<(), Failure> {
    pit_system::survive_file_size_limit()?;
    pit_cache::limit().map_err(Failure::Message)?;
    if let Some(jobs) = cli.jobs {
        rayon::ThreadPoolBuilder::new().num_threads(jobs.into()).build_global()?;
    }
    let options = cli.graph_options();
    match &cli.command {
        Command::Link(args) => link::link(args, &options, terminal),
        Command::Run(args) => commands::run(args, &options, terminal),
        Command::Check(args) => commands::check(args, &options, terminal),
        Command::Test(args) => commands::test(args, &options, terminal),
        Command::Fmt(args) => commands::fmt(args, terminal),
        Command::Lsp(_) => commands::lsp(&options),
        Command::Compile(args) => commands::compile(args, &options.channels, terminal),
        Command::Inspect(args) => commands::inspect(args, &options, terminal),
        Command::Size(args) => commands::audit::size(args, &options, terminal),
        Command::Why(args) => commands::audit::why(args, &options, terminal),
        Command::Explain(args) => commands::audit::explain(args, &options, terminal),
        Command::Profile(args) => commands::audit::profile(args, &options, terminal),
        Command::Ninja(args) => ninja::ninja(args, &options, terminal),
        Command::Package(command) => packages::execute(command, &options.fetching, terminal),
        Command::Clean => commands::clean(&options, terminal),
        Command::Completions(args) => commands::completions(args),
    }
}

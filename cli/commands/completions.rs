//! `pit completions`.

use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use crate::cli::Cli;
use crate::failure::Failure;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pit completions bash > ~/.local/share/bash-completion/completions/pit
  pit completions fish > ~/.config/fish/completions/pit.fish")]
pub struct CompletionsArgs {
    shell: Shell,
}

pub fn completions(args: &CompletionsArgs) -> Result<(), Failure> {
    let mut command = Cli::command().bin_name("pit");
    command.build();
    terminal::print(|stdout| args.shell.try_generate(&command, stdout))
}

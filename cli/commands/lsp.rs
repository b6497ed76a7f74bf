//! `pit lsp`.

use std::io;

use pit_graph::Options;
use pit_system::Blocking;

use crate::bug;
use crate::failure::Failure;

#[derive(clap::Args)]
#[command(after_help = "Example:
  pit lsp   What an editor runs for .ce and .cm files; it talks to the editor on stdin and stdout")]
pub struct LspArgs {
    /// Some editors pass this, though there is no other choice.
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn lsp(options: &Options) -> Result<(), Failure> {
    bug::report_and_go_on();
    match pit_server::serve(io::stdin(), Blocking(io::stdout()), options).map_err(Failure::of_stdout)? {
        true => Ok(()),
        false => Err(Failure::Message("the editor left without asking for a shutdown".into())),
    }
}

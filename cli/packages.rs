//! `pit new`, `add`, `remove`, `update` and `tree`.

use std::path::{Path, PathBuf};

use pit_diagnostics::Diagnostics;
use pit_packages::Fetching;
use pit_packages::commands::{self, Added, Change};

use crate::failure::Failure;
use crate::terminal::{self, Terminal};

#[derive(clap::Subcommand)]
pub enum PackageCommand {
    /// Make a package with a program, a module and a test
    #[command(after_help = "Examples:
  pit new tally   In a new directory
  pit new .       In this one")]
    New {
        /// The package's directory, which also names it
        path: PathBuf,
    },
    /// Add a dependency to the package here
    #[command(after_help = "Examples:
  pit add ../chart                            A directory
  pit add example.org/ann/words#v1.2          A tag, branch or commit, over HTTPS
  pit add git@example.org:ann/w.git --as words")]
    Add {
        /// A path that starts with `.` or `/`, or a git repository
        locator: String,
        /// The name that `use` paths start with [default: the last part of the locator]
        #[arg(long = "as", value_name = "ALIAS")]
        alias: Option<String>,
    },
    /// Remove a dependency from the package here
    #[command(after_help = "Example:
  pit remove chart")]
    Remove {
        /// Its name in the manifest
        alias: String,
    },
    /// Move git dependencies to the commits that their locators now name
    #[command(after_help = "Examples:
  pit update         Every repository, even those that only dependencies name
  pit update words   One of this package's own")]
    Update {
        /// Names in the manifest [default: every repository]
        aliases: Vec<String>,
    },
    /// Show what a package depends on
    #[command(after_help = "Examples:
  pit tree            The package here
  pit tree ../chart   Another")]
    Tree {
        /// A directory in the package
        #[arg(default_value = ".")]
        path: PathBuf,
    },
}

pub fn execute(command: &PackageCommand, fetching: &Fetching, terminal: &Terminal) -> Result<(), Failure> {
    let (here, reject) = (Path::new("."), |errors: Diagnostics| terminal.reject(&errors));
    match command {
        PackageCommand::New { .. } => {}
        PackageCommand::Tree { path } => terminal.diagnostics(&commands::warnings(path)),
        _ => terminal.diagnostics(&commands::warnings(here)),
    }
    match command {
        PackageCommand::New { path } => terminal.status("Created", commands::new(path).map_err(reject)?),
        PackageCommand::Add { locator, alias } => {
            let Added { alias, replaced } = commands::add(here, locator, alias.as_deref(), fetching).map_err(reject)?;
            let replaced = replaced.map(|locator| format!(", in place of {locator}")).unwrap_or_default();
            terminal.status("Added", alias + &replaced);
        }
        PackageCommand::Remove { alias } => {
            commands::remove(here, alias, fetching).map_err(reject)?;
            terminal.status("Removed", alias);
        }
        PackageCommand::Update { aliases } => {
            let changes = commands::update(here, aliases, fetching).map_err(reject)?;
            if changes.is_empty() {
                terminal.status("Checked", "the lock file; it is up to date");
            }
            changes.iter().for_each(|change| announce(change, terminal));
        }
        PackageCommand::Tree { path } => {
            let tree = commands::tree(path, fetching).map_err(reject)?;
            terminal::print(|stdout| stdout.write_all(tree.as_bytes()))?;
        }
    }
    Ok(())
}

fn announce(Change { locator, from, to }: &Change, terminal: &Terminal) {
    match (from, to) {
        (Some(from), Some(to)) => terminal.status("Updated", format_args!("{locator} from {from:.10} to {to:.10}")),
        (None, Some(to)) => terminal.status("Pinned", format_args!("{locator} at {to:.10}")),
        (_, None) => terminal.status("Dropped", locator),
    }
}

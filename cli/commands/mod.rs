//! One file for each command.

pub mod audit;
mod check;
mod clean;
mod compile;
mod completions;
mod fmt;
mod inspect;
mod lsp;
mod run;
mod test;

pub use check::{CheckArgs, check};
pub use clean::clean;
pub use compile::{CompileArgs, compile};
pub use completions::{CompletionsArgs, completions};
pub use fmt::{FmtArgs, fmt};
pub use inspect::{InspectArgs, inspect};
pub use lsp::{LspArgs, lsp};
pub use run::{RunArgs, run};
pub use test::{TestArgs, test};

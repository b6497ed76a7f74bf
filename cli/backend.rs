//! The choice of what runs a program, which `pit run` and `pit test` share.

mod startup;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use pit_graph::Graph;

use crate::allocator::allow_huge_pages;
use crate::failure::Failure;
use crate::link::{self, BuildArgs};
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Backend {
    /// Interpret the program: it starts at once, and runs more slowly
    #[arg(long, conflicts_with_all = BuildArgs::ids())]
    vm: bool,
    #[command(flatten)]
    build: BuildArgs,
}

impl Backend {
    /// Makes this process the program, so it returns only if the program cannot start.
    pub fn execute(&self, graph: Graph, words: &[OsString], terminal: &Terminal) -> Result<(), Failure> {
        if !self.vm {
            return link::execute(&self.build, &graph, words, terminal);
        }
        let program = Box::leak(Box::new(graph)).program();
        terminal.detail("Interpreting", format_args!("{} units", program.modules.len()));
        allow_huge_pages();
        std::process::exit(pit_vm::run(program, words.iter().map(|word| word.as_bytes())))
    }
}

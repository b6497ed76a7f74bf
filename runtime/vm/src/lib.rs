//! Mach, the interpreter. It runs mapped units with no spine and no code generation, and is the reference for images.
//!
//! A function is decoded when it is first called: its SSA values get frame slots, its phis become moves, and a test
//! joins the branch that reads it. Nothing else is rewritten or inferred. What an operation means is the runtime's
//! business, so an instruction either meets its one common case or calls the same native that generated code would.

mod c;
mod calls;
mod code;
mod decode;
mod fast;
mod interpreter;
mod machine;
mod natives;
mod observer;
mod slots;
mod stack;
mod turn;

use pit_runtime::Engine;
use pit_unit_format::Program;

use crate::machine::Machine;
pub use crate::observer::{Moment, Observer, Probe, Sight};

/// Runs a program with the words that follow it on the command line, and gives its exit status.
///
/// A process runs one program. Once that has started other threads, it ends the process instead of returning.
pub fn run<'a>(program: Program<'static>, words: impl IntoIterator<Item = &'a [u8]>) -> i32 {
    run_observed(program, words, None)
}

/// [`run`], showing the values to an observer.
pub fn run_observed<'a>(
    program: Program<'static>,
    words: impl IntoIterator<Item = &'a [u8]>,
    observer: Option<Observer>,
) -> i32 {
    let machine = Machine::install(program, observer);
    let engine = Engine { variables: machine.variable_count(), call: turn::call, visit_roots: turn::visit_roots };
    pit_runtime::run(Box::leak(Box::new(engine)), machine.body(machine.program.root), words)
}

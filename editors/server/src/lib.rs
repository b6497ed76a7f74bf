//! The language server.
//!
//! One thread holds the open buffers and answers requests, each from the syntax as it is now and from the latest facts,
//! however old. Another thread makes those facts (`analysis`), always for the newest text. So nothing that is asked
//! while typing waits for the whole program. `types` joins the two sources, and each of the `features` is a function
//! from a place in a file to plain protocol data.

mod analysis;
mod features;
mod file;
mod imports;
mod manual;
mod protocol;
mod session;
mod types;
mod workspace;

use std::io::{self, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use self::session::{Event, Session};

/// Enough to walk a tree that nests as deeply as the language allows.
const STACK: usize = 64 << 20;

/// Serves one client until it leaves. Gives whether it asked for a shutdown first, as it should.
pub fn serve(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    options: &pit_graph::Options,
) -> io::Result<bool> {
    let (sender, events) = mpsc::channel();
    let reader = sender.clone();
    spawn(move || {
        let mut input = BufReader::new(input);
        while let Some(message) = protocol::read(&mut input) {
            _ = reader.send(Event::Received(message));
        }
        _ = reader.send(Event::Closed);
    });
    let options = options.clone();
    let session = spawn(move || Session::run(Box::new(output), &options, sender, &events));
    session.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    thread::Builder::new().stack_size(STACK).spawn(work).expect("a thread can be started")
}

/// A bug costs one answer, and not the user's session. The panic hook has already said what went wrong.
fn survive<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

//! What is written when nothing handles a disruption: its calls, and notes on the values behind it.

use alloc::boxed::Box;

use pit_abi::Value;

use crate::fault::push_all;
use crate::output::{self, Stream};
use crate::text::{Builder, Chars, Digits};
use crate::{Actor, Fault, json};

/// A call that was running when a disruption began.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub line: u32,
    pub column: u32,
}

/// The most frames that a trace shows.
pub const TRACE_LIMIT: usize = 50;
/// The most characters that a note shows of one value.
const VALUE_LIMIT: usize = 120;

/// The trace of the last disruption that was caught, once built-in code has asked for those to be kept.
pub(crate) type KeptTrace = Option<Box<Builder>>;

impl Actor {
    /// To be called as a disruption begins, with the panic that caused it, if any, and its frames from the innermost
    /// out. It writes the trace unless a handler is waiting.
    #[inline]
    pub fn begin_disruption<'a>(
        &mut self,
        cause: Option<Fault>,
        is_caught: bool,
        mut frames: impl Iterator<Item = Frame<'a>>,
    ) {
        if !is_caught || self.kept_trace.is_some() {
            self.write_or_keep_trace(cause, is_caught, &mut || frames.next());
        }
    }

    #[cold]
    fn write_or_keep_trace<'a>(
        &mut self,
        cause: Option<Fault>,
        is_caught: bool,
        next_frame: &mut dyn FnMut() -> Option<Frame<'a>>,
    ) {
        let mut unkept = Builder::new();
        let lines = self.kept_trace.as_deref_mut().unwrap_or(&mut unkept);
        if cause != Some(Fault::Resumed) || lines.chars().is_empty() {
            lines.clear();
            core::iter::from_fn(next_frame).take(TRACE_LIMIT).for_each(|frame| push_frame(lines, frame));
            if let Some(fault) = cause {
                push_note(lines, &fault.culprits());
            }
        }
        if !is_caught {
            let mut report = Builder::new();
            push_all(&mut report, &["error: unhandled disruption\n"]);
            report.push_slowly(lines.chars());
            output::write_chars(Stream::Error, report.chars());
        }
    }
}

fn push_frame(lines: &mut Builder, frame: Frame<'_>) {
    push_all(lines, &["  at ", frame.name, " (", frame.path]);
    for number in [frame.line, frame.column] {
        push_all(lines, &[":"]);
        lines.push_slowly(Chars::Narrow(Digits::new().of(Value::integer(number.into()))));
    }
    push_all(lines, &[")\n"]);
}

/// Arrays and records are only named: the optimizer may have left out parts that the program never reads.
#[inline(never)]
fn push_note(lines: &mut Builder, culprits: &[Option<(&'static str, Value)>]) {
    let mut is_first = true;
    for &(role, value) in culprits.iter().flatten() {
        push_all(lines, &[if is_first { "  note: the " } else { ", and the " }, role, " is "]);
        if value.is_reference() && !value.is_text() {
            let name = value.kind().type_name();
            push_all(lines, &[if name.starts_with('a') { "an " } else { "a " }, name]);
        } else {
            push_excerpt(lines, value, json::display_plain);
        }
        is_first = false;
    }
    if !is_first {
        push_all(lines, &["\n"]);
    }
}

/// Follows the trace of a turn that was handling a message.
#[cold]
pub(crate) fn note_message(message: Value) {
    let mut line = Builder::new();
    push_all(&mut line, &["  note: the message is "]);
    push_excerpt(&mut line, message, json::display);
    push_all(&mut line, &["\n"]);
    output::write_chars(Stream::Error, line.chars());
}

/// JSON keeps a value on one line, and tells the text "1" from the number.
#[inline(never)]
fn push_excerpt(line: &mut Builder, value: Value, display: fn(&mut Builder, Value)) {
    let mut whole = Builder::new();
    display(&mut whole, value);
    let whole = whole.chars();
    line.push_slowly(whole.slice(0..whole.len().min(VALUE_LIMIT)));
    if whole.len() > VALUE_LIMIT {
        push_all(line, &["..."]);
    }
}

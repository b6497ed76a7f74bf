//! How `pit` talks to its user. What a command was asked for goes to stdout, and all else to stderr.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use clap::{ColorChoice, ValueEnum};
use pit_diagnostics::Diagnostics;
use pit_system::Blocking;

use crate::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct OutputArgs {
    /// Show nothing but errors and failures
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Say more of what is being done
    #[arg(short, long, global = true)]
    verbose: bool,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// How to write errors and warnings to stderr
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,
    /// Fail if `check`, `link`, `compile` or `ninja` finds any warning
    #[arg(long, global = true)]
    pub deny_warnings: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum MessageFormat {
    Human,
    Json,
}

pub struct Terminal {
    quiet: bool,
    verbose: bool,
    color: ColorChoice,
    is_json: bool,
    denies_warnings: bool,
    has_warned: AtomicBool,
}

impl Terminal {
    pub fn new(args: &OutputArgs) -> Self {
        let OutputArgs { quiet, verbose, color, message_format, deny_warnings } = *args;
        let is_json = message_format == MessageFormat::Json;
        Self { quiet, verbose, color, is_json, denies_warnings: deny_warnings, has_warned: false.into() }
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet
    }

    pub fn is_json(&self) -> bool {
        self.is_json
    }

    pub fn denies_warnings(&self) -> bool {
        self.denies_warnings
    }

    /// Whether warnings are worth looking for. One that fails the command is shown even under `--quiet`.
    pub fn wants_warnings(&self) -> bool {
        !self.quiet || self.denies_warnings
    }

    /// Fails if there has been a warning and `--deny-warnings` was given. A command asks before it writes its output.
    pub fn refuse_warnings(&self) -> Result<(), Failure> {
        if self.denies_warnings && self.has_warned.load(Ordering::Relaxed) {
            return Err(Failure::Message("there are warnings, which `--deny-warnings` forbids".into()));
        }
        Ok(())
    }

    pub fn error(&self, message: &str) {
        self.message("error", AnsiColor::Red, message);
    }

    /// Says what is happening, as a verb and the rest of a line. JSON messages have no such lines among them.
    pub fn status(&self, verb: &str, rest: impl std::fmt::Display) {
        if !self.quiet && !self.is_json {
            let style = self.style(&io::stderr(), AnsiColor::Green.on_default().bold());
            write_stderr(&format!("{style}{verb}{style:#} {rest}\n"));
        }
    }

    /// A status that only `--verbose` shows.
    pub fn detail(&self, verb: &str, rest: impl std::fmt::Display) {
        if self.verbose {
            self.status(verb, rest);
        }
    }

    pub fn diagnostics(&self, diagnostics: &Diagnostics) {
        if !self.wants_warnings() && !diagnostics.has_errors() {
            return;
        }
        self.has_warned.fetch_or(diagnostics.iter().any(|(_, it)| !it.code.is_error()), Ordering::Relaxed);
        let has_color = self.has_color(&io::stderr());
        write_stderr(&if self.is_json { diagnostics.to_json_lines() } else { diagnostics.render(has_color) });
    }

    /// Shows the errors that end a command.
    pub fn reject(&self, diagnostics: &Diagnostics) -> Failure {
        self.diagnostics(diagnostics);
        Failure::Silent
    }

    /// The style, or none if stdout takes no colour.
    pub fn stdout_style(&self, style: Style) -> Style {
        self.style(&io::stdout(), style)
    }

    fn message(&self, severity: &str, color: AnsiColor, message: &str) {
        let style = self.style(&io::stderr(), color.on_default().bold());
        write_stderr(&if self.is_json {
            format!("{}\n", serde_json::json!({"version": 1, "severity": severity, "message": message}))
        } else {
            format!("{style}{severity}{style:#}: {message}\n")
        });
    }

    fn style(&self, stream: &impl IsTerminal, style: Style) -> Style {
        if self.has_color(stream) { style } else { Style::new() }
    }

    fn has_color(&self, stream: &impl IsTerminal) -> bool {
        match self.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                stream.is_terminal() && anstyle_query::term_supports_color() && !anstyle_query::no_color()
            }
        }
    }
}

/// If stderr cannot be written, there is nowhere to say so.
pub fn write_stderr(text: &str) {
    _ = Blocking(io::stderr().lock()).write_all(text.as_bytes());
}

/// Writes to stdout, and flushes it.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = BufWriter::new(Blocking(io::stdout().lock()));
    write(&mut stdout).and_then(|()| stdout.flush()).map_err(Failure::of_stdout)
}

pub fn print_json(document: &serde_json::Value) -> Result<(), Failure> {
    print(|stdout| writeln!(stdout, "{document:#}"))
}

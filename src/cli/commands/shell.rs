//! All printing and prompting. Status goes to stderr, worded as cargo does, and data goes to stdout.

use crate::util::error::{Cannot, Error, Result};
use crate::util::progress::Progress;
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use mcp_tools_runtime::stderr;
use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// What shells report for Ctrl-C.
const INTERRUPTED: i32 = 130;
const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const RED: Style = AnsiColor::BrightRed.on_default().bold();
const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();

pub fn has_color() -> bool {
    match std::env::var("CARGO_TERM_COLOR").as_deref() {
        Ok("always") => true,
        Ok("never") => false,
        _ => anstream::AutoStream::auto(std::io::stderr()).current_choice() == anstream::ColorChoice::AlwaysAnsi,
    }
}

/// Whether there is a person to ask.
pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

fn paint(style: Style, text: impl Display) -> String {
    if has_color() { format!("{style}{text}{style:#}") } else { text.to_string() }
}

pub fn status(verb: &str, message: impl Display) {
    stderr::line(format_args!("{} {message}", paint(GREEN, format_args!("{verb:>12}"))));
}

pub fn failed(verb: &str, message: impl Display) {
    stderr::line(format_args!("{} {message}", paint(RED, format_args!("{verb:>12}"))));
}

pub fn warn(message: impl Display) {
    stderr::line(format_args!("{}: {message}", paint(YELLOW, "warning")));
}

pub fn note(message: impl Display) {
    stderr::line(format_args!("{}: {message}", paint(CYAN, "note")));
}

pub fn error(error: &Error) {
    stderr::line(format_args!("{}: {}", paint(RED, "error"), error.message));
    if let Some(help) = &error.help {
        stderr::line(format_args!("{}: {help}", paint(CYAN, "help")));
    }
}

/// Prints a line of data. A reader that has had enough, such as `head`, is no failure.
pub fn data(text: impl Display) -> Result {
    match std::io::stdout().write_all(format!("{text}\n").as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.cannot("write to stdout"),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result {
    data(serde_json::to_string_pretty(value).cannot("write JSON")?)
}

/// Whether SIGINT ends the process. A prompt hides the cursor and raises SIGINT on Ctrl-C, so it must not during one.
fn interrupt_switch() -> &'static AtomicBool {
    static SWITCH: OnceLock<Arc<AtomicBool>> = OnceLock::new();
    SWITCH.get_or_init(|| {
        let switch = Arc::new(AtomicBool::new(true));
        #[cfg(unix)]
        signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, switch.clone())
            .expect("SIGINT can be handled");
        switch
    })
}

/// Runs a dialoguer prompt.
pub fn ask<T>(prompt: impl FnOnce() -> dialoguer::Result<T>) -> Result<T> {
    let ends_process = interrupt_switch();
    ends_process.store(false, Ordering::SeqCst);
    let answer = prompt();
    ends_process.store(true, Ordering::SeqCst);
    if matches!(&answer, Err(dialoguer::Error::IO(error)) if error.kind() == ErrorKind::Interrupted) {
        let _ = dialoguer::console::Term::stderr().show_cursor();
        std::process::exit(INTERRUPTED);
    }
    answer.cannot("read the answer")
}

/// Shows an operation's progress on standard error.
pub struct Stderr;

impl Progress for Stderr {
    fn status(&self, verb: &str, message: &str) {
        status(verb, message);
    }

    fn warn(&self, message: &str) {
        warn(message);
    }

    fn failed(&self, verb: &str, message: &str) {
        failed(verb, message);
    }

    fn note(&self, message: &str) {
        note(message);
    }

    fn diagnostics(&self, rendered: &str) {
        stderr::write(rendered);
    }

    fn produced(&self, path: &Path) -> Result {
        data(path.display())
    }

    fn build_spinner(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner:>12.cyan} {pos} crates, {elapsed}: {msg}");
        ProgressBar::new_spinner().with_style(style.expect("the template is valid"))
    }

    fn has_color(&self) -> bool {
        has_color()
    }

    fn is_interactive(&self) -> bool {
        is_interactive()
    }
}

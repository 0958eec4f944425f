//! `cargo mcp`. docs/architecture.md has the map.

mod codegen;
mod commands;
mod credentials;
mod diff;
mod document;
mod dotenv;
mod error;
mod files;
mod git;
mod host;
mod install;
mod launch;
mod lint;
mod programs;
mod project;
mod release;
mod reload;
mod rust_source;
mod scaffold;
mod shell;
mod template_syntax;
mod terminal;
mod testing;

use clap::Parser;
use mcp_tools_runtime::executable::Allocator;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// A regular expression that is compiled on first use.
#[macro_export]
macro_rules! regex {
    ($pattern:literal) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("it is valid"));
        &*REGEX
    }};
}

/// Starts a thread with room to read the deepest manifest that is allowed. Windows gives its main thread only 1 MiB.
fn spawn_with_deep_stack<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> std::thread::JoinHandle<T> {
    std::thread::Builder::new().stack_size(16 << 20).spawn(work).expect("a thread can be started")
}

fn main() -> ExitCode {
    spawn_with_deep_stack(execute).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn execute() -> ExitCode {
    // Cargo passes the subcommand's name along; run directly, it may be left out.
    let arguments = std::env::args_os().enumerate().filter(|(index, argument)| !(*index == 1 && argument == "mcp"));
    let result = commands::Cli::parse_from(arguments.map(|(_, argument)| argument)).execute();
    if let Err(error) = &result {
        shell::error(error);
    }
    mcp_tools_runtime::stderr::flush();
    result.map_or_else(|error| (error.kind as u8).into(), |()| ExitCode::SUCCESS)
}

//! `cargo mcp`. docs/architecture.md has the map.

mod codegen;
mod commands;
mod credentials;
mod diff;
mod document;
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

fn main() -> ExitCode {
    // Cargo passes the subcommand's name along; run directly, it may be left out.
    let arguments = std::env::args_os().enumerate().filter(|(index, argument)| !(*index == 1 && argument == "mcp"));
    let result = commands::Cli::parse_from(arguments.map(|(_, argument)| argument)).execute();
    if let Err(error) = &result {
        shell::error(error);
    }
    mcp_tools_runtime::stderr::flush();
    result.map_or_else(|error| (error.kind as u8).into(), |()| ExitCode::SUCCESS)
}

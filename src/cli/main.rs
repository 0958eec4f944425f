//! `cargo mcp`. docs/architecture.md has the map.

mod client;
mod codegen;
mod commands;
mod derive;
mod diff;
mod document;
mod host;
mod lint;
mod openapi;
mod ops;
mod package;
mod registry;
mod util;

use clap::Parser;
use mcp_tools_runtime::executable::Allocator;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    mcp_tools_runtime::shipped::serve_if_shipped();
    util::spawn_with_deep_stack(execute).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn execute() -> ExitCode {
    // Cargo passes the subcommand's name along; run directly, it may be left out.
    let arguments = std::env::args_os().enumerate().filter(|(index, argument)| !(*index == 1 && argument == "mcp"));
    let result = commands::Cli::parse_from(arguments.map(|(_, argument)| argument)).execute();
    if let Err(error) = &result {
        commands::shell::error(error);
    }
    mcp_tools_runtime::stderr::flush();
    result.map_or_else(|error| (error.kind as u8).into(), |()| ExitCode::SUCCESS)
}

//! The `main` of an executable made by `cargo mcp build`.

use super::server::Server;
use crate::executor::WorkerCommand;
use crate::model::environment::Environment;
use crate::model::manifest::Manifest;
use crate::model::settings::ServeOptions;
use crate::state::package::{Files, Functions, Package};
use crate::support::stderr;
use crate::transport::standard_streams;
use crate::worker::{self, Function, Start};
use clap::Parser;
use std::io;
use std::sync::atomic::Ordering;

/// The allocator that the CLI and built executables use.
pub use mimalloc::MiMalloc as Allocator;

const WORKER_FLAG: &str = "--serve-as-worker";

#[derive(Parser)]
struct Flags {
    /// Run the functions in a second process, which is replaced if it crashes or ignores a time limit
    #[arg(long)]
    isolate: bool,
    #[command(flatten)]
    serve: ServeOptions,
}

/// Parses the command line and serves the package. `manifest` is a [`Manifest`] as JSON.
pub fn main(
    manifest: &str,
    version: &str,
    files: Files,
    functions: Vec<Function>,
    start: Option<Start>,
    uses_tokio: bool,
) -> ! {
    worker::NEEDS_REACTOR.store(uses_tokio, Ordering::Relaxed);
    if std::env::args_os().nth(1).is_some_and(|flag| flag == WORKER_FLAG) {
        worker::main(functions, start);
    }
    exit_after(serve(manifest, version, files, functions, start))
}

/// Reports how serving ended, and ends the process.
pub(super) fn exit_after(served: io::Result<()>) -> ! {
    let Err(error) = served else { std::process::exit(0) };
    stderr::line(format_args!("error: {error}"));
    stderr::flush();
    std::process::exit(if error.kind() == io::ErrorKind::InvalidInput { 2 } else { 3 })
}

/// The command line, with the server's own name, version and description in `--help`.
pub(super) fn parse_flags<F: Parser>(manifest: &Manifest, version: &str) -> F {
    let about = manifest.description.clone().unwrap_or_else(|| "An MCP server".into());
    let command = F::command().name(manifest.name.clone()).version(version.to_owned()).about(about).long_about(None);
    F::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

fn serve(
    manifest: &str,
    version: &str,
    files: Files,
    functions: Vec<Function>,
    start: Option<Start>,
) -> io::Result<()> {
    let manifest: Manifest = serde_json::from_str(manifest)?;
    let flags: Flags = parse_flags(&manifest, version);
    let (functions, environment) = if flags.isolate {
        (Functions::Worker(WorkerCommand::native(std::env::current_exe()?, &[WORKER_FLAG])), Environment::default())
    } else {
        let functions = match start {
            Some(start) => Functions::AfterStart(start, functions),
            None => Functions::InProcess(functions),
        };
        // SAFETY: no other thread has started yet.
        (functions, unsafe { Environment::take_from_this_process(&manifest.variables()) })
    };
    let package = Package { manifest, version: version.into(), files, functions, environment };
    let server = Server::configured(package, flags.serve.settings.clone())?;
    if !flags.isolate {
        worker::capture_panic_stacks();
        standard_streams::capture_printing(server.state.secrets.clone())?;
    }
    server.run(Server::runtime()?, &flags.serve)
}

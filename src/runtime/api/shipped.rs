//! A server that ships as a copy of the bridge, with a description beside it and a folder of files.
//!
//! ```text
//! NAME               the bridge
//! NAME.server.json   a `Shipped`
//! FOLDER/package/    the resource files, or a whole JavaScript package
//! FOLDER/worker      the worker of a Rust package
//! FOLDER/node/       the worker of a JavaScript package
//! ```

use super::executable;
use super::server::Server;
use crate::executor::WorkerCommand;
use crate::model::environment::Environment;
use crate::model::manifest::{DEFAULT_TIMEOUT, Manifest};
use crate::model::settings::ServeOptions;
use crate::state::package::{Files, Functions, Package};
use clap::Parser;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::io;
use std::path::{Path, PathBuf};

/// Below [`Shipped::folder`]: the package's own files.
pub const PACKAGE_FOLDER: &str = "package";
/// Below [`Shipped::folder`]: the scripts of the Node worker.
pub const NODE_FOLDER: &str = "node";

/// What a copy of the bridge serves. It is written and read by the same build, so its format may change.
#[derive(Serialize, Deserialize)]
pub struct Shipped {
    /// What the server offers.
    pub manifest: Manifest,
    /// The package's version.
    pub version: String,
    /// The name of the folder beside the bridge that holds the rest.
    pub folder: String,
    /// What runs the functions, if there are any.
    pub worker: Option<ShippedWorker>,
    /// The files in that folder which are programs.
    pub programs: Vec<String>,
}

/// What runs a shipped server's functions.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShippedWorker {
    /// The program of this name in [`Shipped::folder`].
    Program(String),
    /// The user's Node.js.
    Node,
}

#[derive(Parser)]
struct Flags {
    /// The Node.js program, for a server that is written in JavaScript [default: `node` on PATH]
    #[arg(long, value_name = "PATH")]
    node: Option<PathBuf>,
    /// Load the functions and exit, without waiting for `start`. `install` and `package` try a server with this.
    #[arg(long, hide = true)]
    load_only: bool,
    #[command(flatten)]
    serve: ServeOptions,
}

/// The file that describes the server which the bridge at `program` serves.
pub fn description_of(program: &Path) -> PathBuf {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    program.with_file_name(format!("{}.server.json", name.strip_suffix(".exe").unwrap_or(&name)))
}

/// If a description is beside this program, serves that server and ends the process.
pub fn serve_if_shipped() {
    // A link to the program may be anywhere, such as in a folder on PATH.
    let Ok(program) = std::env::current_exe().and_then(dunce::canonicalize) else { return };
    let description = description_of(&program);
    if description.exists() {
        executable::exit_after(serve(&description));
    }
}

fn serve(description: &Path) -> io::Result<()> {
    let damaged = |error| io::Error::other(format!("{} is damaged: {error}; install it again", description.display()));
    let Shipped { mut manifest, version, folder, worker, programs } =
        serde_json::from_slice(&std::fs::read(description)?).map_err(damaged)?;
    let flags: Flags = executable::parse_flags(&manifest, &version);
    let folder = description.with_file_name(folder);
    let root = folder.join(PACKAGE_FOLDER);
    for program in programs {
        // If this fails, starting the program says so.
        let _ = make_executable(&folder.join(program));
    }
    let functions = match worker {
        None => Functions::InProcess(Vec::new()),
        Some(ShippedWorker::Program(name)) => Functions::Worker(WorkerCommand::native(folder.join(name), &[])),
        Some(ShippedWorker::Node) => {
            if flags.load_only {
                load_start_without_running_it(&mut manifest)?;
            }
            let (node, script) =
                (flags.node.unwrap_or_else(|| "node".into()), folder.join(NODE_FOLDER).join("node.cjs"));
            Functions::Worker(WorkerCommand::node(node, &script, &root, &manifest))
        }
    };
    let package =
        Package { manifest, version, files: Files::Folder(root), functions, environment: Environment::default() };
    let (server, runtime) = (Server::configured(package, flags.serve.settings.clone())?, Server::runtime()?);
    if !flags.load_only {
        return server.run(runtime, &flags.serve);
    }
    let loaded = runtime.block_on(async { tokio::time::timeout(DEFAULT_TIMEOUT, server.loaded()).await });
    server.stop_worker();
    loaded.unwrap_or_else(|_| Err("the functions are still loading after a minute".into())).map_err(io::Error::other)
}

/// Some hosts drop the files' modes when they unpack a bundle, and restore only that of the program which they start.
#[cfg(unix)]
fn make_executable(program: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = program.metadata()?.permissions().mode();
    if mode & 0o100 == 0 {
        std::fs::set_permissions(program, PermissionsExt::from_mode(mode | 0o111))?;
    }
    Ok(())
}

#[cfg(not(unix))]
fn make_executable(_program: &Path) -> io::Result<()> {
    Ok(())
}

/// Lists `start` as one more prompt's function, so that its file is loaded and its variables are not demanded.
fn load_start_without_running_it(manifest: &mut Manifest) -> io::Result<()> {
    if let Some(start) = manifest.start.take() {
        let prompt = json!({ "name": "start", "implementation": start.implementation, "function": start.function });
        manifest.prompts.push(serde_json::from_value(prompt)?);
    }
    Ok(())
}

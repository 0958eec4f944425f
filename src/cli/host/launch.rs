//! Prepares a checked package for the bridge to serve.

use super::build::{build, refresh_types};
use super::describe_scripts::Exchange;
use super::options::{BuildOptions, Flavor};
use super::runtime_source;
use crate::lint::check::Checked;
use crate::package::dotenv;
use crate::package::features::FeatureChoice;
use crate::package::members;
use crate::package::project::Language;
use crate::util::error::{Cannot, Error, Result};
use crate::util::progress::Progress;
use crate::util::{files, programs};
use mcp_tools_runtime::environment::Environment;
use mcp_tools_runtime::manifest::DEFAULT_TIMEOUT;
use mcp_tools_runtime::{Files, Functions, Package, Server, Settings, WorkerCommand};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct LaunchOptions {
    pub build: BuildOptions,
    /// In place of the `node` on PATH.
    pub node: Option<PathBuf>,
    /// What Node last said about the functions, where that is kept between builds.
    pub exchange: Option<Arc<Exchange>>,
}

/// A Rust package's worker, built.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Worker {
    pub program: PathBuf,
    /// The package's version.
    version: String,
}

pub fn needs_node(package: &Checked) -> bool {
    package.language() == Some(Language::JavaScript) && !package.manifest.functions().is_empty()
}

pub fn find_node(options: &LaunchOptions) -> Result<PathBuf> {
    which::which(options.node.as_deref().unwrap_or("node".as_ref())).map_err(|_| {
        Error::environment("this package needs Node.js, and `node` was not found")
            .help("install Node 20 or later, or name it with --node")
    })
}

/// Builds the package if it is in Rust. Its generated types are used as they are.
pub fn prepare(package: &Checked, options: &LaunchOptions, progress: &dyn Progress) -> Result<Package> {
    prepare_with(package, options, || build_worker(package, &options.build, progress))
}

pub fn build_worker(package: &Checked, options: &BuildOptions, progress: &dyn Progress) -> Result<Worker> {
    let built = build(package, Flavor::Worker, options, progress)?;
    Ok(Worker { program: built.program, version: built.cargo.package.version.to_string() })
}

fn prepare_with(
    package: &Checked,
    options: &LaunchOptions,
    worker: impl FnOnce() -> Result<Worker>,
) -> Result<Package> {
    let wanted = package.manifest.functions();
    let mut version = package.version().map_or("0.0.0".into(), |version| version.to_string());
    let mut functions = match package.language() {
        Some(Language::Rust) if !wanted.is_empty() => {
            let program;
            Worker { program, version } = worker()?;
            Functions::Worker(WorkerCommand::native(program, &[]))
        }
        Some(Language::JavaScript) if !wanted.is_empty() => {
            let (node, script) = (find_node(options)?, runtime_source::node_worker()?);
            Functions::Worker(WorkerCommand::node(node, &script, &package.root, &package.manifest))
        }
        _ => Functions::InProcess(Vec::new()),
    };
    // A dotenv library reads the current folder's `.env`, which would be the root's or another member's.
    if members::are_chosen()
        && let Functions::Worker(worker) = &mut functions
    {
        worker.start_in(package.root.clone());
    }
    Ok(Package {
        manifest: package.manifest.clone(),
        version,
        files: Files::Folder(package.root.clone()),
        functions,
        environment: dotenv::extra_variables()?.into_iter().collect(),
    })
}

/// Where downloaded packages are built, so that they share their dependencies.
pub fn shared_target_dir() -> Result<PathBuf> {
    let chosen = std::env::var_os("CARGO_TARGET_DIR").and_then(|folder| std::path::absolute(folder).ok());
    chosen.map_or_else(|| Ok(files::cache_dir()?.join("target")), Ok)
}

/// For a package in our cache. Its sources never change, so once it is built, starting it needs no cargo.
pub fn prepare_downloaded(package: &Checked, mut options: LaunchOptions, progress: &dyn Progress) -> Result<Package> {
    options.build.target_dir = Some(shared_target_dir()?);
    prepare_with(package, &options, || {
        let built_with = format!("{:?}", (runtime_source::unpack()?, options.build.release, FeatureChoice::current()));
        let record = package.root.join(format!(".worker-{}.json", files::short_hash(built_with)));
        let recorded = files::read_if_present(&record)?.and_then(|text| serde_json::from_str::<Worker>(&text).ok());
        if let Some(worker) = recorded.filter(|worker| worker.program.exists()) {
            return Ok(worker);
        }
        let worker = build_worker(package, &options.build, progress)?;
        files::write(&record, serde_json::json!(worker).to_string()).map(|()| worker)
    })
}

/// Lets an npm launcher's `script` serve in place of this process. It returns only if that cannot be started.
pub fn hand_over(script: &Path, flags: &[OsString], options: &LaunchOptions) -> Result {
    let mut command = Command::new(find_node(options)?);
    command.arg(script).args(flags).envs(dotenv::extra_variables()?);
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    Err(programs::not_started(&command, error))
}

pub fn grant_flags(permissions: &[String]) -> Vec<String> {
    permissions.iter().map(|permission| format!("--grant={permission}")).collect()
}

/// A successful handshake does not show that a package's JavaScript loads, so this waits for the worker too.
pub fn check_loads(
    package: &Checked,
    environment: Environment,
    options: &LaunchOptions,
    progress: &dyn Progress,
) -> Result {
    if !needs_node(package) {
        return Ok(());
    }
    let runtime = Server::runtime().cannot("start the runtime")?;
    let server =
        Server::for_package(Package { environment, ..prepare(package, options, progress)? }, Settings::default());
    let loaded = runtime.block_on(async { tokio::time::timeout(DEFAULT_TIMEOUT, server.loaded()).await });
    server.stop_worker();
    loaded
        .unwrap_or_else(|_| Err("the package's files are still loading after a minute".into()))
        .map_err(Error::package)
}

/// For a package that its author is working on: refreshes its types first, and gives it its `.env`.
///
/// A worker that is already `built` for it saves running cargo again.
pub fn prepare_local(
    package: &Checked,
    built: Option<Worker>,
    options: &LaunchOptions,
    progress: &dyn Progress,
) -> Result<Package> {
    let environment = package.environment()?;
    refresh_types(package, progress)?;
    let worker = || built.map_or_else(|| build_worker(package, &options.build, progress), Ok);
    Ok(Package { environment, ..prepare_with(package, options, worker)? })
}

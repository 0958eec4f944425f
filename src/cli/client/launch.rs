//! From a checked package to something that the bridge can serve, and to a client of it.

use crate::client::{self, Client, Endpoint};
use crate::host::{self, BuildOptions, Flavor};
use crate::package::project::{Checked, Language};
use crate::util::error::{Cannot, Error, Result};
use crate::util::files;
use mcp_tools_runtime::manifest::{DEFAULT_TIMEOUT, Manifest};
use mcp_tools_runtime::{Files, Functions, Package, Server, Settings, WorkerCommand};
use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Default)]
pub struct LaunchOptions {
    pub build: BuildOptions,
    /// In place of the `node` on PATH.
    pub node: Option<PathBuf>,
}

pub fn find_node(options: &LaunchOptions) -> Result<PathBuf> {
    which::which(options.node.as_deref().unwrap_or("node".as_ref())).map_err(|_| {
        Error::environment("this package needs Node.js, and `node` was not found")
            .help("install Node 20 or later, or name it with --node")
    })
}

/// Builds the package if it is in Rust. Its generated types are used as they are.
pub fn prepare(package: &Checked, options: &LaunchOptions) -> Result<Package> {
    prepare_with(package, options, || build_worker(package, &options.build))
}

/// The worker's program, and the package's version.
fn build_worker(package: &Checked, options: &BuildOptions) -> Result<(PathBuf, String)> {
    host::build(package, Flavor::Worker, options).map(|built| (built.program, built.cargo.package.version.to_string()))
}

fn prepare_with(
    package: &Checked,
    options: &LaunchOptions,
    worker: impl FnOnce() -> Result<(PathBuf, String)>,
) -> Result<Package> {
    let wanted = package.manifest.functions();
    let mut version = package.version().map_or("0.0.0".into(), |version| version.to_string());
    let functions = match package.language() {
        _ if wanted.is_empty() => Functions::InProcess(Vec::new()),
        Language::Rust => {
            let program;
            (program, version) = worker()?;
            Functions::Worker(WorkerCommand::native(program, &[]))
        }
        Language::JavaScript => {
            let in_package = |file: &str| package.root.join(files::normalized(file).unwrap_or_default());
            let exports = wanted.into_iter().map(|function| (in_package(&function.implementation), function.function));
            let (node, script) = (find_node(options)?, host::runtime_source::node_worker()?);
            Functions::Worker(WorkerCommand::node(node, &script, exports.collect()))
        }
    };
    Ok(Package { manifest: package.manifest.clone(), version, files: Files::Folder(package.root.clone()), functions })
}

/// Where downloaded packages are built, so that they share their dependencies.
pub fn shared_target_dir() -> Result<PathBuf> {
    let chosen = std::env::var_os("CARGO_TARGET_DIR").and_then(|folder| std::path::absolute(folder).ok());
    chosen.map_or_else(|| Ok(files::cache_dir()?.join("target")), Ok)
}

/// For a package in our cache. Its sources never change, so once it is built, starting it needs no cargo.
pub fn prepare_downloaded(package: &Checked, mut options: LaunchOptions) -> Result<Package> {
    options.build.target_dir = Some(shared_target_dir()?);
    prepare_with(package, &options, || {
        let built_with = format!("{:?}", (host::runtime_source::unpack()?, options.build.release));
        let note = package.root.join(format!(".worker-{}.json", files::short_hash(built_with)));
        let noted =
            files::read_if_present(&note)?.and_then(|text| serde_json::from_str::<(PathBuf, String)>(&text).ok());
        if let Some(worker) = noted.filter(|(program, _)| program.exists()) {
            return Ok(worker);
        }
        let worker = build_worker(package, &options.build)?;
        files::write(&note, serde_json::json!(worker).to_string()).map(|()| worker)
    })
}

pub fn grant_flags(permissions: &[String]) -> Vec<String> {
    permissions.iter().map(|permission| format!("--grant={permission}")).collect()
}

/// Starts a finished server, shakes hands, and checks that it lists the tools that need no permission.
pub fn check_start(mut command: Command, manifest: &Manifest) -> Result {
    command.env_remove("MCP_TRANSPORT");
    let listed =
        Client::connect(Endpoint::Command(command), false).and_then(|mut client| client.list("tools/list", "tools"));
    let listed =
        listed.map_err(|error| Error::package(format!("the server does not start: {}", Error::from(error))))?;
    let listed: HashSet<_> = listed.iter().filter_map(|tool| tool["name"].as_str()).collect();
    let mut expected = manifest
        .tools
        .iter()
        .map(|tool| &tool.common)
        .filter(|tool| tool.enabled != Some(false) && tool.permissions.is_empty());
    match expected.find(|tool| !listed.contains(tool.name.as_str())) {
        Some(tool) => Err(Error::package(format!("the server starts, but does not list `{}`", tool.name))),
        None => Ok(()),
    }
}

/// Node loads a package's files only after the handshake, which so proves nothing about them.
pub fn check_loads(package: &Checked, options: &LaunchOptions) -> Result {
    if package.language() == Language::Rust {
        return Ok(());
    }
    let runtime = Server::runtime().cannot("start the runtime")?;
    let server = Server::for_package(prepare(package, options)?, Settings::default());
    let loaded = runtime.block_on(async { tokio::time::timeout(DEFAULT_TIMEOUT, server.ready()).await });
    server.stop_worker();
    loaded
        .unwrap_or_else(|_| Err("the package's files are still loading after a minute".into()))
        .map_err(Error::package)
}

/// For a package that its author is working on: refreshes its types first.
pub fn prepare_local(package: &Checked, options: &LaunchOptions) -> Result<Package> {
    host::refresh_types(package)?;
    prepare(package, options)
}

/// A client of `package`, served by the real bridge in this process.
pub fn connect(package: Package, settings: Settings, can_elicit: bool) -> Result<Client> {
    Ok(Client::connect(Endpoint::Local(Server::for_package(package, settings)), can_elicit)?)
}

/// For the package's own author, who may use all of it.
pub fn all_granted() -> Settings {
    Settings { grant: vec!["*".into()], ..Settings::default() }
}

/// A client of `--server`: a URL, or a command line that is split into words and run without a shell.
pub fn connect_remote(server: &str, can_elicit: bool) -> Result<Client> {
    let endpoint = if server.starts_with("http://") || server.starts_with("https://") {
        Endpoint::Url(server.into(), mcp_tools_runtime::environment::value_of("MCP_TOKEN"))
    } else {
        // On Windows a backslash separates folders, and escapes nothing.
        let words =
            shlex::split(&if cfg!(windows) { server.replace('\\', "/") } else { server.into() }).unwrap_or_default();
        let (program, arguments) =
            words.split_first().ok_or_else(|| Error::usage("--server is empty, or has an unclosed quote"))?;
        let found =
            which::which(program).map_err(|_| Error::environment(format!("cannot find the program `{program}`")))?;
        let mut command = Command::new(found);
        command.args(arguments);
        Endpoint::Command(command)
    };
    Ok(Client::connect(endpoint, can_elicit)?)
}

impl From<client::Error> for Error {
    fn from(error: client::Error) -> Self {
        match error {
            client::Error::Refused(_, message) => Self::package(message),
            client::Error::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => Self::package(error),
            client::Error::Io(error) => Self::environment(format!("cannot talk to the server: {error}")),
        }
    }
}

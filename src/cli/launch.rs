//! From a checked package to something that the bridge can serve, and to a client of it.

use crate::error::{Error, Result};
use crate::host::{self, BuildOptions, Flavor};
use crate::project::{Checked, Language};
use mcp_tools_runtime::client::{self, Client, Endpoint};
use mcp_tools_runtime::{Files, Functions, Package, Server, Settings, WorkerCommand};
use std::path::PathBuf;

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
    let wanted = package.manifest.functions();
    let declared_version =
        package.package_file().and_then(|file| file.get("package").unwrap_or(file)["version"].as_str());
    let mut version = declared_version.unwrap_or("0.0.0").to_owned();
    let functions = match package.language() {
        _ if wanted.is_empty() => Functions::InProcess(Vec::new()),
        Language::Rust => {
            let built = host::build(package, Flavor::Worker, &options.build)?;
            version = built.cargo.package.version.to_string();
            Functions::Worker(WorkerCommand::native(built.program, &[]))
        }
        Language::JavaScript => {
            let in_package = |file: &str| package.root.join(crate::files::normalized(file).unwrap_or_default());
            let exports = wanted.into_iter().map(|function| (in_package(&function.implementation), function.function));
            Functions::Worker(WorkerCommand::node(
                find_node(options)?,
                &host::runtime_source::node_worker()?,
                exports.collect(),
            ))
        }
    };
    Ok(Package { manifest: package.manifest.clone(), version, files: Files::Folder(package.root.clone()), functions })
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
        let mut command = std::process::Command::new(found);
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

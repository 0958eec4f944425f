//! Connecting to a package, a built server or `--server`.

use super::channel::Endpoint;
use super::session::{self, Client};
use crate::util::error::{Error, Result};
use mcp_tools_runtime::manifest::Manifest;
use mcp_tools_runtime::{Package, Server, Settings};
use std::collections::HashSet;
use std::process::Command;

/// Starts a built server, connects to it, and checks that it lists the tools that need no permission.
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

/// A client of `package`, served by the real bridge in this process.
pub fn local(package: Package, settings: Settings, can_elicit: bool) -> Result<Client> {
    Ok(Client::connect(Endpoint::Local(Server::for_package(package, settings)), can_elicit)?)
}

/// For the package's own author, who may use all of it.
pub fn all_granted() -> Settings {
    Settings { grant: vec!["*".into()], ..Settings::default() }
}

/// A client of `--server`: a URL, or a command line that is split into words and run without a shell.
pub fn remote(server: &str, can_elicit: bool) -> Result<Client> {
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

impl From<session::Error> for Error {
    fn from(error: session::Error) -> Self {
        match error {
            session::Error::Refused(_, message) => Self::package(message),
            session::Error::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => Self::package(error),
            session::Error::Io(error) => Self::environment(format!("cannot talk to the server: {error}")),
        }
    }
}

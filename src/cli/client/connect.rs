//! Connecting to a package, a built server or `--server`.

use super::channel::Endpoint;
use super::handshake::Options;
use super::session::Client;
use crate::util::error::{Error, Result};
use mcp_tools_runtime::manifest::Manifest;
use mcp_tools_runtime::{Package, Revision, Server, Settings, ToolChoice};
use std::collections::HashSet;
use std::process::Command;

/// Starts a built server, connects to it, and checks that it lists the tools that need no permission.
pub fn check_start(mut command: Command, manifest: &Manifest) -> Result {
    command.env_remove("MCP_TRANSPORT").envs(ToolChoice::LIST_EVERYTHING);
    // Without a probe, a server that fails is started only once, and says why only once.
    let options = Options { revision: Some(Revision::LAST_WITH_HANDSHAKE), ..Options::default() };
    let listed =
        Client::connect(Endpoint::Command(command), options).and_then(|mut client| client.list("tools/list", "tools"));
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
pub fn local(package: Package, settings: Settings, options: Options) -> Result<Client> {
    to_server(Server::for_package(package, settings), options)
}

/// The server's worker lives as long as the client.
pub fn to_server(server: Server, options: Options) -> Result<Client> {
    Ok(Client::connect(Endpoint::Local(server), options)?)
}

/// For the package's own author, who may use all of it.
pub fn all_granted() -> Settings {
    Settings { grant: vec!["*".into()], ..Settings::default() }
}

/// A client of `--server`: a URL, or a command line that is split into words and run without a shell.
pub fn remote(server: &str, options: Options) -> Result<Client> {
    let endpoint = if server.starts_with("http://") || server.starts_with("https://") {
        let url = server.parse().map_err(|error| Error::usage(format!("--server is not a valid URL: {error}")))?;
        Endpoint::Url(url, mcp_tools_runtime::environment::value_of("MCP_TOKEN"))
    } else {
        // On Windows a backslash separates folders, and escapes nothing.
        let words =
            shlex::split(&if cfg!(windows) { server.replace('\\', "/") } else { server.into() }).unwrap_or_default();
        let (program, arguments) =
            words.split_first().ok_or_else(|| Error::usage("--server is empty, or has an unclosed quote"))?;
        let found = which::which(program).map_err(|_| {
            Error::environment(format!("cannot find the program `{program}`"))
                .help("--server takes a command, or a URL that starts with http:// or https://")
        })?;
        let mut command = Command::new(found);
        command.args(arguments);
        Endpoint::Command(command)
    };
    Ok(Client::connect(endpoint, options)?)
}

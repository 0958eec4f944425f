//! Runs each example on a server that has its variables and its APIs.
//!
//! A worker's variables are fixed when it starts, so an example that sets some needs a second server.

use super::answers::Answers;
use super::example::{Entry, Example};
use super::mock_api::MockApi;
use crate::client::{self, Client, connect};
use crate::util::count;
use crate::util::error::{Error, Result};
use mcp_tools_runtime::manifest::Tool;
use mcp_tools_runtime::{Functions, Package, Server, Settings};
use std::collections::BTreeMap;

/// Where the requests of HTTP tools go.
#[derive(Clone, Copy, PartialEq)]
pub enum Apis {
    Real,
    /// The tools that could write to them are not served, so no function can call one either.
    RealWithoutWrites,
    Mocked,
}

/// Whether a call sends a request that may change something. A hint can make a read a write, but not the reverse.
pub fn writes_to_api(tool: &Tool) -> bool {
    let says_it_writes = tool.common.annotations.as_ref().is_some_and(|hints| hints["readOnlyHint"] == false);
    tool.http.as_ref().is_some_and(|http| says_it_writes || !matches!(http.method(), "GET" | "HEAD" | "OPTIONS"))
}

#[derive(PartialEq)]
struct Setup {
    variables: BTreeMap<String, String>,
    apis: Apis,
}

pub struct Running {
    pub server: Server,
    pub client: Client,
    mock: Option<MockApi>,
    setup: Setup,
}

pub struct Runner {
    package: Package,
    settings: Settings,
    options: client::Options,
    /// For the examples that give no replies.
    apis: Apis,
    /// The server of the examples that set nothing, and then the latest other one.
    running: [Option<Running>; 2],
    has_checked_listing: bool,
}

impl Runner {
    pub fn new(package: Package, settings: Settings, options: client::Options, apis: Apis) -> Self {
        Self { package, settings, options, apis, running: [None, None], has_checked_listing: false }
    }

    /// The server of the examples that set nothing.
    pub fn usual(&mut self) -> Result<&mut Running> {
        self.server(BTreeMap::new(), self.apis)
    }

    /// A server on which no call can write to an API.
    pub(super) fn without_writes(&mut self) -> Result<&mut Running> {
        let has_writes = self.package.manifest.tools.iter().any(writes_to_api);
        self.server(BTreeMap::new(), if has_writes { Apis::RealWithoutWrites } else { self.apis })
    }

    /// Fails unless a server has started and listed its tools.
    pub(super) fn check_listing(&mut self) -> Result {
        if self.has_checked_listing { Ok(()) } else { self.usual().map(|_| ()) }
    }

    pub fn stop(&mut self) {
        self.running = [None, None];
    }

    /// Why the example fails, if it does.
    pub fn try_example(&mut self, entry: Entry, example: Example) -> Result<Option<String>> {
        let apis = if example.exchanges().is_some() { Apis::Mocked } else { self.apis };
        let Running { client, mock, .. } = self.server(example.variables(), apis)?;
        let mocked = mock.as_ref().zip(example.exchanges());
        if let Some(Err(why)) = mocked.map(|(mock, exchanges)| mock.begin(exchanges)) {
            return Ok(Some(why));
        }
        client.declare(example.get("answers").is_some(), example.get("sampling").is_some())?;
        let mut answers = Answers::of(example);
        let outcome = entry.ask(client, example, &mut answers)?;
        client.declare(false, false)?;
        let requests = mocked.map(|(mock, exchanges)| mock.mismatches(exchanges)).unwrap_or_default();
        let problems = [requests, answers.problems(), example.mismatches(outcome)].concat();
        Ok((!problems.is_empty()).then(|| problems.join("\n")))
    }

    fn server(&mut self, variables: BTreeMap<String, String>, apis: Apis) -> Result<&mut Running> {
        let index = usize::from(!variables.is_empty() || apis != self.apis);
        let setup = Setup { variables, apis };
        // A state may hold a port or the lock on a database, so only one lives at a time.
        if self.package.manifest.start.is_some() {
            self.running[1 - index] = None;
        }
        let running = self.running[index].take().filter(|running| running.setup == setup);
        let running = running.map_or_else(|| self.start(setup), Ok)?;
        Ok(self.running[index].insert(running))
    }

    fn start(&mut self, setup: Setup) -> Result<Running> {
        let (mut manifest, mut variables) = (self.package.manifest.clone(), setup.variables.clone());
        let mut mock = None;
        match setup.apis {
            Apis::Real => {}
            Apis::RealWithoutWrites => manifest.tools.retain(|tool| !writes_to_api(tool)),
            Apis::Mocked => mock = Some(MockApi::in_place_of_apis(&mut manifest, &mut variables)?),
        }
        // A call that lacks a variable says so. The server would also warn of those that only other examples set.
        let declared = manifest.variables().into_iter().filter(|variable| variable.required).map(|it| it.name);
        let unset: Vec<_> = declared.filter(|name| self.package.environment.get(name).is_none()).collect();
        let enabled = manifest.tools.iter().filter(|tool| tool.common.enabled != Some(false)).count();
        let package = Package {
            manifest,
            version: self.package.version.clone(),
            files: self.package.files.clone(),
            functions: match &self.package.functions {
                Functions::Worker(command) => Functions::Worker(command.clone()),
                // The CLI runs no function in its own process.
                Functions::InProcess(_) | Functions::AfterStart(..) => Functions::InProcess(Vec::new()),
            },
            environment: self.package.environment.clone().without(unset).with(variables),
        };
        let server = Server::for_package(package, self.settings.clone());
        let mut client = connect::to_server(server.clone(), self.options)?;
        if !self.has_checked_listing && self.settings.tools.is_empty() {
            let listed = client.list("tools/list", "tools")?.len();
            if listed != enabled {
                let listed = count(listed, "tool");
                return Err(Error::package(format!("the server lists {listed}, where the manifest has {enabled}")));
            }
            self.has_checked_listing = true;
        }
        Ok(Running { server, client, mock, setup })
    }
}

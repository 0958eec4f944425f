//! Runs the examples for `publish`, so that none of them can change anything with the user's secrets.
//!
//! Read-only tools run on a server that has the secrets and no other tool. The rest run on one without the secrets.

use crate::client::{Client, connect};
use crate::ops::test::{self, Case};
use crate::util::credentials;
use crate::util::error::{Cannot, Result};
use crate::util::progress::Progress;
use globset::Glob;
use mcp_tools_runtime::environment::Environment;
use mcp_tools_runtime::manifest::{DEFAULT_TIMEOUT, Manifest, Tool};
use mcp_tools_runtime::{Package, Server, Settings};
use serde_json::{Map, Value};
use std::time::Instant;

/// The declared secrets, whatever else `dotenv` sets, and the variables of this process that look like credentials.
/// A variable that is declared with `secret: false` is never one of them.
pub(super) fn secret_names(manifest: &Manifest, dotenv: Vec<(String, String)>) -> Vec<String> {
    let (secret, plain): (Vec<_>, Vec<_>) = manifest.variables().into_iter().partition(|variable| variable.secret);
    let by_value = std::env::vars_os().filter_map(|(name, value)| {
        credentials::suspect(value.to_str()?)?;
        name.into_string().ok().filter(|name| !name.to_lowercase().ends_with("_proxy"))
    });
    let undeclared = dotenv.into_iter().map(|(name, _)| name).chain(Environment::credential_names()).chain(by_value);
    let undeclared = undeclared.filter(|name| plain.iter().all(|variable| variable.name != *name));
    secret.into_iter().map(|variable| variable.name).chain(undeclared).collect()
}

enum Verdict {
    Passed,
    Failed(String),
    /// With the reason.
    Skipped(String),
}

/// A server whose worker is started when it is needed.
struct OnDemand {
    server: Server,
    client: Option<Client>,
}

impl OnDemand {
    fn new(package: Package, settings: Settings) -> Self {
        Self { server: Server::for_package(package, settings), client: None }
    }

    fn client(&mut self) -> Result<&mut Client> {
        let client =
            self.client.take().map_or_else(|| connect::to_server(self.server.clone(), Default::default()), Ok)?;
        Ok(self.client.insert(client))
    }
}

struct Servers {
    /// The user's variables, secrets included.
    environment: Environment,
    /// The names of the tools that are not read-only.
    writers: Vec<String>,
    read_only: OnDemand,
    without_secrets: OnDemand,
    /// Then only one server runs at a time, since a state may hold a port or the lock on a database.
    has_start: bool,
    loads_without_secrets: bool,
}

/// Returns the summary, and fails if an example did.
pub(super) fn run(
    with_secrets: Package,
    without_secrets: Package,
    loads_without_secrets: bool,
    progress: &dyn Progress,
) -> Result<String> {
    let mut manifest = with_secrets.manifest.clone();
    manifest.share_environment();
    let (tools, secrets) = (manifest.tools, with_secrets.secrets());
    test::conclude(&test::dropped_arguments(&without_secrets, "", progress)?)?;
    let names = |wanted: bool| -> Vec<_> {
        tools.iter().filter(|tool| is_read_only(tool) == wanted).map(|tool| tool.common.name.clone()).collect()
    };
    let globs = names(true).into_iter().map(|name| Glob::new(&globset::escape(&name)).expect("it is escaped"));
    let only_read_only = Settings { tools: globs.collect(), ..connect::all_granted() };
    let mut servers = Servers {
        environment: with_secrets.environment.clone(),
        writers: names(false),
        read_only: OnDemand::new(with_secrets, only_read_only),
        without_secrets: OnDemand::new(without_secrets, connect::all_granted()),
        has_start: manifest.start.is_some(),
        loads_without_secrets,
    };
    if loads_without_secrets {
        test::check_listing(servers.without_secrets()?, &tools)?;
    }

    let (mut cases, mut skipped) = (Vec::<Case>::new(), 0);
    for tool in &tools {
        for (index, example) in tool.examples.iter().enumerate() {
            let (name, start) = (format!("example {}", index + 1), Instant::now());
            let failure = match servers.judge(tool, example)? {
                Verdict::Passed => None,
                Verdict::Failed(why) => Some(why),
                Verdict::Skipped(why) => {
                    progress.status("Skipped", &format!("{} {name}: {why}", tool.common.name));
                    skipped += 1;
                    continue;
                }
            };
            cases.push(test::finished(tool, name, start, failure, &secrets, progress));
        }
    }
    test::note_untested(&tools, progress);
    let summary = test::conclude(&cases).map_err(|error| {
        error.help(
            "only tools with `readOnlyHint: true` get your secrets here; \
             the examples of another tool are skipped if it lists a secret under `environment`",
        )
    })?;
    Ok(if skipped == 0 { summary } else { format!("{summary}, {skipped} skipped; `cargo mcp test` runs them all") })
}

fn is_read_only(tool: &Tool) -> bool {
    tool.common.annotations.as_ref().is_some_and(|hints| hints["readOnlyHint"] == true)
}

impl Servers {
    fn read_only(&mut self) -> Result<&mut Client> {
        if self.has_start {
            self.without_secrets.client = None;
        }
        self.read_only.client()
    }

    fn without_secrets(&mut self) -> Result<&mut Client> {
        if self.has_start {
            self.read_only.client = None;
        }
        self.without_secrets.client()
    }

    fn starts_with_secrets(&mut self) -> Result<bool> {
        // The worker is there once the server answers.
        self.read_only()?.list("tools/list", "tools")?;
        let started = async { tokio::time::timeout(DEFAULT_TIMEOUT, self.read_only.server.has_started()).await };
        Ok(Server::runtime().cannot("start the runtime")?.block_on(started) == Ok(true))
    }

    fn judge(&mut self, tool: &Tool, example: &Map<String, Value>) -> Result<Verdict> {
        if !is_read_only(tool) {
            return self.judge_without_secrets(tool, example);
        }
        let Some(failure) = test::try_example(self.read_only()?, tool, example)? else { return Ok(Verdict::Passed) };
        // It may have failed for want of a tool that the first server lacks.
        if !self.writers.is_empty() && matches!(self.judge_without_secrets(tool, example)?, Verdict::Passed) {
            return Ok(Verdict::Passed);
        }
        Ok(match self.writers.iter().find(|name| failure.contains(&format!("unknown tool `{name}`"))) {
            Some(name) => Verdict::Skipped(format!("it calls `{name}`, which is not read-only and gets no secrets")),
            None => Verdict::Failed(failure),
        })
    }

    fn judge_without_secrets(&mut self, tool: &Tool, example: &Map<String, Value>) -> Result<Verdict> {
        let mut secrets = tool.common.environment.iter().filter(|variable| variable.secret);
        if let Some(used) = secrets.find(|used| used.required || self.environment.get(&used.name).is_some()) {
            return Ok(Verdict::Skipped(format!("it is not read-only, and uses the secret {}", used.name)));
        }
        if !self.loads_without_secrets {
            return Ok(Verdict::Skipped("it is not read-only, and the package does not load without secrets".into()));
        }
        let failure = test::try_example(self.without_secrets()?, tool, example)?;
        Ok(match failure {
            None => Verdict::Passed,
            Some(failure) if self.lacks_a_secret(&failure) => {
                Verdict::Skipped("it is not read-only, and calls a tool that needs a secret".into())
            }
            Some(failure) if failure.contains("`start` failed") && self.starts_with_secrets()? => {
                Verdict::Skipped("it is not read-only, and `start` fails without secrets".into())
            }
            Some(failure) => Verdict::Failed(failure),
        })
    }

    /// Whether `failure` is the bridge's refusal of a call for which the user has set every variable.
    fn lacks_a_secret(&self, failure: &str) -> bool {
        let refusal = crate::util::regex!(r"environment variables set for the server: (\w+(?:, \w+)*)");
        let named = refusal.captures(failure);
        named.is_some_and(|named| named[1].split(", ").all(|name| self.environment.get(name).is_some()))
    }
}

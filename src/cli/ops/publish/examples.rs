//! Runs the examples for `publish`, so that none of them can change anything with the user's secrets.
//!
//! Read-only tools run on a server that has the secrets and no other tool. The rest run on one without the secrets.
//! Neither has the HTTP tools that write, unless the example gives the API's replies.

use crate::client::connect;
use crate::ops::test::example::{Entry, Example};
use crate::ops::test::runner::{Apis, Runner, writes_to_api};
use crate::ops::test::{self, Reporter, Verdict, mock_api};
use crate::util::credentials;
use crate::util::error::{Cannot, Result};
use crate::util::progress::Progress;
use globset::Glob;
use mcp_tools_runtime::environment::Environment;
use mcp_tools_runtime::manifest::{DEFAULT_TIMEOUT, Manifest, Tool};
use mcp_tools_runtime::{Package, Server, Settings};
use std::collections::BTreeMap;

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

struct Servers {
    /// The user's variables, secrets included.
    environment: Environment,
    /// The names of the tools that are not read-only.
    writers: Vec<String>,
    /// The names of the HTTP tools that could write.
    api_writers: Vec<String>,
    /// What takes the place of the APIs' credentials in an example that gives replies.
    stand_ins: BTreeMap<String, String>,
    read_only: Runner,
    without_secrets: Runner,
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
    let reporter = Reporter { secrets: with_secrets.secrets(), progress };
    test::conclude(&test::dropped_arguments(&without_secrets, "", progress)?)?;
    let names = |wanted: fn(&Tool) -> bool| -> Vec<_> {
        manifest.tools.iter().filter(|tool| wanted(tool)).map(|tool| tool.common.name.clone()).collect()
    };
    // No glob at all would mean every tool, and the empty one matches none.
    let globs = names(Tool::is_read_only).into_iter().chain([String::new()]);
    let globs = globs.map(|name| Glob::new(&globset::escape(&name)).expect("it is escaped"));
    let only_read_only = Settings { tools: globs.collect(), ..connect::all_granted() };
    let runner = |package, settings| Runner::new(package, settings, Default::default(), Apis::RealWithoutWrites);
    let mut servers = Servers {
        environment: with_secrets.environment.clone(),
        writers: names(|tool| !tool.is_read_only()),
        api_writers: names(writes_to_api),
        stand_ins: mock_api::stand_ins(&manifest),
        read_only: runner(with_secrets, only_read_only),
        without_secrets: runner(without_secrets, connect::all_granted()),
        has_start: manifest.start.is_some(),
        loads_without_secrets,
    };
    if loads_without_secrets {
        servers.without_secrets().usual()?;
    }

    let (mut cases, mut has_left_out) = (Vec::new(), false);
    for entry in Entry::all_of(&manifest) {
        cases.extend(reporter.examples(entry, |example| {
            let verdict = servers.judge(entry, example)?;
            has_left_out |= matches!(verdict, Verdict::Skipped(_));
            Ok(verdict)
        })?);
    }
    test::note_untested(&manifest.tools, progress);
    let summary = test::conclude(&cases).map_err(|error| {
        error.help(
            "only tools with `readOnlyHint: true` get your secrets here; \
             the examples of another tool are skipped if it lists a secret under `environment`",
        )
    })?;
    Ok(if has_left_out { format!("{summary}; `cargo mcp test` runs them all") } else { summary })
}

/// The first of `tools` that a function failed to call because it is not served.
fn missed<'a>(tools: &'a [String], failure: &str) -> Option<&'a String> {
    tools.iter().find(|name| failure.contains(&format!("unknown tool `{name}`")))
}

impl Servers {
    fn read_only(&mut self) -> &mut Runner {
        if self.has_start {
            self.without_secrets.stop();
        }
        &mut self.read_only
    }

    fn without_secrets(&mut self) -> &mut Runner {
        if self.has_start {
            self.read_only.stop();
        }
        &mut self.without_secrets
    }

    fn starts_with_secrets(&mut self) -> Result<bool> {
        let running = self.read_only().usual()?;
        // The worker is there once the server answers.
        running.client.list("tools/list", "tools")?;
        let started = async { tokio::time::timeout(DEFAULT_TIMEOUT, running.server.has_started()).await };
        Ok(Server::runtime().cannot("start the runtime")?.block_on(started) == Ok(true))
    }

    fn judge(&mut self, entry: Entry, example: Example) -> Result<Verdict> {
        const ADVICE: &str = "give the example the API's reply under `api`";
        let uses_real_apis = example.exchanges().is_none();
        let verdict = match entry {
            Entry::Tool(tool) if uses_real_apis && writes_to_api(tool) => {
                Verdict::Skipped(format!("it could write to the real API; {ADVICE}"))
            }
            Entry::Tool(tool) if !tool.is_read_only() => self.judge_without_secrets(entry, example)?,
            Entry::Tool(_) | Entry::Resource(_) | Entry::Prompt(_) => self.judge_reader(entry, example)?,
        };
        if let Verdict::Failed(failure) = &verdict
            && let Some(name) = missed(&self.api_writers, failure).filter(|_| uses_real_apis)
        {
            return Ok(Verdict::Skipped(format!("it calls `{name}`, which could write to the real API; {ADVICE}")));
        }
        Ok(verdict)
    }

    fn judge_reader(&mut self, entry: Entry, example: Example) -> Result<Verdict> {
        let Some(failure) = self.read_only().try_example(entry, example)? else { return Ok(Verdict::Passed) };
        if self.writers.is_empty() {
            return Ok(Verdict::Failed(failure));
        }
        // It may have failed for want of a tool that the first server lacks.
        Ok(match (self.judge_without_secrets(entry, example)?, missed(&self.writers, &failure)) {
            (Verdict::Passed, _) => Verdict::Passed,
            // With the API's replies it needs no secret, so this failure is the true one.
            (Verdict::Failed(why), Some(_)) if example.exchanges().is_some() => Verdict::Failed(why),
            (_, Some(name)) => {
                Verdict::Skipped(format!("it calls `{name}`, which is not read-only and gets no secrets"))
            }
            (_, None) => Verdict::Failed(failure),
        })
    }

    fn judge_without_secrets(&mut self, entry: Entry, example: Example) -> Result<Verdict> {
        let (own, is_mocked) = (example.variables(), example.exchanges().is_some());
        let is_given = |name: &String| own.contains_key(name) || (is_mocked && self.stand_ins.contains_key(name));
        let mut secrets = entry.common().environment.iter().filter(|it| it.secret && !is_given(&it.name));
        if let Some(used) = secrets.find(|used| used.required || self.environment.get(&used.name).is_some()) {
            return Ok(Verdict::Skipped(format!("it is not read-only, and uses the secret {}", used.name)));
        }
        if !self.loads_without_secrets {
            return Ok(Verdict::Skipped("it is not read-only, and the package does not load without secrets".into()));
        }
        Ok(match self.without_secrets().try_example(entry, example)? {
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

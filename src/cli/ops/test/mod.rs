//! Runs a package's examples, and generated calls, through the real bridge.

mod answers;
mod compare;
mod dropped;
pub mod example;
mod formats;
mod generate;
pub mod junit;
pub mod mock_api;
pub mod runner;
mod samples;
mod sent_request;

use crate::client::{self, connect};
use crate::util::count;
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;
use example::{CallError, Entry, Example};
use mcp_tools_runtime::manifest::Tool;
use mcp_tools_runtime::{Package, Secrets};
use runner::{Apis, Runner, writes_to_api};
use std::time::{Duration, Instant};

/// How many tools without an example are named.
const MAX_NAMED: usize = 20;

#[derive(Default)]
pub struct Plan {
    pub filter: Option<String>,
    /// How many generated calls each read-only tool gets.
    pub generate: usize,
    pub seed: u64,
    pub client: client::Options,
}

pub struct Case {
    pub tool: String,
    pub name: String,
    pub time: Duration,
    pub failure: Option<String>,
    /// Why it was not run, or showed nothing.
    pub skipped: Option<String>,
}

pub enum Verdict {
    Passed,
    Failed(String),
    /// With the reason.
    Skipped(String),
}

/// Reports each case as it ends, with secrets masked.
pub struct Reporter<'a> {
    pub secrets: Secrets,
    pub progress: &'a dyn Progress,
}

pub fn run(package: Package, plan: &Plan, progress: &dyn Progress) -> Result<Vec<Case>> {
    let (manifest, filter) = (package.manifest.clone(), plan.filter.as_deref().unwrap_or_default());
    let entries: Vec<_> = Entry::all_of(&manifest).filter(|entry| entry.common().name.contains(filter)).collect();
    if plan.filter.is_some() && entries.is_empty() {
        return Err(Error::usage(format!("no tool's name contains `{filter}`, nor a resource's or a prompt's")));
    }
    let reporter = Reporter { secrets: package.secrets(), progress };
    let mut cases = dropped_arguments(&package, filter, progress)?;
    let mut runner = Runner::new(package, connect::all_granted(), plan.client, Apis::Real);
    for &entry in &entries {
        cases.extend(reporter.examples(entry, |example| {
            Ok(runner.try_example(entry, example)?.map_or(Verdict::Passed, Verdict::Failed))
        })?);
    }
    // After all the examples, since these calls may need the place of the server whose state those build on.
    for entry in &entries {
        if let Entry::Tool(tool) = entry
            && plan.generate > 0
            && tool.is_read_only()
        {
            cases.extend(generated(&mut runner, tool, plan, &reporter)?);
        }
    }
    runner.check_listing()?;
    note_untested(manifest.tools.iter().filter(|tool| tool.common.name.contains(filter)), progress);
    Ok(cases)
}

/// A failed case for each entry, of those whose names contain `filter`, that offers an argument which would be dropped.
pub fn dropped_arguments(package: &Package, filter: &str, progress: &dyn Progress) -> Result<Vec<Case>> {
    let found = dropped::find(package)?.into_iter().filter(|(entry, _)| entry.contains(filter));
    let failed = found.map(|(entry, why)| {
        progress.failed("Failed", &format!("{entry} arguments\n{why}"));
        Case { tool: entry, name: "arguments".into(), time: Duration::ZERO, failure: Some(why), skipped: None }
    });
    Ok(failed.collect())
}

pub fn note_untested<'a>(tools: impl IntoIterator<Item = &'a Tool>, progress: &dyn Progress) {
    let untested = tools.into_iter().filter(|tool| tool.examples.is_empty());
    let mut names: Vec<_> = untested.map(|tool| tool.common.name.clone()).collect();
    if names.len() > MAX_NAMED {
        let others = names.split_off(MAX_NAMED).len();
        names.push(format!("and {others} more"));
    }
    if !names.is_empty() {
        progress.note(&format!("these tools have no example: {}", names.join(", ")));
    }
}

/// The summary of a run, which is an error if a case failed.
pub fn conclude(cases: &[Case]) -> Result<String> {
    let failed = cases.iter().filter(|case| case.failure.is_some()).count();
    let skipped = cases.iter().filter(|case| case.skipped.is_some()).count();
    let mut summary = format!("{} passed, {failed} failed", cases.len() - failed - skipped);
    if skipped > 0 {
        summary += &format!(", {skipped} skipped");
    }
    if failed > 0 {
        return Err(Error::package(summary));
    }
    Ok(summary)
}

impl Reporter<'_> {
    /// A case for each example of `entry`. `judge` runs those that do not ask to be skipped.
    pub fn examples(&self, entry: Entry, mut judge: impl FnMut(Example) -> Result<Verdict>) -> Result<Vec<Case>> {
        let case = |(index, example): (usize, Example)| {
            let start = Instant::now();
            let verdict = match example.text("skip") {
                Some(reason) => Verdict::Skipped(reason.into()),
                None => judge(example)?,
            };
            Ok(self.finished(entry, format!("example {}", index + 1), start, verdict))
        };
        entry.examples().enumerate().map(case).collect()
    }

    fn finished(&self, entry: Entry, name: String, start: Instant, verdict: Verdict) -> Case {
        let mut case = Case { tool: entry.label(), name, time: start.elapsed(), failure: None, skipped: None };
        let title = format!("{} {}", case.tool, case.name);
        match verdict {
            Verdict::Passed => self.progress.status("Passed", &title),
            Verdict::Failed(why) => {
                let why = case.failure.insert(self.secrets.mask(&why).into());
                self.progress.failed("Failed", &format!("{title}\n{why}"));
            }
            Verdict::Skipped(why) => {
                let why = case.skipped.insert(self.secrets.mask(&why).into());
                self.progress.status("Skipped", &format!("{title}: {why}"));
            }
        }
        case
    }
}

/// Makes the generated calls. The function may return errors for them; a crash, a time-out or a bad result fails.
fn generated(runner: &mut Runner, tool: &Tool, plan: &Plan, reporter: &Reporter) -> Result<Option<Case>> {
    let (name, progress) = (tool.common.name.as_str(), reporter.progress);
    if writes_to_api(tool) {
        progress.note(&format!("`{name}` sends a request that could write, so it gets no generated calls"));
        return Ok(None);
    }
    let client = &mut runner.without_writes()?.client;
    if tool.common.enabled == Some(false) && !client.list("tools/list", "tools")?.iter().any(|it| it["name"] == name) {
        progress.note(&format!("`{name}` is switched off, so it gets no generated calls"));
        return Ok(None);
    }
    let (start, all) = (Instant::now(), generate::arguments(&tool.input_schema, plan.generate, plan.seed));
    if all.is_empty() {
        progress.warn(&format!("no arguments could be generated for `{name}`; add `examples` to its schema"));
        return Ok(None);
    }
    let (mut errors, mut verdict) = (Vec::new(), Verdict::Passed);
    for arguments in &all {
        match example::call(client, tool, arguments, &mut ())? {
            Ok(_) => {}
            Err(CallError { text, is_fault: false }) => errors.push(text),
            Err(CallError { text, is_fault: true }) => {
                let (arguments, seed) = (arguments.to_string(), plan.seed);
                verdict = Verdict::Failed(format!("{text}\n  arguments: {arguments:.2000}\n  seed: {seed}"));
                break;
            }
        }
    }
    let calls = count(all.len(), "generated call");
    if errors.len() == all.len() {
        let first = reporter.secrets.mask(&errors[0]).replace('\n', " ");
        verdict = Verdict::Skipped(format!("no call succeeded, so little was tested. The first error: {first:.300}"));
    }
    let case =
        reporter.finished(Entry::Tool(tool), format!("{calls}, {} returned an error", errors.len()), start, verdict);
    // CI follows a case by its name, which must not change with the errors.
    Ok(Some(Case { name: calls, ..case }))
}

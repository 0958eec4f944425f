//! Runs a package's examples, and generated calls, through the real bridge.

mod dropped;
mod formats;
mod generate;
pub mod junit;
mod samples;

use crate::client::{self, Client, connect};
use crate::util::count;
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;
use mcp_tools_runtime::manifest::{Returns, Tool};
use mcp_tools_runtime::{Package, Secrets};
use serde_json::{Map, Value, json};
use std::time::{Duration, Instant};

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

/// What a tool gave.
type Outcome = std::result::Result<Value, ToolError>;

struct ToolError {
    text: String,
    /// The function did not mean to give this error: it crashed or timed out, or something did not fit its manifest.
    is_fault: bool,
}

pub fn run(package: Package, plan: &Plan, progress: &dyn Progress) -> Result<Vec<Case>> {
    let mut tools = package.manifest.tools.clone();
    let all_tools = tools.clone();
    tools.retain(|tool| plan.filter.as_ref().is_none_or(|filter| tool.common.name.contains(filter)));
    if let Some(filter) = plan.filter.as_ref().filter(|_| tools.is_empty()) {
        return Err(Error::usage(format!("no tool's name contains `{filter}`")));
    }
    let secrets = &package.secrets();
    let mut cases = dropped_arguments(&package, plan.filter.as_deref().unwrap_or_default(), progress)?;
    let mut client = connect::local(package, connect::all_granted(), plan.client)?;
    check_listing(&mut client, &all_tools)?;
    for tool in &tools {
        for (index, example) in tool.examples.iter().enumerate() {
            let start = Instant::now();
            let failure = try_example(&mut client, tool, example)?;
            cases.push(finished(tool, format!("example {}", index + 1), start, failure, secrets, progress));
        }
        if plan.generate > 0 && tool.common.annotations.as_ref().is_some_and(|hints| hints["readOnlyHint"] == true) {
            cases.extend(generated(&mut client, tool, plan, secrets, progress)?);
        }
    }
    note_untested(&tools, progress);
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

pub fn check_listing(client: &mut Client, tools: &[Tool]) -> Result {
    let enabled = tools.iter().filter(|tool| tool.common.enabled != Some(false)).count();
    let listed = client.list("tools/list", "tools")?.len();
    if listed != enabled {
        return Err(Error::package(format!(
            "the server lists {}, where the manifest has {enabled}",
            count(listed, "tool")
        )));
    }
    Ok(())
}

/// Why the example fails, if it does.
pub fn try_example(client: &mut Client, tool: &Tool, example: &Map<String, Value>) -> Result<Option<String>> {
    Ok(mismatch(example, call(client, tool, example.get("arguments").unwrap_or(&json!({})))?))
}

pub fn note_untested(tools: &[Tool], progress: &dyn Progress) {
    let untested: Vec<_> =
        tools.iter().filter(|tool| tool.examples.is_empty()).map(|tool| tool.common.name.as_str()).collect();
    if !untested.is_empty() {
        progress.note(&format!("these tools have no example: {}", untested.join(", ")));
    }
}

/// The summary of a run, which is an error if a case failed.
pub fn conclude(cases: &[Case]) -> Result<String> {
    let failed = cases.iter().filter(|case| case.failure.is_some()).count();
    let summary = format!("{} passed, {failed} failed", cases.len() - failed);
    if failed > 0 {
        return Err(Error::package(summary));
    }
    Ok(summary)
}

/// Reports one case as passed or failed.
pub fn finished(
    tool: &Tool,
    name: String,
    start: Instant,
    failure: Option<String>,
    secrets: &Secrets,
    progress: &dyn Progress,
) -> Case {
    let (tool, failure) = (tool.common.name.clone(), failure.map(|text| secrets.mask(&text).into_owned()));
    match &failure {
        None => progress.status("Passed", &format!("{tool} {name}")),
        Some(why) => progress.failed("Failed", &format!("{tool} {name}\n{why}")),
    }
    Case { tool, name, time: start.elapsed(), failure, skipped: None }
}

fn call(client: &mut Client, tool: &Tool, arguments: &Value) -> Result<Outcome> {
    let mut result =
        match client.request("tools/call", json!({ "name": tool.common.name, "arguments": arguments }), &mut ()) {
            Err(client::Error::Refused(_, message)) => return Ok(Err(ToolError { text: message, is_fault: false })),
            result => result?,
        };
    Ok(if result["isError"] == true {
        let text = result["content"][0]["text"].as_str().unwrap_or_default().into();
        Err(ToolError { text, is_fault: result["_meta"]["cargo-mcp/fault"].is_string() })
    } else if let Some((schema, content)) = tool.output_schema.as_ref().zip(result.get("structuredContent"))
        && let Some(text) = formats::refusal(schema, content)
    {
        Err(ToolError { text, is_fault: true })
    } else if tool.common.returns == Returns::Content {
        Ok(result["content"].take())
    } else {
        Ok(result["content"][0]["text"].take())
    })
}

fn mismatch(example: &Map<String, Value>, outcome: Outcome) -> Option<String> {
    match (example.get("error").and_then(Value::as_str), outcome.map_err(|error| error.text)) {
        (Some(wanted), Err(error)) => {
            (!error.contains(wanted)).then(|| format!("expected an error that contains {wanted:?}, but got: {error}"))
        }
        (Some(wanted), Ok(value)) => {
            Some(format!("expected an error that contains {wanted:?}, but the call gave {value}"))
        }
        (None, Err(error)) => Some(format!("the call failed: {error}")),
        (None, Ok(value)) => {
            let expected = example.get("result")?;
            // Whatever is not a string arrives as JSON text.
            let parsed =
                value.as_str().filter(|_| !expected.is_string()).and_then(|text| serde_json::from_str(text).ok());
            let mut found = Vec::new();
            differences(expected, Some(&parsed.unwrap_or(value)), "result", &mut found);
            (!found.is_empty()).then(|| found.join("\n"))
        }
    }
}

/// An object may have more keys than expected. A list must have the same items, and 8 is 8.0.
fn differences(expected: &Value, actual: Option<&Value>, path: &str, found: &mut Vec<String>) {
    match (expected, actual) {
        (Value::Object(wanted), Some(Value::Object(got))) => {
            for (key, child) in wanted {
                differences(child, got.get(key), &format!("{path}.{key}"), found);
            }
        }
        (Value::Array(wanted), Some(Value::Array(got))) if wanted.len() == got.len() => {
            for (index, child) in wanted.iter().enumerate() {
                differences(child, got.get(index), &format!("{path}[{index}]"), found);
            }
        }
        (Value::Number(wanted), Some(Value::Number(got)))
            if (wanted.is_f64() || got.is_f64()) && wanted.as_f64() == got.as_f64() => {}
        _ if actual == Some(expected) => {}
        _ => found.push(format!(
            "{path}:\n  expected: {expected}\n    actual: {}",
            actual.map_or("nothing".into(), Value::to_string)
        )),
    }
}

/// Makes the generated calls. The function may return errors for them; a crash, a time-out or a bad result fails.
fn generated(
    client: &mut Client,
    tool: &Tool,
    plan: &Plan,
    secrets: &Secrets,
    progress: &dyn Progress,
) -> Result<Option<Case>> {
    let name = tool.common.name.as_str();
    if tool.common.enabled == Some(false) && !client.list("tools/list", "tools")?.iter().any(|it| it["name"] == name) {
        progress.note(&format!("`{name}` is switched off, so it gets no generated calls"));
        return Ok(None);
    }
    let (start, all) = (Instant::now(), generate::arguments(&tool.input_schema, plan.generate, plan.seed));
    if all.is_empty() {
        progress
            .warn(&format!("no arguments could be generated for `{}`; add `examples` to its schema", tool.common.name));
        return Ok(None);
    }
    let mut failure = None;
    for arguments in &all {
        if let Err(ToolError { text: error, is_fault: true }) = call(client, tool, arguments)? {
            failure = Some(format!("{error}\n  arguments: {:.2000}\n  seed: {}", arguments.to_string(), plan.seed));
            break;
        }
    }
    Ok(Some(finished(tool, count(all.len(), "generated call"), start, failure, secrets, progress)))
}

use crate::lint::{Level, Report, Rule, Subject, http};
use mcp_tools_runtime::suggest;

pub const RULE: Rule = Rule { name: "unknown-api", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An HTTP tool does not name an API that `apis` has.

A tool may leave out `api` only if there is exactly one.";

fn check(subject: &Subject, report: &mut Report) {
    let names: Vec<_> =
        subject.value["apis"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    for tool in http::tools(subject) {
        match &tool.http.api {
            _ if names.is_empty() => {
                report
                    .at(&tool.pointer, "there is no API to send this request to")
                    .help("add one at the top level, such as `apis: { main: { url: \"https://api.example.com\" } }`");
            }
            Some(name) if !names.contains(&name.as_str()) => {
                report
                    .at(format!("{}/api", tool.pointer), format!("`apis` has no `{name}`"))
                    .help(suggest::hint(name, names.iter().copied()));
            }
            None if names.len() > 1 => {
                let help = format!("write `http: {{ request: ..., api: NAME }}` with one of: {}", names.join(", "));
                report.at(&tool.pointer, "there are several APIs, and this request names none").help(help);
            }
            _ => {}
        }
    }
}

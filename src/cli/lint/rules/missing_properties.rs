use crate::lint::{Level, Report, Rule, Subject};
use serde_json::json;

pub const RULE: Rule = Rule { name: "missing-properties", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An input schema has no `properties`.

OpenAI refuses every request for such a schema. `--fix` adds `properties: {}`.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs().filter(|root| !root.nodes[0].has("properties")) {
        let found = report.at(
            &root.pointer,
            format!("the input schema of `{}` has no `properties`, so OpenAI refuses every request", root.tool.name()),
        );
        found.help("add `properties: {}`").insert(&root.pointer, "properties", json!({}));
    }
}

use crate::lint::{Level, Report, Rule, Subject};
use serde_json::json;

pub const RULE: Rule = Rule { name: "invalid-example", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An example fails its own schema.

This covers a schema's `examples`, which models imitate, and the arguments of a tool's `examples` that do not expect
an error.";

fn check(subject: &Subject, report: &mut Report) {
    for (root, node) in subject.nodes() {
        for (index, why) in
            node.value["examples"].as_array().map(|values| root.refusals(node, values)).unwrap_or_default()
        {
            report.at(
                format!("{}/{index}", node.at("examples")),
                format!("the example fails its own schema: {why:.200}"),
            );
        }
    }
    for root in subject.inputs().filter(|_| subject.project.is_some()) {
        for example in root.tool.items("examples") {
            if example.value.get("error").is_some() {
                if example.value.get("result").is_some() {
                    report.at(&example.pointer, "an example cannot expect both a `result` and an `error`");
                }
            } else if let Ok(Err(problems)) = root
                .compiled()
                .map(|schema| schema.prepare(&mut example.value.get("arguments").cloned().unwrap_or(json!({}))))
            {
                let found = report.at(
                    example.at("arguments"),
                    format!("the example's arguments would be refused: {}", problems.join("; ")),
                );
                found.help("correct them, or say with `error:` that the refusal is expected");
            }
        }
    }
}

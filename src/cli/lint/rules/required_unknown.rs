use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::suggest;

pub const RULE: Rule = Rule { name: "required-unknown", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
`required` names a property that is not defined.

A model cannot know what to send, VS Code removes the name, and with `additionalProperties: false` no call can pass.";

fn check(subject: &Subject, report: &mut Report) {
    for (_, node) in subject.nodes().filter(|(_, node)| {
        !node.is_fragment && (node.has("properties") || node.value["additionalProperties"] == false)
    }) {
        if ["$ref", "allOf", "anyOf", "oneOf", "patternProperties"].iter().any(|keyword| node.has(keyword)) {
            continue;
        }
        for (index, name) in node.value["required"].as_array().into_iter().flatten().enumerate() {
            if let Some(name) = name.as_str().filter(|name| node.value["properties"].get(name).is_none()) {
                let known = node.value["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
                report
                    .at(
                        format!("{}/{index}", node.at("required")),
                        format!("`{name}` is required, but is not a property"),
                    )
                    .help(suggest::hint(name, known));
            }
        }
    }
}

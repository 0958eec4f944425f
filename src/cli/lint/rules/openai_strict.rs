use crate::lint::{Client, Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::Node;
use std::collections::HashSet;

pub const RULE: Rule =
    Rule { name: "openai-strict", level: Level::Allow, clients: &[Client::OpenaiStrict], docs: DOCS, check };

const DOCS: &str = "\
An input schema does not fit OpenAI's strict mode.

There every property is required, every object is closed, nothing stands beside a `$ref`, and `oneOf`, `allOf`,
`not`, `if` and the `dependent` keywords are refused, as are most formats and nesting past 10 levels.";

const FORMATS: [&str; 9] = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes() {
        let mut refused = |pointer, what: &str| {
            report.at(pointer, format!("OpenAI's strict mode refuses {what}"));
        };
        for keyword in ["oneOf", "allOf", "not", "if", "dependentRequired", "dependentSchemas"]
            .into_iter()
            .filter(|keyword| node.has(keyword))
        {
            refused(node.at(keyword), &format!("`{keyword}`"));
        }
        for name in optional_properties(&node.schema) {
            refused(
                crate::document::child_pointer(&node.at("properties"), name),
                &format!("the optional property `{name}`"),
            );
        }
        if node.has_type("object") && node.value["additionalProperties"] != false {
            refused(node.pointer.clone(), "an object without `additionalProperties: false`");
        }
        if node.has("$ref") && node.value.as_object().is_some_and(|keywords| keywords.len() > 1) {
            refused(node.at("$ref"), "keywords beside `$ref`");
        }
        if node.has_type("string") && node.value["format"].as_str().is_some_and(|format| !FORMATS.contains(&format)) {
            refused(node.at("format"), "this `format`");
        }
        if node.depth == 11 && node.property.is_some() {
            refused(node.pointer.clone(), "nesting past 10 levels");
        }
    }
}

pub(super) fn optional_properties<'a>(schema: &Node<'a>) -> impl Iterator<Item = &'a str> {
    let required: HashSet<_> = schema.required().collect();
    schema.property_names().filter(move |name| !required.contains(name))
}

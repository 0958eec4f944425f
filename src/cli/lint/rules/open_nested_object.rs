use crate::lint::subject::Subschema;
use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "open-nested-object", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A nested object lists its properties, but does not say whether others are allowed.

A misspelt key in it is ignored where it should be refused. Say `additionalProperties: false`, or `true` if any key
is welcome.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs() {
        // Closing a definition would break a schema that extends it.
        let extends = root.nodes.iter().any(|node| node.value["allOf"].as_array().is_some_and(|parts| parts.len() > 1));
        let is_partial =
            |node: &Subschema| node.is_fragment || (extends && matches!(node.keyword, "$defs" | "definitions"));
        for node in root.nodes.iter().skip(1).filter(|node| !is_partial(node)) {
            if node.value["properties"].as_object().is_some_and(|properties| !properties.is_empty())
                && can_be_closed(node)
            {
                report
                    .at(&node.pointer, "this object accepts keys that it does not describe")
                    .help("add `additionalProperties: false`");
            }
        }
    }
}

/// Whether `additionalProperties: false` would fit: no other schema adds keys to those in `properties`.
fn can_be_closed(node: &Subschema) -> bool {
    let others =
        ["additionalProperties", "unevaluatedProperties", "$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"];
    let mut required = node.value["required"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    !others.iter().any(|keyword| node.has(keyword)) && required.all(|name| node.value["properties"].get(name).is_some())
}

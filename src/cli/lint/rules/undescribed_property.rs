use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::Node;

pub const RULE: Rule = Rule { name: "undescribed-property", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An argument has no description.

A model has to guess what to send. Only the top level is checked, and a description behind a `$ref` or in a union's
branch counts.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs() {
        for (name, schema) in root.nodes[0].schema.named("properties") {
            if !is_described(&schema) && !schema.branches().iter().any(is_described) {
                let pointer = crate::document::child_pointer(&root.nodes[0].at("properties"), name);
                report
                    .at(pointer, format!("the argument `{name}` of `{}` has no description", root.tool.name()))
                    .at_key();
            }
        }
    }
}

fn is_described(schema: &Node) -> bool {
    let has_text = |node: &Node| node["description"].as_str().is_some_and(|text| !text.trim().is_empty());
    has_text(schema) || schema.target().is_some_and(|target| has_text(&target))
}

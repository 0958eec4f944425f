use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::resolve;
use serde_json::Value;

pub const RULE: Rule = Rule { name: "undescribed-property", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An argument has no description.

A model has to guess what to send. Only the top level is checked, and a description behind a `$ref` or in a union's
branch counts.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs() {
        let is_described = |schema: &Value| {
            let mut forms = [schema].into_iter().chain(resolve(root.value, schema).map(|(_, target)| target));
            forms.any(|form| form["description"].as_str().is_some_and(|text| !text.trim().is_empty()))
        };
        for (name, schema) in root.value["properties"].as_object().into_iter().flatten() {
            let mut branches =
                ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
            if !is_described(schema) && !branches.any(is_described) {
                let pointer = crate::document::child_pointer(&root.nodes[0].at("properties"), name);
                report
                    .at(pointer, format!("the argument `{name}` of `{}` has no description", root.tool.name()))
                    .at_key();
            }
        }
    }
}

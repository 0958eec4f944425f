use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "invalid-enum", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An `enum` or `const` value fails the rest of its schema, or the `enum` is empty.

Such a value is offered to the model and then always refused. In YAML, quote values such as `\"1\"` and `\"true\"` that
are meant as strings.";

fn check(subject: &Subject, report: &mut Report) {
    for (root, node) in subject.nodes() {
        if let Some(values) = node.value["enum"].as_array() {
            if values.is_empty() {
                report.at(node.at("enum"), "the enum is empty, so no value is allowed");
            }
            for (index, why) in root.refusals(node, values) {
                report.at(
                    format!("{}/{index}", node.at("enum")),
                    format!("this enum value can never be used: {why:.200}"),
                );
            }
        }
        for (_, why) in node.value.get("const").map(|value| root.refusals(node, [value])).unwrap_or_default() {
            report.at(node.at("const"), format!("this constant can never be used: {why:.200}"));
        }
    }
}

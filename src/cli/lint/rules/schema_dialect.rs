use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "schema-dialect", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A schema relies on a draft older than 2020-12.

Claude Code and Claude Desktop refuse a tool whose output schema declares one. Anthropic refuses every request while an
input schema has a list under `items` or a boolean `exclusiveMinimum`, whatever draft it declares. With
`--client gemini`, any `$schema` in an input schema is reported too, since Gemini refuses it. Leave `$schema` out.";

fn check(subject: &Subject, report: &mut Report) {
    for root in &subject.schemas {
        let Some(dialect) = root.value["$schema"].as_str() else { continue };
        if !root.is_input && !dialect.contains("2020-12") {
            report.at(
                root.nodes[0].at("$schema"),
                "Claude Code and Claude Desktop refuse a tool whose output schema is not 2020-12",
            );
        } else if root.is_input && subject.targets(Client::Gemini) {
            report.at(root.nodes[0].at("$schema"), "Gemini refuses `$schema` in an input schema");
        }
        for node in root.nodes.iter().filter(|_| root.is_input && root.compiled().is_ok()) {
            let old_bounds =
                ["exclusiveMinimum", "exclusiveMaximum"].into_iter().filter(|key| node.value[key].is_boolean());
            for keyword in old_bounds.chain(node.value["items"].is_array().then_some("items")) {
                report.at(
                    node.at(keyword),
                    format!("this form of `{keyword}` is not 2020-12, so Anthropic refuses every request"),
                );
            }
        }
    }
}

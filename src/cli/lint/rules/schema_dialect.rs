use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "schema-dialect", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An output schema declares a draft older than 2020-12.

Claude Code and Claude Desktop refuse such a tool as of an unsupported dialect. With `--client gemini`, any
`$schema` in an input schema is reported too, since Gemini refuses it. Leave `$schema` out.";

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
    }
}

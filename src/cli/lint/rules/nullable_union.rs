use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule = Rule {
    name: "nullable-union",
    level: Level::Allow,
    clients: &[Client::ClaudeCode, Client::ClaudeDesktop, Client::Cursor],
    docs: DOCS,
    check,
};

const DOCS: &str = "\
An input schema has a union with `null`.

Claude's clients and Cursor may then send the value as a string, or refuse it. Leave the property out of `required`
instead.";

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes().filter(|node| node.keyword == "anyOf" && node.value["type"] == "null") {
        report.at(
            &node.pointer,
            "a union with null makes Claude's clients and Cursor send the value as a string, or refuse it",
        );
    }
}

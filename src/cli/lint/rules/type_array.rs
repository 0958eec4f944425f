use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule =
    Rule { name: "type-array", level: Level::Allow, clients: &[Client::Gemini, Client::Cursor], docs: DOCS, check };

const DOCS: &str = "\
A `type` in an input schema is a list.

Gemini refuses every request for it, and Cursor refuses the tool. Leave an optional property out of `required`; the
bridge accepts `null` for it anyway.";

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes().filter(|node| node.value["type"].is_array()) {
        report.at(node.at("type"), "a list of types makes Gemini refuse every request, and Cursor refuse the tool");
    }
}

use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule = Rule {
    name: "schema-ref",
    level: Level::Allow,
    clients: &[Client::ClaudeCode, Client::ClaudeDesktop, Client::Gemini],
    docs: DOCS,
    check,
};

const DOCS: &str = "\
An input schema uses `$ref`.

Claude's clients may send such an object as JSON text, which our bridge decodes but other servers refuse, and Gemini
refuses every request. Write the schema out in place; a YAML anchor saves repeating it.";

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes().filter(|node| node.has("$ref")) {
        report.at(
            node.at("$ref"),
            "`$ref` makes Claude's clients send the value as a string, and Gemini refuse every request",
        );
    }
}

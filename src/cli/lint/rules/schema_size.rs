use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "schema-size", level: Level::Allow, clients: &[Client::Codex], docs: DOCS, check };

const DOCS: &str = "\
An input schema is over 5,000 bytes of compact JSON.

Codex then silently drops descriptions, then definitions, then deep objects, then unions.";

fn check(subject: &Subject, report: &mut Report) {
    for (root, size) in
        subject.inputs().map(|root| (root, root.value.to_string().len())).filter(|(_, size)| *size > 5000)
    {
        report.at(
            &root.pointer,
            format!("this schema has {size} bytes, and past 5,000 Codex silently drops parts of it"),
        );
    }
}

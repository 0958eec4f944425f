use crate::document::child_pointer;
use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "unknown-lint", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
`lints` names a rule that does not exist, or one whose level is fixed.

The setting would otherwise do nothing, unnoticed. `cargo mcp explain` lists the rules.";

fn check(subject: &Subject, report: &mut Report) {
    let owners =
        subject.entries().map(|entry| (entry.at("lints"), entry.value)).chain([("/lints".into(), subject.value)]);
    for (pointer, owner) in owners.filter(|_| subject.project.is_some()) {
        for (name, _) in owner["lints"].as_object().into_iter().flatten() {
            let pointer = child_pointer(&pointer, name);
            match crate::lint::rule(name) {
                Err(error) => report.at(pointer, error.message).at_key().help = error.help,
                Ok(rule) if rule.level == Level::Error => {
                    report.at(pointer, format!("`{name}` is always an error")).at_key();
                }
                Ok(_) => {}
            }
        }
    }
}

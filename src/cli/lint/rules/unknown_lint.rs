use crate::document::child_pointer;
use crate::lint::{Level, Report, Rule, Subject, policy_file};

pub const RULE: Rule = Rule { name: "unknown-lint", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
`lints` names a rule that does not exist, or one whose level is fixed.

The setting would otherwise do nothing, unnoticed. `cargo mcp explain` lists the rules. A published package may
name its team's rules, and still runs for those who download it.";

fn check(subject: &Subject, report: &mut Report) {
    for (pointer, lints) in subject.lint_settings() {
        for name in lints.keys() {
            if let Err(error) = policy_file::check_adjustable(name, subject.policy) {
                report.at(child_pointer(&pointer, name), error.message).at_key().help = error.help;
            }
        }
    }
}

use crate::document::child_pointer;
use crate::lint::{Level, Report, Rule, Subject};
use crate::util::files;

pub const RULE: Rule = Rule { name: "forbidden-level", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
`lints` or a flag tries to lower a rule that the team's policy sets to `forbid`.

The setting has no effect, and the rule's findings stay errors. Remove it, or change the policy at the workspace's
root.";

fn check(subject: &Subject, report: &mut Report) {
    for (pointer, lints) in subject.lint_settings() {
        for (name, level) in lints {
            if let Some(level @ ("allow" | "warn")) = level.as_str().filter(|_| subject.policy.forbids(name)) {
                let message = cannot_lower(subject, &format!("`{level}`"), name);
                report.at(child_pointer(&pointer, name), message).help("remove this setting");
            }
        }
    }
}

pub(in crate::lint) fn cannot_lower(subject: &Subject, setting: &str, rule: &str) -> String {
    let file = files::shown(&subject.policy.file);
    format!("{setting} cannot lower `{rule}`, which the team's policy in {file} sets to `forbid`")
}

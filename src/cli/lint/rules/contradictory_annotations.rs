use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "contradictory-annotations", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A tool is marked both read-only and destructive.

Clients may run a read-only tool without asking the user, so one of the two hints misleads.";

fn check(subject: &Subject, report: &mut Report) {
    for tool in &subject.tools {
        let (hints, pointer) = (&tool.value["annotations"], tool.at("annotations"));
        if hints["readOnlyHint"] == true && hints["destructiveHint"] == true {
            report
                .at(
                    format!("{pointer}/destructiveHint"),
                    format!("`{}` cannot be both destructive and read-only", tool.name()),
                )
                .related = Some((format!("{pointer}/readOnlyHint"), "marked read-only here"));
        }
    }
}

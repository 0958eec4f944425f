//! Applies a team's own rule to each tool.

use super::policy::TeamRule;
use super::rule::{Level, Report, Rule};
use super::subject::Subject;

/// A schema that lists alternatives can fail in very many ways.
const MAX_REASONS: usize = 3;

pub(super) fn as_rule(own: &'static TeamRule) -> Rule {
    Rule { name: &own.name, level: Level::Deny, clients: &[], docs: &own.docs, check }
}

fn check(subject: &Subject, report: &mut Report) {
    let Some(rule) = subject.policy.rules.iter().find(|rule| rule.name == report.rule.name) else { return };
    for tool in &subject.tools {
        let reasons: Vec<_> = rule.validator.iter_errors(tool.value).take(MAX_REASONS).map(reason).collect();
        if !reasons.is_empty() {
            let message = format!("`{}` breaks the team's rule: {}", tool.name(), reasons.join("; "));
            report.at(&tool.pointer, message).help = rule.help.clone();
        }
    }
}

/// Names the value by its place, since quoting it could print the whole entry.
fn reason(error: jsonschema::ValidationError) -> String {
    let place = match error.instance_path().as_str().strip_prefix('/') {
        Some(path) => format!("`{path}`"),
        None => "the entry".into(),
    };
    let text = error.masked_with(&place).to_string();
    if text.contains(&place) || error.instance_path().as_str().is_empty() {
        text
    } else {
        format!("in {place}, {text}")
    }
}

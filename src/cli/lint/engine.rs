//! Runs the rules, and gives each finding its level.

use super::client::Client;
use super::rule::{Diagnostic, Level, Report, Rule};
use super::{RULES, Subject, derived, output};
use crate::document::{Document, without_nulls};
use crate::package::project::Project;
use crate::util::error::{Error, Result};
use serde_json::Value;
use std::collections::HashMap;

pub fn rule(name: &str) -> Result<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.name == name).ok_or_else(|| {
        let close = mcp_tools_runtime::suggest::closest(name, RULES.iter().map(|rule| rule.name));
        let help =
            close.map_or("`cargo mcp explain` lists the rules".into(), |close| format!("did you mean `{close}`?"));
        Error::usage(format!("there is no rule named `{name}`")).help(help)
    })
}

/// What the command line says about levels. It outranks the manifest.
#[derive(Default, Clone)]
pub struct Levels {
    pub overrides: HashMap<&'static str, Level>,
    pub deny_warnings: bool,
    pub clients: Vec<Client>,
    /// Skips the rules that could only warn, to save time.
    pub skip_warnings: bool,
}

pub fn check_project(project: &Project, levels: &Levels) -> Vec<Diagnostic> {
    check(&Subject::new(&project.document, &project.document.value, Some(project), &levels.clients), levels)
}

pub fn check_tools_list(document: &Document, levels: &Levels) -> Vec<Diagnostic> {
    check(&Subject::new(document, &without_nulls(&document.value), None, &levels.clients), levels)
}

fn check(subject: &Subject, levels: &Levels) -> Vec<Diagnostic> {
    let is_parsed = subject.document.syntax_error.is_none();
    let mut diagnostics = Vec::new();
    for &rule in RULES.iter().filter(|rule| is_parsed || rule.name == "syntax") {
        let in_manifest = |owner: &Value| {
            let name = owner["lints"][rule.name].as_str().filter(|_| subject.project.is_some())?;
            [Level::Allow, Level::Warn, Level::Deny].into_iter().find(|level| level.name() == name)
        };
        let is_asked_for = rule.clients.iter().any(|client| levels.clients.contains(client));
        let by_default = if is_asked_for && rule.level == Level::Allow { Level::Warn } else { rule.level };
        let for_package = in_manifest(subject.value).unwrap_or(by_default);
        let level_at = |entry: Option<&Value>| {
            let on_command_line = levels.overrides.get(rule.name).copied();
            match on_command_line.or(entry.and_then(in_manifest)).unwrap_or(for_package) {
                _ if rule.level == Level::Error => Level::Error,
                Level::Warn if levels.deny_warnings => Level::Deny,
                Level::Warn if levels.skip_warnings => Level::Allow,
                level => level,
            }
        };
        if level_at(None) == Level::Allow && subject.entries().all(|entry| level_at(Some(entry.value)) == Level::Allow)
        {
            continue;
        }
        let mut report = Report { rule, found: Vec::new() };
        (rule.check)(subject, &mut report);
        for diagnostic in report.found.into_iter().filter_map(|found| derived::adjust(subject.value, found)) {
            // The first two steps of the pointer, such as `/tools/3`, lead to the entry.
            let entry_end =
                diagnostic.pointer.match_indices('/').nth(2).map_or(diagnostic.pointer.len(), |(end, _)| end);
            let entry = subject.value.pointer(&diagnostic.pointer[..entry_end]);
            // Such a rule may say that a finding lets the package run, but no setting can.
            let level = if rule.level == Level::Error { diagnostic.level } else { level_at(entry) };
            if level != Level::Allow {
                // A message may quote a value.
                let message = crate::util::credentials::masked(&diagnostic.message);
                diagnostics.push(Diagnostic { level, message, ..diagnostic });
            }
        }
    }
    diagnostics.sort_by_cached_key(|diagnostic| output::span(subject.document, diagnostic).start);
    diagnostics
}

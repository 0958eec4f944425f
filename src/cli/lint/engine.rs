//! Runs the rules, and gives each finding its level.

use super::client::Client;
use super::derived::Demand;
use super::policy::{Policy, TeamLevel};
use super::rule::{Diagnostic, Level, Report, Rule};
use super::rule_set::RuleSet;
use super::rules::forbidden_level;
use super::{Subject, derived, output, policy_file};
use crate::document::{Document, without_nulls};
use crate::package::project::Project;
use crate::util::error::Result;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// What the command line says about levels. It outranks the manifest.
#[derive(Default, Clone)]
pub struct Levels {
    /// By the rule's name.
    pub overrides: BTreeMap<String, Level>,
    pub deny_warnings: bool,
    pub clients: Vec<Client>,
    /// Skips the rules that could only warn, to save time.
    pub skip_warnings: bool,
}

impl Levels {
    /// Gives a rule the level that a flag asks for. It is built in, or belongs to the team whose workspace has `path`.
    pub fn set(&mut self, name: &str, level: Level, path: &Path) -> Result {
        let rules = if RuleSet::built_in().named(name).is_ok() { RuleSet::built_in() } else { RuleSet::around(path)? };
        rules.named(name)?;
        if level != Level::Deny {
            policy_file::check_adjustable(name, rules.policy)?;
        }
        self.overrides.insert(name.into(), level);
        Ok(())
    }
}

/// Fails only for a mistake in the policy of the package's workspace.
pub fn check_project(project: &Project, levels: &Levels) -> Result<Vec<Diagnostic>> {
    Ok(check_project_with(project, RuleSet::of(project)?, levels))
}

pub(super) fn check_project_with(project: &Project, rules: &'static RuleSet, levels: &Levels) -> Vec<Diagnostic> {
    let document = &project.document;
    check(&Subject::new(document, &document.value, Some(project), rules.policy, &levels.clients), rules, levels)
}

pub fn check_tools_list(document: &Document, levels: &Levels) -> Vec<Diagnostic> {
    let rules = RuleSet::built_in();
    check(&Subject::new(document, &without_nulls(&document.value), None, rules.policy, &levels.clients), rules, levels)
}

/// A rule's level where neither a flag nor the manifest gives one.
fn default_level(rule: &Rule, policy: &Policy, clients: &[Client]) -> Level {
    match policy.levels.get(rule.name) {
        Some(TeamLevel::Allow) => Level::Allow,
        Some(TeamLevel::Warn) => Level::Warn,
        Some(TeamLevel::Deny | TeamLevel::Forbid) => Level::Deny,
        None if rule.level == Level::Allow && rule.clients.iter().any(|client| clients.contains(client)) => Level::Warn,
        None => rule.level,
    }
}

fn check(subject: &Subject, rules: &'static RuleSet, levels: &Levels) -> Vec<Diagnostic> {
    let is_parsed = subject.document.syntax_error.is_none();
    let mut diagnostics = Vec::new();
    for rule in rules.all().filter(|rule| is_parsed || rule.name == "syntax") {
        let in_manifest = |owner: &Value| {
            let name = owner["lints"][rule.name].as_str().filter(|_| subject.project.is_some())?;
            [Level::Allow, Level::Warn, Level::Deny].into_iter().find(|level| level.name() == name)
        };
        let for_package =
            in_manifest(subject.value).unwrap_or_else(|| default_level(rule, subject.policy, &levels.clients));
        let (on_command_line, is_forbidden) = (levels.overrides.get(rule.name), subject.policy.forbids(rule.name));
        let level_at = |entry: Option<&Value>| match on_command_line
            .copied()
            .or(entry.and_then(in_manifest))
            .unwrap_or(for_package)
        {
            _ if rule.level == Level::Error => Level::Error,
            _ if is_forbidden => Level::Deny,
            Level::Warn if levels.deny_warnings => Level::Deny,
            Level::Warn if levels.skip_warnings => Level::Allow,
            level => level,
        };
        if level_at(None) == Level::Allow && subject.entries().all(|entry| level_at(Some(entry.value)) == Level::Allow)
        {
            continue;
        }
        let mut report = Report { rule, found: Vec::new() };
        (rule.check)(subject, &mut report);
        if rule.name == forbidden_level::RULE.name {
            report_forbidden_flags(subject, levels, &mut report);
        }
        for diagnostic in report.found {
            // The first two steps of the pointer, such as `/tools/3`, lead to the entry.
            let entry_end =
                diagnostic.pointer.match_indices('/').nth(2).map_or(diagnostic.pointer.len(), |(end, _)| end);
            let entry = subject.value.pointer(&diagnostic.pointer[..entry_end]);
            let is_stated = on_command_line.is_some()
                || subject.policy.levels.contains_key(rule.name)
                || entry.into_iter().chain([subject.value]).any(|owner| in_manifest(owner).is_some());
            let demand = match (is_forbidden, is_stated) {
                (true, _) => Demand::Forbidden,
                (false, true) => Demand::Stated,
                (false, false) => Demand::ByDefault,
            };
            let Some(diagnostic) = derived::adjust(subject.value, diagnostic, demand) else { continue };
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

/// Rules do not see the command line, so these findings are made here.
fn report_forbidden_flags(subject: &Subject, levels: &Levels, report: &mut Report) {
    for (name, level) in &levels.overrides {
        if *level < Level::Deny && subject.policy.forbids(name) {
            let flag = format!("`--{}`", level.name());
            report.at("/name", forbidden_level::cannot_lower(subject, &flag, name)).help("leave the flag out");
        }
    }
}

//! The linter. It reads a manifest or a `tools/list` result, and never runs a package's code.

pub mod check;
pub mod fix;
pub mod output;
pub mod reference;
mod rules;
mod subject;

pub use rules::invalid_template::looks_like_uri;
pub use rules::{RULES, description_length};
pub use subject::{Subject, tools_pointer, without_nulls};

use crate::document::Document;
use crate::document::edit::Edit;
use crate::package::project::Project;
use crate::util::error::{Error, Result};
use clap::ValueEnum;
use serde_json::Value;
use std::collections::HashMap;

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Allow,
    Warn,
    Deny,
    /// The package cannot run. No setting changes this level.
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["allow", "warn", "deny", "error"][self as usize]
    }
}

/// A client, or a model's API, with demands of its own.
#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    Anthropic,
    AnthropicStrict,
    Azure,
    Bedrock,
    ClaudeCode,
    ClaudeDesktop,
    Cline,
    Codex,
    Cursor,
    Gemini,
    Openai,
    OpenaiStrict,
    Vscode,
    Windsurf,
    Zed,
}

pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    /// `--client` with one of these makes an allowed rule warn.
    pub clients: &'static [Client],
    /// A summary, a blank line, and then why it matters and what to do.
    pub docs: &'static str,
    check: fn(&Subject, &mut Report),
}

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
    /// Saves the time of rules that could only warn.
    pub skip_warnings: bool,
}

#[derive(Clone)]
pub enum Fix {
    Edit(Edit),
    RegenerateTypes,
}

#[derive(Clone)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub level: Level,
    pub message: String,
    pub pointer: String,
    pub help: Option<String>,
    pub fix: Option<Fix>,
    /// Another place that has a part in the problem, and its label.
    pub related: Option<(String, &'static str)>,
    at_key: bool,
    /// The line must not be quoted in a log.
    is_sensitive: bool,
}

impl Diagnostic {
    pub fn stops_running(&self) -> bool {
        self.level == Level::Error
    }

    pub fn is_error(&self) -> bool {
        self.level >= Level::Deny
    }

    fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    fn at_key(&mut self) -> &mut Self {
        self.at_key = true;
        self
    }

    /// Offers the safe fix of adding `key` to the mapping at `pointer`.
    fn insert(&mut self, pointer: &str, key: &str, value: Value) -> &mut Self {
        self.fix = Some(Fix::Edit(Edit::Insert { pointer: pointer.into(), key: key.into(), value }));
        self
    }
}

/// Takes one rule's findings.
pub struct Report {
    rule: &'static Rule,
    found: Vec<Diagnostic>,
}

impl Report {
    fn at(&mut self, pointer: impl Into<String>, message: impl Into<String>) -> &mut Diagnostic {
        let (rule, pointer, message) = (self.rule, pointer.into(), message.into());
        let (help, fix, related, at_key, is_sensitive) = Default::default();
        self.found.push(Diagnostic {
            rule,
            level: rule.level,
            message,
            pointer,
            help,
            fix,
            related,
            at_key,
            is_sensitive,
        });
        self.found.last_mut().expect("one was just added")
    }
}

pub fn check_project(project: &Project, levels: &Levels) -> Vec<Diagnostic> {
    check(&Subject::new(&project.document, &project.document.value, Some(project), &levels.clients), levels)
}

pub fn check_tools_list(document: &Document, levels: &Levels) -> Vec<Diagnostic> {
    check(&Subject::new(document, &subject::without_nulls(&document.value), None, &levels.clients), levels)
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
        let usual = in_manifest(subject.value).unwrap_or(if is_asked_for && rule.level == Level::Allow {
            Level::Warn
        } else {
            rule.level
        });
        let level_at = |entry: Option<&Value>| match levels
            .overrides
            .get(rule.name)
            .copied()
            .or(entry.and_then(in_manifest))
            .unwrap_or(usual)
        {
            _ if rule.level == Level::Error => Level::Error,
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
        for diagnostic in report.found {
            let entry_end =
                diagnostic.pointer.match_indices('/').nth(2).map_or(diagnostic.pointer.len(), |(end, _)| end);
            let level = level_at(subject.value.pointer(&diagnostic.pointer[..entry_end]));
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

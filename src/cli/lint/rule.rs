//! What a rule is, and how it reports its findings.

use super::client::Client;
use super::subject::Subject;
use crate::document::edit::Edit;
use serde_json::Value;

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

pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    /// `--client` with one of these makes an allowed rule warn.
    pub clients: &'static [Client],
    /// A summary, a blank line, and then why it matters and what to do.
    pub docs: &'static str,
    pub(super) check: fn(&Subject, &mut Report),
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
    /// Another place that is involved in the problem, and its label.
    pub related: Option<(String, &'static str)>,
    pub(super) at_key: bool,
    /// The line must not be quoted in a log.
    pub(super) is_sensitive: bool,
}

impl Diagnostic {
    pub fn stops_running(&self) -> bool {
        self.level == Level::Error
    }

    pub fn is_error(&self) -> bool {
        self.level >= Level::Deny
    }

    pub(super) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    pub(super) fn at_key(&mut self) -> &mut Self {
        self.at_key = true;
        self
    }

    /// Offers the safe fix of adding `key` to the mapping at `pointer`.
    pub(super) fn insert(&mut self, pointer: &str, key: &str, value: Value) -> &mut Self {
        self.fix = Some(Fix::Edit(Edit::Insert { pointer: pointer.into(), key: key.into(), value }));
        self
    }
}

/// Collects one rule's findings.
pub struct Report {
    pub(super) rule: &'static Rule,
    pub(super) found: Vec<Diagnostic>,
}

impl Report {
    pub(super) fn at(&mut self, pointer: impl Into<String>, message: impl Into<String>) -> &mut Diagnostic {
        self.found.push(Diagnostic {
            rule: self.rule,
            level: self.rule.level,
            message: message.into(),
            pointer: pointer.into(),
            help: None,
            fix: None,
            related: None,
            at_key: false,
            is_sensitive: false,
        });
        self.found.last_mut().expect("one was just added")
    }
}

//! What a team demands of every member of its workspace.

use serde::Deserialize;
use std::collections::HashMap;
use std::path::PathBuf;

/// The default is that of a package which is in no workspace, and demands nothing.
#[derive(Default)]
pub struct Policy {
    /// The `Cargo.toml` or `package.json` that states it.
    pub file: PathBuf,
    /// By the rule's name.
    pub levels: HashMap<String, TeamLevel>,
    pub rules: Vec<TeamRule>,
    /// How many tokens a server's list of tools may cost.
    pub token_budget: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TeamLevel {
    Allow,
    Warn,
    Deny,
    /// As `Deny`, but no manifest or flag can lower it.
    Forbid,
}

impl TeamLevel {
    pub fn name(self) -> &'static str {
        ["allow", "warn", "deny", "forbid"][self as usize]
    }
}

/// A JSON Schema that each tool's entry must satisfy.
pub struct TeamRule {
    pub name: String,
    pub help: Option<String>,
    /// What `explain` says.
    pub docs: String,
    pub validator: jsonschema::Validator,
}

impl Policy {
    pub fn forbids(&self, rule: &str) -> bool {
        self.levels.get(rule) == Some(&TeamLevel::Forbid)
    }
}

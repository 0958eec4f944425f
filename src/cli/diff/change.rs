//! A contract, and a change to one.

use semver::Version;
use serde::Serialize;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Cosmetic,
    Compatible,
    Breaking,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Change {
    pub kind: Kind,
    /// By name, not by position: `/tools/greet/inputSchema/name`.
    pub path: String,
    pub reason: String,
}

impl Change {
    pub(super) fn undecided(path: &str, keyword: &str) -> Self {
        let reason = format!("the effect of `{keyword}` cannot be decided, so it counts as breaking");
        Self { kind: Kind::Breaking, path: path.into(), reason }
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:<10}  {}: {}", format!("{:?}", self.kind).to_lowercase(), self.path, self.reason)
    }
}

/// What callers can rely on.
pub struct Contract {
    /// A manifest, or `{"tools": [...]}`.
    pub value: Value,
    /// Only a manifest describes resources, prompts, variables and permissions.
    pub is_manifest: bool,
    pub version: Option<Version>,
}

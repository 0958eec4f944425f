//! Compares two contracts, without building either.

mod annotations;
mod conjunction;
mod entries;
mod inclusion;
mod schemas;
pub mod sources;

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

impl std::fmt::Display for Change {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:<10}  {}: {}", format!("{:?}", self.kind).to_lowercase(), self.path, self.reason)
    }
}

/// What callers can rely on.
pub struct Contract {
    /// A manifest, or `{"tools": [...]}`.
    pub value: Value,
    /// Only a manifest tells of resources, prompts, variables and permissions.
    pub is_manifest: bool,
    pub version: Option<Version>,
}

/// The worst first.
pub fn compare(old: &Contract, new: &Contract) -> Vec<Change> {
    let (mut changes, mut seen) = (entries::compare(old, new), std::collections::HashSet::new());
    changes.retain(|change| seen.insert(change.clone()));
    changes.sort_by_key(|change| std::cmp::Reverse(change.kind));
    changes
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    None,
    Patch,
    Minor,
    Major,
}

impl Bump {
    /// By cargo's rules, in which the first number that is not 0 is the one that breaks.
    pub fn demanded(changes: &[Change], old: Option<&Version>) -> Self {
        let leading_zeros =
            old.map_or(0, |old| [old.major, old.minor].iter().take_while(|&&number| number == 0).count());
        match (changes.iter().map(|change| change.kind).max(), leading_zeros) {
            (None, _) => Self::None,
            (Some(Kind::Breaking), 0) => Self::Major,
            (Some(Kind::Breaking), 1) | (Some(Kind::Compatible), 0) => Self::Minor,
            _ => Self::Patch,
        }
    }

    /// The least version that may follow `old`. A pre-release promises nothing, so any later one may.
    pub fn after(self, old: &Version) -> Version {
        match self {
            Self::Major if old.pre.is_empty() => Version::new(old.major + 1, 0, 0),
            Self::Minor if old.pre.is_empty() => Version::new(old.major, old.minor + 1, 0),
            Self::Patch if old.pre.is_empty() => Version::new(old.major, old.minor, old.patch + 1),
            _ => Version::new(old.major, old.minor, old.patch),
        }
    }

    pub fn is_met(self, old: &Version, new: &Version) -> bool {
        Version::new(new.major, new.minor, new.patch) >= self.after(old)
    }

    pub fn name(self) -> &'static str {
        ["no", "patch", "minor", "major"][self as usize]
    }
}

//! The version bump that a list of changes needs.

use super::change::{Change, Kind};
use semver::Version;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    None,
    Patch,
    Minor,
    Major,
}

impl Bump {
    /// Follows cargo's rules: a breaking change raises the first number that is not 0.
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

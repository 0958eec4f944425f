//! The host crate's `Cargo.lock`: the package's versions, and our tested ones for the rest.

use crate::error::{Doing, Result};
use crate::{files, shell};
use semver::Version;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::Path;

const TESTED: &str = include_str!("../../../Cargo.lock");

#[derive(Default, Serialize, Deserialize)]
pub(super) struct LockFile {
    version: Option<u32>,
    #[serde(default)]
    package: Vec<Locked>,
}

#[derive(Serialize, Deserialize)]
struct Locked {
    name: String,
    version: Version,
    source: Option<String>,
    checksum: Option<String>,
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Locked {
    /// Cargo allows one version of a crate in each compatible range.
    fn range(&self) -> (String, u64, u64, u64) {
        let Version { major, minor, patch, .. } = self.version;
        (self.name.clone(), major, if major == 0 { minor } else { 0 }, if major == 0 && minor == 0 { patch } else { 0 })
    }
}

fn read(folder: &Path) -> LockFile {
    let text = std::fs::read_to_string(folder.join("Cargo.lock")).unwrap_or_default();
    toml_edit::de::from_str(&text).unwrap_or_default()
}

/// Writes the lock file anew if the package's has changed, and then returns the package's.
pub(super) fn seed(workspace_root: &Path, host: &Path) -> Result<LockFile> {
    let theirs = files::read_if_present(&workspace_root.join("Cargo.lock"))?.unwrap_or_default();
    let (stamp_file, stamp) = (host.join("Cargo.lock.source"), files::short_hash([&theirs, TESTED].concat()));
    if files::read_if_present(&stamp_file)?.as_ref() == Some(&stamp) {
        return Ok(LockFile::default());
    }
    let parse = |text: &str| toml_edit::de::from_str::<LockFile>(text).doing("read Cargo.lock");
    let (mut merged, tested) = (parse(&theirs)?, parse(TESTED)?);
    let taken: HashSet<_> = merged.package.iter().map(Locked::range).collect();
    merged.package.extend(
        tested.package.into_iter().filter(|locked| locked.source.is_some() && !taken.contains(&locked.range())),
    );
    // The oldest format that current lock files are a form of, so that older toolchains read it.
    merged.version = merged.version.or(Some(3));
    files::write(&host.join("Cargo.lock"), toml_edit::ser::to_string_pretty(&merged).doing("write Cargo.lock")?)?;
    files::write(&stamp_file, stamp)?;
    parse(&theirs)
}

/// Whether the package, as cargo last resolved it, depends on tokio.
pub(super) fn needs_reactor(host: &Path) -> bool {
    let text = std::fs::read_to_string(host.join("Cargo.lock")).unwrap_or_default();
    // A freshly seeded file still lists all of our own dependencies, and not the host.
    text.contains("name = \"mcp-worker-") && text.contains("name = \"tokio\"")
}

pub(super) fn report_moved(theirs: &LockFile, host: &Path) {
    if theirs.package.is_empty() {
        return;
    }
    let resolved = read(host);
    for locked in theirs.package.iter().filter(|locked| locked.source.is_some()) {
        if let Some(used) = resolved
            .package
            .iter()
            .find(|used| used.name == locked.name && used.range() == locked.range() && used.version != locked.version)
        {
            let Locked { name, version, .. } = locked;
            shell::warn(format_args!(
                "the server is built with {name} {}, where Cargo.lock has {version}; `cargo update {name}` aligns them",
                used.version
            ));
        }
    }
}

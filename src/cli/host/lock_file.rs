//! The host crate's `Cargo.lock`: the package's versions, and our tested ones for the rest.

use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::progress::Progress;
use crate::util::{files, programs};
use semver::Version;
use serde::{Deserialize, Serialize};
use std::collections::{HashSet, VecDeque};
use std::path::Path;

const TESTED: &str = include_str!("../../../Cargo.lock");

#[derive(Default, Serialize, Deserialize)]
struct LockFile {
    version: Option<u32>,
    #[serde(default)]
    package: Vec<Locked>,
    #[serde(default, skip_serializing)]
    patch: Patches,
}

#[derive(Default, Deserialize)]
struct Patches {
    unused: Vec<Locked>,
}

#[derive(Clone, Serialize, Deserialize)]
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

/// Whenever the package's lock file has changed, rewrites the host's and has cargo `resolve` it.
pub(super) fn update(
    workspace_root: &Path,
    host: &Path,
    resolve: impl Fn() -> Result,
    progress: &dyn Progress,
) -> Result {
    let users_lock = files::read_if_present(&workspace_root.join("Cargo.lock"))?.unwrap_or_default();
    let sources = [&users_lock, TESTED, &files::read_text(&workspace_root.join("Cargo.toml"))?].concat();
    let (stamp_file, stamp) = (host.join("Cargo.lock.source"), files::short_hash(sources));
    if files::read_if_present(&stamp_file)?.as_ref() == Some(&stamp) {
        return Ok(());
    }
    let parse = |text: &str| toml_edit::de::from_str::<LockFile>(text).cannot("read Cargo.lock");
    let (users_lock, tested) = (parse(&users_lock)?, parse(TESTED)?);
    let taken: HashSet<_> = users_lock.package.iter().map(Locked::range).collect();
    let seed = |left_out: &[Locked]| {
        let is_wanted = |ours: &&Locked| {
            ours.source.is_some() && !taken.contains(&ours.range()) && left_out.iter().all(|it| it.name != ours.name)
        };
        let package = users_lock.package.iter().chain(tested.package.iter().filter(is_wanted)).cloned().collect();
        // Format 3 unless the package's is newer, so that older toolchains read it.
        let merged = LockFile { version: users_lock.version.or(Some(3)), package, patch: Patches::default() };
        files::write(&host.join("Cargo.lock"), toml_edit::ser::to_string_pretty(&merged).cannot("write Cargo.lock")?)?;
        resolve().map(|()| read(host))
    };
    // One of our versions may rule out one of the user's, as serde does with any serde_core but its own. Then cargo
    // chooses the rest.
    let mut resolved = seed(&[]).or_else(|_| seed(&tested.package))?;
    // Cargo prefers a locked version to a patch, so a version from our lock file must not override the user's.
    if !resolved.patch.unused.is_empty() {
        resolved = seed(&resolved.patch.unused).or_else(|_| seed(&tested.package))?;
    }
    for change in changed_versions(&users_lock, &resolved) {
        progress.warn(&change);
    }
    files::write(&stamp_file, stamp)
}

/// Whether `package`, as cargo last resolved it, depends on tokio in any way.
pub(super) fn depends_on_tokio(host: &Path, package: &str) -> bool {
    let resolved = read(host);
    let (mut unvisited, mut seen) = (vec![package], HashSet::new());
    while let Some(name) = unvisited.pop() {
        if seen.insert(name) {
            let versions = resolved.package.iter().filter(|locked| locked.name == name);
            unvisited.extend(versions.flat_map(|locked| &locked.dependencies).filter_map(|it| it.split(' ').next()));
        }
    }
    seen.contains("tokio")
}

/// The version of schemars that `package` depends on, or else the nearest of its dependencies does.
pub(super) fn schemars_version(host: &Path, package: &str) -> Option<Version> {
    let resolved = read(host);
    // A dependency is written with its version only if there are several.
    let find = |written: &str| {
        let mut words = written.split(' ');
        let (name, version) = (words.next()?, words.next());
        resolved.package.iter().find(|it| it.name == name && version.is_none_or(|text| text == it.version.to_string()))
    };
    let (mut unvisited, mut seen) = (VecDeque::from_iter(find(package)), HashSet::new());
    while let Some(locked) = unvisited.pop_front() {
        let dependencies: Vec<_> =
            locked.dependencies.iter().filter(|it| seen.insert(*it)).flat_map(|it| find(it)).collect();
        if let Some(version) = dependencies.iter().filter(|it| it.name == "schemars").map(|it| &it.version).max() {
            return Some(version.clone());
        }
        unvisited.extend(dependencies);
    }
    None
}

/// For `--locked`: fails if cargo would have to write the package's own lock file.
pub(super) fn require_current(root: &Path) -> Result {
    let mut command = programs::cargo(root);
    command
        .args(["tree", "--quiet", "--depth", "0", "--edges", "normal", "--manifest-path"])
        .arg(root.join("Cargo.toml"));
    programs::output(&mut command, Kind::Package).map(drop)
}

/// For `--locked`: fails if the host cannot keep a version of the package's lock file.
pub(super) fn require_same_versions(workspace_root: &Path, host: &Path) -> Result {
    let changed = changed_versions(&read(workspace_root), &read(host));
    if changed.is_empty() {
        return Ok(());
    }
    Err(Error::package(format!("--locked was passed, but {}", changed.join("\nand "))))
}

/// A sentence for each locked crate of which the host has another version.
fn changed_versions(users_lock: &LockFile, resolved: &LockFile) -> Vec<String> {
    let change = |locked: &Locked| {
        let Locked { name, version, .. } = locked;
        let is_other =
            |used: &&Locked| used.name == *name && used.range() == locked.range() && used.version != *version;
        let used = &resolved.package.iter().find(is_other)?.version;
        Some(format!(
            "the server is built with {name} {used}, where Cargo.lock has {version}; `cargo update {name}` aligns them"
        ))
    };
    users_lock.package.iter().filter(|locked| locked.source.is_some()).filter_map(change).collect()
}

//! What a bundle was built from, so that `publish` lists only an optimized build of the source that it has checked.

use crate::host::launch;
use crate::lint::check::Checked;
use crate::ops::shipping::{node_modules, server, tsconfig};
use crate::package::cargo::CargoPackage;
use crate::util::error::{Error, Kind, Result};
use crate::util::files;
use crate::util::programs;
use cargo_metadata::DependencyKind;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Stamp {
    pub source: String,
    pub profile: Profile,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Debug,
    Release,
}

impl Stamp {
    pub fn of(package: &Checked, profile: Profile) -> Result<Self> {
        Ok(Self { source: source_hash(package)?, profile })
    }
}

/// Fails unless `bundle`, which has `stamp`, is an optimized build of `package` as it is now.
pub fn check_current(bundle: &Path, stamp: Option<Stamp>, package: &Checked) -> Result {
    let problem = match stamp {
        None => "does not say what it was built from",
        Some(stamp) if stamp.profile == Profile::Debug => "was built with --debug",
        Some(stamp) if stamp.source != source_hash(package)? => "is stale: the source has changed since it was built",
        Some(_) => return Ok(()),
    };
    Err(Error::package(format!("{} {problem}", files::shown(bundle))).help(
        "make it again with `cargo mcp package`, and replace any copy that is attached to a release; or delete it",
    ))
}

/// It is the same in any checkout, so a bundle may be built on another machine.
fn source_hash(package: &Checked) -> Result<String> {
    if package.is_rust() {
        return crate_hash(&package.root);
    }
    let mut listing = if launch::needs_node(package) { javascript_listing(package)? } else { String::new() };
    // Without functions, package.json is not among the published files, but a bundle still repeats what it says.
    for name in server::named_files(package).into_iter().chain(["package.json".into()]) {
        listing += &line_for(&package.root, &name)?;
    }
    Ok(files::sha256(listing))
}

/// The files of the package and of its linked dependencies, and the lock file and `tsconfig.json` that apply to it.
fn javascript_listing(package: &Checked) -> Result<String> {
    const LOCKS: [&str; 3] = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock"];
    let root = &package.root;
    let mut parts = Vec::new();
    for folder in node_modules::linked_dependencies(root)?.iter().chain([root]) {
        let published = node_modules::published_files(folder)?;
        parts.push(published.into_iter().map(|(name, file)| line_of(&name, file.bytes)).collect());
    }
    // A member's lock file is at its workspace's root. One above the repository is not the package's.
    let is_top = |folder: &&Path| LOCKS.iter().chain([&".git"]).any(|name| folder.join(name).exists());
    let top = root.ancestors().find(is_top).unwrap_or(root);
    for name in LOCKS {
        parts.push(line_for(top, name)?);
    }
    parts.extend(tsconfig::to_ship(package)?);
    // The folders' order depends on where the checkout is.
    parts.sort();
    Ok(parts.concat())
}

/// A hash of the crate's files, those of its path dependencies, and its workspace's `Cargo.toml` and `Cargo.lock`.
fn crate_hash(root: &Path) -> Result<String> {
    let workspace_root = CargoPackage::of(root)?.workspace_root;
    let (mut listing, mut unvisited, mut seen) = (String::new(), vec![root.to_owned()], BTreeSet::new());
    while let Some(folder) = unvisited.pop() {
        if !seen.insert(folder.clone()) {
            continue;
        }
        let cargo = CargoPackage::of(&folder)?;
        let mut list = programs::cargo(root);
        list.args(["package", "--list", "--allow-dirty", "--manifest-path"]).arg(&cargo.package.manifest_path);
        list.arg(format!("--package={}", cargo.package.name));
        let names = programs::output(&mut list, Kind::Package)?.replace('\\', "/");
        for name in names.lines().filter(|name| !name.ends_with(".mcpb")).collect::<BTreeSet<_>>() {
            if !folder.join(name).starts_with(&cargo.target_dir) {
                listing += &line_for(&folder, name)?;
            }
        }
        let built = cargo.package.dependencies.into_iter().filter(|it| it.kind != DependencyKind::Development);
        unvisited.extend(built.filter_map(|dependency| dependency.path).map(PathBuf::from));
    }
    for name in ["Cargo.toml", "Cargo.lock"] {
        listing += &line_for(&workspace_root, name)?;
    }
    Ok(files::sha256(listing))
}

/// Empty for a file that is not there, such as one that cargo lists but only generates.
fn line_for(folder: &Path, name: &str) -> Result<String> {
    let path = folder.join(name);
    if !path.is_file() {
        return Ok(String::new());
    }
    Ok(line_of(name, files::read(&path)?))
}

fn line_of(name: &str, bytes: Vec<u8>) -> String {
    // Git on Windows changes the line ends of text.
    let bytes = match String::from_utf8(bytes) {
        Ok(text) => text.replace("\r\n", "\n").into_bytes(),
        Err(binary) => binary.into_bytes(),
    };
    format!("{} {name}\n", files::sha256(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_follows_the_source_and_not_the_checkout() {
        let hash = |change: (&str, &str)| {
            let folder = files::temporary_dir().unwrap();
            let root = files::canonical(folder.path()).unwrap();
            let package = |name| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
            let top = package("top") + "[workspace]\n[dependencies]\npart = { path = \"part\" }\n";
            let part = package("part");
            let manifests = [("Cargo.toml", top.as_str()), ("part/Cargo.toml", &part)];
            for (path, text) in manifests.into_iter().chain([("src/lib.rs", "\n"), ("part/src/lib.rs", ""), change]) {
                files::write(&root.join(path), text).unwrap();
            }
            crate_hash(&root).unwrap()
        };
        let original = hash(("src/lib.rs", "\n"));
        for same in [("src/lib.rs", "\r\n"), ("target/out", "1")] {
            assert_eq!(hash(same), original, "{same:?}");
        }
        for changed in ["src/lib.rs", "part/src/lib.rs", "mcp-tools.yaml", "data/map.json"] {
            assert_ne!(hash((changed, "// 1")), original, "{changed}");
        }
    }
}

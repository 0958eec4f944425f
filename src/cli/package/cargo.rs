//! What `cargo metadata` says about a package.

use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::{files, programs};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct CargoPackage {
    pub package: cargo_metadata::Package,
    pub workspace_root: PathBuf,
    pub target_dir: PathBuf,
}

impl CargoPackage {
    /// Cargo is asked again only once the package's `Cargo.toml` has changed, which shortens each reload of `dev`.
    pub fn of(root: &Path) -> Result<Self> {
        thread_local!(static KNOWN: RefCell<HashMap<PathBuf, (Vec<u8>, CargoPackage)>> = RefCell::default());
        let text = std::fs::read(root.join("Cargo.toml")).unwrap_or_default();
        KNOWN.with_borrow_mut(|known| {
            if known.get(root).is_none_or(|(seen, _)| *seen != text) {
                known.insert(root.into(), (text, Self::ask_cargo(root)?));
            }
            Ok(known[root].1.clone())
        })
    }

    fn ask_cargo(root: &Path) -> Result<Self> {
        let mut command = programs::cargo(root);
        command
            .args(["metadata", "--no-deps", "--format-version", "1", "--manifest-path"])
            .arg(root.join("Cargo.toml"));
        let metadata = cargo_metadata::MetadataCommand::parse(programs::output(&mut command, Kind::Package)?)
            .cannot("read cargo's metadata")?;
        let is_ours =
            |package: &cargo_metadata::Package| package.manifest_path.parent().is_some_and(|folder| folder == root);
        let package = metadata.packages.into_iter().find(is_ours);
        let package =
            package.ok_or_else(|| Error::package(format!("{} has no [package]", root.join("Cargo.toml").display())))?;
        Ok(Self {
            package,
            workspace_root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
        })
    }

    /// The folder for this package's host crates and other build output.
    ///
    /// Named by the package's path, because packages of one name can share a target directory.
    pub fn work_dir(&self) -> PathBuf {
        self.target_dir.join("mcp").join(format!("{}-{}", self.package.name, self.path_hash()))
    }

    pub fn path_hash(&self) -> String {
        files::short_hash(self.package.manifest_path.as_str())
    }
}

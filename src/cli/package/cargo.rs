//! What `cargo metadata` says about a package.

use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::{files, programs};
use cargo_metadata::{Metadata, MetadataCommand};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

#[derive(Clone)]
pub struct CargoPackage {
    pub package: cargo_metadata::Package,
    pub workspace_root: PathBuf,
    pub target_dir: PathBuf,
}

impl CargoPackage {
    /// One answer of cargo's serves all the members of a workspace. It is asked again only once the package's
    /// `Cargo.toml` has changed, which shortens each reload of `dev`.
    pub fn of(root: &Path) -> Result<Self> {
        static KNOWN: Mutex<BTreeMap<PathBuf, (Vec<u8>, CargoPackage)>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let read = |folder: &Path| std::fs::read(folder.join("Cargo.toml")).unwrap_or_default();
        let text = read(root);
        if known.get(root).is_none_or(|(seen, _)| *seen != text) {
            known.remove(root);
            for member in Self::ask_cargo(root)? {
                let folder = member.package.manifest_path.as_std_path().with_file_name("");
                if folder == root {
                    known.insert(folder, (text.clone(), member));
                } else if !member.has_own_config(root) && !member.has_own_config(&folder) {
                    known.insert(folder.clone(), (read(&folder), member));
                }
            }
        }
        let missing = || Error::package(format!("{} has no [package]", root.join("Cargo.toml").display()));
        Ok(known.get(root).ok_or_else(missing)?.1.clone())
    }

    /// Every member of the workspace that `root` is in.
    fn ask_cargo(root: &Path) -> Result<Vec<Self>> {
        let mut command = programs::cargo(root);
        command
            .args(["metadata", "--no-deps", "--format-version", "1", "--manifest-path"])
            .arg(root.join("Cargo.toml"));
        let Metadata { packages, workspace_root, target_directory, .. } =
            MetadataCommand::parse(programs::output(&mut command, Kind::Package)?).cannot("read cargo's metadata")?;
        let (workspace_root, target_dir) = (PathBuf::from(workspace_root), PathBuf::from(target_directory));
        let member = |package| Self { package, workspace_root: workspace_root.clone(), target_dir: target_dir.clone() };
        Ok(packages.into_iter().map(member).collect())
    }

    /// Whether cargo, run in `folder`, reads settings that the workspace's root lacks, such as a target directory.
    fn has_own_config(&self, folder: &Path) -> bool {
        let mut below_root = folder.ancestors().take_while(|above| !self.workspace_root.starts_with(above));
        below_root.any(|above| above.join(".cargo").exists())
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

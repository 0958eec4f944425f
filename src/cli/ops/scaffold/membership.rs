//! A package's place in the cargo or npm workspace around it.

use super::parts::{cargo_workspace, inherit, joining};
use super::workflows;
use crate::package::project::Language;
use crate::package::workspace::Workspace;
use crate::util::error::Result;
use crate::util::files::{self, Changes, Files};
use crate::util::git;
use crate::util::progress::Progress;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml_edit::DocumentMut;

pub struct Membership {
    /// The workspace's root.
    pub root: PathBuf,
    /// The top of the repository, if the package shares it with the workspace. Only workflows there are run.
    pub repository: Option<PathBuf>,
    /// The root's `Cargo.toml`, to inherit from.
    cargo: Option<DocumentMut>,
    /// The root's files that do not list the package yet, with their new text.
    joining: BTreeMap<PathBuf, String>,
}

impl Membership {
    /// The workspace that a new package of these files joins.
    pub fn of_new(package: &Path, contents: &Files) -> Result<Option<Self>> {
        let language =
            [Language::Rust, Language::JavaScript].into_iter().find(|it| contents.contains_key(it.package_file()));
        let cargo_toml = contents.get("Cargo.toml").map(|file| String::from_utf8_lossy(&file.bytes));
        let parsed = cargo_toml.and_then(|text| Language::Rust.parse_package_file(&text));
        let is_own_workspace = parsed.is_some_and(|parsed| parsed.get("workspace").is_some());
        let Some(parent) = package.parent().filter(|_| !is_own_workspace) else { return Ok(None) };
        // Cargo looks past an npm workspace for one of its own.
        let cargo = cargo_workspace::enclosing(parent)?.filter(|_| language == Some(Language::Rust));
        let (root, cargo) = match (cargo, Workspace::enclosing(parent)?) {
            (Some((root, manifest)), _) => (root, Some(manifest)),
            (None, Some(workspace)) => (workspace.root, None),
            (None, None) => return Ok(None),
        };
        let repository = shared_repository(package, &root);
        // Only cargo would claim a package that is in a repository of its own.
        if repository.is_none() && cargo.is_none() {
            return Ok(None);
        }
        let joining = joining::join(&root, &files::name_below(&root, package)?, language)?;
        Ok(joining.map(|joining| Self { root, repository, cargo, joining }))
    }

    /// The workspace that has `package` as a member.
    pub fn of_existing(package: &Path) -> Result<Option<Self>> {
        let Some(Workspace { root, .. }) = Workspace::of(package)?.filter(|workspace| workspace.root != package) else {
            return Ok(None);
        };
        let cargo =
            cargo_workspace::enclosing(package)?.filter(|(root, _)| root != package).map(|(_, manifest)| manifest);
        Ok(Some(Self { repository: shared_repository(package, &root), root, cargo, joining: BTreeMap::new() }))
    }

    /// Fits a rendered template to the workspace, and returns the workflow files that it took out. `earlier` is the
    /// `Cargo.toml` whose choices of what to inherit are to stand.
    pub fn adapt(&self, package: &mut Files, earlier: Option<&str>, progress: &dyn Progress) -> Files {
        if let Some((workspace, file)) = self.cargo.as_ref().zip(package.get_mut("Cargo.toml")) {
            let text = String::from_utf8_lossy(&file.bytes).into_owned();
            if let Ok(mut member) = text.parse::<DocumentMut>() {
                let earlier = earlier.and_then(|text| text.parse().ok());
                inherit::inherit(&mut member, &workspace["workspace"], earlier.as_ref(), progress);
                file.bytes = files::with_line_ends_of(&text, &member.to_string()).into();
            }
        }
        package.extract_if(.., |path, _| self.repository.is_some() && workflows::is_workflow_file(path)).collect()
    }

    /// Lists the package in the workspace, and returns the files that this changes.
    pub fn join(&self, changes: &mut Changes) -> Vec<PathBuf> {
        for (path, text) in &self.joining {
            changes.write(path.clone(), text.as_str());
        }
        self.joining.keys().cloned().collect()
    }

    /// Puts the workspace's workflows in place of the `own` ones that `adapt` took out. Returns the new files.
    pub fn share_workflows(&self, own: &Files, changes: &mut Changes, progress: &dyn Progress) -> Result<Vec<PathBuf>> {
        workflows::warn_of_left_out(own, progress);
        if own.is_empty() { Ok(Vec::new()) } else { self.add_workflows(changes, progress) }
    }

    /// Adds the workspace's workflows, unless it has them. Returns the new files.
    pub fn add_workflows(&self, changes: &mut Changes, progress: &dyn Progress) -> Result<Vec<PathBuf>> {
        match &self.repository {
            Some(repository) => workflows::share(repository, &self.root, changes, progress),
            None => Ok(Vec::new()),
        }
    }
}

/// A workspace that is in no repository yet is about to become one.
fn shared_repository(package: &Path, workspace: &Path) -> Option<PathBuf> {
    let existing = package.ancestors().find(|above| above.is_dir()).unwrap_or(workspace);
    Some(git::top_level(existing).unwrap_or(workspace.into())).filter(|top| workspace.starts_with(top))
}

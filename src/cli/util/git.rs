//! Fetching from git, with the system's own program so that SSH keys and credential helpers work.

use crate::util::error::{Error, Kind, Result};
use crate::util::progress::Progress;
use crate::util::{files, programs};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Which commit of a repository, and which part of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subfolder: Option<String>,
}

impl Selection {
    pub fn names_commit(&self) -> bool {
        self.branch.is_some() || self.tag.is_some() || self.rev.is_some()
    }

    /// This selection, with its unset parts taken from `fallback`.
    pub fn or(self, fallback: Self) -> Self {
        let subfolder = self.subfolder.clone().or(fallback.subfolder.clone());
        Self { subfolder, ..if self.names_commit() { self } else { fallback } }
    }

    /// The selected folder of a checkout.
    pub fn folder_in(&self, checkout: &Path) -> Result<std::path::PathBuf> {
        let (checkout, subfolder) = (files::canonical(checkout)?, self.subfolder.as_deref().unwrap_or("."));
        let folder = files::canonical(&checkout.join(subfolder))
            .ok()
            .filter(|folder| folder.starts_with(&checkout) && folder.is_dir());
        folder.ok_or_else(|| Error::usage(format!("there is no sub-folder `{subfolder}` in the source")))
    }
}

pub fn is_url(text: &str) -> bool {
    crate::util::regex!(r"^(?:(?:https?|ssh|git|file)://|[\w.-]+@[\w.-]+:)").is_match(text)
}

/// Checks `url` out into the empty folder `into`, and returns the commit.
pub fn clone(url: &str, selection: &Selection, into: &Path, progress: &dyn Progress) -> Result<String> {
    progress.status("Fetching", &programs::without_passwords(url));
    let mut command = programs::git(Path::new("."));
    command.args(["clone", "--quiet", "--config", "core.autocrlf=false", "--config", "advice.detachedHead=false"]);
    command.args(selection.branch.iter().chain(&selection.tag).map(|name| format!("--branch={name}")));
    command.args(selection.rev.is_none().then_some("--depth=1")).arg("--").arg(url).arg(into);
    if !progress.is_interactive() {
        command.env("GIT_TERMINAL_PROMPT", "0");
    }
    programs::output(&mut command, Kind::Environment)?;
    let wanted = selection.rev.as_deref().unwrap_or("HEAD");
    let commit =
        commit(into, wanted).ok_or_else(|| Error::usage(format!("the repository has no commit `{wanted}`")))?;
    programs::output(programs::git(into).args(["checkout", "--quiet", &commit]), Kind::Environment)?;
    Ok(commit)
}

/// The commit that `revision` names, if `folder` is in a repository that has it.
pub fn commit(folder: &Path, revision: &str) -> Option<String> {
    programs::answer(programs::git(folder).args([
        "rev-parse",
        "--verify",
        "--quiet",
        "--end-of-options",
        &format!("{revision}^{{commit}}"),
    ]))
}

/// The top folder of the repository that holds `folder`.
pub fn top_level(folder: &Path) -> Option<std::path::PathBuf> {
    files::canonical(programs::answer(programs::git(folder).args(["rev-parse", "--show-toplevel"]))?.as_ref()).ok()
}

/// The files below `folder` that are changed or new, or `None` outside a repository.
pub fn uncommitted(folder: &Path) -> Option<Vec<String>> {
    let status = programs::output(
        programs::git(folder).args(["status", "--porcelain", "--untracked-files=all", "--", "."]),
        Kind::Environment,
    )
    .ok()?;
    Some(status.lines().filter_map(|line| Some(line.get(3..)?.into())).collect())
}

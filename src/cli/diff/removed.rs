//! The members that a workspace had, and has no longer.

use super::history::History;
use crate::package::members::{self, Member};
use crate::package::project::MANIFEST;
use crate::package::workspace::{ROOT_FILES, Workspace};
use crate::util::error::Result;
use crate::util::files;

/// Those of `old` that none of `current` matches by its folder, its package's name or its server's.
pub fn among(mut old: Vec<Member>, current: &[Member]) -> Vec<Member> {
    old.retain(|old| counterpart(old, current).is_none());
    old
}

/// The member of `others`, in another version of the workspace, that `member` is.
pub fn counterpart<'a>(member: &Member, others: &'a [Member]) -> Option<&'a Member> {
    let by_server_name = || {
        let name = members::server_name(&member.root)?;
        others.iter().find(|other| members::server_name(&other.root).as_ref() == Some(&name))
    };
    let by_folder = || others.iter().find(|other| other.folder() == member.folder());
    others.iter().find(|other| other.name == member.name).or_else(by_server_name).or_else(by_folder)
}

/// The name and the folder of each member that `workspace` had at `commit` and has lost.
pub fn since(workspace: &Workspace, history: &History, commit: &str) -> Result<Vec<(String, String)>> {
    let root = history.prefix(&workspace.root)?;
    let is_gone = |prefix: &String| {
        prefix.strip_prefix(&root).is_some_and(|folder| !workspace.root.join(folder).join(MANIFEST).exists())
    };
    if !history.packages(commit)?.iter().any(is_gone) {
        return Ok(Vec::new());
    }
    // The files that decide membership are checked out, so that the rules are those for a workspace on disk.
    let scratch = files::temporary_dir()?;
    let decides =
        |path: &&String| path.rsplit('/').next().is_some_and(|name| name == MANIFEST || ROOT_FILES.contains(&name));
    for path in history.files(commit)?.iter().filter(decides) {
        if let Some(below) = path.strip_prefix(&root).and_then(files::normalized) {
            files::write(&scratch.path().join(below), history.file(commit, path)?.unwrap_or_default())?;
        }
    }
    let Some(old) = Workspace::at(&files::canonical(scratch.path())?)? else { return Ok(Vec::new()) };
    let gone = among(members::all(old)?, &members::all(workspace.clone())?);
    Ok(gone.iter().map(|member| (member.name.clone(), member.folder())).collect())
}

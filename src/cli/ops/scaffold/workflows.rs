//! The GitHub Actions files that a workspace's members share. GitHub reads them only at the repository's root.

use super::template::load::Template;
use super::template::render;
use super::template::source::{BUILT_IN, Source};
use crate::util::error::Result;
use crate::util::files::{self, Changes, Files};
use crate::util::progress::Progress;
use heck::ToKebabCase;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".github/workflows";

pub fn is_workflow_file(path: &str) -> bool {
    [FOLDER, ".github/actions"].iter().any(|folder| Path::new(path).starts_with(folder))
}

/// Names those of a member's `own` workflow files that a team wrote, since nothing takes their place.
pub fn warn_of_left_out(own: &Files, progress: &dyn Progress) {
    let built_in = files::all_files(&BUILT_IN);
    for (path, _) in own.iter().filter(|(_, file)| !built_in.iter().any(|ours| ours.contents() == file.bytes)) {
        progress.warn(&format!("the template's {path} is left out, since GitHub reads it only at a repository's root"));
    }
}

/// Adds the files that gate and release the whole `workspace`, and returns their paths.
pub fn share(
    repository: &Path,
    workspace: &Path,
    changes: &mut Changes,
    progress: &dyn Progress,
) -> Result<Vec<PathBuf>> {
    let folder = files::name_below(repository, workspace)?;
    // The team may have renamed the workflows, or removed some on purpose.
    if is_run(repository, &folder, crate::util::regex!("cargo mcp validate.* --workspace")) {
        return Ok(Vec::new());
    }
    // Two workflows must not make a release of the same tag.
    let is_released = is_run(repository, &folder, crate::util::regex!("cargo mcp publish"));
    // A repository may hold several workspaces.
    let (folder, suffix) =
        if folder.is_empty() { (".", String::new()) } else { (&*folder, format!("-{}", folder.to_kebab_case())) };
    let answers = [("folder".into(), folder.into()), ("suffix".into(), suffix.into())].into_iter().collect();
    let mut written = Vec::new();
    for (name, file) in render::render(&Template::load(&Source::new("workspace-base"), progress)?, &answers)? {
        if is_released && name.ends_with("-release.yml") {
            progress.note("a workflow runs `cargo mcp publish` already; with --workspace it releases every member");
            continue;
        }
        let path = if is_workflow_file(&name) { repository } else { workspace }.join(name);
        if path.symlink_metadata().is_err() {
            changes.write(path.clone(), file.bytes);
            written.push(path);
        }
    }
    Ok(written)
}

/// Whether any workflow runs `command` for the workspace in `folder`.
fn is_run(repository: &Path, folder: &str, command: &regex::Regex) -> bool {
    let entries = repository.join(FOLDER).read_dir().into_iter().flatten().flatten();
    let mut texts = entries.filter_map(|entry| files::read_text(&entry.path()).ok());
    texts.any(|text| command.is_match(&text) && text.contains(folder))
}

//! The release to compare with when none is named.

use super::sources::{at_commit, tag_version};
use super::{Contract, Kind};
use crate::package::project::Project;
use crate::util::error::{Error, Result};
use crate::util::{git, programs};

/// A tag, and the package's contract there.
pub type Release = (String, Contract);

/// The highest release in the current commit's history, or `None` if the package is newer than that.
pub fn last_release(project: &Project) -> Result<Option<Release>> {
    release(project, &release_tags(project)?[0])
}

/// The release from which the version of `new` must be raised, or `None` if this is the package's first.
pub fn release_before(project: &Project, new: &Contract) -> Result<Option<Release>> {
    let mut tags = release_tags(project)?;
    // A pre-release promises nothing, so it would hide a break since the release before it.
    tags.sort_by_key(|tag| tag_version(tag, project).is_some_and(|version| !version.pre.is_empty()));
    let head = git::commit(&project.root, "HEAD");
    for tag in &tags {
        let Some((tag, old)) = release(project, tag)? else { return Ok(None) };
        let is_this_release = git::commit(&project.root, &reference(&tag)) == head
            && (new.version.is_none() || old.version == new.version)
            && super::compare(&old, new).iter().all(|change| change.kind != Kind::Breaking);
        if !is_this_release {
            return Ok(Some((tag, old)));
        }
    }
    let is_shallow = programs::answer(programs::git(&project.root).args(["rev-parse", "--is-shallow-repository"]));
    if is_shallow.as_deref() == Some("true") {
        return Err(Error::usage(format!("this clone is shallow, so the release before {} is unknown", tags[0]))
            .help("run `git fetch --unshallow --tags`"));
    }
    Ok(None)
}

/// A branch may have the same name as a tag.
fn reference(tag: &str) -> String {
    format!("refs/tags/{tag}")
}

fn release(project: &Project, tag: &str) -> Result<Option<Release>> {
    Ok(at_commit(project, &reference(tag), tag)?.map(|contract| (tag.into(), contract)))
}

/// At least one tag, the highest first. Tags that name the package come before those that do not.
fn release_tags(project: &Project) -> Result<Vec<String>> {
    let tags = programs::answer(programs::git(&project.root).args(["tag", "--merged", "HEAD"])).unwrap_or_default();
    let names_package = |tag: &str| project.package_name().is_some_and(|name| tag.starts_with(name));
    let mut releases: Vec<_> =
        tags.lines().filter_map(|tag| Some((names_package(tag), tag_version(tag, project)?, tag))).collect();
    if releases.is_empty() {
        return Err(Error::usage("there is no release tag, such as v1.2.3, to compare with")
            .help("name a revision, a folder or a version, as in `cargo mcp diff HEAD`"));
    }
    releases.sort();
    Ok(releases.into_iter().rev().map(|(.., tag)| tag.into()).collect())
}

//! The release to compare with when none is named.

use super::history::History;
use super::past::Past;
use super::sources::at_commit;
use super::{Contract, Kind, tags};
use crate::package::members;
use crate::package::project::Project;
use crate::util::error::{Error, Result};
use semver::Version;
use std::cmp::Reverse;

/// A tag, and the package's contract there.
pub type Release = (String, Contract);

/// The highest release in the current commit's history, or `None` if the package is newer than that.
pub fn last_release(project: &Project, history: &History) -> Result<Option<Release>> {
    match release_tags(project, history)?.first() {
        Some((tag, _)) => release(project, history, tag),
        None => never_released(project, history),
    }
}

/// The release from which the version of `new` must be raised, or `None` if this is the package's first.
pub fn release_before(project: &Project, history: &History, new: &Contract) -> Result<Option<Release>> {
    let mut tags = release_tags(project, history)?;
    if tags.is_empty() {
        return never_released(project, history);
    }
    // A pre-release promises nothing, so it would hide a break since the release before it.
    tags.sort_by_key(|(_, version)| !version.pre.is_empty());
    for (tag, _) in &tags {
        let Some((tag, old)) = release(project, history, tag)? else { return Ok(None) };
        let is_this_release = history.commit_of_tag(&tag)? == history.commit("HEAD")
            && (new.version.is_none() || old.version == new.version)
            && super::compare(&old, new).iter().all(|change| change.kind != Kind::Breaking);
        if !is_this_release {
            return Ok(Some((tag, old)));
        }
    }
    require_whole(history, &format!("the release before {}", tags[0].0)).map(|()| None)
}

/// The nearest release of any package.
pub fn last_of_workspace(history: &History) -> Option<String> {
    history.nearest(&Vec::from_iter(history.tags().iter().filter(|tag| tags::is_release(tag))))
}

pub fn no_release_tag() -> Error {
    Error::usage("there is no release tag, such as v1.2.3, to compare with")
        .help("name a revision, a folder or a version, as in `cargo mcp diff HEAD`")
}

/// Fails unless the repository has a release tag, for whichever package.
pub fn require_any_release(history: &History) -> Result {
    if history.tags().iter().any(|tag| tags::is_release(tag)) { Ok(()) } else { Err(no_release_tag()) }
}

/// A package without a tag is new only if other members have theirs. Otherwise the tags may be of a form that is not
/// understood, and every break would pass.
fn never_released(project: &Project, history: &History) -> Result<Option<Release>> {
    let Some(workspace) = project.workspace()? else { return Err(no_release_tag()) };
    let has_tag = |name: &str| {
        let names = [name, name.rsplit('/').next().unwrap_or(name)];
        history.tags().iter().any(|tag| tags::version(tag, &names).is_some())
    };
    if !workspace.folders()?.iter().any(|folder| has_tag(&members::name_of(folder))) {
        return Err(no_release_tag());
    }
    require_whole(history, "the package's last release").map(|()| None)
}

fn require_whole(history: &History, unknown: &str) -> Result {
    if history.is_shallow() {
        return Err(Error::usage(format!("this clone is shallow, so {unknown} is unknown"))
            .help("run `git fetch --unshallow --tags`"));
    }
    Ok(())
}

fn release(project: &Project, history: &History, tag: &str) -> Result<Option<Release>> {
    let Some(commit) = history.commit_of_tag(tag)? else { return Ok(None) };
    Ok(at_commit(project, history, &commit, tag)?.map(|contract| (tag.into(), contract)))
}

/// The highest first. Tags that name the package come before those that do not, unless those released it later.
fn release_tags<'a>(project: &Project, history: &'a History) -> Result<Vec<(&'a str, Version)>> {
    let names = tags::names(project);
    let mut found: Vec<_> = history.tags().iter().filter_map(|tag| Some((tags::version(tag, &names)?, tag))).collect();
    found.sort_by_key(|((place, version), tag)| (*place, Reverse((version.clone(), *tag))));
    let named = found.partition_point(|((place, _), _)| *place < names.len());
    let mut own: Vec<_> = found.into_iter().map(|((_, version), tag)| (tag.as_str(), version)).collect();
    let mut shared = own.split_off(named).into_iter().peekable();
    let mut releases = Vec::new();
    // A shared tag's number need not be the package's, so the package is asked which version it had there.
    while let Some((_, last_own)) = own.first()
        && let Some(&(tag, _)) = shared.peek()
        && let Some(version) = version_at(project, history, tag)?.filter(|version| version > last_own)
    {
        releases.push((tag, version));
        shared.next();
    }
    Ok(releases.into_iter().chain(own).chain(shared).collect())
}

fn version_at(project: &Project, history: &History, tag: &str) -> Result<Option<Version>> {
    let Some(commit) = history.commit_of_tag(tag)? else { return Ok(None) };
    let past = Past::find(project, history, &commit, tag)?;
    Ok(past.zip(project.language()).and_then(|(past, language)| past.version(language)))
}

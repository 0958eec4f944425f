//! Release tags: `1.2.3` and `v1.2.3`, and with a package's name, `NAME-v1.2.3`, `NAME/v1.2.3` and `NAME@1.2.3`.

use crate::package::project::Project;
use semver::Version;

/// The names by which a tag may mean the package, the surest first.
pub(super) fn names(project: &Project) -> Vec<&str> {
    let package = project.package_name();
    // Release tools leave an npm scope out of a tag.
    let unscoped = package.and_then(|name| Some(name.split_once('/')?.1));
    [package.or(project.document.value["name"].as_str()), unscoped].into_iter().flatten().collect()
}

/// The version of a tag that has no name.
pub(super) fn plain_version(tag: &str) -> Option<Version> {
    tag.strip_prefix('v').unwrap_or(tag).parse().ok()
}

pub(super) fn named_version(tag: &str, name: &str) -> Option<Version> {
    plain_version(tag.strip_prefix(name)?.strip_prefix(['-', '/', '@'])?)
}

/// The version of a tag that has one of `names` or none, after the place of that name. No name comes last.
pub(super) fn version(tag: &str, names: &[&str]) -> Option<(usize, Version)> {
    let named = names.iter().enumerate().find_map(|(place, name)| Some((place, named_version(tag, name)?)));
    named.or_else(|| Some((names.len(), plain_version(tag)?)))
}

/// Whether it is a release tag of any package.
pub(super) fn is_release(tag: &str) -> bool {
    let mut ends = tag.match_indices(['-', '/', '@']).map(|(at, _)| &tag[at + 1..]).chain([tag]);
    ends.any(|end| plain_version(end).is_some())
}

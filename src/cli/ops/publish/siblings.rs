//! Which members of its workspace a package depends on.

use crate::document::Document;
use crate::package::cargo::CargoPackage;
use crate::package::members::Member;
use crate::package::project::{Language, MANIFEST, Project, declared_version};
use crate::package::workspace::Workspace;
use crate::registry::Registry;
use crate::util::error::Result;
use crate::util::files;
use semver::{Version, VersionReq};
use std::path::Path;
use std::sync::Arc;

/// A member as a crate or an npm package, whether or not it has a manifest.
pub(super) fn plain_project(member: &Member) -> Project {
    Project::new(member.root.clone(), Document::parse(&member.root.join(MANIFEST), ""))
}

pub(super) struct Dependency {
    pub member: Member,
    /// Whether the published package will look for it in its own registry.
    pub shares_registry: bool,
}

/// The members that `project` depends on, once it is published to `registry`.
pub(super) fn of(project: &Project, registry: &Registry, workspace: &Arc<Workspace>) -> Result<Vec<Dependency>> {
    let member =
        |name: &str, root: &Path| Member { name: name.into(), root: root.into(), workspace: workspace.clone() };
    let (folders, mut found) = (workspace.folders()?, Vec::new());
    if project.is_rust() {
        for dependency in CargoPackage::of(&project.root)?.package.dependencies {
            let root = dependency.path.and_then(|path| files::canonical(path.as_ref()).ok());
            // Without a version, cargo drops a dev-dependency, and refuses any other.
            if let Some(root) = root.filter(|root| dependency.req != VersionReq::STAR && folders.contains(root)) {
                let shares_registry = dependency.registry.is_none() == registry.is_crates_io();
                found.push(Dependency { member: member(&dependency.name, &root), shares_registry });
            }
        }
        return Ok(found);
    }
    let Some(own) = project.package_file() else { return Ok(found) };
    for folder in folders {
        let text = files::read_if_present(&folder.join("package.json"))?.unwrap_or_default();
        let file = Language::JavaScript.parse_package_file(&text).unwrap_or_default();
        let Some((name, version)) = file["name"].as_str().zip(declared_version(&file)) else { continue };
        let lists = ["dependencies", "optionalDependencies", "peerDependencies"];
        let is_bundled = ["bundleDependencies", "bundledDependencies"]
            .iter()
            .any(|key| own[key] == true || own[key].as_array().is_some_and(|names| names.contains(&name.into())));
        if !is_bundled
            && lists.iter().filter_map(|list| own[list][name].as_str()).any(|range| may_match(range, &version))
        {
            found.push(Dependency { member: member(name, &folder), shares_registry: true });
        }
    }
    Ok(found)
}

/// Reads the ranges that npm and cargo write alike. Any other is taken to match, and npm then has the last word.
fn may_match(range: &str, version: &Version) -> bool {
    match range.parse::<Version>() {
        Ok(exact) => exact == *version,
        Err(_) => range.parse::<VersionReq>().ok().is_none_or(|range| range.matches(version)),
    }
}

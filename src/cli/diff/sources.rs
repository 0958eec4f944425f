//! Where a contract comes from: a file, a folder, a git revision or a published version.

use super::Contract;
use crate::document::{Document, tools_pointer};
use crate::package::project::{MANIFEST, Project};
use crate::registry::{self, Registry};
use crate::util::error::{Error, Kind, Result};
use crate::util::{git, programs};
use jsonschema::error::ValidationErrorKind;
use mcp_tools_runtime::manifest::{self, Manifest};
use mcp_tools_runtime::schema::filter_entries;
use semver::{Version, VersionReq};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::Path;

pub fn of_project(project: &Project) -> Result<Contract> {
    let version = project.version().filter(|_| !project.is_tools_list());
    of_document(&project.document, !project.is_tools_list(), version)
}

fn of_document(document: &Document, is_manifest: bool, version: Option<Version>) -> Result<Contract> {
    let shown = crate::util::files::shown(&document.path);
    if let Some(error) = &document.syntax_error {
        return Err(Error::package(format!("cannot read {shown}: {}", error.message)));
    }
    let tools = document.value.pointer(tools_pointer(&document.value)).unwrap_or(&Value::Null);
    // Many servers write null for a key that is absent, but for these two it is a value.
    let is_given =
        |keyword: Option<&str>, value: &Value| !value.is_null() || matches!(keyword, Some("const" | "default"));
    let value = if is_manifest { document.value.clone() } else { json!({ "tools": filter_entries(tools, is_given) }) };
    let lists = ["tools", "resources", "prompts"].map(|key| &value[key]);
    let is_list_of_named = |list: &&Value| {
        list.is_null() || list.as_array().is_some_and(|entries| entries.iter().all(|entry| entry["name"].is_string()))
    };
    if lists.iter().all(|list| list.is_null()) || !lists.iter().all(is_list_of_named) {
        return Err(Error::package(format!("{shown} is neither a manifest nor a tools/list result"))
            .help("`cargo mcp validate` says more"));
    }
    if is_manifest && let Err(error) = check_readable(&value) {
        return Err(Error::package(format!("cannot read {shown}: {error}")).help("`cargo mcp validate` says more"));
    }
    Ok(Contract { value, is_manifest, version })
}

/// A misspelt key or value must not be compared as if it were the default. Required keys may be missing.
fn check_readable(value: &Value) -> std::result::Result<(), String> {
    let validator = jsonschema::validator_for(&manifest::json_schema()).expect("our schema is valid");
    for error in validator.iter_errors(value) {
        if let ValidationErrorKind::AdditionalProperties { unexpected } = error.kind() {
            return Err(format!("unknown key `{}/{}`", error.instance_path(), unexpected[0]));
        }
    }
    Manifest::deserialize(value).map(drop).map_err(|error| error.to_string())
}

/// `package` finds the package that revisions and bare versions belong to.
pub fn load(spec: &str, package: &dyn Fn() -> Result<Project>, registry: Option<&str>) -> Result<Contract> {
    if Path::new(spec).exists() {
        return of_project(&Project::find(Some(spec.as_ref()))?);
    }
    let project = package();
    if let Ok(project) = &project
        && let Some(commit) = git::commit(&project.root, spec)
    {
        return at_commit(project, &commit, spec)?
            .ok_or_else(|| Error::package(format!("the package had no {MANIFEST} at `{spec}`")));
    }
    let (name, version) = spec.rsplit_once('@').map_or((None, spec), |(name, version)| (Some(name), version));
    let wanted = registry::requirement(version).ok_or_else(|| {
        Error::usage(format!("`{spec}` is no file, folder, git revision or version"))
            .help("a published version is `1.2.3`, `latest` or `NAME@1.2.3`")
    })?;
    let (registry, name) = match (project, name) {
        (Err(_), Some(name)) => (Registry::cargo(registry, Path::new("."))?, name.into()),
        (project, _) => {
            let project = project?;
            (Registry::of(&project, registry)?, name.or(project.package_name()).unwrap_or_default().to_owned())
        }
    };
    let found = published(&registry, &name, &wanted)?
        .ok_or_else(|| Error::usage(format!("`{name}` has no published version `{version}`")))?;
    found.1.ok_or_else(|| {
        Error::package(format!("the published `{name}` has no {MANIFEST}")).help("the name may be someone else's")
    })
}

/// The newest published version that meets `wanted`, and its contract if it is a tool package at all.
pub fn published(registry: &Registry, name: &str, wanted: &VersionReq) -> Result<Option<(Version, Option<Contract>)>> {
    let Some(download) = registry.download(name, wanted)? else { return Ok(None) };
    let manifest = download.folder.join(MANIFEST);
    let contract = manifest
        .exists()
        .then(|| of_document(&Document::read(&manifest)?, true, Some(download.version.clone())))
        .transpose()?;
    Ok(Some((download.version, contract)))
}

/// The package's contract at a commit, or `None` if the package did not exist then.
pub(super) fn at_commit(project: &Project, commit: &str, label: &str) -> Result<Option<Contract>> {
    let Some(folder) = folder_at_commit(project, commit)? else { return Ok(None) };
    let show = |file: &str| file_at_commit(project, commit, &format!("{folder}{file}"));
    let text = show(MANIFEST)?;
    let package_file =
        project.language().and_then(|language| language.parse_package_file(&show(language.package_file()).ok()?));
    let version = package_file
        .as_ref()
        .and_then(crate::package::project::declared_version)
        .or_else(|| tag_version(label, project));
    of_document(&Document::parse(format!("{label}:{MANIFEST}").as_ref(), &text), true, version).map(Some)
}

fn file_at_commit(project: &Project, commit: &str, path: &str) -> Result<String> {
    programs::output(programs::git(&project.root).args(["show", &format!("{commit}:{path}")]), Kind::Package)
}

/// Where the package was, as the start of a path for git. One that has moved since is found by its name.
fn folder_at_commit(project: &Project, commit: &str) -> Result<Option<String>> {
    if file_at_commit(project, commit, &format!("./{MANIFEST}")).is_ok() {
        return Ok(Some("./".into()));
    }
    let list = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit];
    let files = programs::output(programs::git(&project.root).args(list), Kind::Environment)?;
    let has_same_name = |path: &&str| {
        let text = file_at_commit(project, commit, path);
        text.is_ok_and(|text| Document::parse(path.as_ref(), &text).value["name"] == project.document.value["name"])
    };
    let mut manifests = files.split('\0').filter(|path| path.rsplit('/').next() == Some(MANIFEST));
    Ok(manifests.find(has_same_name).map(|path| path.trim_end_matches(MANIFEST).into()))
}

/// The version in `1.2.3`, `v1.2.3`, `NAME-v1.2.3`, `NAME/v1.2.3` or `NAME@1.2.3`.
pub(super) fn tag_version(tag: &str, project: &Project) -> Option<Version> {
    let own =
        project.package_name().and_then(|name| tag.strip_prefix(name)?.strip_prefix(['-', '/', '@'])).unwrap_or(tag);
    own.strip_prefix('v').unwrap_or(own).parse().ok()
}

//! Where a contract comes from: a file, a folder, a git revision or a published version.

use super::history::History;
use super::past::Past;
use super::{Contract, tags};
use crate::document::{Document, tools_pointer};
use crate::package::project::{MANIFEST, MANIFEST_SCHEMA, Project};
use crate::registry::{self, Registry};
use crate::util::error::{Error, Result};
use jsonschema::error::ValidationErrorKind;
use mcp_tools_runtime::manifest::Manifest;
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
    for error in MANIFEST_SCHEMA.1.iter_errors(value) {
        if let ValidationErrorKind::AdditionalProperties { unexpected } = error.kind() {
            return Err(format!("unknown key `{}/{}`", error.instance_path(), unexpected[0]));
        }
    }
    Manifest::deserialize(value).map(drop).map_err(|error| error.to_string())
}

pub enum Loaded {
    Found(Contract),
    /// The package did not exist at that revision, or has no such published version.
    Absent(Error),
}

impl Loaded {
    pub fn required(self) -> Result<Contract> {
        match self {
            Self::Found(contract) => Ok(contract),
            Self::Absent(error) => Err(error),
        }
    }
}

pub fn at_path(path: &str) -> Result<Contract> {
    of_project(&Project::find(Some(path.as_ref()))?)
}

/// Revisions and bare versions are those of `project`, whose repository is `history`.
pub fn load(spec: &str, project: &Project, history: Option<&History>, registry: Option<&str>) -> Result<Loaded> {
    if Path::new(spec).exists() {
        return at_path(spec).map(Loaded::Found);
    }
    if let Some(history) = history
        && let Some(commit) = history.commit(spec)
    {
        let absent = || Loaded::Absent(Error::package(format!("the package had no {MANIFEST} at `{spec}`")));
        return Ok(at_commit(project, history, &commit, spec)?.map_or_else(absent, Loaded::Found));
    }
    let (name, wanted) = published_name(spec)?;
    let name = name.or(project.package_name()).unwrap_or_default();
    from_registry(&Registry::of(project, registry)?, name, &wanted, spec)
}

/// For `NAME@VERSION` outside any package.
pub fn of_crate(spec: &str, registry: Option<&str>) -> Result<Loaded> {
    let (name, wanted) = published_name(spec)?;
    from_registry(&Registry::cargo(registry, Path::new("."))?, name.unwrap_or_default(), &wanted, spec)
}

/// Reads `NAME@VERSION` or `VERSION`, the last form that a spec can have.
pub fn published_name(spec: &str) -> Result<(Option<&str>, VersionReq)> {
    let (name, version) = spec.rsplit_once('@').map_or((None, spec), |(name, version)| (Some(name), version));
    let wanted = registry::requirement(version).ok_or_else(|| {
        Error::usage(format!("`{spec}` is no file, folder, git revision or version"))
            .help("a published version is `1.2.3`, `latest` or `NAME@1.2.3`")
    })?;
    Ok((name, wanted))
}

fn from_registry(registry: &Registry, name: &str, wanted: &VersionReq, spec: &str) -> Result<Loaded> {
    let Some((_, contract)) = published(registry, name, wanted)? else {
        let version = spec.rsplit('@').next().unwrap_or(spec);
        return Ok(Loaded::Absent(Error::usage(format!("`{name}` has no published version `{version}`"))));
    };
    contract.map(Loaded::Found).ok_or_else(|| {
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
pub(super) fn at_commit(project: &Project, history: &History, commit: &str, label: &str) -> Result<Option<Contract>> {
    let Some(past) = Past::find(project, history, commit, label)? else { return Ok(None) };
    let in_tag = || Some(tags::version(label, &tags::names(project))?.1);
    let version = project.language().and_then(|language| past.version(language)).or_else(in_tag);
    of_document(&past.document, true, version).map(Some)
}

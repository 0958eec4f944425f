//! `new`, `init` and `add` with an OpenAPI document: they write HTTP tools, and keep the document in the package.

use super::membership::Membership;
use super::new::{self, NewOptions};
use super::parts::{package_name, port};
use crate::document::{Document, LARGEST_FILE, compact};
use crate::openapi::{self, Import, Source};
use crate::ops::sync::documents;
use crate::package::project::{Language, MANIFEST, Project, SCHEMA_FILE, schema_text};
use crate::package::tokens;
use crate::util::error::{Error, Kind, Result};
use crate::util::files::{self, Changes, Files};
use crate::util::progress::Progress;
use crate::util::{git, programs};
use mcp_tools_runtime::manifest::{Manifest, OpenApiImport};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// A document, and which of its operations to import.
pub struct Wanted {
    pub source: Source,
    pub filter: OpenApiImport,
}

pub struct Imported {
    pub root: PathBuf,
    /// The package's copy of the document, from `root`.
    pub document: String,
    pub import: Import,
    /// What the package's whole list of tools costs.
    pub tokens: usize,
    /// Why `git init` failed. The package is usable without it.
    pub git_error: Option<Error>,
}

pub fn new(folder: &Path, wanted: &Wanted, options: &NewOptions, progress: &dyn Progress) -> Result<Imported> {
    create(&new::root_for(folder, options)?, wanted, options, progress)
}

pub fn init(folder: &Path, wanted: &Wanted, options: &NewOptions, progress: &dyn Progress) -> Result<Imported> {
    create(&files::canonical(folder)?, wanted, options, progress)
}

/// Writes a manifest into `root`, which may not exist yet, or may hold a Rust or JavaScript package.
fn create(root: &Path, wanted: &Wanted, options: &NewOptions, progress: &dyn Progress) -> Result<Imported> {
    let _lock = new::lock_surroundings(root.ancestors().find(|above| above.is_dir()).unwrap_or(root))?;
    let path = root.join(MANIFEST);
    if path.symlink_metadata().is_ok() {
        return Err(Error::usage(format!("{} already exists", files::shown(&path)))
            .help("`cargo mcp add --from DOCUMENT` adds to it"));
    }
    let project = Project::new(root.into(), Document::parse(&path, ""));
    let name = match project.package_name().filter(|_| options.name.is_none()) {
        Some(name) => name.into(),
        None => new::chosen_name(root, options),
    };
    if project.package_name().is_none() {
        package_name::check(&name, Language::JavaScript)?;
    }
    let import = checked_import(&wanted.source, &openapi::api_name(&name), &wanted.filter, progress)?;
    let mut changes = Changes::default();
    let kept = keep_document(root, &wanted.source, &import, &mut changes)?;

    let defined = options.defined.iter().find(|(key, _)| key == "description").map(|(_, text)| text.clone());
    let description = defined.or_else(|| wanted.source.title());
    let mut head = port::head(&name, description.as_deref());
    let record = OpenApiImport { document: kept.document.clone(), ..wanted.filter.clone() };
    head["apis"] = import.api_entries(json!(record)).into_iter().collect();
    let tools: Vec<_> = import.tools.iter().map(|tool| tool.entry(import.servers.len() == 1)).collect();
    let text = manifest_text(&head, &tools);
    require_readable_size(&text)?;
    changes.write(root.join(SCHEMA_FILE), schema_text());
    changes.write(path, text.as_str());
    let stands_alone = project.language().is_none();
    if stands_alone {
        let readme = readme(&name, description.as_deref(), &kept.document);
        for (file, text) in [("README.md", readme.as_str()), (".gitignore", "/.env\n/dist\n/target\n")] {
            if root.join(file).symlink_metadata().is_err() {
                changes.write(root.join(file), text);
            }
        }
    }
    let membership = if stands_alone { Membership::of_new(root, &Files::new())? } else { None };
    let mut at_root = Vec::new();
    if let Some(membership) = &membership {
        at_root = [membership.join(&mut changes), membership.add_workflows(&mut changes, progress)?].concat();
    }
    changes.apply()?;
    for path in at_root {
        progress.status("Wrote", &format!("{}, for the workspace", files::shown(&path)));
    }
    let top = membership.as_ref().map_or(root, |membership| &membership.root);
    documents::remember(root, &text, &kept.files);
    let needs_repository = stands_alone && git::top_level(root).is_none();
    let git_init = || programs::output(programs::git(top).args(["init", "--quiet"]), Kind::Environment).err();
    let git_error = needs_repository.then(git_init).flatten();
    Ok(Imported { root: root.into(), document: kept.document, import, tokens: tokens::of_list(&tools), git_error })
}

/// Adds an API to a package, under `name` if that is given. A document that the package has gets a wider filter.
pub fn add(project: Project, wanted: &Wanted, name: Option<&str>, progress: &dyn Progress) -> Result<Imported> {
    let (project, _lock) = project.locked()?;
    let manifest = Manifest::deserialize(&project.document.value).map_err(|error| {
        let why = project.document.syntax_error.as_ref().map_or(error.to_string(), |error| error.message.clone());
        Error::package(format!("{MANIFEST} is not valid: {why}")).help("`cargo mcp validate` shows where")
    })?;
    let mut changes = Changes::default();
    let (mut import, record) =
        match earlier_import(&project, &manifest, wanted).filter(|(api, _)| name.is_none_or(|name| name == *api)) {
            Some((api, old)) => {
                checked_filter(&mut openapi::import(&wanted.source, api, &wanted.filter)?, &wanted.source)?;
                let record = openapi::widened(old, &wanted.filter).ok_or_else(|| {
                    Error::usage(format!("the API `{api}` is already imported from this document, with other filters"))
                        .help(format!("edit `apis.{api}.openapi` in {MANIFEST}, and run `cargo mcp sync`"))
                })?;
                (checked_import(&Source::read(&project.root.join(&record.document))?, api, &record, progress)?, record)
            }
            None => {
                let api = free_api_name(&manifest, &wanted.source, name)?;
                let import = checked_import(&wanted.source, &api, &wanted.filter, progress)?;
                let document = keep_document(&project.root, &wanted.source, &import, &mut changes)?.document;
                (import, OpenApiImport { document, ..wanted.filter.clone() })
            }
        };
    let (document, _) = openapi::follow(&project.document, &manifest, &mut import, json!(record))?;
    require_readable_size(&document.text)?;
    changes.write(document.path.clone(), document.contents());
    changes.apply()?;
    let tokens = tokens::of_list(document.value["tools"].as_array().into_iter().flatten());
    Ok(Imported { root: project.root, document: record.document, import, tokens, git_error: None })
}

/// The API that was imported from a document with the same text, and its record.
fn earlier_import<'a>(
    project: &Project,
    manifest: &'a Manifest,
    wanted: &Wanted,
) -> Option<(&'a str, &'a OpenApiImport)> {
    let text = &wanted.source.texts[&wanted.source.root_name];
    let mut records = manifest.apis.iter().filter_map(|(name, api)| Some((name.as_str(), api.openapi.as_ref()?)));
    records.find(|(_, record)| files::read_text(&project.root.join(&record.document)).is_ok_and(|kept| kept == *text))
}

/// The first API is named after the package, and a later one after its document.
fn free_api_name(manifest: &Manifest, source: &Source, given: Option<&str>) -> Result<String> {
    let of_package = manifest.apis.is_empty().then(|| manifest.name.clone());
    let of_title =
        source.title().map(|title| crate::util::regex!(r"(?i)\s+(?:REST\s+)?API\b.*").replace(&title, "").into());
    let of_file = source.root_name.split('.').next().map(String::from);
    let candidates = given.map_or_else(|| vec![of_package, of_title, of_file], |name| vec![Some(name.into())]);
    let candidates: Vec<_> = candidates.iter().flatten().map(|name| openapi::api_name(name)).collect();
    candidates.iter().find(|name| !manifest.apis.contains_key(*name)).cloned().ok_or_else(|| {
        Error::usage(format!("there is already an API named `{}`", candidates[0])).help("choose another with --name")
    })
}

fn checked_import(source: &Source, api: &str, filter: &OpenApiImport, progress: &dyn Progress) -> Result<Import> {
    let mut import = openapi::import(source, api, filter)?;
    documents::report_gaps(&import, progress);
    checked_filter(&mut import, source)?;
    Ok(import)
}

fn checked_filter(import: &mut Import, source: &Source) -> Result {
    match std::mem::take(&mut import.unmatched).into_iter().next() {
        Some(error) => Err(error),
        None => documents::require_tools(import, source),
    }
}

fn require_readable_size(manifest_text: &str) -> Result {
    if manifest_text.len() as u64 > LARGEST_FILE {
        return Err(Error::package(format!("{MANIFEST} would be over its limit of {} MiB", LARGEST_FILE >> 20))
            .help("import a part of the document, with --tag or --operation"));
    }
    Ok(())
}

struct KeptDocument {
    /// Its first file, as the manifest names it.
    document: String,
    files: Vec<PathBuf>,
}

/// Copies the document into the package, unless it is there already, so that `sync` works in a clone.
fn keep_document(root: &Path, source: &Source, import: &Import, changes: &mut Changes) -> Result<KeptDocument> {
    let paths_in = |folder: &Path| source.texts.keys().map(|name| folder.join(name)).collect::<Vec<_>>();
    let folder = if source.folder.starts_with(root) {
        source.folder.clone()
    } else {
        // A file at the top must not pass for one of the package's own.
        let is_plain = crate::util::regex!(r"(?i)^(?:package|tsconfig|server|mcp-tools|readme|cargo)?\.");
        let top = (source.texts.len() == 1 && !is_plain.is_match(&source.root_name)).then(|| root.to_owned());
        let own = root.join("openapi").join(&import.servers[0].name);
        let mut folders = top.into_iter().chain([root.join("openapi"), own.clone()]);
        let is_free = |path: &PathBuf| path.symlink_metadata().is_err();
        let folder = folders.find(|folder| paths_in(folder).iter().all(is_free)).ok_or_else(|| {
            Error::usage(format!("{} has files of the document's names, which are never overwritten", own.display()))
                .help("move them away first")
        })?;
        for (name, text) in &source.texts {
            changes.write(folder.join(name), text.as_str());
        }
        folder
    };
    let document = format!("./{}", files::name_below(root, &folder.join(&source.root_name))?);
    Ok(KeptDocument { document, files: paths_in(&folder) })
}

fn manifest_text(head: &Value, tools: &[Value]) -> String {
    format!(
        "# yaml-language-server: $schema={SCHEMA_FILE}\n{}\n\n\
         # `cargo mcp sync` rewrites the description, inputSchema and request of each tool that says `derived`.\n\
         tools:\n  {}\n",
        compact::mapping(head),
        compact::list(tools).replace('\n', "\n  ").replace("\n  \n", "\n\n"),
    )
}

fn readme(name: &str, description: Option<&str>, document: &str) -> String {
    let api = description.unwrap_or("an HTTP API");
    format!(
        "# {name}\n\n\
         An MCP server for {api}. Its tools are in `{MANIFEST}`, and were imported from\n\
         `{document}`. Put the variables that `apis` names there into `.env`.\n\n\
         ```sh\n\
         cargo mcp list   # the tools, and what they cost\n\
         cargo mcp run    # serve them\n\
         cargo mcp sync   # follow the document, once it has changed\n\
         ```\n"
    )
}

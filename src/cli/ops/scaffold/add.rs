//! `add`: writes a manifest entry, its function, the `mod` line and the types. If one fails, none is written.

use super::parts::script_stub::ScriptStub;
use super::parts::stubs::{self, RustStub};
use super::parts::{library, source_folder};
use crate::codegen::{self, names};
use crate::document::Document;
use crate::document::edit::Edit;
use crate::lint::description_length::{self, MIN_LENGTH};
use crate::lint::{self, Levels};
use crate::package::project::{MANIFEST, Project};
use crate::util::error::{Error, Result};
use crate::util::files::{self, Changes};
use heck::ToLowerCamelCase;
use mcp_tools_runtime::manifest::Manifest;
use mcp_tools_runtime::uri_template::UriTemplate;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const SCRIPT_KEYWORDS: &str = "arguments await break case catch class const continue debugger default delete do else \
    enum eval export extends false finally for function if implements import in instanceof interface let new null \
    package private protected public return static super switch this throw true try typeof var void while with yield";

#[derive(Clone, Copy, PartialEq)]
pub enum EntryKind {
    Tool,
    Resource,
    Prompt,
}

impl EntryKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
        }
    }
}

#[derive(Clone)]
pub struct NewArgument {
    name: String,
    schema: Value,
    is_required: bool,
}

impl std::str::FromStr for NewArgument {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let form = crate::util::regex!(r"(?s)^([\w.-]+):(string|number|integer|boolean|object)(\[\])?(\??):(.*\S.*)$")
            .captures(text);
        let form = form.ok_or(
            "write it as NAME:TYPE[?]:DESCRIPTION, where TYPE is string, number, integer, boolean or object, \
             with [] after it for a list",
        )?;
        let mut schema = json!({ "type": &form[2] });
        if form.get(3).is_some() {
            schema = json!({ "type": "array", "items": schema });
        }
        schema["description"] = form[5].trim().into();
        Ok(Self { name: form[1].into(), schema, is_required: form[4].is_empty() })
    }
}

pub struct NewEntry {
    pub kind: EntryKind,
    pub name: String,
    pub description: String,
    pub arguments: Vec<NewArgument>,
    /// For a resource: its URI or URI template.
    pub uri: Option<String>,
}

impl NewEntry {
    fn check(&self, project: &Project) -> Result {
        let Self { name, arguments, .. } = self;
        let kind = self.kind.name();
        check_name(project, self.kind, name)?;
        check_description(&self.description)?;
        let mut seen = HashSet::new();
        if let Some(repeated) = arguments.iter().find(|argument| !seen.insert(&argument.name)) {
            return Err(Error::usage(format!("the argument `{}` is given twice", repeated.name)));
        }
        if self.kind != EntryKind::Tool && arguments.iter().any(|argument| argument.schema["type"] != "string") {
            return Err(Error::usage(format!("the arguments of a {kind} are strings")));
        }
        if self.uri.is_some() && self.kind != EntryKind::Resource {
            return Err(Error::usage("--uri is for a resource"));
        }
        Ok(())
    }

    fn argument_names(&self, is_required: bool) -> Vec<&str> {
        self.arguments.iter().filter(|it| it.is_required == is_required).map(|it| it.name.as_str()).collect()
    }

    /// `PACKAGE://NAME/{required}{?optional}`.
    fn default_uri(&self, project: &Project) -> String {
        let scheme = names::snake_case(project.document.value["name"].as_str().unwrap_or("data")).replace('_', "-");
        let path: String = self.argument_names(true).iter().map(|name| format!("/{{{name}}}")).collect();
        let optional = self.argument_names(false).join(",");
        let query = if optional.is_empty() { optional } else { format!("{{?{optional}}}") };
        format!("{scheme}://{}{path}{query}", self.name)
    }

    fn check_uri(&self, uri: &str) -> Result {
        let template = UriTemplate::new(uri).ok().filter(|_| lint::looks_like_uri(uri)).ok_or_else(|| {
            Error::usage(format!("`{uri}` is not a URI or a URI template"))
                .help("write it as `scheme://path/{variable}`")
        })?;
        let variables = [template.path_variables, template.query_variables].concat();
        match self.arguments.iter().find(|argument| !variables.contains(&argument.name)) {
            Some(unused) => Err(Error::usage(format!("`{uri}` has no variable `{{{}}}`", unused.name))),
            None => Ok(()),
        }
    }

    /// Builds the manifest entry, whose function goes in a new file.
    pub(super) fn to_value(&self, project: &Project) -> Result<Value> {
        let mut entry = json!({ "name": self.name, "description": self.description });
        if self.kind == EntryKind::Resource {
            let uri = self.uri.clone().unwrap_or_else(|| self.default_uri(project));
            self.check_uri(&uri)?;
            let key = if uri.contains('{') { "uriTemplate" } else { "uri" };
            entry[key] = uri.into();
        }
        entry["implementation"] = unused_file(project, self)?.into();
        entry["function"] = function_name(project, self).into();
        if self.kind == EntryKind::Tool {
            let properties: serde_json::Map<_, _> =
                self.arguments.iter().map(|it| (it.name.clone(), it.schema.clone())).collect();
            entry["inputSchema"] = json!({ "type": "object", "properties": properties });
            let required = self.argument_names(true);
            if !required.is_empty() {
                entry["inputSchema"]["required"] = required.into();
            }
            entry["inputSchema"]["additionalProperties"] = false.into();
        } else if !self.arguments.is_empty() {
            let described = |it: &NewArgument| {
                json!({
                    "name": it.name,
                    "description": it.schema["description"],
                    "required": it.is_required,
                })
            };
            entry["arguments"] = self.arguments.iter().map(described).collect();
        }
        Ok(entry)
    }
}

pub(super) fn check_name(project: &Project, kind: EntryKind, name: &str) -> Result {
    let kind = kind.name();
    if !names::is_snake_case(name) {
        return Err(Error::usage(format!("the name `{name}` is not snake_case"))
            .help(format!("try `{}`", names::snake_case(name))));
    }
    let mut siblings = project.document.value[format!("{kind}s")].as_array().into_iter().flatten();
    if siblings.any(|entry| entry["name"] == name) {
        return Err(Error::usage(format!("there is already a {kind} named `{name}`")));
    }
    Ok(())
}

/// The manifest with `entry` as the last of its kind.
pub(super) fn appended(project: &Project, kind: EntryKind, entry: Value) -> Result<Document> {
    let key = format!("{}s", kind.name());
    let edit = match project.document.value.get(&key) {
        Some(_) => Edit::Append { pointer: format!("/{key}"), value: entry },
        None => Edit::Insert { pointer: String::new(), key, value: json!([entry]) },
    };
    project.document.edited(&[edit]).ok_or_else(|| {
        Error::package(format!("cannot add to {MANIFEST} as it is laid out"))
            .help("make sure that `cargo mcp validate` passes")
    })
}

pub fn check_description(description: &str) -> Result {
    if description_length::length(description) < MIN_LENGTH {
        return Err(Error::usage(format!("the description needs at least {MIN_LENGTH} characters"))
            .help("say what it does, and when to use it"));
    }
    Ok(())
}

fn function_name(project: &Project, entry: &NewEntry) -> String {
    if project.is_rust() {
        return names::identifier(&entry.name);
    }
    let function = names::snake_case(&entry.name).to_lower_camel_case();
    let is_keyword = SCRIPT_KEYWORDS.split_whitespace().any(|keyword| keyword == function);
    if is_keyword { function + "Tool" } else { function }
}

/// Chooses an unused file name for the entry's function, beside the package's other source files.
fn unused_file(project: &Project, entry: &NewEntry) -> Result<String> {
    let sibling = source_folder::sibling(project)?;
    let stem = if project.is_rust() { names::identifier(&entry.name) } else { entry.name.replace('_', "-") };
    let sibling = Path::new(&sibling);
    let used = library::used_names(project);
    let path = |stem: &str| sibling.with_file_name(stem).with_extension(sibling.extension().unwrap_or_default());
    let is_free = |stem: &String| {
        let is_on_disk = [path(stem), sibling.with_file_name(stem)]
            .iter()
            .any(|path| project.root.join(path).symlink_metadata().is_ok());
        // A script of that name would hide the generated types.
        !is_on_disk && !used.contains(stem) && stem != "mcp"
    };
    let base = stem.trim_end_matches('_');
    let mut stems = [stem.clone(), format!("{base}_{}", entry.kind.name())]
        .into_iter()
        .chain((2..).map(|number| format!("{base}_{number}")));
    let file = path(&stems.find(is_free).unwrap_or_default());
    Ok(format!("./{}", files::normalized(file).unwrap_or_default()))
}

/// Returns the path of the file that has the new function.
pub fn add(project: Project, entry: &NewEntry) -> Result<PathBuf> {
    let (project, _lock) = &project.locked()?;
    if let Some(error) = &project.document.syntax_error {
        return Err(Error::package(&error.message).help("`cargo mcp validate` shows where"));
    }
    entry.check(project)?;
    let count = project.document.value[format!("{}s", entry.kind.name())].as_array().map_or(0, Vec::len);
    let edited = appended(project, entry.kind, entry.to_value(project)?)?;
    check_new_entry(project, &edited, &format!("/{}s/{count}", entry.kind.name()))?;
    let mut changes = Changes::default();
    let file = write_function(project, &edited, entry, None, &mut changes)?;
    changes.write(edited.path.clone(), edited.contents());
    changes.apply()?;
    Ok(project.root.join(file))
}

/// Refuses an entry that would stop the package from running, such as a resource whose URI is already taken.
fn check_new_entry(project: &Project, edited: &Document, entry: &str) -> Result {
    let findings = lint::check_project(
        &Project::new(project.root.clone(), edited.clone()),
        &Levels { skip_warnings: true, ..Levels::default() },
    )?;
    // The function has not been written yet, so findings about it are expected.
    let is_in_entry = |pointer: &str| {
        let key = pointer.strip_prefix(entry).and_then(|rest| rest.strip_prefix('/'));
        key.is_some_and(|key| key != "implementation" && key != "function")
    };
    let error = findings.into_iter().find(|finding| finding.stops_running() && is_in_entry(&finding.pointer));
    error.map_or(Ok(()), |error| Err(Error { help: error.help, ..Error::usage(error.message) }))
}

/// A function's body, in each form that a package may need.
pub(super) struct Body {
    pub rust_with_types: &'static str,
    pub rust_with_json: &'static str,
    pub javascript: &'static str,
}

/// Writes the function of `entry`, which `manifest` already has, and returns its file.
///
/// Without a `body`, the function returns the error "not written yet".
pub(super) fn write_function(
    project: &Project,
    manifest: &Document,
    entry: &NewEntry,
    body: Option<Body>,
    changes: &mut Changes,
) -> Result<String> {
    let manifest = Manifest::deserialize(&manifest.value).map_err(|error| {
        Error::package(format!("{MANIFEST} is not valid: {error}")).help("run `cargo mcp validate`")
    })?;
    let added = match entry.kind {
        EntryKind::Tool => manifest.tools.last().map(|it| &it.common),
        EntryKind::Resource => manifest.resources.last().map(|it| &it.common),
        EntryKind::Prompt => manifest.prompts.last().map(|it| &it.common),
    };
    let added = added.expect("the manifest has the new entry");
    let file = added.implementation.as_deref().and_then(files::normalized).unwrap_or_default();
    if !project.is_rust() {
        let stub =
            ScriptStub { kind: entry.kind.name(), entry: added, file: &file, body: body.map(|it| it.javascript) };
        stub.write(project, &manifest, changes)?;
        return Ok(file);
    }
    let types_file = project.library().root_file.with_file_name("mcp.rs");
    let adds_types = !types_file.exists()
        && !types_file.with_extension("").exists()
        && !library::names_in_root(project).contains("mcp");
    let generated = (adds_types || codegen::path(project).is_some()).then(|| codegen::generate_for(project, &manifest));
    let body = body.map(|body| if generated.is_some() { body.rust_with_types } else { body.rust_with_json });
    let stub = RustStub::new(entry.kind.name(), added, generated.as_ref(), body);
    changes.write(project.root.join(&file), stubs::rust_file(generated.is_some(), [stub.to_string()]));
    if let Some(generated) = generated {
        let old = files::read_if_present(&types_file)?.unwrap_or_default();
        changes.write(types_file, files::with_line_ends_of(&old, &generated.source));
    }
    let module = Path::new(&file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let modules: &[&str] = if adds_types { &[&module, "mcp"] } else { &[&module] };
    library::add_modules(project, modules, changes)?;
    Ok(file)
}

//! `init --function` and `add tool --function`: derived tools for functions that exist already. No code is written.

use super::add;
use super::parts::port;
use crate::codegen::names;
use crate::document::Document;
use crate::host;
use crate::host::launch::LaunchOptions;
use crate::lint::check;
use crate::ops::sync;
use crate::package::project::{Language, MANIFEST, Project};
use crate::util::error::{Error, Result};
use crate::util::files;
use crate::util::progress::Progress;
use serde_json::{Value, json};
use std::path::Path;

/// What `init` is to serve. Each function is a path from the crate's root, or `FILE#EXPORT`.
#[derive(Default)]
pub struct Functions {
    pub tools: Vec<String>,
    pub start: Option<String>,
    pub features: Vec<String>,
}

struct Located {
    implementation: String,
    function: String,
    /// The last segment of its path.
    name: String,
    /// The name with what stands before it, for when two have the same.
    qualified_name: String,
}

impl Located {
    fn find(project: &Project, path: &str) -> Result<Self> {
        let script = path.rsplit_once('#').filter(|(file, _)| Language::of_file(file) == Some(Language::JavaScript));
        let (file, function, segments) = match script {
            Some((file, export)) => {
                let stem = Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
                let segments = if export == "default" { vec![stem] } else { vec![stem, export] };
                (project.root.join(file), export.to_owned(), segments)
            }
            None if project.is_rust() => {
                let callable = project.library().find(path)?;
                let segments = path.split("::").map(|segment| segment.trim_start_matches("r#")).collect();
                (callable.file, callable.function, segments)
            }
            None => {
                return Err(Error::usage(format!("`{path}` does not name a file and one of its exports"))
                    .help("write it as FILE#EXPORT, such as src/search.js#search"));
            }
        };
        let relative = file.strip_prefix(&project.root).ok().and_then(files::normalized);
        let relative = relative.ok_or_else(|| Error::usage(format!("{} is outside the package", file.display())))?;
        Ok(Self {
            implementation: format!("./{relative}"),
            function,
            name: names::snake_case(segments.last().unwrap_or(&"")),
            qualified_name: names::snake_case(&segments.join("_")),
        })
    }

    fn tool(&self, name: &str) -> Value {
        json!({ "name": name, "implementation": self.implementation, "function": self.function, "derived": true })
    }
}

/// The text of a new manifest that serves `functions` from the package in `root`.
pub(super) fn manifest_text(
    root: &Path,
    name: &str,
    description: Option<&str>,
    functions: &Functions,
    progress: &dyn Progress,
) -> Result<String> {
    let mut head = port::head(name, description);
    let with = |head: &Value, tools: &[Value]| {
        Project::new(root.into(), Document::parse(&root.join(MANIFEST), &port::text_with_head(head, tools)))
    };
    // The features decide which functions there are, and `start` which of them can be called.
    if !functions.features.is_empty() {
        head["features"] = json!(functions.features);
    }
    if let Some(start) = &functions.start {
        let Located { implementation, function, .. } = Located::find(&with(&head, &[]), start)?;
        head["start"] = json!({ "implementation": implementation, "function": function });
    }
    let project = with(&head, &[]);
    let located: Vec<_> = functions.tools.iter().map(|path| Located::find(&project, path)).collect::<Result<_>>()?;
    let mut tools: Vec<Value> = Vec::new();
    for function in &located {
        let is_shared = located.iter().filter(|other| other.name == function.name).count() > 1;
        let name = if is_shared { &function.qualified_name } else { &function.name };
        if tools.iter().any(|tool| tool["name"] == *name) {
            return Err(Error::usage(format!("two of the functions would be named `{name}`"))
                .help("leave one out, and add it with `cargo mcp add tool NAME --function PATH`"));
        }
        tools.push(function.tool(name));
    }
    Ok(with_derived_keys(with(&head, &tools), progress)?.contents())
}

/// Returns the new tool's name.
pub fn add_tool(project: Project, name: Option<&str>, path: &str, progress: &dyn Progress) -> Result<String> {
    let (project, _lock) = &project.locked()?;
    if let Some(error) = &project.document.syntax_error {
        return Err(Error::package(&error.message).help("`cargo mcp validate` shows where"));
    }
    let function = Located::find(project, path)?;
    let name = name.unwrap_or(&function.name);
    add::check_name(project, add::EntryKind::Tool, name).map_err(|error| match error.help {
        Some(_) => error,
        None => error.help(format!("choose another: `cargo mcp add tool NAME --function {path}`")),
    })?;
    let edited = add::appended(project, add::EntryKind::Tool, function.tool(name))?;
    let document = with_derived_keys(Project::new(project.root.clone(), edited), progress)?;
    if Document::read(&document.path)?.text != project.document.text {
        return Err(Error::package(format!("{MANIFEST} was changed during the build")).help("run the command again"));
    }
    files::write(&document.path, document.contents())?;
    Ok(name.into())
}

/// Completes a manifest that is not saved yet, and reports what `validate` will refuse, such as a missing doc comment.
fn with_derived_keys(project: Project, progress: &dyn Progress) -> Result<Document> {
    let package = check::before_sync(project, progress)?;
    if package.document.path.exists() {
        host::refresh_types(&package, progress)?;
    }
    let (update, _) = sync::describe(&package, &LaunchOptions::default(), progress)?;
    check::runnable(Project::new(package.root.clone(), update.document.clone()), progress)?;
    Ok(update.document)
}

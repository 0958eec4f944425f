//! `init`: adds a manifest or a template to an existing library, or creates a whole package in a folder that has none.

use super::add::{self, Body, EntryKind, NewEntry};
use super::adopt::{Adopted, Adoption};
use super::functions::{self, Functions};
use super::new::{self, Created, NewOptions};
use super::parts::{library, port, source_folder};
use crate::codegen;
use crate::document::Document;
use crate::package::project::{Language, MANIFEST, Project, SCHEMA_FILE, is_typescript, schema_text};
use crate::util::error::{Error, Result};
use crate::util::files::{self, Changes};
use crate::util::progress::Progress;
use serde::Deserialize;
use std::path::{Path, PathBuf};

const GREETING: Body = Body {
    rust_with_types: "let name = args.name;\n    Ok(format!(\"Hello, {name}!\"))",
    rust_with_json: "let name = args[\"name\"].as_str().unwrap_or_default();\n    Ok(format!(\"Hello, {name}!\"))",
    javascript: "return `Hello, ${args.name}!`;",
};

pub enum Initialized {
    /// The folder already had a package, and this manifest was added to it.
    Manifest(PathBuf),
    Package(Box<Created>),
    /// The folder already had a package, which now follows a template.
    Adopted(Adopted),
}

pub fn init(
    folder: &Path,
    options: &NewOptions,
    functions: &Functions,
    progress: &dyn Progress,
) -> Result<Initialized> {
    let root = files::canonical(folder)?;
    let lock = files::lock_for_edit(&root)?;
    let path = root.join(MANIFEST);
    let has_manifest = path.symlink_metadata().is_ok();
    if has_manifest && options.template.is_none() {
        return Err(Error::usage(format!("{} already exists", files::shown(&path)))
            .help("`cargo mcp add tool NAME` adds to it"));
    }
    let project =
        if has_manifest { Project::at(&root)? } else { Project::new(root.clone(), Document::parse(&path, "")) };
    let package_file = project.language().unwrap_or(Language::JavaScript).package_file();
    if !has_manifest && !root.join(package_file).exists() {
        if !functions.tools.is_empty() {
            return Err(Error::usage(format!("there is no Cargo.toml or package.json in {}", root.display()))
                .help("run this in the folder of the library that has the functions"));
        }
        // `create` takes its own locks, once its questions are answered.
        drop(lock);
        return Ok(Initialized::Package(Box::new(new::create(&root, options, progress)?)));
    }
    let mut changes = Changes::default();
    let Some(wanted) = &options.template else {
        add_manifest(&project, options, functions, &mut changes, progress)?;
        changes.apply()?;
        return Ok(Initialized::Manifest(path));
    };
    let adoption = Adoption::prepare(&project, wanted, options, progress)?;
    let needs_manifest = !has_manifest && !adoption.has_manifest_for(&root);
    if needs_manifest {
        add_manifest(&project, options, functions, &mut changes, progress)?;
    }
    let mut adopted = adoption.finish(&root, &mut changes, progress)?;
    adopted.added.extend(needs_manifest.then_some(path));
    changes.apply()?;
    Ok(Initialized::Adopted(adopted))
}

fn add_manifest(
    project: &Project,
    options: &NewOptions,
    functions: &Functions,
    changes: &mut Changes,
    progress: &dyn Progress,
) -> Result {
    let (root, path) = (&project.root, project.root.join(MANIFEST));
    let package_file = project.language().unwrap_or(Language::JavaScript).package_file();
    let name = options
        .name
        .as_deref()
        .or(project.package_name())
        .ok_or_else(|| Error::package(format!("{package_file} is not valid, or names no package")))?;
    let is_rust = project.is_rust();
    if is_rust && !project.library().root_file.exists() {
        return Err(
            Error::package("this package has no library").help("create src/lib.rs, and move the functions there")
        );
    }
    let defined = options.defined.iter().find(|(key, _)| key == "description").map(|(_, text)| text.as_str());
    let description = defined.or_else(|| {
        project.package_file().and_then(|file| file.get("package").unwrap_or(file)["description"].as_str())
    });
    let text = match &options.from {
        Some(_) if !is_rust => {
            return Err(Error::usage("--from starts Rust functions, and this is a JavaScript package"));
        }
        Some(tools) => port_into(project, tools, name, description, changes, progress)?,
        None if !functions.tools.is_empty() => functions::manifest_text(root, name, description, functions, progress)?,
        None => {
            let arguments = "name:string:Who to greet".parse().into_iter().collect();
            let greet = NewEntry {
                kind: EntryKind::Tool,
                name: "greet".into(),
                description: "Greet someone by name".into(),
                arguments,
                uri: None,
            };
            let mut entry = greet.to_value(project)?;
            entry["examples"] = serde_json::json!([{ "arguments": { "name": "Ada" }, "result": "Hello, Ada!" }]);
            let text = port::manifest_text(name, description, &[entry]);
            let manifest = Document::parse(&path, &text);
            let file = add::write_function(project, &manifest, &greet, Some(GREETING), changes)?;
            if is_typescript(&file) && !source_folder::has_tsx(project) {
                progress.note("run `npm install tsx`, with which the server loads TypeScript");
            }
            text
        }
    };
    changes.write(root.join(SCHEMA_FILE), schema_text());
    changes.write(path, text);
    Ok(())
}

fn port_into(
    project: &Project,
    tools: &Path,
    name: &str,
    description: Option<&str>,
    changes: &mut Changes,
    progress: &dyn Progress,
) -> Result<String> {
    let [types_file, functions_file] =
        ["mcp.rs", "mcp_tools.rs"].map(|name| project.library().root_file.with_file_name(name));
    if let Some(taken) =
        [&types_file, &functions_file].into_iter().find(|path| path.exists() || path.with_extension("").exists())
    {
        return Err(Error::usage(format!("{} already exists, and is never overwritten", files::shown(taken)))
            .help("rename that module first"));
    }
    let names = library::names_in_root(project);
    if let Some(taken) = ["mcp", "mcp_tools"].into_iter().find(|name| names.contains(*name)) {
        return Err(
            Error::usage(format!("the library already uses the name `{taken}`")).help("rename that module first")
        );
    }
    let implementation =
        functions_file.strip_prefix(&project.root).ok().and_then(files::normalized).unwrap_or_default();
    let (text, functions) = port::port(tools, name, description, &format!("./{implementation}"), progress)?;
    let manifest = Deserialize::deserialize(Document::parse(MANIFEST.as_ref(), &text).value).map_err(Error::package)?;
    changes.write(types_file, codegen::generate(&manifest).source);
    changes.write(functions_file, functions);
    library::add_modules(project, &["mcp", "mcp_tools"], changes)?;
    Ok(text)
}

//! `src/mcp.rs`: the manifest's argument and result types, and `Context`, in a file that needs no crate of ours.
//! [`typescript`] writes the same as `mcp.d.ts`.

mod entries;
mod header;
mod lints;
mod model;
pub mod names;
mod rust_text;
mod sharing;
mod types;
pub mod typescript;
mod unions;

pub use entries::Generated;
pub use header::is_generated;
pub use rust_text::doc_comment;

use crate::package::project::Project;
use crate::util::files;
use header::HEADER;
use mcp_tools_runtime::manifest::Manifest;
use std::collections::HashMap;
use std::path::PathBuf;

const PRELUDE: &str = "
//! The types that the manifest describes, and the context that functions may take.
#![cfg_attr(rustfmt, rustfmt::skip)]
";
const CONTEXT_SOURCE: &str = include_str!("../../runtime/api/context.rs");

/// The file for a library that will declare `pub mod mcp;`.
pub fn generate(manifest: &Manifest) -> Generated {
    generate_with(lints::PUBLIC, manifest)
}

/// The file for `project`, whose `mod mcp` may be private.
pub fn generate_for(project: &Project, manifest: &Manifest) -> Generated {
    generate_with(lints::allowed_in(project), manifest)
}

fn generate_with(allowed_lints: &str, manifest: &Manifest) -> Generated {
    let (inputs, outputs) = (entries::inputs(manifest), entries::outputs(manifest));
    // The names that people write in their functions are claimed first, so that no nested type takes one.
    let completion_schema = entries::completion_schema();
    let mut emitter = types::Emitter::default();
    let mut claim = |name: &str, suffix: &str| emitter.claim(&format!("{}{suffix}", names::pascal_case(name)));
    let parameter_types: HashMap<_, _> = inputs
        .iter()
        .map(|(kind, entry, suffix, _)| ((*kind, entry.name.clone()), claim(&entry.name, suffix)))
        .collect();
    let result_types: HashMap<_, _> = outputs.clone().map(|(name, _)| (name.clone(), claim(name, "Output"))).collect();
    let completion = entries::completes(manifest).then(|| claim("completion", "Args"));

    for (kind, entry, _, schema) in &inputs {
        let summary =
            format!("What the {kind} `{}` is given. {}", entry.name, entry.description.as_deref().unwrap_or_default());
        emitter.root(&parameter_types[&(*kind, entry.name.clone())], &summary, schema, types::Role::Input);
    }
    for (name, schema) in outputs {
        emitter.root(&result_types[name], &format!("What the tool `{name}` returns."), schema, types::Role::Output);
    }
    if let Some(name) = completion {
        emitter.root(&name, "What a `complete` function is given.", &completion_schema, types::Role::Input);
    }
    let context = CONTEXT_SOURCE.lines().skip_while(|line| line.starts_with("//!")).collect::<Vec<_>>().join("\n");
    let source = format!("{HEADER}{PRELUDE}{allowed_lints}{}{context}\n", emitter.finish());
    Generated { source, parameter_types, result_types }
}

/// Where the generated file is, if the package uses one: it has our header, or is declared and not yet written.
pub fn path(project: &Project) -> Option<PathBuf> {
    if !project.is_rust() {
        return typescript::location::find(project).map(|file| project.root.join(file));
    }
    let library = project.library();
    let path = library.root_file.with_file_name("mcp.rs");
    let is_ours = match std::fs::read(&path) {
        Ok(bytes) => is_generated(&bytes),
        Err(_) => library.declares("mcp") && !path.with_extension("").join("mod.rs").exists(),
    };
    is_ours.then_some(path)
}

/// The generated file's path and new text, if it is out of date.
pub fn update(project: &Project, manifest: &Manifest) -> Option<(PathBuf, String)> {
    let path = path(project)?;
    let old = std::fs::read_to_string(&path).unwrap_or_default();
    let generated = if project.is_rust() {
        generate_for(project, manifest)
    } else {
        typescript::generate(manifest, &files::normalized(path.strip_prefix(&project.root).ok()?)?)
    };
    let new = files::with_line_ends_of(&old, &generated.source);
    (files::without_bom(&old) != new).then_some((path, new))
}

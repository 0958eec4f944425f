//! `mcp.d.ts`: the manifest's argument and result types, and `Context`, for JavaScript and TypeScript.

pub mod location;
pub mod text;
mod types;

use super::entries::{self, Generated};
use super::header::HEADER;
use super::names;
use crate::util::files;
use mcp_tools_runtime::manifest::Manifest;
use std::collections::HashMap;
use types::{Emitter, Role};

const PRELUDE: &str = "
// The types that the manifest describes, and the context that functions are given.
/* eslint-disable */
";
const CONTEXT_SOURCE: &str = include_str!("context.d.ts");

/// The text for `file`, a path from the package's root.
pub fn generate(manifest: &Manifest, file: &str) -> Generated {
    let (inputs, completion_schema) = (entries::inputs(manifest), entries::completion_schema());
    // The names that people write in their functions are claimed first, so that no shared type takes one.
    let mut emitter = Emitter::new();
    let mut claim = |name: &str, suffix: &str| emitter.claim(&format!("{}{suffix}", names::pascal_case(name)));
    let parameter_types: HashMap<_, _> = inputs
        .iter()
        .map(|(kind, entry, suffix, _)| ((*kind, entry.name.clone()), claim(&entry.name, suffix)))
        .collect();
    let outputs = entries::outputs(manifest);
    let result_types: HashMap<_, _> = outputs.clone().map(|(name, _)| (name.clone(), claim(name, "Output"))).collect();
    let completion = entries::completes(manifest).then(|| claim("completion", "Args"));

    for (kind, entry, _, schema) in &inputs {
        let summary =
            format!("What the {kind} `{}` is given. {}", entry.name, entry.description.as_deref().unwrap_or_default());
        emitter.root(&parameter_types[&(*kind, entry.name.clone())], &summary, schema, Role::Input);
    }
    for (name, schema) in outputs {
        emitter.root(&result_types[name], &format!("What the tool `{name}` returns."), schema, Role::Output);
    }
    if let Some(name) = completion {
        emitter.root(&name, "What a `complete` function is given.", &completion_schema, Role::Input);
    }
    let state = format!("/** What `start` returns. */\nexport type State = {};\n", state_type(manifest, file));
    let source = format!("{HEADER}{PRELUDE}{}\n{state}\n{CONTEXT_SOURCE}", emitter.finish());
    Generated { source, parameter_types, result_types }
}

fn state_type(manifest: &Manifest, file: &str) -> String {
    let Some(start) = &manifest.start else { return "undefined".into() };
    let module = location::specifier(file, &files::normalized(&start.implementation).unwrap_or_default());
    let [module, function] = [module, start.function.clone()].map(|name| text::literal(&name.into()));
    format!("Awaited<ReturnType<(typeof import({module}))[{function}]>>")
}

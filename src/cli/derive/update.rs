//! Writes derived keys into a manifest's text.

use super::key_edits::KeyEdits;
use super::normalize::{as_input, normalize};
use crate::document::Document;
use crate::util::error::{Error, Result};
use mcp_tools_runtime::manifest::{Derived, Manifest, Returns, Tool};
use mcp_tools_runtime::schema::Node;
use serde_json::Value;

/// What a function's code says about it. The schemas are as their generator gave them.
#[derive(Default, serde::Deserialize)]
pub struct Described {
    pub description: Option<String>,
    pub input: Option<Value>,
    pub output: Option<Value>,
}

/// Where the schemas come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Serde,
    StandardSchema,
}

pub struct Update {
    pub document: Document,
    /// Each tool that was out of date, with the keys that were.
    pub stale: Vec<(String, Vec<&'static str>)>,
}

/// The manifest with its derived keys as `describe` gives them, which is asked only about functions that have any.
pub fn update(
    document: &Document,
    manifest: &Manifest,
    origin: Origin,
    mut describe: impl FnMut(&Tool) -> Result<Described>,
) -> Result<Update> {
    let (mut stale, mut edits) = (Vec::new(), KeyEdits::default());
    let derived = manifest.tools.iter().enumerate().filter(|(_, tool)| tool.derived.any() && tool.http.is_none());
    for (index, tool) in derived {
        let (pointer, written) = (format!("/tools/{index}"), &document.value["tools"][index]);
        let mut changed = Vec::new();
        for (key, new) in Derived::KEYS.into_iter().zip(derived_values(tool, describe(tool)?, origin)) {
            if tool.derived.has(key) && edits.set(&pointer, written, key, new.as_ref()) {
                changed.push(key);
            }
        }
        if !changed.is_empty() {
            stale.push((tool.common.name.clone(), changed));
        }
    }
    let edited = edits.apply(document).ok_or_else(|| {
        let names: Vec<_> = stale.iter().map(|(name, _)| format!("`{name}`")).collect();
        Error::package(format!("cannot write the derived keys of {}", names.join(", ")))
            .help("take them out of any anchor or merge key, or delete them, and run `cargo mcp sync`")
    })?;
    Ok(Update { document: edited, stale })
}

/// In the order of [`Derived::KEYS`].
fn derived_values(tool: &Tool, described: Described, origin: Origin) -> [Option<Value>; 3] {
    let input = described.input.unwrap_or_else(|| serde_json::json!({ "type": "object" }));
    let output = described.output.filter(|_| tool.common.returns == Returns::Value);
    [
        // Code without a doc comment leaves the author's own description in place.
        described.description.or_else(|| tool.common.description.clone()).map(Into::into),
        Some(as_input(normalize(&input, origin == Origin::Serde))),
        output.map(|schema| normalize(&schema, false)).filter(|schema| has_fields(&Node::root(schema))),
    ]
}

/// A schema for a plain string or number would cost tokens and tell a client nothing.
fn has_fields(node: &Node) -> bool {
    node.get("properties").is_some() || node.children().iter().any(|child| has_fields(&child.node))
}

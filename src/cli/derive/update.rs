//! Writes derived keys into a manifest's text.

use super::normalize::{as_input, normalize};
use crate::document::Document;
use crate::document::edit::Edit;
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

/// The manifest with its derived keys as `describe` gives them, which is asked only about tools that have any.
pub fn update(
    document: &Document,
    manifest: &Manifest,
    origin: Origin,
    mut describe: impl FnMut(&Tool) -> Result<Described>,
) -> Result<Update> {
    let (mut stale, mut small_edits, mut whole_keys) = (Vec::new(), Vec::new(), Vec::new());
    for (index, tool) in manifest.tools.iter().enumerate().filter(|(_, tool)| tool.derived.any()) {
        let (pointer, written) = (format!("/tools/{index}"), &document.value["tools"][index]);
        let values = Derived::KEYS.into_iter().zip(derived_values(tool, describe(tool)?, origin));
        let changed: Vec<_> =
            values.filter(|(key, new)| tool.derived.has(key) && written.get(key) != new.as_ref()).collect();
        for (key, new) in &changed {
            small_edits.extend(Edit::between(&pointer, key, written.get(key), new.as_ref()));
            whole_keys.extend(match written.get(key) {
                Some(_) => vec![Edit::Replace { pointer: pointer.clone(), key: (*key).into(), value: new.clone() }],
                None => Edit::between(&pointer, key, None, new.as_ref()),
            });
        }
        if !changed.is_empty() {
            stale.push((tool.common.name.clone(), changed.into_iter().map(|(key, _)| key).collect()));
        }
    }
    if stale.is_empty() {
        return Ok(Update { document: document.clone(), stale });
    }
    // Small edits leave comments where they are, but cannot be made inside an alias.
    let edited = document.edited(&small_edits).or_else(|| document.edited(&whole_keys)).ok_or_else(|| {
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

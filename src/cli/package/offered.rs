//! The arguments that a manifest offers to callers, none of which a Rust function may drop.

use mcp_tools_runtime::manifest::{Common, FunctionRef, Manifest};
use mcp_tools_runtime::schema::Node;
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

/// The lint whose level says whether dropping an argument is meant.
pub const LINT: &str = "ignored-argument";

/// The schema of the arguments of a tool, resource or prompt, as it stands in the manifest.
pub fn schema(entry: &Value) -> Value {
    if let Some(schema) = entry.get("inputSchema") {
        return schema.clone();
    }
    let template = entry["uriTemplate"].as_str().unwrap_or_default();
    let expressions = crate::util::regex!(r"\{[+?]?([^}]*)\}").captures_iter(template);
    let variables = expressions.filter_map(|found| found.get(1)).flat_map(|names| names.as_str().split(','));
    let listed = entry["arguments"].as_array().into_iter().flatten().filter_map(|argument| argument["name"].as_str());
    let properties: Map<_, _> =
        variables.chain(listed).map(|name| (name.into(), json!({ "type": "string" }))).collect();
    json!({ "type": "object", "properties": properties })
}

/// The entries that `function` serves, each with the schema of its arguments.
pub fn entries<'a>(manifest: &'a Manifest, function: &FunctionRef) -> Vec<(&'a Common, Value)> {
    let is_served = |entry: &Common| {
        entry.function.as_ref() == Some(&function.function)
            && entry.implementation.as_ref() == Some(&function.implementation)
    };
    let tools = manifest.tools.iter().filter(|tool| is_served(&tool.common));
    let resources = manifest.resources.iter().filter(|resource| is_served(&resource.common));
    let prompts = manifest.prompts.iter().filter(|prompt| is_served(&prompt.common));
    (tools.map(|tool| (&tool.common, tool.input_schema.clone())))
        .chain(resources.map(|resource| (&resource.common, schema(&json!(resource)))))
        .chain(prompts.map(|prompt| (&prompt.common, schema(&json!(prompt)))))
        .collect()
}

/// Those of them whose `lints` do not let it drop arguments.
pub fn strict_entries<'a>(manifest: &'a Manifest, function: &FunctionRef) -> Vec<(&'a Common, Value)> {
    let mut entries = entries(manifest, function);
    let level = |entry: &'a Common| entry.lints[LINT].as_str().or(manifest.lints[LINT].as_str());
    entries.retain(|(entry, _)| !matches!(level(entry), Some("allow" | "warn")));
    entries
}

/// The names of the properties in `schema`, at any depth.
pub fn names(schema: &Value) -> BTreeSet<String> {
    let (mut names, mut pending) = (BTreeSet::new(), vec![Node::root(schema)]);
    while let Some(node) = pending.pop() {
        names.extend(node.property_names().map(String::from));
        pending.extend(node.children().into_iter().map(|child| child.node));
    }
    names
}

//! What a schema says about each path in a value, beyond which values it accepts.

use crate::document::child_pointer;
use mcp_tools_runtime::schema::{Node, filter_entries};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// How often one definition is visited. Without a limit, references could make the paths grow exponentially.
const MAX_EXPANSIONS: u32 = 32;
const ANNOTATIONS: [&str; 8] =
    ["description", "title", "examples", "example", "$comment", "deprecated", "readOnly", "writeOnly"];

#[derive(Default)]
pub(super) struct Annotations<'a> {
    pub is_property: bool,
    /// There are several where the branches of a union each have one.
    pub defaults: Vec<&'a Value>,
    pub descriptions: Vec<&'a str>,
    /// The paths below this one were not all visited, because a reference was not followed.
    pub is_cut_short: bool,
}

/// Paths are written as in a `Mismatch`.
pub(super) type AnnotationsByPath<'a> = BTreeMap<String, Annotations<'a>>;

pub(super) fn without_annotations(schema: &Value) -> Value {
    filter_entries(schema, |keyword, _| keyword.is_none_or(|keyword| !ANNOTATIONS.contains(&keyword)))
}

pub(super) fn annotations(schema: &Value) -> AnnotationsByPath<'_> {
    let mut walk = Walk::default();
    walk.visit(&Node::root(schema), "");
    walk.found
}

#[derive(Default)]
struct Walk<'a> {
    /// The targets of the references that are being followed.
    following: Vec<String>,
    expansions: HashMap<String, u32>,
    found: AnnotationsByPath<'a>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, schema: &Node<'a>, path: &str) {
        let here = self.found.entry(path.into()).or_default();
        here.defaults.extend(schema.get("default").filter(|default| !default.is_null()));
        here.descriptions.extend(schema.get("description").and_then(Value::as_str));
        if let Some(target) = schema.target() {
            let expansions = self.expansions.entry(target.pointer.clone()).or_default();
            if self.following.contains(&target.pointer) || *expansions == MAX_EXPANSIONS {
                here.is_cut_short = true;
            } else {
                *expansions += 1;
                self.following.push(target.pointer.clone());
                self.visit(&target, path);
                self.following.pop();
            }
        }
        for branch in schema.branches() {
            self.visit(&branch, path);
        }
        for (name, property) in schema.named("properties") {
            let path = child_pointer(path, name);
            self.visit(&property, &path);
            self.found.entry(path).or_default().is_property = true;
        }
        let (leading_items, other_items) = schema.items();
        for (index, item) in leading_items.iter().enumerate() {
            self.visit(item, &format!("{path}/{index}"));
        }
        for (child, step) in [(other_items, "[]"), (schema.child("additionalProperties"), "*")] {
            if let Some(child) = child.filter(|child| child.value.is_object()) {
                self.visit(&child, &format!("{path}/{step}"));
            }
        }
    }
}

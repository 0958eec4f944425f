//! What a schema says about each place in a value, beyond which values it accepts.

use crate::document::child_pointer;
use mcp_tools_runtime::schema::resolve;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// Of one definition. Without a limit, references could make the number of places grow exponentially.
const MAX_EXPANSIONS: u32 = 32;

#[derive(Default)]
pub(super) struct Place<'a> {
    pub is_property: bool,
    /// Several, where the branches of a union each have one.
    pub defaults: Vec<&'a Value>,
    pub descriptions: Vec<&'a str>,
    /// The places below it were not all visited, because a reference was not followed.
    pub is_cut_short: bool,
}

/// By path, as a `Gap` has it.
pub(super) type Places<'a> = BTreeMap<String, Place<'a>>;

pub(super) fn places(root: &Value) -> Places<'_> {
    let mut walk = Walk { root, open: Vec::new(), expansions: HashMap::new(), found: Places::new() };
    walk.visit(root, "");
    walk.found
}

struct Walk<'a> {
    root: &'a Value,
    /// The references being followed.
    open: Vec<String>,
    expansions: HashMap<String, u32>,
    found: Places<'a>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, schema: &'a Value, path: &str) {
        let (target, place) = (resolve(self.root, schema), self.found.entry(path.into()).or_default());
        place.defaults.extend(schema.get("default").filter(|default| !default.is_null()));
        place.descriptions.extend(schema["description"].as_str());
        if let Some((pointer, target)) = target {
            let expansions = self.expansions.entry(pointer.clone()).or_default();
            if self.open.contains(&pointer) || *expansions == MAX_EXPANSIONS {
                place.is_cut_short = true;
            } else {
                *expansions += 1;
                self.open.push(pointer);
                self.visit(target, path);
                self.open.pop();
            }
        }
        let list = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
        for branch in list("allOf").chain(list("anyOf")).chain(list("oneOf")) {
            self.visit(branch, path);
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let path = child_pointer(path, name);
            self.visit(property, &path);
            self.found.entry(path).or_default().is_property = true;
        }
        for (index, item) in list("prefixItems").chain(list("items")).enumerate() {
            self.visit(item, &format!("{path}/{index}"));
        }
        for (keyword, step) in [("items", "[]"), ("additionalProperties", "*")] {
            if schema[keyword].is_object() {
                self.visit(&schema[keyword], &format!("{path}/{step}"));
            }
        }
    }
}

//! Lets a caller pick the fields of a reply that it needs.

use super::json_text::{children, refill};
use super::style::items_of;
use crate::model::manifest::FIELDS_ARGUMENT;
use serde_json::{Value, json};
use std::collections::HashSet;

/// A caller that asks for more gains nothing, and each costs time for every object of the reply.
const MAX_FIELDS: usize = 200;

/// Adds the argument to a tool's schema, unless its author has declared it.
pub(super) fn offer(input_schema: &mut Value) {
    let properties = input_schema.as_object_mut().map(|root| root.entry("properties").or_insert_with(|| json!({})));
    if let Some(Value::Object(properties)) = properties {
        let description = "Reply fields to keep, as id or user.name";
        let schema = json!({ "type": "array", "items": { "type": "string" }, "description": description });
        properties.entry(FIELDS_ARGUMENT).or_insert(schema);
    }
}

/// The paths that the argument's value names.
pub(super) fn wanted(argument: &Value) -> Result<Vec<&str>, String> {
    let listed = items_of(argument).iter().filter_map(Value::as_str).flat_map(|text| text.split(','));
    let paths: Vec<_> = listed.map(str::trim).filter(|path| !path.is_empty()).collect();
    if paths.len() > MAX_FIELDS { Err(format!("name at most {MAX_FIELDS} fields")) } else { Ok(paths) }
}

/// Keeps the `paths` of compact `json`, and notes those that it lacks. If it lacks them all, it stays whole.
pub(super) fn pick(json: String, paths: &[&str], notes: &mut Vec<String>) -> String {
    let mut found = HashSet::new();
    let picked = keep(&json, &paths.iter().copied().enumerate().collect::<Vec<_>>(), &mut found);
    let lacking: Vec<_> = (0..paths.len()).filter(|index| !found.contains(index)).map(|index| paths[index]).collect();
    if !lacking.is_empty() && json != "[]" {
        let outcome = if found.is_empty() { ", so all of it is given" } else { "" };
        notes.push(format!("The reply has no field {:.500}{outcome}.", lacking.join(", ")));
    }
    if found.is_empty() { json } else { picked }
}

/// Each path comes with its number, by which it is `found`. In a list, the paths apply to every item.
fn keep(json: &str, paths: &[(usize, &str)], found: &mut HashSet<usize>) -> String {
    if !json.starts_with(['[', '{']) {
        return json.into();
    }
    let mut kept = Vec::new();
    for child in children(json) {
        let Some(key) = child.key() else {
            kept.push(keep(child.json, paths, found));
            continue;
        };
        let whole: Vec<_> = paths.iter().filter(|(_, path)| *path == key).map(|(number, _)| *number).collect();
        let below =
            paths.iter().filter_map(|(number, path)| Some((*number, path.strip_prefix(&key)?.strip_prefix('.')?)));
        let below: Vec<_> = below.collect();
        let part = (!below.is_empty()).then(|| keep(child.json, &below, found));
        if let Some(value) = if whole.is_empty() { part.as_deref() } else { Some(child.json) } {
            kept.push(format!("{}{value}", child.label));
        }
        found.extend(whole);
    }
    refill(json, &kept)
}

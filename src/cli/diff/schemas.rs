//! Words the differences between two schemas as changes.

use super::Change;
use super::Kind::{Breaking, Compatible, Cosmetic};
use super::inclusion::{Gap, Reason, gaps};
use crate::document::child_pointer;
use mcp_tools_runtime::schema::resolve;
use serde_json::Value;
use std::collections::BTreeMap;

const ANNOTATIONS: [&str; 8] =
    ["description", "title", "examples", "example", "$comment", "deprecated", "readOnly", "writeOnly"];
const NAME_MAPS: [&str; 7] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependentRequired",
    "dependencies",
];

/// Whatever callers could send must still be accepted.
pub(super) fn input(path: &str, old: &Value, new: &Value) -> Vec<Change> {
    compare(path, old, new, |old, new| {
        let narrowed = gaps(old, new).into_iter().map(|gap| change(path, Breaking, &gap, true));
        let widened = gaps(new, old).into_iter().map(|gap| change(path, Compatible, &gap, false));
        narrowed.chain(widened).chain(changed_defaults(path, old, new)).collect()
    })
}

/// Whatever the tool can now return must have been possible before. Callers skip properties that they do not know.
pub(super) fn output(path: &str, old: &Value, new: &Value) -> Vec<Change> {
    compare(path, old, new, |old, new| {
        let is_property = |gap: &Gap| matches!(gap.reason, Reason::Forbidden);
        let widened = gaps(new, old)
            .into_iter()
            .map(|gap| change(path, if is_property(&gap) { Compatible } else { Breaking }, &gap, false));
        let narrowed = gaps(old, new)
            .into_iter()
            .map(|gap| change(path, if is_property(&gap) { Breaking } else { Compatible }, &gap, true));
        widened.chain(narrowed).collect()
    })
}

fn compare(path: &str, old: &Value, new: &Value, substance: impl Fn(&Value, &Value) -> Vec<Change>) -> Vec<Change> {
    if old == new {
        return Vec::new();
    }
    let mut changes = substance(&without_annotations(old), &without_annotations(new));
    // One edit can be both narrower and wider, such as a changed type. It is then told once, as the worse.
    let breaking: std::collections::HashSet<_> = changes
        .iter()
        .filter(|change| change.kind == Breaking)
        .map(|change| (change.path.clone(), change.reason.clone()))
        .collect();
    changes
        .retain(|change| change.kind == Breaking || !breaking.contains(&(change.path.clone(), change.reason.clone())));
    if changes.is_empty() {
        changes.push(Change {
            kind: Cosmetic,
            path: path.into(),
            reason: "its wording or layout changed, and it accepts the same values".into(),
        });
    }
    changes
}

/// `new_is_stricter` says which way the gap was found.
fn change(base: &str, kind: super::Kind, Gap { path, reason }: &Gap, new_is_stricter: bool) -> Change {
    let either = |stricter: &str, looser: &str| if new_is_stricter { stricter.to_owned() } else { looser.to_owned() };
    let reason = match reason {
        Reason::Required => either("it is now required", "it is no longer required"),
        Reason::Forbidden => either("the property was removed", "the property was added"),
        Reason::Declared => {
            either("the property was added where any value was allowed before", "the property is no longer described")
        }
        Reason::Value(value) => format!("the value {value} is {}", either("no longer allowed", "now allowed")),
        Reason::Undecided(keyword) if kind == Breaking => {
            format!("the effect of `{keyword}` cannot be decided, so it counts as breaking")
        }
        Reason::Undecided(keyword) => format!("`{keyword}` changed"),
        Reason::Keyword(keyword, looser, stricter) => {
            let [old, new] = if new_is_stricter { [looser, stricter] } else { [stricter, looser] }
                .map(|value| format!("{:.80}", value.to_string()));
            match (old.as_str(), new.as_str()) {
                ("null", _) => format!("`{keyword}: {new}` was added"),
                (_, "null") => format!("`{keyword}: {old}` was removed"),
                _ => format!("`{keyword}` changed from {old} to {new}"),
            }
        }
    };
    Change { kind, path: format!("{base}{path}"), reason }
}

fn without_annotations(schema: &Value) -> Value {
    match schema {
        Value::Array(schemas) => schemas.iter().map(without_annotations).collect(),
        Value::Object(keywords) => {
            let kept = keywords.iter().filter(|(keyword, _)| !ANNOTATIONS.contains(&keyword.as_str())).map(
                |(keyword, value)| {
                    let value = match (keyword.as_str(), value) {
                        ("enum" | "const" | "default", _) => value.clone(),
                        (_, Value::Object(named)) if NAME_MAPS.contains(&keyword.as_str()) => {
                            named.iter().map(|(name, schema)| (name.clone(), without_annotations(schema))).collect()
                        }
                        _ => without_annotations(value),
                    };
                    (keyword.clone(), value)
                },
            );
            kept.collect()
        }
        other => other.clone(),
    }
}

/// A caller that leaves a property out gets its default, so another default is another call.
fn changed_defaults(base: &str, old: &Value, new: &Value) -> Vec<Change> {
    let [before, after] = [old, new].map(|root| {
        let mut found = BTreeMap::new();
        defaults(root, root, String::new(), &mut Vec::new(), &mut found, &mut 100_000);
        found
    });
    let changed = before.iter().filter_map(|(path, &was)| {
        let (kind, reason) = match (was, *after.get(path)?) {
            (was, is)
                if was == is
                    || was.and_then(Value::as_f64).is_some_and(|was| Some(was) == is.and_then(Value::as_f64)) =>
            {
                return None;
            }
            (Some(was), Some(is)) => (Breaking, format!("the default changed from {was} to {is}")),
            (Some(was), None) => (Breaking, format!("the default {was} was removed")),
            (None, is) => (Compatible, format!("the default {} was added", is?)),
        };
        Some(Change { kind, path: format!("{base}{path}"), reason })
    });
    changed.collect()
}

fn defaults<'a>(
    root: &'a Value,
    schema: &'a Value,
    path: String,
    open: &mut Vec<String>,
    found: &mut BTreeMap<String, Option<&'a Value>>,
    fuel: &mut u32,
) {
    let Some(left) = fuel.checked_sub(1).filter(|_| schema.is_object()) else { return };
    *fuel = left;
    let known = found.entry(path.clone()).or_default();
    *known = known.or(schema.get("default").filter(|default| !default.is_null()));
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        defaults(root, property, child_pointer(&path, name), open, found, fuel);
    }
    defaults(root, &schema["items"], format!("{path}/[]"), open, found, fuel);
    defaults(root, &schema["additionalProperties"], format!("{path}/*"), open, found, fuel);
    for branch in ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten() {
        defaults(root, branch, path.clone(), open, found, fuel);
    }
    if let Some((pointer, target)) = resolve(root, schema).filter(|(pointer, _)| !open.contains(pointer)) {
        open.push(pointer);
        defaults(root, target, path, open, found, fuel);
        open.pop();
    }
}

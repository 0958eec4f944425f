//! Loosens the largest arguments of a tool until its schema is of a size that clients keep whole.

use super::finish::set_union;
use serde_json::{Map, Value, json};
use std::collections::BinaryHeap;

/// Past 5,000 bytes, Codex drops parts of a schema. The rest of those is for the names and the root.
const BUDGET_BYTES: usize = 4500;
/// An argument of this size is left as it is, however many of them there are.
const SMALL_BYTES: usize = 600;
const MAX_LOOSE_ENUM_VALUES: usize = 40;

/// How many levels of properties below an argument keep their descriptions, and how many are kept at all.
#[derive(Clone, Copy)]
struct Detail {
    described: usize,
    kept: usize,
}

const STEPS: [Detail; 7] = [
    Detail { described: 2, kept: 6 },
    Detail { described: 1, kept: 5 },
    Detail { described: 0, kept: 4 },
    Detail { described: 0, kept: 3 },
    Detail { described: 0, kept: 2 },
    Detail { described: 0, kept: 1 },
    Detail { described: 0, kept: 0 },
];

pub fn fit_budget(mut arguments: Vec<&mut Value>) {
    let size = |schema: &Value| schema.to_string().len();
    let mut largest: BinaryHeap<_> = arguments.iter().enumerate().map(|(index, it)| (size(it), index, 0)).collect();
    let mut total: usize = largest.iter().map(|(size, ..)| size).sum();
    while total > BUDGET_BYTES
        && let Some((old_size, index, step)) = largest.pop()
        && old_size > SMALL_BYTES
    {
        // A model can do little with an object whose keys it is not told, so they go only if they alone are too much.
        let Some(&detail) = STEPS.get(step).filter(|detail| detail.kept > 0 || old_size > BUDGET_BYTES) else {
            continue;
        };
        loosen(arguments[index], detail, 0);
        let new_size = size(arguments[index]);
        total = total + new_size - old_size;
        largest.push((new_size, index, step + 1));
    }
}

fn loosen(schema: &mut Value, detail: Detail, level: usize) {
    let Value::Object(schema) = schema else { return };
    if level > detail.described {
        schema.shift_remove("description");
    }
    let is_long = |values: &Value| values.as_array().is_some_and(|values| values.len() > MAX_LOOSE_ENUM_VALUES);
    if detail.described == 0 && (level > 0 || detail.kept == 0) && schema.get("enum").is_some_and(is_long) {
        schema.shift_remove("enum");
    }
    if level >= detail.kept {
        schema.retain(|keyword, _| !matches!(keyword.as_str(), "properties" | "required" | "additionalProperties"));
    }
    for property in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
        loosen(property, detail, level + 1);
    }
    if let Some(others) = schema.get_mut("additionalProperties") {
        loosen(others, detail, level + 1);
    }
    if let Some(items) = schema.get_mut("items") {
        loosen_part(items, detail, level);
    }
    if let Some(Value::Array(mut branches)) = schema.get_mut("anyOf").map(Value::take) {
        for branch in &mut branches {
            loosen_part(branch, detail, level);
        }
        set_union(schema, branches);
    }
    if schema.get("additionalProperties") == Some(&json!({})) {
        schema.shift_remove("additionalProperties");
    }
}

/// Items and branches are on their owner's level, but their descriptions count as one below.
fn loosen_part(part: &mut Value, detail: Detail, level: usize) {
    if let Some(part) = part.as_object_mut().filter(|_| level >= detail.described) {
        part.shift_remove("description");
    }
    loosen(part, detail, level);
}

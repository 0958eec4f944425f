//! Measures a JSON value, for the limits on what is kept in memory.

use serde_json::Value;

/// What a value counts for, apart from its text.
const VALUE_SIZE: usize = 16;

/// Roughly the bytes that a value takes.
pub(crate) fn size(value: &Value) -> usize {
    let contents = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(members) => members.iter().map(|(key, member)| key.len() + size(member)).sum(),
        _ => 0,
    };
    VALUE_SIZE + contents
}

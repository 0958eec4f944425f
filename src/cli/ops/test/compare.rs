//! Compares a value with the part of it that an example gives.

use serde_json::Value;

/// An object may have more keys than expected. A list must have the same items, and 8 is 8.0.
pub(super) fn differences(expected: &Value, actual: Option<&Value>, path: &str, found: &mut Vec<String>) {
    match (expected, actual) {
        (Value::Object(wanted), Some(Value::Object(got))) => {
            for (key, child) in wanted {
                differences(child, got.get(key), &format!("{path}.{key}"), found);
            }
        }
        (Value::Array(wanted), Some(Value::Array(got))) if wanted.len() == got.len() => {
            for (index, child) in wanted.iter().enumerate() {
                differences(child, got.get(index), &format!("{path}[{index}]"), found);
            }
        }
        (Value::Number(wanted), Some(Value::Number(got)))
            if (wanted.is_f64() || got.is_f64()) && wanted.as_f64() == got.as_f64() => {}
        _ if actual == Some(expected) => {}
        _ => found.push(format!(
            "{path}:\n  expected: {expected}\n    actual: {}",
            actual.map_or("nothing".into(), Value::to_string)
        )),
    }
}

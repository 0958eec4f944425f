//! Whether a part of one schema is unchanged in another.

use mcp_tools_runtime::schema::Node;
use serde_json::Value;
use std::collections::HashSet;

/// Whether two parts of the schemas at `roots` are equal, and so is everything that they refer to.
pub(super) fn is_same(roots: [&Node; 2], first: &Value, second: &Value) -> bool {
    if first != second {
        return false;
    }
    let (mut unchecked, mut seen) = (vec![(first, second)], HashSet::new());
    while let Some((first, second)) = unchecked.pop() {
        if first["$ref"].is_string() {
            match (roots[0].target_of(first), roots[1].target_of(second)) {
                (Some(one), Some(other)) if one.value == other.value => {
                    if seen.insert((one.pointer, other.pointer)) {
                        unchecked.push((one.value, other.value));
                    }
                }
                (Some(_), Some(_)) => return false,
                _ => return roots[0].value == roots[1].value,
            }
        }
        match (first, second) {
            (Value::Array(first), Value::Array(second)) => unchecked.extend(first.iter().zip(second)),
            (Value::Object(first), _) => unchecked.extend(first.iter().map(|(key, child)| (child, &second[key]))),
            _ => {}
        }
    }
    true
}

/// Equality in which `1` and `1.0` are the same.
pub(super) fn is_same_value(one: &Value, other: &Value) -> bool {
    one == other || ((one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64())
}

//! Changes a value's type without changing its meaning.

use super::types::Types;
use serde_json::Value;

/// Past this, a float may already differ from the integer that was written.
const LARGEST_EXACT_FLOAT: f64 = 9_007_199_254_740_991.0;

pub(super) fn exact_integer(number: &Value) -> Option<Value> {
    let number = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() <= LARGEST_EXACT_FLOAT)?;
    Some((number as i64).into())
}

/// The same value under an allowed type, if its own is not allowed and there is one that means the same.
pub(super) fn coerce(value: &Value, allowed: Types) -> Option<Value> {
    match value {
        _ if allowed.has(Types::of(value)) => None,
        Value::Number(number) if !number.is_f64() && allowed.has(Types::STRING) => Some(number.to_string().into()),
        Value::String(text) if allowed.has(type_of_json(text)) => {
            let parsed: Value = serde_json::from_str(text).ok()?;
            let lost_digits = parsed.is_f64() && !text.contains(['.', 'e', 'E']);
            (!lost_digits && allowed.has(Types::of(&parsed))).then_some(parsed)
        }
        _ => None,
    }
}

/// What `text` would be coerced to, by its first character, so that it is not parsed in vain.
pub(super) fn type_of_json(text: &str) -> Types {
    match text.trim_start().bytes().next() {
        Some(b'{') => Types::OBJECT,
        Some(b'[') => Types::ARRAY,
        Some(b't' | b'f') => Types::BOOLEAN,
        Some(b'-' | b'0'..=b'9') => Types::NUMBER,
        _ => Types::NONE,
    }
}

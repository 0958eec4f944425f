//! Finds the integers that parsing would round. serde_json reads one past 64 bits as the nearest float.

use serde_json::Value;

/// Whether `value` holds a float so large that it may have been written as such an integer.
pub(crate) fn has_huge_float(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && number.as_f64().is_some_and(|float| float.abs() >= i64::MAX as f64),
        Value::Array(items) => items.iter().any(has_huge_float),
        Value::Object(map) => map.values().any(has_huge_float),
        _ => false,
    }
}

/// Names the first integer in `json` that has other digits once it is parsed.
pub(crate) fn check_integers(json: &str) -> Result<(), String> {
    let mut rest = json;
    while let Some(start) = rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        rest = &rest[start..];
        if rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
            let Some(Ok(_)) = strings.next() else { return Ok(()) };
            rest = &rest[strings.byte_offset()..];
            continue;
        }
        let length = rest.find(|c| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E')).unwrap_or(rest.len());
        let number;
        (number, rest) = rest.split_at(length);
        let is_wide =
            !number.contains(['.', 'e', 'E']) && number.parse::<i64>().is_err() && number.parse::<u64>().is_err();
        // JavaScript writes the float 1e20 out in full, and that loses nothing.
        if is_wide && !number.parse::<f64>().is_ok_and(|float| float.to_string() == number) {
            return Err(format!("the integer {number:.80} is too large to be read exactly; send it as a string"));
        }
    }
    Ok(())
}

/// Parses `json`, unless that would round an integer.
pub fn parse_exactly(json: &str) -> Result<Value, String> {
    let value = serde_json::from_str(json).map_err(|error| error.to_string())?;
    if has_huge_float(&value) {
        check_integers(json)?;
    }
    Ok(value)
}

//! Masks JSON text token by token, so that it stays valid and its other numbers keep their digits.

use super::search::{MASK, overlapping};
use serde::de::IgnoredAny;
use serde_json::Value;
use std::ops::Range;

pub(super) fn is_object_or_array(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Rewrites the strings and numbers that `ranges` reach into. `mask` is given what such a string says.
pub(super) fn replace(json: &str, ranges: &[Range<usize>], mask: impl Fn(&str) -> String) -> String {
    let (mut masked, mut copied) = (String::with_capacity(json.len()), 0);
    for token in strings_and_numbers(json) {
        let found = overlapping(ranges, &token);
        if found.is_empty() {
            continue;
        }
        // A secret that is JSON itself spreads over several tokens, none of which would be recognised alone.
        let is_inside = found.iter().all(|range| token.start < range.start && range.end < token.end);
        let text = serde_json::from_str::<String>(&json[token.clone()]).ok().filter(|_| is_inside);
        masked += &json[copied..token.start];
        masked += &Value::from(text.map_or_else(|| MASK.into(), |text| mask(&text))).to_string();
        copied = token.end;
    }
    masked + &json[copied..]
}

fn strings_and_numbers(json: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + json[end..].find(|c: char| c == '"' || c == '-' || c.is_ascii_digit())?;
        let mut values = serde_json::Deserializer::from_str(&json[start..]).into_iter::<IgnoredAny>();
        end = if matches!(values.next(), Some(Ok(_))) { start + values.byte_offset() } else { json.len() };
        Some(start..end)
    })
}
